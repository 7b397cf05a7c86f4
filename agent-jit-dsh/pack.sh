#!/usr/bin/env bash
# Builds target/dsh/agent-jit.tgz and target/dsh/jimu.tgz, for `dsh plugin add`. Needs Rust and tar.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$here/.."
out=$PWD/target/dsh

bash .ci/with-wasm cargo rustc --locked --release --package agent-jit-dsh --lib --crate-type cdylib \
  --target wasm32-unknown-unknown --target-dir target/wasm
module=target/wasm/wasm32-unknown-unknown/release/agent_jit_dsh.wasm
if [ ! "$out/built/bridge.js" -nt "$module" ]; then
  cargo run --locked --package agent-jit-dsh --features bindgen --bin bindgen --target-dir target/bindgen -- "$module" "$out/built"
fi

for bundle in agent-jit jimu; do
  rm -rf "$out/package"
  mkdir -p "$out/package/shim"
  cp "$here/bundles/$bundle"/* LICENSE* "$out/package"
  cp "$here"/shim/*.js "$out/built/bridge.js" "$out/built/bridge_bg.wasm" "$out/package/shim"
  tar -czf "$out/$bundle.tgz" -C "$out" package
  echo "$out/$bundle.tgz"
done
rm -rf "$out/package"

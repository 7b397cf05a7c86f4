#!/usr/bin/env bash
# Tests both packed bundles in the real DeepSeek Harness, against a scripted model on loopback.
# Installs DSH, pnpm and, if need be, Node under target/tools.
#   run.sh [FILE.test.mjs...]    the tests
#   run.sh --timing              the comparison with DSH's run_code
#   run.sh --exec COMMAND...     any command, once all is installed
# JIMU names a `jimu` binary to use instead of building one.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
tools=$root/target/tools
mkdir -p "$tools/dsh"
source "$here/node.sh"
export PATH=$tools/pnpm/node_modules/.bin:$PATH

[ -x "$tools/pnpm/node_modules/.bin/pnpm" ] ||
  npm install --prefix "$tools/pnpm" --ignore-scripts --no-audit --no-fund --no-update-notifier --silent pnpm@10
if [ ! -x "$tools/dsh/node_modules/.bin/dsh" ]; then
  echo '{"private":true}' >"$tools/dsh/package.json"
  # DSH's caret ranges admit newer Cordis packages with which it no longer boots.
  cat >"$tools/dsh/pnpm-workspace.yaml" <<'YAML'
nodeLinker: hoisted
updateNotifier: false
overrides:
  '@deepseek-ai/cordis': 4.0.1
  '@deepseek-ai/cordis-plugin-group': 1.0.1
  '@deepseek-ai/cordis-plugin-hmr': 1.0.16
  '@deepseek-ai/cordis-plugin-include': 1.0.6
  '@deepseek-ai/cordis-plugin-loader': 1.0.2
  '@deepseek-ai/cordis-plugin-timer': 1.1.3
  '@deepseek-ai/cosmokit': 1.8.2
  '@deepseek-ai/schemastery': 3.18.1
YAML
  pnpm --dir "$tools/dsh" --silent add --save-exact @deepseek-ai/dsh@0.1.0-rc.8
fi

bash "$root/agent-jit-dsh/pack.sh"
cd "$here"
[ "${1:-}" != --timing ] || exec node timing.mjs
[ "${1:-}" != --exec ] || exec "${@:2}"

if [ -z "${JIMU:-}" ]; then
  cargo build --quiet --locked --manifest-path "$root/Cargo.toml" --package jimu-cli
  export JIMU=${CARGO_TARGET_DIR:-$root/target}/debug/jimu
fi
[ $# -gt 0 ] || set -- *.test.mjs
exec node --test --test-concurrency=2 --test-timeout=180000 "$@"

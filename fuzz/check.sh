#!/usr/bin/env bash
# Builds the fuzz targets and runs each once over its seeds. It needs a C++ compiler, but not cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")"
export CARGO_TARGET_DIR=$PWD/../target
for target in parse schema run; do
  cargo run --quiet --locked --bin $target -- seeds/$target/* 2>&1 | tail -n 20 | grep -v '^\(Running\|Executed\)'
done

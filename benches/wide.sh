#!/usr/bin/env bash
# Times many kinds of job at three sizes, through each interface. Usage: wide.sh [--dsh]
# With --dsh it also installs DSH under target/tools, as the end-to-end tests do.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked --package agent-jit-cli --package jimu-cli --package agent-jit-benches
wide=${CARGO_TARGET_DIR:-$PWD/target}/release/wide
[ "${1:-}" = --dsh ] || exec "$wide"
exec bash agent-jit-dsh/e2e/run.sh --exec "$wide" "$PWD/agent-jit-dsh/e2e/time-job.mjs"

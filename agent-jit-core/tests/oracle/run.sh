#!/bin/sh
# Compares the engine with CPython on generated programs.
# Usage: run.sh [COUNT [FIRST_SEED]]. CARGO_FLAGS=--release makes a large count faster.
set -eu
cd "$(dirname "$0")"
ORACLE_CASES=$(mktemp)
export ORACLE_CASES
trap 'rm -f "$ORACLE_CASES"' EXIT
python3 -B record.py "${1:-500}" "${2:-0}" >"$ORACLE_CASES"
# shellcheck disable=SC2086
cargo test ${CARGO_FLAGS:-} --test oracle -- --ignored --nocapture

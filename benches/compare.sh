#!/usr/bin/env bash
# Times Agent JIT and Jimu beside their peers. Usage: compare.sh [--json]
# Needs a C compiler and Python 3.10+, and installs LangGraph under target/tools.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=target/tools/langgraph
if ! "$venv/bin/python" -c "import langgraph.checkpoint.sqlite" 2>/dev/null; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check langgraph==1.3.6 langgraph-checkpoint-sqlite==3.2.0 >&2
fi
exec cargo run --release --locked --manifest-path benches/compare/Cargo.toml --target-dir target/compare -- \
  "$venv/bin/python" target/compare "$@"

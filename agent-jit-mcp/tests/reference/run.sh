#!/usr/bin/env bash
# Tests the command against the MCP project's reference servers, and `serve` with its Python client.
# Needs Node 20+, Python 3.10+ and git, and installs the rest under target/tools. Usage: run.sh [BINARY]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
tools=$root/target/tools/mcp
mkdir -p "$tools"

[ -x "$tools/node_modules/.bin/mcp-server-everything" ] ||
  npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund --no-update-notifier --silent \
    @modelcontextprotocol/server-{filesystem,memory,everything}@2026.8.31
if [ ! -x "$tools/venv/bin/mcp-server-git" ]; then
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check mcp==2.4.1 mcp-server-git==2026.10.19
fi

export AGENT_JIT=${1:-$root/target/debug/agent-jit} PATH=$tools/node_modules/.bin:$tools/venv/bin:$PATH
exec python -B -m unittest discover --start-directory "$here"

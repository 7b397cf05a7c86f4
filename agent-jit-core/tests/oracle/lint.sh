#!/usr/bin/env bash
# Lints and type-checks the program generator. It installs ruff and mypy under target/tools.
set -euo pipefail
cd "$(dirname "$0")"
venv=$PWD/../../../target/tools/python-lint
if [ ! -x "$venv/bin/mypy" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
fi
"$venv/bin/ruff" check --no-cache .
"$venv/bin/mypy" --strict --cache-dir "$venv/cache" .

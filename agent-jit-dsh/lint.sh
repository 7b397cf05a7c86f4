#!/usr/bin/env bash
# Checks the JavaScript: its layout, eslint's recommended rules, and the shim's types.
set -euo pipefail
cd "$(dirname "$0")"
tools=$PWD/../target/tools
source e2e/node.sh

if [ ! node_modules/.package-lock.json -nt package.json ]; then
  npm install --no-package-lock --ignore-scripts --no-audit --no-fund --no-update-notifier --silent
fi
export PATH=$PWD/node_modules/.bin:$PATH
prettier --log-level warn --check shim 'e2e/**/*.mjs'
eslint shim e2e
tsc

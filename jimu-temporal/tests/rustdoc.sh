#!/usr/bin/env bash
# Stands in for rustdoc under `cargo test`: it runs the examples, and then builds the pages with warnings denied.
set -euo pipefail
rustdoc "$@"
[[ " $* " == *" --test "* ]] || exit 0

arguments=()
while (($#)); do
  case $1 in
  --test) ;;
  --test-args | --test-run-directory) shift ;;
  *) arguments+=("$1") ;;
  esac
  shift
done
pages=$(mktemp -d)
trap 'rm -rf "$pages"' EXIT
rustdoc "${arguments[@]}" --document-private-items --deny warnings --out-dir "$pages"

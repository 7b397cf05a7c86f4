#!/usr/bin/env bash
# Lints this crate, and tests it against real Temporal servers on loopback. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")"

# No test may reach a server that it did not start.
unset "${!TEMPORAL_@}"
export TEMPORAL_VERSION_CHECK_DISABLED=1

tools=$(dirname "$PWD")/target/tools/temporal
PATH=$PATH:$tools/bin
if ! command -v temporal >/dev/null; then
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "These tests need the \`temporal\` command. Put Temporal's CLI on your PATH," >&2
    echo "or install micromamba, with which this script gets it from conda-forge." >&2
    exit 2
  }
  "$installer" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge temporalio-cli
fi
temporal --version

cargo fmt --check

# `cargo clippy` and `cargo doc` would check all of the dependencies over again, which takes minutes.
# So clippy compiles this crate for the tests, and the documentation is built along with its examples.
export RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings RUSTDOC=$PWD/tests/rustdoc.sh
# Each test has a server to itself, and mostly waits.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-3}
cargo test --locked "$@"

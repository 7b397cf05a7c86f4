# Sourced with $tools set. Puts a Node that DSH supports on PATH: the one there, or else conda-forge's.
recent='const [major, minor] = process.versions.node.split(".").map(Number)
process.exit(major >= 24 || (major === 22 && minor >= 19) ? 0 : 1)'
if ! node -e "$recent" 2>/dev/null; then
  if [ ! -x "$tools/node/bin/node" ]; then
    command -v micromamba >/dev/null || { echo "Install Node 24, or 22.19 or later." >&2; exit 1; }
    micromamba create -q -y -p "$tools/node" -c conda-forge nodejs=24 >&2
  fi
  export PATH=$tools/node/bin:$PATH
fi

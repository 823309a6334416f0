#!/bin/sh
# Runs an example fleet for a moment on a fresh state directory, then shows its status and its ledger.
# Usage: sh examples/demo.sh EXAMPLE [options of herdbook start]
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
cd "$examples/$1"
shift
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
trap 'exit 130' INT TERM

herdbook() {
  printf '\n$ herdbook %s\n' "$*"
  node "$examples/../dist/bin/herdbook.cjs" "$@" --state "$state"
}

herdbook start "$@"
herdbook status
herdbook jobs
herdbook history

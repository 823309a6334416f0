#!/bin/sh
# Delivers one task twice under one id, in a throwaway home, to show that it runs once.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
node=$(node -p process.execPath)

dispatch() {
  printf '\n$ herdr-dispatch %s\n' "$*"
  env -u HERDBOOK_HOME -u HERDR_COMPUTER_HOME HOME="$scratch" "$node" "$examples/../../dist/bin/herdr-dispatch.cjs" "$@"
}

git init -q "$scratch/Work/site"
cp "$examples/projects.yaml" "$scratch/Work"

export TITLE="Morning digest"
dispatch event submit --project site --task digest --event-id monday --wait
dispatch event submit --project site --task digest --event-id monday --wait >/dev/null
dispatch event verify --event-id monday
printf '\nSubmitted twice. The handler ran %s time.\n' "$(cat "$scratch"/Work/site/digest-*.txt | grep -c .)"

#!/bin/sh
# Installs the package as a user would, from a tarball and from the last commit, and uses each part of it.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
most_kilobytes=$((20 * 1024))

use() {
  folder=$(mktemp -d "$scratch/user.XXXXXX")
  cd "$folder"
  echo '{"type": "module"}' >package.json
  npm install --silent --no-audit --no-fund "$1"
  kilobytes=$(du -sk node_modules | cut -f1)
  echo "$2: $kilobytes KB installed"
  test "$kilobytes" -lt "$most_kilobytes"

  cp "$root/scripts/installed.mts" .
  "$root/node_modules/.bin/tsc" --strict --module nodenext --target es2025 --types node --typeRoots "$root/node_modules/@types" installed.mts
  cp -R node_modules/herdbook/examples .
  git init -q
  git -c user.name=check -c user.email=check@example.invalid commit -q --allow-empty -m "A first commit"
  env -i HOME="$folder" PATH="$folder/node_modules/.bin:$PATH" node installed.mjs
}

tarball=$scratch/$(npm pack --silent --ignore-scripts --pack-destination "$scratch" "$root")
use "$tarball" "From npm pack"

# As the README has it.
npm install --silent --no-audit --no-fund --global --prefix "$scratch/global" "$tarball"
for bin in herdbook fleet herdr-dispatch; do "$scratch/global/bin/$bin" --version; done

git clone -q --bare "$root" "$scratch/herdbook.git"
use "git+file://$scratch/herdbook.git" "From a git URL"

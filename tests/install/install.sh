#!/usr/bin/env bash
# Installs elsewhere and moves the result to PREFIX, so that any absolute path in it breaks.
set -euo pipefail
cmake=$1 build=$2 prefix=$3

rm -rf -- "$prefix" "$prefix.staged"
DESTDIR='' "$cmake" --install "$build" --prefix "$prefix.staged"
mv -- "$prefix.staged" "$prefix"

#!/usr/bin/env bash
# Builds the C++ example in PROJECT against PREFIX, and compares what it prints with awk's working.
# The released example must pass too, so the expected output may not change.
set -euo pipefail
project=$1 cmake=$2 prefix=$3

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
build_outside "$cmake" "$prefix" "$project" "$work"

seq 0 99999 | awk '{ symbol = $1 % 11; price = $1 * $1 % 10007 }
  !(symbol in high) || price > high[symbol] { high[symbol] = price; print $1 "," symbol "," price }
  ' >"$work/expected"
for width in 1 4; do
  "$work/build/new_highs" "$width" | cmp - "$work/expected"
done

#!/usr/bin/env bash
# Builds the project in consumer/ away from this tree, against PREFIX, and runs its programs.
set -euo pipefail
cmake=$1 prefix=$2

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cp -r -- "$(dirname -- "$0")/consumer" "$work/source"

# The generator is named because a new machine may have Ninja and no make.
generator=()
if command -v ninja >/dev/null; then
  generator=(-G Ninja)
fi
"$cmake" -S "$work/source" -B "$work/build" "${generator[@]}" -DCMAKE_PREFIX_PATH="$prefix"
"$cmake" --build "$work/build"

diff <(printf '%s\n' '1 port 0' '2 port 1' '3 port 0' '4 port 1') <("$work/build/merger" || echo failed)
diff <(seq 0 9) <("$work/build/graph" || echo failed)

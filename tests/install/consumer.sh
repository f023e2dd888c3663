#!/usr/bin/env bash
# Builds the project in consumer/ away from this tree, against PREFIX, and runs its programs.
set -euo pipefail
cmake=$1 prefix=$2

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
build_outside "$cmake" "$prefix" "$(dirname -- "$0")/consumer" "$work"

diff <(printf '%s\n' '1 port 0' '2 port 1' '3 port 0' '4 port 1') <("$work/build/merger" || echo failed)
diff <(seq 0 9) <("$work/build/graph" || echo failed)

#!/usr/bin/env bash
# Builds the strategy in PROJECT against PREFIX, and has it read what the installed command publishes.
# The released example must pass too, so the expected output may not change.
set -euo pipefail
project=$1 cmake=$2 prefix=$3 tapeline=$4

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
build_outside "$cmake" "$prefix" "$project" "$work"

# The publisher lives until the strategy has it open, however busy the machine is.
"$work/build/jumps" "strategy_$$" >"$work/out" &
strategy=$!
{
  printf '%s\n' time,symbol,price 1,A,100 2,B,5 3,A,100.05 4,A,101 5,B,4
  until grep -q "strategy_$$" "/proc/$strategy/maps"; do sleep 0.01; done
} | "$tapeline" merge - --late fail -o "shm://strategy_$$"
wait "$strategy"
diff <(printf '%s\n' 4,A 5,B) "$work/out"

#!/usr/bin/env bash
# Builds the race in PROJECT against PREFIX, and holds its reports to the form of `tapeline bench`.
set -euo pipefail
project=$1 cmake=$2 prefix=$3 tapeline=$4

(($(nproc) >= 2)) || exit 77
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
build_outside "$cmake" "$prefix" "$project" "$work"

cd "$work"
build/race 10ms own | tee own.txt
"$tapeline" bench --rate 500k --duration 10ms --json >bench.json
"$tapeline" bench --rate 500k --duration 1ms --compare own.json | grep 'change from --compare'
grep -q 'Checked: each contender delivered all 5000 trades' own.txt
for name in 'locked queue' 'empty operator' 'tick test'; do
  grep -q "^$name .*[0-9]x\$" own.txt
  grep -q ">$name</text>" own.html
done
python3 - <<'PYTHON'
import json

own, bench = (json.load(open(name)) for name in ("own.json", "bench.json"))
assert list(own) == list(bench) and own["setup"] == bench["setup"]
names = [[one["name"] for one in report["contenders"]] for report in (own, bench)]
assert names[0] == [*names[1], "locked queue", "empty operator", "tick test"], names
for one in own["contenders"]:
    assert list(one) == list(bench["contenders"][0])
    assert one["samples"] > 4900 and one["total_ns"]["p50"] > 0, one
PYTHON

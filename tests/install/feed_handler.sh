#!/usr/bin/env bash
# Builds the feed handler in PROJECT against PREFIX, and runs it beside the installed command.
set -euo pipefail
project=$1 cmake=$2 prefix=$3 tapeline=$4

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
build_outside "$cmake" "$prefix" "$project" "$work"

cd "$(dirname -- "$0")/../live"
TAPELINE=$tapeline FEED_HANDLER=$work/build/feed_handler python3 -B -m unittest -v test_feed_handler

#!/usr/bin/env bash
# Builds the project in fetching/ away from this tree, from the last commit of the checkout SOURCE.
set -euo pipefail
cmake=$1 source=$2
# shellcheck source=tests/support/skip.sh
source "$(dirname -- "$0")/../support/skip.sh"
[[ -e $source/.git ]] || skip "this is no git checkout to fetch from"

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# shellcheck source=tests/install/outside.sh
source "$(dirname -- "$0")/outside.sh"
TAPELINE_GIT=file://$source TAPELINE_COMMIT=$(git -C "$source" rev-parse HEAD) \
  build_outside "$cmake" '' "$(dirname -- "$0")/fetching" "$work"

diff <(printf '%s\n' '1 port 0' '2 port 1' '3 port 0' '4 port 1') <("$work/build/merger" || echo failed)
# Only what the project links is built.
[[ -z $(find "$work/build" -name 'libtapeline_wings.a') ]]

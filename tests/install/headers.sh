#!/usr/bin/env bash
# Each header under INCLUDE_DIR includes no third-party header, and each that is API compiles by
# itself without a warning.
set -euo pipefail
cd "$1"

mapfile -t headers < <(find tapeline -type f)
((${#headers[@]})) || { echo "no header is installed in $1"; exit 1; }

allowed='tapeline/[^>]+|[a-z_]+|(unistd|fcntl|sys/[a-z]+)\.h'
if grep -HnE '^\s*#\s*include' "${headers[@]}" | grep -vE "include <($allowed)>"; then
  echo "an installed header may include only <tapeline/...>, the standard library and POSIX"
  exit 1
fi

printf '%s\0' "${headers[@]}" | grep -zv /detail/ | xargs -0 -P "$(nproc)" -I HEADER \
  "${CXX:-c++}" -std=c++20 -I. -Wall -Wextra -Wpedantic -Werror -fsyntax-only \
  -include HEADER -x c++ /dev/null

#!/usr/bin/env bash
# Merges two small files with the installed COMMAND.
set -euo pipefail
command=$1

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"

printf '%s\n' time,venue 1,XNYS 3,XNYS >nyse.csv
printf '%s\n' time,venue 2,XPSX 4,XPSX >psx.csv
"$command" merge nyse.csv psx.csv --key time >tape.csv
diff <(printf '%s\n' time,venue 1,XNYS 2,XPSX 3,XNYS 4,XPSX) tape.csv

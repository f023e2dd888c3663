#!/usr/bin/env bash
# Usage: file_merge.sh PERF_DIRECTORY GENERATOR TAPELINE
# The file benchmark must accept a right merge, and refuse one that loses or moves a row.
set -euo pipefail
perf=$1 generator=$2 tapeline=$3
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

# race SED_SCRIPT measures a merge whose output is then edited.
race() {
  # shellcheck disable=SC2016  # the written script expands these
  printf '#!/usr/bin/env bash\n%q "$@" && sed -i %q "${@: -1}"\n' "$tapeline" "$1" >"$scratch/edited"
  chmod +x "$scratch/edited"
  PYTHONPATH=$perf python3 -B -m file_merge scale --rows 500 --rounds 1 --generator "$generator" \
    --tapeline "$scratch/edited" --directory "$scratch" >"$scratch/report"
}

race ''
grep 'Every output was checked' "$scratch/report"
for edit in '100d' '100{h;d};101G'; do
  if race "$edit"; then
    echo "the edit $edit went unnoticed"
    exit 1
  fi
  grep 'differs from the reference' "$scratch/report"
done

# shellcheck shell=bash

# build_outside CMAKE PREFIX PROJECT WORK builds a copy of PROJECT in WORK/build, against PREFIX.
build_outside() {
  local cmake=$1 prefix=$2 project=$3 work=$4 generator=()
  cp -r -- "$project" "$work/source"
  # The generator is named because a new machine may have Ninja and no make.
  if command -v ninja >/dev/null; then
    generator=(-G Ninja)
  fi
  "$cmake" -S "$work/source" -B "$work/build" "${generator[@]}" -DCMAKE_PREFIX_PATH="$prefix"
  "$cmake" --build "$work/build"
}

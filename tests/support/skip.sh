# shellcheck shell=bash

# skip REASON ends a test as skipped, or as failed where nothing may be skipped.
skip() {
  echo "skipped: $*"
  [[ ${TAPELINE_NO_SKIPS:-} == 1 ]] && exit 1
  exit 77
}

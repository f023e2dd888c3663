# shellcheck shell=bash
# How the scripts configure and build. Nothing here reads stdin, writes to stdout or changes
# directory, so a script can hand all three on to the program that it built.

[[ $OSTYPE == linux* ]] || {
  echo "tapeline: only Linux is supported; use a Debian or Ubuntu container" >&2
  exit 1
}

root=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
readonly root

# shellcheck source=cmake/packages.sh
source "$root/cmake/packages.sh"

# is_configured DIRECTORY [NAME=VALUE]...
is_configured() {
  local directory=$1 setting
  shift
  [[ -f $directory/build.ninja || -f $directory/Makefile ]] || return 1
  for setting; do
    grep -qsx -- "${setting%%=*}:[A-Z]*=${setting#*=}" "$directory/CMakeCache.txt" || return 1
  done
}

# configure DIRECTORY [NAME=VALUE]... runs CMake, whatever state the directory is in.
configure() {
  local directory=$1
  shift
  # Unlike -G, the variable gives way to the generator of a directory that was made by hand.
  if command -v ninja >/dev/null; then
    local -x CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
  fi
  cmake -S "$root" -B "$directory" --log-level=WARNING "${@/#/-D}" </dev/null >&2 && return
  if ((${#unchecked_packages[@]})); then
    die "packages are installed for you only on Debian and Ubuntu." \
      "Install this system's equivalents of: ${unchecked_packages[*]}"
  fi
  die "could not configure $directory. If it was made elsewhere or by other tools, delete it."
}

# build DIRECTORY TARGET [NAME=VALUE]... is silent if the target is up to date.
build() (
  local directory=$1 target=$2
  shift 2
  mkdir -p -- "$directory"
  # Two runs in one pipeline take turns, and the second finds nothing left to do.
  exec 9<"$directory" </dev/null >&2
  flock 9
  is_configured "$directory" "$@" || configure "$directory" "$@"
  if [[ $(ninja -C "$directory" -n "$target" 2>&1) != *'no work to do'* ]]; then
    cmake --build "$directory" --target "$target" \
      --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" || die "could not build $directory"
  fi
)

# share_objects lets the builds that follow take each other's object files, as a wheel's does.
share_objects() {
  command -v ccache >/dev/null || return 0
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=${CCACHE_DIR:-$root/build-cache} \
    CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_IGNOREOPTIONS=-Werror \
    CCACHE_SLOPPINESS=pch_defines,time_macros,locale  # Python sets a locale if there is none.
}

# build_command builds build/tapeline, from objects that the tests and the wheel can use again.
build_command() (
  share_objects
  build "$root/build" tapeline_cli
)

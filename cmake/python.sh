# shellcheck shell=bash
# The Python packages that the lint, the tests and the benchmarks need, and how the scripts install them.

# shellcheck disable=SC2034  # the scripts that source this file use them
readonly python_linters=(mypy==1.20.0 ruff==0.16.9) python_peers=(duckdb==1.5.1 polars==1.44.2)
readonly python_stack=(distributed==2026.8.0 duckdb==1.5.1 matplotlib==3.11.2 pandas==3.0.6 pip==26.2.1
  polars==1.44.2 pyarrow==25.0.0 pybind11==3.1.0 pytest==9.1.1 scikit-build-core==1.1.1)

# python_environment DIRECTORY NAME==VERSION... makes DIRECTORY/bin, unless it is there with these
# very packages. It leaves stdin and stdout alone.
python_environment() (
  local directory=$1 installer=pip
  shift
  # It serves machines that reach conda-forge and not PyPI.
  if command -v micromamba >/dev/null; then installer=micromamba; fi
  # Two runs take turns, and the second finds nothing left to do.
  exec 9<"${BASH_SOURCE[0]}" </dev/null >&2
  flock 9
  local record=$directory/requested.txt
  [[ -f $record && $(<"$record") == "$*" && -x $directory/bin/python ]] && return
  say "installing $* in $directory"
  rm -rf -- "$directory"
  if [[ $installer == micromamba ]]; then
    # There, Matplotlib's own name would bring Qt with it.
    micromamba create --quiet --yes --prefix "$directory" --channel conda-forge \
      "${@/#matplotlib==/matplotlib-base==}"
  else
    python3 -m venv "$directory" &&
      "$directory/bin/python" -m pip install --quiet --only-binary :all: "$@"
  fi || die "could not install $* with $installer"
  echo "$*" >"$record"
)

# pip_in DIRECTORY COMMAND ARGUMENT... runs its pip, which is to fetch nothing.
pip_in() {
  local directory=$1 command=$2
  shift 2
  # The compiler and the depth of the build directory are those of the other builds, whose cached
  # objects then serve this one.
  CXX=${CXX:-/usr/bin/c++} "$directory/bin/python" -m pip --quiet --disable-pip-version-check \
    "$command" --no-index --no-deps --no-build-isolation -Cbuild-dir=build-wheel "$@" </dev/null >&2
}

# wheel_environment DIRECTORY leaves the package's wheel in DIRECTORY/dist, and installs it in
# DIRECTORY/stack, which python_environment has made.
wheel_environment() {
  rm -rf -- "$1/dist"
  # shellcheck disable=SC2154  # build.sh sets root
  pip_in "$1/stack" wheel --wheel-dir "$1/dist" "$root" &&
    pip_in "$1/stack" install --force-reinstall --root-user-action=ignore "$1"/dist/*.whl
}

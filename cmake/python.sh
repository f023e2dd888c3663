# shellcheck shell=bash
# The Python packages that the lint and the benchmarks need, and how the scripts install them.

# shellcheck disable=SC2034  # the scripts that source this file use them
readonly python_linters=(mypy==1.20.0 ruff==0.16.9) python_peers=(duckdb==1.5.1 polars==1.44.2)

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
    micromamba create --quiet --yes --prefix "$directory" --channel conda-forge "$@"
  else
    python3 -m venv "$directory" &&
      "$directory/bin/python" -m pip install --quiet --only-binary :all: "$@"
  fi || die "could not install $* with $installer"
  echo "$*" >"$record"
)

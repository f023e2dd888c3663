# shellcheck shell=bash
# The Debian and Ubuntu packages that the project needs, and how the scripts install them.

declare -rA package_sets=(
  [build]='g++ cmake ninja-build pkg-config libboost-dev libhwloc-dev libhwy-dev libisal-dev
           libxxhash-dev libcli11-dev libfmt-dev nlohmann-json3-dev libzstd-dev libtbb-dev
           libcctz-dev tzdata libsqlite3-dev libtomlplusplus-dev libcpp-httplib-dev libnats-dev
           libzip-dev libpugixml-dev libxdp-dev libbpf-dev libsystemd-dev'
  [tests]='libgtest-dev libgmock-dev relacy-dev zlib1g-dev python3 time zstd tshark sqlite3
           graphviz hwloc-nox iproute2 nats-server openssl ccache git python3-dev python3-venv
           dpkg-dev file curl systemd'
  [benchmarks]='libbenchmark-dev libconcurrentqueue-dev libreaderwriterqueue-dev
                libatomic-queue-dev python3-venv time zstd wireshark-common iproute2 tcpreplay
                nats-server libiceoryx-posh-dev iceoryx'
  [clang]='clang-19 libclang-rt-19-dev'
  [lint]='git clang-19 clang-format-19 clang-tidy-19 libclang-19-dev llvm-19-dev shellcheck
          pybind11-dev python3-dev python3-venv'
)

# What require_packages could not check, for the message that follows a failed configuration.
unchecked_packages=()

say() { printf 'tapeline: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# missing_packages PACKAGE... prints those that are not installed, one to a line.
missing_packages() {
  local installed package
  # It fails on a name that it has never seen, and still lists the others.
  installed=$(dpkg-query --show --showformat='<${Package} ${db:Status-Status}>' "$@" 2>/dev/null) ||
    true
  for package; do
    [[ $installed == *"<$package installed>"* ]] || echo "$package"
  done
}

# install_packages PACKAGE... installs the missing ones. It leaves stdin and stdout alone.
install_packages() (
  # Two runs in one pipeline take turns, and the second finds nothing left to do.
  exec 9<"${BASH_SOURCE[0]}" </dev/null >&2
  flock 9
  mapfile -t missing < <(missing_packages "$@" | sort -u)
  ((${#missing[@]})) || return 0

  local remedy="As root, run: apt-get install ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing and there is no sudo. $remedy"
    apt=(sudo "${apt[@]}")
  fi
  say "installing ${missing[*]}"
  # One unreachable source fails the update, though the others may hold all that is needed.
  "${apt[@]}" update || say "could not update every package list; trying those at hand"
  "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}" ||
    die "could not install the packages. $remedy"
)

# require_packages SET... makes sure of the named sets, where there is a way to.
require_packages() {
  local set packages=()
  for set; do
    # shellcheck disable=SC2206  # a set is split into its names
    packages+=(${package_sets[$set]})
  done
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    unchecked_packages+=("${packages[@]}")
  elif [[ -n $(missing_packages "${packages[@]}") ]]; then
    # ccache only saves time, so it comes with the others and is never a reason to install.
    install_packages "${packages[@]}" ccache
  fi
}

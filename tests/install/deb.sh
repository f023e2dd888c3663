#!/usr/bin/env bash
# Makes the .deb of BUILD, unpacks it, and uses its command as a newcomer would.
set -euo pipefail
cpack=$1 build=$2
# shellcheck source=tests/support/skip.sh
source "$(dirname -- "$0")/../support/skip.sh"
command -v dpkg-shlibdeps >/dev/null || skip "a .deb needs dpkg-dev"

service=$(realpath -- "$(dirname -- "$0")/../../examples/service")
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"
"$cpack" --config "$build/CPackConfig.cmake" -B .
dpkg-deb --field tapeline_*.deb Depends | grep libhwloc
dpkg-deb --extract tapeline_*.deb root
test -f root/usr/include/tapeline/core/merger.hpp
cmp "$service/tapeline@.service" root/usr/lib/systemd/system/tapeline@.service
cmp "$service/sysusers.conf" root/usr/lib/sysusers.d/tapeline.conf
cmp "$service/site.toml" root/usr/share/tapeline/site.toml
cmp "$service/alerts.yml" root/usr/share/tapeline/alerts.yml
test -f "root$(sed -n 's/^Documentation=file://p' "$service/tapeline@.service")"
# With no script, no link and nothing in /etc, it can enable nothing.
dpkg-deb --control tapeline_*.deb control
diff /dev/null <(find control root -name 'p*inst' -o -name '*.wants' -o -path root/etc)
PATH=$work/root/usr/bin:$PATH

tapeline demo --events 20000
diff <(echo "tapeline $(dpkg-deb --field tapeline_*.deb Version)") <(tapeline --version)

# shellcheck source=apps/cli/completion.bash
source root/usr/share/bash-completion/completions/tapeline
completed() {
  COMP_WORDS=(tapeline "$@") COMP_CWORD=$#
  _tapeline
  echo "${COMPREPLY[*]}"
}
diff <(printf '%s\n' 'replay resize' --max-hold 'port arrival' 'auto off' '') <(
  completed re
  completed merge --max-h
  completed merge a.csv --ties ''
  completed merge --max-hold ''
  completed merge -o ''
)
for command in $(completed ''); do
  [[ $command == -* ]] || grep -q "^  tapeline $command\b" < <(tapeline "$command" --help) ||
    { echo "tapeline $command --help has no example" && exit 1; }
done

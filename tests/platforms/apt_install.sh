#!/usr/bin/env bash
# Usage, as root: apt_install.sh PACKAGE...
# Installs Debian's packages, and leaves the daemons that they bring stopped and disabled.
set -euo pipefail

# Packages ask this program whether they may start a daemon, and 101 means no.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
fi

new_daemons=()
for daemon in munge slurmctld slurmd; do
    [[ -e /etc/init.d/$daemon ]] || new_daemons+=("$daemon")
done

apt=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
"${apt[@]}" update || true
DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends --no-remove \
    -o DPkg::Options::=--force-unsafe-io "$@" >/dev/null

for daemon in "${new_daemons[@]}"; do
    [[ ! -e /etc/init.d/$daemon ]] || update-rc.d "$daemon" disable
done

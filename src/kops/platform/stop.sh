# Moves the static pod's manifest out of the kubelet's sight, and waits for etcd-manager to go.
# shellcheck shell=sh disable=SC2154
set -e
mkdir -p "$aside"
for file in "$live/$stem.manifest" "$live/etcd-$name"*.manifest; do
    # A link is Legacy's, which protokube would put back within a minute.
    if [ -L "$file" ]; then systemctl stop protokube; fi
    if [ -e "$file" ] || [ -L "$file" ]; then mv -f "$file" "$aside/"; fi
done
# A manager whose etcd cannot start has no other sign.
port=$(printf %04X "$manager_port")
while cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -Eq "^ *[0-9]+: [0-9A-F]+:$port [0-9A-F:]+ 0A "; do sleep 1; done

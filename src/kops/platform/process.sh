# shellcheck shell=sh disable=SC2034,SC2154
# Sets `holder` to the member's process. Its data lies under another path in its container and its
# client port moves during a quarantine, but its peer port is always its own.

[ -O / ] || { echo "only root can see kops' etcd; set \`ssh.sudo\`" && exit 1; }
holder=
for process in /proc/[0-9]*; do
    read -r program 2>/dev/null <"$process/comm" || continue
    [ "$program" = etcd ] || continue
    if tr '\0' '\n' 2>/dev/null <"$process/environ" | grep -q "^ETCD_LISTEN_PEER_URLS=.*:$peer_port\$"; then
        holder=$process
    fi
done

# shellcheck shell=sh disable=SC2034,SC2154
# Sets `peer_port` and `manager_port` from the flags in the cluster's manifest. Both are empty without one.
flags=$(cat "$live/etcd-$name"*.manifest "$aside/etcd-$name"*.manifest 2>/dev/null | tr ' ' '\n')
peer_port=$(printf '%s\n' "$flags" | sed -n 's/^--peer-urls=.*:\([0-9]*\)$/\1/p' | head -n 1)
manager_port=$(printf '%s\n' "$flags" | sed -n 's/^--grpc-port=\([0-9]*\)$/\1/p' | head -n 1)

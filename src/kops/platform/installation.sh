# shellcheck shell=sh disable=SC2154
# Follows process.sh, and prints what the host has of one etcd cluster: three parts for each
# thing, which are its kind, its path and its content.

show() {
    rw_next_part && printf %s "$1" && rw_next_part && printf %s "$2" && rw_next_part
}

for file in "$live/$stem.manifest" "$live/etcd-$name"*.manifest "$aside/$stem.manifest" "$aside/etcd-$name"*.manifest; do
    [ ! -f "$file" ] || { show manifest "$file" && head -c 262144 "$file"; }
done
[ ! -f "$live/kube-apiserver.manifest" ] || { show apiserver '' && head -c 262144 "$live/kube-apiserver.manifest"; }

if [ "$holder" ]; then
    show process "$(tr '\0' '\n' 2>/dev/null <"$holder/cmdline" | head -n 1)"
    tr '\0' '\n' 2>/dev/null <"$holder/environ" | grep '^ETCD_LISTEN_CLIENT_URLS='
fi

for file in /srv/kubernetes/etcd-client.pem /etc/kubernetes/pki/cilium/etcd-client-cilium.crt \
    /etc/kubernetes/pki/kube-apiserver/etcd-client.crt /srv/kubernetes/kube-apiserver/etcd-client.crt \
    /etc/srv/kubernetes/kube-apiserver/etcd-client.crt; do
    [ ! -f "$file" ] || show client "$file"
done

for volume in /mnt/master-* /mnt/disks/master-*; do
    cd "$volume" 2>/dev/null || continue
    show volume "$volume"
    for entry in k8s.io/manifests/*.manifest var/etcd/*/member data/* data-trashcan/* pki/*/peers/me.crt pki/*/clients/server.crt; do
        [ ! -e "$entry" ] || printf '%s\n' "$entry"
    done
    [ ! -e state ] || { show state "$volume" && head -c 65536 state; }
    # An empty `state` does not say whose volume this is.
    [ -s state ] || for file in pki/*/peers/me.crt; do
        [ ! -f "$file" ] || { show certificate "$volume" && head -c 16384 "$file" && break; }
    done
done
show end ''

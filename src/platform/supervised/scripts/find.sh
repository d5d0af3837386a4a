# shellcheck shell=sh
# Prints a line for each sign of etcd or Kubernetes on this host. Its arguments are the units of etcd's processes.

for file in /etc/kubernetes/manifests/etcd.yaml /etc/kubernetes/manifests-stopped/etcd.yaml; do
    [ ! -e "$file" ] || echo pod
done
[ ! -e /etc/kubernetes/kubelet.conf ] || echo node
[ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || echo apiserver
# kubeadm writes its `clusterName` into the administrator's context, so this needs no API server.
sed -n 's/^    cluster: \(.*\)/cluster \1/p' /etc/kubernetes/admin.conf 2>/dev/null | tr -d "\"'"
for file in /etc/kubernetes/manifests/etcd*.manifest; do [ ! -e "$file" ] || echo kops; done

# Prints the word $1 before each unit of its input that is in use.
in_use() {
    cut -d ' ' -f 1 | grep -v '@\.service$' | sort -u | while read -r unit; do
        # Before systemd 246 an alias, such as Debian's etcd2.service, passes for a unit of its own.
        systemctl show -p Id -- "$unit" | sed -n 's/^Id=//p'
    done | sort -u | while read -r unit; do
        # What neither runs, nor has failed, nor would start at boot, is left over.
        case $(systemctl is-active -- "$unit"):$(systemctl is-enabled -- "$unit") in
            inactive:disabled | *:masked* | inactive:) ;;
            *) echo "$1 $unit" ;;
        esac
    done
} 2>/dev/null

{
    systemctl list-unit-files --no-legend '*etcd*.service'
    systemctl list-units --all --plain --no-legend '*etcd*.service'
} 2>/dev/null | in_use unit

# A container's process is not in its unit, and that unit may have any name.
{
    [ $# = 0 ] || printf '%s\n' "$@"
    for process in /proc/[0-9]*; do
        read -r name <"$process/comm" || continue
        case $name in docker | podman | conmon) sed -n 's#.*/\([^/]*\.service\)$#\1#p' "$process/cgroup" ;; esac
    done
    grep -lE '(docker|podman) +(container +)?run' /etc/systemd/system/*.service | sed 's,.*/,,'
} 2>/dev/null | in_use maybe

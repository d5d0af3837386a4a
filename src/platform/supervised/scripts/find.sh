# shellcheck shell=sh
# Prints a line for each sign of etcd or Kubernetes on this host.

for file in /etc/kubernetes/manifests/etcd.yaml /etc/kubernetes/manifests-stopped/etcd.yaml; do
    [ ! -e "$file" ] || echo pod
done
[ ! -e /etc/kubernetes/kubelet.conf ] || echo node
[ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || echo apiserver
# kubeadm writes its `clusterName` into the administrator's context, so this needs no API server.
sed -n 's/^    cluster: \(.*\)/cluster \1/p' /etc/kubernetes/admin.conf 2>/dev/null | tr -d "\"'"
for file in /etc/kubernetes/manifests/etcd*.manifest; do [ ! -e "$file" ] || echo kops; done

{
    systemctl list-unit-files --no-legend '*etcd*.service'
    systemctl list-units --all --plain --no-legend '*etcd*.service'
    for process in /proc/[0-9]*; do
        read -r name <"$process/comm" && [ "$name" = etcd ] && sed -n 's#.*/\([^/]*\.service\)$#\1#p' "$process/cgroup"
    done
} 2>/dev/null | cut -d ' ' -f 1 | grep -v '@\.service$' | while read -r unit; do
    # Before systemd 246 an alias, such as Debian's etcd2.service, passes for a unit of its own.
    systemctl show -p Id -- "$unit" | sed -n 's/^Id=//p'
done | sort -u | while read -r unit; do
    # What neither runs, nor has failed, nor would start at boot, is left over.
    case $(systemctl is-active -- "$unit"):$(systemctl is-enabled -- "$unit" 2>/dev/null) in
        inactive:disabled | *:masked* | inactive:) ;;
        *) echo "unit $unit" ;;
    esac
done

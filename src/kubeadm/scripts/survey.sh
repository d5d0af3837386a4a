# shellcheck shell=sh disable=SC2154
# Follows node.sh, and prints the parts that `ControlPlane::read` takes. It changes nothing.

set +e
# What has been requested is known to each API server for itself.
answer() {
    rw_next_part
    # kubectl also writes on standard error when all is well.
    { complaints=$(own --request-timeout 8s "$@" 2>&1 >&3); } 3>&1 && return
    rw_next_part
    printf '%s' "$complaints" | tail -n 1
    exit 1
}

rw_next_part
image_in kube-apiserver
rw_next_part
cd /etc/kubernetes || exit
for file in pki/ca.crt pki/apiserver.crt pki/apiserver-kubelet-client.crt pki/apiserver-etcd-client.crt \
    pki/front-proxy-ca.crt pki/front-proxy-client.crt admin.conf controller-manager.conf scheduler.conf; do
    echo "file /etc/kubernetes/$file"
    case $file in
        *.crt) cat "$file" ;;
        *) sed -n 's/^ *client-certificate-data: //p' "$file" | base64 -d ;;
    esac 2>/dev/null | sed -n '/-----BEGIN CERTIFICATE-----/,/-----/p'
done
answer get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}'
answer get poddisruptionbudgets --all-namespaces -o 'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {.status.expectedPods} {.status.disruptionsAllowed} {.metadata.ownerReferences[*].kind}{.metadata.labels.cluster-name}{"\n"}{end}'
metrics=$(answer get --raw /metrics) || { printf '%s' "$metrics" && exit 1; }
rw_next_part
echo "$metrics" | grep -E '^apiserver_request(ed_deprecated_apis|_total.*version="v[0-9]+(alpha|beta))'
exit 0

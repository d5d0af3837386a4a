# shellcheck shell=sh disable=SC2154
# Sets $server to the etcd of $release in the pod of the running member, $process.

for server in "$process/root/opt/etcd-v$release/etcd" "$process/root/opt/etcd-v$release"-linux-*/etcd ''; do
    [ ! -x "$server" ] || break
done
if [ -z "$server" ]; then
    echo "the etcd-manager that runs now has no etcd $release, and only the upgrade brings the image that has it"
    exit 1
fi

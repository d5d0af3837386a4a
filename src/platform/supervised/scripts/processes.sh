# shellcheck shell=sh disable=SC2010,SC2012,SC3013
# Prints the host's mounts, and then nine parts for each process that has a member's data open.

cat /proc/self/mountinfo
database=' -> \(.*\)/member/snap/db$'
segment='/[0-9a-f]\{16\}-[0-9a-f]\{16\}\.wal$'

# Prints the file to which the process $1 logs, if its output does not go to the journal.
log_of() {
    # A container's output goes to a file of its engine or of the kubelet, which is named after the container.
    id=$(grep -o '[0-9a-f]\{64\}' "$1/cgroup" | head -n 1)
    for file in "$(readlink "$1/fd/2")" /var/log/containers/*-"${id:-none}".log "/var/lib/docker/containers/$id/$id-json.log"; do
        case $file in /*) [ ! -f "$file" ] || { echo "$file" && return; } ;; esac
    done
}

# An application on Kubernetes may have an etcd of its own. The cluster's uses the host's network, and is on no worker.
is_workload() {
    grep -q kubepods "$1/cgroup" || return 1
    ! [ "$1/ns/net" -ef /proc/self/ns/net ] || { [ -e /etc/kubernetes/kubelet.conf ] && ! ls /etc/kubernetes/manifests | grep -Eq 'etcd|apiserver'; }
}

for process in $(ls -l /proc/[0-9]*/fd /dev/null 2>/dev/null | sed -n "/^\/proc/h; \,$segment,{g;s,/fd:$,,p;}" | uniq); do
    data_dir=$(ls -l "$process/fd" 2>/dev/null | sed -n "s,.*$database,\1,p" | head -n 1)
    # Docker's swarm has such a log too, and no database. So has etcd 2.
    [ "$data_dir" ] || [ "$(cat "$process/comm")" = etcd ] || continue
    # The copy in a rehearsal is no member.
    ! grep -qsF ROLLWRIGHT_REHEARSAL= "$process/environ" || continue
    ! is_workload "$process" || continue
    for field in "$process" "$data_dir" "$(readlink "$process/exe")" "$(readlink "$process/cwd")" "$(log_of "$process")" \
        "$(sed -n 's#.*/\([^/]*\.service\)$#\1#p' "$process/cgroup" | head -n 1)" "$(tr '\n\0' ' \n' <"$process/cmdline")" \
        "$(tr '\n\0' ' \n' <"$process/environ" | grep '^ETCD_')" "$(cat "$process/mountinfo")"; do
        rw_next_part
        printf %s "$field"
    done
done 2>/dev/null

#!/bin/sh
# The first process of a host, already in namespaces of its own: wires it up and becomes systemd.
# Runs in the host's directory. The variables are set in machine.py.
set -eu

# /proc is still the machine's, so this is the id by which the lab can enter the host.
read -r pid _ </proc/self/stat
echo "$pid" >pid
echo "$HOST_NAME" >/proc/sys/kernel/hostname

plug_in() {
    ip -batch - <<END
link add $1 type veth peer name $2$SERIAL netns $NETWORK
address add $3 dev $1
link set $1 up
END
    nsenter --net="$NETWORK" ip link set "$2$SERIAL" master "$2" up
}
ip link set lo up
plug_in eth0 private "$PRIVATE_IP/16"
[ -z "$PUBLIC_IP" ] || plug_in eth1 public "$PUBLIC_IP/24"

share() {
    mkdir -p "./$3"
    mount -n --bind -o "$1" "$2" "./$3"
}
mount -n --bind root root
cd root
mount -n -t tmpfs -o mode=755 tmpfs run
mount -n -t tmpfs -o mode=755 tmpfs dev
for dir in usr bin sbin lib lib64 etc/alternatives; do
    if [ -L "/$dir" ]; then
        cp -P "/$dir" "$dir"
    elif [ -d "/$dir" ]; then
        share ro "/$dir" "$dir"
    fi
done
share ro "$LAB/lib" lab/lib
share ro "$LAB/pki" lab/pki
share ro "$ETCD_CACHE" lab/etcd
share rw "$LAB/cloud" lab/cloud
share rw "$LAB/store" "$LAB/store"
for volume in $VOLUMES; do share rw "$LAB/volumes/${volume%:*}" "lab/volumes/${volume#*:}"; done

mkdir -p dev/pts dev/shm run/sshd run/lab
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
mount -n -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

# The kernel's settings are the machine's, so the host may only read them.
mount -n -t proc proc proc
share ro proc/sys proc/sys
cat /proc/sys/kernel/random/uuid >run/lab/boot-id
mount -n --bind -o ro run/lab/boot-id proc/sys/kernel/random/boot_id
mount -n -t sysfs -o ro sysfs sys
if [ "$HIERARCHIES" ]; then
    mount -n -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
    for options in $HIERARCHIES; do
        mkdir "sys/fs/cgroup/${options#name=}"
        mount -n -t cgroup -o "$options" cgroup "sys/fs/cgroup/${options#name=}"
    done
    mkdir sys/fs/cgroup/unified
    mount -n -t cgroup2 cgroup2 sys/fs/cgroup/unified
    mount -n -o remount,bind,ro sys/fs/cgroup
else
    mount -n -t cgroup2 cgroup2 sys/fs/cgroup
fi

pivot_root . rootfs
cd /
umount -n -l /rootfs
exec env -i container=lab SYSTEMD_UNIT_PATH=/etc/systemd/system:/run/systemd/transient \
    SYSTEMD_GENERATOR_PATH=/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none \
    setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-syslog,-audit_control,-audit_read \
    /lib/systemd/systemd --system --unit=multi-user.target

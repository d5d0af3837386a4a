# shellcheck shell=sh disable=SC2034,SC2154
# Sets up the host's persistent shell, and prints what the other end needs to know about it.

rw_next_part() { printf '%s' "$rw_mark|"; }

rw_uptime() {
    read -r rw_now _ </proc/uptime
    rw_now=${rw_now%.*}
}

rw_umask=$(umask)
umask 077
case $rw_home in
    /*) ;;
    \~/*) rw_home=$HOME/${rw_home#??} ;;
    *) rw_home=$HOME/$rw_home ;;
esac

# A container keeps the machine's boot id when it restarts, but gets a new first process.
read -r rw_boot </proc/sys/kernel/random/boot_id
if rw_started 1; then rw_boot=$rw_boot-$rw_ticks; fi

# BusyBox has no `-f`, but a second setsid forks, being a group leader. A `&` would do that too, but
# would leave the job ignoring INT and QUIT.
if setsid -f true; then rw_detach='setsid -f'; else rw_detach='setsid setsid'; fi </dev/null >/dev/null

rw_hello() {
    for rw_tool in setsid ln tail head mkdir sleep; do
        command -v "$rw_tool" >/dev/null || { echo "$rw_tool is not installed" && return 1; }
    done
    [ "$rw_boot" ] || { echo "/proc is not readable" && return 1; }
    rw_instance=
    read -r rw_instance 2>/dev/null </var/lib/cloud/data/instance-id
    for rw_value in "$rw_boot" "$rw_home" "$rw_umask" "$(id -u)" "${SUDO_USER:-}" "$rw_instance"; do
        rw_next_part
        printf '%s' "$rw_value"
    done
}

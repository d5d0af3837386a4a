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

# With `KillUserProcesses=yes`, logind ends all that a login has started, detached or not. A job is
# safe only in a scope of its own: in the system's manager, or in that of a user who may linger.
rw_dies_at_logout=
if grep -q '/session-[^/]*\.scope' /proc/self/cgroup; then
    rw_name=$(id -un)
    rw_rules=$(busctl --timeout=3 get-property org.freedesktop.login1 /org/freedesktop/login1 \
        org.freedesktop.login1.Manager KillUserProcesses KillExcludeUsers KillOnlyUsers | tr '\n' ';')
    rw_scope='systemd-run --scope --quiet'
    [ "$rw_name" = root ] || rw_scope="$rw_scope --user"
    case $rw_rules in
        'b false;'*';as 0;') ;;
        *)
            if { [ "$rw_name" = root ] || [ -e "/var/lib/systemd/linger/$rw_name" ]; } && $rw_scope true; then
                rw_detach="$rw_detach $rw_scope"
            else
                case $rw_rules in
                    b*\;*"\"$rw_name\""*\;*\;) ;;
                    'b true;'*';as 0;' | b*"\"$rw_name\""*) rw_dies_at_logout=yes ;;
                esac
            fi
            ;;
    esac
fi </dev/null >/dev/null

rw_hello() {
    for rw_tool in setsid ln tail head mkdir sleep; do
        command -v "$rw_tool" >/dev/null || { echo "$rw_tool is not installed" && return 1; }
    done
    [ "$rw_boot" ] || { echo "/proc is not readable" && return 1; }
    rw_instance=
    read -r rw_instance 2>/dev/null </var/lib/cloud/data/instance-id
    for rw_value in "$rw_boot" "$rw_home" "$rw_umask" "$(id -u)" "${SUDO_USER:-}" "$rw_instance" "$rw_dies_at_logout"; do
        rw_next_part
        printf '%s' "$rw_value"
    done
}

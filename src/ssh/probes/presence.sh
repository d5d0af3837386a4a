# shellcheck shell=sh disable=SC2034,SC3013
# Looks for a member on its host. $1 is the path of its socket, or matches its client address as
# /proc/net/tcp spells it. $2 is its data directory, if known.
# It leaves `owner` and `holder` for launch.sh. A platform
# sets `holder` beforehand, to the process if it knows that by other signs.

case $1 in
/*)
    # The kernel lists a socket under the name that it was bound with, which may be relative.
    sockets=$(grep ' 00010000 ' /proc/net/unix)
    [ $? -le 1 ] || exit
    inode=$(printf '%s\n' "$sockets" | while read -r _ _ _ _ _ _ number path; do
        case $1 in "$path" | */"${path:-/}") echo "$number" && break ;; esac
    done)
    ;;
*)
    [ -r /proc/net/tcp ] || exit
    socket=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -E "^ *[0-9]+: $1 [0-9A-F:]+ 0A ")
    [ $? -le 1 ] || exit
    # shellcheck disable=SC2086
    inode=$([ -z "$socket" ] || (set -- $socket && echo "${10}"))
    ;;
esac
[ -z "$inode" ] || echo "listener=$inode"

# A member that is starting or stopping holds its data without listening. Its open files show
# that whether it was configured by flag, variable or file; failing those, its arguments do.
owner=''
if [ "$2$inode" ]; then
    real=$(cd "$2" 2>/dev/null && pwd -P) || real=$2
    for process in /proc/[0-9]*; do
        read -r name 2>/dev/null <"$process/comm" || continue
        case $name in etcdctl* | etcdutl* | etcd-manager*) continue ;; etcd* | k3s*) ;; *) continue ;; esac
        # shellcheck disable=SC2012
        signs="$(ls -l "$process/fd" 2>/dev/null) $(tr '\0' ' ' 2>/dev/null <"$process/cmdline") "
        case $signs in *" socket:[$inode]"*) owner=$process ;; esac
        [ "$2" ] || continue
        case $signs in
            *" $real/member/"* | *"-data-dir"[\ =]"$2 "*)
                ;;
            *"/member/wal"*)
                # A container may have the directory under another name.
                for file in "$process"/fd/* ''; do ! [ "$file" -ef "$2/member/wal" ] || break; done
                [ "$file" ] || continue
                ;;
            *) continue ;;
        esac
        holder=$process
        echo "process=$(readlink "$process/exe")"
    done
fi
[ -z "$holder" ] || echo "pid=$holder"
echo checked

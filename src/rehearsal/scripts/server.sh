# shellcheck shell=sh disable=SC2154,SC2016
# Starts programs on the copy, each with a log and an exit status under its name, and asks them.

# Runs the other arguments in the background as $1.
launch() {
    name=$1
    shift
    rm -f "$name.pid" "$name.status"
    sh -c 'name=$1; shift; "$@" >"$name.log" 2>&1 & echo $! >"$name.pid"; wait $!; echo $? >"$name.status"' \
        sh "$name" "$@" >/dev/null 2>&1 &
    until [ -s "$name.pid" ]; do
        kill -0 $! 2>/dev/null || [ -s "$name.pid" ] || fail "$name cannot be started"
        pause 0.005
    done
}

# The arguments are its variables, the program, and its flags. The copy bears a live member's id,
# and etcd dials the peers that it finds in it, so it only ever runs in a namespace of its own.
start_etcd() {
    rm -f 127.0.0.1:*
    launch etcd unshare "$isolation" env -i "$mark" "$@"
}

# Sends the program $1 the signal $2, and waits until it has ended.
stop() {
    [ -s "$1.status" ] || kill "-$2" "$(cat "$1.pid")" 2>/dev/null
    until [ -s "$1.status" ]; do
        [ -e beat ] || exit
        pause 0.01
    done
}

# Prints the exit status of the program $1 if it has ended, and then the end of its log.
ending() {
    [ -s "$1.status" ] || return 0
    cat "$1.status"
    rw_next_part
    tail -c 262144 "$1.log"
}

# Asks at the socket $1 for the path $2, for up to $3 seconds, with the body $4.
get() {
    env -i "$mark" "$(command -v curl)" -q --silent --noproxy '*' --max-time "$3" --unix-socket "$1" \
        --request GET ${4:+--data "$4"} "http://copy$2"
}

# Runs the etcdctl of the release $1 with the other arguments.
control() {
    tool=$(find_etcdctl "$1") && shift && logged_in "$tool" "$@"
}

# Prints the last index of the copy's newest raft snapshot.
snapshot_index() {
    for newest in data/member/snap/*.snap; do :; done
    index=${newest##*-}
    [ ! -e "$newest" ] || echo $((0x${index%.snap}))
}

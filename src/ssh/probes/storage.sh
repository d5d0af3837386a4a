# shellcheck shell=sh
# Prints four parts for the data directory $1: what it holds, its mode, its disk's room, and the
# size of its newest raft snapshot.

export LC_ALL=C
exists() { [ -e "$1" ]; }
# What we may not see must not read as absent.
is_hidden() { case $(ls -L -- "$1" 2>&1 >/dev/null) in "" | *"No such file"*) return 1 ;; esac }

if exists "$1"/member/wal/*.wal; then
    echo wal
elif is_hidden "$1/member/wal" || is_hidden "$1/member/snap"; then
    echo hidden
elif exists "$1"/member/snap/*.snap; then
    echo snapshot
elif [ -e "$1/member/snap/db" ]; then
    echo database
elif [ -d "$1" ]; then
    echo empty
else
    echo missing
fi

rw_next_part
stat -L -c %a -- "$1" 2>/dev/null

rw_next_part
dir=$1
until [ -e "$dir" ] || [ "$dir" = / ] || [ "$dir" = . ]; do dir=$(dirname -- "$dir"); done
df -Pk -- "$dir" 2>/dev/null || :

rw_next_part
for newest in "$1"/member/snap/*.snap; do :; done
if [ -e "$newest" ]; then
    stat -L -c %s -- "$newest" 2>/dev/null || :
elif ! is_hidden "$1/member/snap"; then
    echo 0
fi

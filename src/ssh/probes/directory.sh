# shellcheck shell=sh
# Prints five parts for the data directory $1: whether it is empty, what tells its log from any
# other file on the machine, the first $2 bytes of that log, the size of its database, and the file
# $3, which has the revision of the last restore.

export LC_ALL=C
# What we may not see must not read as absent.
is_absent() { case $(ls -Ld -- "$1" 2>&1 >/dev/null) in *"No such file"*) ;; *) return 1 ;; esac }

for log in "$1"/member/wal/*.wal; do :; done
database=$1/member/snap/db
if is_absent "$log" && is_absent "$database"; then echo empty; fi
rw_next_part
stat -L -c %d:%i -- "$log" 2>/dev/null
rw_next_part
head -c "$2" -- "$log" 2>/dev/null
rw_next_part
[ ! -r "$database" ] || stat -L -c %s -- "$database" 2>/dev/null
rw_next_part
cat -- "$3" 2>/dev/null || :

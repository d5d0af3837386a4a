# shellcheck shell=sh
# Prints what the log file $1 has gained since the cursor $2, which is INODE:OFFSET or empty.
# The lines pass through $filter, if that is set.

path=$1 old_inode=${2%:*} offset=${2#*:} gap=
now=$(LC_ALL=C stat -L -c %i:%s -- "$path" 2>&1) || { echo "$now" && exit 1; }
[ -r "$path" ] || { echo "$path is not readable" && exit 1; }
inode=${now%:*} size=${now#*:}

if [ -z "$old_inode" ]; then
    offset=0
    [ "$size" -le 16384 ] || offset=$((size - 16384)) gap=gap
elif [ "$inode" != "$old_inode" ]; then
    # Rotated. The old file is read to its end first, and is written to until etcd lets go of it.
    rotated=$(find "$(dirname -- "$path")/." -maxdepth 1 -type f -inum "$old_inode" 2>/dev/null | head -n 1)
    rotated_size=$(stat -c %s -- "$rotated" 2>/dev/null)
    if [ "$rotated_size" ] && { [ "$rotated_size" -gt "$offset" ] || [ "$size" = 0 ]; }; then
        path=$rotated inode=$old_inode size=$rotated_size
    else
        offset=0
    fi
fi
[ "$size" -ge "$offset" ] || offset=0
[ $((size - offset)) -le 262144 ] || offset=$((size - 262144)) gap=gap

printf %s "$inode:$size"
[ "$size" -gt "$offset" ] || exit 0
rw_next_part
tail -c "+$((offset + 1))" -- "$path" 2>/dev/null | head -c $((size - offset)) | "${filter:-cat}"
rw_next_part
date +%z
rw_next_part
printf %s "$gap"

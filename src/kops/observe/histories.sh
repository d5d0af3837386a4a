# shellcheck shell=sh disable=SC2154
# Looks for the namespace kube-system in each of etcd's directories on the volume $volume, or on all
# if that is empty. Prints three parts for each: its place, `found`, `absent` or `unread`, and the record.

export LC_ALL=C
key=/registry/namespaces/kube-system

# In the first $2 bytes of the file $1. Each store marks where its keys begin or end.
search() {
    { head -c "$2" "$1" | timeout 8 grep -azboF -m 1 -e " $key" -e "/1$key\""; echo "status $?"; } | tr '\0' '\n'
} 2>/dev/null

report() {
    rw_next_part && printf %s "$1" && rw_next_part && printf %s "$2" && rw_next_part
}

look_in() {
    for snapshot in "$1"/member/snap/*.snap; do :; done
    for log in "$1"/member/wal/*.wal; do break; done
    for file in "$1/member/snap/db" "$snapshot" "$log"; do
        [ -f "$file" ] || continue
        # A log matters only until the first snapshot, and the namespace is among its first writes.
        case $file in *.wal) most=8388608 ;; *) most=1099511627776 ;; esac
        result=$(search "$file" $most)
        case $result in
            [0-9]*:*)
                offset=${result%%:*}
                report "$1" found
                tail -c "+$((offset > 16 ? offset - 15 : 1))" "$file" 2>/dev/null | head -c 65536
                return
                ;;
            "status 1") ;;
            *) report "$1" unread && return ;;
        esac
    done
    report "$1" absent
}

for mount in /mnt/master-* /mnt/disks/master-*; do
    [ -z "$volume" ] || [ "$mount" = "$volume" ] || continue
    cd "$mount" 2>/dev/null || continue
    for place in var/etcd/data data/* data-trashcan/*; do
        [ ! -d "$place/member" ] || look_in "$place"
    done
done
:

# shellcheck shell=sh
# Copies the data directory $2 of a member that takes no writes to $3.

member=$2/member copy=$3
umask 077
rm -rf "$copy" && mkdir -p "$copy/member/snap" "$copy/member/wal" || exit
# The copy may grow as its log is applied, and the live member may share the disk.
needed=$(du -skL "$member" 2>/dev/null | { read -r size _ && echo $((size + 262144)); })
free=$(df -Pk "$copy" | { read -r _ && read -r _ _ _ blocks _ && echo "$blocks"; })
if [ "${free:-0}" -lt "${needed:-1}" ]; then
    echo "${copy%/*} needs $((needed / 1024)) MiB free; make room, or set \`ssh.state_dir\`"
    exit 1
fi
for file in "$member"/snap/*.snap "$member"/snap/*.snap.db "$member"/snap/db; do
    [ ! -e "$file" ] || cp "$file" "$copy/member/snap/" || exit
done
cp "$member"/wal/*.wal "$copy/member/wal/"

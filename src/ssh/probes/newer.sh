# shellcheck shell=sh
# Prints those of the files from $2 on that were written after the process with the root $1 had started.

born=$(sed 's/.*) //' "${1%/root}/stat" | cut -d ' ' -f 20)
[ "$born" ] || { echo "the process has ended" && exit 1; }
# Three numbers are cut to whole seconds, so this may be two seconds later than the start.
started=$(($(date +%s) - $(cut -d . -f 1 /proc/uptime) + born / 100 + 2))
shift
for file; do
    written=$(stat -L -c %Y -- "$file") || exit
    [ "$written" -le "$started" ] || echo "$file"
done

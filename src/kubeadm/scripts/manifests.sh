# shellcheck shell=sh
# Prints the path and the text of each file that the kubelet takes for a pod, or will once it is back.

for file in "$1"/* "$2"; do
    [ -f "$file" ] || continue
    rw_next_part
    echo "$file"
    rw_next_part
    head -c 262144 -- "$file" || exit
done

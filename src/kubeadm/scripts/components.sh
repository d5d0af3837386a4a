# shellcheck shell=sh
# For each component among the arguments that has a manifest, it prints two parts: its name and its text.
for component; do
    file=/etc/kubernetes/manifests/$component.yaml
    [ -e "$file" ] || continue
    rw_next_part
    printf '%s' "$component"
    rw_next_part
    head -c 1048576 "$file" || exit
done

# Gives the static pod's manifest back to the kubelet.
# shellcheck shell=sh disable=SC2154
set -e
legacy=
for file in "$aside/$stem.manifest" "$aside/etcd-$name"*.manifest; do
    if [ -L "$file" ]; then legacy=yes; fi
    if [ -e "$file" ] || [ -L "$file" ]; then mv -f "$file" "$live/"; fi
done
# protokube would start the other etcd clusters too.
if [ "$legacy" ] && [ -z "$(ls -A "$aside")" ]; then systemctl start protokube; fi

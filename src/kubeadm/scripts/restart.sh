# shellcheck shell=sh
# Ends the named components of the control plane, which the kubelet then starts anew.
# Moving their manifests would leave them down if this were cut short.

ended=
for component; do
    # shellcheck disable=SC2013
    for file in $(grep -lxsF "$(echo "$component" | cut -c 1-15)" /proc/[0-9]*/comm); do
        process=${file%/comm}
        # Only a static pod's id has no dashes, so another cluster's control plane in a pod is left alone.
        grep -qsE "/[0-9a-f]{32}/containers/$component/" "$process/mountinfo" || continue
        kill -TERM "${process#/proc/}" || exit
        ended="$ended $process"
    done
done
# An API server waits for its watches, of which none is of any use now.
seconds=0
for process in $ended; do
    while [ -e "$process/exe" ]; do
        [ "$seconds" -lt 10 ] || kill -KILL "${process#/proc/}" 2>/dev/null
        seconds=$((seconds + 1))
        sleep 1
    done
done

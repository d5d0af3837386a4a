# shellcheck shell=sh disable=SC2154
# Asks the staged programs of $version whether they take this host's settings. No setting changes.

# It prints the manifest that the new kubeadm would write for each component, as a YAML document.
# From those, `Manifests::trials` makes the function try_components.
next_manifests() {
    check_options
    put_sources_back_at_exit
    unpack kubeadm
    said=$(dry_run "$staged")
    for component in $components; do
        manifest=$(echo "$said" | written "$manifests/$component.yaml")
        [ "$manifest" ] || fail "kubeadm $version cannot write the manifest of $component: $(echo "$said" | grep -i error | tail -n 1)"
        printf -- '---\n%s\n' "$manifest"
    done
}

# A program reads its flags and feature gates before it prints its version. The arguments are
# the component, its image, the admission plugins that it names, and then its own arguments.
try_component() {
    component=$1 image=${2%:*}:v$version plugins=$3
    shift 3
    need_image "$image"
    answer=$(in_image "$image" "$component" "$@" --version 2>&1) ||
        fail "$component $version would not start: $(echo "$answer" | grep -iE 'error|err=|unknown|invalid' | tail -n 1 | cut -c 1-300)"
    [ "$plugins" ] || return 0
    known=$(in_image "$image" "$component" --help | grep -e '^ *--enable-admission-plugins' | sed 's/.*list of admission plugins://')
    for plugin in $plugins; do
        echo "$known" | grep -qwF -e "$plugin" || fail "$component $version would not start: it has no admission plugin $plugin"
    done
}

# It reads the kubelet's next configuration from standard input. The kubelet judges its flags and
# feature gates before it opens that file, so with a path that cannot exist it stops right there.
try_kubelet() {
    gates=$(sed -n '/^featureGates:/,/^[a-z]/s/^  *\([A-Za-z0-9]*\): */\1=/p' | tr '\n' ,)
    unpack kubelet
    set --
    while IFS= read -r word; do
        # kubeadm takes that one out by itself.
        case $word in '' | --pod-infra-container-image=*) ;; *) set -- "$@" "$word" ;; esac
    done <<END
$(tr '\0' '\n' 2>/dev/null <"/proc/$(systemctl show -p MainPID kubelet | cut -d = -f 2)/cmdline" | tail -n +2)
END
    answer=$(timeout 60 "$staged" "$@" ${gates:+"--feature-gates=${gates%,}"} --config /dev/null/none 2>&1) || :
    case $answer in
        */dev/null/none*) ;;
        *) fail "the kubelet $version would not start: $(echo "$answer" | grep -iE 'error|err=|unknown' | head -n 1 | cut -c 1-300)" ;;
    esac
}

# `stage` has fetched every image but etcd's, which kubeadm is told to leave alone.
try_preflight() {
    ignored=--ignore-preflight-errors=ImagePull${ignore_preflight_errors:+,$ignore_preflight_errors}
    case ,$ignore_preflight_errors, in *,all,*) ignored=--ignore-preflight-errors=all ;; esac
    case ,$skip_phases, in *,preflight,*) return 0 ;; esac
    if ! is_control_plane; then
        "$1" upgrade node phase preflight "$ignored"
    elif has_phase "$1" apply preflight; then
        "$1" upgrade apply phase preflight "v$version" --yes "$ignored" ${config:+--config "$config"}
    elif [ "$is_first" ]; then
        # Its check's Job has a fixed name, so only one host may make it.
        "$1" upgrade plan "v$version" "$ignored"
    fi >&2 || fail "the preflight of kubeadm $version fails on this host"
}

try_upgrade() {
    check_options
    put_sources_back_at_exit
    unpack kubeadm
    new_kubeadm=$staged
    unpack kubelet
    for phase in $(echo "$skip_phases" | tr , ' '); do
        has_phase "$new_kubeadm" apply "$phase" || has_phase "$new_kubeadm" node "$phase" || fail "kubeadm $version has no phase $phase"
    done
    if is_control_plane; then try_components; fi
    dry_run "$new_kubeadm" | next_text_of /var/lib/kubelet/config.yaml | try_kubelet
    try_preflight "$new_kubeadm"
}

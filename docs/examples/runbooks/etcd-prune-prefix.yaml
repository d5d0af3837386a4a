schema: 1
name: etcd-prune-prefix
title: Delete every key under a prefix
inputs:
  prefix: { type: string, description: "Plain text, so /old also covers /older" }
  at_most: { type: int, description: Refuse if the prefix has more keys than this }
  etcdctl:
    type: string
    default: etcdctl
    description: Command line on the host, split at spaces, without endpoint or TLS flags
  etcd: { type: string, default: main, description: The etcd cluster }
steps:
  - id: safe-prefix
    assert:
      # Also refuses the empty prefix, / and /reg.
      that: "'/registry/' is not startingwith(inputs.prefix)"
      message: The prefix must not be empty or cover all of /registry/
  - id: prune
    hosts: groups['control-plane'][0]
    env:
      CTL: "{{ inputs.etcdctl }}"
      # From the cluster file, so that the snapshot and the deletion are of one cluster.
      ETCDCTL_API: "3"
      ETCDCTL_ENDPOINTS: "{{ host.endpoints[inputs.etcd].url }}"
      ETCDCTL_CACERT: "{{ host.endpoints[inputs.etcd].ca }}"
      ETCDCTL_CERT: "{{ host.endpoints[inputs.etcd].cert }}"
      ETCDCTL_KEY: "{{ host.endpoints[inputs.etcd].key }}"
    steps:
      - id: count
        ssh: &count |
          reply=$($CTL get --prefix --keys-only --limit 1 -w fields -- {{ inputs.prefix }}) || exit
          keys=$(printf '%s\n' "$reply" | sed -n 's/^"Count" : //p')
          echo "$keys"
          [ "$keys" -le {{ inputs.at_most }} ] || { echo "$keys keys are more than at_most" >&2; exit 1; }
      - id: backup
        etcd: snapshot
        with: { cluster: "{{ inputs.etcd }}", trial_restore: required }
      - id: go
        confirm: Delete {{ steps.count.stdout }} keys under {{ inputs.prefix }}?
      # Keys may have been added while the question waited.
      - { id: recount, ssh: *count }
      - id: delete
        ssh: $CTL del --prefix -- {{ inputs.prefix }}
      - id: empty
        assert:
          that:
            ssh: $CTL get --prefix --keys-only --limit 1 -w fields -- {{ inputs.prefix }} | grep -qx '"Count" . 0'
          message: The prefix could not be shown to be empty
  - { id: healthy, etcd: wait-healthy }
  - { id: same, etcd: compare-hashes }

schema: 1
name: example
title: Restart etcd, one host at a time

inputs:
  soak:
    type: duration
    default: 10s
    description: How long a member must stay healthy before the next is touched

steps:
  - id: backup
    etcd: snapshot

  # The guard keeps quorum, and each host's members must be healthy again before the next goes.
  - id: roll
    rolling:
      gate: { for: "{{ inputs.soak }}" }
      steps:
        - id: stop
          member: stop
        - id: work
          ssh: echo the member on {{ host.name }} is down
        - id: start
          member: start
    on_failure: [start-member]

schema: 1
name: etcd-rotate-ca
title: Change etcd's certificate authority, with no outage
description: >
  Three rolls: everybody trusts both CAs, each certificate is reissued, and the old CA is dropped.
  Give the new CA with either its `key` or a command to `sign`. The members keep their own keys.

inputs:
  ca:
    type: path
    description: The new CA's certificate, on this machine
  key:
    type: string
    default: ""
    description: Its key, on this machine
  sign:
    type: string
    default: ""
    description: In place of `key`, a command on this machine that reads a request and prints the certificate
  days:
    type: int
    default: 365
    description: How long the certificates that `key` signs are valid
  clients:
    type: list
    default: []
    description: More files of etcd's clients on the hosts, as shell patterns
  restart:
    type: string
    default: ""
    description: A command that restarts the clients on the host that it runs on, such as an API server that is no static pod
  etcd:
    type: string
    default: ""
    description: The etcd cluster whose CA changes, with all that share it; needed where there are several
  back:
    type: bool
    default: false
    description: Go back from that CA to the earlier one, with the files that were kept
  soak:
    type: duration
    default: 10s
    description: How long a member must stay healthy before the next is touched

steps:
  - id: which
    title: It is clear which CA is meant
    assert:
      that: not under_kops and (inputs.etcd != '' or etcd_names | length == 1)
      message: "{{ 'under kops, the CA belongs to kops' if under_kops else 'set `etcd` to one of ' ~ etcd_names | join(', ') }}"
      refuse: true

  - id: found
    title: Find every certificate, and try the new CA out
    etcd: check-ca
    with: &asked
      cluster: &cluster "{{ inputs.etcd or etcd_names | first }}"
      ca: "{{ inputs.ca }}"
      key: "{{ inputs.key }}"
      sign: "{{ inputs.sign }}"
      days: "{{ inputs.days }}"
      clients: "{{ inputs.clients | join(',') }}"
      back: "{{ inputs.back }}"

  - id: rotate
    title: Change the CA
    when: not steps.found.json.is_done
    steps:
      - id: backup
        title: Take a snapshot and verify it
        etcd: snapshot

      - { id: prepared, checkpoint: before-rotation }

      - id: trust
        title: Trust both CAs, one host at a time
        hosts: all
        when: &has-files host.name in steps.found.json.hosts
        rolling:
          gate: &gate { for: "{{ inputs.soak }}", timeout: 10m }
          steps:
            - id: trust-files
              etcd: change-ca
              with: { <<: &found { <<: *asked, files: "{{ steps.found.stdout }}" }, phase: trust-both }
            - { id: trust-stop, member: stop }
            - { id: trust-start, member: start }
            - { id: trust-api-server, etcd: restart-api-server, with: { cluster: *cluster } }
            - id: trust-clients
              <<: &restart
                when: inputs.restart != ''
                ssh: sh -c {{ inputs.restart }}
        on_failure: [previous-certificates, start-member]

      - { id: trusted, checkpoint: both-trusted }

      - id: reissue
        title: Reissue the certificates, one host at a time
        hosts: all
        when: *has-files
        rolling:
          gate: *gate
          steps:
            - { id: reissue-files, etcd: change-ca, with: { <<: *found, phase: reissue } }
            - { id: reissue-stop, member: stop }
            - { id: reissue-start, member: start }
            - { id: reissue-api-server, etcd: restart-api-server, with: { cluster: *cluster } }
            - { id: reissue-clients, <<: *restart }
        on_failure: [previous-certificates, start-member]

      - { id: reissued, checkpoint: all-reissued }

      - id: go
        confirm: >-
          Stop trusting the {{ 'new' if inputs.back else 'old' }} CA? Each client that is on no host of the
          cluster file must have its own certificate and trust changed by now.

      - id: drop
        title: Drop the other CA, one host at a time
        hosts: all
        when: *has-files
        rolling:
          gate: *gate
          steps:
            - { id: drop-files, etcd: change-ca, with: { <<: *found, phase: drop-other } }
            - { id: drop-stop, member: stop }
            - { id: drop-start, member: start }
            - { id: drop-api-server, etcd: restart-api-server, with: { cluster: *cluster } }
            - { id: drop-clients, <<: *restart }
        on_failure: [previous-certificates, start-member]

  - id: left
    title: Look at every file and process again
    etcd: check-ca
    with: *found

  - id: done
    title: Nobody trusts or uses the other CA any more
    assert:
      that: steps.left.json.is_done
      message: "{{ steps.left.json.left }}"

  - id: served
    title: Each member serves the certificate on its disk
    etcd: check-certificates
    with: { cluster: *cluster, served: true }

  - id: hashes
    title: All members hold the same data
    etcd: compare-hashes

  - { id: rotated, checkpoint: after-rotation }

recoveries:
  previous-certificates:
    title: Put the files on {{ failed.host.name }} back as they were before this phase
    when:
      - { that: not inputs.back, message: the run is on its way back already }
      - { that: "failed.hosts | length == 1", message: no single host has failed }
      - that: "'[' ~ failed.host.name ~ ']' in failed.step and 'gate-before' not in failed.step"
        message: it is not the turn of {{ failed.host.name }} that has failed
      - { that: failed.host.reachable, message: "{{ failed.host.name }} cannot be reached" }
    risk: none
    steps:
      - id: untrust
        when: "'/trust[' in failed.step"
        etcd: change-ca
        with: { <<: *found, back: "true", phase: drop-other }
      - id: put-back
        when: "'/reissue[' in failed.step"
        etcd: change-ca
        with: { <<: *found, back: "true", phase: reissue }
      - id: trust-again
        when: "'/drop[' in failed.step"
        etcd: change-ca
        with: { <<: *found, phase: trust-both }
      - { id: stop, member: stop }
      - { id: start, member: start }
      - { id: api-server, etcd: restart-api-server, with: { cluster: *cluster } }
      - { id: clients, <<: *restart }
    then: stop

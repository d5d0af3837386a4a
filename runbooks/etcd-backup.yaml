schema: 1
name: etcd-backup
title: Save a verified snapshot of every etcd cluster
description: >
  It stops nothing, and needs only a quorum of the members. The files go to --snapshot-dir.

inputs:
  host:
    type: string
    default: ""
    description: The host whose member gives the snapshot if it serves; by default, any follower

steps:
  - id: backup
    title: Take a snapshot and verify it
    hosts: "{{ inputs.host or 'control-plane' }}"
    etcd: snapshot

  # After the snapshot, since a doubtful backup is better than none.
  - id: hashes
    title: The members that serve hold the same data
    etcd: compare-hashes
    with: { among: serving }

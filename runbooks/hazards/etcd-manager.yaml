# etcd-manager, which runs etcd under kops. Only its leader's log explains its decisions.
schema: 1
hazards:
  - cause: concurrent-prepare
    title: etcd-manager stopped every member for a version that some hosts do not have
    scope: cluster
    signs:
      - fact: cluster.kops.restore.begun and not cluster.kops.restore.shipped
        evidence: &lacking >
          The restore of {{ cluster.kops.restore.backup }} asks for etcd {{ cluster.kops.restore.version }}, which the
          etcd-manager on {{ cluster.kops.restore.lacking | join(', ') }} does not ship
      - log:
          - concurrent prepare in progress
          - JoinClusterRequest * etcd version * not supported
    healed_by: &settled controller loop complete
    outranks: [restore-backup-required, in-place-upgrade-impossible, restore-stalled]
    ruled_out_when: &can-run not cluster.kops.restore.queued or cluster.kops.restore.shipped
    explanation: >
      kops 1.22.0 and 1.22.1 take etcd from 3.4 to 3.5 by backup and restore as soon as the leading host
      is replaced. All members stop, and hosts with the old image refuse the new version. "concurrent
      prepare" is only a by-product of the retries. The data is in the backup and in data-trashcan.
    avoid: Delete the queued restore command or the trashcan, or only revert the spec.
    advice: >
      Replace all the remaining control-plane hosts with `kops rolling-update cluster --cloudonly`; two of
      three is not enough. The queued restore then finishes by itself. Check each etcd cluster, and
      delete stale keys under /registry/masterleases/.
    recoveries: [replace-masters, requeue-restore]
    sources: https://github.com/kubernetes/kops/issues/12662

  - cause: stale-restore-command
    title: A queued restore still asks for the version that the spec has given up
    scope: cluster
    signs:
      - fact: >
          cluster.kops.restore.begun and not cluster.kops.restore.shipped
          and cluster.kops.restore.version != cluster.kops.version
        evidence: *lacking
      - log: got restore-backup command * etcd_version 3.5
        after: spec member_count * etcd_version 3.4
        with: JoinClusterRequest * etcd version * not supported
    healed_by: *settled
    outranks: concurrent-prepare
    ruled_out_when: *can-run
    explanation: A command carries its own copy of the spec, and the oldest command wins. Reverting the image and the spec does not reach it.
    avoid: Delete the command without noting which backup it names. That backup has the latest data.
    advice: >
      With etcd-manager-ctl, list the commands, delete this one, queue restore-backup for the same backup
      with the spec at the old version, and restart the leading manager. List them again to be sure.
    recoveries: requeue-restore
    sources: Reproduced on etcd-manager 3.0.20210430

  - cause: unknown-etcd-version
    title: The volume or the spec names an etcd that this image does not have
    signs:
      - fact: member.kops.lacks_state_version
        evidence: Its `state` names etcd {{ member.kops.installed.version }}, which {{ member.kops.installed.image }} does not ship
      - log:
          - unknown etcd version
          - we don't support etcd version requested
    healed_by: *settled
    outranks: [restore-backup-required, in-place-upgrade-impossible]
    explanation: >
      "not found in /opt" comes from the `state` file on the volume, which adoption wrote from the Legacy
      image's tag and never writes again. By then the data has moved to data/TOKEN. "can't act as leader"
      comes from the spec. kops 1.22.3 lacks 3.5.0 in the same way.
    avoid: >
      Delete state, data and data-trashcan, which can destroy the only copy. Nor go back to Legacy as
      things are: it starts a healthy, empty cluster.
    advice: >
      Snapshot every volume. Name a bundled version in the spec, or use an image that has the one in
      `state`. To redo an adoption, stop the managers, copy data/TOKEN back to var/etcd/data, move the three
      paths aside, and check the contents under Legacy on a bundled version.
    recoveries: [fix-state-version, original-under-manager]
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: empty-cluster-started
    title: Legacy etcd has started with no data after a failed adoption
    scope: cluster
    signs:
      - fact: >
          cluster.kops.legacy_ran_again and member.healthy and member.kops.installed.provider == 'Legacy'
          and cluster.kops.original_uid != cluster.kops.legacy_uid
        evidence: >
          Two histories: kube-system has the UID {{ cluster.kops.original_uid or 'none' }} in what etcd-manager
          adopted, and {{ cluster.kops.legacy_uid or 'none' }} in what Legacy serves
        settles: true
      - fact: >
          cluster.kops.legacy_ran_again and member.healthy and member.kops.installed.provider == 'Legacy'
          and not cluster.kops.copies_told
        evidence: The volumes hold adopted data beside Legacy's, and the UID of kube-system was not found in both
        hint: true
      - log: etcdserver starting member * in cluster
        with: error running etcd unknown etcd version
        hint: true
    explanation: Adoption moves the data away. Legacy then founds an empty cluster with the same ids, which passes every health check.
    avoid: Delete data or data-trashcan, or choose between copies by their age or revision.
    advice: Snapshot the volumes. The original is in data/TOKEN and data-trashcan/TOKEN.
    settle: Compare the UID of the kube-system namespace with the one from before the change.
    recoveries: [original-under-legacy, keep-legacy-data]
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: legacy-data-missing
    title: etcd-manager tries to adopt Legacy data that is no longer there
    signs:
      - log: error reading source directory
    healed_by: *settled
    outranks: restore-backup-required
    explanation: With no `state` file it adopts again, but the first adoption has moved the directory to data/TOKEN and data-trashcan/TOKEN.
    avoid: Create the directory empty, or delete data or data-trashcan. They may be the only copies.
    advice: Snapshot the volume and put `state` back. Find which directory has the current data before adopting again.
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: adoption-leftovers
    title: A second adoption ran into what the first one left
    signs:
      - log: error initializing etcd server * error renaming directory
    healed_by: *settled
    outranks: restore-backup-required
    explanation: >
      It has just copied the newer Legacy directory over data/TOKEN. If Legacy had started empty, the
      original data is now only in data-trashcan/TOKEN.
    avoid: Delete data-trashcan to make way.
    advice: Snapshot the volume. Put the history that you want in var/etcd/data, and move data and data-trashcan aside.
    settle: The UID of the kube-system namespace tells the copies apart. Their ids, times and revisions do not.
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: legacy-manifest-not-adoptable
    title: This etcd-manager cannot adopt the Legacy manifest
    signs:
      - log:
          - error initializing etcd server * scheme not yet implemented
          - unexpected etcd image
          - etcd-container not found in manifest
          - cannot parse ETCD_INITIAL_CLUSTER
    healed_by: *settled
    outranks: restore-backup-required
    explanation: Before 3.0.20190328 it refuses members with https peers, and before 3.0.20190801 an image name with a registry port. It stops before it moves any data.
    advice: Adopt with kops 1.12.3 or later, or name a newer image in manager.image.
    sources: The history of pkg/legacy/adopt.go in https://github.com/kubernetes-sigs/etcd-manager

  - cause: restore-backup-missing
    title: The queued restore names a backup that cannot be read
    scope: cluster
    signs:
      - fact: cluster.kops.restore.queued and not cluster.kops.restore.backup_exists
        evidence: "{{ cluster.kops.store.url }} has no backup `{{ cluster.kops.restore.backup }}`"
      - log: reconciliation loop * error reading backup info in
    healed_by: *settled
    outranks: [restore-queued, restore-backup-required, restore-stalled]
    ruled_out_when: not cluster.kops.restore.queued or cluster.kops.restore.backup_exists
    explanation: restore-backup does not check the name, and the leader stops the cluster before it reads the backup.
    avoid: Queue a second command behind it, since the oldest wins. Nor empty data-trashcan, which has the stopped cluster's data.
    advice: With etcd-manager-ctl, delete the command, see that it has gone, queue a name from list-backups, and restart the leading manager.
    recoveries: [withdraw-restore, restore-backup]
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: restore-tool-missing
    title: etcd-manager has no tool that can restore a backup of etcd 3.6 or later
    scope: cluster
    signs:
      - fact: cluster.kops.restore.queued and cluster.kops.restore.unreadable != ''
        evidence: "{{ cluster.kops.restore.unreadable }}"
      - log: error running etcdutl snapshot restore * no such file or directory
      - log: etcdctl snapshot restore returned a non-zero exit code
        with: [executing command /opt/etcd-v3.6, executing command /opt/etcd-v3.7]
    healed_by: *settled
    outranks: [restore-queued, restore-backup-required, restore-stalled, restore-under-way, quorum-lost]
    ruled_out_when: not cluster.kops.restore.queued
    explanation: >
      From 3.6 on only etcdutl restores a backup. Images before v3.0.20260512 call etcdctl, and a pod
      that gets etcd through init containers has no etcdutl. The leader stops every member before it
      tries, and then tries for ever. The data is in the backup and in data-trashcan.
    avoid: Delete the queued command or data-trashcan once the members have stopped, or restart the managers.
    advice: >
      If the cluster still serves, withdraw the restore. If the image is too old, apply the spec with
      kops 1.34.3, 1.35.1 or later, and replace all masters. If etcdutl is missing, put one of the
      backup's minor release into each manager's pod. The restore then finishes by itself.
    recoveries: [withdraw-restore, supply-etcdutl, replace-masters]
    sources:
      - https://github.com/kubernetes-sigs/etcd-manager/pull/64
      - Reproduced on etcd-manager v3.0.20260707

  - cause: member-being-replaced
    title: etcd-manager is replacing a member whose volume is empty
    signs:
      - fact: >
          member.state == 'down' and member.kops.replaceable and not member.kops.has_data
          and not member.kops.never_started and not cluster.kops.restore.queued
          and 2 * cluster.serving_voters > cluster.members | length
        evidence: Its volume is mounted and holds no data, and the other members have quorum
      - log: empty disk replacement candidate * is waiting for
        passes_within: 5m
    healed_by: no replacement candidate found
    outranks: [data-dir-wiped, member-down, member-removed]
    ruled_out_when: cluster.healthy
    explanation: >
      From v3.0.20260531 on, the leading manager waits a minute, takes a backup, removes the old member
      and adds the host as a new one, which copies the leader's data.
    avoid: Restore a backup, restart the managers, or replace another master meanwhile.
    advice: Wait for two minutes. Find out why the volume was empty before you replace the next master.
    recoveries: await-replacement
    sources: Reproduced on etcd-manager v3.0.20260707

  - cause: restore-port-in-use
    title: The scratch etcd of a restore cannot have its port
    signs:
      - log: [127.0.0.1 8002 bind address already in use, 127.0.0.1 8003 bind address already in use]
    healed_by: *settled
    outranks: [restore-stalled, restore-backup-required, port-in-use]
    ruled_out_when: &none-queued not cluster.kops.restore.queued
    explanation: >
      Before v3.0.20211117 every restore uses ports 8002 and 8003, so main and events can collide on one
      host. The loser hangs, quarantined and empty, even once the port is free.
    avoid: Delete the restore command.
    advice: See that both ports are free, and restart this etcd cluster's managers. The restore then finishes.
    recoveries: restart-managers
    sources: Reproduced on etcd-manager 3.0.20211007

  - cause: cluster-marker-removed
    title: etcd-manager has replaced a running cluster with an empty one
    signs:
      - log: detected that there is no existing cluster
        after: [controller loop complete, starting etcd with state cluster, took backup]
    explanation: >
      control/etcd-cluster-created is missing from the backup store, because it was deleted or the store's
      path changed. The new cluster looks healthy. The old data is in data-trashcan.
    avoid: Restore the latest backup without looking. The empty cluster is backed up too.
    advice: Snapshot the volumes, and restore the last backup from before this line for each etcd cluster.
    recoveries: restore-backup
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: in-place-upgrade-impossible
    title: The change of version needs a manager on every host, and some have none yet
    scope: cluster
    signs:
      - fact: cluster.kops.half_replaced
        evidence: >
          Only some masters have etcd-manager, and etcd {{ cluster.kops.version }} needs all of them at once
        settles: true
      - log: upgrade/downgrade needed, but we don't have sufficient peers
        passes_within: 30m
      - log: can't do in-place upgrade from
        hint: true
    healed_by: [*settled, quarantining cluster for upgrade]
    outranks: [minor-version-skipped, manager-peers-missing, tls-scheme-mismatch, quorum-lost]
    ruled_out_when: not cluster.kops.half_replaced
    explanation: >
      etcd 2 to 3, a skipped minor release and any downgrade go by backup and restore across all members.
      A roll that waits for this host to be healthy before the next never gets there.
    avoid: Set the spec back to 2.2.1 once the data has moved to etcd 3.
    advice: Snapshot the volumes, then replace all control-plane hosts together with --cloudonly. The API is down meanwhile.
    settle: Check that the version after "have" is really the data's. A stale `state` file can be wrong.
    recoveries: replace-masters
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: volume-not-attached
    title: The host cannot attach or mount its etcd volume
    signs:
      - log:
          - Error attaching volume
          - error attaching EBS volume
          - unable to attach master volumes
          - unable to attach volume * was attached to
          - unable to mount master volume
          - error formatting and mounting disk
        unless: [kubernetes.io/aws-ebs, AttachVolume.Attach, FailedMount, FailedAttachVolume]
        passes_within: 5m
      - log: [boot.go * waiting for volumes, Waiting for volume * to be attached, mounter.go * Waiting for volume * to be mounted]
        times: 3
        for: 2m
        passes_within: 10m
    healed_by: [mounted master volume, Setting data dir to, *settled]
    outranks: [manager-peers-missing, restore-backup-required]
    explanation: >
      The old instance still holds the volume, another host in the zone has taken it because the tags
      match, or the cloud is refusing calls.
    avoid: Force-detach it from a running instance, recreate it, or roll the next host.
    advice: Halt the roll and find who holds the volume. Let the old instance go, or stop the wrong holder cleanly, then restart etcd-manager.
    sources:
      - https://github.com/kopeio/etcd-manager/issues/264
      - https://github.com/kopeio/etcd-manager/issues/386
      - https://github.com/kubernetes/kops/issues/5410

  - cause: restore-backup-required
    title: No etcd member answers etcd-manager
    rank: symptom
    signs:
      - fact: >
          member.state == 'down' and not member.kops.never_started and member.kops.installed.provider == 'Manager'
          and cluster.kops.volumes_empty and cluster.kops.store.created and not cluster.kops.restore.queued
        evidence: Every member's volume is mounted, and none holds any data
        settles: true
      - log: [etcd has 0 members registered, must issue restore-backup command to proceed]
        passes_within: 2m
    healed_by: [*settled, detected that we need to upgrade/downgrade etcd, took backup]
    outranks: [quorum-lost, manager-peers-missing]
    candidates: [unknown-etcd-version, certificate-expired, peer-tls-disabled]
    # The data is there and nothing keeps it from starting, so etcd is merely on its way.
    ruled_out_when: >
      member.kops.has_data and member.kops.installed.version != '' and not member.kops.lacks_state_version
      and not member.kops.tls_dropped and member.certificates | selectattr('expired') | list == []
    explanation: >
      The backup store says that the cluster exists, so the manager will not make an empty one. The line
      says nothing about the data, and one pass of it during a restart is normal.
    avoid: Restore at once, since the volumes may have newer data. Never delete control/etcd-cluster-created.
    advice: >
      Find out why etcd does not start. Only if the volumes are really empty, restore main and events with
      etcd-manager-ctl, and then delete stale keys under /registry/masterleases/.
    settle: Look on each volume for `state` and data/TOKEN, and read etcd's own lines earlier in this log.
    recoveries: restore-backup
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: restore-stalled
    title: A queued restore does not get done
    rank: symptom
    signs:
      - log: [unable to find peer on which to run restore operation, error restoring backup on peer]
        times: 3
        passes_within: 5m
    healed_by: *settled
    outranks: [restore-under-way, quorum-lost]
    candidates: [restore-port-in-use, restore-backup-missing]
    ruled_out_when: *none-queued
    explanation: The new cluster that the keys are to be copied into has no healthy member. One pass of this is normal.
    avoid: Delete the command or data-trashcan.
    advice: Diagnose this log on the other control-plane hosts, then restart the managers.
    recoveries: restart-managers
    sources: Reproduced on etcd-manager 3.0.20211007

  - cause: restore-queued
    title: A restore is queued, and etcd-manager has yet to notice it
    scope: cluster
    signs:
      - fact: cluster.kops.restore.queued and not cluster.kops.restore.begun
        evidence: The restore of {{ cluster.kops.restore.backup }} onto {{ cluster.kops.restore.version }} is queued in {{ cluster.kops.store.url }}
    explanation: >
      The leading manager reads its commands only when its leadership begins. The next restart or
      replaced master therefore stops the cluster, and takes it back to that backup.
    avoid: Restart a manager or replace a master before you have decided.
    advice: Withdraw the command, unless you mean to lose every write since that backup.
    recoveries: [withdraw-restore, restore-backup]
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: restore-under-way
    title: etcd-manager is moving the data into a new cluster
    rank: symptom
    scope: cluster
    signs:
      - fact: cluster.kops.quarantined
        evidence: Its members are in quarantine, away from clients
      - fact: cluster.kops.restore.begun
        evidence: It has stopped the members, to restore {{ cluster.kops.restore.backup }} onto {{ cluster.kops.restore.version }}
    outranks: [restore-backup-required, data-dir-wiped, cluster-founded-anew, cluster-id-mismatch, member-removed]
    explanation: >
      It takes a backup, stops every member and copies the keys, as from etcd 2 to 3. "0 members
      registered" is normal meanwhile. With every master there it takes a minute or so, and longer for many keys.
    avoid: Queue another restore, or delete the command or data-trashcan.
    advice: Wait. If nothing moves for ten minutes although every master is there, restart the managers.
    recoveries: restart-managers
    sources: Reproduced on etcd-manager 3.0.20190516

  - cause: manager-peers-missing
    title: etcd-manager waits for peers that are absent or unhealthy
    rank: symptom
    signs:
      - log: &waiting
          - insufficient peers in our gossip group to build a cluster
          - Insufficient peers to form
          - insufficient peers to lift quarantine
          - cannot upgrade/downgrade cluster when
          - etcd has unhealthy members, but
          - cannot find self * in list of peers
          - error reconfiguring etcd peer * not supported
        for: 10m
        passes_within: 1h
      - log: *waiting
        unless: error reconfiguring etcd peer
        times: 2
        hint: true
      - log:
          - health-check unable to reach member
          - unable to reach member etcdClusterPeerInfo
          - is unhealthy, but waiting for
          - has not acked our leadership
          - our leadership bid was not accepted
          - can't expand cluster - don't have quorum
        for: 10m
        passes_within: 1h
        hint: true
    healed_by: [*settled, reconfigured etcd on peer]
    explanation: It changes nothing until every host has a manager with the wanted version and a healthy member. That is normal while hosts are being replaced.
    avoid: Replace another host while a member is missing.
    advice: Diagnose /var/log/etcd.log on the missing host, and check that the managers' ports, 3996 and 3997, are open between the hosts.
    settle: The "peers" line of the leader's log shows who is in touch.
    sources: https://github.com/kubernetes-sigs/etcd-manager/blob/main/pkg/controller/controller.go

  - cause: backup-store-unreachable
    title: etcd-manager cannot use its backup store
    signs:
      - log: [error refreshing control store, error checking control store, error doing backup before upgrade/downgrade, no cluster spec set - must seed new cluster]
        passes_within: 2m
    healed_by: *settled
    outranks: quorum-lost
    explanation: It reads its spec and commands there, and backs up before every change. The host's role, the bucket or the path is wrong.
    avoid: Point it at a fresh path. A spec with no created marker makes an empty cluster.
    advice: Put right what the line's own error names, usually the instance role's rights on the bucket.
    sources: https://github.com/kubernetes-sigs/etcd-manager/blob/main/pkg/controller/controller.go

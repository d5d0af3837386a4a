# Data that is missing, damaged, stale or another member's.
schema: 1
hazards:
  - cause: database-space-exceeded
    title: The database has reached its quota, and writes are refused
    scope: cluster
    signs:
      - fact: "'NOSPACE' in cluster.alarms"
        evidence: The alarm NOSPACE is raised
      - log:
          - database space exceeded
          - alarm NOSPACE
          - Active Alarm(s) * NOSPACE
          - exceeded backend quota
          - etcdserver no space
        unless: [disarmed, no space left]
    healed_by: alarm disarmed * NOSPACE
    ruled_out_when: "'NOSPACE' not in cluster.alarms"
    outranks: [etcd-unreachable, etcd-requests-time-out]
    explanation: >
      The limit is --quota-backend-bytes, whatever room the disk has. Reads and deletes still work.
      The alarm outlasts restarts and defragmentation, and fails /health, so a kubelet keeps
      restarting the member.
    avoid: Disarm without making room, defragment all members at once, or delete WAL or snap files.
    advice: >
      Take a snapshot, compact, defragment one member at a time, then disarm the alarm. If the live
      data itself fills the quota, delete keys or raise the quota first.
    recoveries: clear-nospace
    sources:
      - https://github.com/etcd-io/etcd/issues/11947
      - https://github.com/beclab/Olares/issues/3142

  - cause: histories-differ
    title: The members hold different histories, and the majority may have the wrong one
    scope: cluster
    signs:
      - fact: member.histories_differ
        evidence: "{{ member.histories }}"
    outranks: [data-inconsistency, corrupt-alarm, member-down]
    explanation: >
      One member has writes that the others have never seen. Members that lose their volumes found an
      empty cluster under the old ids, and then outvote the one that still has the data.
    avoid: Replace, wipe or restart any member before you know which history is the real one.
    advice: >
      Save each history that is served, with `rollwright run etcd-backup --set host=HOST`, and copy the
      data directory of a member that is down. Then restore every member from the real one. If that
      is the majority's, `rollwright recover --set host=HOST` offers to give up the other.
    settle: The real history has the UID of kube-system that your cluster has always had, and usually the most keys.
    recoveries: [restore-cluster, replace-member]
    sources: Reproduced on etcd 3.4.13

  - cause: data-inconsistency
    title: Members hold different data
    signs:
      - fact: member.state in ['healthy', 'alarmed'] and member.hash_differs
        evidence: "Its data differs from the other members': {{ member.histories }}"
      - log:
          - found data inconsistency with peers
          - found different hash values from remote peer
          - failed compaction hash check
          - same compact revision then hashes must match
          - found hash mismatch
          - Detected compaction hash mismatch
          - mismatched hashes * for revision
          - from member * expected hash
          - alarm CORRUPT
          - Active Alarm(s) * CORRUPT
          - etcdserver corrupt cluster
        unless: disarmed
    healed_by: alarm disarmed * CORRUPT
    ruled_out_when: not member.hash_differs and 'CORRUPT' not in cluster.alarms
    outranks: [member-will-not-start, corrupt-alarm]
    explanation: >
      Hashes of the keys differ at one revision, so a read's answer depends on the member. 3.5.0 to
      3.5.2 can lose writes this way in a crash. Before 3.5.10 a restart during compaction can also
      raise a false alarm, and a log cannot tell the two apart.
    avoid: Disarm or turn off the check without comparing hashes, or assume that the leader has the good copy.
    advice: >
      Stop the roll and keep a copy of every member's data. If one member differs from the rest,
      replace it. If the hashes agree, disarm the alarm and move to a fixed release.
    settle: Run `etcdctl endpoint hashkv --cluster --rev N` with one N, and compare members whose compact revisions are equal.
    recoveries: [replace-member, restore-cluster]
    sources:
      - https://github.com/etcd-io/etcd/issues/15919
      - https://github.com/etcd-io/etcd/pull/15985

  - cause: corrupt-alarm
    title: The alarm CORRUPT is raised, and writes are refused
    rank: symptom
    scope: cluster
    signs:
      - fact: "'CORRUPT' in cluster.alarms"
        evidence: The alarm CORRUPT is raised
    candidates: data-inconsistency
    outranks: member-unhealthy
    explanation: The leader's periodic check found different hashes. Before 3.5.10 that can be a false alarm.
    avoid: Disarm it without comparing hashes.
    advice: Keep a copy of every member's data. Replace a member that differs; disarm only if none does.
    settle: Run `etcdctl endpoint hashkv --cluster --rev N` with one N.
    recoveries: restore-cluster
    sources: https://github.com/etcd-io/etcd/issues/15919

  - cause: data-dir-wiped
    title: The member has lost its data, but the cluster still counts on it
    signs:
      - fact: member.state == 'down' and member.data_dir in ['empty', 'missing']
        evidence: Its data directory is {{ member.data_dir }}
      - log: is out of range [lastIndex(0)]
    healed_by: &ready ready to serve client requests
    outranks: [raft-log-behind, member-already-bootstrapped]
    explanation: >
      The others remember how much of the log this member had acknowledged, and it now has none. It
      cannot come back under its old id, with either initial cluster state.
    avoid: Copy another member's directory, or wipe any other member.
    advice: >
      First check that the data's volume is not merely unmounted. If the data is gone and quorum
      holds, remove the member and add it again.
    recoveries: [replace-member, restore-cluster]
    sources: Reproduced on etcd 3.5.16

  - cause: cluster-founded-anew
    title: The members that serve have started without data, and founded an empty cluster
    scope: cluster
    signs:
      - fact: >
          member.state == 'healthy' and cluster.members | selectattr('state', 'eq', 'down') | list != []
          and cluster.cluster_version == '3.0' and member.version >= '3.1.0'
        evidence: The cluster version is still 3.0, as after a first start, and the revision is {{ cluster.revision }}
    outranks: member-down
    explanation: >
      A new cluster stays at version 3.0 until its leader has seen every member. Unless this one is
      really new, a majority has lost its data, and the member that is down holds the only copy.
    avoid: Replace, wipe or start the member that is down.
    advice: >
      Stop the members that run, and copy the data directory of the one that is down. Then rebuild
      from that member, with its host as `survivor`, or restore every member from a snapshot.
    recoveries: [rebuild-from-survivor, restore-cluster]
    sources: Reproduced on etcd 3.4.13

  - cause: copied-data-dir
    title: Two processes claim one member id
    signs:
      - fact: member.state not in ['down', 'unknown'] and member.id_shared
        evidence: It answers with the id {{ member.id }}, as another member does
      - log: [rejected Raft message to mismatch member, cannot process message to mismatch member]
      - log: &for-another [ignored streaming request; ID mismatch, streaming request ignored (ID mismatch]
        times: 3
      - log: *for-another
        hint: true
    healed_after: 5m
    outranks: raft-log-behind
    explanation: >
      This address gets messages for one member and answers as another, as it does when its data
      directory was copied from that other. The copy may look healthy while it adds no redundancy,
      and either it or the donor can panic.
    avoid: Leave the copy running, or restart the donor while it runs.
    advice: Stop the copy at once. Then remove the member that belongs at its address, and add it again with no data.
    settle: "`etcdctl endpoint status` shows one id at two addresses."
    recoveries: replace-member
    sources: Reproduced on etcd 3.5.16, after the advice in https://github.com/kubernetes/kubeadm/issues/2682

  - cause: raft-log-behind
    title: The member's log is shorter than what it has acknowledged
    signs:
      - log:
          - tocommit * is out of range
          - Was the raft log corrupted, truncated, or lost
          - conflict with committed entry
      - log: raft.(*raftLog).commitTo
        hint: true
    healed_by: *ready
    outranks: member-will-not-start
    candidates: [data-dir-wiped, copied-data-dir]
    explanation: >
      The leader knows this id to have had entries that its log lacks. Its directory was put back from
      an earlier copy, restored alone or wiped; or another host runs on a copy of it and has
      acknowledged entries in its name.
    avoid: Copy another member's directory, or keep restarting it.
    advice: If a copy of it runs elsewhere, stop that and start this one. Otherwise replace the member.
    settle: Ask what was done to its directory, and whether `etcdctl endpoint status` shows its id at another address.
    recoveries: [replace-member, restore-cluster]
    sources: Reproduced on etcd 3.4.13 and 3.5.16

  - cause: wal-crc-mismatch
    title: The write-ahead log fails its checksum
    signs:
      - log: [walpb crc mismatch, wal crc mismatch]
    healed_by: *ready
    outranks: wal-unreadable
    explanation: >
      Either the file was damaged, as by a power cut, or the release is at fault: 3.3.21 and 3.4.8
      reject sound logs.
    avoid: Delete WAL files, or rebuild member after member on a faulty release.
    advice: >
      Stop the roll and copy the data directory. On 3.3.21 or 3.4.8, move to the next patch release.
      If one member is really damaged and quorum holds, replace it.
    settle: If the previous patch release starts on a copy of the directory, the data is sound.
    recoveries: [new-binary, previous-binary, replace-member, restore-cluster]
    sources:
      - https://github.com/etcd-io/etcd/issues/11918
      - https://github.com/etcd-io/etcd/pull/11924

  - cause: wal-unreadable
    title: The write-ahead log is damaged, or files of it are missing
    signs:
      - log:
          - wal file not found
          - wal snapshot not found
          - wal snapshot mismatch
          - wal conflicting metadata found
          - wal slice bounds out of range
          - max entry size limit exceeded
          - do not increase continuously
          - failed to read WAL, cannot be repaired
          - read wal error * cannot be repaired
          - WAL error * cannot be repaired
          - failed to repair WAL
          - read wal error * proto
          - wal decoder not found
          - failed to open WAL
          - open wal error
          - state.commit * is out of range
          - missing log entry * append at
        unless: [failed to purge, failed to release]
      - log: panic runtime error
        with: [wal.(*decoder).decode, wal.(*WAL).ReadAll]
      - log: [corrupted snapshot file, failed to read a snap file, snap crc mismatch]
        hint: true
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      The files in member/wal do not follow on from the last snapshot. A power cut, a full disk, a
      copy of a live directory or a clean-up by hand leaves them so.
    avoid: Delete more WAL or snap files, or use --force-new-cluster while the others have quorum.
    advice: Keep a copy of the directory. Replace the member if quorum holds, and otherwise restore a snapshot.
    recoveries: [replace-member, restore-cluster]
    sources: https://github.com/etcd-io/etcd/blob/release-3.6/server/storage/wal/wal.go

  - cause: snapshot-db-missing
    title: The database is missing, or older than the last raft snapshot
    signs:
      - log:
          - failed to recover v3 backend from snapshot
          - recovering backend from snapshot error
          - failed to find database snapshot file
          - database snapshot file path error
          - snap snapshot file doesn't exist
          - failed to find [SNAPSHOT-INDEX].snap.db
          - database file * of the backend is missing
          - database file * does not match with snapshot
          - consistent_index * is older than snapshot index
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      member/snap/db does not reach the index of the newest .snap file. Most reports follow a power
      cut. A cluster that came from etcd 2 and never wrote a v3 key meets it on reaching 3.2.
    avoid: Delete .snap, WAL or db files on the only member. It may then start with old data or none.
    advice: >
      Keep a copy of the directory. Replace the member if quorum holds, and otherwise restore a
      snapshot. Coming from etcd 2, go back to 3.1 and write a v3 key first.
    recoveries: [previous-binary, replace-member, restore-cluster]
    sources:
      - https://github.com/etcd-io/etcd/issues/11949
      - https://github.com/etcd-io/etcd/issues/14569
      - https://github.com/etcd-io/etcd/issues/9480

  - cause: database-file-corrupt
    title: The database file is damaged
    signs:
      - log:
          - failed to get all reachable pages
          - invalid freelist page
          - panic page * already freed
          - Page expected to be * but self identifies as
          - panic invalid page type
          - has unexpected type/flags
          - range cannot find rev
          - range failed to find revision pair
          - failed to unmarshal mvccpb.KeyValue
          - mvcc cannot unmarshal event
          - write circular dependency occurred
          - failed to open database * version mismatch
          - store.keyindex put with unexpected smaller revision
          - put with an unexpected smaller revision
          - failed to open database * invalid database
          - failed to open database * checksum error
          - failed to open database * file size too small
          - cannot open database at * invalid database
          - cannot open database at * checksum error
      - log: [unexpected fault address, SIGBUS bus error, panic runtime error, runtime.sigpanic]
        with: [bbolt.Open(0x, bolt.(*DB).page, bolt.(*Cursor), bolt.(*Tx).page, bolt.(*freelist), bolt.(*Bucket), bolt.(*node).spill]
      - log: [failed to find a bucket, mvcc/backend bucket * does not exist]
        fatal: true
      # The top frames of such a crash, pasted without its first line.
      - log: [bolt.(*DB).page(, bolt.(*page).fastCheck]
        with: [etcdserver, mvcc/backend, coreos/etcd]
        hint: true
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      Pages of member/snap/db contradict each other. That comes of a power cut on a disk that does not
      honour fsync, of failing storage, or of a copy taken while etcd ran.
    avoid: Work on the only copy, or delete the db file of the only member.
    advice: Keep a copy of the directory. Replace the member if quorum holds, and otherwise restore a snapshot. Check the disk.
    recoveries: [replace-member, restore-cluster]
    sources:
      - https://github.com/etcd-io/etcd/issues/10722
      - https://github.com/etcd-io/etcd/issues/18096
      - https://github.com/etcd-io/etcd/issues/10010

  - cause: snapshot-file-damaged
    title: The snapshot to restore fails its check
    signs:
      - log:
          - expected sha256 * got
          - snapshot missing hash but --skip-hash-check
          - sha256 checksum not found
          - snapshot file integrity check failed
    explanation: >
      The file was changed or cut short, or it is a raw member/snap/db, which has no hash at its end.
      `snapshot status` does not test that hash.
    avoid: Pass --skip-hash-check for anything but a raw db file that you copied yourself.
    advice: Fetch the file again or choose another. A failed restore leaves its target directory behind, so move that aside first.
    sources: Reproduced on etcd 3.5.16

  - cause: restore-target-not-empty
    title: The directory to restore into exists already
    signs:
      - log: [data-dir * not empty or could not be read, Error data-dir * exists]
    explanation: A restore never overwrites. The directory is the member's old data, or what a failed restore left.
    avoid: Delete it. It may be the newest copy.
    advice: Stop the member, move the directory aside, and restore again.
    sources: https://github.com/etcd-io/etcd/blob/release-3.5/etcdutl/snapshot/v3_snapshot.go

  - cause: revision-went-back
    title: Clients remember a later revision than etcd has
    signs:
      - log: [Too large resource version, required revision is a future revision]
        times: 5
        for: 1m
        passes_within: 5m
    healed_after: 5m
    explanation: A restore without a bump takes the revision back, and watchers then keep stale caches. A member that lags says the same for a moment.
    advice: Restart the API servers, controllers and kubelets. Restore with --bump-revision and --mark-compacted in future.
    sources:
      - https://github.com/etcd-io/etcd/issues/16028
      - https://github.com/kubernetes/kubernetes/issues/118501

# A member and its cluster disagree about who belongs.
schema: 1
hazards:
  - cause: cluster-id-mismatch
    title: Members belong to different clusters
    signs:
      - fact: member.state not in ['down', 'unknown'] and member.foreign_cluster
        evidence: It answers with another cluster id than the other members
      - log: cluster ID mismatch
    healed_by: [&ready ready to serve client requests, controller loop complete]
    healed_after: 5m
    outranks: [quorum-lost, member-removed]
    explanation: >
      One side was started afresh or restored alone, with another token or member list, and so formed
      a cluster of its own at the old address. The sides ignore each other's messages.
    avoid: Use --force-new-cluster, or wipe every member.
    advice: >
      Find the side with the real data. If it has quorum, remove the odd member, move its data aside
      and add it again with the initial cluster state `existing`.
    settle: "`etcdctl endpoint status -w json` on each member shows its cluster id and revision."
    recoveries: [replace-member, restore-cluster]
    sources:
      - https://github.com/kubermatic/kubermatic/issues/6014
      - https://github.com/etcd-io/etcd/issues/11562

  - cause: member-of-replaced-cluster
    title: The member belongs to the cluster from before a rebuild or a restore
    signs:
      - fact: member.superseded
        evidence: Its data has another cluster id, and is older than the restore of the cluster that serves
    outranks: [cluster-id-mismatch, histories-differ, member-down, member-unhealthy, member-without-host, member-removed]
    explanation: >
      The cluster was rebuilt or restored without this host, which still has the old data. If a majority
      of the old members runs, they form the old cluster again, and take writes that the new one never sees.
    avoid: Replace or restore the members of the new cluster, even if they are fewer.
    advice: >
      Stop this member, and keep it from starting. If a rebuild is unfinished, resume it. Otherwise move the
      member's data aside, put its host in the group `spare`, and run `etcd-add-member` for it.
    recoveries: replace-member
    sources: Reproduced on etcd 3.5.16

  - cause: member-already-bootstrapped
    title: The member starts with no data, but the cluster knows it as started
    signs:
      - log: [has already been bootstrapped, has previously registered with discovery service, member has been registered with discovery service]
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      Its data directory is empty or not the one that it used before. Under kops, etcd-manager moves
      the data, so a member that returns to Legacy finds none.
    avoid: Only change the initial cluster state to `existing`, or wipe the other members too.
    advice: >
      Look for the data first: an unmounted volume, a changed path, or data/TOKEN on a kops volume. If
      it is gone and quorum holds, remove the member and add it again.
    recoveries: replace-member
    sources: https://github.com/cozystack/etcd-operator/issues/98

  - cause: member-removed
    title: The member has been removed from the cluster
    signs:
      - fact: not member.healthy and not member.listed
        evidence: It is not in etcd's member list
      - log: [has been permanently removed from the cluster, data-dir used by this member must be removed]
      # What the others log while it keeps trying.
      - log: [rejected stream from remote peer because it was removed, rejected the stream from peer * since it was removed, rejected Raft message from removed member, reject message from removed member]
        for: 1m
        passes_within: 5m
        hint: true
    healed_by: *ready
    outranks: [member-will-not-start, member-id-unknown, copied-data-dir]
    explanation: A removed id never returns. The process may still tell its init system that it is ready before it exits.
    avoid: Keep restarting it on the old directory.
    advice: If the host should be a member, move its data aside and add it as a new one.
    recoveries: replace-member
    sources: Reproduced on etcd 3.5.16

  - cause: member-list-mismatch
    title: The member's initial cluster does not match the real one
    signs:
      - log:
          - member count is unequal
          - error validating peerURLs
          - unmatched member while checking PeerURLs
          - no match found for existing member
          - couldn't find local name * in the initial cluster configuration
          - but missing from --initial-cluster
          - but missing from --initial-advertise-peer-urls
          - initial-cluster must include
          - to match --initial-cluster
          - initial cluster * has duplicate url
        unless: no such host
    healed_by: *ready
    outranks: [member-will-not-start, peer-name-unresolved]
    explanation: >
      A member with no data must list exactly the cluster's members and peer URLs, itself included. It
      was not added first, a dead member is still listed, or a name, address or scheme differs.
    avoid: Set the initial cluster state to `new` to get past it. That founds a second cluster.
    advice: >
      Compare `etcdctl member list` with --initial-cluster. Remove dead entries, add this member, and
      start it with the list that `member add` prints.
    recoveries: replace-member
    sources: https://github.com/kubernetes/kubeadm/issues/1280

  - cause: member-address-changed
    title: The member list has another address or name for this host
    signs:
      - log: not a member of the etcd cluster * Found
    healed_by: [etcd data store connection OK]
    outranks: [quorum-lost, member-cannot-join, peer-unreachable]
    explanation: k3s and RKE2 look for their own name and peer URL in the member list. The host came back with a new address, so its peers dial the old one.
    avoid: Reset the cluster while the other members have quorum.
    advice: Give the host its old address back. Otherwise run `etcdctl member update` from a healthy member, or remove the member and join it again.
    settle: The line has the list after "Found" and this host after "expect".
    sources:
      - https://github.com/k3d-io/k3d/issues/262
      - https://github.com/k3s-io/k3s/issues/2732

  - cause: member-id-unknown
    title: A script names a member that the cluster does not have
    rank: symptom
    signs:
      - log: [Error etcdserver member not found, bad member ID arg]
      - log: code = NotFound desc = etcdserver member not found
        times: 3
        passes_within: 1m
    healed_by: *ready
    healed_after: 5m
    outranks: member-will-not-start
    candidates: [member-removed, quorum-lost]
    explanation: >
      The id is stale, or empty because the member list could not be read. Charts that remove a member
      when its pod stops, and update it when the pod starts, end up here. So does an id in decimal.
    avoid: Delete the volumes of all members.
    advice: Read `etcdctl member list`. If this member is not in it and quorum holds, move its data aside and add it again.
    settle: "`etcdctl member list` on a member that serves."
    sources:
      - https://github.com/openebs/mayastor/issues/1659
      - https://github.com/apache/apisix-helm-chart/issues/156

  - cause: discovery-failed
    title: The member cannot use its discovery token or DNS records
    signs:
      - log:
          - discovery cluster is full
          - discovery size key not found
          - discovery found duplicate name
          - discovery bad discovery endpoint
          - discovery token not found
          - cannot find local etcd member * in SRV records
          - error querying DNS SRV records
    healed_by: *ready
    outranks: [member-will-not-start, invalid-setting]
    explanation: Discovery only founds a cluster, and only a member with no data uses it. A token serves once.
    avoid: Give one member of an existing cluster a fresh token. It would found another cluster.
    advice: If the member should have data, check its directory's path and mount. To join a running cluster, use `etcdctl member add` and --initial-cluster.
    sources: https://github.com/etcd-io/etcd/blob/release-3.5/server/etcdserver/api/v2discovery/discovery.go

  - cause: join-finds-no-peers
    title: A joining member cannot reach any member of the cluster
    rank: symptom
    signs:
      - log: [cannot fetch cluster info from peer urls, could not retrieve cluster information from the given urls]
    healed_by: *ready
    outranks: member-will-not-start
    candidates: [quorum-lost, certificate-ca-mismatch, data-dir-wiped]
    explanation: It has no data and the initial cluster state `existing`, so it must ask a peer, and none answered.
    avoid: Switch to the state `new` on a cluster that had data.
    advice: Bring the other members up first. If this one should have data, check its data directory's path and mount.
    settle: The lines before it give each peer's own error.
    sources: https://github.com/kubernetes-sigs/kubespray/issues/424

  - cause: membership-change-refused
    title: etcd refuses to add, remove or promote a member
    rank: symptom
    signs:
      - log:
          - etcdserver unhealthy cluster
          - re-configuration failed due to not enough started members
          - etcdserver Peer URLs already exists
          - rejecting member add
          - rejecting member remove
          - duplicate node name found
          - etcdserver too many learner members in cluster
          - can only promote a learner member which is in sync with leader
        passes_within: 2m
      - log: configuration change failed * too many learner members
        times: 3
        passes_within: 2m
    healed_by: [added to cluster, promoted in cluster, added member, promote member, was promoted as a voting member, Announced new etcd member, This node has joined the cluster, controller loop complete]
    healed_after: 2m
    explanation: >
      etcd adds no member while a voter is down or for 5 s after it returns, takes one learner at a
      time and each peer URL once, and promotes only a learner that has caught up.
    avoid: Turn off --strict-reconfig-check.
    advice: Read `etcdctl member list`. Remove a dead or half-added member before adding one, and retry a promotion.
    recoveries: [start-member, replace-member]
    sources: Reproduced on etcd 3.5.16

  - cause: member-still-learner
    title: The member is only a learner
    signs:
      - fact: member.state not in ['down', 'unknown'] and member.learner
        evidence: etcd's member list has it as a learner
    outranks: learner-not-promoted
    explanation: A learner has no vote, so the cluster survives one failure fewer than its hosts suggest. A replacement was probably cut short.
    advice: Promote it once it has caught up.
    recoveries: promote-member
    sources: Reproduced on etcd 3.4.13

  - cause: member-without-host
    title: etcd lists a member that is on no host of the cluster file
    scope: cluster
    signs:
      - fact: member.listed_without_host != []
        evidence: Every host's member serves, and the list also has {{ member.listed_without_host | join(', ') }}
    explanation: A member that was added and never started, or whose host is gone, still counts towards quorum unless it is a learner.
    avoid: Stop another member before the list is right.
    advice: If that member exists, add its host to the cluster file. Otherwise remove it, with `recover --set member=ID`.
    recoveries: remove-member
    sources: Reproduced on etcd 3.4.13

  - cause: peer-url-unreachable
    title: Nothing answers at the member's listed peer URL
    signs:
      - fact: not member.peer_url_reachable
        evidence: From another member's host, nothing answers at {{ member.peer_url }}
    outranks: peer-unreachable
    explanation: >
      The member looks healthy, because it dials the others itself. They cannot send it a raft snapshot,
      so it never catches up once it has fallen behind.
    avoid: Restart it, or any other member.
    advice: Correct the URL, or open the way to it.
    recoveries: correct-peer-url
    sources: Reproduced on etcd 3.4.13

  - cause: learner-not-promoted
    title: Clients are being sent to a learner
    rank: symptom
    signs:
      - log: rpc not supported for learner
        times: 3
        passes_within: 5m
    healed_by: [promote member, was promoted as a voting member, Serving securely on]
    healed_after: 2m
    outranks: etcd-unreachable
    explanation: A learner refuses writes and most reads, although before 3.5.19 it passes its health checks.
    advice: Run `etcdctl member promote` against a voter once the learner has caught up.
    sources: Reproduced on etcd 3.5.16

  - cause: membership-store-damaged
    title: The member's own record of the cluster contradicts itself
    signs:
      - log:
          - error updating attributes of unknown member
          - failed to update; member unknown
          - nodeToMember should never fail
          - failed to nodeToMember
          - raftAttributes key doesn't exist
          - member should always have some peer url
          - unexpected removal of unknown remote peer
          - unexpected removal of unknown peer
          - removed all voters
    healed_by: *ready
    outranks: member-will-not-start
    explanation: The log that it replays names members that its store lacks or has only in part. Reports follow upgrades and rollbacks of data that has seen members come and go.
    avoid: Upgrade another member. It may hold the same record.
    advice: Keep a copy of the directory and go back a release. A restored snapshot gets a fresh member list.
    recoveries: [previous-binary, replace-member, restore-cluster]
    sources:
      - https://github.com/etcd-io/etcd/issues/5348
      - https://github.com/etcd-io/etcd/issues/13848
      - https://github.com/kubernetes/kubernetes/issues/36555
      - https://github.com/k3s-io/k3s/issues/3997

# What goes wrong between two releases of etcd.
schema: 1
hazards:
  - cause: cluster-downgrade-refused
    title: The member runs an older etcd than the cluster version allows
    signs:
      - log:
          - cluster cannot be downgraded
          - is lower than determined cluster version
          - unsupported storage version
    healed_by: &ready ready to serve client requests
    outranks: [member-will-not-start, member-too-old, raft-log-behind]
    explanation: >
      Once every member has been up on the new minor release, however briefly, the cluster version
      moves, and the old binary exits at every start. kubeadm brings this about when it times out on
      the last member and puts the old manifest back. The member's data is sound.
    avoid: >
      Copy another member's data directory: that clones its identity and can crash the donor. Nor
      retry the old binary or put back the directory from before the upgrade.
    advice: >
      Start this member on the new release with the data that it has. If that fails and quorum holds,
      replace the member. Only a snapshot from before the upgrade leads back to the old release.
    recoveries: [new-binary, replace-member, restore-cluster]
    sources: https://github.com/kubernetes/kubeadm/issues/2682

  - cause: member-too-old
    title: A joining member is older than the cluster version
    signs:
      - log:
          - is higher than the maximum cluster version
          - cluster version of remote member is not compatible; too high
          - local version is too low
      - log: incompatible with current running cluster
        hint: true
    healed_by: *ready
    outranks: member-will-not-start
    explanation: The cluster has moved to a newer minor release, and does not admit this binary.
    avoid: Remove and add the member again on the same binary.
    advice: Install the release that the others run, and start the member again.
    settle: Compare `etcd --version` here with `etcdcluster` in another member's /version.
    recoveries: [new-binary, replace-member]
    sources: Reproduced with etcd 3.4.13 joining 3.5.16

  - cause: minor-version-skipped
    title: Members are too many releases apart to talk to each other
    signs:
      - log:
          - is lower than the minimal cluster version
          - cluster version of remote member is not compatible; too low
          - remote version is too low
          - server version incompatible
          - request sent was ignored by peer
          - request version incompatibility
          - failed to check version compatibility
          - failed version compatibility check
    healed_by: controller loop complete
    healed_after: 5m
    outranks: [member-too-old, quorum-lost]
    explanation: etcd upgrades one minor release at a time, and this member and its peers are further apart.
    avoid: Upgrade another member to match before this one is back. That can cost quorum.
    advice: Put this member on the release after the one that the others run, and finish that hop everywhere first.
    recoveries: [previous-binary, replace-member]
    sources: https://github.com/etcd-io/etcd/blob/release-3.5/server/etcdserver/cluster_util.go

  - cause: downgrade-enabled
    title: The cluster is marked for a downgrade, so this release may not start
    signs:
      - log: not allowed to join when downgrade is enabled
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      A Downgrade ENABLE call took effect, even if it timed out. On 3.5 a member that restarts after
      it refuses both 3.5 and 3.4, and CANCEL frees only members that are still running.
    avoid: Restart any other member.
    advice: >
      Take a snapshot from a running member and cancel the downgrade there. Then replace the member
      that has stopped. If 3.6 is being taken to 3.5 on purpose, start this member on 3.5.
    recoveries: [replace-member, restore-cluster]
    sources: Reproduced on etcd 3.5.16 and 3.5.30

  - cause: downgrade-not-possible
    title: etcd refuses a step of a downgrade
    signs:
      - log:
          - etcdserver invalid downgrade target version
          - etcdserver wrong downgrade target version format
          - etcdserver cluster has a downgrade job in progress
      - log: cannot downgrade storage, WAL contains newer entries
        times: 3
        passes_within: 2m
    healed_by: [Downgrade enable success, the cluster has been downgraded, updated storage version]
    explanation: A downgrade goes back exactly one minor release, one job at a time, and only once no entry of the newer release is left in the WAL.
    avoid: Start the old binary anyway, or force `etcdutl migrate` on the only copy.
    advice: Name the minor release before the cluster's. Wait until `etcdctl endpoint status` shows that storage version on every member before changing a binary.
    sources: https://github.com/etcd-io/etcd/blob/release-3.6/server/storage/schema/schema.go

  - cause: auth-status-in-mixed-cluster
    title: An old member met a request that only the new release knows
    signs:
      - log: panic not implemented
        with: [applierV3backend, etcdserver, rafthttp]
      - log: not implemented apply
      - log: panic not implemented
        hint: true
    healed_by: *ready
    outranks: member-will-not-start
    explanation: >
      `etcdctl auth status` on a 3.5 member goes through raft, and every member older than 3.4.31
      dies on the entry, again at each start. Several can die at once.
    avoid: Restart the old binary again and again, wipe the members, or repeat the call.
    advice: Start the dead members on the new release with the data that they have.
    settle: The stack trace passes through applierV3backend.Apply, and another member runs a newer minor release.
    recoveries: new-binary
    sources: Reproduced on etcd 3.4.13 and 3.4.23 beside 3.5.16

  - cause: v2-store-content
    title: etcd 3.6 will not start while the v2 store or its log has content
    signs:
      - log:
          - illegal v2store content
          - disallowed custom content in v2store
          - detected custom content in v2store
          - detected custom v2 content in
          - detected disallowed v2 WAL
    healed_by: *ready
    outranks: member-will-not-start
    explanation: Keys that were once written through the v2 API stay in the store even with that API turned off. While it was on, health probes alone left requests in the log that 3.6 refuses.
    avoid: Delete .snap or WAL files, or skip the check while the v2 keys still matter.
    advice: >
      Put the member back on 3.5. Save and delete any v2 keys, and take `enable-v2` out on every
      member. Then run `etcd-flush-v2-log`, and go on once the check `v2-store` passes.
    recoveries: previous-binary
    sources:
      - https://github.com/etcd-io/etcd/issues/20351
      - https://github.com/etcd-io/website/pull/1179

  - cause: too-many-learners
    title: etcd 3.6 takes voters for learners
    signs:
      - log: too many learner member
        fatal: true
      - log: [bootstrap failed * too many learner member, failed to start etcd * too many learner member]
      - log: membership too many learner member
        unless: [failed to add, configuration change, applyConfChange]
        hint: true
    healed_by: *ready
    outranks: [member-will-not-start, membership-change-refused]
    explanation: >
      3.5.1 to 3.5.19 did not record a learner's promotion in the v3 store, which is the one that 3.6
      believes. Members that joined as learners, as kubeadm's do, turn back into learners.
    avoid: Raise --max-learners, or remove the supposed learners. They are real voters.
    advice: Put the member back on 3.5, take every member to 3.5.32 or later, and then go to 3.6.
    recoveries: previous-binary
    sources:
      - https://github.com/etcd-io/etcd/issues/19557
      - https://github.com/etcd-io/etcd/issues/20793

  - cause: zombie-members
    title: Members that were removed long ago are back
    signs:
      # A healthy member says it too, of every member that was added after its last raft snapshot.
      - log: member only in v3store but missing in v2store
        with: prober detected unhealthy status
        without: No snapshot found
    outranks: [quorum-lost, member-list-mismatch]
    explanation: >
      The v3 store kept members that the v2 store had dropped, and 3.6 believes the v3 store. The
      upgraded member now counts voters that do not exist.
    avoid: >
      Remove and add the upgraded member, since the old entries return. Nor remove members by name:
      the dead ones share names with the living.
    advice: >
      Stop the roll and compare the member list of each endpoint. Take every member to 3.5.26 or
      later, which repairs the store, and only then to 3.6.
    recoveries: previous-binary
    sources:
      - https://github.com/etcd-io/etcd/issues/20967
      - https://github.com/etcd-io/website/pull/1095

  - cause: storage-version-not-updated
    title: etcd 3.6 cannot record its storage version
    rank: background
    signs:
      - log: [missing confstate information, cannot detect storage schema version]
        times: 3
        passes_within: 1m
    healed_by: updated storage version
    healed_after: 5m
    explanation: >
      A cluster that began on 3.4 or earlier, and has had no change of members since, lacks a record
      that early 3.6 releases look for. It goes on serving.
    avoid: Restore or rebuild a healthy cluster over these lines.
    advice: Move to the latest 3.6 release, which does not need the record.
    sources:
      - https://github.com/etcd-io/etcd/issues/20495
      - https://github.com/etcd-io/etcd/pull/20494

  - cause: v2-api-disabled
    title: A client still speaks the v2 API
    signs:
      - log:
          - response is invalid json. The endpoint is probably not valid etcd cluster endpoint
          - v2/keys * 404 page not found
          - v2/members * 404 page not found
          - etcd2 is no longer a supported storage backend
    explanation: The v2 API is off by default from 3.4 on, and gone in 3.6. Its paths answer 404.
    advice: Move the client to v3 (`ETCDCTL_API=3`). On 3.4 and 3.5, --enable-v2 buys time.
    sources: Reproduced on etcd 3.4.13

  - cause: etcdctl-command-missing
    title: This etcdctl does not have the command that a script uses
    signs:
      - log:
          - unknown command * for etcdctl
          - No help topic for snapshot
          - No help topic for endpoint
          - No help topic for put
          - No help topic for defrag
          - No help topic for alarm
    explanation: etcdctl has the v2 commands by default up to 3.3, and the v3 ones from 3.4 on. 3.6 has no v2 commands, and leaves `snapshot restore` and `snapshot status` to etcdutl.
    advice: Set ETCDCTL_API=3, and use the v3 commands and flags, such as `endpoint health` and --cacert. Restore with etcdutl.
    sources: https://github.com/etcd-io/etcd/blob/release-3.4/etcdctl/main.go

  - cause: auth-users-from-3.3
    title: An early etcd 3.4 crashes when a user that 3.3 made logs in
    signs:
      - log: nil pointer dereference
        with: [auth.(*authStore).CheckPassword, auth.(*authStore).Authenticate]
    healed_by: *ready
    outranks: member-will-not-start
    explanation: The user's record lacks a field that the new release takes for granted. 3.4.3 is known to do this.
    avoid: Upgrade the other members to the same release. Each would crash at the next login.
    advice: Put this member on the latest 3.4 release, or back on 3.3.
    recoveries: [new-binary, previous-binary]
    sources: https://github.com/etcd-io/etcd/issues/11405

  - cause: auth-rejects-clients
    title: etcd's authentication turns a client away
    signs:
      - log:
          - etcdserver user name is empty
          - etcdserver authentication failed, invalid user ID or password
          - etcdserver invalid auth token
          - etcdserver permission denied
          - revision of auth store is old
        times: 3
        passes_within: 1m
      - log: [Error etcdserver user name is empty, Error etcdserver authentication failed]
    healed_after: 5m
    explanation: >
      Authentication is on. Simple tokens do not outlive a restart, a user that was made through 3.5
      in a mixed cluster exists only on the new members, and from 3.5.28 on even Status and
      MemberList need a user.
    avoid: Run `etcdctl auth status` while members are on both 3.4 and 3.5. It kills the old ones.
    advice: Give the client credentials and let it log in again. Do not roll from 3.4 to 3.5 with authentication on.
    sources: Reproduced on etcd 3.5.16 and 3.5.30

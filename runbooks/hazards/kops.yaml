# The kops command, and the hosts that it boots.
schema: 1
hazards:
  - cause: kops-version-skew
    title: This kops is older than the one that last updated the cluster
    signs:
      - log:
          - kops version older than last used to update the cluster
          - To permit updating by the older version
          - The cluster was last updated by kops version
    explanation: kops refuses, and has changed nothing.
    avoid: Add --allow-kops-downgrade out of habit. It rewrites the cluster with the older release's components.
    advice: Run the kops release that the message names, or a newer one, and pin it in automation.
    sources:
      - https://github.com/kubernetes/kops/pull/10216
      - https://github.com/kubernetes/kops/pull/9362

  - cause: kops-unsupported-kubernetes
    title: This kops does not support that Kubernetes version
    signs:
      - log:
          - This version of kubernetes is not yet supported
          - This version of Kubernetes is no longer supported
          - This version of kops * is no longer supported
          - kubernetes upgrade is required
          - kops upgrade is required
    explanation: Each kops release takes Kubernetes up to its own minor version and only a few before it. Nothing has changed.
    avoid: Get past it with KOPS_RUN_TOO_NEW_VERSION or KOPS_RUN_OBSOLETE_VERSION.
    advice: Go one minor version at a time, each with the kops of that version.
    sources: https://github.com/kubernetes/kops/blob/master/upup/pkg/fi/cloudup/apply_cluster.go

  - cause: kops-unsupported-etcd
    title: This kops does not accept the spec's etcd version or provider
    signs:
      - log:
          - is not supported with etcd-manager
          - support for Legacy mode removed
          - etcdClusters * provider Unsupported value
    explanation: kops takes only the exact versions that its etcd-manager image has, and no Legacy provider from Kubernetes 1.18 on.
    avoid: Use SkipEtcdVersionCheck. It adds no binary to the image, so etcd then fails on the hosts.
    advice: Name a listed version, or drop the pin. Spell the provider `Manager`, and move to it with an older kops first.
    sources: Reproduced on kops 1.22.2 and 1.36.2

  - cause: kops-spec-invalid
    title: The cluster spec has something that this kops rejects
    rank: symptom
    signs:
      - log:
          - error populating cluster spec
          - error populating instance group spec
          - completed cluster failed validation
          - error building complete spec
          - error replacing cluster spec
          - unhandled field cluster
          - unhandled field spec
          - legacy IAM permissions are no longer supported
          - spec.networking * Forbidden
          - Classic Load Balancer for API is no longer supported
        unless: [is not supported with etcd-manager, etcdClusters * provider]
    explanation: Releases drop fields and tighten checks. The line names the field, and nothing has been applied.
    advice: Correct the field as the release notes say, and preview with `kops update cluster`.
    sources: Reproduced on kops 1.12.3, 1.22.2 and 1.36.2

  - cause: kops-field-immutable
    title: The spec asks for a change that the cloud resource cannot take
    signs:
      - log: [Field cannot be changed, error running task * field is immutable]
    outranks: kops-task-failed
    explanation: The resource was changed by hand, or the spec or a new default now differs from it in a field that is fixed at creation. The other tasks may have been applied.
    avoid: Delete the resource so that kops makes it again. An etcd volume holds the cluster's data.
    advice: Set the field in the spec to what the resource has, and preview with `kops update cluster`.
    sources: https://github.com/kubernetes/kops/blob/master/upup/pkg/fi/errors.go

  - cause: kops-task-failed
    title: A task of kops keeps failing
    rank: symptom
    signs:
      - log: [deadline exceeded executing task, error running tasks * Example error]
      - log: [error running task * remaining to succeed, error running task * status code]
        for: 2m
        passes_within: 10m
    healed_by: [total; 0 can run, Cluster changes have been applied to the cloud, kops has set your kubectl context]
    explanation: kops retries each task until its time is up, and the line ends in the reason. A minute of this is normal while new IAM roles spread.
    avoid: Roll hosts while the update is half applied.
    advice: Put right what the line names, and run the update again until its preview shows no changes.
    sources:
      - https://github.com/kubernetes/kops/pull/15712
      - https://github.com/kubernetes/kops/pull/9637

  - cause: kops-state-unreadable
    title: kops cannot read the cluster from its state store
    signs:
      - log:
          - error reading cluster configuration
          - State Store Required value
          - State store * is not cloud-reachable
          - Could not retrieve location for AWS bucket
          - error listing InstanceGroup in state store
    explanation: The store is not named, the name or the region is wrong, or these credentials may not read it. Nothing has been changed.
    avoid: Create the cluster again under the same name.
    advice: Check --state or KOPS_STATE_STORE, and list the bucket with the cloud's own tool and the same credentials.
    sources:
      - https://github.com/kubernetes/kops/issues/7882
      - https://github.com/kubernetes/kops/issues/1703

  - cause: cloud-credentials-refused
    title: The cloud credentials are missing, have run out, or lack a right
    rank: background
    signs:
      - log:
          - NoCredentialProviders no valid providers
          - security token included in the request is expired
          - security token included in the request is invalid
          - ExpiredToken The provided token has expired
          - RequestExpired Request has expired
          - failed to refresh cached credentials
          - UnauthorizedOperation You are not authorized
          - AccessDenied * is not authorized to perform
        passes_within: 2m
    healed_by: [Cluster validated, total; 0 can run, nodeup * success, controller loop complete]
    healed_after: 5m
    outranks: [kops-state-unreadable, kops-task-failed, instance-not-replaced, backup-store-unreachable, nodeup-stuck]
    explanation: A roll can outlast an assumed role's session, and kops then cannot validate a cluster that is well. On a host, the instance's role lacks what the new release calls.
    avoid: Take it for an outage and roll with --cloudonly.
    advice: Renew the session or grant the action that the line names, and run the command again. It carries on with the hosts that are left.
    sources:
      - https://github.com/kubernetes/kops/issues/14176
      - https://github.com/kubernetes/kops/issues/14570

  - cause: cloud-api-throttled
    title: The cloud is throttling calls
    rank: background
    signs:
      - log: [RequestLimitExceeded, Throttling Rate exceeded]
        times: 5
        for: 1m
        passes_within: 5m
    healed_after: 5m
    outranks: kops-task-failed
    explanation: The account's limit is shared by all that runs in it. A new control-plane host may then wait long for its volumes and DNS records.
    avoid: Roll the next control-plane host before this one is back.
    advice: Pause the roll, and quieten whatever else is making the calls.
    sources: https://github.com/kubernetes/kops/issues/5410

  - cause: kops-get-instances-panic
    title: kops get instances crashes on an instance with no Node
    signs:
      - log: nil pointer dereference
        with: cmd/kops/get_instances.go
    explanation: kops 1.22.0 to 1.22.3 do this with -o json or yaml, and so whenever the API is down. It does the cluster no harm.
    advice: Use `kops toolbox dump -o json`, which needs no API.
    sources: Reproduced on kops 1.22.2

  - cause: kubeconfig-expired
    title: The API server does not accept your credentials
    signs:
      - log:
          - You must be logged in to the server
          - error listing nodes * Unauthorized
          - error listing nodes * system:anonymous
          - cannot get nodes for * Unauthorized
          - the server has asked for the client to provide credentials
          - FATAL * ConfigMap Unauthorized
          - failed to get config map Unauthorized
    healed_by: &valid [Cluster validated, Rolling update completed, Completed rolling update, Your cluster * is ready]
    outranks: [validation-timeout, kubeadm-config-unreadable]
    explanation: >
      The API answers, so this is no outage. The admin credential that kops exports lasts 18 hours, and
      from kops 1.19 on there is none without --admin. kubeadm's admin.conf lasts a year.
    avoid: Take it for an outage and roll with --cloudonly, or rotate the CA.
    advice: Run `kops export kubecfg --admin=DURATION` with more time than the roll needs, or copy a renewed admin.conf. Then run the command again.
    sources:
      - https://github.com/kubernetes/kops/issues/10947
      - https://github.com/testground/infra/pull/65

  - cause: kubeconfig-missing
    title: There is no kubeconfig for this cluster
    signs:
      - log:
          - cannot load kubecfg settings for
          - The connection to the server localhost:8080 was refused
    outranks: api-server-unreachable
    explanation: Up to 1.30 kops needs a context that is named after the cluster, even with --cloudonly. kubectl tries localhost:8080 when it has none.
    advice: Run `kops export kubecfg --admin`, or set KUBECONFIG.
    sources: Reproduced on kops 1.12.3 and 1.22.2

  - cause: drain-blocked-by-pdb
    title: A PodDisruptionBudget holds up the drain
    signs:
      - log: &budget [would violate the pod's disruption budget, has more than one PodDisruptionBudget]
        times: 3
        passes_within: 10m
      - log: *budget
        with: [failed to drain node, unable to drain node, drain did not complete within, global timeout reached]
        passes_within: 10m
      - log: *budget
        hint: true
    healed_by: [evicted, drained, for pods to stabilize after draining, Stopping instance]
    outranks: [validation-timeout, drain-failed]
    explanation: The budget allows no disruption, as with one replica and minAvailable 1, so the eviction is retried for ever. A few retries are normal.
    avoid: Force-delete the pod, or use --disable-eviction or --cloudonly. Each causes the outage that the budget guards against.
    advice: Add a replica, repair the unready ones, or have the workload's owner relax the budget. The drain then goes on.
    settle: "`kubectl get pdb -A` shows which allows 0 disruptions."
    sources:
      - https://github.com/kubernetes/kops/issues/7820
      - https://github.com/hitachienergy/epiphany/issues/2380

  - cause: drain-failed
    title: The node could not be drained
    rank: symptom
    signs:
      - log:
          - failed to drain node
          - unable to drain node
          - error draining node
          - drain did not complete within
          - error when * global timeout reached
    healed_by: *valid
    candidates: drain-blocked-by-pdb
    explanation: A pod has no controller, uses local storage, is protected by a budget, or does not terminate. The node stays cordoned.
    advice: Deal with the pods that the line names, then drain again, or uncordon the node.
    sources: https://github.com/kubernetes/kops/blob/master/pkg/instancegroups/instancegroups.go

  - cause: instance-not-replaced
    title: The cloud refuses to terminate or detach an instance
    signs:
      - log: [error deleting instance, error detaching instance]
    healed_by: *valid
    outranks: validation-timeout
    explanation: The line ends in the cloud's own reason, such as a scaling activity under way or a missing right. The node may be drained already.
    advice: Put that right or wait for it to pass, and run the rolling update again.
    sources: https://github.com/jenkins-x/jx/issues/1496

  - cause: instance-launch-failed
    title: The cloud cannot launch the new instance
    signs:
      - log: [Client.InternalError Client error on launch, Launching EC2 instance failed]
    healed_by: *valid
    outranks: validation-timeout
    explanation: The old host is gone, and its group cannot make another. "Client error on launch" usually means that the group's service role may not use the key that encrypts the root volume.
    avoid: Roll the next control-plane host while this one is missing.
    advice: Read the activity history of the autoscaling group, and put right the key policy, quota or instance type that it names.
    sources: https://github.com/kubernetes/kops/issues/11545

  - cause: stale-master-leases
    title: The kubernetes Service still points at replaced control-plane hosts
    scope: cluster
    signs:
      - fact: cluster.healthy and cluster.kops.stale_leases != []
        evidence: "No master has these addresses, whose keys never expire: {{ cluster.kops.stale_leases | join(', ') }}"
        settles: true
      - log: /registry/masterleases/
        unless: [key /registry/masterleases, took too long, Trace]
        times: 2
        with: &dead-end [443 i/o timeout, 443 connect no route to host, 443 connect connection refused, NAME ENDPOINTS AGE, get endpoints kubernetes, get ep kubernetes, del /registry/masterleases/]
        hint: true
      - log: [100.64.0.1 443 i/o timeout, 100.64.0.1 443 connect no route to host, 10.96.0.1 443 i/o timeout, 10.43.0.1 443 i/o timeout]
        with: [NAME ENDPOINTS AGE, get endpoints kubernetes, get ep kubernetes]
        hint: true
    explanation: >
      etcd-manager's restores copy keys without their leases, so the entries of old hosts under
      /registry/masterleases/ never expire. Some calls from pods to the API then go to dead addresses.
    avoid: Edit only the Endpoints, to which the addresses return, or delete any wider prefix.
    advice: Delete the keys of addresses that no longer exist, and check the Endpoints again.
    settle: "`kubectl get endpoints kubernetes` lists more addresses than there are control-plane hosts. A timeout alone proves nothing."
    recoveries: clean-master-leases
    sources:
      - https://github.com/kubernetes/kops/issues/9327
      - https://github.com/kubernetes/kops/issues/12627

  - cause: master-missing
    title: The master's instance group has no running instance
    signs:
      - fact: member.state == 'unknown' and not member.kops.launched
        evidence: "`kops toolbox dump` lists no running instance of {{ member.host }}"
    outranks: [quorum-lost, manager-peers-missing, restore-backup-required]
    explanation: A few minutes of this follow each termination. Beyond that, the group's size is 0, its instance is stopped, or the cloud cannot launch one.
    avoid: Replace another master, or restore a backup. The data is on the volumes, which outlive the instance.
    advice: Read the activity history of the autoscaling group, and put right the size, quota or instance type that it names.
    sources: Reproduced in the kops lab, whose cloud is a stand-in

  - cause: etcd-never-started
    title: Neither etcd nor its manager has ever run on this master
    rank: fallback
    signs:
      - fact: member.kops.never_started
        evidence: Its log is missing or empty{{ ', and ' ~ member.kops.problem if member.kops.problem else '' }}
    outranks: member-down
    explanation: nodeup, the container runtime and the kubelet all come first, and under Legacy protokube. A new master takes some minutes over them.
    avoid: Replace another master, which would boot the same way.
    advice: If it lasts, read `journalctl -u kops-configuration -u kubelet` on it, remove the cause, and replace it again.
    recoveries: replace-master
    sources: https://github.com/kubernetes/kops/blob/master/docs/operations/troubleshoot.md

  - cause: nodeup-stuck
    title: A new host cannot finish setting itself up
    signs:
      - log: [got error running nodeup, All downloads failed; sleeping before retrying, but hash did not match expected]
        passes_within: 5m
    healed_by: [nodeup * success, Running nodeup, kops-configuration.service Succeeded]
    outranks: [etcd-never-started, kops-task-failed, validation-timeout, api-server-unreachable]
    explanation: nodeup retries for ever what it cannot download, read from the state store or install, so the host never joins.
    avoid: Roll further hosts. They would boot the same way.
    advice: Put right what the line names, in the spec or the network, and replace this host again.
    recoveries: replace-master
    sources: https://github.com/kubernetes/kops/blob/master/docs/operations/troubleshoot.md

  - cause: nodeup-config-outdated
    title: A new host's launch template and its stored configuration do not belong together
    signs:
      - log: nodeup config hash mismatch
    healed_by: [nodeup * success, kops-configuration.service Succeeded]
    outranks: nodeup-stuck
    explanation: The template holds a hash of the configuration in the state store. An update wrote only one of them, as when Terraform was not applied, or this host was launched before it.
    advice: Finish `kops update cluster --yes`, and Terraform if it is used. Then replace this host.
    sources: https://github.com/kubernetes/kops/blob/master/upup/pkg/fi/nodeup/command.go

  - cause: kops-controller-refuses-node
    title: A new node does not get its credentials from kops-controller
    signs:
      - log: [bootstrap returned status code 4, kops-controller returned status code 4]
        passes_within: 5m
      - log: [kops-controller DNS not setup yet, failed to get node config from server, request to kops-controller failed]
        for: 10m
        passes_within: 20m
    healed_by: [nodeup * success, kops-configuration.service Succeeded, total; 0 can run]
    outranks: [nodeup-stuck, kops-task-failed, api-dns-placeholder]
    explanation: Nodes ask kops-controller, on port 3988 of the control plane, for their certificates. It is not up, its name does not resolve yet, or it does not accept the node's role or name.
    avoid: Roll further nodes. They would wait in the same place.
    advice: Read kops-controller's log, which has the reason for a refusal. Finish the control plane's update before the nodes'.
    settle: Some minutes of waiting are normal while the control plane is being replaced.
    sources:
      - https://github.com/kubernetes/kops/issues/13236
      - https://github.com/kubernetes/kops/blob/master/pkg/kopscontrollerclient/client.go

  - cause: api-dns-placeholder
    title: The API's name still has kops's placeholder address
    rank: symptom
    signs:
      - log: [203.0.113.123, has not updated the Kubernetes cluster's API DNS entry]
        hint: true
    healed_by: *valid
    explanation: dns-controller sets the record once a control plane is up, which takes some minutes. If it stays, no control plane has come up.
    advice: Diagnose /var/log/etcd.log and /var/log/kube-apiserver.log of a control-plane host, then dns-controller's log.
    settle: See whether the record has changed after ten minutes.
    sources: https://github.com/kubernetes/kops/blob/master/pkg/validation/validate_cluster.go

  - cause: validation-timeout
    title: The cluster did not validate in time, and the roll has stopped
    rank: symptom
    signs:
      - log:
          - did not validate within
          - did not pass validation within deadline
          - not healthy after update, stopping rolling-update
          - wait time exceeded during validation
          - error validating cluster after terminating instance
          - error validating cluster after removing a node
      - log: [Cluster did not pass validation, Cluster did not validate]
        for: 10m
        passes_within: 30m
      - log:
          - did not pass validation
          - Cluster did not validate
          - has not yet joined cluster
          - VALIDATION ERRORS
          - cluster not yet healthy
          - unexpected error during validation
          - InstanceGroup * did not have enough nodes
        hint: true
    healed_by: *valid
    explanation: >
      The lines name what kops waited for: a pod that is not ready, a machine that has not joined, or an
      API that does not answer. Some minutes of that are normal after each host.
    avoid: Use --cloudonly or --fail-on-validate-error=false. They go on to the next control-plane host and can cost quorum.
    advice: >
      For a pod, read its log; deleting it often helps. For a machine or the API, diagnose that host's
      /var/log/etcd.log and kubelet log. If it was only slow, run again with a longer --validation-timeout.
    settle: "`kops validate cluster` shows what is still wrong."
    sources:
      - https://github.com/kubernetes/kops/issues/10207
      - https://github.com/projectcalico/calico/issues/3751

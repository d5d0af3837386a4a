# The API server, and what its clients meet after an upgrade.
schema: 1
hazards:
  - cause: removed-feature-gate
    title: A feature gate is set that this release has removed or locked
    signs:
      - log: [unrecognized feature gate, cannot set feature gate * feature is locked to, featureGates Invalid value * is not a valid feature name]
    healed_by: [&serving Serving securely on, server.go * Started kubelet, ready to serve client requests]
    outranks: [api-server-will-not-start, kubelet-config-invalid, invalid-setting, kubeadm-config-unreadable]
    explanation: A gate goes a few releases after its feature has settled, and a component that is given it exits.
    advice: Take the gate out of kubeadm-config, kubelet-config or the kops spec, and out of the files on this host.
    sources:
      - https://github.com/kubernetes/kubernetes/issues/100988
      - https://github.com/kubermatic/kubermatic/issues/13936

  - cause: removed-admission-plugin
    title: An admission plugin is enabled that this release does not have
    signs:
      - log: [Unknown admission plugin, admission-plugins plugin * is unknown, admission-control plugin * is unknown]
    healed_by: *serving
    outranks: api-server-will-not-start
    explanation: The API server exits over it. PodSecurityPolicy, for one, went in 1.25.
    advice: Put something else in the plugin's place if it enforced anything, and take it out of --enable-admission-plugins at the source.
    sources:
      - https://github.com/kubermatic/kubermatic/pull/11836
      - https://github.com/kubernetes/website/issues/1294

  - cause: api-server-setting-invalid
    title: The API server lacks a setting that it now needs, or refuses one
    signs:
      - log:
          - service-account-issuer is a required flag
          - service-account-issuer are required flags
          - invalid port value * only zero is allowed
          - error opening encryption provider configuration file
          - error while parsing encryption provider configuration file
          - error decoding encryption provider configuration file
          - invalid authentication configuration jwt
          - authentication-config file and oidc flags are mutually exclusive
          - failed to read plugin config
          - specified --service-cluster-ip-range is too large
          - runtime-config invalid key
          - loading audit policy file * failed
          - unknown api groups
    healed_by: *serving
    outranks: api-server-will-not-start
    explanation: kubeadm writes the manifest afresh from kubeadm-config, so flags and mounts that were added by hand are lost. Newer releases also require more flags.
    advice: Put the setting that the line names, and its volume, in kubeadm-config or the kops spec.
    sources:
      - https://github.com/kubernetes/minikube/issues/3524
      - https://github.com/kontena/pharos-cluster/pull/236

  - cause: component-config-outdated
    title: A component's configuration is in a version that this release has dropped
    signs:
      - log:
          - no kind KubeSchedulerConfiguration is registered for version
          - no kind KubeProxyConfiguration is registered for version
          - no kind CredentialProviderConfig is registered for version
          - no kind PodSecurityConfiguration is registered for version
          - no kind Policy is registered for version audit.k8s.io
          - unknown group version field audit.k8s.io
          - lock is removed, migrate to
    healed_by: *serving
    outranks: [removed-api, api-server-setting-invalid, control-plane-pod-crashing]
    explanation: Configuration files have API versions of their own, and no upgrade tool rewrites a file that you supplied. The scheduler's last beta version went in 1.29.
    advice: Move the file to the version that this release reads, with any renamed fields, on every control-plane host. For leader election, use leases.
    sources:
      - https://github.com/kelseyhightower/kubernetes-the-hard-way/issues/687
      - https://github.com/kubernetes/kubernetes/issues/101222

  - cause: stored-object-unreadable
    title: etcd holds objects in a version that this API server cannot read
    signs:
      - log:
          - unexpected ListAndWatch error * is registered for version
          - cacher.go * Failed to list * is registered for version
          - initial IP allocation check * is registered for version
          - cannot list * Error from server * is registered for version
          - unexpected ListAndWatch error * couldn't get version/kind
          - status.storedVersions * must appear in spec.versions
          - request to convert CR from an invalid group/version
    healed_after: 10m
    outranks: [removed-api, api-server-will-not-start]
    explanation: A newer API server wrote them before a rollback, or their version was dropped before they were rewritten. One such object breaks every list of its kind.
    avoid: Delete keys from etcd without a snapshot.
    advice: Go to a release or a definition that reads both versions, write each object back once, and only then move on.
    sources:
      - https://github.com/kubernetes/kubernetes/issues/94675
      - https://github.com/kubernetes/kubernetes/issues/49288

  - cause: service-account-tokens-rejected
    title: The API server rejects the tokens that pods hold
    signs:
      - log:
          - invalid bearer token * error in cryptographic primitive
          - invalid bearer token * is invalid for the target audiences
          - invalid bearer token * Token has been invalidated
        for: 2m
        passes_within: 10m
    healed_after: 5m
    outranks: cni-not-ready
    explanation: The signing key, the issuer or the audiences have changed, or differ between the control-plane hosts. One stray client with an old token logs the same.
    avoid: Generate a new sa.key.
    advice: Give every API server the same sa.key and sa.pub, and keep the old key and issuer as additional ones. Then restart the pods that are refused.
    settle: Compare sa.pub and the --service-account flags on all control-plane hosts.
    sources:
      - https://github.com/kubernetes/kubernetes/issues/72026
      - https://github.com/kubernetes/minikube/issues/5551

  - cause: rbac-rule-missing
    title: A component lacks a permission that its new version needs
    signs:
      - log: [Forbidden (user=kube-apiserver-kubelet-client, Forbidden (user=kubernetes * resource=nodes]
      - log: [is forbidden User system:serviceaccount * cannot list, is forbidden User system:serviceaccount * cannot get, is forbidden User system:serviceaccount * cannot watch]
        for: 2m
        passes_within: 5m
    healed_after: 5m
    outranks: [cni-not-ready, validation-timeout]
    explanation: Its image was changed without its ClusterRole, as with CoreDNS and EndpointSlices. An API server that has just started forbids everything for some seconds.
    avoid: Bind the account to cluster-admin.
    advice: Apply the roles and bindings that come with the new version.
    settle: Run `kubectl auth can-i` with --as and the user, verb and resource of the line.
    sources:
      - https://github.com/coredns/coredns/issues/5495
      - https://github.com/deckhouse/deckhouse/pull/7908

  - cause: pod-security-rejects
    title: A pod security rule rejects pods
    signs:
      - log:
          - is forbidden violates PodSecurity
          - unable to validate against any pod security policy
          - PodSecurityPolicy unable to admit pod
          - no providers available to validate pod request
    healed_after: 10m
    outranks: [validation-timeout, kubeadm-cluster-unhealthy]
    explanation: Pods that run are never checked again, so a stricter rule shows only when a drain makes them anew.
    advice: Stop draining. Give the pod the security context that the line asks for, or give its namespace the level or policy that it needs.
    sources: https://github.com/open-policy-agent/gatekeeper/pull/2351

  - cause: immutable-field-changed
    title: A new manifest changes a field that cannot be changed
    signs:
      - log: [is invalid spec * field is immutable, cannot change roleRef]
    outranks: kubeadm-post-upgrade-failed
    explanation: The addon's new version has another selector, address or role than the object in the cluster, so the old version stays.
    avoid: Delete a network or DNS addon together with its pods.
    advice: Keep the old value, or delete the object with --cascade=orphan and apply the manifest again.
    sources:
      - https://github.com/Azure/aks-engine/issues/3557
      - https://github.com/siderolabs/talos/issues/11973

  - cause: auth-plugin-outdated
    title: The kubeconfig logs in by a means that this client has dropped
    signs:
      - log: [exec plugin invalid apiVersion, auth plugin has been removed, exec plugin is configured to use API version]
    outranks: api-server-unreachable
    explanation: Clients lost client.authentication.k8s.io/v1alpha1 in 1.24, and the built-in cloud logins in 1.26. The cluster itself is not at fault.
    advice: Upgrade the login plugin, and have it write the kubeconfig again.
    sources:
      - https://github.com/kubernetes/kubectl/issues/1338
      - https://github.com/kubernetes/cloud-provider-gcp/pull/325

  - cause: aggregated-api-unavailable
    title: An API that a pod serves, such as metrics.k8s.io, does not answer
    rank: symptom
    signs:
      - log: [error unable to retrieve the complete list of server APIs, Could not get apiVersions from Kubernetes unable to retrieve]
      - log: [unable to retrieve the complete list of server APIs, couldn't get resource list for * unable to handle the request]
        for: 5m
        passes_within: 10m
    healed_after: 5m
    explanation: Its pod is down or cannot be reached from the API server. Helm then fails, and namespaces stay Terminating. Some minutes of this are normal while that pod is moved.
    advice: Repair the service behind each False in `kubectl get apiservices`, or delete an APIService whose service is gone for good.
    sources: https://github.com/kubernetes-sigs/metrics-server/issues/435

  - cause: encryption-key-missing
    title: The API server cannot decrypt what is in etcd
    signs:
      - log:
          - unable to transform key
          - failed to decrypt data
          - no matching key was found for the provided
          - no matching prefix found
          - identity transformer tried to read encrypted data
    healed_after: 10m
    outranks: api-server-will-not-start
    explanation: Its encryption configuration has lost a key, or the flag that names it, or differs between the control-plane hosts.
    avoid: Delete the unreadable Secrets from etcd, or generate a new key.
    advice: Put back the earlier configuration, with the same keys under the same names, on every API server.
    sources:
      - https://github.com/kubernetes/kubernetes/issues/66844
      - https://github.com/siderolabs/talos/issues/13885

  - cause: removed-api
    title: Something asks for an API version that is not served
    signs:
      - log:
          - no matches for kind * in version * v1beta
          - no matches for kind * in version * v2beta
          - contains removed kubernetes api
          - no matches for kind PodSecurityPolicy
          - getting claim reference selfLink was empty
          - Failed to list * v1beta * the server could not find the requested resource
          - Failed to watch * v1beta * the server could not find the requested resource
        unless: [kops.k8s.io, x-k8s.io]
      - log: no kind * is registered for version
        unless: kubeadm.k8s.io
        hint: true
    healed_after: 10m
    explanation: Beta versions are dropped in time, many of them in 1.16, 1.22 and 1.25. A custom resource whose definition is not installed gives the same words.
    avoid: Delete stored objects or Helm releases to get past it.
    advice: Move the manifest to the current version, or upgrade the controller. For a stored Helm release, use the mapkubeapis plugin.
    settle: "`kubectl api-versions` lists what is served."
    sources:
      - https://github.com/Azure/AKS/issues/1205
      - https://github.com/kubernetes/website/issues/26240

  - cause: webhook-unreachable
    title: An admission webhook does not answer, so what it guards cannot be written
    signs:
      - log: [failed calling webhook, failed calling admission webhook, conversion webhook for * failed Post]
        unless: failing open
        times: 2
        passes_within: 5m
    healed_after: 5m
    outranks: [validation-timeout, kubeadm-post-upgrade-failed, drain-failed]
    explanation: Its pods were drained, or its certificate is no longer accepted. If it guards pods, it can keep its own from being made.
    avoid: Delete the webhook's configuration without keeping a copy.
    advice: Bring its pods back. If it blocks them, set its failurePolicy to Ignore until they run.
    sources: https://github.com/k8ssandra/k8ssandra-operator/issues/1172

  - cause: control-plane-pod-crashing
    title: The controller manager or the scheduler keeps exiting
    rank: symptom
    signs:
      - log: [StartContainer for kube-controller-manager with CrashLoopBackOff, StartContainer for kube-scheduler with CrashLoopBackOff]
        for: 2m
        passes_within: 5m
      - log: [leaderelection lost, failed to renew lease kube-system/kube-]
        times: 6
        passes_within: 5m
      - log: [error starting controllers, error building controller context]
    healed_after: 6m
    outranks: [static-pod-upgrade-failed, validation-timeout]
    candidates: [removed-flag, removed-feature-gate, api-server-unreachable, slow-disk]
    explanation: The reason is in its own log. Both exit whenever they lose their lease, so a restart or two during an upgrade is normal.
    advice: Diagnose the last container's log in /var/log/pods.
    sources: https://github.com/kubernetes/kubernetes/issues/76069

  - cause: control-plane-not-ready
    title: A part of the control plane is not ready
    rank: symptom
    signs:
      - fact: member.control_plane != ''
        evidence: "{{ member.control_plane }}"
    candidates: [removed-flag, removed-feature-gate, image-pull-failed, etcd-unreachable]
    explanation: >
      kubeadm can report success while a new pod cannot start. An API server is also away while its
      own etcd member is, and for a moment after that.
    avoid: Upgrade the next host.
    advice: Put right what its log says. If there is no log, the kubelet's journal says why the pod does not start.
    sources: Observed with kubeadm 1.33.4

  - cause: etcd-unreachable
    title: The API server cannot use etcd
    rank: symptom
    signs:
      - log: [Unable to create storage backend, error creating storage factory, error waiting for etcd connection]
      - log: &dial
          - createTransport failed to connect to * 2379
          - createTransport failed to connect to * 4001
          - createTransport failed to connect to * 4002
          - etcd failed reason withheld
          - etcd failed error getting data from etcd
        # A healthy 1.34 gives up such a dial every few seconds.
        unless: &given-up [use of closed network connection, operation was canceled, context canceled]
        for: 1m
        passes_within: 3m
      - log: *dial
        unless: *given-up
        times: 3
        hint: true
    healed_by: [*serving, ready to serve client requests]
    healed_after: 1m
    outranks: api-server-will-not-start
    candidates: [quorum-lost, certificate-expired, member-down]
    explanation: kubeadm and kops point each API server at its local member only. Some seconds of this are normal while that member restarts.
    avoid: Change the API server first. The fault is nearly always etcd's.
    advice: Diagnose etcd's log on the same host.
    settle: Run `etcdctl endpoint health` there with the API server's own --etcd certificate files.
    sources: https://github.com/kubernetes/kops/blob/master/docs/operations/troubleshoot.md

  - cause: api-server-will-not-start
    title: The API server keeps exiting
    rank: symptom
    signs:
      - log: [PostStartHook * failed, Unable to perform initial IP allocation check]
        fatal: true
      - log: &looping [restarting failed container=kube-apiserver, StartContainer for kube-apiserver with CrashLoopBackOff]
        for: 2m
        passes_within: 5m
      - log: *looping
        hint: true
      - log: [kube-apiserver.service Main process exited code=exited, kube-apiserver.service Failed with result exit-code]
        unless: status=0
        passes_within: 1h
    healed_after: 6m
    outranks: api-server-unreachable
    candidates: [etcd-unreachable, removed-flag, removed-feature-gate]
    explanation: The reason is in its own log. A restart or two while etcd is upgraded is normal.
    advice: Diagnose the last container's log in /var/log/pods, or /var/log/kube-apiserver.log under kops, together with etcd's.
    sources: https://github.com/kubernetes/kubernetes/issues/100988

  - cause: api-server-unreachable
    title: The Kubernetes API does not answer
    rank: symptom
    signs:
      - log:
          - The connection to the server * was refused
          - Unable to reach the kubernetes API
          - Unable to connect to the server * dial tcp
          - Unable to connect to the server EOF
          - Unable to connect to the server net/http
          - Unable to connect to the server context deadline exceeded
          - failed to get config map * dial tcp
          - failed to get config map * Client.Timeout exceeded
          - error execution phase wait-control-plane
          - couldn't initialize a Kubernetes cluster
          - The API server is not healthy after
        passes_within: 10m
      - log:
          - 6443 connect connection refused
          - 6443 getsockopt connection refused
          - 6443 connect no route to host
          - 6443 i/o timeout
          - 127.0.0.1 443 connect connection refused
          - 127.0.0.1 443 getsockopt connection refused
        for: 3m
        passes_within: 10m
    healed_by: [Cluster validated, SUCCESS! Your cluster was upgraded, Successfully registered node]
    healed_after: 2m
    outranks: [node-not-ready, control-plane-pod-crashing, kubeadm-config-unreadable, kubeadm-join-failed]
    candidates: [etcd-unreachable, kubelet-will-not-start, api-server-will-not-start]
    explanation: It is away for a minute whenever its only host is upgraded, and for longer when all control-plane hosts are replaced together.
    avoid: Reset or replace hosts before reading their logs.
    advice: On a control-plane host, diagnose the kubelet's journal and the logs of etcd and the API server together.
    settle: "`crictl ps -a` there shows which of them is not running."
    sources: https://github.com/kubernetes/kops/blob/master/docs/operations/troubleshoot.md

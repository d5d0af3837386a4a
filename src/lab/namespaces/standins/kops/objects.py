"""The shape of Cluster and InstanceGroup objects: their keys, and how each release spells them."""

import re
from typing import Any

from .call import Call
from .console import KopsError, quoted
from .files import Json

CLUSTER_LABEL = "kops.k8s.io/cluster"

# The keys that a level knows, in the order of kops' JSON. Below these levels anything goes.
_KEYS = {
    "Cluster.spec": """
        channel addons configBase cloudProvider containerRuntime kubernetesVersion subnets
        masterPublicName masterInternalName networkCIDR additionalNetworkCIDRs networkID topology
        secretStore keyStore configStore dnsZone additionalSans clusterDNSDomain
        serviceClusterIPRange podCIDR nonMasqueradeCIDR sshAccess nodePortAccess egressProxy
        sshKeyName kubernetesApiAccess isolateMasters updatePolicy externalPolicies
        additionalPolicies fileAssets etcdClusters containerd docker kubeDNS kubeAPIServer
        kubeControllerManager cloudControllerManager kubeScheduler kubeProxy kubelet masterKubelet
        cloudConfig externalDns ntp networking api authentication authorization cloudLabels hooks
        assets iam encryptionConfig target sysctlParameters rollingUpdate""",
    "Cluster.spec.etcdClusters": """
        name provider etcdMembers enableEtcdTLS enableTLSAuth version leaderElectionTimeout
        heartbeatInterval image backups manager memoryRequest cpuRequest""",
    "Cluster.spec.etcdClusters.backups": "backupStore image",
    "Cluster.spec.etcdClusters.manager": """
        image env backupInterval backupRetentionDays discoveryPollInterval logLevel""",
    "InstanceGroup.spec": """
        role image minSize maxSize machineType rootVolumeSize rootVolumeType subnets zones hooks
        maxPrice associatePublicIp additionalSecurityGroups cloudLabels nodeLabels fileAssets
        kubelet taints additionalUserData rollingUpdate""",
}
_TEXT_KEYS = ("name", "kubernetesVersion", "version", "provider", "image", "role", "backupStore")
_TYPES: dict[str, type] = {
    **dict.fromkeys(_TEXT_KEYS, str),
    **dict.fromkeys(("etcdClusters", "etcdMembers", "subnets"), list),
    **dict.fromkeys(("networking", "kubeAPIServer", "topology", "manager", "backups"), dict),
    **dict.fromkeys(("enableEtcdTLS", "enableTLSAuth"), bool),
    **dict.fromkeys(("minSize", "maxSize"), int),
}


def knows(level: str, key: str) -> bool:
    return level not in _KEYS or key in _KEYS[level].split()


def _mistyped(field: str, value: object) -> ValueError:
    return ValueError(f"json: cannot unmarshal {value!r} into Go struct field {field}")


def pruned(level: str, value: Any) -> Any:
    """Drops unknown and empty keys without a word. Raises ValueError for a wrong type."""
    if level not in _KEYS:
        return value
    if not isinstance(value, dict):
        raise _mistyped(level, value)
    kept = {}
    for key in _KEYS[level].split():
        child, below = value.get(key), f"{level}.{key}"
        if child is None or child == "":
            continue
        if not isinstance(child, _TYPES.get(key, object)):
            raise _mistyped(below, child)
        if isinstance(child, list):
            kept[key] = [pruned(below, item) for item in child]
        else:
            kept[key] = pruned(below, child)
    return kept


def decode(call: Call, document: Any) -> Json:
    """Raises ValueError for what this release cannot read."""
    if not isinstance(document, dict) or "kind" not in document:
        raise ValueError("Object 'Kind' is missing")
    kind, version = document["kind"], document.get("apiVersion", "")
    # Newer releases still read the old group.
    if kind not in ("Cluster", "InstanceGroup") or version not in (
        "kops/v1alpha2",
        _api_version(call),
    ):
        raise ValueError(
            f"no kind {quoted(kind)} is registered for version {quoted(version)} "
            'in scheme "k8s.io/kops/pkg/kopscodecs/codecs.go:33"'
        )
    metadata = document.get("metadata")
    if not isinstance(metadata, dict) or not re.fullmatch(
        r"\w[\w.-]*", str(metadata.get("name") or "")
    ):
        raise ValueError("metadata.name: Required value")
    spec = pruned(f"{kind}.spec", document.get("spec", {}))
    if spec.get("role") == "ControlPlane" and call.minor >= 26:
        spec["role"] = "Master"
    return {"kind": kind, "metadata": metadata, "spec": spec}


def _api_version(call: Call) -> str:
    return "kops.k8s.io/v1alpha2" if call.minor >= 15 else "kops/v1alpha2"


def encode(call: Call, stored: Json) -> Json:
    return {"kind": stored["kind"], "apiVersion": _api_version(call), **stored}


def role_word(call: Call, role: str) -> str:
    """For a role as the cloud has it: `master`, `node` or `bastion`."""
    return "control-plane" if role == "master" and call.minor >= 26 else role


def role_title(call: Call, group: Json) -> str:
    role = str(group["spec"]["role"])
    return "ControlPlane" if role == "Master" and call.minor >= 26 else role


def group_row(call: Call, group: Json) -> list[object]:
    spec = group["spec"]
    sizes = [spec.get("minSize", "-"), spec.get("maxSize", "-")]
    name, machine = group["metadata"]["name"], spec.get("machineType", "")
    return [name, role_title(call, group), machine, *sizes, ",".join(spec.get("subnets", []))]


def selected(call: Call, groups: dict[str, Json]) -> list[str]:
    """The groups that --instance-group and --instance-group-roles leave."""
    names = call.words("instance-group") or list(groups)
    for name in names:
        if name not in groups:
            raise KopsError(f"InstanceGroup {quoted(name)} not found")
    roles = {_role(call, word) for word in call.words("instance-group-roles")}
    return [name for name in names if not roles or groups[name]["spec"]["role"].lower() in roles]


def _role(call: Call, word: str) -> str:
    role = word.lower()
    if call.minor <= 20:
        return role  # An unknown role matches nothing, and that is no error.
    role = role.removesuffix("s")
    if call.minor >= 26 and role in ("control-plane", "controlplane"):
        return "master"
    if role not in ("master", "node", "bastion", "apiserver"):
        raise KopsError(f"invalid instance group role {quoted(word)}")
    return role

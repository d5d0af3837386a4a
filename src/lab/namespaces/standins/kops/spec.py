"""What kops refuses in a cluster spec, and the defaults that it fills in."""

import json

from .. import releases
from .call import Call, feature
from .console import KopsError, klog, quoted
from .files import Json

_OVERRIDE = "Use export KOPS_FEATURE_FLAGS=SkipEtcdVersionCheck to override this check"


def _is_version(text: str) -> bool:
    try:
        releases.parse(text)
    except ValueError:
        return False
    return True


def _provider_problem(call: Call, provider: str, kubernetes: str) -> str | None:
    if provider == "Manager":
        return None
    if call.minor >= 23:
        return f'Unsupported value: {quoted(provider)}: supported values: "Manager"'
    if provider == "Legacy":
        removed = call.minor >= 18 and releases.parse(kubernetes) >= (1, 18, 0)
        return (
            "Forbidden: support for Legacy mode removed as of Kubernetes 1.18" if removed else None
        )
    if call.minor >= 18:
        return f'Unsupported value: {quoted(provider)}: supported values: "Manager", "Legacy"'
    return f"Invalid value: {quoted(provider)}: Provider must be Manager or Legacy"


def _calico_problem(call: Call, spec: Json) -> str | None:
    calico = spec.get("networking", {}).get("calico") or {}
    version = spec["etcdClusters"][0].get("version")
    # The check takes an unpinned etcd for 2.2.1, whatever the default really is.
    if call.minor > 18 or calico.get("majorVersion") != "v3" or (version or "2")[0] != "2":
        return None
    return (
        'spec.networking.Calico.MajorVersion: Invalid value: "v3": Unable to use v3 when ETCD '
        f"version for main cluster is {version or 'default(2.2.1)'}"
    )


def _problems(call: Call, spec: Json) -> list[str]:
    kubernetes, clusters = spec.get("kubernetesVersion", ""), spec.get("etcdClusters")
    if not _is_version(kubernetes):
        reason = "unable to determine kubernetes version"
        return [f"spec.kubernetesVersion: Invalid value: {quoted(kubernetes)}: {reason}"]
    if not clusters:
        return ["spec.etcdClusters: Required value"]
    found = []
    for index, etcd in enumerate(clusters):
        field = f"spec.etcdClusters[{index}]"
        found += [
            f"{field}.{key}: Required value" for key in ("name", "etcdMembers") if not etcd.get(key)
        ]
        if problem := _provider_problem(call, etcd.get("provider", "Manager"), kubernetes):
            found.append(f"{field}.provider: {problem}")
        version = etcd.get("version", "")
        if version and not _is_version(version):
            found.append(
                f"{field}.version: Invalid value: {quoted(version)}: the storage version is invalid"
            )
        if version != clusters[0].get("version", ""):
            found.append(f"{field}.version: Forbidden: cannot have different storage versions")
        if etcd.get("enableEtcdTLS", False) != clusters[0].get("enableEtcdTLS", False):
            found.append(
                f"{field}.enableEtcdTLS: Forbidden: "
                "both etcd clusters must have TLS enabled or none at all"
            )
    if problem := _calico_problem(call, spec):
        found.append(problem)
    return found


def _check_supported(call: Call, version: str) -> None:
    accepted = releases.accepted_etcd(call.version)
    if accepted is None or version.removeprefix("v") in accepted:
        return
    listed = ", ".join(accepted)
    detected = f"etcd version {quoted(version)} detected; please update etcd version."
    if call.minor >= 28:
        for line in (
            f"Unsupported {detected}",
            f"{_OVERRIDE}.",
            f"Supported etcd versions: {listed}",
        ):
            klog("W", "options", line)
        instead = "the recommended version"
    else:
        klog("W", "options", f"unsupported {detected}  {_OVERRIDE}")
        instead = f"the default version.  Supported versions: {listed}"
    if not feature("SkipEtcdVersionCheck"):
        raise KopsError(
            f"error building complete spec: etcd version {quoted(version)} is not supported with "
            f"etcd-manager, please specify a supported version or remove the value to use {instead}"
        )


def _complete_etcd(call: Call, etcd: Json, kubernetes: str) -> None:
    # A `manager` section is enough to ask for etcd-manager.
    implied = "Manager" if "manager" in etcd else releases.default_provider(kubernetes)
    provider = etcd.get("provider", implied)
    version = etcd.setdefault("version", releases.default_etcd(call.version, kubernetes, provider))
    if call.minor < 23:
        etcd["provider"] = provider
    if provider == "Legacy":
        etcd.setdefault("image", f"k8s.gcr.io/etcd:{version}")
        return
    backup_store = f"file://{call.lab}/store/backups/etcd/{etcd['name']}"
    etcd.setdefault("backups", {}).setdefault("backupStore", backup_store)
    forces_tls = min(call.release, releases.parse(kubernetes)) >= (1, 12, 0)
    if forces_tls and releases.parse(version)[0] == 3 and call.minor < 23:
        etcd.update(enableEtcdTLS=True, enableTLSAuth=True)


def complete(call: Call, written: Json) -> Json:
    """A copy with the defaults of this release. Fails if the release would refuse the spec."""
    if problems := _problems(call, written):
        raise KopsError(
            problems[0] if len(problems) == 1 or call.minor < 18 else f"[{', '.join(problems)}]"
        )
    spec: Json = json.loads(json.dumps(written))
    for etcd in spec["etcdClusters"]:
        _complete_etcd(call, etcd, spec["kubernetesVersion"])
    managed = [etcd for etcd in spec["etcdClusters"] if etcd.get("provider") != "Legacy"]
    for version in sorted({etcd["version"] for etcd in managed}):
        _check_supported(call, version)
    major = releases.parse(spec["etcdClusters"][0]["version"])[0]
    spec.setdefault("kubeAPIServer", {}).setdefault("storageBackend", f"etcd{major}")
    return spec

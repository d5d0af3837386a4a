"""`update cluster`: previews, applies or renders what the spec asks for."""

import json
import os
from pathlib import Path

from .. import releases
from . import files, render, resources, spec, store
from .call import Call
from .console import KopsError, klog, not_played, notice, quoted
from .resources import Resource

# From this kops minor on, the oldest Kubernetes minor that it takes.
_OLDEST_KUBERNETES = {
    16: 9, 19: 11, 20: 13, 21: 15, 22: 17, 23: 18, 24: 19, 25: 20,
    26: 21, 27: 22, 28: 23, 29: 24, 30: 25, 32: 27, 34: 29, 36: 31,
}  # fmt: skip


def _check_kubernetes(call: Call, version: str) -> None:
    minor = releases.parse(version)[1]
    if 18 <= call.minor < minor:
        notice(
            "This version of kubernetes is not yet supported; upgrading kops is required",
            "(you can bypass this check by exporting KOPS_RUN_TOO_NEW_VERSION)",
        )
        if not os.environ.get("KOPS_RUN_TOO_NEW_VERSION"):
            raise KopsError("kops upgrade is required")
    if any(call.minor >= since and minor < oldest for since, oldest in _OLDEST_KUBERNETES.items()):
        notice(
            "This version of Kubernetes is no longer supported; upgrading Kubernetes is required"
        )
        raise KopsError("kubernetes upgrade is required")


def _check_downgrade(call: Call, cluster: store.Cluster) -> None:
    last = cluster.last_applied_by()
    if (
        call.minor >= 19
        and last
        and releases.parse(last) > call.release
        and not call.on("allow-kops-downgrade")
    ):
        notice(
            f"The cluster was last updated by kops version {last}",
            f"To permit updating by the older version {call.version}, "
            "run with the --allow-kops-downgrade flag",
        )
        raise KopsError("kops version older than last used to update the cluster")


def _is_listed(call: Call, resource: Resource) -> bool:
    if resource.name in ("cluster-completed.spec", "kops-version.txt"):
        return call.minor >= 22
    if resource.kind == "AutoscalingGroup" and (old := files.read_json(resource.path)):
        # A new launch template alone does not show as a change of its group.
        return bool({**old, "launch": None} != {**json.loads(resource.content), "launch": None})
    return True


def _describe(resource: Resource) -> str:
    """Of all contents, only the changed lines of an etcd cluster's spec are shown."""
    lines = [f"  {resource.kind}/{resource.name}"]
    if resource.name.startswith("etcd-cluster-spec-"):
        new, old = resource.content.splitlines(), (files.read(resource.path) or "").splitlines()
        lines += [f"  \t\t+ {line}" for line in new if line not in old]
        lines += [f"  \t\t- {line}" for line in old if line not in new]
    return "\n".join(lines) + "\n"


def _preview(call: Call, pending: list[Resource]) -> None:
    listed = sorted(resource for resource in pending if _is_listed(call, resource))
    for heading, exists in (("Will create resources:", False), ("Will modify resources:", True)):
        lines = [_describe(item) for item in listed if item.path.exists() == exists]
        if lines:
            print(heading, *lines, sep="\n")
    changes = listed or any(resource.kind == "AutoscalingGroup" for resource in pending)
    print("Must specify --yes to apply changes" if changes else "No changes need to be applied")


def _export_kubeconfig(call: Call, cluster: str) -> bool:
    """Returns whether the cluster is new to the kubeconfig, which kops takes for a first run."""
    from . import kubeconfig

    is_new = not kubeconfig.has_context(call, cluster)
    klog(
        "I",
        "update_cluster",
        f"Exporting {'kubeconfig' if call.minor >= 22 else 'kubecfg'} for cluster",
    )
    kubeconfig.write(call, cluster)
    if call.minor >= 19 and not (call.on("admin") or call.on("user")):
        klog(
            "W",
            "update_cluster",
            "Exported kubeconfig with no user authentication; "
            "use --admin, --user or --auth-plugin flags with `kops export kubeconfig`",
        )
    return is_new


def _plan(call: Call, cluster: store.Cluster) -> list[Resource]:
    completed = spec.complete(call, cluster.spec)
    _check_kubernetes(call, completed["kubernetesVersion"])
    _check_downgrade(call, cluster)
    if not any(group["spec"]["role"] == "Master" for group in cluster.groups.values()):
        raise KopsError("must configure at least one Master InstanceGroup")
    wanted = resources.wanted(call, cluster, completed)
    total = len(wanted)
    for done, runnable in ((0, total - 3), (total - 3, 3), (total, 0)):
        klog("I", "executor", f"Tasks: {done} done / {total} total; {runnable} can run")
    return wanted


def update(call: Call) -> None:
    cluster, target = store.find(call, call.cluster_name()), call.text("target")
    if target not in ("direct", "terraform"):
        raise not_played(f"the target {quoted(target)}")
    wanted = _plan(call, cluster)
    if target == "direct" and not call.on("yes"):
        _preview(call, [resource for resource in wanted if not resource.is_applied()])
        return
    out = call.text("out") or "out/terraform"
    left = [
        item for item in wanted if target == "terraform" and render.is_left_to_terraform(call, item)
    ]
    if left:
        try:
            render.render(call, left, Path(out))
        except OSError as error:
            raise KopsError(
                f"error writing terraform data to {quoted(out)}: {error.strerror}"
            ) from error
    for resource in wanted:
        if resource not in left and not resource.is_applied():
            files.write(resource.path, resource.content)
    exports = any(map(call.on, ("create-kube-config", "admin", "user", "internal")))
    first_run = exports and _export_kubeconfig(call, cluster.name)
    if left:
        print(f"\nTerraform output has been placed into {out}")
    elif first_run:
        print("\nCluster is starting.  It should be ready in a few minutes.\n")
    else:
        print("\nCluster changes have been applied to the cloud.\n")
    if not first_run:
        print("\nChanges may require instances to restart: kops rolling-update cluster\n")

"""`validate cluster`, and the validation that a roll waits for. It never looks at etcd."""

import time
from typing import NamedTuple

from . import cloud, objects, store, waits
from .api import Api
from .call import Call
from .console import KopsError, compact, klog, quoted, table
from .files import Json


class Failure(NamedTuple):
    kind: str
    name: str
    message: str
    group: str


class Report(NamedTuple):
    failures: list[Failure]
    nodes: list[cloud.Instance]


def _instance_failure(call: Call, instance: cloud.Instance) -> Failure | None:
    if not instance.joined:
        message = f'machine "{instance.id}" has not yet joined cluster'
        return Failure("Machine", instance.id, message, instance.group)
    if instance.ready:
        return None
    role, name = objects.role_word(call, instance.role), instance.hostname
    who = f'node "{name}" of role "{role}"' if call.minor >= 20 else f'{role} "{name}"'
    return Failure("Node", name, f"{who} is not ready", instance.group)


def _flap(call: Call, master: cloud.Instance) -> Failure:
    pod = f"kube-controller-manager-{master.hostname}"
    if call.minor >= 18:
        message = f'system-cluster-critical pod "{pod}" is not ready (kube-controller-manager)'
    else:
        message = f'kube-system pod "{pod}" is not healthy'
    return Failure("Pod", f"kube-system/{pod}", message, master.group)


def examine(api: Api, only: list[str] | None = None) -> Report:
    """Fails if the API cannot be used."""
    call, everyone = api.call, api.require("error listing nodes")
    applied, failures, nodes = cloud.groups(call, api.cluster), [], []
    for name in only or api.cluster.groups:
        members = [instance for instance in everyone if instance.group == name]
        if name not in applied:
            message = f'InstanceGroup "{name}" is missing from the cloud provider'
            failures.append(Failure("InstanceGroup", name, message, name))
        elif len(members) < (size := applied[name]["size"]):
            message = f'InstanceGroup "{name}" did not have enough nodes {len(members)} vs {size}'
            failures.append(Failure("InstanceGroup", name, message, name))
        for instance in members:
            if instance.role != "bastion" and (failure := _instance_failure(call, instance)):
                failures.append(failure)
        nodes += [instance for instance in members if instance.joined]
    if not failures and api.flaps():
        failures.append(_flap(call, next(instance for instance in everyone if instance.serves_api)))
    return Report(failures, nodes)


def _as_json(call: Call, cluster: store.Cluster, report: Report) -> Json:
    def failure(item: Failure) -> Json:
        shown: Json = {"type": item.kind, "name": item.name, "message": item.message}
        if call.minor >= 20:
            group = cluster.groups[item.group]
            spec = {**group["spec"], "role": objects.role_title(call, group)}
            shown["instanceGroup"] = {"metadata": group["metadata"], "spec": spec}
        return shown

    def node(item: cloud.Instance) -> Json:
        role, name = objects.role_word(call, item.role), item.hostname
        return {
            "name": name,
            "zone": item.zone,
            "role": role,
            "hostname": name,
            "status": str(item.ready),
        }

    # By id, which is as good as the random order of kops.
    whole = {
        "failures": list(map(failure, report.failures)),
        "nodes": list(map(node, sorted(report.nodes))),
    }
    return {key: value for key, value in whole.items() if value}


def _print(call: Call, cluster: store.Cluster, report: Report) -> None:
    output = call.text("output")
    if output == "json":
        print(compact(_as_json(call, cluster, report)), end="", flush=True)
    elif output == "yaml":
        from . import documents

        print(documents.dump(_as_json(call, cluster, report)), end="")
    elif output == "table":
        print("INSTANCE GROUPS")
        groups = (objects.group_row(call, group) for group in cluster.groups.values())
        table(("NAME", "ROLE", "MACHINETYPE", "MIN", "MAX", "SUBNETS"), groups)
        print("\nNODE STATUS")
        nodes = (
            (node.hostname, objects.role_word(call, node.role), node.ready) for node in report.nodes
        )
        table(("NAME", "ROLE", "READY"), nodes)
        if report.failures:
            print("\nVALIDATION ERRORS")
            table(("KIND", "NAME", "MESSAGE"), (failure[:3] for failure in report.failures))
        print(
            "\nValidation Failed" if report.failures else f"\nYour cluster {cluster.name} is ready"
        )
    else:
        raise KopsError(f"unknown output format: {quoted(output)}")


def until_valid(call: Call, cluster: store.Cluster, only: list[str] | None = None) -> int:
    if call.text("output") == "table":
        print(f"Validating cluster {cluster.name}\n")
    api, wait, passes = Api(call, cluster), call.number("wait"), 0
    deadline = time.monotonic() + wait
    while True:
        # Up to 1.17 only errors are held to the deadline: an unhealthy cluster loops for ever.
        expired = time.monotonic() > deadline
        if wait and expired and call.minor >= 18:
            raise KopsError("wait time exceeded during validation")
        try:
            report = examine(api, only)
        except KopsError as error:
            passes, problem = 0, f"unexpected error during validation: {error}"
            if expired:
                raise KopsError(problem) from error
        else:
            _print(call, cluster, report)
            passes = 0 if report.failures else passes + 1
            if passes >= max(call.number("count"), 1):
                return 0
            if call.minor < 18 and not wait:
                return 2
            problem = (
                f"cluster passed validation {passes} consecutive times"
                if passes
                else "cluster not yet healthy"
            )
        if wait or passes:
            klog("I" if passes else "W", "validate_cluster", f"(will retry): {problem}")
        if not wait:
            raise KopsError(problem)
        waits.until_next_validation()


def validate(call: Call) -> int:
    name = call.cluster_name()
    try:
        return until_valid(call, store.find(call, name))
    except KopsError as error:
        if call.minor < 18:
            raise
        raise KopsError(f"{'v' if call.minor >= 27 else 'V'}alidation failed: {error}") from error

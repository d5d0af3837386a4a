"""`rolling-update cluster` and `delete instance`."""

import random
import sys

from . import cloud, gate, objects, store, waits
from .api import Api
from .call import Call
from .cloud import Instance
from .console import KopsError, klog, quoted, table, warn
from .files import Json

_SOURCE = "instancegroups"
_ORDER = ("bastion", "master", "node")


class _DeclinedError(Exception):
    """The operator answered no to --interactive."""


def _survey(api: Api, action: str, failure: str) -> list[Instance]:
    if api.call.on("cloudonly"):
        return api.look()
    try:
        return api.require(failure)
    except KopsError:
        warn("Unable to reach the kubernetes API.")
        warn(f"Use --cloudonly to do a {action} without confirming progress with the k8s API\n")
        raise


def _describe(call: Call, instance: Instance) -> str:
    node = f'node "{instance.hostname}", ' if instance.joined and not call.on("cloudonly") else ""
    return f'instance "{instance.id}", {node}in group "{instance.autoscaling_group}"'


def _drain(call: Call, instance: Instance) -> None:
    node, delay = instance.hostname, call.number("post-drain-delay", 90)
    if call.on("cloudonly"):
        klog("W", _SOURCE, "Not draining cluster nodes as 'cloudonly' flag is set.")
    elif not instance.joined:
        klog(
            "W",
            _SOURCE,
            f'Skipping drain of instance "{instance.id}", '
            "because it is not registered in kubernetes",
        )
    else:
        klog("I", _SOURCE, f'Draining the node: "{node}".')
        if call.minor < 15:
            print(f"node/{node} cordoned\nnode/{node} cordoned")
        if delay:
            klog(
                "I",
                _SOURCE,
                f"Waiting for {waits.spelled(delay)} for pods to stabilize after draining.",
            )
            waits.pause(delay)
        if call.minor < 26:
            klog("I", _SOURCE, f'deleting node "{node}" from kubernetes')


def _replace(api: Api, instance: Instance, interval: float) -> None:
    if instance.role != "bastion":
        _drain(api.call, instance)
    klog("I", _SOURCE, f"Stopping {_describe(api.call, instance)} (this may take a while).")
    cloud.terminate(api.call, instance)
    klog("I", _SOURCE, f"waiting for {waits.spelled(interval)} after terminating instance")
    waits.pause(interval)
    api.look()


def _detach(api: Api, instance: Instance, interval: float) -> None:
    """Only in words: the lab's autoscaler starts no spare instance."""
    klog("I", _SOURCE, f"Detaching {_describe(api.call, instance)}.")
    klog("I", _SOURCE, f"waiting for {waits.spelled(interval)} after detaching instance")
    waits.pause(interval)
    gate.wait(api, instance.group, " after detaching instance")


def _ask(call: Call) -> None:
    print("Continue? (Y)es, (N)o, (A)lwaysYes: [Y] ", end="", flush=True)
    answer = sys.stdin.readline().strip().lower()
    if answer == "n":
        raise _DeclinedError
    call.flags["interactive"] = answer != "a"


def _roll_group(api: Api, members: list[Instance]) -> None:
    call, name, role = api.call, members[0].group, members[0].role
    interval = call.number(f"{objects.role_word(call, role)}-interval")
    if role != "bastion":
        gate.before_group(api, name)
    if call.minor >= 18 and not call.on("cloudonly"):
        if count := sum(instance.joined for instance in members):
            klog(
                "I", _SOURCE, f'Tainting {count} node{"s" * (count > 1)} in "{name}" instancegroup.'
            )
        if role == "node":
            _detach(api, members[-1], interval)
    for instance in members:
        _replace(api, instance, interval)
        if role != "bastion" or call.minor >= 17:
            gate.after_instance(api, name)
        if call.on("interactive"):
            _ask(call)


def _roll(api: Api, due: list[list[Instance]]) -> None:
    call, node_failure = api.call, None
    if call.minor <= 18:
        random.shuffle(due)
    for members in sorted(due, key=lambda members: _ORDER.index(members[0].role)):
        role = members[0].role
        try:
            _roll_group(api, members)
        except KopsError as error:
            if role != "node":
                who = "control-plane node" if role == "master" and call.minor >= 26 else role
                raise KopsError(
                    f"{who} not healthy after update, stopping rolling-update: {quoted(error)}"
                ) from error
            if call.minor >= 26:
                raise
            node_failure = error
    if node_failure:
        raise node_failure


def _print_table(call: Call, groups: dict[str, Json], members: dict[str, list[Instance]]) -> None:
    header = ["NAME", "STATUS", "NEEDUPDATE", "READY", "MIN"]
    header += ["TARGET", "MAX"] if call.minor >= 18 else ["MAX"]
    header += [] if call.on("cloudonly") else ["NODES"]
    rows = []
    for name, instances in members.items():
        stale = sum(instance.needs_update for instance in instances)
        cells = {
            "NAME": name,
            "STATUS": "NeedsUpdate" if stale else "Ready",
            "NEEDUPDATE": stale,
            "READY": len(instances) - stale,
            "NODES": sum(instance.joined for instance in instances),
            **dict.fromkeys(("MIN", "TARGET", "MAX"), groups[name]["size"]),
        }
        rows.append([cells[column] for column in header])
    table(header, rows)


def rolling_update(call: Call) -> int:
    cluster = store.find(call, call.cluster_name())
    api, groups = Api(call, cluster), cloud.groups(call, cluster)
    instances = _survey(api, "rolling-update", "error listing nodes in cluster")
    names = sorted(set(objects.selected(call, cluster.groups)) & set(groups))
    members = {
        name: [instance for instance in instances if instance.group == name] for name in names
    }
    _print_table(call, groups, members)
    due = [
        [item for item in group if item.needs_update or call.on("force")]
        for group in members.values()
    ]
    if not any(due) and not call.on("force"):
        print("\nNo rolling-update required.")
        return 0
    if not call.on("yes"):
        print("\nMust specify --yes to rolling-update.")
        return 0
    try:
        _roll(api, [group for group in due if group])
    except _DeclinedError:
        klog("I", _SOURCE, "User signaled to stop")
        return 3
    if call.minor >= 32:
        done = f'Completed rolling update for cluster "{cluster.name}" instance groups '
        done += f"[{' '.join(names)}]"
    else:
        done = f'Rolling update completed for cluster "{cluster.name}"!'
    klog("I", "rollingupdate", done)
    return 0


def delete_instance(call: Call) -> None:
    if len(call.args) != 1:
        raise KopsError("must specify ID of instance or name of node to delete", usage=True)
    api = Api(call, store.find(call, call.cluster_name(positional=False)))
    instances, wanted = _survey(api, "deletion", "listing nodes in cluster"), call.args[0]
    with_nodes = [item for item in instances if item.joined and not call.on("cloudonly")]
    found = [item for item in instances if item.id == wanted]
    found += [item for item in with_nodes if item.hostname == wanted]
    if not found:
        raise KopsError(f"could not find instance {wanted}")
    instance = found[0]
    node = f" ({instance.hostname})" if instance in with_nodes else ""
    print(f"Instance {instance.id}{node} found for deletion")
    if not call.on("yes"):
        print("\nMust specify --yes to delete instance")
        return
    if call.on("surge") and instance.role == "master":
        klog(
            "W",
            _SOURCE,
            f"cannot detach {objects.role_word(call, 'master')} instances. Assuming --surge=false",
        )
    elif call.on("surge"):
        _detach(api, instance, 0)
    _replace(api, instance, 0)

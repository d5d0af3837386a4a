"""`reconcile cluster`: updates and rolls the control plane, then the rest, without a pause."""

from . import arguments, commands, objects, roll, store, update, validate
from .call import Call

_CONTROL_PLANE = "--instance-group-roles=control-plane,apiserver"


def reconcile(call: Call) -> None:
    cluster = store.find(call, call.cluster_name())

    def step(command: str, *argv: str) -> Call:
        inner = Call(call.lab, call.version)
        flags = commands.flags(commands.commands(call.minor)[f"{command} cluster"], call.minor)
        inner.flags = arguments.parse(list(argv), flags)[0] | call.flags
        inner.flags.update({"name": cluster.name, "create-kube-config": False})
        return inner

    if not call.on("yes"):
        update.update(step("update"))
        return
    print("Updating control plane configuration")
    update.update(step("update", _CONTROL_PLANE))
    print("Waiting for the kubernetes API to be served")
    masters = objects.selected(step("update", _CONTROL_PLANE), cluster.groups)
    validate.until_valid(step("validate", "--wait=10m"), cluster, masters)
    print("Performing rolling-update for control plane")
    roll.rolling_update(step("rolling-update", _CONTROL_PLANE))
    print("Updating node configuration")
    update.update(step("update"))
    print("Performing rolling-update for nodes")
    roll.rolling_update(step("rolling-update"))
    print("Pruning old resources that are no longer used")
    update.update(step("update", "--prune"))

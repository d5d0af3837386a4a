"""`lab kops keys`: is this still the cluster that `up` seeded, with all its keys?"""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from ..common import files
from ..common.files import Json
from . import machine
from .layout import PATIENCE_SECONDS, Lab, LabError


def seed(lab: Lab) -> None:
    """Tries again, since readiness says nothing of cilium's cluster."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while isinstance(report := _ask(lab, lab.masters()[0], "seed"), LabError):
        if time.monotonic() > deadline or not lab.description.exists():
            raise LabError(f"cannot seed the cluster: {report}{lab.log_tails()}")
        time.sleep(0.3)
    files.write_json(lab.dir / "seeded.json", report)


def check(lab: Lab) -> None:
    """Every master that can read its etcd must agree, and at least one must."""
    masters, uid = lab.masters(), files.read_json(lab.dir / "seeded.json")["uid"]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda master: _ask(lab, master, "read"), masters))
    faults, leases = [], None
    for master, answer in zip(masters, answers, strict=True):
        if isinstance(answer, LabError):
            print(f"{master['group']}: unreadable: {answer}")
            continue
        found, leases = _faults(answer, uid), answer["leases"]
        faults += [f"{master['group']}: {fault}" for fault in found]
        if not found:
            counts = ", ".join(f"{answer['seeded']} keys in {name}" for name in answer["damaged"])
            print(f"{master['group']}: {counts}; kube-system is {uid}")
    if leases is None:
        raise LabError("no master can read its etcd clusters")
    for address, expires in leases.items():
        is_current = any(master["private_ip"] == address for master in masters)
        kind = "current" if is_current else "expiring" if expires else "stale"
        print(f"master lease {address}: {kind}")
    if faults:
        raise LabError("\n  ".join(["the cluster's data is not intact:", *faults]))


def _ask(lab: Lab, master: Json, verb: str) -> Json | LabError:
    try:
        report: Json = json.loads(machine.run_module(lab, master, f"keys {verb}"))
    except LabError as error:
        return error
    return report


def _faults(report: Json, uid: str) -> list[str]:
    faults = [
        f"{len(keys)} of {report['seeded']} keys in {name} are missing or changed, first {keys[0]}"
        for name, keys in report["damaged"].items()
        if keys
    ]
    if report["uid"] != uid:
        faults.append(f"kube-system is {report['uid'] or 'missing'}, and was {uid}")
    return faults

"""The commands behind `rollwright lab kops`, which checks their arguments and documents them."""

import os
import shlex
import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import entry, faults, keeper, keys, machine
from .layout import BadRequest, Lab, LabError


def _parse() -> Namespace:
    parser = ArgumentParser()
    parser.add_argument("dir", type=Path)
    commands = parser.add_subparsers(required=True)

    def command(name: str, run: object) -> ArgumentParser:
        subparser = commands.add_parser(name)
        subparser.set_defaults(run=run)
        return subparser

    up = command("up", _up)
    up.add_argument("--kops", action="append")
    for name in ("kubernetes", "provider", "etcd", "manager-image", "etcd-cache", "rollwright"):
        up.add_argument(f"--{name}")
    up.add_argument("--more-etcd", action="append", default=[])
    up.add_argument("--networking", default="kubenet")
    up.add_argument("--masters", type=int, default=3)
    up.add_argument("--owner", type=int)
    up.add_argument("--bastion", action="store_true")
    up.add_argument("--terraform", action="store_true")
    command("down", _down)
    command("keys", lambda lab, _: keys.check(lab))
    command("expired-certificates", lambda lab, _: print(faults.expire_certificates(lab)))
    boot = command("boot", lambda lab, options: print(faults.break_boot(lab, options.mend)))
    boot.add_argument("--mend", action="store_true")
    slow = command("slow-kops", lambda lab, options: print(faults.slow_kops(lab, options.seconds)))
    slow.add_argument("--seconds", type=int)
    ssh = command("ssh", _ssh)
    ssh.add_argument("--group")
    ssh.add_argument("--script")
    return parser.parse_args()


def _up(lab: Lab, options: Namespace) -> None:
    with entry.building(lab):
        # Only now is PyYAML known to be there.
        from .up import up

        up(lab, options)
    place = shlex.quote(str(lab.dir))
    print(f"The kops lab is up.\nCluster file: {lab.dir}/cluster.yaml\n\nTry:")
    print(f"  rollwright status --cluster {place}/cluster.yaml")
    print(f"  {place}/bin/kops-{options.kops[0]} get cluster --state s3://lab-state")
    print(f"  rollwright lab kops keys --dir {place}\n  rollwright lab kops down --dir {place}")


def _down(lab: Lab, _: Namespace) -> None:
    keeper.take_down(lab)
    print(f"The lab in {lab.dir} is gone.")


def _ssh(lab: Lab, options: Namespace) -> None:
    hosts = [name for name, group in lab.groups().items() if group["role"] != "node"]
    if options.group not in hosts:
        raise BadRequest(
            f"`{options.group}` has no hosts to run on; choose from {', '.join(hosts)}"
        )
    for instance in lab.instances():
        if instance["group"] == options.group:
            command = machine.as_root(lab, instance, options.script)
            # Python ignores this signal, and the command would inherit that.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.execvp(command[0], command)
    raise LabError(f"{options.group} has no instance at the moment")


options = _parse()
sys.exit(entry.run(options.run, options))

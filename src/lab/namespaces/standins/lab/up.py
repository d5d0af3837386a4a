"""`lab kops up`: a healthy, seeded cluster, created by the first kops."""

import compileall
import json
import shlex
import subprocess
from argparse import Namespace

from .. import releases
from ..common import files, pki
from ..common.clusters import CLUSTER_NAME, CLUSTERS, played_by
from ..common.pki import Pair
from . import entry, keys, spec
from .layout import PYTHON, BadRequest, Lab


def up(lab: Lab, options: Namespace) -> None:
    _check_image(options.manager_image)
    cloud = entry.start_cloud(lab, options)
    # Hosts cannot write here, and would each compile it again.
    compileall.compile_dir(lab.dir / "lib/standins", quiet=1)
    _create_authorities(lab)
    _write_programs(lab, options.kops)
    _create_cluster(lab, options)
    _fetch_etcd(lab, options)
    entry.launch(lab, cloud)
    keys.seed(lab)
    _write_access(lab, options)


def _check_image(name: str | None) -> None:
    try:
        if name:
            releases.image_date(name)
    except ValueError as error:
        raise BadRequest(f"{error}; give one like kopeio/etcd-manager:3.0.20190516") from error


def _create_authorities(lab: Lab) -> None:
    names = {"ca", "etcd-manager-ca"}
    for cluster in CLUSTERS.values():
        names |= {cluster.peers_authority, cluster.clients_authority}
    for name in names:
        pki.create_authority(Pair.named(lab.dir / "pki", name), name)


def _write_programs(lab: Lab, kops_releases: list[str]) -> None:
    def wrap(name: str, module: str, **variables: str) -> None:
        variables |= {"STANDIN_LAB": str(lab.dir), "PYTHONPATH": str(lab.dir / "lib")}
        settings = " ".join(f"{key}={shlex.quote(value)}" for key, value in variables.items())
        script = f'#!/bin/sh\n{settings} exec {PYTHON} -P -m standins.{module} "$@"\n'
        files.write(lab.dir / "bin" / name, script, 0o755)

    for release in kops_releases:
        wrap(f"kops-{release}", "kops", STANDIN_KOPS_VERSION=release)
    for program in ("terraform", "tofu"):
        wrap(program, "terraform", STANDIN_PROGRAM=program)
    wrap("aws", "aws")


def _create_cluster(lab: Lab, options: Namespace) -> None:
    def run(program: str, arguments: str, directory: str = ".") -> None:
        done = subprocess.run(
            [lab.dir / "bin" / program, *arguments.split()],
            cwd=lab.dir / directory,
            env={"KOPS_STATE_STORE": spec.STATE_STORE},
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode != 0:
            raise BadRequest(f"`{program} {arguments}` failed: {done.stderr.strip()}")

    kops = f"kops-{options.kops[0]}"
    stores = lab.dir / "store/backups/etcd"
    for name in CLUSTERS:
        (stores / name).mkdir(parents=True, exist_ok=True)
    files.write(lab.dir / "first-spec.yaml", spec.documents(options, stores))
    run(kops, "replace --force -f first-spec.yaml")
    if options.terraform:
        run(kops, f"update cluster --name {CLUSTER_NAME} --target=terraform --out=tf")
        run("terraform", "init", "tf")
        run("terraform", "apply -auto-approve", "tf")
    else:
        run(kops, f"update cluster --name {CLUSTER_NAME} --yes")
    if releases.parse(options.kops[0]) >= (1, 19, 0):
        run(kops, f"export kubecfg --name {CLUSTER_NAME} --admin")
    # What is logged from here on is the operator's doing.
    files.write(lab.dir / "calls.log", "")


def _fetch_etcd(lab: Lab, options: Namespace) -> None:
    """The first version, and each later kops's default. The keeper fetches others when asked."""
    launches = (group["launch"] for group in lab.groups().values())
    versions = {etcd["version"] for launch in launches for etcd in launch.get("etcd", [])}
    later = {releases.default_etcd(kops, kops, "Manager") for kops in options.kops[1:]}
    versions |= {version for version in later if releases.parse(version) < (3, 6, 0)}
    entry.fetch_etcd(options, sorted(set(map(played_by, versions))))


def _write_access(lab: Lab, options: Namespace) -> None:
    """known_hosts has the first bastion alone: an operator is never told a new host's key."""
    entry.write_ssh_config(lab, ["bastions"])
    bastions = (one for one in lab.instances() if one["group"] == "bastions")
    jump = "".join(f", jump: admin@{one['public_ip']}" for one in bastions)
    binaries = ", ".join(f"./bin/kops-{release}" for release in options.kops)
    terraform = (
        "  terraform: { dir: ./tf, program: ./bin/terraform }\n" if options.terraform else ""
    )
    # By default the `aws` on the PATH would be asked, which knows nothing of the lab.
    aws = f"{shlex.quote(str(lab.dir / 'bin/aws'))} ec2 get-console-output --region us-east-1"
    host_keys = json.dumps(aws + " --output text --instance-id {{ instance }}")
    files.write(
        lab.dir / "cluster.yaml",
        f"""schema: 1
name: {CLUSTER_NAME}
platform: kops
ssh: {{ config: ./ssh_config, user: admin, sudo: true{jump} }}
kops:
  name: {CLUSTER_NAME}
  state: {spec.STATE_STORE}
  binaries: [{binaries}]
  host_keys: {host_keys}
{terraform}""",
    )

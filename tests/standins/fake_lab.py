"""A lab without hosts for the command-line stand-ins: a cloud of files, and a clock that skips."""

import contextlib
import io
import json
import os
import shlex
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import yaml

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
LIBRARY = ROOT / "src/lab/namespaces"
sys.path.insert(0, str(LIBRARY))

from standins import terraform  # noqa: E402
from standins.kops import __main__ as kops  # noqa: E402

MASTERS = ["master-us-east-1a", "master-us-east-1b", "master-us-east-1c"]


class Result(NamedTuple):
    stdout: str
    stderr: str
    exit: int


def cluster_document(capture, name="lab.k8s.local", **spec):
    """A captured Cluster under another name, with some of its spec replaced."""
    document = yaml.load(
        (FIXTURES / f"kops-output/{capture}-get-cluster.yaml").read_text(), yaml.CSafeLoader
    )
    document["metadata"] = {"name": name}
    document["spec"].update(spec)
    return document


def group_document(cluster, name, role, size, subnet="us-east-1a"):
    return {
        "apiVersion": "kops/v1alpha2",
        "kind": "InstanceGroup",
        "metadata": {"name": name, "labels": {"kops.k8s.io/cluster": cluster}},
        "spec": {
            "role": role,
            "image": "ami-12c6146b",
            "minSize": size,
            "maxSize": size,
            "machineType": "m4.large",
            "subnets": [subnet],
        },
    }


class LabTest(unittest.TestCase):
    """Runs the stand-ins in this process. Time passes, and the cloud acts, only when they sleep."""

    maxDiff = None

    def setUp(self):
        self.lab = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.lab))
        self.now, self.launched, self.terminated = 0.0, 0, []
        self.holds_launches, self.public, self.api_up, self.boots_ready = False, True, True, True
        self.version, self.stdin = None, ""
        for name in ("instances", "status", "terminate"):
            (self.lab / "cloud" / name).mkdir(parents=True)
        self.enterContext(mock.patch("time.sleep", self.sleep))
        self.enterContext(mock.patch("time.monotonic", lambda: self.now))

    def sleep(self, seconds):
        self.now += seconds
        self.assertLess(self.now, 600, "it waits for ever")
        for request in (self.lab / "cloud/terminate").iterdir():
            self.terminated.append(self.read(f"cloud/instances/{request.name}.json")["group"])
            self.remove(request.name)
            request.unlink()
        if not self.holds_launches:
            self.launch()

    def read(self, path):
        return json.loads((self.lab / path).read_text())

    def instances(self, group=None):
        found = [self.read(path) for path in sorted(self.lab.glob("cloud/instances/*.json"))]
        return [instance for instance in found if group in (None, instance["group"])]

    def remove(self, instance):
        (self.lab / f"cloud/instances/{instance}.json").unlink()

    def launch(self):
        running = [instance["group"] for instance in self.instances()]
        for group in map(self.read, sorted(self.lab.glob("cloud/groups/*.json"))):
            for _ in range(group["size"] - running.count(group["name"])):
                self.launched += 1
                instance = {
                    "id": f"i-{self.launched:017x}",
                    "group": group["name"],
                    "state": "running",
                    "private_ip": f"172.20.32.{self.launched}",
                    "public_ip": f"198.51.100.{self.launched}"
                    if self.public and group["public"]
                    else None,
                    "launch": group["launch"],
                }
                (self.lab / f"cloud/instances/{instance['id']}.json").write_text(
                    json.dumps(instance)
                )
                self.set_status(instance, ready=self.boots_ready)

    def set_status(self, instance, ready):
        (self.lab / f"cloud/status/{instance['id']}.json").write_text(
            json.dumps({"ready": ready, "api": self.api_up})
        )

    def set_health(self, api_up=True, unready=None):
        self.api_up = api_up
        for instance in self.instances():
            self.set_status(instance, ready=instance["group"] != unready)

    def call(self, program, argv, **environment):
        environment = {
            "STANDIN_LAB": str(self.lab),
            "KOPS_STATE_STORE": "s3://lab-state",
            **environment,
        }
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            mock.patch.object(os, "environ", environment),
            mock.patch("sys.stdin", io.StringIO(self.stdin)),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
        ):
            code = program.main(argv)
        return Result(stdout.getvalue(), stderr.getvalue(), code)

    def expect(self, result, code, says):
        if code is not None:
            self.assertEqual(result.exit, code, result)
        self.assertIn(says, result.stdout + result.stderr)
        return result

    def kops(self, line, code=0, says="", version=None, **environment):
        environment["STANDIN_KOPS_VERSION"] = version or self.version
        return self.expect(self.call(kops, shlex.split(line), **environment), code, says)

    def terraform(self, line, code=0, says="", **environment):
        return self.expect(self.call(terraform, shlex.split(line), **environment), code, says)

    def write(self, name, *documents):
        (self.lab / name).write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))

    def export(self, name="lab.k8s.local"):
        admin = "--admin" if self.version >= "1.19" else ""
        self.kops(f"export kubecfg --name {name} {admin}")

    def create(self, version, cluster, *more_groups):
        """Three masters and two nodes, healthy, and a kubeconfig that is let in."""
        self.version, name = version, cluster["metadata"]["name"]
        masters = [
            group_document(name, group, "Master", 1, group.removeprefix("master-"))
            for group in MASTERS
        ]
        self.write(
            "new.yaml", cluster, *masters, group_document(name, "nodes", "Node", 2), *more_groups
        )
        self.kops("replace --force -f new.yaml")
        self.kops(f"update cluster --name {name} --yes")
        self.export(name)
        self.launch()

    def create_lab(self, version, kubernetes, *more_groups):
        self.create(version, cluster_document("1.12.3", kubernetesVersion=kubernetes), *more_groups)

    def set_spec(self, field, code=0, says=""):
        verb = "edit cluster --set" if self.version >= "1.22" else "set cluster"
        return self.kops(f"{verb} '{field}'", code, says, KOPS_FEATURE_FLAGS="SpecOverrideFlag")

    def wanted_etcd(self):
        return self.read("store/backups/etcd/main/control/etcd-cluster-spec")["etcdVersion"]

    def stale_groups(self):
        rows = self.kops("rolling-update cluster --cloudonly").stdout.splitlines()
        return [row.split()[0] for row in rows if "NeedsUpdate" in row]

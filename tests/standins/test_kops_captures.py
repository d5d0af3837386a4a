"""Replays every capture of real kops against the stand-in: exit codes, streams and wording.

No command is skipped. Not compared: ids, addresses, times and counts of tasks; how often a retry
is logged, since the stand-in polls faster; the order of hosts, and in 1.12.3 of groups; and the
lines about load balancers and security groups, of which the lab has none.
"""

import json
import re
import shlex

from fake_lab import FIXTURES, MASTERS, LabTest, cluster_document
from transcripts import captures, comparable, missing_from

NAMES = {"1.12.3": "old.k8s.local", "1.22.2": "mid.k8s.local", "1.36.2": "new.k8s.local"}
NOT_IN_THE_LAB = re.compile(r"^.* (aws_cloud|default_methods)\.go:.*\n", re.MULTILINE)


class Captures(LabTest):
    def start(self, version):
        self.name, self.public = NAMES[version], version == "1.12.3"
        self.create(version, cluster_document(version, self.name))

    def arrange(self, capture):
        """Makes the capture's notes true. Returns the environment for its command."""
        notes = " ".join(capture.notes)
        self.set_health("API server down" not in notes, MASTERS[0] if "NotReady" in notes else None)
        # The captured API never flapped, and asked for no credentials.
        (self.lab / f"cloud/state/{self.name}/api-history.json").unlink(missing_ok=True)
        self.export(self.name)
        for version in re.findall(r'"etcdVersion":"(.*?)"', notes):
            self.assertEqual(self.wanted_etcd(), version)
        if store := re.search(r"KOPS_STATE_STORE(?: is empty|=(\S+))", notes):
            return {"KOPS_STATE_STORE": store[1] or ""}
        return {"KUBECONFIG": "absent"} if re.search("no (current )?context", notes) else {}

    def replay(self, file, before=None):
        """`before` maps the end of a command to what happened off the record, just before it."""
        before = dict(before or {})
        for index, capture in enumerate(captures(file)):
            for ending in [
                ending for ending in before if f"{capture.notes} {capture.command}".endswith(ending)
            ]:
                before.pop(ending)()
            environment = self.arrange(capture)
            assignments, _, line = capture.command.partition("kops ")
            environment |= dict(word.split("=") for word in assignments.split())
            line = re.sub(r"i-[0-9a-f]{17}", lambda _: self.instances(MASTERS[2])[0]["id"], line)
            result = self.kops(shlex.join(line.split()), None, **environment)
            with self.subTest(index=index, command=capture.command):
                self.compare(capture, result)
        self.assertFalse(before)

    def compare(self, capture, result):
        self.assertEqual(result.exit, capture.exit, result)
        for stream, expected in capture.streams.items():
            found = getattr(result, stream)
            if stream == "stdout" and "stdout reduced to a count of JSON reports" in capture.notes:
                self.assertGreaterEqual(found.count('{"failures"'), int(expected))
                continue
            if self.version == "1.12.3" and "--instance-group " not in capture.command:
                expected, found = (
                    re.sub(r'group "master-us-east-1.', "GROUP", text) for text in (expected, found)
                )
            expected, found = comparable(NOT_IN_THE_LAB.sub("", expected)), comparable(found)
            if stream in capture.excerpts:
                self.assertIsNone(missing_from(found, expected), found)
            else:
                self.assertEqual(found, expected)

    def raise_kubernetes(self, version):
        self.set_spec(f"spec.kubernetesVersion={version}")
        self.kops("update cluster --yes --create-kube-config=false")

    def test_1_12_3_read(self):
        self.start("1.12.3")
        self.replay("1.12.3-read.txt")

    def test_1_12_3_errors(self):
        self.start("1.12.3")
        self.write("newapi.yaml", cluster_document("1.22.2", self.name))
        calico = {"calico": {"majorVersion": "v3"}}
        self.write(
            "c3.yaml",
            cluster_document("1.12.3", self.name, kubernetesVersion="1.12.10", networking=calico),
        )
        lower_case = cluster_document("1.12.3", self.name)
        for etcd in lower_case["spec"]["etcdClusters"]:
            etcd["provider"] = "manager"
        self.write("u2.yaml", lower_case)
        self.replay(
            "1.12.3-errors.txt",
            {
                "version=3.1.11": lambda: self.set_spec(
                    "cluster.spec.etcdClusters[*].provider=Manager"
                )
            },
        )

    def test_1_12_3_adopt_and_roll(self):
        self.start("1.12.3")
        self.replay(
            "1.12.3-adopt-and-roll.txt",
            {"--validation-timeout=3s": lambda: self.raise_kubernetes("1.12.10")},
        )

    def test_1_22_2_read(self):
        def roll_the_masters():
            self.raise_kubernetes("1.22.4")
            self.kops("rolling-update cluster --cloudonly --yes --instance-group-roles master")

        self.start("1.22.2")
        self.replay(
            "1.22.2-read.txt", {"down'] kops get instances --name mid.k8s.local": roll_the_masters}
        )

    def test_1_22_2_errors(self):
        self.start("1.22.2")
        self.replay("1.22.2-errors.txt")

    def test_1_22_2_upgrade_and_roll(self):
        def lose_a_master():
            self.holds_launches = True
            self.remove(self.instances(MASTERS[0])[0]["id"])

        def launch_again():
            self.holds_launches = False
            self.launch()

        self.start("1.22.2")
        self.replay(
            "1.22.2-upgrade-and-roll.txt",
            {"master --master-interval 1s": lose_a_master, "--post-drain-delay 1s": launch_again},
        )

    def test_1_36_2_read(self):
        self.start("1.36.2")
        self.replay("1.36.2-read.txt")

    def test_1_36_2_errors(self):
        self.start("1.36.2")
        self.replay("1.36.2-errors.txt")

    def test_1_36_2_reconcile(self):
        self.start("1.36.2")
        self.replay("1.36.2-reconcile.txt")

    def compare_files(self, version):
        def summary(dump):
            def masked(value):
                text = re.sub(
                    r"(subnet|vpc)-[0-9a-f]{17}|198\.51\.100\.\d+", "X", json.dumps(value)
                )
                return comparable(text)[0]

            instances = [
                resource for resource in dump["resources"] if resource["type"] == "instance"
            ]
            for instance in instances:
                instance["raw"]["Tags"].sort(key=json.dumps)
            listed = [*instances, *dump["instances"], *dump["subnets"], dump["vpc"]]
            return list(dump), sorted(map(masked, listed))

        self.start(version)
        captured = FIXTURES / "kops-output" / version
        spec = self.kops(f"get cluster {self.name} -o yaml").stdout
        self.assertEqual(
            comparable(spec),
            comparable(captured.with_name(f"{version}-get-cluster.yaml").read_text()),
        )
        self.set_health(api_up=False)
        dump = json.loads(self.kops("toolbox dump -o json").stdout)
        self.assertEqual(
            summary(dump),
            summary(json.loads(captured.with_name(f"{version}-toolbox-dump.json").read_text())),
        )

    def test_1_12_3_spec_and_dump(self):
        self.compare_files("1.12.3")

    def test_1_22_2_spec_and_dump(self):
        self.compare_files("1.22.2")

    def test_1_36_2_spec_and_dump(self):
        self.compare_files("1.36.2")

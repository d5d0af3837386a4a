"""What real kops does by its source, where no capture shows it."""

import json

import yaml
from fake_lab import MASTERS, LabTest, cluster_document, group_document
from standins import releases

ETCD = "cluster.spec.etcdClusters[*]"
APPLY = "update cluster --yes --create-kube-config=false"


class Releases(LabTest):
    def test_adoption_maps_a_tag_only_from_august_2019(self):
        mapped = {
            "3.0.17": "3.1.12",
            "3.1.11": "3.1.12",
            "3.2.18-0": "3.2.18",
            "3.2.26": "3.2.24",
            "v3.2.24": "3.2.24",
            "3.3.3": "3.3.10",
            "2.3.7": "2.3.7",
        }
        for tag, version in mapped.items():
            self.assertEqual(releases.adopts_as(releases.manager_image("1.21.2"), tag), version)
            self.assertEqual(releases.adopts_as(releases.manager_image("1.12.2"), tag), tag)

    def test_the_traps_of_1_22(self):
        def facts(kops):
            image = releases.manager_image(kops)
            return "3.5.0" in releases.bundled(image), releases.in_place(image, "3.4.13", "3.5.0")

        found = [facts(kops) for kops in ("1.21.2", "1.22.1", "1.22.2", "1.22.3", "1.22.6")]
        self.assertEqual(
            found, [(False, False), (True, False), (True, True), (False, True), (True, True)]
        )

    def test_each_release_ships_its_default_etcd(self):
        for minor in range(11, 37):
            kops = f"1.{minor}.6"
            self.assertIn(
                releases.default_etcd(kops, kops, "Manager"),
                releases.mounted(kops) or releases.bundled(releases.manager_image(kops)),
            )


class Spec(LabTest):
    def test_masters_are_launched_with_the_defaults_of_their_kubernetes(self):
        def launched():
            launch = self.read("cloud/groups/master-us-east-1b.json")["launch"]
            main = launch["etcd"][0]
            self.assertEqual((launch["member"], launch["members"]), ("b", ["a", "b", "c"]))
            return (
                main["provider"],
                main["version"],
                main["tls"],
                launch["storage_backend"],
                main["image"],
            )

        self.create_lab("1.11.1", "1.11.9")
        self.assertEqual(launched(), ("Legacy", "2.2.1", False, "etcd2", None))
        self.assertFalse((self.lab / "store").exists())
        self.set_spec(f"{ETCD}.provider=Manager")
        self.kops(APPLY)
        self.assertEqual(
            launched(), ("Manager", "3.2.24", False, "etcd3", "kopeio/etcd-manager:3.0.20190224")
        )
        self.assertEqual(self.stale_groups(), MASTERS)
        self.set_spec("spec.kubernetesVersion=1.12.10")
        self.kops(APPLY, version="1.12.3")
        self.assertEqual(
            launched(), ("Manager", "3.2.24", True, "etcd3", "kopeio/etcd-manager:3.0.20190801")
        )
        self.kops("update cluster", says="No changes need to be applied", version="1.12.3")

    def test_a_pin_holds_etcd_back_until_it_is_unset(self):
        self.create_lab("1.22.6", "1.21.4")
        self.set_spec("spec.etcdClusters[*].version=3.4.13")
        self.set_spec("spec.kubernetesVersion=1.22.4")
        self.kops(APPLY)
        self.assertEqual(self.wanted_etcd(), "3.4.13")
        self.kops(
            "edit cluster --unset spec.etcdClusters[*].version",
            KOPS_FEATURE_FLAGS="SpecOverrideFlag",
        )
        self.kops(APPLY)
        self.assertEqual(self.wanted_etcd(), "3.5.3")

    def test_an_image_override_needs_force_in_old_releases(self):
        self.create_lab("1.14.1", "1.13.5")
        self.set_spec(f"{ETCD}.manager.image=kopeio/etcd-manager:3.0.20200428")
        self.kops(APPLY)
        self.assertEqual(self.stale_groups(), [])
        self.kops("rolling-update cluster --yes --force --cloudonly --instance-group-roles=Master")
        self.assertIn("20200428", self.instances(MASTERS[0])[0]["launch"]["etcd"][0]["image"])

    def test_update_refuses_what_is_too_old_or_too_new(self):
        self.create_lab("1.22.2", "1.21.4")
        self.kops(APPLY, 1, "kops version older than last used", "1.21.5")
        self.kops(APPLY, 1, "kubernetes upgrade is required", "1.36.2")
        self.kops(f"{APPLY} --allow-kops-downgrade", version="1.21.5")
        self.set_spec("spec.kubernetesVersion=1.23.0")
        self.kops(APPLY, 1, "kops upgrade is required")

    def test_replace_drops_unknown_keys_and_creates_only_by_force(self):
        self.version = "1.12.3"
        self.write("c.yaml", cluster_document("1.12.3", kubernetesVerison="1.12.10"))
        self.kops("replace -f c.yaml", 1, "try adding --force")
        self.kops("get cluster", 1, "no clusters found")
        self.kops("replace -f c.yaml --force")
        self.assertNotIn("1.12.10", self.kops("get cluster -o yaml").stdout)
        self.kops("get cluster --state s3://other", 1, "no clusters found")

    def test_replace_refuses_a_bad_file(self):
        self.version = "1.22.2"
        self.kops("replace -f absent.yaml", 1, "error reading file")
        mistyped = yaml.dump(cluster_document("1.22.2", kubernetesVersion=1.2))
        for text in ("a: [", "- 1", mistyped):
            (self.lab / "bad.yaml").write_text(text)
            self.kops("replace --force -f bad.yaml", 1, "error parsing file")

    def test_a_template_is_filled_in_and_a_missing_key_fails(self):
        self.version = "1.12.3"
        (self.lab / "t.yaml").write_text(
            "z: {{ .etcd.version }}\nname: '{{.clusterName}}'\n---\nb: 1\n"
        )
        self.write("v.yaml", {"etcd": {"version": "3.2.24"}})
        line = "toolbox template --template t.yaml"
        self.kops(f"{line} --values v.yaml", says="z: 3.2.24\nname: ''\n")
        self.kops(
            f"{line} --values v.yaml --name n.k8s.local --format-yaml",
            says="name: n.k8s.local\nz: 3.2.24\n---\nb: 1\n",
        )
        self.kops(line, 1, 'map has no entry for key "etcd"')

    def test_update_by_role_leaves_the_other_groups(self):
        self.create_lab("1.36.2", "1.34.1")
        self.set_spec("spec.kubernetesVersion=1.35.1")
        self.kops(f"{APPLY} --instance-group-roles=control-plane,apiserver")
        self.assertEqual(self.stale_groups(), MASTERS)


class Access(LabTest):
    def test_update_leaves_the_kubeconfig_without_credentials(self):
        self.create_lab("1.21.2", "1.21.4")
        self.kops(APPLY)
        self.kops("validate cluster")
        self.kops("update cluster --yes")
        self.kops("validate cluster", 1, "Unauthorized")
        self.kops("rolling-update cluster", 1, "Unauthorized")
        self.kops("rolling-update cluster --cloudonly")
        self.kops("validate cluster --name lab.k8s.local", version="1.36.2", KUBECONFIG="absent")

    def test_validation_flaps_once_after_an_outage(self):
        def exits():
            return [self.kops("validate cluster -o json", None).exit for _ in range(4)]

        self.create_lab("1.12.3", "1.11.9")
        for expected in ([0, 0, 0, 0], [0, 2, 0, 0]):  # The first start is no outage.
            self.set_health(api_up=False)
            self.assertEqual(exits(), [1, 1, 1, 1])
            self.set_health()
            self.assertEqual(exits(), expected)

    def test_validation_names_missing_and_unjoined_instances(self):
        self.create_lab("1.22.2", "1.21.4")
        self.remove(self.instances(MASTERS[0])[0]["id"])
        (self.lab / f"cloud/status/{self.instances('nodes')[0]['id']}.json").unlink()
        report = json.loads(self.kops("validate cluster -o json", 1).stdout)
        self.assertEqual(
            [failure["type"] for failure in report["failures"]], ["InstanceGroup", "Machine"]
        )

    def test_an_old_wait_outlasts_its_deadline_on_an_unhealthy_cluster(self):
        self.create_lab("1.17.2", "1.17.0")
        self.set_health(unready="nodes")
        self.now = 590
        with self.assertRaisesRegex(AssertionError, "it waits for ever"):
            self.kops("validate cluster --wait 1s", None)


class Rolls(LabTest):
    def test_bastions_go_first_and_nodes_last(self):
        self.create_lab(
            "1.12.3", "1.11.9", group_document("lab.k8s.local", "zbastions", "Bastion", 1)
        )
        orders = set()
        for _ in range(15):
            self.terminated = []
            self.kops("rolling-update cluster --yes --force --cloudonly")
            self.assertEqual(
                [self.terminated[0], *self.terminated[4:]], ["zbastions", "nodes", "nodes"]
            )
            orders.add(tuple(self.terminated[1:4]))
        # All alike by chance: once in 6**14.
        self.assertGreater(len(orders), 1)

    def test_a_master_that_stays_unready_stops_the_roll(self):
        self.create_lab("1.21.5", "1.21.4")
        self.boots_ready = False
        self.kops(
            "rolling-update cluster --yes --force --validation-timeout 5s",
            1,
            "master not healthy after update",
        )
        self.assertEqual(self.terminated, MASTERS[:1])
        self.assertGreaterEqual(self.now, 5)

    def test_from_1_16_an_unhealthy_cluster_loses_no_instance(self):
        self.create_lab("1.17.2", "1.17.0")
        self.set_health(unready="nodes")
        self.kops("rolling-update cluster --yes --force", 1, "did not pass validation")
        self.assertEqual(self.terminated, [])

    def test_declining_to_continue_is_exit_3(self):
        self.create_lab("1.22.2", "1.21.4")
        self.stdin = "n\n"
        self.kops("rolling-update cluster --yes --force --interactive", 3)
        self.assertEqual(self.terminated, MASTERS[:1])

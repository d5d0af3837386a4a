"""The Terraform stand-in, on what the kops stand-in renders."""

from fake_lab import MASTERS, LabTest

RENDER = "update cluster --target=terraform --out=tf --create-kube-config=false"
MASTER_A = "master-us-east-1a-masters-lab-k8s-local"


class Terraform(LabTest):
    def render(self, version, old, new):
        self.create_lab(version, old)
        self.set_spec(f"spec.kubernetesVersion={new}")
        self.kops(RENDER, says="Terraform output has been placed into tf")
        self.terraform("-chdir=tf plan", 1, "Inconsistent dependency lock file")
        self.terraform("-chdir=tf apply -auto-approve", 1, "Inconsistent dependency lock file")
        self.terraform("-chdir=tf init -input=false -no-color")
        return (self.lab / "tf/kubernetes.tf").read_text()

    def test_an_old_render_arms_etcd_but_changes_no_group(self):
        text = self.render("1.14.1", "1.13.5", "1.14.1")
        self.assertIn(f'resource "aws_launch_configuration" "{MASTER_A}"', text)
        self.assertNotIn("aws_s3", text)
        self.assertEqual((self.wanted_etcd(), self.stale_groups()), ("3.3.10", []))
        self.terraform("-chdir=tf plan -detailed-exitcode -out=plan", 2)
        self.terraform("-chdir=tf apply -input=false plan")
        self.assertEqual(self.stale_groups(), [*MASTERS, "nodes"])
        self.terraform("-chdir=tf plan -detailed-exitcode", 0, "No changes.")

    def test_a_new_render_leaves_the_state_store_to_apply(self):
        text = self.render("1.22.2", "1.21.4", "1.22.4")
        for name in (
            "etcd-cluster-spec-main",
            "manifests-etcdmanager-main",
            "nodeupconfig-nodes",
            "cluster-completed-spec",
        ):
            self.assertIn(f'resource "aws_s3_bucket_object" "{name}"', text)
        self.assertEqual(self.wanted_etcd(), "3.4.13")
        self.kops("get cluster --full -o yaml", says="kubernetesVersion: 1.21.4")
        self.terraform("-chdir=tf apply -auto-approve")
        self.assertEqual(self.wanted_etcd(), "3.5.0")
        self.kops("update cluster", says="No changes need to be applied")

    def test_going_back_to_an_older_kops_plans_deletions(self):
        self.render("1.22.2", "1.21.4", "1.21.5")
        self.terraform("-chdir=tf apply -auto-approve")
        self.kops(f"{RENDER} --allow-kops-downgrade", version="1.21.5")
        self.terraform("-chdir=tf plan", says="etcd-cluster-spec-main will be destroyed")

    def test_a_targeted_group_brings_its_template_but_not_its_configuration(self):
        self.render("1.36.2", "1.34.1", "1.35.1")
        self.terraform(
            "-chdir=tf state list",
            says="aws_s3_object.manifests-etcdmanager-main-master-us-east-1a\n",
        )
        self.terraform(
            "-chdir=tf apply -auto-approve -target=aws_autoscaling_group.typo", says="0 changed"
        )
        self.terraform(
            f"-chdir=tf apply -auto-approve -target aws_autoscaling_group.{MASTER_A}",
            says="2 changed",
        )
        self.assertEqual(self.stale_groups(), MASTERS[:1])
        self.kops(
            "rolling-update cluster --yes --validation-timeout=2s", 1, "has not yet joined cluster"
        )
        configurations = (
            f"-target=aws_s3_object.nodeupconfig-{group}" for group in (MASTERS[0], "nodes")
        )
        self.terraform(f"-chdir=tf apply -auto-approve {' '.join(configurations)}")
        self.kops("validate cluster")

    def test_it_refuses_a_prompt_a_stale_plan_and_bad_arguments(self):
        self.render("1.22.2", "1.21.4", "1.22.4")
        self.terraform("-chdir=tf apply", 1, "does not prompt")
        self.terraform("-chdir=tf plan -out=all")
        self.terraform("-chdir=tf apply all -no-color", 1, "Too many command line arguments")
        self.terraform("-chdir=tf plan -auto-approve", 1, "flag provided but not defined")
        self.terraform("-chdir=tf apply absent", 1, "Failed to load")
        self.terraform("plan", 1, "No configuration files")
        self.assertEqual(self.stale_groups(), [])
        self.terraform(f"-chdir=tf apply -auto-approve -target=aws_autoscaling_group.{MASTER_A}")
        self.terraform("-chdir=tf apply all", 1, "Saved plan is stale")

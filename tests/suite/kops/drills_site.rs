//! What the drills do at a site: the naive commands, `diagnose` and `recover`.

use serde_json::Value;

use super::site::Site;
use crate::support::{Invocation, KOPS_CLUSTER, Outcome, wait_for};

impl Site {
    /// `etcd.` stands for every etcd cluster's part of the spec.
    pub fn naively_applies(&self, kops: &str, settings: &str) {
        let settings = settings.replace("etcd.", "cluster.spec.etcdClusters[*].");
        self.lab.kops(kops, &format!("set cluster {settings}"));
        self.lab.kops(kops, "update cluster --yes");
    }

    pub fn naively_rolls(&self, kops: &str, group: &str) {
        let old = self.lab.instance(group).id;
        let roll = "rolling-update cluster --cloudonly --master-interval 1s --yes";
        self.lab
            .kops(kops, &format!("{roll} --instance-group {group}"));
        wait_for("the master is another", || {
            (self.lab.instance(group).id != old)
                .then_some(())
                .ok_or(&old)
        });
    }

    pub fn diagnosis(&self) -> Value {
        let diagnose = self.operator.command(["diagnose", "--json", "--cluster"]);
        diagnose
            .arg(&self.cluster_file)
            .output()
            .expect_exit(0)
            .json()
    }

    /// Waits until `cause` is the first finding, and gives it.
    #[track_caller]
    pub fn is_diagnosed_with(&self, cause: &str) -> Value {
        wait_for(&format!("the first finding is {cause}"), || {
            let diagnosis = self.diagnosis();
            let first = diagnosis["findings"][0].clone();
            (first["cause"] == cause && first["standing"] == "active")
                .then_some(first)
                .ok_or(format!("{diagnosis:#}"))
        })
    }

    pub fn recover(&self) -> Invocation {
        let recover = self.operator.recover(&self.cluster_file);
        recover.args(["--set", "soak=1s", "--set", "patience=2m"])
    }

    pub fn recover_by(&self, recovery: &str) -> Invocation {
        self.recover().args(["--allow-recovery", recovery])
    }

    pub fn recover_at_a_loss_by(&self, recovery: &str) -> Invocation {
        self.recover_by(recovery)
            .args(["--confirm-cluster", KOPS_CLUSTER])
    }

    /// The repair ends well, no key is lost, and nothing is left to find.
    #[track_caller]
    pub fn is_repaired_by(&self, repair: Invocation) -> Outcome {
        let outcome = repair.output().expect_exit(0);
        assert!(!self.lab.assert_keys().contains("stale"), "{outcome}");
        let diagnosis = self.diagnosis();
        assert_eq!(diagnosis["findings"], Value::Array(vec![]), "{diagnosis:#}");
        outcome
    }
}

pub fn open_recoveries(finding: &Value) -> Vec<&str> {
    let all = finding["recoveries"].as_array().unwrap().iter();
    let open = all.filter(|it| it["available"] == true);
    open.map(|it| it["name"].as_str().unwrap()).collect()
}

//! The worst night and the rest of a cluster's life: lost quorum, other hosts and another CA.

mod authority;
mod backups;
mod members;
mod rebuild;

pub use authority::new_ca;

use crate::scene::Scene;
use crate::support::{Invocation, Lab, Traffic};

fn scene(arguments: &str) -> Scene {
    Scene::in_lab(Lab::up_with(&Vec::from_iter(arguments.split_whitespace())))
}

impl Scene {
    /// `recover` with these `NAME=VALUE` inputs, and with leave to take `recovery` at any loss.
    fn recover_by(&self, recovery: &str, inputs: &[&str]) -> Invocation {
        let recover = self.operator.recover(&self.cluster_file);
        recover
            .args(inputs.iter().map(|it| format!("--set={it}")))
            .args(["--allow-recovery", recovery, "--confirm-cluster", "lab"])
    }

    /// The names on the member list of `main`, as the member on `host` has it. A learner has a `?`.
    fn listed(&self, host: &str) -> String {
        let list =
            crate::support::stdout_of(self.lab.etcd().etcdctl(host).args(["member", "list"]));
        let name = |line: &str| {
            let fields = Vec::from_iter(line.split(", "));
            format!(
                "{}{}",
                fields[2],
                if fields[5] == "true" { "?" } else { "" }
            )
        };
        let mut names = Vec::from_iter(list.lines().map(name));
        names.sort();
        names.join(" ")
    }
}

fn assert_none_lost(writers: Traffic) {
    let writes = writers.finish();
    assert!(writes.acknowledged > 0 && writes.lost == 0, "{writes:?}");
}

//! 3.4 to 3.5 on a small database, each time in a new lab.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::measure::{race, seconds};
use crate::support::{Lab, NEW_RELEASE, wait_until};
use crate::{Bench, DISTANT, ansible};

const PLAYBOOK: &str = include_str!("upgrade.yaml");

pub fn nearby(bench: &Bench) {
    race(
        bench,
        "3.4 to 3.5",
        [
            ("rollwright", &|| {
                in_new_lab(|lab| runbook(bench, &lab.cluster_file))
            }),
            ("bare commands, without SSH", &|| in_new_lab(bare)),
            ("Ansible", &|| {
                in_new_lab(|lab| ansible::play(lab, &lab.ssh_config, PLAYBOOK))
            }),
        ],
    );
}

pub fn distant(bench: &Bench) {
    let ours = |lab: &Lab| runbook(bench, &lab.distant_by(DISTANT).cluster_file);
    let theirs = |lab: &Lab| ansible::play(lab, &lab.distant_by(DISTANT).ssh_config, PLAYBOOK);
    race(
        bench,
        "3.4 to 3.5, with round trips of 100 ms",
        [
            ("rollwright", &|| in_new_lab(ours)),
            ("Ansible", &|| in_new_lab(theirs)),
        ],
    );
}

fn in_new_lab(upgrade: impl Fn(&Lab) -> f64) -> f64 {
    let lab = Lab::up();
    let etcd = lab.etcd();
    (0..100).for_each(|key| etcd.put(&format!("key-{key}"), &"x".repeat(1000)));
    wait_until("the cluster version is 3.4", || {
        etcd.cluster_version() == "3.4"
    });
    let took = upgrade(&lab);
    assert_eq!(etcd.versions(), [NEW_RELEASE; 3]);
    assert_eq!(etcd.cluster_version(), "3.5");
    took
}

fn runbook(bench: &Bench, cluster_file: &Path) -> f64 {
    seconds(
        &mut bench.operator().upgrade(cluster_file).into_command(),
        0,
    )
}

/// The leader goes last here too, and each member serves before the next stops.
fn bare(lab: &Lab) -> f64 {
    let etcd = lab.etcd();
    let hosts = [etcd.followers(), vec![etcd.leader()]].concat();
    let eagerly = |is_done: &dyn Fn() -> bool| {
        let began = Instant::now();
        while !is_done() {
            assert!(began.elapsed().as_secs() < 60);
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    let began = Instant::now();
    for host in &hosts {
        for words in [&["stop"][..], &["install", NEW_RELEASE], &["start"]] {
            seconds(Command::new(&lab.member(host).files.service).args(words), 0);
        }
        eagerly(&|| etcd.is_serving(host));
    }
    eagerly(&|| etcd.cluster_version() == "3.5");
    began.elapsed().as_secs_f64()
}

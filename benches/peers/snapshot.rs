//! The transfer and hash check of a large snapshot.

use std::cell::Cell;

use crate::Bench;
use crate::measure::{race, seconds, seconds_and_memory};
use crate::support::Lab;

const RUNBOOK: &str =
    "schema: 1\nname: save\nsteps: [{ id: save, etcd: snapshot, with: { trial_restore: never } }]";

pub fn beside_etcdctl(bench: &Bench) {
    let lab = Lab::up_with(&["--hosts", "1"]);
    let etcd = lab.etcd();
    let value: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(1 << 20)
        .collect();
    (0..1024).for_each(|key| etcd.put(&format!("key-{key}"), &value));

    let peak = Cell::new(0.0_f64);
    let ours = || {
        let operator = bench.operator();
        let run = operator.run(operator.write("save.yaml", RUNBOOK), &lab.cluster_file);
        let (took, memory) = seconds_and_memory(&run.into_command(), 0);
        peak.set(peak.get().max(memory));
        took
    };
    let theirs = || {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("snapshot.db");
        let mut save = etcd.etcdctl("a");
        let took = seconds(
            save.args(["--command-timeout=10m", "snapshot", "save"])
                .arg(&file),
            0,
        );
        assert!(file.metadata().unwrap().len() >= 1 << 30);
        took
    };
    race(
        bench,
        "A snapshot of 1 GiB",
        [("rollwright", &ours), ("etcdctl, without SSH", &theirs)],
    );
    println!("  rollwright's peak memory is {:.0} MiB", peak.get());
}

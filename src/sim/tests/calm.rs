//! Without faults, every workload ends as it should, and as its plan has said.

use std::collections::BTreeSet;

use super::{assert_none, complaint, setting, side_by_side};
use crate::library::{Kind, Libraries};
use crate::sim::case::Case;
use crate::sim::invocation::runbook;
use crate::sim::workloads;

#[test]
fn every_workload_follows_its_plan_on_every_size() {
    let all = workloads::all();
    let cases = Vec::from_iter(
        all.iter()
            .flat_map(|it| it.sizes().into_iter().map(|size| Case::calm(it, size))),
    );
    assert_none(side_by_side(cases.len(), |number| {
        let (case, report) = (&cases[number], cases[number].run());
        if setting::<String>("SIMULATE_STORY").is_some_and(|it| case.to_string().contains(&it)) {
            println!("{case}\n{}", report.story());
        }
        let taken = report.recoveries.last().map(String::as_str);
        let other = (taken != case.workload.takes)
            .then(|| format!("{case} has taken the recovery {taken:?}"));
        complaint(case, &report).or(other)
    }));
}

#[test]
fn the_workloads_cover_every_bundled_etcd_runbook_and_its_recoveries() {
    let all = workloads::all();
    let is_for_etcd = |name: &String| !name.starts_with("kops-") && !name.starts_with("kubeadm-");
    let bundled = BTreeSet::from_iter(
        Libraries::default()
            .names(Kind::Runbook)
            .into_iter()
            .filter(is_for_etcd),
    );
    let simulated = BTreeSet::from_iter(all.iter().map(|it| it.runbook.to_owned()));
    assert_eq!(
        Vec::from_iter(bundled.difference(&simulated)),
        Vec::<&String>::new()
    );

    let taken = BTreeSet::from_iter(all.iter().filter_map(|it| it.takes));
    for name in bundled {
        for (name, recovery) in runbook(&name).offered_recoveries() {
            let needs_kops = recovery.body.source.text.contains("kops");
            assert!(
                needs_kops || taken.contains(name),
                "no workload takes `{name}`"
            );
        }
    }
}

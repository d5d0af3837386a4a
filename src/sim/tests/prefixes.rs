//! A run that is killed after any record of its journal can be resumed to its end.

use std::time::Duration;

use super::{assert_none, complaint, setting, side_by_side};

use crate::sim::case::Case;
use crate::sim::faults::{Fault, Planned, When};
use crate::sim::machine::Tail;
use crate::sim::workloads;

fn killed_after(calm: &Case, record: usize) -> Case {
    let kill = Planned {
        when: When::AfterRecord(record, Duration::ZERO),
        fault: Fault::Kill(Tail::Kept),
    };
    Case {
        faults: vec![kill],
        ..calm.clone()
    }
}

#[test]
fn every_workload_resumes_from_every_prefix_of_its_journal() {
    let stride: usize = setting("SIMULATE_STRIDE").unwrap_or(61);
    let mut calm = Vec::from_iter(
        workloads::all()
            .iter()
            .flat_map(|it| it.sizes().into_iter().map(|size| Case::calm(it, size))),
    );
    calm.retain(|it| it.workload.can_finish());
    calm.retain(|it| stride == 1 || (it.size.members(), it.size.etcds) == (3, 1));
    // A case without any fault makes a plan first, which shifts its timing and so its records.
    let lengths = side_by_side(calm.len(), |number| {
        killed_after(&calm[number], usize::MAX).run().records
    });
    let prefixes = calm
        .iter()
        .zip(lengths)
        .flat_map(|(case, records)| (1..=records).map(move |it| (case, it)));
    let prefixes = Vec::from_iter(prefixes.step_by(stride));
    println!("{} prefixes of {} journals", prefixes.len(), calm.len());
    assert_none(side_by_side(prefixes.len(), |number| {
        let (calm, record) = prefixes[number];
        let case = killed_after(calm, record);
        let report = case.run();
        assert_eq!(report.struck.len(), 1, "{case} was not killed");
        if setting::<String>("SIMULATE_STORY")
            .is_some_and(|it| format!("{case} at {record}.").contains(&it))
        {
            println!("{}", report.story());
        }
        complaint(&case, &report).map(|it| format!("{it} (after record {record})"))
    }));
}

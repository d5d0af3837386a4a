//! Seeded cases under faults.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use super::{assert_none, complaint, setting, side_by_side};
use crate::sim::case::Case;
use crate::sim::workloads::{self, Workload};
use crate::sim::world::Size;

fn case_of(seed: u64) -> Case {
    case_among(usize::MAX, seed)
}

/// A seed gives the same case for as long as it chooses among the same first workloads.
fn case_among(count: usize, seed: u64) -> Case {
    static WORKLOADS: LazyLock<Vec<Workload>> = LazyLock::new(workloads::all);
    static RECORDS: LazyLock<Mutex<HashMap<(&str, Size), usize>>> = LazyLock::new(Mutex::default);
    Case::of_seed(
        seed,
        &WORKLOADS[..count.min(WORKLOADS.len())],
        |workload, size| {
            let known = RECORDS.lock().unwrap().get(&(workload.name, size)).copied();
            let records = known.unwrap_or_else(|| Case::calm(workload, size).run().records);
            RECORDS
                .lock()
                .unwrap()
                .insert((workload.name, size), records);
            records
        },
    )
}

#[test]
fn no_promise_is_broken_under_faults() {
    let (first, count) = (
        setting("SIMULATE_FIRST").unwrap_or(0),
        setting("SIMULATE_COUNT").unwrap_or(40),
    );
    let (is_broken, stops_early) = (
        AtomicBool::new(false),
        setting::<u8>("SIMULATE_UNTIL_BROKEN").is_some(),
    );
    let results = side_by_side(count, |number| {
        if stops_early && is_broken.load(Ordering::Relaxed) {
            return Default::default();
        }
        let case = case_of(first + number as u64);
        let report = case.run();
        is_broken.fetch_or(!report.breaches.is_empty(), Ordering::Relaxed);
        if count == 1 {
            println!("{case:#?}\n{}", report.story());
        }
        let ended = report
            .outcome
            .map_or("killed once it was closed".to_owned(), |it| it.to_string());
        let mut tags = vec![format!(
            "ended: {ended}{}",
            if report.has_started_anew {
                ", in a new run"
            } else {
                ""
            }
        )];
        tags.extend(report.struck.iter().map(|it| format!("fault: {it:?}")));
        tags.extend(report.recoveries.iter().map(|it| format!("recovery: {it}")));
        (complaint(&case, &report), tags)
    });
    let mut counts = BTreeMap::<String, usize>::new();
    for tag in results.iter().flat_map(|(_, tags)| tags) {
        *counts.entry(tag.clone()).or_default() += 1;
    }
    counts
        .iter()
        .for_each(|(what, count)| println!("{count:8} {what}"));
    assert_none(results.into_iter().map(|(complaint, ..)| complaint));
}

#[test]
fn the_seeds_that_have_found_a_fault_in_the_engine_find_none() {
    let seeds = [
        3935, 4158, 4342, 8216, 8452, 10143, 11718, 13727, 18318, 26862, 28162, 30086, 45582, 59147,
    ];
    let among_the_first = seeds.map(|seed| (workloads::first().len(), seed));
    let among_more = [
        831, 1769, 1943, 2163, 3199, 4932, 5009, 5832, 9302, 12002, 13083, 17040, 19724, 41482,
        47571,
    ]
    .map(|seed| (59, seed));
    let cases = [&among_the_first[..], &among_more].concat();
    assert_none(side_by_side(cases.len(), |number| {
        let case = case_among(cases[number].0, cases[number].1);
        complaint(&case, &case.run())
    }));
}

#[test]
fn a_seed_replays_to_the_same_journal() {
    // A record's checksum covers the name of the working directory, which is another each time.
    let journal = |case: &Case| {
        Vec::from_iter(
            case.run()
                .journal
                .lines()
                .map(|it| it.split(",\"crc\":").next().unwrap().to_owned()),
        )
    };
    let replays = side_by_side(setting("SIMULATE_REPLAYS").unwrap_or(5), |seed| {
        let case = case_of(seed as u64);
        let (first, second) = (journal(&case), journal(&case));
        let differing = first
            .iter()
            .zip(&second)
            .find(|(first, second)| first != second);
        let difference = (first != second).then(|| format!("{case} differs: {differing:?}"));
        (first.len(), difference)
    });
    let (lengths, differences): (Vec<_>, Vec<_>) = replays.into_iter().unzip();
    // An early kill leaves a journal of one record, so only the sum shows that something was compared.
    assert!(lengths.iter().sum::<usize>() > 10 * lengths.len());
    assert_none(differences);
}

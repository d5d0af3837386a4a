//! Where the data of a cluster that does not serve still is, and which copy is the newest. Pure.

use std::cmp::Reverse;

use super::offer::RecoveryOption;
use crate::model::time::{age, between};
use crate::model::{ClusterId, DataCopy, Failed, HostName, KnownSnapshot};
use crate::runbook::{Action, EtcdOp};

/// The rest are for `rollwright snapshots` to show.
const MOST_SNAPSHOTS: usize = 5;

/// A survivor goes before a snapshot of the same revision, since its log may have more. An earlier
/// cluster of the same name may have had any revision, so the snapshots of this one go first.
pub fn newest_first(
    survivors: &[(HostName, i64)],
    mut snapshots: Vec<&KnownSnapshot>,
    cluster: Option<ClusterId>,
) -> Vec<DataCopy> {
    let is_another = |it: &KnownSnapshot| cluster.is_some_and(|id| id != it.origin.cluster_id);
    snapshots.sort_by_key(|it| {
        (
            is_another(it),
            Reverse((it.origin.revision, it.origin.taken_at)),
        )
    });
    let snapshots = snapshots.into_iter().take(MOST_SNAPSHOTS).map(|it| {
        let copy = DataCopy::Snapshot {
            path: it.path.display().to_string(),
            revision: it.origin.revision,
            taken_at: it.origin.taken_at,
        };
        (is_another(it), copy)
    });
    let survivors = survivors.iter().cloned();
    let survivors =
        survivors.map(|(host, revision)| (false, DataCopy::Survivor { host, revision }));
    let mut all = Vec::from_iter(survivors.chain(snapshots));
    all.sort_by_key(|(is_another, it)| (*is_another, Reverse(it.revision())));
    all.into_iter().map(|(_, it)| it).collect()
}

/// A line for each.
pub fn in_words(failed: &Failed, now: jiff::Timestamp) -> Vec<String> {
    let count = failed.copies.len();
    let each = failed.copies.iter().enumerate().map(|(index, copy)| {
        let what = match copy {
            DataCopy::Survivor { host, revision } => {
                format!("the member on {host}, at revision {revision} or later")
            }
            DataCopy::Snapshot {
                path,
                revision,
                taken_at,
            } => {
                format!(
                    "the snapshot {path}, at revision {revision}, {} old",
                    age(between(*taken_at, now))
                )
            }
        };
        format!("copy {} of {count}, newest data first: {what}", index + 1)
    });
    each.collect()
}

/// Among the open recoveries that restore, the one with the newest data takes the first of their places.
pub fn put_newest_first(options: &mut [RecoveryOption<'_>], failed: &Failed) {
    let restores = |it: &RecoveryOption<'_>| it.offer.available && !it.needs.restores.is_empty();
    let places = Vec::from_iter((0..options.len()).filter(|it| restores(&options[*it])));
    for (rank, place) in places.iter().enumerate() {
        let newest = places[rank..]
            .iter()
            .min_by_key(|it| Reverse(revision_of(&options[**it], failed)));
        options.swap(*place, *newest.unwrap_or(place));
    }
}

fn revision_of(option: &RecoveryOption<'_>, failed: &Failed) -> Option<(i64, bool)> {
    let steps = option.candidate.recovery.body.all_steps();
    let salvages = steps.iter().any(|it| {
        matches!(&it.action, Action::Etcd(it) if matches!(it.op, EtcdOp::Snapshot { without_quorum: true, .. }))
    });
    let survivor = failed.copies.iter().find(|it| it.host().is_some());
    let revision = if salvages {
        survivor.map(DataCopy::revision)
    } else {
        option.revision
    };
    Some((revision?, salvages))
}

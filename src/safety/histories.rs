//! Whether two members have one history, where neither can be asked for the other's revision.

use std::collections::BTreeMap;

use crate::model::{
    Change, ClusterView, DataDirectory, DataMark, Database, HostName, KeyRevision, majority,
};

/// What has become of a stopped member's change on a member that serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It has that very entry, so the two have one history up to there.
    Held,
    /// It has a later write of that key, or the key's lease may have ended.
    Superseded,
    /// The key may have been deleted since, or may never have been there.
    Gone,
    /// It has another history.
    Contradicted,
}

/// `theirs` is the present entry for that key. The stopped member has reached `revision`.
pub fn fate(change: &Change, theirs: Option<&KeyRevision>, revision: i64) -> Fate {
    match (change, theirs) {
        (Change::Put(ours), Some(theirs)) if ours == theirs => Fate::Held,
        (_, Some(theirs)) if theirs.revision <= revision => Fate::Contradicted,
        (Change::Put(ours), Some(theirs)) if ours.created == theirs.created => Fate::Superseded,
        (_, Some(theirs)) if theirs.created <= revision => Fate::Contradicted,
        (Change::Put(ours), _) if !ours.has_lease => Fate::Gone,
        _ => Fate::Superseded,
    }
}

/// For a cluster of which no member serves: whether the members without data could elect one of
/// themselves, which would overwrite the others' data.
pub fn is_mostly_empty(
    view: &ClusterView,
    directories: &BTreeMap<HostName, DataDirectory>,
) -> bool {
    let has_writes = view.members.iter().filter_map(|member| {
        let stored = directories.get(&member.host);
        let stored = stored.filter(|it| it.is_empty || it.database.is_some());
        let answered = member.status().map(|status| status.revision > 1);
        answered.or(stored.map(DataDirectory::has_writes))
    });
    let (written, unwritten): (Vec<_>, Vec<_>) = has_writes.partition(|it| *it);
    !written.is_empty() && unwritten.len() >= majority(view.members.len())
}

/// Whether two disks of one cluster began with different writes.
pub fn begin_differently(directories: &BTreeMap<HostName, DataDirectory>) -> bool {
    let stored = || {
        let each = directories.values();
        each.filter_map(|it| Some((it.ids?.0, it.database.as_ref()?)))
    };
    stored().any(|one| stored().any(|other| one.0 == other.0 && differ(one.1, other.1)))
}

/// Whether a disk that is at least as far on has another's `newest` write, and so all that came
/// before. `theirs` is what it has at that revision. A compaction can leave that unknown.
pub fn contains(longer: &Database, theirs: &[KeyRevision], newest: &KeyRevision) -> Option<bool> {
    let is_told =
        newest.revision > longer.compacted || theirs.iter().any(|it| it.key == newest.key);
    is_told.then(|| theirs.contains(newest))
}

/// Whether all the disks that have data share one of their oldest entries. Compactions may have
/// left none, so the opposite proves nothing.
pub fn have_one_origin(directories: &BTreeMap<HostName, DataDirectory>) -> bool {
    let oldest = || {
        let stored = directories.values().filter_map(|it| it.database.as_ref());
        stored.map(|it| &it.oldest).filter(|it| !it.is_empty())
    };
    oldest().all(|one| oldest().all(|other| one.iter().any(|it| other.contains(it))))
}

pub fn have_several_uids<'m>(marks: impl Iterator<Item = &'m DataMark>) -> bool {
    let mut uids = marks.filter_map(|it| it.kube_system_uid.as_ref());
    uids.next().is_some_and(|first| uids.any(|it| it != first))
}

/// Whether `host` has a UID of kube-system that no other member has, although they have one.
pub fn is_odd_one_out(host: &HostName, data: &[(HostName, DataMark)]) -> bool {
    let uids = |are_own: bool| {
        let marks = data.iter().filter(move |(on, _)| (on == host) == are_own);
        marks.filter_map(|(_, mark)| mark.kube_system_uid.as_ref())
    };
    uids(false).next().is_some() && uids(true).any(|own| uids(false).all(|theirs| theirs != own))
}

/// A revision is one transaction, so two histories differ if they give it nothing in common.
fn differ(one: &Database, other: &Database) -> bool {
    let at = |database: &Database, revision| -> Vec<Vec<u8>> {
        let entries = database.oldest.iter().filter(|it| it.revision == revision);
        entries.map(|it| it.key.clone()).collect()
    };
    one.oldest.iter().any(|ours| {
        let theirs = at(other, ours.revision);
        let has_other_value = |it: &KeyRevision| {
            (&it.key, it.revision) == (&ours.key, ours.revision) && it.checksum != ours.checksum
        };
        other.oldest.iter().any(has_other_value)
            || !theirs.is_empty() && !at(one, ours.revision).iter().any(|it| theirs.contains(it))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ClusterId;
    use crate::model::MemberId;
    use crate::model::sketch::{cluster, host};

    fn entry(key: &str, created: i64, revision: i64) -> KeyRevision {
        KeyRevision {
            key: key.into(),
            created,
            revision,
            checksum: 0,
            has_lease: false,
        }
    }

    #[test]
    fn only_the_same_entry_proves_a_history_and_an_older_one_disproves_it() {
        let put = Change::Put(entry("k", 5, 8));
        let leased = Change::Put(KeyRevision {
            has_lease: true,
            ..entry("k", 5, 8)
        });
        let deleted = Change::Deleted {
            key: "k".into(),
            revision: 8,
        };
        for (change, theirs, expected) in [
            (&put, Some((5, 8)), Fate::Held),
            (&put, Some((5, 20)), Fate::Superseded),
            (&put, Some((5, 6)), Fate::Contradicted),
            (&put, Some((7, 20)), Fate::Contradicted),
            (&put, Some((15, 20)), Fate::Gone),
            (&put, None, Fate::Gone),
            (&leased, None, Fate::Superseded),
            (&deleted, None, Fate::Superseded),
            (&deleted, Some((15, 20)), Fate::Superseded),
            (&deleted, Some((5, 20)), Fate::Contradicted),
        ] {
            let theirs = theirs.map(|(created, revision)| entry("k", created, revision));
            assert_eq!(fate(change, theirs.as_ref(), 10), expected, "{theirs:?}");
        }
    }

    #[test]
    fn a_uid_is_odd_only_beside_others_that_all_differ_from_it() {
        let is_odd = |uids: [&str; 3]| {
            let mark = |uid: &str| DataMark {
                kube_system_uid: Some(uid.to_owned()).filter(|it| !it.is_empty()),
                ..DataMark::default()
            };
            is_odd_one_out(
                &host(0),
                &Vec::from_iter((0..3).map(host).zip(uids.map(mark))),
            )
        };
        assert!(is_odd(["x", "y", "y"]) && is_odd(["x", "", "y"]));
        assert!(!is_odd(["x", "x", "y"]) && !is_odd(["x", "", ""]) && !is_odd(["", "y", "y"]));
    }

    #[test]
    fn stopped_members_are_at_odds_if_most_are_empty_or_their_first_writes_differ() {
        let at_odds = |first_keys: [&str; 3]| {
            let directory = |key: &str| DataDirectory {
                is_empty: key.is_empty(),
                ids: Some((ClusterId(1), MemberId(1))),
                database: (!key.is_empty()).then(|| Database {
                    last_write: 2,
                    oldest: vec![entry(key, 2, 2)],
                    ..Database::default()
                }),
                ..DataDirectory::default()
            };
            let directories = (0..3).map(host).zip(first_keys.map(directory));
            {
                let directories = directories.collect();
                is_mostly_empty(&cluster("d d d"), &directories) || begin_differently(&directories)
            }
        };
        assert!(!at_odds(["k", "k", "k"]) && !at_odds(["k", "k", ""]) && !at_odds(["", "", ""]));
        assert!(at_odds(["k", "", ""]) && at_odds(["k", "other", "other"]));
    }
}

//! Which members belong to a cluster that a restore has replaced. They can be the majority, as when two
//! lost hosts come back after a rebuild, so counting the members does not tell.

use std::collections::BTreeMap;

use crate::model::{ClusterId, ClusterView, DataDirectory, HostName};

/// `directories` has those of the members that serve too, since the note of a restore is read with them.
pub fn hosts(view: &ClusterView, directories: &BTreeMap<HostName, DataDirectory>) -> Vec<HostName> {
    let history = |host: &HostName| -> Option<(ClusterId, i64)> {
        let answered = view.member(host)?.status();
        answered.map(|it| (it.cluster_id, it.revision)).or_else(|| {
            let directory = directories.get(host)?;
            Some((directory.ids?.0, directory.database.as_ref()?.revision))
        })
    };
    let restored = view.members.iter().filter_map(|member| {
        let restored_at = directories.get(&member.host)?.restored_at?;
        let (cluster, revision) = history(&member.host)?;
        // One that neither serves nor has taken a write may be left of a restore that was given up.
        let is_in_use = revision > restored_at || revision == restored_at && member.is_serving();
        is_in_use.then_some((restored_at, cluster))
    });
    let Some((restored_at, successor)) = restored.max_by_key(|(revision, _)| *revision) else {
        return Vec::new();
    };
    // A host that took part in that restore has got another cluster since, and not before.
    let was_left_out = |host: &HostName| {
        let directory = directories.get(host);
        directory.is_some_and(|it| it.restored_at < Some(restored_at))
    };
    let is_older =
        |(cluster, revision)| cluster != successor && (2..restored_at).contains(&revision);
    let hosts = view.members.iter().map(|member| &member.host);
    hosts
        .filter(|host| was_left_out(host) && history(host).is_some_and(is_older))
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::{cluster, host, status_of};

    /// The first member serves in a cluster of its own, at revision 1000.
    fn superseded(notes: [Option<i64>; 3]) -> Vec<HostName> {
        let mut view = cluster("L h h");
        let first = status_of(&mut view, 0);
        (first.cluster_id, first.revision) = (ClusterId(99), 1000);
        for other in [1, 2] {
            status_of(&mut view, other).revision = 50;
        }
        let directories = notes.into_iter().enumerate().map(|(number, restored_at)| {
            let directory = DataDirectory {
                restored_at,
                ..DataDirectory::default()
            };
            (host(number), directory)
        });
        hosts(&view, &directories.collect())
    }

    #[test]
    fn a_majority_that_a_restore_has_left_out_is_superseded() {
        assert_eq!(superseded([Some(900), None, None]), [host(1), host(2)]);
        assert_eq!(
            superseded([Some(900), Some(40), Some(40)]),
            [host(1), host(2)]
        );
    }

    #[test]
    fn no_member_is_superseded_without_a_restore_that_explains_the_difference() {
        assert_eq!(superseded([None; 3]), []);
        assert_eq!(superseded([Some(2000), None, None]), []);
        assert_eq!(superseded([Some(30), None, None]), []);
        assert_eq!(superseded([Some(900); 3]), []);
    }
}

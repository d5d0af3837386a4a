//! Who goes next in a roll, and who takes over from a leader that is about to stop.

use crate::model::{ClusterState, ClusterView, HostName, MemberId};

/// The next turn's hosts. Asked afresh for each turn, because leadership moves.
///
/// A host whose member is already down goes first, as that costs nothing and may bring it back.
/// Leaders follow the other members, `last` follows even them, and hosts without members come last, `batch` at a time.
pub fn next_turn(
    cluster_state: &ClusterState,
    remaining: &[HostName],
    batch: usize,
    last: Option<&HostName>,
) -> Vec<HostName> {
    let rank = |host: &HostName| {
        let members: Vec<_> = cluster_state
            .members_on(std::slice::from_ref(host))
            .map(|(_, m)| m)
            .collect();
        let leads = members
            .iter()
            .filter(|m| m.status().is_some_and(|s| s.leads()))
            .count();
        (!members.is_empty()).then(|| {
            (
                !members.iter().all(|member| member.is_down()),
                last == Some(host),
                leads,
            )
        })
    };
    let with_members = remaining
        .iter()
        .filter_map(|host| Some((rank(host)?, host)));
    match with_members.min_by_key(|(rank, _)| *rank) {
        Some((_, host)) => vec![host.clone()],
        None => remaining.iter().take(batch).cloned().collect(),
    }
}

/// A voter that serves and stays. One that has had its turn is best: it will not stop again.
pub fn successor<'v>(
    view: &'v ClusterView,
    leaving: &[HostName],
    done: &[HostName],
) -> Option<(&'v HostName, MemberId)> {
    let staying = view
        .serving_voters()
        .filter(|(host, _)| !leaving.contains(host));
    let best = staying.max_by_key(|(host, status)| {
        (
            done.contains(host),
            status.version.clone(),
            status.raft_index,
        )
    });
    best.map(|(host, status)| (host, status.id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::{cluster, cluster_state, host};

    #[test]
    fn down_members_then_followers_then_leaders_then_workers() {
        let cluster_state = cluster_state(&["L h h d", "L L h d"]);
        let mut remaining: Vec<_> = (0..7).rev().map(host).collect();
        let mut turns = Vec::new();
        while !remaining.is_empty() {
            let turn = next_turn(&cluster_state, &remaining, 2, None);
            remaining.retain(|host| !turn.contains(host));
            turns.push(crate::model::text::joined(turn, ""));
        }
        assert_eq!(turns, ["d", "c", "b", "a", "gf", "e"]);
    }

    #[test]
    fn leadership_goes_to_a_live_voter_that_is_done() {
        let view = cluster("L h h d l");
        assert_eq!(
            successor(&view, &[host(0)], &[host(1), host(3), host(4)])
                .unwrap()
                .0,
            &host(1)
        );
        assert!(successor(&cluster("L d l"), &[host(0)], &[]).is_none());
    }
}

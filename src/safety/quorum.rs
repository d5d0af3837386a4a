//! The guard's arithmetic: may these members be taken away?
//!
//! Doubt always counts against the action. A member stays behind to carry the cluster only if it
//! has just served a linearizable read, and counts as already down only if that was proved.

use std::collections::BTreeSet;

use crate::model::text::joined;
use crate::model::{ClusterId, ClusterView, HostName, MemberId, MemberView, majority};

/// They are in order of severity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Safe,
    /// The cluster has one voter, so there is no way to restart it without an outage.
    SoleVoter,
    LosesQuorum(String),
}

/// For stopping, restarting or stalling the members on `hosts`, all at once.
pub fn stopping(view: &ClusterView, hosts: &[HostName]) -> Ruling {
    // Hosts that disagree about which cluster they are in are judged as each of those clusters.
    let mut clusters: BTreeSet<_> = view
        .answers()
        .map(|(_, status)| Some(status.cluster_id))
        .collect();
    if clusters.is_empty() {
        clusters.insert(None);
    }
    let rulings = clusters
        .into_iter()
        .map(|id| stopping_in(&only(view, id), view.members.len(), hosts));
    rulings.max().unwrap_or(Ruling::Safe)
}

fn only(view: &ClusterView, cluster: Option<ClusterId>) -> ClusterView {
    let belongs = |member: &&MemberView| {
        member
            .status()
            .is_none_or(|s| Some(s.cluster_id) == cluster)
    };
    ClusterView {
        members: view.members.iter().filter(belongs).cloned().collect(),
    }
}

fn stopping_in(view: &ClusterView, hosts_in_file: usize, hosts: &[HostName]) -> Ruling {
    let roster = view.roster();
    let is_voter = |id| roster.is_none_or(|roster| roster.iter().any(|e| e.id == id && !e.learner));
    let may_vote = |member: &&MemberView| {
        member
            .status()
            .is_none_or(|status| is_voter(status.id) || !status.learner && status.serving())
    };
    let taken: Vec<_> = view
        .members
        .iter()
        .filter(|m| hosts.contains(&m.host))
        .filter(may_vote)
        .collect();
    if taken.is_empty() {
        return Ruling::Safe;
    }
    let all_down = taken.iter().all(|member| member.is_down());
    let Some(roster) = roster else {
        return match (all_down, hosts_in_file) {
            (true, _) => Ruling::Safe,
            (false, 1) => Ruling::SoleVoter,
            (false, _) => Ruling::LosesQuorum(format!(
                "the member list cannot be read{}",
                ailing(view, |_| true)
            )),
        };
    };
    let voters = roster.iter().filter(|entry| !entry.learner).count();
    // By id: two entries may lead to one process, and a copied directory shares its donor's id.
    let taken_ids: Vec<_> = taken
        .iter()
        .filter_map(|member| Some(member.status()?.id))
        .collect();
    let left = serving_ids(view)
        .into_iter()
        .filter(|id| is_voter(*id) && !taken_ids.contains(id))
        .count();
    if left >= majority(voters) {
        return Ruling::Safe;
    }
    // A host that is down may have been a learner, or no member at all; assume so where possible.
    let others = view.members.len().max(roster.len()).saturating_sub(voters);
    let answering_others = view
        .answers()
        .filter(|(_, status)| !is_voter(status.id))
        .count();
    let down = view
        .members
        .iter()
        .filter(|member| member.is_down())
        .count();
    let voters_down = down.saturating_sub(others.saturating_sub(answering_others));
    let quorum_possible = voters.saturating_sub(voters_down) >= majority(voters);
    let quorum_seen = view.serving_voters().next().is_some();
    if !quorum_possible && !quorum_seen {
        return Ruling::Safe;
    }
    // Where a member serves although too many look down, one of those is not what it looks.
    if quorum_possible && all_down {
        return Ruling::Safe;
    }
    if voters == 1 {
        return Ruling::SoleVoter;
    }
    Ruling::LosesQuorum(shortfall(view, left, voters, |member| {
        !hosts.contains(&member.host)
    }))
}

/// For taking a member off the member list, which also shrinks the quorum.
pub fn removing(view: &ClusterView, id: MemberId) -> Ruling {
    let Some(roster) = view.roster() else {
        return Ruling::LosesQuorum("the member list cannot be read".to_owned());
    };
    let voters: Vec<_> = roster
        .iter()
        .filter(|entry| !entry.learner)
        .map(|entry| entry.id)
        .collect();
    if !voters.contains(&id) {
        return Ruling::Safe;
    }
    let left = serving_ids(view)
        .iter()
        .filter(|other| **other != id && voters.contains(other))
        .count();
    if left >= majority(voters.len() - 1) {
        return Ruling::Safe;
    }
    Ruling::LosesQuorum(shortfall(view, left, voters.len() - 1, |m| {
        m.status().is_none_or(|s| s.id != id)
    }))
}

/// A new voter counts towards the quorum at once, but cannot vote until it has started.
pub fn adding_voter(view: &ClusterView) -> Ruling {
    let voters = view
        .roster()
        .into_iter()
        .flatten()
        .filter(|entry| !entry.learner)
        .count()
        + 1;
    match serving_ids(view).len() {
        serving if serving >= majority(voters) => Ruling::Safe,
        serving => Ruling::LosesQuorum(shortfall(view, serving, voters, |_| true)),
    }
}

fn serving_ids(view: &ClusterView) -> BTreeSet<MemberId> {
    view.serving_voters().map(|(_, status)| status.id).collect()
}

fn shortfall(
    view: &ClusterView,
    left: usize,
    voters: usize,
    stays: impl Fn(&MemberView) -> bool,
) -> String {
    let needed = majority(voters);
    format!(
        "{left} of {voters} voters would be left serving, and quorum needs {needed}{}",
        ailing(view, stays)
    )
}

fn ailing(view: &ClusterView, stays: impl Fn(&MemberView) -> bool) -> String {
    let ailing = view
        .members
        .iter()
        .filter(|member| stays(member) && !member.is_serving());
    joined(
        ailing.filter_map(|member| Some(format!("; {}: {}", member.host, member.problem()?))),
        "",
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::sketch::{cluster, host, status_of};

    fn allows(words: &str, taken: &[usize]) -> bool {
        let hosts: Vec<_> = taken.iter().map(|index| host(*index)).collect();
        stopping(&cluster(words), &hosts) == Ruling::Safe
    }

    #[test]
    fn a_silent_member_is_neither_a_survivor_nor_already_down() {
        assert!(!allows("L h ?", &[1]));
        assert!(!allows("L ? ?", &[1]));
        assert!(!allows("? ? ?", &[1]));
        assert!(allows("L h ?", &[2]));
    }

    #[test]
    fn an_election_is_not_a_lost_quorum() {
        assert!(!allows("u u d", &[0]));
        assert!(allows("u d d", &[0]));
    }

    #[test]
    fn a_member_that_only_looks_down_is_kept() {
        assert!(!allows("L d d", &[1]));
    }

    #[test]
    fn a_learner_carries_nothing() {
        assert!(!allows("L h d l", &[1]));
        assert!(allows("L h d l", &[3]));
        assert_eq!(stopping(&cluster("L l"), &[host(0)]), Ruling::SoleVoter);
    }

    #[test]
    fn voters_that_the_cluster_file_omits_still_count() {
        let mut view = cluster("L h h h h");
        view.members.truncate(3);
        assert_ne!(stopping(&view, &[host(1)]), Ruling::Safe);
    }

    #[test]
    fn twins_and_strangers_are_not_survivors() {
        let mut twins = cluster("L h h");
        status_of(&mut twins, 2).id = MemberId(2);
        assert_ne!(stopping(&twins, &[host(0)]), Ruling::Safe);
        assert_ne!(stopping(&twins, &[host(2)]), Ruling::Safe);
        let mut strangers = cluster("L h h");
        status_of(&mut strangers, 2).cluster_id = ClusterId(8);
        assert_ne!(stopping(&strangers, &[host(1)]), Ruling::Safe);
    }

    #[test]
    fn removal_is_judged_by_the_smaller_cluster() {
        assert_eq!(removing(&cluster("L h d"), MemberId(3)), Ruling::Safe);
        assert_ne!(removing(&cluster("L h d"), MemberId(2)), Ruling::Safe);
        assert_eq!(removing(&cluster("L h"), MemberId(2)), Ruling::Safe);
        assert_ne!(removing(&cluster("L"), MemberId(1)), Ruling::Safe);
    }

    #[test]
    fn a_voter_that_has_not_started_can_cost_the_quorum() {
        assert_eq!(adding_voter(&cluster("L h")), Ruling::Safe);
        assert_ne!(adding_voter(&cluster("L")), Ruling::Safe);
        assert_ne!(adding_voter(&cluster("L h d")), Ruling::Safe);
    }

    #[derive(Clone, Copy, Debug)]
    struct Truth {
        learner: bool,
        up: bool,
        hidden: bool,
        taken: bool,
    }

    fn truths() -> impl Strategy<Value = Vec<Truth>> {
        let weighted = prop::bool::weighted;
        let member = (weighted(0.75), weighted(0.15), weighted(0.3));
        (1..=7usize, prop::collection::vec(member, 9), 0..=2usize).prop_map(
            |(voters, members, learners)| {
                let truth = |(index, (up, hidden, taken))| Truth {
                    learner: index >= voters,
                    up,
                    hidden,
                    taken,
                };
                members
                    .into_iter()
                    .enumerate()
                    .take(voters + learners)
                    .map(truth)
                    .collect()
            },
        )
    }

    /// The naive model: count heads, knowing everything.
    fn has_quorum(members: &[Truth], counts: impl Fn(&Truth) -> bool) -> bool {
        let (with, without): (Vec<&Truth>, Vec<&Truth>) = members
            .iter()
            .filter(|m| !m.learner)
            .partition(|m| counts(m));
        with.len() > without.len()
    }

    proptest! {
        #![proptest_config(crate::seeded(20_000))]
        #[test]
        fn agrees_with_counting_heads(members in truths()) {
            let before = has_quorum(&members, |m| m.up);
            let harmful = before && !has_quorum(&members, |m| m.up && !m.taken);
            let word = |m: &Truth| {
                let state = match (m.hidden, m.up, before) {
                    (true, ..) => "?",
                    (_, false, _) => "d",
                    (_, _, false) => "u",
                    _ => "h",
                };
                format!("{state}{}", if m.learner { "l" } else { "" })
            };
            let words = joined(members.iter().map(word), " ");
            let taken: Vec<_> = (0..members.len()).filter(|index| members[*index].taken).collect();
            let allowed = allows(&words, &taken);
            prop_assert!(!(allowed && harmful), "allowed {taken:?} of {words}");
            // With nothing hidden it refuses nothing else, unless it cannot tell who that is down votes.
            if members.iter().all(|m| !m.hidden && (m.up || !m.learner)) && members.iter().any(|m| m.up) {
                prop_assert_eq!(allowed, !harmful, "{:?} of {}", taken, words);
            }
        }
    }
}

//! The point of no return of a minor upgrade.
//!
//! Once every member has shown the new minor on its peer port, the leader raises the cluster
//! version, and the old binary refuses to start. It need not even have become healthy.

use crate::model::{ClusterView, HostName, MemberId, Minor};

/// Whether bringing the members on `hosts` to `goal` may close the way back.
pub fn is_next(view: &ClusterView, hosts: &[HostName], goal: Minor) -> bool {
    let concerned = view
        .members
        .iter()
        .filter(|member| hosts.contains(&member.host));
    let mut maybe_old = concerned.filter(|m| m.status().is_none_or(|s| s.version.minor() < goal));
    view.cluster_version().is_none_or(|version| version < goal)
        && maybe_old.next().is_some()
        && !held_back(view, hosts, goal)
}

/// The same for taking a member off the list, after which it holds nothing back either.
pub fn follows_removal(view: &ClusterView, id: MemberId, goal: Minor) -> bool {
    let seen = view.answers().find(|(_, status)| status.id == id);
    let hosts = Vec::from_iter(seen.map(|(host, _)| host.clone()));
    view.cluster_version().is_none_or(|version| version < goal)
        && seen.is_none_or(|(_, status)| status.version.minor() < goal)
        && !held_back(view, &hosts, goal)
}

/// It returns `None` while that cannot be told, which is the case from the last member's stop on.
pub fn passed(view: &ClusterView, goal: Minor) -> Option<bool> {
    let series = view
        .members
        .iter()
        .map(|it| Some(it.status()?.version.minor()));
    has_passed(
        goal,
        view.cluster_version(),
        series,
        held_back(view, &[], goal),
    )
}

/// This is the rule of [`passed`] for those that have no view, as the screen. `series` has what
/// each member is seen to run, and `is_held_back` says that a listed one runs less than `goal`.
pub fn has_passed(
    goal: Minor,
    cluster_version: Option<Minor>,
    mut series: impl Iterator<Item = Option<Minor>>,
    is_held_back: bool,
) -> Option<bool> {
    match cluster_version {
        Some(version) if version >= goal => Some(true),
        _ if series.all(|it| it >= Some(goal)) => Some(true),
        Some(_) if is_held_back => Some(false),
        _ => None,
    }
}

/// Only a listed member that is seen on the old minor is known to hold the cluster version back.
fn held_back(view: &ClusterView, apart_from: &[HostName], goal: Minor) -> bool {
    let listed = |id| {
        view.roster()
            .is_some_and(|roster| roster.iter().any(|entry| entry.id == id))
    };
    view.answers()
        .any(|(host, s)| !apart_from.contains(host) && s.version.minor() < goal && listed(s.id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::{cluster, host, status_of};

    const GOAL: Minor = Minor(3, 5);

    #[test]
    fn it_falls_on_the_last_member_that_is_known_to_be_old() {
        assert!(!is_next(&cluster("L h hn"), &[host(1)], GOAL));
        assert!(is_next(&cluster("L hn hn"), &[host(0)], GOAL));
        assert!(is_next(&cluster("L hn hn hn ?"), &[host(0)], GOAL));
        assert!(is_next(
            &cluster("L h h"),
            &[host(0), host(1), host(2)],
            GOAL
        ));
        assert!(!is_next(&cluster("L h h"), &[host(0)], Minor(3, 4)));
    }

    #[test]
    fn removing_the_last_old_member_passes_it_too() {
        assert!(follows_removal(&cluster("Ln hn d"), MemberId(3), GOAL));
        assert!(!follows_removal(&cluster("Ln h d"), MemberId(3), GOAL));
        assert!(!follows_removal(&cluster("Ln hn d"), MemberId(2), GOAL));
    }

    #[test]
    fn it_has_passed_before_the_cluster_version_shows_it() {
        assert_eq!(passed(&cluster("L hn hn"), GOAL), Some(false));
        assert_eq!(passed(&cluster("d Ln hn"), GOAL), None);
        assert_eq!(passed(&cluster("hn Ln hn"), GOAL), Some(true));
        let mut flipped = cluster("d Ln hn");
        status_of(&mut flipped, 2).cluster_version = Some(GOAL);
        assert_eq!(passed(&flipped, GOAL), Some(true));
        assert!(!is_next(&flipped, &[host(0)], GOAL));
    }
}

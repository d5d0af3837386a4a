//! Judges one impact against the members' state. The guard, `plan` and the offers all ask here.

use std::collections::HashMap;

use super::downgrade::{self, Method};
use super::quorum::{self, Ruling};
use super::{no_return, releases};
use crate::model::{ClusterState, ClusterView, Effect, EtcdName, HostName, Impact, Minor, Version};

pub struct Circumstances<'a> {
    pub cluster_state: &'a ClusterState,
    /// As they were last reported, for the clusters in which no member answers now.
    pub cluster_versions: &'a HashMap<EtcdName, Minor>,
    /// The hosts whose members the run has taken down, and has not seen through a gate since.
    pub taken_down: &'a [HostName],
}

#[derive(Debug)]
pub struct Assessment {
    pub ruling: Ruling,
    /// The clusters for which this is the point of no return on the way to the impact's goal.
    pub no_return: Vec<EtcdName>,
    /// Why the release that is to be installed could not start.
    pub unfit_release: Option<String>,
    /// The oldest release among the members that defragmenting can corrupt.
    pub corruptible: Option<Version>,
}

pub fn assess(impact: &Impact, circumstances: &Circumstances<'_>) -> Assessment {
    let every = || circumstances.cluster_state.etcd.iter();
    let concerned = || every().filter(|(name, _)| impact.clusters.contains(name));
    let cluster_version = |name: &EtcdName, view: &ClusterView| {
        let known = circumstances.cluster_versions.get(name).copied();
        view.cluster_version().or(known)
    };
    let rulings = every().map(|(name, view)| match ruling(impact, name, view) {
        Ruling::LosesQuorum(why) => Ruling::LosesQuorum(format!("{name} would lose quorum: {why}")),
        ruling => ruling,
    });
    let no_return = concerned().filter(|(name, view)| {
        let is_ahead = |goal: &Minor| cluster_version(name, view).is_none_or(|now| now < *goal);
        // An enabled downgrade holds the cluster version down, whatever the members run.
        let is_held = view
            .answers()
            .any(|(_, status)| status.downgrade_to.is_some());
        let goal = impact.goal.filter(|goal| is_ahead(goal) && !is_held);
        goal.is_some_and(|goal| closes_the_way_back(impact, view, goal, circumstances.taken_down))
    });
    let unfit_release = concerned().find_map(|(name, view)| {
        let (release, current) = (impact.release.as_ref()?, cluster_version(name, view)?);
        unfit(impact, view, release, current)
    });
    let defragmented = concerned().flat_map(|(_, view)| view.answers());
    let defragmented = defragmented
        .filter(|(host, _)| impact.effect == Effect::Defragments && impact.hosts.contains(host));
    Assessment {
        ruling: rulings.max().unwrap_or(Ruling::Safe),
        no_return: no_return.map(|(name, _)| name.clone()).collect(),
        unfit_release,
        corruptible: defragmented
            .map(|(_, status)| status.version.clone())
            .filter(releases::defragmenting_can_corrupt)
            .min(),
    }
}

/// Why `release` could not start on the data of the impact's members, at the cluster version `current`.
fn unfit(impact: &Impact, view: &ClusterView, release: &Version, current: Minor) -> Option<String> {
    let closed = format!("{release} cannot start at cluster version {current}");
    if current <= release.minor() {
        let mut own = view
            .answers()
            .filter(|(host, _)| impact.hosts.contains(host));
        let (host, storage) = own.find_map(|(host, it)| {
            Some((host, it.storage_version.filter(|it| *it > release.minor())?))
        })?;
        Some(format!(
            "{release} cannot start on {host}, whose storage version is still {storage}"
        ))
    } else if !impact.goes_back {
        Some(format!("the point of no return has passed: {closed}"))
    } else {
        let is_not_enabled = downgrade::method(current) == Some(Method::Api);
        downgrade::objection(current, release)
            .or(is_not_enabled.then(|| format!("no downgrade is enabled, so {closed}")))
    }
}

fn ruling(impact: &Impact, name: &EtcdName, view: &ClusterView) -> Ruling {
    match impact.effect {
        Effect::Command | Effect::Installs => match &impact.turn {
            Some(hosts) => quorum::stopping(view, hosts),
            None => Ruling::Safe,
        },
        _ if !impact.clusters.contains(name) => Ruling::Safe,
        Effect::Stops | Effect::Restarts => quorum::stopping(view, &impact.hosts),
        Effect::Defragments => {
            let each = impact
                .hosts
                .chunks(1)
                .map(|host| quorum::stopping(view, host));
            each.max().unwrap_or(Ruling::Safe)
        }
        Effect::Removes => impact
            .member
            .map_or(Ruling::Safe, |id| quorum::removing(view, id)),
        Effect::AddsVoter => quorum::adding_voter(view),
        // A member must be down before its data is replaced, so these take no voter away.
        Effect::Rejoins | Effect::Restores => Ruling::Safe,
        Effect::None | Effect::Prepares | Effect::Adjusts | Effect::Starts => Ruling::Safe,
    }
}

fn closes_the_way_back(
    impact: &Impact,
    view: &ClusterView,
    goal: Minor,
    taken_down: &[HostName],
) -> bool {
    match impact.effect {
        Effect::Stops | Effect::Restarts | Effect::Installs => {
            no_return::is_next(view, &impact.hosts, goal)
        }
        // It was asked before the member stopped. Asking again, perhaps only because a link has
        // dropped, would leave the member down. But a member may have been down all along.
        Effect::Starts => {
            let down = view
                .members
                .iter()
                .filter(|it| impact.hosts.contains(&it.host) && !it.is_running());
            let down: Vec<_> = down.map(|it| it.host.clone()).collect();
            down.iter().any(|host| !taken_down.contains(host))
                && no_return::is_next(view, &down, goal)
        }
        Effect::Removes => impact
            .member
            .is_some_and(|id| no_return::follows_removal(view, id, goal)),
        Effect::None
        | Effect::Prepares
        | Effect::Command
        | Effect::Adjusts
        | Effect::AddsVoter
        | Effect::Defragments
        | Effect::Rejoins
        | Effect::Restores => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MemberId;
    use crate::model::sketch::{cluster_state, host};

    fn impact(effect: Effect, index: usize) -> Impact {
        Impact {
            goes_back: false,
            effect,
            hosts: vec![host(index)],
            clusters: vec![EtcdName::new("main")],
            turn: None,
            member: Some(MemberId(index as u64 + 1)),
            goal: Some(Minor(3, 5)),
            release: None,
        }
    }

    fn assessed(impact: &Impact, clusters: &[&str], taken_down: &[HostName]) -> Assessment {
        let circumstances = Circumstances {
            cluster_state: &cluster_state(clusters),
            cluster_versions: &HashMap::new(),
            taken_down,
        };
        assess(impact, &circumstances)
    }

    #[test]
    fn only_the_clusters_that_a_step_touches_are_weighed_but_a_command_in_a_turn_touches_all() {
        let clusters = ["L h h", "L d h"];
        assert_eq!(
            assessed(&impact(Effect::Stops, 2), &clusters, &[]).ruling,
            Ruling::Safe
        );
        let mut command = impact(Effect::Command, 2);
        assert_eq!(assessed(&command, &clusters, &[]).ruling, Ruling::Safe);
        command.turn = Some(vec![host(2)]);
        assert_ne!(assessed(&command, &clusters, &[]).ruling, Ruling::Safe);
    }

    #[test]
    fn the_last_old_member_is_the_point_of_no_return_however_it_goes() {
        for effect in [
            Effect::Stops,
            Effect::Installs,
            Effect::Starts,
            Effect::Removes,
        ] {
            let closes = |words| {
                !assessed(&impact(effect, 2), &[words], &[])
                    .no_return
                    .is_empty()
            };
            assert!(closes("Ln hn d") && !closes("Ln h d"), "{effect:?}");
        }
        let after_our_stop = assessed(&impact(Effect::Starts, 2), &["Ln hn d"], &[host(2)]);
        assert!(after_our_stop.no_return.is_empty());
    }

    #[test]
    fn a_release_below_the_cluster_version_is_unfit() {
        let unfit = |release: &str| {
            let mut stop = impact(Effect::Stops, 1);
            stop.release = release.parse().ok();
            assessed(&stop, &["L h h"], &[]).unfit_release.is_some()
        };
        assert!(unfit("3.3.27") && !unfit("3.4.1"));
    }
}

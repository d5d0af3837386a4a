//! The releases that lead from what runs to a target. Preflight judges them, hop by hop.

use super::releases::{known_good, missing_minimum_patch};
use crate::model::{ClusterState, Minor, Reading, Version};

#[derive(Clone, Debug)]
pub struct Ladder {
    /// The last is the target, also where the cluster runs that already.
    pub rungs: Vec<Version>,
    /// The operator named none.
    pub is_chosen: bool,
}

impl Ladder {
    /// A `via` is taken as it is, gaps and all, apart from what the cluster has left behind.
    pub fn of(cluster_state: Option<&ClusterState>, via: &[Version], target: &Version) -> Self {
        let mut rungs = match cluster_state.and_then(VersionRange::of) {
            None => via.to_vec(),
            Some(range) if via.is_empty() => range.known_good_way(target),
            Some(range) => via
                .iter()
                .filter(|rung| range.is_below(rung))
                .cloned()
                .collect(),
        };
        rungs.retain(|rung| rung != target);
        rungs.push(target.clone());
        Self {
            rungs,
            is_chosen: via.is_empty(),
        }
    }

    /// Each rung, with the cluster as the hop to it will find it.
    pub fn hops(&self, cluster_state: &ClusterState) -> Vec<(ClusterState, &Version)> {
        let mut cluster_state = cluster_state.clone();
        let hop = |rung| {
            let after = arrived(&cluster_state, rung);
            (std::mem::replace(&mut cluster_state, after), rung)
        };
        self.rungs.iter().map(hop).collect()
    }
}

fn arrived(cluster_state: &ClusterState, rung: &Version) -> ClusterState {
    let mut cluster_state = cluster_state.clone();
    for member in cluster_state
        .etcd
        .values_mut()
        .flat_map(|view| &mut view.members)
    {
        if let Reading::Answered(status) = &mut member.reading {
            status.version = status.version.clone().max(rung.clone());
            status.cluster_version = Some(status.version.minor());
        }
    }
    cluster_state
}

/// This is where the members that answer stand.
struct VersionRange {
    oldest: Version,
    newest: Version,
    /// The lowest cluster version, which lags behind the members for a moment.
    series: Minor,
}

impl VersionRange {
    fn of(cluster_state: &ClusterState) -> Option<Self> {
        let running = || {
            cluster_state
                .members()
                .filter_map(|(_, member)| Some(&member.status()?.version))
        };
        let oldest = running().min()?.clone();
        let clusters = cluster_state.etcd.values();
        Some(Self {
            series: clusters
                .filter_map(|view| view.cluster_version())
                .fold(oldest.minor(), Minor::min),
            newest: running().max()?.clone(),
            oldest,
        })
    }

    fn is_below(&self, rung: &Version) -> bool {
        *rung > self.oldest || *rung == self.oldest && rung.minor() > self.series
    }

    fn known_good_way(&self, target: &Version) -> Vec<Version> {
        let Minor(major, minor) = self.series;
        // Once some members have crossed, finishing that hop is safer than staying mixed.
        let needs_patch = self.newest.minor() == self.series
            && missing_minimum_patch(&self.oldest, Minor(major, minor.saturating_add(1))).is_some();
        known_good()
            .filter(|good| good.minor() < target.minor())
            .filter(|good| good.minor() > self.series || needs_patch && good.minor() == self.series)
            .map(|good| match good.minor() == self.newest.minor() {
                true => good.max(self.newest.clone()),
                false => good,
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch;
    use crate::model::text::joined;
    use crate::safety::releases::{hop_objection, known_harm, weakness};

    fn versions(words: &str) -> Vec<Version> {
        let words = words.split_whitespace();
        words.map(|word| word.parse().unwrap()).collect()
    }

    /// The cluster version, then two members' releases.
    fn running(words: &str) -> ClusterState {
        let (mut cluster_state, words) = (sketch::cluster_state(&["L h"]), versions(words));
        for (index, release) in words[1..].iter().enumerate() {
            let status = sketch::status_of(&mut cluster_state.etcd[0], index);
            (status.version, status.cluster_version) = (release.clone(), Some(words[0].minor()));
        }
        cluster_state
    }

    #[test]
    #[rustfmt::skip]
    fn it_leads_from_whatever_runs() {
        for (now, via, to, expected) in [
            ("3.1 3.1.12 3.1.12", "", "3.5.16", "3.2.32 3.3.27 3.4.45 3.5.16"),
            ("3.2 3.2.21 3.2.31", "", "3.3.27", "3.2.32 3.3.27"),
            ("3.5 3.5.16 3.5.16", "", "3.7.1", "3.5.33 3.6.14 3.7.1"),
            ("3.5 3.5.32 3.5.32", "", "3.6.14", "3.6.14"),
            ("3.5 3.5.16 3.5.40", "", "3.6.14", "3.5.40 3.6.14"),
            ("3.5 3.5.16 3.6.20", "", "3.7.1", "3.6.20 3.7.1"),
            ("3.5 3.5.6 3.5.16", "", "3.5.16", "3.5.16"),
            ("3.5 3.5.16 3.5.16", "", "3.4.45", "3.4.45"),
            ("3.2 3.2.21 3.3.15", "3.2.21 3.3.15 3.4.13", "3.5.16", "3.3.15 3.4.13 3.5.16"),
            ("3.2 3.3.15 3.3.15", "3.2.21 3.3.15 3.4.13", "3.4.13", "3.3.15 3.4.13"),
            ("3.5 3.5.16 3.5.16", "3.3.15 3.4.13", "3.5.16", "3.5.16"),
            ("3.1 3.1.12 3.1.12", "3.4.13", "3.5.16", "3.4.13 3.5.16"),
        ] {
            let ladder = Ladder::of(Some(&running(now)), &versions(via), &to.parse().unwrap());
            assert_eq!(joined(ladder.rungs, " "), expected, "{now} via {via} to {to}");
        }
    }

    #[test]
    fn nothing_is_known_against_a_hop_that_it_chooses() {
        let (cluster_state, target) = (running("3.0 3.0.17 3.0.17"), "3.7.1".parse().unwrap());
        let ladder = Ladder::of(Some(&cluster_state), &[], &target);
        assert_eq!(ladder.rungs.len(), 7);
        for (before, rung) in ladder.hops(&cluster_state) {
            let view = &before.etcd[0];
            let from = &view.answers().next().unwrap().1.version;
            assert_eq!(hop_objection(from, view.cluster_version(), rung), None);
            assert!(
                missing_minimum_patch(from, rung.minor()).is_none(),
                "{rung}"
            );
            assert_eq!((known_harm(rung), weakness(rung)), (None, None));
        }
    }
}

//! The members as the steps so far will have left them, as far as that can be told beforehand.

use std::collections::{HashMap, HashSet};

use crate::eval::EvalContext;
use crate::model::{ClusterState, Effect, EtcdName, HostName, Impact, Minor, Reading};
use crate::safety::downgrade::{self, Method};
use crate::safety::{Assessment, Circumstances, assess};

pub struct Projection {
    cluster_state: ClusterState,
    cluster_versions: HashMap<EtcdName, Minor>,
    taken_down: Vec<HostName>,
    /// What each member that a step stops will be again once it is started.
    stopped: HashMap<(EtcdName, HostName), Reading>,
    /// A step may have brought a member into service, which no forecast can be sure of.
    may_have_healed: bool,
    passed: HashSet<(EtcdName, Minor)>,
}

impl Projection {
    pub fn of(context: &EvalContext<'_>) -> Option<Self> {
        let disrupted = context.state.into_iter().flat_map(|state| &state.disrupted);
        Some(Self {
            cluster_state: context.cluster_state?.clone(),
            cluster_versions: context
                .state
                .map(|state| state.cluster_versions.clone())
                .unwrap_or_default(),
            taken_down: disrupted.map(|(_, host)| host.clone()).collect(),
            stopped: HashMap::new(),
            may_have_healed: false,
            passed: HashSet::new(),
        })
    }

    pub fn cluster_state(&self) -> &ClusterState {
        &self.cluster_state
    }

    pub fn may_have_healed(&self) -> bool {
        self.may_have_healed
    }

    pub fn assess(&self, impact: &Impact) -> Assessment {
        let circumstances = Circumstances {
            cluster_state: &self.cluster_state,
            cluster_versions: &self.cluster_versions,
            taken_down: &self.taken_down,
        };
        assess(impact, &circumstances)
    }

    /// Whether it is the first time for any of `clusters`. The guard asks only once.
    pub fn passes_no_return(&mut self, clusters: &[EtcdName], goal: Minor) -> bool {
        let count = self.passed.len();
        self.passed
            .extend(clusters.iter().map(|etcd| (etcd.clone(), goal)));
        self.passed.len() > count
    }

    pub fn apply(&mut self, impact: &Impact) {
        match impact.effect {
            Effect::Stops => {
                self.taken_down.extend(impact.hosts.iter().cloned());
                for (who, reading) in members(&mut self.cluster_state, impact) {
                    self.stopped
                        .entry(who)
                        .or_insert(std::mem::replace(reading, Reading::Down));
                }
            }
            Effect::Starts | Effect::Restarts => self.bring_back(impact),
            Effect::Removes => {
                let views = self.cluster_state.etcd.values_mut();
                for member in views.flat_map(|view| &mut view.members) {
                    if let Reading::Answered(status) = &mut member.reading {
                        status
                            .roster
                            .iter_mut()
                            .for_each(|roster| roster.retain(|it| Some(it.id) != impact.member));
                    }
                }
            }
            Effect::Command => {
                self.may_have_healed |= !self.stopped.is_empty() && impact.turn.is_none()
            }
            Effect::AddsVoter | Effect::Rejoins | Effect::Restores => self.may_have_healed = true,
            Effect::None
            | Effect::Prepares
            | Effect::Adjusts
            | Effect::Installs
            | Effect::Defragments => {}
        }
    }

    /// The call lowers the versions of a cluster that is exactly one series above `to`.
    pub fn enable_downgrade(&mut self, clusters: &[EtcdName], to: Minor) {
        let from = downgrade::series_above(to);
        let views = self.cluster_state.etcd.iter_mut().filter(|(etcd, view)| {
            clusters.contains(etcd)
                && view.cluster_version() <= Some(from)
                && downgrade::method(from) == Some(Method::Api)
        });
        for member in views.flat_map(|(_, view)| &mut view.members) {
            if let Reading::Answered(status) = &mut member.reading {
                (
                    status.cluster_version,
                    status.storage_version,
                    status.downgrade_to,
                ) = (Some(to), Some(to), Some(to));
            }
        }
    }

    pub fn cancel_downgrade(&mut self, clusters: &[EtcdName]) {
        let views = self
            .cluster_state
            .etcd
            .iter_mut()
            .filter(|(etcd, _)| clusters.contains(etcd));
        for member in views.flat_map(|(_, view)| &mut view.members) {
            if let Reading::Answered(status) = &mut member.reading {
                status.downgrade_to = None;
            }
        }
    }

    /// The members run again, on the series that the run is bound for.
    pub fn bring_back(&mut self, impact: &Impact) {
        for (who, reading) in members(&mut self.cluster_state, impact) {
            if let Some(earlier) = self.stopped.remove(&who) {
                *reading = earlier;
            }
            match reading {
                Reading::Answered(status) if status.serving() => {
                    if let Some(goal) = impact.goal.filter(|goal| *goal > status.version.minor()) {
                        status.version = goal.into();
                    }
                }
                _ => self.may_have_healed = true,
            }
        }
    }
}

fn members<'p>(
    cluster_state: &'p mut ClusterState,
    impact: &'p Impact,
) -> impl Iterator<Item = ((EtcdName, HostName), &'p mut Reading)> {
    let views = cluster_state
        .etcd
        .iter_mut()
        .filter(|(etcd, _)| impact.clusters.contains(etcd));
    views.flat_map(|(etcd, view)| {
        let own = view
            .members
            .iter_mut()
            .filter(|member| impact.hosts.contains(&member.host));
        own.map(|member| ((etcd.clone(), member.host.clone()), &mut member.reading))
    })
}

//! The recovery that is under way, and whether somebody else has mended the cluster meanwhile.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::Event;
use crate::model::{ClusterRecord, EtcdName, Failed, HostName, MemberState, Risk, StepPath};

#[derive(Clone, Debug)]
pub struct Recovering {
    pub path: StepPath,
    pub name: String,
    pub risk: Risk,
    pub failed: Failed,
    /// A member that was out of service came back while the recovery stood still. What was
    /// chosen for a broken cluster must not be done to that one.
    pub revived: Option<HostName>,
    /// Whether it was chosen in this invocation.
    pub is_current: bool,
    unwell: HashSet<(EtcdName, HostName)>,
    stands_still: bool,
}

impl Recovering {
    pub(super) fn new(path: &StepPath, name: &str, risk: Risk, failed: &Failed) -> Self {
        Self {
            path: path.clone(),
            name: name.to_owned(),
            risk,
            failed: failed.clone(),
            revived: None,
            is_current: true,
            unwell: HashSet::new(),
            stands_still: false,
        }
    }

    pub(super) fn follow(&mut self, event: &Event) {
        match event {
            Event::RunResumed { .. } => (self.stands_still, self.is_current) = (true, false),
            Event::StepFailed { .. } => self.stands_still = true,
            Event::TaskStarted { .. } | Event::StepFinished { .. } => self.stands_still = false,
            Event::Observed { etcd } => self.see(etcd),
            _ => {}
        }
    }

    pub(super) fn see(&mut self, clusters: &IndexMap<EtcdName, ClusterRecord>) {
        for (etcd, cluster) in clusters {
            for member in &cluster.members {
                let who = (etcd.clone(), member.host.clone());
                match member.state {
                    MemberState::Healthy | MemberState::Alarmed => {
                        if self.unwell.remove(&who) && self.stands_still {
                            self.revived = Some(who.1);
                        }
                    }
                    // Most often only our link to it.
                    MemberState::Unknown if !self.failed.hosts.contains(&member.host) => {}
                    _ => drop(self.unwell.insert(who)),
                }
            }
        }
    }
}

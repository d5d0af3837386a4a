//! What a run is going to need, which decides the checks.

use super::Install;
use super::kops::KopsNeeds;
use crate::model::{Check, HostName, Task, Version};
use crate::platform::kops::Transition;
use crate::safety::ladder::Ladder;

/// In the order in which they are reported.
const OF_THE_CLUSTER: [Check; 26] = [
    Check::Sudo,
    Check::EtcdAccess,
    Check::MembersHealthy,
    Check::Alarms,
    Check::Hashes,
    Check::Quota,
    Check::DiskRoom,
    Check::Certificates,
    Check::Clocks,
    Check::VersionHop,
    Check::PatchLevel,
    Check::TargetRelease,
    Check::Auth,
    Check::Flags,
    Check::Rejoins,
    Check::TargetBinary,
    Check::KopsRelease,
    Check::KopsValidates,
    Check::ManagerImage,
    Check::EtcdVolumes,
    Check::BackupStore,
    Check::EtcdOutage,
    Check::VersionSkew,
    Check::KubernetesCertificates,
    Check::DisruptionBudgets,
    Check::RemovedApis,
];

#[derive(Debug, Default)]
pub struct Needs {
    pub hosts: Vec<HostName>,
    /// Where a step asks for `sudo` that the cluster file does not.
    pub sudo_on: Vec<HostName>,
    pub talks_to_etcd: bool,
    pub disrupts_members: bool,
    pub target: Option<Version>,
    /// Where the target may be several hops away.
    pub ladder: Option<Ladder>,
    /// For a used runbook, whose binaries the run's own preflight has answered for.
    pub is_second_look: bool,
    pub installs: Vec<Install>,
    /// What steps are certain to stage before any member goes down.
    pub staged: Vec<(Task, Version)>,
    /// These are added, and block even if they cannot be checked.
    pub required: Vec<Check>,
    /// These warn where they would block.
    pub mended: Vec<Check>,
    pub kops: KopsNeeds,
    /// Where `kubeadm: upgrade` takes the cluster.
    pub kubernetes: Option<Version>,
}

impl Needs {
    /// For a second look, right before `kops: update` arms a change.
    pub fn before_update(transition: Transition) -> Self {
        let is_news = !transition.armed().is_empty();
        Self {
            kops: KopsNeeds {
                transitions: Vec::from_iter(is_news.then_some(transition)),
                is_second_look: true,
                ..KopsNeeds::default()
            },
            ..Self::default()
        }
    }

    pub(super) fn pins_running_etcd(&self) -> bool {
        self.kubernetes.is_some() && self.target.is_none() && self.installs.is_empty()
    }

    pub(super) fn checks(&self) -> Vec<Check> {
        let is_implied = |check| match check {
            Check::Sudo => !self.sudo_on.is_empty(),
            _ if super::kubernetes::CHECKS.contains(&check) => self.kubernetes.is_some(),
            Check::MembersHealthy | Check::Alarms if self.kubernetes.is_some() => true,
            Check::TargetRelease if self.pins_running_etcd() => true,
            // etcd-manager writes its members' flags anew at each start.
            Check::Rejoins if !self.kops.transitions.is_empty() => false,
            _ if self.kops.implies(check) => true,
            _ if KopsNeeds::CHECKS.contains(&check) => false,
            Check::TargetBinary if self.is_second_look => false,
            _ if self.target.is_some() => true,
            Check::EtcdAccess => self.talks_to_etcd,
            Check::Certificates | Check::Rejoins => self.disrupts_members,
            Check::TargetBinary => !self.installs.is_empty(),
            _ => false,
        };
        let is_wanted = |check: &Check| is_implied(*check) || self.required.contains(check);
        OF_THE_CLUSTER.into_iter().filter(is_wanted).collect()
    }

    /// The checks that block if they are unchecked. Staging settles its own before it matters.
    pub fn indispensable(&self) -> Vec<Check> {
        let can_stage = |install: &Install| install.stage.is_some();
        let is_staged = !self.installs.is_empty() && self.installs.iter().all(can_stage);
        let mut checks = self.required.clone();
        checks.retain(|check| !(is_staged && *check == Check::TargetBinary));
        checks
    }
}

//! Preflight checks by name, and what they found.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::text::suggestion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Ssh,
    EtcdAccess,
    MembersHealthy,
    Alarms,
    VersionHop,
    TargetRelease,
    Auth,
    SameCluster,
    Sudo,
    Hashes,
    Quota,
    DiskRoom,
    Certificates,
    Clocks,
    PatchLevel,
    Flags,
    Rejoins,
    TargetBinary,
    KopsRelease,
    KopsValidates,
    HostKeys,
    ManagerImage,
    EtcdVolumes,
    BackupStore,
    EtcdOutage,
    VersionSkew,
    KubernetesCertificates,
    DisruptionBudgets,
    RemovedApis,
    PeerUrls,
    SnapshotLineage,
    RestoreRevision,
    Restarts,
    V2Store,
    Downgrade,
    MemberLists,
    StaticPods,
    ControlPlane,
    HandEdits,
    Cgroups,
    PinnedEtcd,
    Webhooks,
    HelmReleases,
}

impl Check {
    pub const ALL: [(Self, &str); 43] = [
        (Self::Ssh, "ssh"),
        (Self::EtcdAccess, "etcd-access"),
        (Self::MembersHealthy, "members-healthy"),
        (Self::Alarms, "alarms"),
        (Self::VersionHop, "version-hop"),
        (Self::TargetRelease, "target-release"),
        (Self::Auth, "auth"),
        (Self::SameCluster, "same-cluster"),
        (Self::Sudo, "sudo"),
        (Self::Hashes, "hashes"),
        (Self::Quota, "quota"),
        (Self::DiskRoom, "disk-room"),
        (Self::Certificates, "certificates"),
        (Self::Clocks, "clocks"),
        (Self::PatchLevel, "patch-level"),
        (Self::Flags, "flags"),
        (Self::Rejoins, "rejoins"),
        (Self::TargetBinary, "target-binary"),
        (Self::KopsRelease, "kops-release"),
        (Self::KopsValidates, "kops-validates"),
        (Self::HostKeys, "host-keys"),
        (Self::ManagerImage, "manager-image"),
        (Self::EtcdVolumes, "etcd-volumes"),
        (Self::BackupStore, "backup-store"),
        (Self::EtcdOutage, "etcd-outage"),
        (Self::VersionSkew, "version-skew"),
        (Self::KubernetesCertificates, "kubernetes-certificates"),
        (Self::DisruptionBudgets, "disruption-budgets"),
        (Self::RemovedApis, "removed-apis"),
        (Self::PeerUrls, "peer-urls"),
        (Self::SnapshotLineage, "snapshot-lineage"),
        (Self::RestoreRevision, "restore-revision"),
        (Self::Restarts, "restarts"),
        (Self::V2Store, "v2-store"),
        (Self::Downgrade, "downgrade"),
        (Self::MemberLists, "member-lists"),
        (Self::StaticPods, "static-pods"),
        (Self::ControlPlane, "control-plane"),
        (Self::HandEdits, "hand-edits"),
        (Self::Cgroups, "cgroups"),
        (Self::PinnedEtcd, "pinned-etcd"),
        (Self::Webhooks, "webhooks"),
        (Self::HelmReleases, "helm-releases"),
    ];
}

impl FromStr for Check {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, name)| *name == typed);
        found.map(|(check, _)| *check).ok_or_else(|| {
            let names = Self::ALL.map(|(_, name)| name);
            format!(
                "there is no check named `{typed}`; {}",
                suggestion(typed, names)
            )
        })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = Self::ALL.iter().find(|(check, _)| check == self);
        f.pad(found.map_or("", |(_, name)| name))
    }
}

/// In order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    /// There is nothing to read: the release lacks it, or the member is not running.
    NotApplicable,
    Unchecked,
    Warn,
    /// Would have blocked, but the operator overrode it.
    Waived,
    Block,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::NotApplicable => "not applicable",
            Self::Unchecked => "unchecked",
            Self::Warn => "warn",
            Self::Waived => "waived",
            Self::Block => "block",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub check: Check,
    pub verdict: Verdict,
    pub evidence: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl CheckResult {
    /// The words with which it refuses a run.
    pub fn refusal(&self) -> String {
        let fix = self.fix.as_ref().map(|fix| format!("\n  next: {fix}"));
        format!(
            "check `{}` blocks the run: {}{}",
            self.check,
            self.evidence,
            fix.unwrap_or_default()
        )
    }
}

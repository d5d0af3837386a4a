//! What a rehearsal has found. It is `rehearse --json`, and is kept for later plans and runs.

use serde::{Deserialize, Serialize};

use super::{ClusterId, Diagnosis, EtcdName, HostName, MemberId, Version};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rehearsal {
    pub format: u32,
    pub at: jiff::Timestamp,
    pub operator: String,
    pub runbook: String,
    pub cluster: String,
    /// The ids of its etcd clusters, since another cluster may have the same name.
    pub cluster_ids: Vec<ClusterId>,
    pub result: RehearsalResult,
    pub hops: Hops,
    pub members: Vec<RehearsedMember>,
    pub faults: Vec<RehearsalFault>,
    pub ways_back: Vec<WayBack>,
    /// What a sealed copy cannot show.
    pub unchecked: Vec<String>,
    /// Why it ended before everything was tried.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RehearsalResult {
    Passed,
    /// It has found a fault.
    Failed,
    NotMade,
}

/// The releases that an upgrade passes through, each list with its target last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hops {
    pub etcd: Vec<Version>,
    pub kubernetes: Vec<Version>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RehearsedMember {
    pub etcd: EtcdName,
    pub host: HostName,
    pub id: MemberId,
    /// The release that the live member ran.
    pub from: Version,
    /// A digest of its settings, which may hold secrets.
    pub settings: String,
    /// From the first look at its host until its copy was gone.
    pub seconds: f64,
    pub starts: Vec<RehearsedStart>,
}

/// A program that has started on the copy, and has shown all that was asked of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RehearsedStart {
    pub program: RehearsedProgram,
    pub release: Version,
    pub seconds: f64,
    /// The digest of etcd's settings for this release.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub settings: String,
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RehearsedProgram {
    Etcd,
    KubeApiserver,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RehearsalFault {
    pub etcd: EtcdName,
    pub host: HostName,
    pub program: RehearsedProgram,
    pub release: Version,
    pub message: String,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WayBack {
    pub etcd: EtcdName,
    pub way: Way,
    pub open: bool,
    pub evidence: String,
}

/// They are named after the recoveries that take them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Way {
    PreviousBinary,
    Downgrade,
    RestoreCluster,
}

impl Rehearsal {
    pub const FORMAT: u32 = 1;
}

impl Hops {
    pub fn is_empty(&self) -> bool {
        self.etcd.is_empty() && self.kubernetes.is_empty()
    }

    pub fn of(&self, program: RehearsedProgram) -> &[Version] {
        match program {
            RehearsedProgram::Etcd => &self.etcd,
            RehearsedProgram::KubeApiserver => &self.kubernetes,
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.etcd.iter().all(|it| self.etcd.contains(it))
            && other
                .kubernetes
                .iter()
                .all(|it| self.kubernetes.contains(it))
    }
}

impl RehearsalFault {
    /// It is one line, which names the cause if that is known.
    pub fn summary(&self) -> String {
        let Self {
            host,
            program,
            release,
            message,
            ..
        } = self;
        let cause = self
            .diagnosis
            .findings
            .first()
            .map(|it| format!(" ({})", it.cause));
        format!(
            "on {host}, {program} {release} {message}{}",
            cause.unwrap_or_default()
        )
    }
}

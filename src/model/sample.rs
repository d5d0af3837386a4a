//! One member at one moment, as a display needs it. Nothing is ever decided from a sample.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ids::{EtcdName, HostName, MemberId};
use super::{MemberState, MemberStatus, MemberView, Minor, Obstacle, Reading, Setup, Version};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub at: Timestamp,
    pub etcd: EtcdName,
    pub host: HostName,
    pub health: Health,
    pub problem: Option<String>,
    /// It is absent if the member gave no answer.
    pub vitals: Option<Vitals>,
    /// It is absent on other platforms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kops: Option<Setup>,
    /// What is wrong with the control plane on its host. It is empty if nothing is, and absent if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control_plane: Option<String>,
}

/// They are from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Healthy,
    Alarmed,
    Unhealthy,
    /// Its host answers, but it does not.
    Silent,
    Unreachable,
    Down,
}

/// `None` means that it could not be read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vitals {
    pub id: Option<MemberId>,
    pub version: Version,
    pub cluster_version: Option<Minor>,
    pub role: Option<Role>,
    /// How many its member list names.
    pub voters: Option<usize>,
    /// Entries that the leader has committed and this member has not applied.
    pub lag: Option<u64>,
    pub db_size: Option<u64>,
    pub quota: Option<u64>,
    pub alarms: Vec<String>,
    /// How long a linearizable read took, the way through SSH included.
    pub read_micros: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Leader,
    Follower,
    Learner,
}

impl Health {
    pub fn serves(self) -> bool {
        self <= Self::Alarmed
    }
}

impl From<MemberState> for Health {
    fn from(state: MemberState) -> Self {
        match state {
            MemberState::Healthy => Self::Healthy,
            MemberState::Alarmed => Self::Alarmed,
            MemberState::Unhealthy => Self::Unhealthy,
            MemberState::Down => Self::Down,
            MemberState::Unknown => Self::Silent,
        }
    }
}

impl Sample {
    pub fn new(at: Timestamp, etcd: &EtcdName, member: &MemberView) -> Self {
        Self {
            at,
            etcd: etcd.clone(),
            host: member.host.clone(),
            health: match member.reading {
                Reading::Silent {
                    obstacle: Obstacle::Ssh,
                    ..
                } => Health::Unreachable,
                _ => member.state().into(),
            },
            problem: member.problem(),
            vitals: member.status().map(Vitals::new),
            kops: None,
            control_plane: None,
        }
    }

    /// What stays the same between two samples unless something has happened to the member.
    pub fn outline(&self) -> (Health, Option<(Version, Option<Role>)>) {
        let vitals = self.vitals.as_ref();
        (self.health, vitals.map(|v| (v.version.clone(), v.role)))
    }
}

impl Vitals {
    pub fn of_version(version: Version) -> Self {
        Self {
            id: None,
            version,
            cluster_version: None,
            role: None,
            voters: None,
            lag: None,
            db_size: None,
            quota: None,
            alarms: Vec::new(),
            read_micros: None,
        }
    }

    fn new(status: &MemberStatus) -> Self {
        let roster = status.roster.as_ref();
        Self {
            id: Some(status.id),
            cluster_version: status.cluster_version,
            role: Some(match status {
                _ if status.learner => Role::Learner,
                _ if status.leads() && status.serving() => Role::Leader,
                _ => Role::Follower,
            }),
            voters: roster.map(|roster| roster.iter().filter(|entry| !entry.learner).count()),
            db_size: status.db_size,
            alarms: status.alarms.clone().unwrap_or_default(),
            ..Self::of_version(status.version.clone())
        }
    }
}

//! What a run remembers about the cluster, to compare against later or to return to.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::ids::{ClusterId, EtcdName, HostName, MemberId};
use super::{Api, ClusterState, MemberState, Minor, Version};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub name: String,
    pub at: jiff::Timestamp,
    pub etcd: IndexMap<EtcdName, ClusterRecord>,
}

/// One etcd cluster as seen. `None` means that it could not be read, or was not asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterRecord {
    pub cluster_id: Option<ClusterId>,
    pub cluster_version: Option<Minor>,
    pub members: Vec<MemberRecord>,
    /// Names and peer URLs, as `--initial-cluster` takes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial_cluster: Option<String>,
    /// The store that the data was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    /// Under v2, the store's index.
    pub revision: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_count: Option<KeyCount>,
    /// The UID of the `kube-system` namespace, which tells one Kubernetes cluster from another.
    pub kube_system_uid: Option<String>,
    /// The run's latest verified snapshot.
    pub snapshot: Option<SnapshotRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberRecord {
    pub host: HostName,
    pub state: MemberState,
    pub id: Option<MemberId>,
    pub version: Option<Version>,
    /// It is at the cluster's `revision`.
    pub hash: Option<KeyHash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyCount {
    pub all: u64,
    /// How many of them are Kubernetes' events, which expire.
    pub events: u64,
}

/// etcd's HashKV. It covers the history since the last compaction, so two hashes are comparable
/// only if that is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyHash {
    pub value: u32,
    pub compacted: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotRecord {
    pub path: PathBuf,
    pub taken_from: HostName,
    pub bytes: u64,
    /// The trailer: SHA-256 of the database that precedes it. Of a v2 archive, the whole file's.
    pub sha256: String,
    /// The snapshot holds at least this revision.
    pub revision: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_at: Option<jiff::Timestamp>,
    pub restore: RestoreCheck,
    pub restore_detail: String,
    /// It may lack writes that only the other members had.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_quorum: bool,
    /// The newest log that any member had then, where that was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub newest_log: Option<LogPosition>,
}

/// The end of a member's log. They are ordered as Raft orders the candidates of an election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogPosition {
    pub term: u64,
    pub index: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RestoreCheck {
    Verified,
    Unchecked,
}

impl ClusterRecord {
    /// Who is there and in which state. It leaves out what changes with every write.
    pub fn outline(cluster_state: &ClusterState) -> IndexMap<EtcdName, Self> {
        let record = |view: &super::ClusterView| Self {
            cluster_id: view.cluster_id(),
            cluster_version: view.cluster_version(),
            members: view.members.iter().map(MemberRecord::new).collect(),
            initial_cluster: Self::initial_cluster(view),
            api: None,
            revision: None,
            key_count: None,
            kube_system_uid: None,
            snapshot: None,
        };
        cluster_state
            .etcd
            .iter()
            .map(|(name, view)| (name.clone(), record(view)))
            .collect()
    }

    /// It is `None` unless the member list has a started member for every host.
    pub fn initial_cluster(view: &super::ClusterView) -> Option<String> {
        let roster = view.roster()?;
        let whole =
            roster.len() == view.members.len() && roster.iter().all(|entry| !entry.name.is_empty());
        let pairs = roster.iter().flat_map(|entry| {
            entry
                .peer_urls
                .iter()
                .map(|url| format!("{}={url}", entry.name))
        });
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort();
        whole.then(|| pairs.join(","))
    }
}

impl MemberRecord {
    fn new(member: &super::MemberView) -> Self {
        Self {
            host: member.host.clone(),
            state: member.state(),
            id: member.status().map(|status| status.id),
            version: member.status().map(|status| status.version.clone()),
            hash: None,
        }
    }
}

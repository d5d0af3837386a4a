//! Descriptions of etcd's data: as a member serves it, as it lies on a disk, and in a snapshot.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ids::{ClusterId, EtcdName, MemberId};
use super::{Api, KeyHash, Minor, RosterEntry};

/// A member's data at one revision, in a form that can be looked for again later. Ids cannot do
/// that job: a cluster that starts empty from the same settings has the same ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataMark {
    pub api: Api,
    /// Under v2, the store's index.
    pub revision: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kube_system_uid: Option<String>,
    /// A checksum of the first keys, with their values and revisions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<KeyHash>,
    /// Each write takes an entry of the raft log, which a restore's bump does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raft_index: Option<u64>,
    /// Where there is no kube-system: some keys without a lease, each with the revision that made it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<(String, i64)>,
    /// For each of the anchors, the revision and the checksum of its last write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchor_writes: Vec<(i64, u32)>,
}

impl DataMark {
    /// A mark from a stopped member's disk has only a revision, which any history can reach.
    pub fn tells_histories_apart(&self) -> bool {
        self.keys.is_some() || self.kube_system_uid.is_some()
    }
}

impl fmt::Display for DataMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counter = if self.api == Api::V2 {
            "index"
        } else {
            "revision"
        };
        write!(f, "{counter} {}", self.revision)?;
        if let Some(keys) = self.keys {
            write!(f, ", {keys} keys")?;
        }
        match (&self.kube_system_uid, self.keys) {
            (Some(uid), _) => write!(f, ", kube-system UID {uid}"),
            (None, Some(_)) => write!(f, ", no kube-system"),
            (None, None) => Ok(()),
        }
    }
}

/// One revision of one key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyRevision {
    pub key: Vec<u8>,
    pub created: i64,
    pub revision: i64,
    pub checksum: u32,
    pub has_lease: bool,
}

/// The last thing that has happened to a key.
#[derive(Clone, Debug)]
pub enum Change {
    Put(KeyRevision),
    Deleted { key: Vec<u8>, revision: i64 },
}

impl Change {
    pub fn key(&self) -> &[u8] {
        match self {
            Self::Put(KeyRevision { key, .. }) | Self::Deleted { key, .. } => key,
        }
    }

    pub fn revision(&self) -> i64 {
        match self {
            Self::Put(KeyRevision { revision, .. }) | Self::Deleted { revision, .. } => *revision,
        }
    }
}

/// What a few pages of a database file tell.
#[derive(Clone, Debug, Default)]
pub struct Database {
    /// The revision of the newest entry, to which a restore adds its bump.
    pub last_write: i64,
    /// The revision that a member reports for it, which a compaction may have left higher.
    pub revision: i64,
    /// Entries up to this revision may have been dropped.
    pub compacted: i64,
    pub cluster_version: Option<Minor>,
    pub downgrade_to: Option<Minor>,
    pub members: Vec<RosterEntry>,
    /// From 3.6 on, a member turns these ids away, even if they are listed too.
    pub removed: Vec<super::MemberId>,
    pub alarms: Vec<String>,
    pub oldest: Vec<KeyRevision>,
    pub newest: Option<KeyRevision>,
}

impl Database {
    pub fn has_space_alarm(&self) -> bool {
        self.alarms.iter().any(|alarm| alarm == "NOSPACE")
    }
}

/// What a member's data directory tells, whether or not the member runs.
#[derive(Clone, Debug, Default)]
pub struct DataDirectory {
    /// It has neither a log nor a database.
    pub is_empty: bool,
    /// They are in the head of the write-ahead log.
    pub ids: Option<(ClusterId, MemberId)>,
    /// This is the same for two hosts only if both lead to one directory.
    pub place: Option<String>,
    pub database: Option<Database>,
    /// The highest revision to which a restore on this host has raised this etcd cluster.
    pub restored_at: Option<i64>,
}

impl DataDirectory {
    pub fn has_writes(&self) -> bool {
        self.database.as_ref().is_some_and(|it| it.last_write > 1)
    }

    /// A member that fails to start on an empty directory leaves a new database there, and no log.
    pub fn is_blank(&self) -> bool {
        let is_unwritten = self.database.as_ref().is_some_and(|it| it.last_write <= 1);
        self.is_empty || self.place.is_none() && is_unwritten
    }
}

/// What a snapshot file or a v2 archive holds.
#[derive(Clone, Debug)]
pub struct SnapshotContents {
    pub sha256: String,
    pub bytes: u64,
    /// The file's last 32 bytes in hex, which hold its own checksum.
    pub tail: String,
    pub data: DataMark,
    /// The size of the keys and values that are left after a compaction.
    pub live_bytes: u64,
    pub database: Database,
    /// Only an archive has the write-ahead log that tells it.
    pub cluster_id: Option<ClusterId>,
    pub origin: Option<SnapshotOrigin>,
}

/// The record that is kept beside each of our own snapshots, as `FILE.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotOrigin {
    pub format: u32,
    pub sha256: String,
    pub cluster: String,
    pub etcd: EtcdName,
    pub cluster_id: ClusterId,
    pub taken_at: jiff::Timestamp,
    pub revision: i64,
    pub keys: Option<u64>,
    pub kube_system_uid: Option<String>,
    /// The outcome of its trial restore. The first release did not record that here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restore: Option<super::RestoreCheck>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub restore_detail: String,
    #[serde(default)]
    pub without_quorum: bool,
    /// The names of the archives beside it that hold the hosts' certificates and keys.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pki: Vec<String>,
}

/// One of our own snapshots that is still there.
#[derive(Clone, Debug, Serialize)]
pub struct KnownSnapshot {
    pub path: std::path::PathBuf,
    pub bytes: u64,
    #[serde(flatten)]
    pub origin: SnapshotOrigin,
}

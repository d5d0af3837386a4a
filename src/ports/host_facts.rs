//! What a host answers about a member.

use jiff::Timestamp;

use crate::model::{ClusterId, MemberId};

/// What the host itself shows of a member, whether or not that answers.
#[derive(Debug, Default)]
pub struct Presence {
    /// The inode of its client socket, which is another after every restart.
    pub listener: Option<String>,
    /// The path of its binary, or an empty one where that is hidden from us.
    pub process: Option<String>,
    pub pid: Option<String>,
}

impl Presence {
    pub fn is_absent(&self) -> bool {
        self.listener.is_none() && self.process.is_none()
    }
}

/// How a running member was started.
pub struct ProcessInfo {
    pub program: String,
    pub arguments: Vec<String>,
    /// Each is `NAME=VALUE`, and only those that begin with `ETCD_` are read.
    pub environment: Vec<String>,
    /// This is where the host shows the process's `/` and its working directory. In a container, they are
    /// not the host's own.
    pub root: String,
    pub working_dir: String,
}

pub struct HostTime {
    pub shown: Timestamp,
    /// The host tells only whole seconds, as BusyBox does.
    pub is_coarse: bool,
}

/// What a data directory shows without its database being read.
pub struct DirectoryListing {
    /// It has neither a log nor a database.
    pub is_empty: bool,
    pub ids: Option<(ClusterId, MemberId)>,
    /// The device and the inode of its newest log.
    pub log_inode: Option<String>,
    pub database_bytes: Option<u64>,
    pub restored_at: Option<i64>,
}

pub struct DatabasePages {
    pub length: u64,
    /// The two meta pages.
    pub head: Vec<u8>,
    /// The root page that each meta page names, with its offset.
    pub roots: Vec<(u64, Vec<u8>)>,
}

pub struct Storage {
    /// It is `None` if we may not look inside.
    pub contents: Option<Contents>,
    /// The directory's permission bits.
    pub mode: Option<u32>,
    /// It is in bytes.
    pub free: Option<u64>,
    /// The bytes of its newest raft snapshot, which holds the whole v2 store. Zero before the first.
    pub raft_snapshot: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    WriteAheadLog,
    /// No log, but a raft snapshot; the log may be in a `--wal-dir`.
    Snapshot,
    /// Only a database, which is also what a failed start leaves in an empty directory.
    Database,
    Empty,
    Missing,
}

impl Storage {
    /// For a member that serves, that means that its data is somewhere else.
    pub fn is_bare(&self) -> bool {
        matches!(self.contents, Some(Contents::Empty | Contents::Missing))
    }
}

pub struct CertificateFile {
    /// It is as the cluster file or the member's settings spell it.
    pub path: String,
    pub holding: Holding,
    /// Whether the member's own settings name it, so that its next start needs it.
    pub is_needed: bool,
}

pub enum Holding {
    /// It is never empty.
    Certificates(Vec<Validity>),
    /// Why it is certain to hold no usable certificate.
    Nothing(&'static str),
    Unreadable,
}

#[derive(Clone)]
pub struct Validity {
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub fingerprint: String,
    pub der: Vec<u8>,
}

impl CertificateFile {
    pub fn validities(&self) -> &[Validity] {
        match &self.holding {
            Holding::Certificates(validities) => validities,
            Holding::Nothing(_) | Holding::Unreadable => &[],
        }
    }
}

/// What the member's next start would read.
pub struct V2Disk {
    /// The newest raft snapshot has keys or users.
    pub has_keys: bool,
    /// The log has requests after it that the next series would die of.
    pub has_requests: bool,
}

/// A kube-apiserver that runs on a host, or that has a manifest there.
pub struct ApiServer {
    pub arguments: Vec<String>,
    /// This is where the host shows its process's `/`. A manifest has none.
    pub root: Option<String>,
}

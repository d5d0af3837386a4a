//! The traits through which a run reaches the outside, and the types that cross them.
//!
//! `ssh`, `etcd`, `process` and `journal` have the real implementations, and `sim` the simulated ones.

pub mod clock;
mod connection;
mod etcd_error;
mod host_facts;
mod jobs;
mod local;
mod member;
mod reader;
mod ssh_error;
mod storage;

pub use connection::{Connection, Connector, Destination, HostInfo, Machine, TunnelFailure};
pub use etcd_error::{EtcdError, Rejection};
pub use host_facts::{
    ApiServer, CertificateFile, Contents, DatabasePages, DirectoryListing, Holding, HostTime,
    Presence, ProcessInfo, Storage, V2Disk, Validity,
};
pub use jobs::{JobCommand, JobRef, JobReport, JobState};
pub use local::{LocalCommand, LocalCommands};
pub use member::{
    Auth, Client, Hashing, MemberClient, MemberDialer, PeerUrl, SnapshotChunk, UnleasedKey, V2Tree,
};
pub use reader::{
    CertificateQuery, HostReader, KeyCheck, LogSource, ProcessQuery, Reply, Route, SeenPath,
};
pub use ssh_error::SshError;
pub use storage::JournalStorage;

//! The questions that can be put to a host. None of them changes anything.

use async_trait::async_trait;
use tokio::time::Instant;

use super::{
    ApiServer, CertificateFile, DatabasePages, DirectoryListing, HostTime, Presence, ProcessInfo,
    SshError, Storage, V2Disk,
};
use crate::cluster::Member;
use crate::model::Minor;
use crate::model::text::one_line;

#[derive(Debug)]
pub struct Reply {
    pub succeeded: bool,
    /// What the script printed on both streams, split at each `rw_next_part`.
    pub parts: Vec<Vec<u8>>,
    /// The host's uptime in seconds, and when we heard it.
    pub uptime: (u64, Instant),
}

impl Reply {
    pub fn text(&self, part: usize) -> String {
        self.parts
            .get(part)
            .map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned())
            .unwrap_or_default()
    }

    pub fn checked(self) -> Result<Self, SshError> {
        if self.succeeded {
            Ok(self)
        } else {
            Err(SshError::Remote(one_line(&self.text(0))))
        }
    }
}

/// How a member's process is found.
pub struct ProcessQuery<'a> {
    pub member: &'a Member,
    /// A platform's own shell text, which sets `holder` to the process's directory in `/proc`.
    /// Without it, the process is the one that has the member's port or its data directory.
    pub finder: Option<String>,
}

pub enum LogSource {
    File(String),
    /// A platform's own script, which prints the lines.
    Script(String),
}

/// A file that a member's settings name. In a container, the host reaches it by another path.
#[derive(Clone, Debug)]
pub struct SeenPath {
    pub named: String,
    pub on_host: String,
}

pub enum CertificateQuery {
    /// The member's own settings name the file, so its next start needs it.
    Needed(SeenPath),
    /// The cluster file names the file.
    Named(String),
    /// The cluster file has this shell pattern.
    Matching(String),
}

pub enum KeyCheck {
    HasKey {
        certificate: SeenPath,
        key: SeenPath,
    },
    IsServer {
        certificate: SeenPath,
        ca: SeenPath,
    },
    IsClient {
        certificate: SeenPath,
        ca: SeenPath,
    },
    /// `name` is a host name or an IP address.
    HasName {
        certificate: SeenPath,
        ca: SeenPath,
        name: String,
    },
}

/// How a host would reach an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// The address is the host's own.
    Own,
    /// The host would send from this address of its own.
    From(String),
    /// The name does not resolve, or no route leads there.
    None,
}

#[async_trait]
pub trait HostReader: Send + Sync {
    fn is_open(&self) -> bool;

    /// Runs a platform's own script, which must only read. Generic code asks the questions below,
    /// so that it also runs on the simulator, which has no shell.
    async fn ask(&self, script: String) -> Result<Reply, SshError>;

    /// Only a request shows that a connection has gone.
    async fn ping(&self) -> Result<(), SshError>;

    async fn time(&self) -> Result<HostTime, SshError>;

    /// It sends nothing to `name`, which is a host name or an IP address.
    async fn route_to(&self, name: &str) -> Result<Route, SshError>;

    async fn presence(&self, query: ProcessQuery<'_>) -> Result<Presence, SshError>;

    /// This fails with the reason if the member has no process that we may read.
    async fn process(&self, query: ProcessQuery<'_>) -> Result<ProcessInfo, SshError>;

    async fn api_servers(&self) -> Result<Vec<ApiServer>, SshError>;

    /// Those of `files` that were written after the process with this `root` had started.
    async fn written_since_start(
        &self,
        root: &str,
        files: &[String],
    ) -> Result<Vec<String>, SshError>;

    /// The name of the newest file of the write-ahead log in `directory`.
    async fn last_log_segment(&self, directory: &str) -> Result<Option<String>, SshError>;

    async fn log_tail(&self, source: LogSource, lines: usize) -> Result<String, SshError>;

    /// It returns `None` unless the path leads to a regular file that we may read.
    async fn file_size(&self, path: &str) -> Result<Option<u64>, SshError>;

    /// Reads the start of a regular file, and fails if there is none.
    async fn read_file(&self, path: &str, most: u64) -> Result<Vec<u8>, SshError>;

    /// It returns fewer bytes where the file ends.
    async fn read_range(&self, path: &str, offset: u64, most: u64) -> Result<Vec<u8>, SshError>;

    /// `note` is the file that [`super::Connection::note_revision`] writes.
    async fn data_directory(&self, path: &str, note: &str) -> Result<DirectoryListing, SshError>;

    /// Reads the first pages of a database that is taking writes, all in one request.
    async fn database_pages(&self, file: &str) -> Result<DatabasePages, SshError>;

    async fn storage(&self, data_dir: &str) -> Result<Storage, SshError>;

    async fn certificates(
        &self,
        queries: &[CertificateQuery],
    ) -> Result<Vec<CertificateFile>, SshError>;

    /// Returns a sentence for each check that fails. No key leaves the host.
    async fn check_keys(&self, checks: &[KeyCheck]) -> Result<Vec<String>, SshError>;

    /// Searches the raft snapshots and the log of a member that runs a release of `series`.
    async fn v2_disk(
        &self,
        snap_dir: &str,
        wal_dir: &str,
        series: Minor,
    ) -> Result<V2Disk, SshError>;
}

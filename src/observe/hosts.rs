//! The hosts as a run's steps see them. Each call here is a fixed question, so that a step holds
//! nothing on which it could run shell text of its own without a permit.

use std::time::Duration;

use indexmap::IndexMap;

use super::Observer;
use crate::hosts::SshPool;
use crate::model::{HostName, quote};
use crate::ports::{HostReader, SshError};

const PROBE_TIMEOUT: Duration = Duration::from_secs(15);

/// A file on a host that is read in pieces, beside whatever else is asked there.
pub struct RemoteFile {
    reader: Box<dyn HostReader>,
    path: String,
}

impl RemoteFile {
    pub async fn size(&self) -> Result<u64, SshError> {
        let size = self.reader.file_size(&self.path).await?;
        size.ok_or_else(|| SshError::Remote(format!("{} cannot be read", self.path)))
    }

    /// It gives fewer bytes where the file ends.
    pub async fn block(&self, size: u64, number: u64) -> Result<Vec<u8>, SshError> {
        self.reader
            .read_range(&self.path, number * size, size)
            .await
    }
}

#[derive(Clone, Copy)]
pub struct Hosts<'o>(&'o SshPool, &'o Observer);

impl Observer {
    pub fn hosts(&self) -> Hosts<'_> {
        Hosts(&self.pool, self)
    }
}

impl Hosts<'_> {
    pub(super) async fn connection(
        self,
        host: &HostName,
    ) -> Result<std::sync::Arc<dyn crate::ports::Connection>, SshError> {
        self.0.link(host)?.connection().await
    }

    /// Those of which a run must lock most.
    pub fn voting(self) -> Vec<HostName> {
        self.0.voting_hosts()
    }

    pub fn all(self) -> Vec<HostName> {
        let links = self.0.links();
        links.map(|link| link.host.name.clone()).collect()
    }

    /// Those to which no connection can be opened.
    pub async fn unconnected(self) -> IndexMap<HostName, SshError> {
        let failed = self.0.connect().await.into_iter();
        let named = failed.map(|(link, error)| (link.host.name.clone(), error));
        named.collect()
    }

    pub async fn try_sudo(self, host: &HostName) -> Result<(), SshError> {
        self.0
            .link(host)?
            .connection()
            .await?
            .try_sudo(PROBE_TIMEOUT)
            .await
    }

    pub async fn loses_jobs_at_logout(self, host: &HostName) -> bool {
        let connection = async { self.0.link(host)?.connection().await }.await;
        connection.is_ok_and(|it| it.info().loses_jobs_at_logout)
    }

    /// Those that do not answer right now, which an open connection alone does not tell. A retired
    /// host is not waited for.
    pub async fn unreachable(self) -> Vec<HostName> {
        self.0.unreachable(|host| !self.1.is_retired(host)).await
    }

    pub async fn is_connected(self, host: &HostName) -> bool {
        self.state_dir(host).await.is_ok()
    }

    /// This is where jobs and the lock live.
    pub async fn state_dir(self, host: &HostName) -> Result<String, SshError> {
        Ok(self.0.link(host)?.connection().await?.info().home.clone())
    }

    /// This differs after every reboot.
    pub async fn boot_id(self, host: &HostName) -> Result<String, SshError> {
        let connection = self.0.link(host)?.connection().await?;
        // Only a request shows that a connection has gone, and the next call then opens another.
        let _ = connection.ping().await;
        Ok(connection.info().boot.clone())
    }

    pub fn advice(self, host: &HostName, error: &SshError) -> String {
        let link = self.0.link(host);
        link.map_or_else(|error| error.to_string(), |link| link.advice(error))
    }

    pub async fn open(self, host: &HostName, path: &str) -> Result<RemoteFile, SshError> {
        Ok(RemoteFile {
            reader: self.0.link(host)?.side_reader().await?,
            path: path.to_owned(),
        })
    }

    pub async fn head(self, host: &HostName, path: &str, most: u64) -> Result<Vec<u8>, SshError> {
        let connection = self.0.link(host)?.connection().await?;
        connection.read_file(path, most).await
    }

    /// The last text near the end of a log that matches an extended regular expression.
    pub async fn last_match(self, host: &HostName, log: &str, pattern: &str) -> Option<String> {
        let (log, pattern) = (quote(log), quote(pattern));
        let script = format!("tail -c 4000000 -- {log} | grep -aoE {pattern} | tail -n 1");
        let reply = self
            .0
            .link(host)
            .ok()?
            .ask_within(PROBE_TIMEOUT, script)
            .await;
        Some(reply.ok()?.text(0))
    }
}

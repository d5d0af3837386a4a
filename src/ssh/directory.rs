//! Where a host is a place that one machine after another fills, as in an autoscaling group.

use std::path::PathBuf;

use futures_util::future::BoxFuture;

use super::SshError;
use crate::model::HostName;

pub trait Directory: Send + Sync {
    /// `again` says that the last answer did not work out.
    fn find<'a>(
        &'a self,
        host: &'a HostName,
        again: bool,
    ) -> BoxFuture<'a, Result<Machine, SshError>>;

    /// Whether `instance` is known to have left its place. It may go on answering for a minute.
    fn has_left(&self, instance: &str) -> bool;
}

/// Its key is filed under its id, which is never used again, and not under its address, which is.
#[derive(Clone, Debug)]
pub struct Machine {
    pub instance: String,
    pub address: String,
    pub known_hosts: PathBuf,
    /// Whether a key is accepted for an id that has none yet. A changed key never is.
    pub learns_key: bool,
}

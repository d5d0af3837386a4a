//! Where a host is a place that one machine after another fills, as in an autoscaling group.

use futures_util::future::BoxFuture;

use crate::model::HostName;
use crate::ports::{Machine, SshError};

pub trait HostResolver: Send + Sync {
    /// `again` says that the last answer did not work out.
    fn find<'a>(
        &'a self,
        host: &'a HostName,
        again: bool,
    ) -> BoxFuture<'a, Result<Machine, SshError>>;

    /// Whether `instance` is known to have left its place. It may go on answering for a minute.
    fn has_left(&self, instance: &str) -> bool;
}

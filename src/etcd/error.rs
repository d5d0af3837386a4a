//! Why a call to a member failed.

use std::error::Error;

use crate::model::text::one_line;
use crate::ssh::SshError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum EtcdError {
    #[error(transparent)]
    Ssh(#[from] SshError),
    /// Certificates or permissions, with the next move. Waiting will not help.
    #[error("{0}")]
    Access(String),
    /// The same for the TLS files on the host, which says nothing about the member.
    #[error("{0}")]
    Files(String),
    /// The host does not show how the member is set up, as while it boots.
    #[error("{0}")]
    Unlocated(String),
    #[error("the connection ended ({0})")]
    Closed(String),
    #[error("no answer in time")]
    TimedOut,
    #[error("this etcd is too old to know the call")]
    Unimplemented,
    #[error("its data is in etcd's v2 store, which has no {0}")]
    NotInV2(&'static str),
    /// etcd's own words.
    #[error("{0}")]
    Rejected(String),
}

impl EtcdError {
    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Rejected(message) if message.contains(words))
    }

    pub fn is_compacted(&self) -> bool {
        self.says("compacted")
    }

    /// Whether etcd's authentication turned the call away.
    pub fn is_unauthorised(&self) -> bool {
        [
            "user name is empty",
            "permission denied",
            "user name not found",
            "invalid auth token",
        ]
        .iter()
        .any(|words| self.says(words))
    }

    /// Whether the same call may succeed in a moment, on this member or another.
    pub fn is_passing(&self) -> bool {
        let passing = [
            "no leader",
            "leader changed",
            "not leader",
            "timed out",
            "unhealthy cluster",
            "future revision",
            "in sync with leader",
            "server stopped",
            "too many requests",
            "not enough started members",
        ];
        matches!(
            self,
            Self::Ssh(_) | Self::Unlocated(_) | Self::Closed(_) | Self::TimedOut
        ) || passing.iter().any(|w| self.says(w))
    }
}

impl From<etcd_client::Error> for EtcdError {
    fn from(error: etcd_client::Error) -> Self {
        match error {
            etcd_client::Error::GRpcStatus(status) => match status.source() {
                _ if status.code() == tonic::Code::Unimplemented => Self::Unimplemented,
                Some(transport) => Self::Closed(root_cause(transport)),
                None if status.message().contains("etcdserver:") => Self::Rejected(one_line(
                    status.message().trim_start_matches("etcdserver: "),
                )),
                None => Self::Closed(one_line(status.message())),
            },
            other => Self::Closed(root_cause(&other)),
        }
    }
}

pub(super) fn causes<'e>(
    error: &'e (dyn Error + 'static),
) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| {
        match error.downcast_ref::<std::io::Error>() {
            // An I/O error's `source` skips the error that it wraps.
            Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => (*error).source(),
        }
    })
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    one_line(&causes(error).last().unwrap_or(error).to_string())
}

//! What can go wrong on the way to a host, each with the operator's next move.

use super::Machine;
use crate::model::text::one_line;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SshError {
    #[error("{0}")]
    Unreachable(String),
    #[error("its host key has changed")]
    HostKeyChanged,
    #[error("its host key is not known")]
    HostKeyUnknown,
    #[error("the host key of {} is not verified yet ({why})", machine.instance)]
    HostKeyUnverified { machine: Box<Machine>, why: String },
    #[error("the login was refused ({0})")]
    Denied(String),
    #[error("`sudo -n` failed: {0}")]
    Sudo(String),
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The host answered, but could not do what was asked.
    #[error("{0}")]
    Remote(String),
    #[error("{0}")]
    Local(String),
}

impl SshError {
    /// From what ssh printed when it could not connect.
    pub(super) fn from_log(log: &str) -> Self {
        let last = one_line(
            log.lines()
                .rfind(|line| !line.trim().is_empty())
                .unwrap_or("ssh failed without a word"),
        );
        let last = last.trim().trim_start_matches("ssh: ").to_owned();
        if log.contains("IDENTIFICATION HAS CHANGED")
            || log.contains("has changed and you have requested")
        {
            Self::HostKeyChanged
        } else if log.contains("Host key verification failed") {
            Self::HostKeyUnknown
        } else if log.contains("Permission denied (") || log.contains("Too many authentication") {
            Self::Denied(last)
        } else if log.contains("bad configuration") || log.contains("Bad owner or permissions") {
            Self::Local(format!("ssh rejects its configuration: {}", one_line(log)))
        } else if last.contains("UNKNOWN port 65535") {
            // ssh discards what the hop itself printed.
            Self::Unreachable("the jump host or proxy failed: it is unreachable, its key is unknown or changed, or it cannot reach the host".to_owned())
        } else {
            Self::Unreachable(last)
        }
    }

    /// Whether trying again may help.
    pub fn is_passing(&self) -> bool {
        // A host that is booting refuses logins for a while.
        matches!(
            self,
            Self::Unreachable(_) | Self::Lost(_) | Self::Denied(_) | Self::HostKeyUnverified { .. }
        )
    }

    /// `ssh` is the command with which the operator reaches this host.
    pub(super) fn advice(&self, ssh: &str) -> String {
        match self {
            Self::Unreachable(_) | Self::Lost(_) => {
                format!("check the address, the network and sshd; `{ssh}` must work")
            }
            Self::HostKeyChanged => "someone may be intercepting the connection. If the host was \
                really replaced, remove its old key with `ssh-keygen -R` and add the new one to known_hosts"
                .to_owned(),
            Self::HostKeyUnknown | Self::HostKeyUnverified { .. } => format!("run `{ssh}` once, check the fingerprint and accept it"),
            Self::Denied(_) => format!("load your key with `ssh-add`; `{ssh}` must work without a prompt"),
            Self::Sudo(_) => "allow this user sudo without a password, or take `sudo` out".to_owned(),
            Self::Remote(_) => "put that right on the host".to_owned(),
            Self::Local(_) => "put that right on this machine".to_owned(),
        }
    }
}

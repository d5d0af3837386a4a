//! A second shell on a host, for reading that must never hold up a job.

use std::time::Duration;

use super::shell::{Reply, Shell};
use super::{Connection, SshError};

/// The two functions that a shell's replies are made with.
const SETUP: &str = r#"rw_next_part() { printf '%s' "$rw_mark|"; }; rw_uptime() { rw_now=0; }"#;

/// It takes one of the sessions that sshd allows on a connection, however much is read through it.
pub struct SideShell(Shell);

impl SideShell {
    pub(super) async fn open(
        connection: &Connection,
        sudo: bool,
        silence: Duration,
    ) -> Result<Self, SshError> {
        let (shell, _) = Shell::open(connection.session.clone(), sudo, SETUP, ":", silence).await?;
        Ok(Self(shell))
    }

    pub fn is_open(&self) -> bool {
        self.0.is_open()
    }

    /// Fails if the script does.
    pub async fn ask(&self, script: String) -> Result<Reply, SshError> {
        self.reply_to(script).await?.checked()
    }

    pub async fn reply_to(&self, script: String) -> Result<Reply, SshError> {
        self.0.ask(script).await
    }
}

//! What a journal keeps of a remote command.

use serde::{Deserialize, Serialize};

use super::ids::{HostName, JobId};

/// Enough to find a remote command again, and to tell whether its host can still know of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobTicket {
    pub id: JobId,
    pub runs_on: HostName,
    pub boot: String,
    /// Made with the run's directory on the host, and lost with it.
    pub token: String,
}

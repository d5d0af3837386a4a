//! Reads why ssh could not connect from what it printed.

use crate::model::text::one_line;
use crate::ports::SshError;

pub(super) fn from_log(log: &str) -> SshError {
    let last = one_line(
        log.lines()
            .rfind(|line| !line.trim().is_empty())
            .unwrap_or("ssh failed without a word"),
    );
    let last = last.trim().trim_start_matches("ssh: ").to_owned();
    if log.contains("IDENTIFICATION HAS CHANGED")
        || log.contains("has changed and you have requested")
    {
        SshError::HostKeyChanged
    } else if log.contains("Host key verification failed") {
        SshError::HostKeyUnknown
    } else if log.contains("Permission denied (") || log.contains("Too many authentication") {
        SshError::Denied(last)
    } else if log.contains("bad configuration") || log.contains("Bad owner or permissions") {
        SshError::Local(format!("ssh rejects its configuration: {}", one_line(log)))
    } else if last.contains("UNKNOWN port 65535") {
        // ssh discards what the hop itself printed.
        SshError::Unreachable("the jump host or proxy failed: it is unreachable, its key is unknown or changed, or it cannot reach the host".to_owned())
    } else {
        SshError::Unreachable(last)
    }
}

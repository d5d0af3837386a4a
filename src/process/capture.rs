//! A program that changes nothing, asked for its whole output.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

#[derive(Debug, Default)]
pub struct Answer {
    /// It is `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The program is killed at `limit`, and when the caller gives up.
pub async fn capture(words: &[String], limit: Duration) -> io::Result<Answer> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    for name in crate::prompt::PASSWORD_VARIABLES {
        command.env_remove(name);
    }
    command
        .args(arguments)
        .stdin(Stdio::null())
        .process_group(0)
        .kill_on_drop(true);
    let output = tokio::time::timeout(limit, command.output()).await??;
    Ok(Answer {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

//! A program that runs on a copy: whether it still does, and waiting for it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::scratch::{Scratch, call};
use super::{Fault, Stop};
use crate::model::text::one_line;
use crate::model::time::brief;
use crate::model::{RehearsedProgram, Version};

/// What a shell reports for a process that the kernel has killed, as for want of memory.
const KILLED: &str = "137";
/// What `env`, `chroot` and their like report if they cannot run the program at all.
const NOT_RUN: [&str; 3] = ["125", "126", "127"];

/// A program that has been launched on the copy, under the name of its files there.
pub struct Process<'a> {
    pub scratch: &'a Scratch,
    pub program: RehearsedProgram,
    pub release: &'a Version,
}

impl Process<'_> {
    pub fn fault(&self, message: impl Into<String>) -> Stop {
        Stop::Fault(Box::new(Fault {
            program: self.program,
            release: self.release.clone(),
            message: message.into(),
            log: String::new(),
        }))
    }

    /// It fails with the program's log if that has ended.
    pub async fn still_runs(&self) -> Result<(), Stop> {
        let Self {
            program, release, ..
        } = self;
        let reply = self
            .scratch
            .ask(&call("ending", [program.to_string()]))
            .await?
            .checked()?;
        let (status, log) = (reply.text(0), reply.text(1));
        if status.is_empty() {
            return Ok(());
        } else if NOT_RUN.contains(&&*status)
            || log.starts_with("unshare:")
            || log.starts_with("nsenter:")
        {
            return Err(Stop::obstacle(format!(
                "{program} {release} cannot be run on the host: {}",
                one_line(&log)
            )));
        } else if status == KILLED
            || log.contains("no space left on device")
            || log.contains("cannot allocate memory")
        {
            return Err(Stop::obstacle(format!(
                "{program} {release} was killed, or has run out of disk or memory"
            )));
        }
        Err(Stop::Fault(Box::new(Fault {
            program: *program,
            release: (*release).clone(),
            message: format!("exits with status {}", one_line(&status)),
            log,
        })))
    }

    /// A question has got no answer. That is a fault if the program has ended, and otherwise an obstacle.
    pub async fn unanswered<T>(&self, obstacle: String) -> Result<T, Stop> {
        self.still_runs().await?;
        Err(Stop::obstacle(obstacle))
    }

    /// Asks until `attempt` gives an answer. It is `None` once `limit` has passed.
    pub async fn within<T>(
        &self,
        limit: Duration,
        mut attempt: impl AsyncFnMut() -> Result<Option<T>, Stop>,
    ) -> Result<Option<T>, Stop> {
        let began = Instant::now();
        loop {
            let answer = attempt().await?;
            if answer.is_some() {
                return Ok(answer);
            }
            self.still_runs().await?;
            if began.elapsed() > limit {
                return Ok(None);
            }
            sleep(
                (began.elapsed() / 20).clamp(Duration::from_millis(20), Duration::from_millis(500)),
            )
            .await;
        }
    }

    /// The same, where running out of time ends the rehearsal. `awaited` completes "has not".
    pub async fn until<T>(
        &self,
        awaited: &str,
        limit: Duration,
        attempt: impl AsyncFnMut() -> Result<Option<T>, Stop>,
    ) -> Result<T, Stop> {
        let Self {
            program, release, ..
        } = self;
        let late = || {
            Stop::obstacle(format!(
                "{program} {release} has not {awaited} within {}",
                brief(limit)
            ))
        };
        self.within(limit, attempt).await?.ok_or_else(late)
    }

    /// A program that has died after its last answer has failed too.
    pub async fn stop(&self, signal: &str) -> Result<(), Stop> {
        self.still_runs().await?;
        self.scratch
            .run(&call("stop", [&self.program.to_string(), signal]))
            .await
            .map(drop)
    }
}

//! A remote command as a job. It is detached under an id, so that it runs once and can be found again.

use std::time::Duration;

use crate::model::{Exit, JobTicket, RunId, Script};

#[derive(Clone, Copy)]
pub struct JobRef<'a> {
    pub run: &'a RunId,
    pub ticket: &'a JobTicket,
    /// How many bytes of standard output and of standard error the caller has already.
    pub read: [usize; 2],
}

pub struct JobReport {
    pub state: JobState,
    /// What is new on standard output and on standard error.
    pub output: [Vec<u8>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    /// It has not started. A launch may still be on its way, so only the same id may be launched.
    Unclaimed,
    Running,
    /// There is more output to fetch at once.
    Behind,
    Ended(Exit),
    /// It did not run, and will not under this id.
    NotRun(String),
    /// It did not run, because the lock had passed to someone else.
    Fenced,
    /// The host has restarted and holds no exit status. Even a claim can be lost that way.
    Rebooted {
        claimed: bool,
    },
    /// Nobody can tell any more whether, or how far, it ran.
    Unknown(&'static str),
}

pub struct JobCommand<'a> {
    pub script: &'a Script,
    pub sudo: bool,
    pub limit: Duration,
}

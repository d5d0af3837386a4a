//! Finds and ends a lab's processes, and no others.
//!
//! A process is the lab's if its environment carries the lab's random mark, or if it descends
//! from one that does. Descent covers those that lose their environment, as sshd does: each
//! host's init adopts its orphans, so nothing that is started on a host leaves that tree.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::LabError;

pub(super) const MARK_VARIABLE: &str = "ROLLWRIGHT_LAB";
const KILL_LIMIT: Duration = Duration::from_secs(20);
const KILL_POLL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LabId(String);

impl LabId {
    pub(super) fn random() -> Self {
        Self(format!(
            "{:016x}{:08x}",
            fastrand::u64(..),
            std::process::id()
        ))
    }

    pub(super) fn keeper(&self) -> Mark {
        Mark(format!("{self}/keeper/"))
    }

    pub(super) fn host(&self, name: &str) -> Mark {
        Mark(format!("{self}/hosts/{name}/"))
    }

    pub(super) fn every_host(&self) -> Mark {
        Mark(format!("{self}/hosts/"))
    }

    pub(super) fn everything(&self) -> Mark {
        Mark(format!("{self}/"))
    }
}

impl fmt::Display for LabId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A value of [`MARK_VARIABLE`], which also stands for every value that begins with it.
pub(super) struct Mark(String);

impl Mark {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_in_use(&self) -> bool {
        !self.processes().is_empty()
    }

    pub fn kill_all(&self) -> Result<(), LabError> {
        let deadline = Instant::now() + KILL_LIMIT;
        let mut dying: Vec<Process> = Vec::new();
        loop {
            // A process that is on its way out shows no environment, but may still hold its ports.
            dying.retain(Process::is_alive);
            let found = self.processes();
            if found.is_empty() && dying.is_empty() {
                return Ok(());
            }
            if Instant::now() > deadline {
                let survivors: HashSet<_> = found.iter().chain(&dying).map(|p| p.pid).collect();
                return Err(LabError::Survivors(survivors.into_iter().collect()));
            }
            // An init goes after its descendants, or one that had just forked would slip away.
            let (descendants, roots): (Vec<Process>, Vec<Process>) = found
                .iter()
                .partition(|process| found.iter().any(|other| other.pid == process.parent));
            for process in if descendants.is_empty() {
                roots
            } else {
                descendants
            } {
                process.kill();
                dying.push(process);
            }
            std::thread::sleep(KILL_POLL);
        }
    }

    fn processes(&self) -> Vec<Process> {
        let entry = format!("{MARK_VARIABLE}={}", self.0);
        let (mut found, mut rest): (Vec<_>, Vec<_>) = Process::all()
            .filter(|process| process.pid != std::process::id())
            .partition(|process| process.has_variable(&entry));
        let mut next = 0;
        while let Some(parent) = found.get(next).map(|process| process.pid) {
            found.extend(rest.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        found
    }
}

/// A live process. Its start time tells it from a later one with the same id.
#[derive(Debug, Clone, Copy)]
pub(super) struct Process {
    pid: u32,
    parent: u32,
    birth: u64,
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The program's name comes before this, and may itself hold spaces and brackets.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let (state, threads) = (*fields.first()?, *fields.get(17)?);
        if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
            return None;
        }
        Some(Self {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            birth: fields.get(19)?.parse().ok()?,
        })
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid).is_some_and(|now| now.birth == self.birth)
    }

    fn all() -> impl Iterator<Item = Self> {
        fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .filter_map(|entry| Self::find(entry.ok()?.file_name().to_str()?.parse().ok()?))
    }

    fn has_variable(&self, prefix: &str) -> bool {
        fs::read(format!("/proc/{}/environ", self.pid)).is_ok_and(|all| {
            all.split(|byte| *byte == 0)
                .any(|one| one.starts_with(prefix.as_bytes()))
        })
    }

    fn kill(&self) {
        if let Some(pid) = as_pid(self.pid).filter(|_| self.is_alive()) {
            // One that cannot be killed is reported when the deadline passes.
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

pub(super) fn as_pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

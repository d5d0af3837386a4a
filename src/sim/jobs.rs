//! The lock and the jobs on a host, as `ssh/scripts/lock.sh`, `jobs.sh` and `wrapper.sh` keep them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::commands::Command;
use super::connection::Session;
use super::machine::ProcessId;
use super::promises::Origin;
use super::world::{HostId, World};
use crate::model::{Exit, JobId, JobTicket, RunId};
use crate::ports::{JobReport, JobState, SshError};
use crate::safety::lock::{HEARTBEAT_EXPIRES, HostLock, Owner};

const LAUNCH_EXPIRES: Duration = Duration::from_secs(3);

pub struct LockOwner {
    owner: Owner,
    is_free: bool,
    heartbeat: (Duration, Session),
}

#[derive(Default)]
pub struct RunFiles {
    token: Option<String>,
    is_fenced: bool,
    jobs: BTreeMap<JobId, Job>,
}

struct Job {
    boot: u32,
    status: Option<JobState>,
    output: String,
}

/// A request to start a job, on its way to the host.
pub struct Launch {
    pub process: ProcessId,
    pub run: RunId,
    pub ticket: JobTicket,
    pub lock_number: u64,
    pub command: Command,
    pub sent: Duration,
}

pub fn no_space() -> SshError {
    SshError::Remote("No space left on device".to_owned())
}

impl World {
    fn holds(&self, host: HostId, number: u64) -> bool {
        let newest = self.host(host).lock.last_key_value();
        newest.is_some_and(|(newest, it)| *newest == number && !it.is_free)
    }

    pub fn inspect_lock(&self, id: HostId, run: &RunId) -> HostLock {
        let host = self.host(id);
        let newest = host.lock.last_key_value();
        let is_busy = |files: &RunFiles| {
            files
                .jobs
                .values()
                .any(|it| it.status.is_none() && it.boot == host.boot)
        };
        let closed = host.closed_runs.contains(run);
        HostLock {
            number: newest.map_or(0, |(number, _)| *number),
            owner: newest.map(|(_, it)| it.owner.clone()),
            held: newest.is_some_and(|(_, it)| !it.is_free),
            alive: newest.is_some_and(|(_, it)| {
                self.now - it.heartbeat.0 <= HEARTBEAT_EXPIRES && self.is_open(it.heartbeat.1)
            }),
            busy: host
                .runs
                .iter()
                .filter(|(_, it)| is_busy(it))
                .map(|(run, _)| run.clone())
                .collect(),
            fenced: !closed && host.runs.get(run).is_some_and(|it| it.is_fenced),
            closed,
        }
    }

    pub fn take_lock(
        &mut self,
        session: Session,
        number: u64,
        owner: &Owner,
    ) -> Result<HostLock, SshError> {
        let heartbeat = (self.now, session);
        let host = self.host_mut(session.host);
        if host.disk_is_full {
            return Err(no_space());
        }
        host.lock.entry(number).or_insert(LockOwner {
            owner: owner.clone(),
            is_free: false,
            heartbeat,
        });
        Ok(self.inspect_lock(session.host, &owner.run))
    }

    pub fn beat_lock(&mut self, session: Session, number: u64) -> bool {
        let (holds, now) = (self.holds(session.host, number), self.now);
        if let Some(owner) = self
            .host_mut(session.host)
            .lock
            .get_mut(&number)
            .filter(|_| holds)
        {
            owner.heartbeat = (now, session);
        }
        holds
    }

    pub fn settle_lock(
        &mut self,
        session: Session,
        number: u64,
        run: &RunId,
        taken_over: Option<&RunId>,
    ) -> Result<String, SshError> {
        if !self.beat_lock(session, number) {
            return Err(SshError::Remote("the lock has another owner".to_owned()));
        }
        let token = format!("token-{}", self.unique());
        let runs = &mut self.host_mut(session.host).runs;
        if let Some(other) = taken_over {
            runs.entry(other.clone()).or_default().is_fenced = true;
        }
        let files = runs.entry(run.clone()).or_default();
        files.is_fenced = false;
        Ok(files.token.get_or_insert(token).clone())
    }

    pub fn free_lock(&mut self, host: HostId, number: u64) {
        if self.holds(host, number) {
            let lock = &mut self.host_mut(host).lock;
            lock.retain(|it, _| *it == number);
            lock.values_mut().for_each(|it| it.is_free = true);
        }
    }

    pub fn report(&self, host: HostId, run: &RunId, ticket: &JobTicket, read: usize) -> JobReport {
        let files = self
            .host(host)
            .runs
            .get(run)
            .filter(|it| it.token.as_ref() == Some(&ticket.token));
        let job = files.and_then(|it| it.jobs.get(&ticket.id));
        let state = match job.and_then(|it| it.status.clone()) {
            _ if files.is_none() => JobState::Unknown("the host has lost this run's files"),
            Some(status) => status,
            None if ticket.boot != self.boot_id(host) => JobState::Rebooted {
                claimed: job.is_some(),
            },
            None if job.is_some() => JobState::Running,
            None => JobState::Unclaimed,
        };
        let output = job.and_then(|it| it.output.get(read..)).unwrap_or_default();
        JobReport {
            state,
            output: [output.into(), Vec::new()],
        }
    }

    fn job(&mut self, host: HostId, launch: &Launch) -> Option<&mut Job> {
        let host = self.host_mut(host);
        let job = host
            .runs
            .get_mut(&launch.run)?
            .jobs
            .get_mut(&launch.ticket.id)?;
        (job.boot == host.boot).then_some(job)
    }

    pub fn receive(&mut self, host: HostId, launch: Launch) {
        let is_unclaimed =
            self.report(host, &launch.run, &launch.ticket, 0).state == JobState::Unclaimed;
        if !is_unclaimed || self.now > launch.sent + LAUNCH_EXPIRES || self.host(host).disk_is_full
        {
            return;
        }
        let (holds, boot) = (self.holds(host, launch.lock_number), self.host(host).boot);
        let job = Job {
            boot,
            status: (!holds).then_some(JobState::Fenced),
            output: String::new(),
        };
        let files = self
            .host_mut(host)
            .runs
            .entry(launch.run.clone())
            .or_default();
        files.jobs.insert(launch.ticket.id.clone(), job);
        if holds {
            self.witness_claim(launch.process, &launch.ticket.id);
            self.after_some(5..300, move |world| world.work(host, launch));
        }
    }

    /// A command has its effect some time before it exits, so a reboot can come in between.
    fn work(&mut self, host: HostId, launch: Launch) {
        if self.job(host, &launch).is_none() {
            return;
        }
        let origin = Origin {
            process: launch.process,
            sent: launch.sent,
            job: Some(launch.ticket.id.clone()),
        };
        let (code, output) = self.execute(host, &launch.command, &origin);
        if code == 0 {
            self.witness_effect(launch.process, &launch.ticket.id);
        }
        let rest = if self.rng.u8(..10) == 0 {
            1000..6000
        } else {
            1..200
        };
        self.after_some(rest, move |world| {
            if let Some(job) = world.job(host, &launch) {
                (job.status, job.output) = (Some(JobState::Ended(Exit::Code(code))), output);
            }
        });
    }
}

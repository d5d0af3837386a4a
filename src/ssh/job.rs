//! A remote command as a job: detached under an id, so that it runs once and can be found again.

use std::time::Duration;

use super::shell::Reply;
use super::{Hold, SshError};
use crate::journal::JobTicket;
use crate::model::text::{joined, one_line};
use crate::model::{Exit, Permission, RunId, Script, Stream, quote};

/// A launch that takes longer than this to reach its host is void.
const LAUNCH_EXPIRES: Duration = Duration::from_secs(3);
const CHUNK: usize = 512 << 10;

pub struct Job {
    run: RunId,
    ticket: JobTicket,
    /// How much of each stream has been handed on.
    read: [usize; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    /// Not started. A launch may still be on its way, so only the same id may be launched.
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

type Output<'a> = &'a mut dyn FnMut(Stream, &[u8]);

impl Job {
    pub fn new(run: RunId, ticket: JobTicket) -> Self {
        Self {
            run,
            ticket,
            read: [0; 2],
        }
    }

    pub fn ticket(&self) -> &JobTicket {
        &self.ticket
    }

    /// Harmless to repeat: the host starts each id at most once.
    pub async fn launch(
        &mut self,
        _: &impl Permission,
        hold: &Hold,
        JobCommand {
            script,
            sudo,
            limit,
        }: JobCommand<'_>,
        output: Output<'_>,
    ) -> Result<JobState, SshError> {
        let connection = &hold.connection;
        let settings = [
            ("rw_home", connection.home.clone()),
            (
                "rw_job",
                format!("{}/runs/{}/{}", connection.home, self.run, self.ticket.id),
            ),
            ("rw_boot", connection.boot.clone()),
            ("rw_umask", connection.umask.clone()),
            ("rw_lock", hold.number.to_string()),
            (
                "rw_limit",
                limit.as_millis().div_ceil(1000).max(1).to_string(),
            ),
            (
                "rw_user",
                connection
                    .login
                    .clone()
                    .filter(|_| !sudo)
                    .unwrap_or_default(),
            ),
            ("rw_secrets", joined(script.secrets().map(quote), " ")),
            ("rw_end", format!("{:032x}", fastrand::u128(..))),
            ("rw_script", script.program()),
        ];
        let payload = joined(
            settings.map(|(name, value)| format!("{name}={}", quote(&value))),
            "\n",
        );
        // sudo goes around the wrapper, or its timeout could not end root's processes.
        let shell = if sudo && !connection.is_root {
            "sudo -n sh"
        } else {
            "sh"
        };
        let request = format!(
            "rw_payload={}\nrw_job_launch {} {} {shell}\nrw_next_part\n{}",
            quote(&payload),
            self.identity(),
            connection.uptime_after(LAUNCH_EXPIRES),
            self.report_request(),
        );
        let mut reply = connection.ask(request).await?;
        let complaint = one_line(&reply.text(0));
        reply.parts.remove(0);
        match self.interpret(&reply, output)? {
            JobState::Unclaimed if !complaint.is_empty() => Ok(JobState::NotRun(complaint)),
            state => Ok(state),
        }
    }

    pub async fn poll(&mut self, hold: &Hold, output: Output<'_>) -> Result<JobState, SshError> {
        let reply = hold.connection.ask(self.report_request()).await?;
        self.interpret(&reply, output)
    }

    fn identity(&self) -> String {
        let JobTicket {
            id, token, boot, ..
        } = &self.ticket;
        joined(
            [self.run.as_str(), id.as_str(), token, boot].map(quote),
            " ",
        )
    }

    fn report_request(&self) -> String {
        format!(
            "rw_job_report {} {} {} {CHUNK}",
            self.identity(),
            self.read[0] + 1,
            self.read[1] + 1
        )
    }

    fn interpret(&mut self, reply: &Reply, output: Output<'_>) -> Result<JobState, SshError> {
        let garbled = || {
            SshError::Remote(format!(
                "the job's state is garbled: {}",
                one_line(&reply.text(0))
            ))
        };
        let [_, stdout, stderr] = &reply.parts[..] else {
            return Err(garbled());
        };
        for (stream, bytes) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
            self.read[stream as usize] += bytes.len();
            output(stream, bytes);
        }
        Ok(match reply.text(0).as_str() {
            _ if stdout.len().max(stderr.len()) >= CHUNK => JobState::Behind,
            "unclaimed" => JobState::Unclaimed,
            "running" => JobState::Running,
            "timed-out" => JobState::Ended(Exit::TimedOut),
            "fenced" => JobState::Fenced,
            "unprepared" => {
                JobState::NotRun("`mkfifo` failed, so secrets could not be masked".to_owned())
            }
            "rebooted" => JobState::Rebooted { claimed: false },
            "rebooted-claimed" => JobState::Rebooted { claimed: true },
            "forgotten" => {
                JobState::Unknown("the host has lost this run's files, as if it had been replaced")
            }
            "vanished" => JobState::Unknown("its wrapper on the host was killed"),
            other => {
                let code = other
                    .strip_prefix("exited ")
                    .and_then(|code| code.parse().ok());
                JobState::Ended(Exit::Code(code.ok_or_else(garbled)?))
            }
        })
    }
}

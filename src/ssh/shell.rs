//! The persistent shell on a host: a script goes in, its output comes back, in one round trip.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use memchr::memmem;
use openssh::{Child, Session, Stdio};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::probes::RunsScripts;
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{Reply, SshError};

/// Requests are all quick, so a shell that is silent for this long is taken for lost.
pub(super) const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 16 << 20;

/// The login shell's start-up files may have changed the directory, and every relative path is
/// meant from the login's home.
pub(super) fn shell_command(sudo: bool) -> &'static str {
    if sudo { "cd; sudo -n sh" } else { "cd; sh" }
}

type Request = (String, oneshot::Sender<Result<Reply, SshError>>);

/// A task owns the pipes, so a caller that gives up leaves no half-read reply for the next.
pub struct Shell {
    requests: mpsc::UnboundedSender<Request>,
}

struct Pipes {
    child: Child<Arc<Session>>,
    /// Ends each reply. It is random, so that no job's output can hold it.
    mark: String,
    silence: Duration,
}

impl Shell {
    /// Runs `setup` in the shell itself, and returns the reply to `greeting`. From then on, a
    /// script may print nothing for as long as `silence`.
    pub async fn open(
        session: Arc<Session>,
        sudo: bool,
        setup: &str,
        greeting: &str,
        silence: Duration,
    ) -> Result<(Self, Reply), SshError> {
        let mut command = session.arc_raw_command(shell_command(sudo));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn().await.map_err(lost)?;
        let mut pipes = Pipes {
            child,
            mark: format!("{:032x}", fastrand::u128(..)),
            silence: SILENCE_TIMEOUT,
        };
        let setup = format!("exec 2>/dev/null\nrw_mark={}\n{setup}\n", pipes.mark);
        let reply = match pipes.exchange(&setup, greeting).await {
            Ok(reply) => reply,
            Err(error) => return Err(pipes.explain(error, sudo).await),
        };
        pipes.silence = silence;
        let (requests, mut queue) = mpsc::unbounded_channel::<Request>();
        tokio::spawn(async move {
            while let Some((script, answer)) = queue.recv().await {
                let reply = pipes.exchange("", &script).await;
                if reply.is_err() {
                    queue.close();
                    let _ = answer.send(reply);
                    return;
                }
                let _ = answer.send(reply);
            }
        });
        Ok((Self { requests }, reply))
    }
}

#[async_trait]
impl RunsScripts for Shell {
    fn is_usable(&self) -> bool {
        !self.requests.is_closed()
    }

    async fn run_script(&self, script: String) -> Result<Reply, SshError> {
        let closed = || lost("the shell has ended");
        let (answer, reply) = oneshot::channel();
        self.requests.send((script, answer)).map_err(|_| closed())?;
        reply.await.map_err(|_| closed())?
    }
}

impl Pipes {
    async fn exchange(&mut self, prelude: &str, script: &str) -> Result<Reply, SshError> {
        // The braces keep a request that was cut short from running; the subshell keeps its
        // mistakes from ending ours.
        let request = format!(
            "{{ {prelude}(eval {}) </dev/null 2>&1; rw_code=$?; rw_uptime; printf '%s\\n' \"$rw_mark=$rw_code $rw_now\"; }}\n",
            quote(script)
        );
        let stdin = self.child.stdin().as_mut().ok_or_else(|| lost("no pipe"))?;
        for chunk in request.as_bytes().chunks(64 << 10) {
            timeout(SILENCE_TIMEOUT, stdin.write_all(chunk))
                .await
                .map_err(silent)?
                .map_err(lost)?;
        }
        let stdout = self
            .child
            .stdout()
            .as_mut()
            .ok_or_else(|| lost("no pipe"))?;
        let mut bytes = Vec::new();
        loop {
            bytes.reserve(64 << 10);
            if timeout(self.silence, stdout.read_buf(&mut bytes))
                .await
                .map_err(silent)?
                .map_err(lost)?
                == 0
            {
                return Err(lost("the host closed it"));
            }
            if let Some(reply) = parse(&bytes, &self.mark) {
                return Ok(reply);
            }
            if bytes.len() > LARGEST_REPLY {
                return Err(SshError::Remote(
                    "the host's answer is larger than 16 MiB".to_owned(),
                ));
            }
        }
    }

    /// A shell that never started has said why on standard error.
    async fn explain(mut self, error: SshError, sudo: bool) -> SshError {
        let mut said = Vec::new();
        if let Some(stderr) = self.child.stderr() {
            let _ = timeout(
                Duration::from_secs(1),
                stderr.take(4096).read_to_end(&mut said),
            )
            .await;
        }
        match one_line(String::from_utf8_lossy(&said).trim()) {
            said if said.is_empty() => error,
            said if sudo && said.contains("sudo") => SshError::Sudo(said),
            said => SshError::Lost(format!("a shell could not be started: {said}")),
        }
    }
}

/// It is `None` until the whole reply is there.
pub(super) fn parse(bytes: &[u8], mark: &str) -> Option<Reply> {
    let ending = format!("{mark}=");
    let from = bytes.len().saturating_sub(ending.len() + 32);
    let end = from + memmem::find(&bytes[from..], ending.as_bytes())?;
    let trailer = std::str::from_utf8(&bytes[end + ending.len()..])
        .ok()?
        .strip_suffix('\n')?;
    let (code, uptime) = trailer.split_once(' ')?;
    let separator = format!("{mark}|");
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in memmem::find_iter(&bytes[..end], &separator) {
        parts.push(bytes[start..found].to_vec());
        start = found + separator.len();
    }
    parts.push(bytes[start..end].to_vec());
    Some(Reply {
        succeeded: code == "0",
        parts,
        uptime: (uptime.parse().unwrap_or(0), Instant::now()),
    })
}

pub(super) fn lost(cause: impl ToString) -> SshError {
    SshError::Lost(cause.to_string())
}

pub(super) fn silent(_: tokio::time::error::Elapsed) -> SshError {
    lost("the host stopped answering")
}

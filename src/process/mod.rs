//! Commands on this machine.

mod capture;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use rustix::process::{Pid, Signal, getpgid, kill_process_group, test_kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep, sleep_until, timeout};

pub use capture::{Answer, capture};

use crate::model::{Exit, Permission, Stream};
use crate::ports::{LocalCommand, LocalCommands};

/// Between TERM and KILL.
const KILL_GRACE_PERIOD: Duration = Duration::from_secs(3);
/// How long output is awaited after the exit. A daemon that it started may hold the pipes for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// Runs each command in a process group of its own, out of reach of the terminal's Ctrl-C.
pub struct LocalShell;

#[async_trait(?Send)]
impl LocalCommands for LocalShell {
    async fn run(
        &self,
        _: &dyn Permission,
        command: LocalCommand<'_>,
        output: &mut dyn for<'b> FnMut(Stream, &'b [u8]),
    ) -> io::Result<Exit> {
        execute(command, output).await
    }

    fn is_running(&self, trace: &Path) -> bool {
        is_running(trace)
    }
}

async fn execute(
    LocalCommand {
        script,
        directory,
        limit,
        trace,
    }: LocalCommand<'_>,
    output: &mut dyn FnMut(Stream, &[u8]),
) -> io::Result<Exit> {
    let mut command = Command::new("sh");
    command.current_dir(directory).process_group(0);
    for name in crate::prompt::PASSWORD_VARIABLES {
        command.env_remove(name);
    }
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let (Some(mut stdin), Some(mut stdout), Some(mut stderr), Some(group)) = (
        child.stdin.take(),
        child.stdout.take(),
        child.stderr.take(),
        group,
    ) else {
        return Err(io::Error::other("the shell ended at once"));
    };
    if let Some(trace) = trace {
        std::fs::write(trace, format!("{} {}", group.as_raw_nonzero(), machine()))?;
    }
    let program = script.program();
    // The shell stops reading at a syntax error, which its exit status then reports.
    tokio::spawn(async move { stdin.write_all(program.as_bytes()).await });

    let mut ended = std::pin::pin!(async {
        match timeout(limit, child.wait()).await {
            Ok(status) => {
                status.map(|s| Exit::Code(s.code().unwrap_or(128 + s.signal().unwrap_or(0))))
            }
            Err(_) => {
                let _ = tokio::join!(
                    end_group(group),
                    timeout(2 * KILL_GRACE_PERIOD, child.wait())
                );
                Ok(Exit::TimedOut)
            }
        }
    });
    let (mut out, mut err) = (vec![0; 64 << 10], vec![0; 64 << 10]);
    let (mut out_open, mut err_open) = (true, true);
    let (mut exit, mut drained_by) = (None, Instant::now());
    // A pipe holds no more than this, so anything beyond it is a daemon's.
    let mut reads_after_exit = 0;
    loop {
        let draining = exit.is_some();
        if let Some(exit) = exit.filter(|_| !(out_open || err_open) || reads_after_exit > 64) {
            return Ok(exit);
        }
        reads_after_exit += usize::from(draining);
        tokio::select! {
            biased;
            result = &mut ended, if !draining => (exit, drained_by) = (Some(result?), Instant::now() + DRAIN_TIMEOUT),
            read = stderr.read(&mut err), if err_open => match read? {
                0 => err_open = false,
                count => output(Stream::Stderr, &err[..count]),
            },
            read = stdout.read(&mut out), if out_open => match read? {
                0 => out_open = false,
                count => output(Stream::Stdout, &out[..count]),
            },
            () = sleep_until(drained_by), if draining => (out_open, err_open) = (false, false),
        }
    }
}

/// Whether a command that an earlier process started on this machine has outlived it.
fn is_running(trace: &Path) -> bool {
    let noted = std::fs::read_to_string(trace).unwrap_or_default();
    let here = noted.split_once(' ').filter(|(_, on)| *on == machine());
    here.and_then(|(id, _)| Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?))
        .is_some_and(|shell| {
            // Where nothing reaps orphans, a finished one still answers signals.
            let zombie = std::fs::read_to_string(format!("/proc/{}/stat", shell.as_raw_nonzero()))
                .is_ok_and(|stat| {
                    stat.rsplit(") ")
                        .next()
                        .is_some_and(|rest| rest.starts_with('Z'))
                });
            !zombie && getpgid(Some(shell)) == Ok(shell)
        })
}

pub fn machine() -> String {
    whoami::hostname().unwrap_or_else(|_| "unknown".to_owned())
}

async fn end_group(group: Pid) {
    let _ = kill_process_group(group, Signal::TERM);
    let deadline = Instant::now() + KILL_GRACE_PERIOD;
    while test_kill_process_group(group).is_ok() {
        if Instant::now() >= deadline {
            let _ = kill_process_group(group, Signal::KILL);
            return;
        }
        sleep(Duration::from_millis(20)).await;
    }
}

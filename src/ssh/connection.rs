//! One login on a host, with its shell and its tunnels.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::channel::SILENCE_TIMEOUT;
use super::probes::RunsScripts;
use super::sessions::Sessions;
use super::shell::Shell;
use super::tunnel::Tunnels;
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{HostInfo, HostReader, Machine, Reply, SshError};

const COMMON: &str = include_str!("scripts/common.sh");
const WRAPPER: &str = include_str!("scripts/wrapper.sh");
const LIBRARY: [&str; 4] = [
    COMMON,
    include_str!("scripts/jobs.sh"),
    include_str!("scripts/lock.sh"),
    include_str!("scripts/hello.sh"),
];

pub struct SshConnection {
    pub(super) sessions: Arc<Sessions>,
    pub(super) tunnels: Arc<Tunnels>,
    shell: Shell,
    /// This starts the jobs that ask for sudo, where `shell` is not root's.
    root_shell: tokio::sync::Mutex<Option<Arc<Shell>>>,
    uptime: Mutex<(u64, Instant)>,
    pub(super) info: HostInfo,
    pub(super) sudo: bool,
    pub(super) retired: AtomicBool,

    pub(super) umask: String,
    pub(super) is_root: bool,
    /// Who logged in, if the shell runs under sudo for someone other than root.
    pub(super) login: Option<String>,
}

async fn open_shell(
    sessions: &Sessions,
    sudo: bool,
    home: &str,
) -> Result<(Shell, Reply), SshError> {
    let wrapper = quote(&without_comments(&[COMMON, WRAPPER]));
    let setup = format!(
        "rw_home={}\nrw_wrapper={wrapper}\n{}",
        quote(home),
        without_comments(&LIBRARY)
    );
    let (shell, hello) = Shell::open(sessions, sudo, &setup, "rw_hello", SILENCE_TIMEOUT).await?;
    Ok((shell, hello.checked()?))
}

impl SshConnection {
    pub(super) async fn open(
        sessions: Sessions,
        sudo: bool,
        machine: Option<&Machine>,
        home: &str,
    ) -> Result<Self, SshError> {
        let sessions = Arc::new(sessions);
        let (shell, hello) = open_shell(&sessions, sudo, home).await?;
        let found = hello.text(6);
        if let Some(Machine {
            instance, address, ..
        }) = machine.filter(|it| !found.is_empty() && it.instance != found)
        {
            return Err(SshError::Unreachable(format!(
                "{address} leads to the instance {}, not to {instance}",
                one_line(&found)
            )));
        }
        let is_root = hello.text(4) == "0";
        let login =
            Some(hello.text(5)).filter(|login| sudo && !login.is_empty() && login != "root");
        tracing::debug!(boot = hello.text(1), "connected");
        Ok(Self {
            tunnels: Tunnels::new(sessions.clone(), login.is_some()),
            sessions,
            shell,
            root_shell: Default::default(),
            uptime: hello.uptime.into(),
            info: HostInfo {
                boot: hello.text(1),
                instance: machine.map(|it| it.instance.clone()),
                home: hello.text(2),
                logs_in_as_root: is_root && login.is_none(),
                loses_jobs_at_logout: hello.text(7) == "yes",
            },
            sudo,
            retired: AtomicBool::new(false),

            umask: hello.text(3),
            is_root,

            login,
        })
    }

    /// Calls one of the shell functions in `scripts/`.
    pub(super) async fn call(&self, function: &str, arguments: &[&str]) -> Result<Reply, SshError> {
        let arguments: Vec<_> = arguments.iter().map(|argument| quote(argument)).collect();
        self.ask(format!("{function} {}", arguments.join(" ")))
            .await
    }

    /// What the host's uptime will be after `delay`. It errs on the early side.
    pub(super) fn uptime_after(&self, delay: Duration) -> u64 {
        let (seconds, heard) = *self.uptime.lock().unwrap_or_else(PoisonError::into_inner);
        seconds + (heard.elapsed() + delay).as_secs()
    }

    pub(super) async fn root_shell(&self) -> Result<Arc<Shell>, SshError> {
        let mut kept = self.root_shell.lock().await;
        if let Some(shell) = kept.as_ref().filter(|it| it.is_usable()) {
            return Ok(shell.clone());
        }
        let (shell, _) = open_shell(&self.sessions, true, &self.info.home).await?;
        Ok(kept.insert(Arc::new(shell)).clone())
    }
}

#[async_trait]
impl RunsScripts for SshConnection {
    fn is_usable(&self) -> bool {
        self.shell.is_usable() && !self.retired.load(Ordering::Relaxed)
    }

    /// This is for quick scripts only, since each waits for the one before it.
    async fn run_script(&self, script: String) -> Result<Reply, SshError> {
        let reply = self.shell.run_script(script).await?;
        *self.uptime.lock().unwrap_or_else(PoisonError::into_inner) = reply.uptime;
        Ok(reply)
    }
}

fn without_comments(scripts: &[&str]) -> String {
    let lines = scripts
        .iter()
        .flat_map(|script| script.lines())
        .map(str::trim_start);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect::<Vec<_>>()
        .join("\n")
}

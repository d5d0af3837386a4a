//! One live ssh master, with its shell and its tunnels.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use openssh::{ForwardType, Session, Socket};
use tokio::net::UnixStream;
use tokio::time::{Instant, timeout};

use super::config::{CONNECT_TIMEOUT, Workspace};
use super::failure;
use super::probes::RunsScripts;
use super::shell::{SILENCE_TIMEOUT, Shell, lost, silent};
use crate::cluster::{Endpoint, SshSettings};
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
    pub(super) session: Arc<Session>,
    shell: Shell,
    tunnels: tokio::sync::Mutex<HashMap<Endpoint, PathBuf>>,
    uptime: Mutex<(u64, Instant)>,
    pub(super) info: HostInfo,
    pub(super) sudo: bool,
    pub(super) retired: AtomicBool,
    /// How many bytes of ssh's log no longer count.
    pub(super) log_forgotten: AtomicUsize,

    pub(super) umask: String,
    pub(super) is_root: bool,
    /// Who logged in, if the shell runs under sudo for someone other than root.
    pub(super) login: Option<String>,
    /// Holds the control socket, through which the master is ended.
    _workspace: Arc<Workspace>,
}

impl SshConnection {
    pub(super) async fn open(
        workspace: Arc<Workspace>,
        settings: &SshSettings,
        (address, machine): (&str, Option<&Machine>),
        home: &str,
    ) -> Result<Self, SshError> {
        let (builder, address) = match machine {
            Some(machine) => (workspace.builder_for(machine, settings)?, &*machine.address),
            None => (workspace.builder(settings), address),
        };
        let sudo = settings.sudo;
        // Each jump has a connect timeout of its own.
        let session = match timeout(3 * CONNECT_TIMEOUT, builder.connect_mux(address)).await {
            Ok(Ok(session)) => Arc::new(session),
            Ok(Err(openssh::Error::Connect(error)))
                if error.kind() == std::io::ErrorKind::NotFound =>
            {
                return Err(SshError::Local("`ssh` is not installed".to_owned()));
            }
            Ok(Err(openssh::Error::Connect(log))) => {
                return Err(failure::from_log(&log.to_string()));
            }
            Ok(Err(error)) => return Err(SshError::Local(error.to_string())),
            Err(_) => return Err(SshError::Unreachable("the login timed out".to_owned())),
        };
        let wrapper = quote(&without_comments(&[COMMON, WRAPPER]));
        let setup = format!(
            "rw_home={}\nrw_wrapper={wrapper}\n{}",
            quote(home),
            without_comments(&LIBRARY)
        );
        let (shell, hello) =
            Shell::open(session.clone(), sudo, &setup, "rw_hello", SILENCE_TIMEOUT).await?;
        let hello = hello.checked()?;
        let (instance, found) = (machine.map(|it| it.instance.clone()), hello.text(6));
        if let Some(instance) = instance
            .as_ref()
            .filter(|it| !found.is_empty() && **it != found)
        {
            return Err(SshError::Unreachable(format!(
                "{address} leads to the instance {}, not to {instance}",
                one_line(&found)
            )));
        }
        let is_root = hello.text(4) == "0";
        let login =
            Some(hello.text(5)).filter(|login| sudo && !login.is_empty() && login != "root");
        tracing::debug!(address, boot = hello.text(1), "connected");
        Ok(Self {
            session,
            shell,
            tunnels: Default::default(),
            uptime: hello.uptime.into(),
            info: HostInfo {
                boot: hello.text(1),
                instance,
                home: hello.text(2),
                logs_in_as_root: is_root && login.is_none(),
            },
            sudo,
            retired: AtomicBool::new(false),
            log_forgotten: AtomicUsize::new(0),
            umask: hello.text(3),
            is_root,
            _workspace: workspace,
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

    /// A stream to `address:port` as the host sees it. If nothing listens, it ends at once.
    pub(super) async fn open_tunnel(&self, endpoint: &Endpoint) -> Result<UnixStream, SshError> {
        let mut tunnels = self.tunnels.lock().await;
        let target = endpoint.clone();
        let socket = match tunnels.get(&target) {
            Some(socket) => socket.clone(),
            None => {
                // Never a name that an abandoned request may have bound.
                let socket = self
                    .session
                    .control_socket()
                    .with_file_name(format!("{:08x}", fastrand::u32(..)));
                let near = Socket::UnixSocket {
                    path: socket.as_path().into(),
                };
                let request = self.session.request_port_forward(
                    ForwardType::Local,
                    near,
                    match endpoint {
                        Endpoint::Tcp { address, port } => Socket::new(address, *port),
                        Endpoint::Unix(path) => Socket::UnixSocket {
                            path: std::path::Path::new(path).into(),
                        },
                    },
                );
                timeout(CONNECT_TIMEOUT, request)
                    .await
                    .map_err(silent)?
                    .map_err(lost)?;
                tunnels.insert(target, socket.clone());
                socket
            }
        };
        UnixStream::connect(socket).await.map_err(lost)
    }

    pub(super) fn log(&self) -> Vec<u8> {
        std::fs::read(self.session.control_socket().with_file_name("log")).unwrap_or_default()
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

/// `openssh` only tells the master to stop listening, after which it would linger until idle.
impl Drop for SshConnection {
    fn drop(&mut self) {
        let mut exit = std::process::Command::new("ssh");
        exit.args(["-F", "/dev/null", "-O", "exit", "-S"])
            .arg(self.session.control_socket())
            .arg("master");
        let Ok(mut exit) = exit
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
        else {
            return;
        };
        let deadline = Instant::now() + Duration::from_millis(300);
        while matches!(exit.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = exit.kill().and_then(|()| exit.wait());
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

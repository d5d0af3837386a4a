//! Implements [`Connector`] and [`Connection`] over OpenSSH.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::config::Workspace;
use super::connection::SshConnection;
use super::lock::read_lock;
use super::shell::Shell;
use crate::cluster::{Endpoint, Host, SshSettings};
use crate::model::time::brief;
use crate::model::{Permission, RunId, quote};
use crate::ports::{
    Connection, Connector, Destination, HostInfo, HostReader, JobCommand, JobRef, JobReport,
    Machine, SshError,
};
use crate::safety::lock::{HostLock, Owner};

/// These are the two functions with which a shell's replies are made.
const SIDE_SETUP: &str =
    r#"rw_next_part() { printf '%s' "$rw_mark|"; }; rw_uptime() { rw_now=0; }"#;

struct OpenSsh {
    settings: SshSettings,
    workspace: Arc<Workspace>,
}

pub fn connector(settings: &SshSettings) -> Result<Arc<dyn Connector>, SshError> {
    Ok(Arc::new(OpenSsh {
        workspace: Arc::new(Workspace::new(settings)?),
        settings: settings.clone(),
    }))
}

#[async_trait]
impl Connector for OpenSsh {
    async fn connect(
        &self,
        host: &Host,
        machine: Option<&Machine>,
    ) -> Result<Arc<dyn Connection>, SshError> {
        let (workspace, home) = (self.workspace.clone(), host.state_dir(self.settings.sudo));
        let connection =
            SshConnection::open(workspace, &self.settings, (&host.address, machine), home);
        Ok(Arc::new(connection.await?))
    }
}

impl SshConnection {
    /// Each takes one of the sessions that sshd allows on a connection.
    async fn side_shell(&self, sudo: bool, silence: Duration) -> Result<Shell, SshError> {
        let (shell, _) = Shell::open(self.session.clone(), sudo, SIDE_SETUP, ":", silence).await?;
        Ok(shell)
    }

    async fn ask_aside(&self, script: String, sudo: bool, limit: Duration) -> Result<(), SshError> {
        let shell = self
            .side_shell(sudo && !self.info.logs_in_as_root, limit)
            .await?;
        match timeout(limit, shell.ask(script)).await {
            Ok(reply) => reply?.checked().map(drop),
            Err(_) => Err(SshError::Remote(format!(
                "it took more than {}",
                brief(limit)
            ))),
        }
    }
}

#[async_trait]
impl Connection for SshConnection {
    fn info(&self) -> &HostInfo {
        &self.info
    }

    fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
    }

    async fn side_reader(&self, silence: Duration) -> Result<Box<dyn HostReader>, SshError> {
        Ok(Box::new(self.side_shell(self.sudo, silence).await?))
    }

    async fn try_sudo(&self, limit: Duration) -> Result<(), SshError> {
        self.ask_aside(":".to_owned(), true, limit).await
    }

    async fn inspect_lock(&self, run: &RunId) -> Result<HostLock, SshError> {
        read_lock(self.call("rw_lock_inspect", &[run.as_str()]).await?)
    }

    async fn take_lock(&self, number: u64, owner: &Owner) -> Result<HostLock, SshError> {
        let line = serde_json::to_string(owner).unwrap_or_default();
        read_lock(
            self.call(
                "rw_lock_take",
                &[owner.run.as_str(), &number.to_string(), &line],
            )
            .await?,
        )
    }

    async fn withdraw_lock(&self, number: u64) -> Result<(), SshError> {
        self.call("rw_lock_withdraw", &[&number.to_string()])
            .await
            .map(drop)
    }

    async fn settle_lock(
        &self,
        number: u64,
        run: &RunId,
        taken_over: Option<&RunId>,
    ) -> Result<String, SshError> {
        let (number, token) = (number.to_string(), format!("{:016x}", fastrand::u64(..)));
        let arguments = [
            run.as_str(),
            &number,
            &token,
            taken_over.map_or("", RunId::as_str),
        ];
        Ok(self
            .call("rw_lock_settle", &arguments)
            .await?
            .checked()?
            .text(0))
    }

    async fn beat_lock(&self, number: u64) -> Result<bool, SshError> {
        Ok(self
            .call("rw_lock_beat", &[&number.to_string()])
            .await?
            .succeeded)
    }

    async fn free_lock(&self, number: u64) -> Result<(), SshError> {
        self.call("rw_lock_free", &[&number.to_string()])
            .await
            .map(drop)
    }

    async fn forget_run(&self, run: &RunId) -> Result<(), SshError> {
        self.call("rw_run_forget", &[run.as_str()]).await.map(drop)
    }

    async fn discard(&self, run: &RunId, name: &str) -> Result<(), SshError> {
        let path = format!("{}/runs/{run}/{}", self.info.home, name.replace('/', "_"));
        self.call("rm", &["-f", "--", &path]).await.map(drop)
    }

    async fn launch_job(
        &self,
        _: &dyn Permission,
        job: JobRef<'_>,
        lock_number: u64,
        command: JobCommand<'_>,
    ) -> Result<JobReport, SshError> {
        super::job::launch(self, job, lock_number, command).await
    }

    async fn poll_job(&self, job: JobRef<'_>) -> Result<JobReport, SshError> {
        super::job::poll(self, job).await
    }

    async fn run_aside(&self, _: &dyn Permission, command: JobCommand<'_>) -> Result<(), SshError> {
        self.ask_aside(command.script.program(), command.sudo, command.limit)
            .await
    }

    fn upload<'a>(
        &'a self,
        _: &'a dyn Permission,
        source: &'a mut dyn Read,
        length: u64,
        to: &'a Destination<'a>,
        progress: &'a dyn Fn(u64),
    ) -> LocalBoxFuture<'a, Result<(), SshError>> {
        self.send_file(source, length, to, progress).boxed_local()
    }

    async fn link_file(
        &self,
        _: &dyn Permission,
        file: &str,
        link: &str,
    ) -> Result<bool, SshError> {
        let script = format!(
            "set -- {} {}; [ ! -e \"$1\" ] || {{ [ -e \"$2\" ] || ln -- \"$1\" \"$2\"; }} || exit; [ ! -e \"$2\" ] || echo kept",
            quote(file),
            quote(link)
        );
        Ok(self.ask(script).await?.checked()?.text(0) == "kept")
    }

    async fn unlink_if_same(
        &self,
        _: &dyn Permission,
        file: &str,
        link: &str,
    ) -> Result<bool, SshError> {
        let script = format!("[ {0} -ef {1} ] && rm -- {1}", quote(file), quote(link));
        Ok(self.ask(script).await?.succeeded)
    }

    async fn note_revision(
        &self,
        _: &dyn Permission,
        note: &str,
        revision: i64,
    ) -> Result<(), SshError> {
        let script = format!(
            "note={}; mkdir -p \"${{note%/*}}\" && echo {revision} >\"$note\"",
            quote(note)
        );
        self.ask(script).await?.checked().map(drop)
    }

    async fn tunnel(&self, endpoint: &Endpoint) -> Result<UnixStream, SshError> {
        self.open_tunnel(endpoint).await
    }

    async fn obstacle_to(&self, address: &str, port: u16) -> Result<Option<String>, SshError> {
        const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
        let (read, mut stream) = (
            self.log().len(),
            self.open_tunnel(&Endpoint::tcp(address, port)).await?,
        );
        let ending = tokio::io::AsyncReadExt::read_u8(&mut stream);
        if tokio::time::timeout(ANSWER_TIMEOUT, ending).await.is_err() {
            return Ok(Some("nothing comes back, as behind a firewall".to_owned()));
        }
        // Only ssh's own log tells why a tunnel has ended.
        let log = self.log();
        let news = String::from_utf8_lossy(log.get(read..).unwrap_or_default());
        let mut reasons = news
            .lines()
            .filter_map(|it| Some(it.split_once("connect failed: ")?.1));
        let obstacle = reasons.find(|it| !it.contains("refused"));
        Ok(obstacle.map(crate::model::text::one_line))
    }

    fn forwarding_is_prohibited(&self) -> bool {
        let (log, read) = (self.log(), self.log_forgotten.load(Ordering::Relaxed));
        let news = log.get(read..).unwrap_or_default();
        memchr::memmem::find(news, b"administratively prohibited").is_some()
    }

    fn forget_refusals(&self) {
        self.log_forgotten
            .store(self.log().len(), Ordering::Relaxed);
    }
}

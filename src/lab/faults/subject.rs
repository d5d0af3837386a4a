//! The members that a fault is done to, and the moves that faults are made of.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use etcd_client::{Client, StatusResponse};
use tokio::process::Command;

use crate::lab::layout::{Host, Layout, Member};
use crate::lab::{LabError, files, members, programs};

const CALL_LIMIT: Duration = Duration::from_secs(5);
const SHOWING_LIMIT: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub layout: &'a Layout,
    pub host: &'a Host,
    pub cluster: &'a str,
    pub member: &'a Member,
}

/// One etcd cluster.
pub(super) struct Subjects<'a> {
    pub victim: Subject<'a>,
    pub others: Vec<Subject<'a>>,
}

impl<'a> Subjects<'a> {
    pub fn choose(
        layout: &'a Layout,
        cluster: Option<&str>,
        host: Option<&str>,
    ) -> Result<Self, LabError> {
        let not_a_lab = || LabError::NotALab(layout.dir.clone());
        let host = match host {
            Some(name) => layout.host(name)?,
            None => layout
                .hosts
                .iter()
                .rfind(|it| !it.is_spare)
                .ok_or_else(not_a_lab)?,
        };
        let mut names = host.etcd.keys().map(String::as_str);
        let wanted = cluster.or(names.next()).ok_or_else(not_a_lab)?;
        let (mut chosen, others): (Vec<_>, Vec<_>) = layout
            .members()
            .filter(|(_, cluster, _)| *cluster == wanted)
            .map(|(host, cluster, member)| Subject {
                layout,
                host,
                cluster,
                member,
            })
            .partition(|subject| subject.host.name == host.name);
        let victim = chosen.pop().ok_or_else(|| LabError::UnknownCluster {
            cluster: wanted.to_owned(),
            known: Vec::from_iter(host.etcd.keys().cloned()).join(", "),
        })?;
        Ok(Self { victim, others })
    }

    /// The victim comes last.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Subject<'a>> {
        self.others.iter().chain([&self.victim])
    }

    /// For a fault that shows only against members that keep quorum without the victim.
    pub fn need_three(&self) -> Result<(), LabError> {
        match self.others.len() {
            0 | 1 => Err(LabError::UnfitForFault(
                "three hosts or more; make a lab with `--hosts 3`".to_owned(),
            )),
            _ => Ok(()),
        }
    }
}

impl Subject<'_> {
    pub fn name(&self) -> &str {
        &self.host.name
    }

    /// Over ssh, so that what it starts belongs to the host.
    pub async fn service(&self, arguments: &[&str]) -> Result<(), LabError> {
        let service = self.member.service.to_string_lossy();
        let words = [&*service].into_iter().chain(arguments.iter().copied());
        let call = shlex::try_join(words).unwrap_or_default();
        let mut ssh = Command::new("ssh");
        ssh.arg("-F").arg(&self.layout.ssh_config).arg(self.name());
        programs::run(ssh.arg(format!("ROLLWRIGHT_JOB=lab-break {call}"))).await?;
        Ok(())
    }

    pub async fn call<T>(
        &self,
        exchange: impl AsyncFnOnce(Client) -> Result<T, etcd_client::Error>,
    ) -> Result<T, LabError> {
        let endpoint = self.member.endpoint(self.cluster);
        Ok(endpoint.call(CALL_LIMIT, exchange).await?)
    }

    pub async fn status(&self) -> Result<StatusResponse, LabError> {
        self.call(async |mut client| client.status().await).await
    }

    pub async fn await_serving(&self) -> Result<(), LabError> {
        until(format!("{} to serve", self.name()), async || {
            let read = self.call(async |mut client| client.get("health", None).await);
            read.await.map(drop)
        })
        .await
    }

    pub async fn restart(&self) -> Result<(), LabError> {
        self.service(&["stop"]).await?;
        self.service(&["start"]).await?;
        self.await_serving().await
    }

    /// Starts a member that cannot live, and waits for its end.
    pub async fn start_in_vain(&self) -> Result<(), LabError> {
        self.service(&["start"]).await?;
        until(format!("{} to die", self.name()), async || {
            let exited = members::has_exited(self.member).await;
            exited.then_some(()).ok_or("it still runs")
        })
        .await
    }

    /// Takes effect at the next start.
    pub fn add_flag(&self, flag: &str) -> Result<PathBuf, LabError> {
        let path = self.member.dir.join("flags");
        files::write(&path, &format!("{}\n{flag}\n", files::read(&path)?.trim()))?;
        Ok(path)
    }

    /// Stops the member, and returns where its data is now.
    pub async fn take_data_away(&self) -> Result<PathBuf, LabError> {
        self.service(&["stop"]).await?;
        let data = &self.member.data_dir;
        let aside = files::name_aside(data);
        fs::rename(data, &aside).map_err(LabError::io("move", data))?;
        Ok(aside)
    }
}

/// Tries until `attempt` succeeds. `what` completes "waited for".
pub(super) async fn until<T, E: Display>(
    what: impl Display,
    mut attempt: impl AsyncFnMut() -> Result<T, E>,
) -> Result<T, LabError> {
    let deadline = Instant::now() + SHOWING_LIMIT;
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(cause) if Instant::now() > deadline => {
                return Err(LabError::FaultNotSeen {
                    what: what.to_string(),
                    cause: cause.to_string(),
                });
            }
            Err(_) => tokio::time::sleep(POLL).await,
        }
    }
}

//! What only the hosts can tell about their members. Every probe reads, and none outlasts the
//! survey's deadline.

mod certificates;
mod clock;
mod launch;
mod pairs;
mod storage;

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

pub use self::certificates::{CertificateFile, Holding};
pub use self::clock::Clock;
pub use self::launch::Launch;
pub use self::storage::{Contents, Storage};
use super::{Observer, Watched};
use crate::model::text::one_line;
use crate::model::{Api, EtcdName, HostName, MemberOp, MemberView, Picture, Task};
use crate::platform::supervised::Configuration;
use crate::ssh::{Reply, SideShell};

/// A diagnosis reads this much of each log.
pub const LOG_LINES: usize = 2000;

/// A fact, or why it could not be read.
pub type Probed<T> = Result<T, String>;

pub struct MemberSurvey {
    pub etcd: EtcdName,
    pub host: HostName,
    pub is_down: bool,
    pub clock: Probed<Clock>,
    pub launch: Probed<Launch>,
    /// What it will start from next, where the platform rewrites that for a new release.
    pub configuration: Option<Probed<Configuration>>,
    pub certificates: Probed<Vec<CertificateFile>>,
    /// Whether the cluster file says where its certificates are.
    pub has_patterns: bool,
    pub storage: Probed<Storage>,
    pub quota: Option<u64>,
    /// Its last lines, with secrets masked.
    pub log: Probed<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logs {
    Read,
    Skip,
}

/// A shell of the survey's own, so that a disk that hangs holds up no job.
struct Prober {
    shell: Probed<SideShell>,
    deadline: Instant,
}

impl MemberSurvey {
    pub fn task(&self) -> Task {
        Task::member(&self.host, &self.etcd)
    }
}

impl Observer {
    /// All hosts side by side. The members come in the picture's order.
    pub async fn survey(
        &self,
        picture: &Picture,
        logs: Logs,
        patience: Duration,
    ) -> Vec<MemberSurvey> {
        let deadline = Instant::now() + patience;
        // Every etcd cluster has a member on each control-plane host.
        let one_for_each_host = self.members.values().next().into_iter().flatten();
        let hosts = join_all(one_for_each_host.map(async |watched| {
            let prober = Prober::open(watched, deadline).await;
            // Alone, or the round trips would include the other probes.
            let clock = clock::read(&prober).await;
            let members = picture.members().filter(|(_, m)| m.host == *watched.host());
            let members = members.filter_map(|(etcd, view)| {
                let watched = self.member(etcd, &view.host).ok()?;
                Some(prober.member(etcd, watched, view, clock.clone(), logs))
            });
            join_all(members).await
        }));
        let mut members: Vec<_> = hosts.await.into_iter().flatten().collect();
        members.sort_by_key(|member| picture.etcd.get_index_of(&member.etcd));
        members
    }
}

impl Prober {
    async fn open(watched: &Watched, deadline: Instant) -> Self {
        Self {
            shell: in_time(deadline, watched.link.side_shell()).await,
            deadline,
        }
    }

    async fn ask(&self, script: String) -> Probed<Reply> {
        in_time(self.deadline, self.shell.as_ref()?.ask(script)).await
    }

    async fn member(
        &self,
        etcd: &EtcdName,
        watched: &Watched,
        view: &MemberView,
        clock: Probed<Clock>,
        logs: Logs,
    ) -> MemberSurvey {
        let located = in_time(self.deadline, watched.located()).await;
        let on_host = async {
            let member = located.as_ref();
            let launch = launch::read(self, watched, member.unwrap_or(&watched.declared)).await;
            let known = launch.as_ref().ok();
            let log = async {
                match logs {
                    Logs::Read => self.log(watched).await,
                    Logs::Skip => Err("it was not asked for".to_owned()),
                }
            };
            // The shell takes them in this order, and `df` is the likeliest to hang.
            let (log, certificates, storage) = tokio::join!(
                biased;
                log,
                async { certificates::read(self, member?, known).await },
                async { storage::read(self, member?, known).await }
            );
            (launch, log, certificates, storage)
        };
        let reported_quota = async {
            view.status()?;
            watched.client().await.ok()?.quota().await
        };
        let configuration = async {
            let platform = watched
                .platform
                .supervised()
                .filter(|it| it.performs(MemberOp::Install, etcd))?;
            Some(in_time(self.deadline, platform.configuration(&watched.link, etcd)).await)
        };
        let ((launch, log, certificates, storage), quota, configuration) =
            tokio::join!(on_host, reported_quota, configuration);
        MemberSurvey {
            etcd: etcd.clone(),
            host: view.host.clone(),
            is_down: view.is_down(),
            quota: quota
                .or_else(|| launch.as_ref().ok()?.settings.quota())
                .filter(|_| located.as_ref().is_ok_and(|member| member.api == Api::V3)),
            clock,
            launch,
            configuration,
            certificates,
            has_patterns: located.is_ok_and(|member| !member.certificates.is_empty()),
            storage,
            log,
        }
    }

    async fn log(&self, watched: &Watched) -> Probed<String> {
        let script = watched.platform.log_tail(&watched.declared, LOG_LINES);
        let reply = self.ask(script.ok_or("the cluster file names no `log`")?);
        Ok(watched.masker.mask(&reply.await?.text(0)))
    }
}

async fn in_time<T>(
    deadline: Instant,
    work: impl Future<Output = Result<T, impl ToString>>,
) -> Probed<T> {
    match timeout_at(deadline, work).await {
        Ok(outcome) => outcome.map_err(|error| one_line(&error.to_string())),
        Err(_) => Err("the host did not answer in time".to_owned()),
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let (text, epoch) = (
        &*String::from_utf8_lossy(bytes),
        jiff::Timestamp::UNIX_EPOCH,
    );
    let _ = (
        storage::free_in(text),
        pairs::name_in(text),
        Holding::of_pem(text),
    );
    Clock::from_sample(text, epoch, epoch).map(Clock::now);
    crate::platform::Presence::read(text);
}

//! How members are found, stopped, started and changed on each kind of installation.

mod commands;
pub mod kops;
mod probes;
pub mod supervised;

pub use kops::Deployment;
pub use supervised::Supervised;

use std::sync::Arc;
use std::time::Duration;

use self::supervised::discovery;
use crate::cluster::{Cluster, Member, Supervisor};
use crate::kops::KopsError;
use crate::model::{EtcdName, HostName, Masker, MemberOp, Script};
use crate::ssh::{Directory, Fleet, Reply};
use crate::syntax::{EvalError, Facts};

/// These methods only say what to run. [`Supervised`] and [`Deployment`] also have effects of their own.
pub trait Platform: Send + Sync {
    /// `None` if the platform has no way to do it.
    fn command(
        &self,
        op: MemberOp,
        etcd: &EtcdName,
        host: &HostName,
        arguments: Facts,
        masker: &Masker,
    ) -> Option<Result<Script, EvalError>>;

    /// What to tell a runbook that asks for a [`Self::command`] that there is not.
    fn lack(&self, op: MemberOp, etcd: &EtcdName) -> String;

    fn deployment(&self) -> Option<&Deployment> {
        None
    }

    fn supervised(&self) -> Option<&Supervised> {
        None
    }

    /// Whether an agent on the hosts, such as etcd-manager, restarts members, moves their data and
    /// restores the cluster of its own accord.
    fn manages_members(&self) -> bool {
        self.deployment().is_some()
    }

    /// For a started member's process to appear at all.
    fn time_to_appear(&self) -> Duration {
        Duration::from_secs(15)
    }

    /// Whether kubeadm's static pods run the control plane, and the members if there are any.
    fn has_static_pods(&self) -> bool {
        false
    }

    /// The host that a roll leaves for the end.
    fn goes_last(&self) -> Option<&HostName> {
        self.deployment()?.leading_manager()
    }

    /// Where hosts get replaced.
    fn directory(&self) -> Option<Arc<dyn Directory>> {
        None
    }

    /// Whether its `restore` raises the revision when asked to.
    fn bumps_revision(&self, etcd: &EtcdName) -> bool;

    /// A read-only script whose reply [`Self::locate`] understands, where a member's TLS files,
    /// data directory or API can change.
    fn locating_probe(&self, _etcd: &EtcdName) -> Option<String> {
        None
    }

    /// The member as it is now, or why that cannot be told. Its `log` and `port` never change.
    fn locate(
        &self,
        _etcd: &EtcdName,
        declared: &Member,
        _reply: &Reply,
    ) -> Result<Member, String> {
        Ok(declared.clone())
    }

    /// A read-only script whose output [`Presence::read`] understands.
    fn presence_probe(&self, member: &Member) -> String;

    /// A read-only script that fails with the reason, or prints four parts after the first: the
    /// member's arguments and its `ETCD_` variables, one to a line, and what to put before its
    /// absolute and its relative paths to reach them from the host.
    fn launch_probe(&self, member: &Member) -> String {
        probes::launch(&self.presence_probe(member))
    }

    /// A read-only script that prints the last lines of the member's log.
    fn log_tail(&self, member: &Member, lines: usize) -> Option<String> {
        probes::log_tail(member, lines)
    }

    /// A read-only script that prints what the member has logged since `cursor`, or of late if
    /// that is empty. Its parts are the next cursor and, if there is news: the bytes, the host's
    /// offset from UTC, and a word if bytes were passed over before them.
    fn log_since(&self, member: &Member, cursor: &str) -> Option<String> {
        probes::log_since(member, cursor)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Kops(#[from] KopsError),
    #[error("the members cannot be found: {0}")]
    Members(String),
}

/// The cluster's platform, and the cluster with whatever that has found of it.
pub async fn open(mut cluster: Cluster) -> Result<(Arc<Cluster>, Arc<dyn Platform>), OpenError> {
    if let Some(settings) = cluster.kops.clone() {
        let deployment = Deployment::discover(settings, &mut cluster).await?;
        return Ok((Arc::new(cluster), Arc::new(deployment)));
    }
    let Some(supervisor) = cluster.supervisor.clone() else {
        let cluster = Arc::new(cluster);
        return Ok((cluster.clone(), Arc::new(commands::Commands(cluster))));
    };
    let is_external = matches!(&supervisor, Supervisor::Kubeadm(it) if it.has_external_etcd);
    if cluster.etcd.is_empty() && !is_external {
        let found = async {
            let (fleet, hosts) = (
                Fleet::new(&cluster, None).map_err(|it| it.to_string())?,
                cluster.control_plane(),
            );
            let findings =
                discovery::on_each(fleet.links().filter(|it| hosts.contains(&it.host.name)))
                    .await?;
            discovery::clusters(&Vec::from_iter(&findings), &supervisor)
        };
        cluster.etcd = found.await.map_err(OpenError::Members)?;
    }
    let cluster = Arc::new(cluster);
    Ok((
        cluster.clone(),
        Arc::new(Supervised::new(supervisor, cluster)),
    ))
}

/// What the host itself shows of a member, whether or not that answers.
#[derive(Debug, Default)]
pub struct Presence {
    /// The inode of its client socket, which is another after every restart.
    pub listener: Option<String>,
    /// The path of its binary, or an empty one where that is hidden from us.
    pub process: Option<String>,
    pub pid: Option<String>,
}

impl Presence {
    /// `None` unless the probe ran to its end: silence must not read as "down".
    pub fn read(output: &str) -> Option<Self> {
        let value = |key| {
            output
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .map(str::to_owned)
        };
        output.lines().any(|line| line == "checked").then(|| Self {
            listener: value("listener="),
            process: value("process="),
            pid: value("pid=/proc/"),
        })
    }

    pub fn is_absent(&self) -> bool {
        self.listener.is_none() && self.process.is_none()
    }
}

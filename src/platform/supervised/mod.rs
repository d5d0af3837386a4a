//! The `systemd` and `kubeadm` platforms. Both know a member by the files that it starts from.

mod archive;
mod configuration;
pub mod discovery;
pub mod node;
mod operations;
mod scripts;

use std::sync::Arc;
use std::time::Duration;

pub use configuration::Configuration;
#[cfg(any(test, fuzzing))]
pub use configuration::fuzz;
pub use operations::Arguments;

use super::commands::Commands;
use super::{Platform, probes};
use crate::cluster::{Cluster, Member, Supervisor};
use crate::model::{EtcdName, HostName, Masker, MemberOp, Script, quote};
use crate::ssh::Link;
use crate::syntax::{EvalError, Facts};

pub struct Supervised {
    supervisor: Supervisor,
    /// The cluster file's own come first.
    own: Commands,
}

impl Supervised {
    pub fn new(supervisor: Supervisor, cluster: Arc<Cluster>) -> Self {
        Self {
            supervisor,
            own: Commands(cluster),
        }
    }

    fn member(&self, etcd: &EtcdName, host: &HostName) -> Option<&Member> {
        self.own.0.etcd.get(etcd)?.members.get(host)
    }

    fn service<'m>(&self, member: &'m Member) -> &'m str {
        member
            .service
            .as_deref()
            .unwrap_or(self.supervisor.service_key().1)
    }

    /// Whether the cluster file leaves this to the platform.
    pub fn performs(&self, op: MemberOp, etcd: &EtcdName) -> bool {
        self.own
            .0
            .etcd
            .get(etcd)
            .is_some_and(|it| !it.commands.contains_key(&op))
    }

    pub async fn configuration(
        &self,
        link: &Link,
        etcd: &EtcdName,
    ) -> Result<Configuration, String> {
        let member = self
            .member(etcd, &link.host.name)
            .ok_or("it has no such member")?;
        let connection = link.connection().await.map_err(|error| error.to_string())?;
        Configuration::read(&connection, &self.supervisor, self.service(member)).await
    }
}

impl Platform for Supervised {
    fn command(
        &self,
        op: MemberOp,
        etcd: &EtcdName,
        host: &HostName,
        arguments: Facts,
        masker: &Masker,
    ) -> Option<Result<Script, EvalError>> {
        match self.performs(op, etcd) {
            true => Some(Ok(self.script(op, self.member(etcd, host)?))),
            false => self.own.command(op, etcd, host, arguments, masker),
        }
    }

    fn lack(&self, op: MemberOp, etcd: &EtcdName) -> String {
        self.own.lack(op, etcd)
    }

    fn supervised(&self) -> Option<&Supervised> {
        Some(self)
    }

    /// The kubelet looks at its directory every 20 s, and first clears the old pod away.
    fn time_to_appear(&self) -> Duration {
        match self.supervisor {
            Supervisor::Systemd(_) => self.own.time_to_appear(),
            Supervisor::Kubeadm(_) => Duration::from_secs(90),
        }
    }

    fn has_static_pods(&self) -> bool {
        matches!(self.supervisor, Supervisor::Kubeadm(_))
    }

    fn bumps_revision(&self, etcd: &EtcdName) -> bool {
        self.performs(MemberOp::Restore, etcd) || self.own.bumps_revision(etcd)
    }

    fn presence_probe(&self, member: &Member) -> String {
        self.own.presence_probe(member)
    }

    fn log_tail(&self, member: &Member, lines: usize) -> Option<String> {
        probes::log_tail(member, lines).or_else(|| {
            Some(match self.supervisor {
                Supervisor::Systemd(_) => format!(
                    "journalctl --quiet --no-pager --output=cat --lines={lines} --unit={}",
                    quote(self.service(member))
                ),
                Supervisor::Kubeadm(_) => scripts::on_pod(self.service(member), &format!(
                    "files=$(log_files) || exit\necho \"$files\" | tail -n 4 | \
                     while read -r file; do tail -n {lines} \"$file\"; done | without_frames | tail -n {lines}"
                )),
            })
        })
    }

    fn log_since(&self, member: &Member, cursor: &str) -> Option<String> {
        let (service, quoted) = (quote(self.service(member)), quote(cursor));
        probes::log_since(member, cursor).or_else(|| {
            Some(match self.supervisor {
                Supervisor::Systemd(_) => {
                    format!("set -- {service} {quoted}\n{}", scripts::JOURNAL_SINCE)
                }
                Supervisor::Kubeadm(_) => scripts::on_pod(
                    self.service(member),
                    &format!(
                        "files=$(log_files) || exit\nfilter=without_frames\n\
                     set -- \"$(echo \"$files\" | tail -n 1)\" {quoted}\n{}",
                        probes::LOG_SINCE
                    ),
                ),
            })
        })
    }
}

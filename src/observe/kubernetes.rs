//! Asks the hosts of a kubeadm cluster about Kubernetes.

use std::time::Duration;

use futures_util::future::join_all;

use super::Observer;
use super::survey::Probed;
use crate::cluster::KubeadmSettings;
use crate::kubeadm::{self, AddOns, ControlPlane, NodeFiles};
use crate::model::text::one_line;
use crate::model::{ControlPlaneStatus, HostName};
use crate::platform::supervised::{Arguments, node};
use crate::ssh::{Reply, SshError};

/// A large cluster has many objects to list.
const SURVEYING: Duration = Duration::from_secs(120);
/// Four requests of 3 s each may go unanswered.
const ASKING: Duration = Duration::from_secs(30);

impl Observer {
    async fn ask_node(&self, host: &HostName, script: String, limit: Duration) -> Probed<Reply> {
        let asking = async {
            let shell = self.fleet.link(host)?.patient_shell(limit).await?;
            shell.reply_to(script).await
        };
        let late = SshError::Lost("the host did not answer in time".to_owned());
        let reply = tokio::time::timeout(limit, asking)
            .await
            .unwrap_or(Err(late));
        reply.map_err(|error| self.masker.mask(&one_line(&error.to_string())))
    }

    async fn ask_and_read<T>(
        &self,
        host: &HostName,
        script: String,
        limit: Duration,
        read: impl Fn(&Reply) -> T,
    ) -> Probed<T> {
        let reply = self.ask_node(host, script, limit).await?;
        let complaint = || {
            one_line(
                reply
                    .text(reply.parts.len().saturating_sub(1))
                    .lines()
                    .next_back()
                    .unwrap_or_default(),
            )
        };
        match reply.succeeded {
            true => Ok(read(&reply)),
            false => Err(self.masker.mask(&complaint())),
        }
    }

    /// It is `None` on another platform, and on a host without a control plane. Each component that is
    /// not ready comes with that many lines of its log.
    pub async fn control_plane(
        &self,
        host: &HostName,
        log_lines: usize,
    ) -> Option<ControlPlaneStatus> {
        if !self.platform.has_static_pods() {
            return None;
        }
        let read = self
            .ask_and_read(
                host,
                node::health_probe(log_lines),
                ASKING,
                kubeadm::health::read,
            )
            .await;
        let (mut components, problem) =
            read.map_or_else(|why| (Vec::new(), why), |all| (all, String::new()));
        for component in &mut components {
            component.problem = self.masker.mask(&component.problem);
            component.log = self.masker.mask(&component.log);
        }
        (!components.is_empty() || !problem.is_empty()).then(|| ControlPlaneStatus {
            host: host.clone(),
            components,
            problem,
        })
    }

    pub async fn control_planes(&self, log_lines: usize) -> Vec<ControlPlaneStatus> {
        let hosts = self.fleet.voting_hosts();
        let each = hosts.iter().map(|host| self.control_plane(host, log_lines));
        join_all(each).await.into_iter().flatten().collect()
    }

    pub async fn survey_kubernetes(&self) -> Vec<(HostName, Probed<ControlPlane>)> {
        let planes = self.fleet.voting_hosts().into_iter().map(async |host| {
            let reply = self.ask_node(&host, node::survey_probe(), SURVEYING).await;
            (host, reply.map(|it| ControlPlane::read(&it)))
        });
        join_all(planes).await
    }

    /// They are the same on every API server, so the first that answers tells them.
    pub async fn add_ons(&self) -> Probed<AddOns> {
        let mut read = Err("the cluster file has no control plane".to_owned());
        for host in self.fleet.voting_hosts() {
            read = self
                .ask_and_read(&host, node::add_ons_probe(), SURVEYING, AddOns::read)
                .await
                .flatten();
            if read.is_ok() {
                break;
            }
        }
        read
    }

    pub async fn node_files(
        &self,
        host: &HostName,
        options: &Arguments,
        environment: &str,
    ) -> Probed<NodeFiles> {
        self.ask_and_read(
            host,
            node::files_probe(options, environment),
            SURVEYING,
            NodeFiles::read,
        )
        .await
    }

    /// Each static pod on `host` that has several files, with those.
    pub async fn twin_manifests(&self, host: &HostName) -> Probed<Vec<(String, Vec<String>)>> {
        let own = self
            .members_on(host)
            .find_map(|it| it.declared.service.as_deref());
        let script = node::manifests_probe(own.unwrap_or(KubeadmSettings::MANIFEST));
        self.ask_and_read(host, script, ASKING, kubeadm::twins_among)
            .await
    }
}

//! Asks the hosts of a kubeadm cluster about Kubernetes.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{BoxFuture, join_all};
use tokio::time::sleep;

use super::components::Manifests;
use super::{AddOns, ControlPlane, KubeadmPlugin, NodeFiles, node};
use crate::cluster::KubeadmSettings;
use crate::model::text::one_line;
use crate::model::{ControlPlaneStatus, HostName, Sample};
use crate::observe::survey::Probed;
use crate::observe::{Observer, ObserverHooks, SampleSource};
use crate::platform::supervised::Arguments;
use crate::ports::{Reply, SshError};

/// A large cluster has many objects to list.
const SURVEY_TIMEOUT: Duration = Duration::from_secs(120);
/// Four requests of 3 s each may go unanswered.
const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

impl Observer {
    pub(super) async fn manifests(&self, host: &HostName) -> Probed<Manifests> {
        let reply = self
            .ask_host(host, Manifests::probe(), PROBE_TIMEOUT)
            .await?;
        match reply.succeeded {
            true => Ok(Manifests::read(&reply)),
            false => Err("the manifests of its static pods cannot be read".to_owned()),
        }
    }

    async fn ask_node(&self, host: &HostName, script: String, limit: Duration) -> Probed<Reply> {
        let variables = self.manifests(host).await?.variables();
        self.ask_host(host, format!("{variables}\n{script}"), limit)
            .await
    }

    async fn ask_host(&self, host: &HostName, script: String, limit: Duration) -> Probed<Reply> {
        let asking = async {
            let shell = self.pool().link(host)?.patient_reader(limit).await?;
            shell.ask(script).await
        };
        let late = SshError::Lost("the host did not answer in time".to_owned());
        let reply = tokio::time::timeout(limit, asking)
            .await
            .unwrap_or(Err(late));
        reply.map_err(|error| self.masker().mask(&one_line(&error.to_string())))
    }

    async fn ask_and_read<T>(
        &self,
        host: &HostName,
        script: String,
        limit: Duration,
        read: impl Fn(&Reply) -> T,
    ) -> Probed<T> {
        self.read_reply(&self.ask_node(host, script, limit).await?, read)
    }

    fn read_reply<T>(&self, reply: &Reply, read: impl Fn(&Reply) -> T) -> Probed<T> {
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
            true => Ok(read(reply)),
            false => Err(self.masker().mask(&complaint())),
        }
    }

    /// It is `None` on a host without a control plane. Each component that is
    /// not ready comes with that many lines of its log.
    async fn read_control_plane(
        &self,
        host: &HostName,
        log_lines: usize,
    ) -> Option<ControlPlaneStatus> {
        let read = self
            .ask_and_read(
                host,
                node::health_probe(log_lines),
                PROBE_TIMEOUT,
                super::health::read,
            )
            .await;
        let (mut components, problem) =
            read.map_or_else(|why| (Vec::new(), why), |all| (all, String::new()));
        for component in &mut components {
            component.problem = self.masker().mask(&component.problem);
            component.log = self.masker().mask(&component.log);
        }
        (!components.is_empty() || !problem.is_empty()).then(|| ControlPlaneStatus {
            host: host.clone(),
            components,
            problem,
        })
    }

    pub(super) async fn survey_kubernetes(&self) -> Vec<(HostName, Probed<ControlPlane>)> {
        let planes = self.pool().voting_hosts().into_iter().map(async |host| {
            let reply = self
                .ask_node(&host, node::survey_probe(), SURVEY_TIMEOUT)
                .await;
            (host, reply.map(|it| ControlPlane::read(&it)))
        });
        join_all(planes).await
    }

    /// They are the same on every API server, so the first that answers tells them.
    pub(super) async fn add_ons(&self) -> Probed<AddOns> {
        let mut read = Err("the cluster file has no control plane".to_owned());
        for host in self.pool().voting_hosts() {
            read = self
                .ask_and_read(&host, node::add_ons_probe(), SURVEY_TIMEOUT, AddOns::read)
                .await
                .flatten();
            if read.is_ok() {
                break;
            }
        }
        read
    }

    pub(super) async fn node_files(
        &self,
        host: &HostName,
        options: &Arguments,
        environment: &str,
    ) -> Probed<NodeFiles> {
        self.ask_and_read(
            host,
            node::files_probe(options, environment),
            SURVEY_TIMEOUT,
            NodeFiles::read,
        )
        .await
    }

    /// Each static pod on `host` that has several files, with those.
    pub(super) async fn twin_manifests(
        &self,
        host: &HostName,
    ) -> Probed<Vec<(String, Vec<String>)>> {
        let own = self.members_on(host).find_map(|it| it.service());
        let script = node::manifests_probe(own.unwrap_or(KubeadmSettings::MANIFEST));
        self.ask_and_read(host, script, PROBE_TIMEOUT, super::twins_among)
            .await
    }
}

/// Each look starts several programs on the host.
const CONTROL_PLANE_PERIOD: Duration = Duration::from_secs(5);

#[async_trait(?Send)]
impl ObserverHooks for KubeadmPlugin {
    async fn control_plane(
        &self,
        observer: &Observer,
        host: &HostName,
        log_lines: usize,
    ) -> Option<ControlPlaneStatus> {
        observer.read_control_plane(host, log_lines).await
    }

    fn sample_source<'a>(&self, observer: &'a Observer) -> Option<Box<dyn SampleSource + 'a>> {
        Some(Box::new(PlaneProblems {
            observer,
            known: Mutex::default(),
        }))
    }
}

/// What is wrong with each host's control plane, for the screen.
struct PlaneProblems<'a> {
    observer: &'a Observer,
    known: Mutex<HashMap<HostName, Option<String>>>,
}

impl PlaneProblems<'_> {
    fn known(&self) -> MutexGuard<'_, HashMap<HostName, Option<String>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn follow_host(&self, host: HostName) {
        loop {
            let plane = self.observer.read_control_plane(&host, 0).await;
            self.known()
                .insert(host.clone(), plane.map(|it| it.problems()));
            sleep(CONTROL_PLANE_PERIOD).await;
        }
    }
}

impl SampleSource for PlaneProblems<'_> {
    fn follow(&self) -> BoxFuture<'_, ()> {
        let hosts = self.observer.pool().voting_hosts().into_iter();
        let all = join_all(hosts.map(|host| self.follow_host(host)));
        Box::pin(async move {
            all.await;
        })
    }

    fn add_to(&self, sample: &mut Sample) {
        sample.control_plane = self.known().get(&sample.host).cloned().flatten();
    }
}

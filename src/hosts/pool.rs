//! The links to all hosts of a cluster.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use indexmap::IndexMap;

use super::{HostResolver, Link};
use crate::cluster::{CONTROL_PLANE, Cluster, Host};
use crate::model::HostName;
use crate::ports::{Connector, SshError};

/// A host that takes longer to ask does not hold up the screen, which makes way for it later.
const FIRST_QUESTION_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct SshPool(Arc<IndexMap<HostName, Arc<Link>>>);

impl SshPool {
    pub fn new(
        cluster: &Cluster,
        connector: &Arc<dyn Connector>,
        directory: Option<Arc<dyn HostResolver>>,
    ) -> Self {
        let link = |host: &Host| {
            let link = Link::new(host, &cluster.ssh, connector.clone(), directory.clone());
            (host.name.clone(), Arc::new(link))
        };
        Self(Arc::new(cluster.hosts.values().map(link).collect()))
    }

    pub fn link(&self, host: &HostName) -> Result<&Arc<Link>, SshError> {
        self.0
            .get(host)
            .ok_or_else(|| SshError::Local(format!("the cluster file has no host `{host}`")))
    }

    pub fn links(&self) -> impl Iterator<Item = &Arc<Link>> {
        self.0.values()
    }

    /// The hosts of which a run must lock most: the control plane, or all if there is none.
    pub fn voting_hosts(&self) -> Vec<HostName> {
        let in_control_plane = |link: &Arc<Link>| link.host.is_in(CONTROL_PLANE);
        let has_control_plane = self.links().any(in_control_plane);
        let voting = self
            .links()
            .filter(|link| !has_control_plane || in_control_plane(link));
        voting.map(|link| link.host.name.clone()).collect()
    }

    /// The hosts that do not answer right now, which an open connection alone does not tell.
    pub async fn unreachable(&self, is_asked: impl Fn(&HostName) -> bool) -> Vec<HostName> {
        let silent = async |link: &Arc<Link>| {
            let answer = link
                .within(Duration::from_secs(5), async {
                    link.connection().await?.ping().await
                })
                .await;
            answer.is_err().then(|| link.host.name.clone())
        };
        join_all(
            self.links()
                .filter(|it| is_asked(&it.host.name))
                .map(silent),
        )
        .await
        .into_iter()
        .flatten()
        .collect()
    }

    /// The attempts go on after `limit`, and whoever uses a link next learns how they have ended.
    /// A `ConnectTimeout` of the operator's own takes the place of `limit`.
    pub async fn connect_within(&self, limit: Duration) {
        let connect = async |link: &Arc<Link>| {
            let connection = link.connection().shared();
            if link.within(limit, connection.clone()).await.is_err() && link.has_own_timeout() {
                let _ = connection.await;
            }
        };
        join_all(self.links().map(connect)).await;
    }

    /// Lets ssh and sudo ask their questions now, before a screen takes the terminal.
    pub async fn log_in(&self) {
        if crate::prompt::is_allowed() {
            join_all(
                self.links()
                    .map(|link| link.within(FIRST_QUESTION_TIMEOUT, link.connection())),
            )
            .await;
        }
    }

    /// Connects to all hosts side by side, and returns those that failed.
    pub async fn connect(&self) -> Vec<(Arc<Link>, SshError)> {
        let failure = async |link: &Arc<Link>| Some((link.clone(), link.connection().await.err()?));
        join_all(self.links().map(failure))
            .await
            .into_iter()
            .flatten()
            .collect()
    }
}

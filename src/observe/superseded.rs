//! Finds the members of a cluster that a restore has replaced.

use futures_util::future::join_all;

use super::{EXAMINE_TIMEOUT, Observer};
use crate::model::{ClusterView, EtcdName, HostName, MemberView};
use crate::safety::superseded;

impl Observer {
    /// Their hosts, among those of `view`.
    pub async fn superseded(&self, etcd: &EtcdName, view: &ClusterView) -> Vec<HostName> {
        let is_usual = |it: &MemberView| it.status().map(|it| it.cluster_id) == view.cluster_id();
        if view.serving_voters().next().is_none() || view.members.iter().all(is_usual) {
            return Vec::new();
        }
        let in_reach = view.members.iter().filter(|it| !it.is_out_of_reach());
        let each = in_reach.map(async |member| {
            let directory = self.member(etcd, &member.host).ok()?.directory();
            let directory = tokio::time::timeout(EXAMINE_TIMEOUT, directory).await;
            Some((member.host.clone(), directory.ok()?.ok()?))
        });
        superseded::hosts(view, &join_all(each).await.into_iter().flatten().collect())
    }

    /// The spares and the retired hosts on which such a member runs. No other look covers those.
    pub async fn superseded_elsewhere(&self, etcd: &EtcdName, view: &ClusterView) -> Vec<HostName> {
        let absent = self
            .members
            .get(etcd)
            .into_iter()
            .flatten()
            .filter(|it| !it.is_present());
        let looks =
            join_all(absent.map(|it| tokio::time::timeout(EXAMINE_TIMEOUT, it.look()))).await;
        let mut whole = view.clone();
        whole
            .members
            .extend(looks.into_iter().flatten().filter(MemberView::is_running));
        if whole.members.len() == view.members.len() {
            return Vec::new();
        }
        let mut hosts = self.superseded(etcd, &whole).await;
        hosts.retain(|it| view.member(it).is_none());
        hosts
    }
}

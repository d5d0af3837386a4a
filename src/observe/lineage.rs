//! Gathers what tells each etcd cluster on the hosts from any other, to hold a snapshot against it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::{IndexMap, IndexSet};

use super::Observer;
use crate::model::{
    Binding, ClusterRecord, ClusterState, ClusterView, EtcdName, Minor, SnapshotContents, Version,
};
use crate::ports::Hashing;
use crate::safety::lineage::{self, Destination, Lineage};

const DISK_READ_TIMEOUT: Duration = Duration::from_secs(20);

/// What a run has seen earlier, and the members may not be there to tell any more.
#[derive(Default)]
pub struct EarlierObservations {
    pub bindings: IndexMap<EtcdName, Binding>,
    pub observed: IndexMap<EtcdName, ClusterRecord>,
    pub cluster_versions: HashMap<EtcdName, Minor>,
}

/// What a runbook says of a restore.
#[derive(Clone, Debug)]
pub struct Restoring {
    pub etcd: EtcdName,
    /// It has `NAME=PEER_URL` for each, or is empty.
    pub members: String,
    /// The release that is installed beforehand.
    pub release: Option<Version>,
}

impl Restoring {
    pub fn peer_urls(&self) -> impl Iterator<Item = String> {
        peer_urls(&self.members)
    }

    /// A member with several peer URLs is named once for each.
    pub fn names(&self) -> HashSet<&str> {
        entries(&self.members).map(|(name, _)| name).collect()
    }
}

fn entries(members: &str) -> impl Iterator<Item = (&str, &str)> {
    let each = members.split(',').filter_map(|it| it.split_once('='));
    each.map(|(name, url)| (name.trim(), url.trim()))
}

fn peer_urls(members: &str) -> impl Iterator<Item = String> {
    entries(members).map(|(_, url)| url.to_owned())
}

impl Observer {
    pub async fn lineage(
        &self,
        cluster_state: &ClusterState,
        memory: &EarlierObservations,
        snapshot: &SnapshotContents,
        restoring: &Restoring,
    ) -> Lineage {
        let each = cluster_state
            .etcd
            .iter()
            .map(|(etcd, view)| self.destination(etcd, view, memory));
        let (own, others): (Vec<_>, Vec<_>) = join_all(each)
            .await
            .into_iter()
            .partition(|it| it.etcd == restoring.etcd);
        let Some(mut own) = own.into_iter().next() else {
            return Lineage::Unknown;
        };
        own.series = restoring
            .release
            .as_ref()
            .map(Version::minor)
            .or(own.series);
        if own.peer_urls.is_empty() {
            own.peer_urls.extend(restoring.peer_urls());
        }
        lineage::judge(snapshot, &own, &others)
    }

    async fn destination(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
        memory: &EarlierObservations,
    ) -> Destination {
        let served = join_all(view.answers().map(async |(host, status)| {
            self.member(etcd, host)
                .ok()?
                .data_now(status, Hashing::Skip)
                .await
                .ok()
        }));
        let (served, directories) = tokio::join!(served, self.directories(etcd, view));
        let (binding, observed) = (memory.bindings.get(etcd), memory.observed.get(etcd));
        let marked = binding
            .into_iter()
            .flat_map(|it| it.members.values())
            .filter_map(|it| it.data.as_ref());
        let written = directories.iter().filter(|(_, it)| it.has_writes());
        let on_disks = join_all(written.map(async |(host, directory)| {
            let (handle, database) = (self.member(etcd, host).ok()?, directory.database.as_ref()?);
            Some(
                handle
                    .stored_data(database.revision, DISK_READ_TIMEOUT)
                    .await,
            )
        }));
        let on_disks = on_disks.await;
        let uids: IndexSet<_> = served
            .iter()
            .chain(&on_disks)
            .flatten()
            .chain(marked)
            .filter_map(|it| it.kube_system_uid.clone())
            .collect();
        let stored = || directories.values().filter_map(|it| it.database.as_ref());
        let listed = view
            .roster()
            .into_iter()
            .flatten()
            .chain(stored().flat_map(|it| &it.members));
        let mut urls: IndexSet<_> = listed.flat_map(|entry| entry.peer_urls.clone()).collect();
        urls.extend(
            observed
                .and_then(|it| it.initial_cluster.as_deref())
                .into_iter()
                .flat_map(peer_urls),
        );
        let running = view
            .answers()
            .map(|(_, status)| status.version.minor())
            .min();
        Destination {
            cluster: self.cluster_name.clone(),
            etcd: etcd.clone(),
            cluster_id: (binding.and_then(|it| it.cluster_id))
                .or(view.cluster_id())
                .or_else(|| directories.values().find_map(|it| Some(it.ids?.0))),
            kube_system_uids: uids.into_iter().collect(),
            peer_urls: urls.into_iter().collect(),
            api: view.answers().next().map(|(_, status)| status.api),
            series: running
                .or_else(|| memory.cluster_versions.get(etcd).copied())
                .or_else(|| stored().filter_map(|it| it.cluster_version).max()),
        }
    }
}

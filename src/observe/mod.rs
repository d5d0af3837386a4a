//! Looks at all members and gives the one picture that guards, waits and conditions read.

mod continuity;
mod copies;
mod directory;
mod examine;
mod forks;
mod hashes;
mod hooks;
mod hosts;
mod lineage;
mod live_database;
mod logs;
mod member;
mod monitor;
mod peers;
mod snapshots;
pub mod survey;
mod v2_store;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use tokio::time::Instant;

pub use continuity::Continuity;
pub use copies::Redundancy;
pub use directory::Readings;
pub use examine::{EXAMINE_TIMEOUT, Examination, examine, merged};
pub use forks::Threat;
pub use hashes::{Agreement, Hashes};
pub use hooks::{ObserverHooks, PlatformExamination, SampleSource};
pub use hosts::Hosts;
pub use lineage::{Memory, Restoring};
pub use logs::{LogFollower, LogNews};
pub use member::Watched;
pub use peers::PeerProbe;
pub use snapshots::{SnapshotFile, Snapshots};
pub use survey::LOG_LINES;
pub use v2_store::V2Store;

use crate::cluster::Cluster;
use crate::hosts::Fleet;
use crate::model::{ClusterView, EtcdName, HostName, Masker, MemberView, Picture, majority};
use crate::platform::Platform;
use crate::ports::{EtcdError, MemberDialer, SshError, clock};

/// Answers that had to wait longer than this for the others are asked for again.
const STALE: Duration = Duration::from_millis(500);
const DIALLING: Duration = Duration::from_secs(1);

pub struct Observer {
    cluster_name: String,
    members: IndexMap<EtcdName, Vec<Watched>>,
    masker: Masker,
    fleet: Fleet,
    platform: Arc<dyn Platform>,
}

impl Observer {
    pub fn new(
        cluster: &Cluster,
        fleet: &Fleet,
        platform: &Arc<dyn Platform>,
        masker: &Masker,
        dialer: &dyn Fn(&Masker) -> Box<dyn MemberDialer>,
    ) -> Result<Self, SshError> {
        let mut members = IndexMap::new();
        for (name, etcd) in &cluster.etcd {
            let watched = etcd.members.iter().map(|(host, member)| {
                Ok(Watched::new(
                    fleet.link(host)?.clone(),
                    name.clone(),
                    member.clone(),
                    platform.clone(),
                    masker.clone(),
                    dialer(masker),
                ))
            });
            members.insert(name.clone(), watched.collect::<Result<_, SshError>>()?);
        }
        Ok(Self {
            cluster_name: cluster.name.clone(),
            members,
            masker: masker.clone(),
            fleet: fleet.clone(),
            platform: platform.clone(),
        })
    }

    /// Connects ahead of the first look. What goes wrong, or takes long, is left for that to find.
    pub async fn dial(&self) {
        let clients = join_all(self.members.values().flatten().map(Watched::client));
        let _ = tokio::time::timeout(DIALLING, clients).await;
    }

    pub async fn look(&self) -> Picture {
        self.look_at(async |_, watched| watched.look().await).await
    }

    /// Looks again while a member runs but does not serve, which an election is enough to cause.
    pub async fn look_settled(&self, patience: Duration) -> Picture {
        let deadline = Instant::now() + patience;
        loop {
            let picture = self.look().await;
            let may_settle = |view: &ClusterView| {
                let running = view.members.iter().filter(|member| member.is_running());
                running.clone().count() >= majority(view.members.len())
                    && running.clone().any(|member| !member.is_serving())
            };
            if Instant::now() >= deadline || !picture.etcd.values().any(may_settle) {
                return picture;
            }
            tokio::time::sleep(STALE).await;
        }
    }

    /// For a guard: a member that hangs must not leave the others' answers seconds old.
    pub async fn look_afresh(&self) -> Picture {
        let began = Instant::now();
        let first = self.look().await;
        if began.elapsed() < STALE {
            return first;
        }
        self.look_at(
            async |name, watched| match first.member(name, watched.host()) {
                Some(member) if !member.is_serving() && !member.is_down() => member.clone(),
                _ => watched.look().await,
            },
        )
        .await
    }

    async fn look_at(&self, look: impl AsyncFn(&EtcdName, &Watched) -> MemberView) -> Picture {
        let cluster = async |(name, members): (&EtcdName, &Vec<Watched>)| {
            let members = join_all(members.iter().map(|watched| look(name, watched))).await;
            (name.clone(), ClusterView { members })
        };
        let etcd = join_all(self.members.iter().map(cluster))
            .await
            .into_iter()
            .collect();
        Picture {
            at: clock::now(),
            etcd,
            platform: None,
        }
    }

    /// Whether every member that answered at the last look still has that connection open. While
    /// it has, it is the same process, and so the same member of the same cluster.
    pub fn has_kept_every_connection(&self) -> bool {
        self.members
            .values()
            .flatten()
            .all(Watched::has_kept_its_connection)
    }

    pub fn members_on<'s>(&'s self, host: &'s HostName) -> impl Iterator<Item = &'s Watched> {
        self.members
            .values()
            .flatten()
            .filter(move |watched| watched.host() == host)
    }

    pub fn member(&self, etcd: &EtcdName, host: &HostName) -> Result<&Watched, EtcdError> {
        let found = self
            .members
            .get(etcd)
            .and_then(|members| members.iter().find(|m| m.host() == host));
        found.ok_or_else(|| EtcdError::Access(format!("{host} has no member of {etcd}")))
    }
}

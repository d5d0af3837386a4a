//! The calls that change a cluster.

use std::time::Duration;

use etcd_client::{AlarmAction, AlarmOptions, AlarmType, CompactionOptions, MemberAddOptions};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::EtcdClient;
use super::client::{CALL_TIMEOUT, SCAN_TIMEOUT, within};
use crate::model::MemberId;
use crate::ports::EtcdError;

const MEMBERSHIP: &str = "guarded change of membership here; use etcdctl in an `ssh` step";

impl EtcdClient {
    pub async fn move_leader(&self, to: MemberId) -> Result<(), EtcdError> {
        within(
            Duration::from_secs(3),
            self.grpc("call to move leadership")?.move_leader(to.0),
        )
        .await
        .map(drop)
    }

    pub async fn compact(&self, revision: i64) -> Result<(), EtcdError> {
        within(
            SCAN_TIMEOUT,
            self.grpc("history to compact")?
                .compact(revision, Some(CompactionOptions::new().with_physical())),
        )
        .await
        .map(drop)
    }

    pub async fn defragment(&self, limit: Duration) -> Result<(), EtcdError> {
        within(limit, self.grpc("database to defragment")?.defragment())
            .await
            .map(drop)
    }

    /// Lengthens the raft log by `count` entries that change nothing. Listing the alarms makes one.
    pub async fn pad_log(&self, count: usize) -> Result<(), EtcdError> {
        let entries =
            stream::iter(0..count).map(|_| async { self.clone().raised_alarms().await.map(drop) });
        entries.buffer_unordered(64).try_collect().await
    }

    pub async fn write_scratch_key(&self) -> Result<(), EtcdError> {
        const KEY: &str = "rollwright-scratch";
        let mut grpc = self.grpc("consistent index")?;
        within(CALL_TIMEOUT, grpc.put(KEY, "", None)).await?;
        within(CALL_TIMEOUT, grpc.delete(KEY, None)).await.map(drop)
    }

    pub async fn downgrade(&self, request: etcd_client::DowngradeOptions) -> Result<(), EtcdError> {
        let mut maintenance = self.grpc("downgrade")?.maintenance_client();
        within(CALL_TIMEOUT, maintenance.downgrade(request))
            .await
            .map(drop)
    }

    pub async fn disarm_space_alarms(&self) -> Result<usize, EtcdError> {
        let mut alarms = self.raised_alarms().await?;
        alarms.retain(|(_, alarm)| *alarm == AlarmType::Nospace);
        for (member, alarm) in &alarms {
            let mut options = AlarmOptions::new();
            options.with_member(member.0);
            within(
                CALL_TIMEOUT,
                self.grpc("alarms")?
                    .alarm(AlarmAction::Deactivate, *alarm, Some(options)),
            )
            .await?;
        }
        Ok(alarms.len())
    }

    pub async fn add_member(&self, peer_url: &str, learner: bool) -> Result<(), EtcdError> {
        let options = learner.then(|| MemberAddOptions::new().with_is_learner());
        within(
            CALL_TIMEOUT,
            self.grpc(MEMBERSHIP)?.member_add([peer_url], options),
        )
        .await
        .map(drop)
    }

    pub async fn promote_member(&self, id: MemberId) -> Result<(), EtcdError> {
        within(CALL_TIMEOUT, self.grpc("learners")?.member_promote(id.0))
            .await
            .map(drop)
    }

    pub async fn update_member(&self, id: MemberId, peer_url: &str) -> Result<(), EtcdError> {
        within(
            CALL_TIMEOUT,
            self.grpc(MEMBERSHIP)?
                .member_update(id.0, [peer_url.to_owned()]),
        )
        .await
        .map(drop)
    }

    pub async fn remove_member(&self, id: MemberId) -> Result<(), EtcdError> {
        within(CALL_TIMEOUT, self.grpc(MEMBERSHIP)?.member_remove(id.0))
            .await
            .map(drop)
    }
}

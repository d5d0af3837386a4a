//! The calls that change a cluster. Each takes a permit.

use std::time::Duration;

use etcd_client::{AlarmAction, AlarmOptions, AlarmType, CompactionOptions, MemberAddOptions};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::client::{PROMPT, THOROUGH, within};
use super::{Client, EtcdError};
use crate::model::{MemberId, Permission};

const MEMBERSHIP: &str = "guarded change of membership here; use etcdctl in an `ssh` step";

impl Client {
    /// Must go to the leader, and name a live member: aimed at a dead one, it stalls all writes.
    pub async fn move_leader(
        &mut self,
        _: &impl Permission,
        to: MemberId,
    ) -> Result<(), EtcdError> {
        within(
            Duration::from_secs(3),
            self.grpc("call to move leadership")?.move_leader(to.0),
        )
        .await
        .map(drop)
    }

    pub async fn compact(&mut self, _: &impl Permission, revision: i64) -> Result<(), EtcdError> {
        within(
            THOROUGH,
            self.grpc("history to compact")?
                .compact(revision, Some(CompactionOptions::new().with_physical())),
        )
        .await
        .map(drop)
    }

    /// The member serves nothing meanwhile.
    pub async fn defragment(
        &mut self,
        _: &impl Permission,
        limit: Duration,
    ) -> Result<(), EtcdError> {
        within(limit, self.grpc("database to defragment")?.defragment())
            .await
            .map(drop)
    }

    /// Lengthens the raft log by `count` entries that change nothing. Listing the alarms makes one.
    pub async fn pad_log(&self, _: &impl Permission, count: usize) -> Result<(), EtcdError> {
        let entries =
            stream::iter(0..count).map(|_| async { self.clone().alarms().await.map(drop) });
        entries.buffer_unordered(64).try_collect().await
    }

    /// Clears NOSPACE only. CORRUPT means that data differs, which no disarming mends.
    pub async fn disarm_space_alarms(&mut self, _: &impl Permission) -> Result<usize, EtcdError> {
        let mut alarms = self.alarms().await?;
        alarms.retain(|(_, alarm)| *alarm == AlarmType::Nospace);
        for (member, alarm) in &alarms {
            let mut options = AlarmOptions::new();
            options.with_member(member.0);
            within(
                PROMPT,
                self.grpc("alarms")?
                    .alarm(AlarmAction::Deactivate, *alarm, Some(options)),
            )
            .await?;
        }
        Ok(alarms.len())
    }

    /// A cluster below 3.4 ignores `learner` and adds a voter, so the caller must check first.
    pub async fn add_member(
        &mut self,
        _: &impl Permission,
        peer_url: &str,
        learner: bool,
    ) -> Result<(), EtcdError> {
        let options = learner.then(|| MemberAddOptions::new().with_is_learner());
        within(
            PROMPT,
            self.grpc(MEMBERSHIP)?.member_add([peer_url], options),
        )
        .await
        .map(drop)
    }

    pub async fn promote_member(
        &mut self,
        _: &impl Permission,
        id: MemberId,
    ) -> Result<(), EtcdError> {
        within(PROMPT, self.grpc("learners")?.member_promote(id.0))
            .await
            .map(drop)
    }

    pub async fn remove_member(
        &mut self,
        _: &impl Permission,
        id: MemberId,
    ) -> Result<(), EtcdError> {
        within(PROMPT, self.grpc(MEMBERSHIP)?.member_remove(id.0))
            .await
            .map(drop)
    }
}

//! Hands leadership over before the leader goes, which spares the cluster an election.

use super::Guard;
use crate::actions::{At, Halt, Run};
use crate::etcd::EtcdError;
use crate::model::{EtcdName, HostName, MemberId, Picture};
use crate::safety::order;
use crate::safety::quorum::Ruling;
use std::time::Duration;

impl Guard<'_> {
    /// Returns whether it tried to move any, and so has made the picture old.
    pub(super) async fn move_leaders(
        &self,
        picture: &Picture,
        may_try: bool,
    ) -> Result<bool, Halt> {
        let mut tried = false;
        for (name, view) in self.views(picture) {
            let Some((leader, status)) =
                view.leader().filter(|(host, _)| self.hosts.contains(host))
            else {
                continue;
            };
            // Without the call, a leader that is stopped hands over by itself, from 3.1 on.
            let possible = status.can_hash_and_hand_over() && self.ruling(picture) == Ruling::Safe;
            let Some(successor) =
                order::successor(view, &self.hosts, &self.done).filter(|_| possible)
            else {
                continue;
            };
            match move_leader(self.run, self.at, name, leader, successor).await? {
                Err(error) if !may_try || !error.is_passing() => {
                    return Err(Halt::Failed(format!(
                        "the leadership of {name} cannot be moved off {leader}: {error}"
                    )));
                }
                Err(_) => {
                    self.run
                        .pause(
                            &self.at.path,
                            Duration::from_millis(200),
                            "leadership has not moved",
                        )
                        .await?
                }
                Ok(()) => {}
            }
            if !may_try {
                return Err(Halt::Failed(format!(
                    "the leadership of {name} keeps returning to {leader}"
                )));
            }
            tried = true;
        }
        Ok(tried)
    }
}

pub async fn move_leader(
    run: &Run,
    at: &At<'_>,
    etcd: &EtcdName,
    from: &HostName,
    (to, id): (&HostName, MemberId),
) -> Result<Result<(), EtcdError>, Halt> {
    run.before_effect(at).await?;
    let moved = async {
        run.observer
            .member(etcd, from)?
            .client()
            .await?
            .move_leader(id)
            .await
    }
    .await;
    if moved.is_ok() {
        run.note(
            &at.path,
            format!("moved the leadership of {etcd} from {from} to {to}"),
        )?;
    }
    Ok(moved)
}

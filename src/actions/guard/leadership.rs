//! Hands leadership over before the leader goes, which spares the cluster an election.

use std::time::Duration;

use super::{AssessedState, Guard, Permit};
use crate::eval::StepContext;
use crate::model::{Effect, ErrorKind, EtcdName, HostName, MemberId};
use crate::ports::EtcdError;
use crate::run::{Halt, Run};
use crate::safety::order;
use crate::safety::quorum::Ruling;

impl Guard<'_> {
    /// Returns whether it tried to move any, and so has made the observed state old.
    pub(super) async fn move_leaders(
        &self,
        assessed: &AssessedState,
        may_try: bool,
    ) -> Result<bool, Halt> {
        let (mut tried, hosts) = (false, self.hosts());
        let views = assessed.cluster_state.etcd.iter();
        for (name, view) in views.filter(|(name, _)| assessed.impact.clusters.contains(name)) {
            let Some((leader, status)) = view.leader().filter(|(host, _)| hosts.contains(host))
            else {
                continue;
            };
            // Without the call, a leader that is stopped hands over by itself, from 3.1 on.
            let possible =
                status.can_hash_and_hand_over() && assessed.assessment.ruling == Ruling::Safe;
            // A leader with a history of its own has no follower that could catch up with it.
            let possible = possible && !self.gives_up(name, leader);
            let Some(successor) = order::successor(view, hosts, &self.done).filter(|_| possible)
            else {
                continue;
            };
            let handover = Guard::of_effect(self.run, self.at, Effect::Adjusts);
            let permit = handover.permit().await?;
            match move_leader(self.run, self.at, &permit, name, leader, successor).await? {
                Err(error) if !may_try || !error.is_passing() => {
                    return Err(Halt::Failed(ErrorKind::Etcd.error(format!(
                        "the leadership of {name} cannot be moved off {leader}: {error}"
                    ))));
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
                return Err(Halt::Failed(ErrorKind::Etcd.error(format!(
                    "the leadership of {name} keeps returning to {leader}"
                ))));
            }
            tried = true;
        }
        Ok(tried)
    }
}

pub async fn move_leader(
    run: &Run,
    at: &StepContext<'_>,
    permit: &Permit<'_>,
    etcd: &EtcdName,
    from: &HostName,
    (to, id): (&HostName, MemberId),
) -> Result<Result<(), EtcdError>, Halt> {
    let moved = async {
        run.observer()
            .member(etcd, from)?
            .client()
            .await?
            .move_leader(permit, id)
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

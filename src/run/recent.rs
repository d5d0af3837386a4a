//! The observed state of a moment ago. One step often ends with a look and the next begins with one, and
//! on a distant link each costs a round trip.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::time::Instant;

use crate::model::ClusterState;

/// This is less than any wait pauses for, so none sees the same state twice.
const KEPT_FOR: Duration = Duration::from_millis(20);
/// A slower look holds answers of different ages.
const SLOWEST: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Recent {
    cluster_state: RefCell<Option<(ClusterState, Instant)>>,
    is_acting: Cell<bool>,
}

impl Recent {
    /// Only an observed state in which every member serves is kept, and none from a step's first effect to its end.
    pub async fn or(&self, look: impl Future<Output = ClusterState>) -> ClusterState {
        let kept = self.cluster_state.borrow().clone();
        if let Some((cluster_state, _)) = kept.filter(|(_, at)| at.elapsed() < KEPT_FOR) {
            return cluster_state;
        }
        let began = Instant::now();
        let cluster_state = look.await;
        let is_calm = cluster_state
            .members()
            .all(|(_, member)| member.is_serving());
        let is_worth_keeping = is_calm && !self.is_acting.get() && began.elapsed() < SLOWEST;
        self.cluster_state
            .replace(is_worth_keeping.then(|| (cluster_state.clone(), Instant::now())));
        cluster_state
    }

    pub fn effect_begins(&self) {
        self.is_acting.set(true);
        self.cluster_state.take();
    }

    pub fn step_has_ended(&self) {
        self.is_acting.set(false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ClusterView;

    #[tokio::test(start_paused = true)]
    async fn no_observed_state_outlasts_an_effect_or_a_pause() {
        let (recent, looks) = (Recent::default(), Cell::new(0));
        let looks_after_another = async || {
            let etcd = [(
                crate::model::EtcdName::new("main"),
                ClusterView {
                    members: Vec::new(),
                },
            )]
            .into();
            let look = async {
                looks.set(looks.get() + 1);
                ClusterState {
                    at: crate::ports::clock::now(),
                    etcd,
                    platform: None,
                }
            };
            recent.or(look).await;
            looks.get()
        };
        assert_eq!(
            [looks_after_another().await, looks_after_another().await],
            [1, 1]
        );
        recent.effect_begins();
        assert_eq!(
            [looks_after_another().await, looks_after_another().await],
            [2, 3]
        );
        recent.step_has_ended();
        assert_eq!(
            [looks_after_another().await, looks_after_another().await],
            [4, 4]
        );
        tokio::time::advance(KEPT_FOR).await;
        assert_eq!(looks_after_another().await, 5);
    }
}

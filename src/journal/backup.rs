//! The run's latest snapshot of one etcd cluster, and what has happened since it was taken.

use crate::model::{SnapshotRecord, StepPath};

#[derive(Clone, Debug)]
pub struct Backup {
    pub snapshot: SnapshotRecord,
    /// The step that took the first one.
    pub step: StepPath,
    /// A member has been taken down since.
    pub is_followed_by_disruption: bool,
    /// The run has stood still since, so the cluster may hold many writes that it lacks.
    pub is_stale: bool,
}

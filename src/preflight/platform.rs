//! The checks that a platform adds to preflight.

use async_trait::async_trait;

use super::Subject;
use super::needs::Needs;
use crate::model::{Check, CheckResult, ClusterState, Version};

#[async_trait(?Send)]
pub trait PlatformChecks {
    /// Its own checks, in the order in which they are reported.
    fn own(&self) -> &'static [Check];

    /// Whether the platform's steps call for `check`, which may be a generic one. `None` leaves
    /// that to the generic rules.
    fn calls_for(&self, needs: &Needs, check: Check) -> Option<bool>;

    /// Whether its steps take members or nodes out of service.
    fn is_disruptive(&self, needs: &Needs) -> bool;

    /// The etcd release to which its steps take the members.
    fn etcd_target(&self, _needs: &Needs) -> Option<Version> {
        None
    }

    /// The Kubernetes releases that its steps install, where it can rehearse those.
    fn kubernetes_hops(&self, _needs: &Needs) -> Vec<Version> {
        Vec::new()
    }

    /// Makes those of the `wanted` checks that are its own. A result for a generic check takes the
    /// place of the generic one.
    async fn make(
        &self,
        wanted: &[Check],
        needs: &Needs,
        cluster_state: &ClusterState,
        subject: &Subject<'_>,
    ) -> Vec<CheckResult>;
}

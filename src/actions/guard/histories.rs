//! Keeps a start or a restore from overwriting a history that only a stopped member has.

use super::Guard;
use crate::actions::{Halt, Question};
use crate::model::{ClusterView, EtcdName, HostName, Phase};
use crate::observe::Redundancy;
use crate::safety::histories;

impl Guard<'_> {
    /// The members that the run has found stopped. It has seen nothing of their data.
    fn found_stopped<'v>(&self, etcd: &EtcdName, view: &'v ClusterView) -> Vec<&'v HostName> {
        let binding = self.run.binding(etcd);
        let down = view.members.iter().filter(|member| member.is_down());
        down.map(|member| &member.host)
            .filter(|host| binding.member(host).phase == Phase::Untouched)
            .filter(|host| binding.restore.is_none() && self.hosts().contains(host))
            .collect()
    }

    /// Each member's data in words, if one of `hosts` has a history that the others lack.
    async fn differing_histories(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
        hosts: &[&HostName],
    ) -> Option<String> {
        let observer = &self.run.observer;
        if view.serving_voters().next().is_none() && !hosts.is_empty() {
            return observer.at_odds(etcd, view).await;
        }
        for host in hosts {
            if let Redundancy::Unique(all) = observer.redundancy_of(etcd, view, host, None).await {
                return Some(all);
            }
        }
        None
    }

    /// A member that is started beside a quorum with another history is given that history.
    pub(super) async fn protect_stopped_copy(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
    ) -> Result<(), Halt> {
        // A voter that has just been added has no data, and the cluster may have no quorum until it starts.
        let mut listed = view.roster().into_iter().flatten();
        let is_growing = listed.any(|entry| entry.name.is_empty() && !entry.learner);
        if is_growing && view.serving_voters().next().is_none() {
            return Ok(());
        }
        let hosts = self.found_stopped(etcd, view);
        match self.differing_histories(etcd, view, &hosts).await {
            Some(all) => {
                let question = Question::start_among_histories(etcd, &hosts, &all);
                self.run.consent(question).await
            }
            None => Ok(()),
        }
    }

    /// Whoever restores over an emptied cluster may not know that one disk still has the data.
    pub(super) async fn protect_histories(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
    ) -> Result<(), Halt> {
        let binding = self.run.binding(etcd);
        let marks = binding.members.values().filter_map(|it| it.data.as_ref());
        let has_several_uids = histories::have_several_uids(marks);
        let suspects = view.members.iter().filter(|member| {
            let is_untouched = binding.member(&member.host).phase == Phase::Untouched;
            let is_readable = member.is_down() || member.is_running();
            binding.restore.is_none()
                && is_untouched
                && is_readable
                && (has_several_uids || !member.is_serving())
        });
        let suspects: Vec<_> = suspects.map(|member| &member.host).collect();
        match self.differing_histories(etcd, view, &suspects).await {
            Some(all) => {
                self.run
                    .consent(Question::restore_over_histories(etcd, &all))
                    .await
            }
            None => Ok(()),
        }
    }
}

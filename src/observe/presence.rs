//! Which hosts have a member. At first the cluster file says so, and then a run's own changes.

use std::sync::atomic::Ordering;

use futures_util::future::join_all;

use super::{MemberHandle, Observer};
use crate::model::{Binding, ClusterState, EtcdName, HostChange, HostName, MemberView};

impl Observer {
    pub(super) fn present(&self) -> impl Iterator<Item = &MemberHandle> {
        self.members.values().flatten().filter(|it| it.is_present())
    }

    pub fn has_member(&self, etcd: &EtcdName, host: &HostName) -> bool {
        self.member(etcd, host).is_ok_and(MemberHandle::is_present)
    }

    pub fn hosts_with_member(&self) -> Vec<HostName> {
        let hosts = indexmap::IndexSet::<_>::from_iter(self.present().map(MemberHandle::host));
        hosts.into_iter().cloned().collect()
    }

    /// The members on hosts that the cluster file calls spares.
    pub fn on_spares(&self) -> impl Iterator<Item = &MemberHandle> {
        self.present().filter(|it| it.link.host.is_spare())
    }

    pub(super) fn is_retired(&self, host: &HostName) -> bool {
        let mut own = self.members_on(host).peekable();
        own.peek().is_some() && own.all(|it| !it.is_present() && !it.link.host.is_spare())
    }

    pub fn follow(&self, etcd: &EtcdName, binding: &Binding) {
        for (host, change) in &binding.host_changes {
            if let Ok(handle) = self.member(etcd, host) {
                let is_present = *change == HostChange::Joined;
                handle.is_present.store(is_present, Ordering::Relaxed);
            }
        }
    }

    /// An earlier run may have given a spare a member, and the cluster file not say so yet.
    pub(super) async fn ask_spares_once(&self) -> Vec<(&MemberHandle, MemberView)> {
        let is_first = !self.has_asked_spares.swap(true, Ordering::Relaxed);
        let all = self.members.values().flatten();
        let spares = all.filter(|it| is_first && !it.is_present() && it.link.host.is_spare());
        join_all(spares.map(async |handle| (handle, handle.look().await))).await
    }

    pub(super) fn adopt(
        &self,
        cluster_state: &mut ClusterState,
        on_spares: Vec<(&MemberHandle, MemberView)>,
    ) {
        for (handle, member) in on_spares {
            let Some((view, own)) = cluster_state
                .etcd
                .get_mut(&handle.etcd)
                .zip(member.status())
            else {
                continue;
            };
            let is_listed = view
                .roster()
                .into_iter()
                .flatten()
                .any(|it| it.id == own.id);
            if is_listed && view.cluster_id() == Some(own.cluster_id) {
                handle.is_present.store(true, Ordering::Relaxed);
                view.members.push(member);
            }
        }
    }
}

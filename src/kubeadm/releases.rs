//! Which etcd each release of kubeadm expects, and with which it can still set up a member.

use crate::model::{Minor, Version};

/// From here on, the kubelet refuses a host with cgroup version 1 unless it is told otherwise.
pub const REFUSES_CGROUP_V1: Minor = Minor(1, 35);

/// The series that kubeadm installs by default.
pub fn expected_etcd(Minor(_, kubernetes): Minor) -> Option<Minor> {
    match kubernetes {
        17..=21 => Some(Minor(3, 4)),
        22..=33 => Some(Minor(3, 5)),
        34..=36 => Some(Minor(3, 6)),
        _ => None,
    }
}

/// Why a member would not start from the manifest that this kubeadm writes when a host joins.
pub fn against_pin(kubeadm: Minor, etcd: &Version) -> Option<&'static str> {
    let has_livez = match (etcd.minor(), etcd.patch()) {
        (Minor(3, 4), Some(patch)) => patch >= 29,
        (Minor(3, 5), Some(patch)) => patch >= 11,
        (series, _) => series >= Minor(3, 4),
    };
    if kubeadm >= Minor(1, 36) && etcd.minor() < Minor(3, 6) {
        Some("writes flags that etcd has only from 3.6 on")
    } else if kubeadm >= Minor(1, 31) && !has_livez {
        Some("probes /livez, which etcd has only from 3.4.29 and 3.5.11 on")
    } else if kubeadm < Minor(1, 34) && etcd.minor() >= Minor(3, 7) {
        Some("writes --experimental flags, which etcd 3.7 refuses")
    } else {
        None
    }
}

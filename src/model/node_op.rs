//! What the `kubeadm` action can do to a node.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeOp {
    Inspect,
    Stage,
    PinEtcd,
    Upgrade,
    TryDrain,
    Drain,
    Kubelet,
    Uncordon,
}

impl NodeOp {
    pub const ALL: [(&str, Self); 8] = [
        ("inspect", Self::Inspect),
        ("stage", Self::Stage),
        ("pin-etcd", Self::PinEtcd),
        ("upgrade", Self::Upgrade),
        ("try-drain", Self::TryDrain),
        ("drain", Self::Drain),
        ("kubelet", Self::Kubelet),
        ("uncordon", Self::Uncordon),
    ];

    /// What the runbook gives under `with`. Only `flags` may be left out.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Inspect | Self::PinEtcd => &[],
            Self::Stage | Self::Upgrade | Self::Kubelet => &["version"],
            Self::TryDrain | Self::Drain => &["node", "flags"],
            Self::Uncordon => &["node", "version"],
        }
    }
}

impl fmt::Display for NodeOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = Self::ALL.iter().find(|(_, op)| op == self);
        f.pad(found.map_or("", |(name, _)| name))
    }
}

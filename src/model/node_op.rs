//! What the `kubeadm` action can do to a node.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeOp {
    Inspect,
    Stage,
    PinEtcd,
    TryUpgrade,
    Upgrade,
    TryDrain,
    Drain,
    Kubelet,
    Uncordon,
}

impl NodeOp {
    pub const ALL: [(&str, Self); 9] = [
        ("inspect", Self::Inspect),
        ("stage", Self::Stage),
        ("pin-etcd", Self::PinEtcd),
        ("try-upgrade", Self::TryUpgrade),
        ("upgrade", Self::Upgrade),
        ("try-drain", Self::TryDrain),
        ("drain", Self::Drain),
        ("kubelet", Self::Kubelet),
        ("uncordon", Self::Uncordon),
    ];

    /// These stand for kubeadm's flags of the same names.
    pub const OPTIONS: [&str; 4] = [
        "patches",
        "config",
        "skip_phases",
        "ignore_preflight_errors",
    ];

    /// What the runbook gives under `with`. Only `flags` and [`Self::OPTIONS`] may be left out.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Inspect | Self::PinEtcd => &[],
            Self::Stage | Self::Kubelet => &["version"],
            Self::TryUpgrade | Self::Upgrade => &[
                "version",
                "patches",
                "config",
                "skip_phases",
                "ignore_preflight_errors",
            ],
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

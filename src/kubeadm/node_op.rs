//! What the `kubeadm` action can do to a node.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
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

//! A checked `kops` step.

use super::repair::Repair;
use crate::syntax::Template;

#[derive(Debug)]
pub struct KopsStep {
    /// The kops release or series to use. Absent or empty, the one that goes with Kubernetes.
    pub release: Option<Template>,
    pub op: KopsOp,
}

#[derive(Debug)]
pub enum KopsOp {
    Edit(Box<Edit>),
    Update {
        only_control_plane: bool,
        prune: bool,
    },
    RollControlPlane {
        flags: RollFlags,
        nodes_too: Option<Template>,
    },
    RollNodes {
        flags: RollFlags,
        apiservers: bool,
        interval: Option<Template>,
    },
    Validate {
        hold: Option<Template>,
    },
    WaitEtcd {
        hold: Option<Template>,
    },
    SnapshotVolumes,
    Repair(Box<Repair>),
    Raw(Vec<Template>),
}

/// Empty text leaves a field as it is, and `default` removes it.
#[derive(Debug)]
pub struct Edit {
    pub kubernetes: Option<Template>,
    pub provider: Option<Template>,
    pub etcd: Option<Template>,
    pub image: Option<Template>,
}

#[derive(Debug)]
pub struct RollFlags {
    pub cloudonly: Option<Template>,
    pub force: Option<Template>,
}

impl KopsOp {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Edit(_) => "edit",
            Self::Update { .. } => "update",
            Self::RollControlPlane { .. } => "roll-control-plane",
            Self::RollNodes { .. } => "roll-nodes",
            Self::Validate { .. } => "validate",
            Self::WaitEtcd { .. } => "wait-etcd",
            Self::SnapshotVolumes => "snapshot-volumes",
            Self::Repair(repair) => repair.kind.name(),
            Self::Raw(_) => "(arguments)",
        }
    }
}

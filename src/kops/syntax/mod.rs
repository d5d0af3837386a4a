//! The `kops` step as a runbook writes it, and the facts that its templates may name.

mod parse;
mod repair;
mod step;

use crate::syntax::Node;
pub use repair::{Repair, RepairKind};
pub use step::{Edit, KopsOp, KopsStep, RollFlags};

use super::facts::KopsFacts;
use super::observe::KopsFault;
use super::{KopsPlugin, NAME};
use crate::model::Effect;
use crate::runbook::{FactShapes, Parser, Place, PlatformStep, StepSyntax, StepTraits};
use crate::syntax::{Shape, Template};

/// Only an examination reads the facts in these three lists.
const EXAMINED_MEMBER: [&str; 6] = [
    "replaceable",
    "launched",
    "never_started",
    "lacks_state_version",
    "tls_dropped",
    "has_data",
];
const EXAMINED_CLUSTER: [&str; 8] = [
    "half_replaced",
    "volumes_empty",
    "copies_told",
    "quarantined",
    "stale_leases",
    "legacy_ran_again",
    "original_uid",
    "legacy_uid",
];
const RESTORE: [&str; 8] = [
    "unreadable",
    "queued",
    "backup",
    "version",
    "begun",
    "backup_exists",
    "shipped",
    "lacking",
];

impl StepSyntax for KopsPlugin {
    fn key(&self) -> &'static str {
        NAME
    }

    fn operations(&self) -> Vec<(&'static str, Vec<&'static str>)> {
        let all = parse::operations().into_iter();
        all.map(|(name, arguments)| (name, [arguments, &["release"]].concat()))
            .collect()
    }

    fn modifiers(&self) -> &'static [&'static str] {
        &["timeout", "retry", "with", "disrupts"]
    }

    fn makes_up(&self, id: &str) -> bool {
        crate::kops::commands::terraform::Plan::is_id(id)
    }

    fn takes_words(&self) -> bool {
        true
    }

    fn parse(
        &self,
        parser: &mut Parser<'_, '_>,
        node: &Node,
        with: Option<&Node>,
        place: &Place,
    ) -> Option<Box<dyn PlatformStep>> {
        Some(Box::new(parser.kops(node, with, place)?))
    }

    fn facts(&self) -> Option<FactShapes> {
        let installed = Shape::leaves(KopsFacts::INSTALLED_FIELDS)
            .with("volume", Shape::leaves(KopsFacts::VOLUME_FIELDS));
        let member = Shape::leaves(KopsFacts::MEMBER_FIELDS).with("installed", installed.clone());
        let etcd = Shape::leaves(KopsFacts::ETCD_FIELDS)
            .with("store", Shape::leaves(KopsFacts::STORE_FIELDS))
            .with("members", member.each());
        Some(FactShapes {
            live: Shape::leaves(KopsFacts::FIELDS).with("etcd", etcd.each()),
            of_failure: Shape::leaves(KopsFault::FIELDS),
            of_examined_member: Shape::leaves(
                KopsFacts::MEMBER_FIELDS.into_iter().chain(EXAMINED_MEMBER),
            )
            .with("installed", installed),
            of_examined_cluster: Shape::leaves(
                KopsFacts::ETCD_FIELDS.into_iter().chain(EXAMINED_CLUSTER),
            )
            .with("store", Shape::leaves(KopsFacts::STORE_FIELDS))
            .with("members", Shape::Any)
            .with("restore", Shape::leaves(RESTORE)),
            of_examination: Shape::leaves(KopsFacts::FIELDS).with("etcd", Shape::Any),
        })
    }
}

impl PlatformStep for KopsStep {
    fn key(&self) -> &'static str {
        NAME
    }

    fn operation(&self) -> &'static str {
        self.op.name()
    }

    fn effect(&self) -> Effect {
        effect_of(&self.op)
    }

    fn traits(&self) -> StepTraits {
        let repair = self.repair().map(|it| it.kind);
        StepTraits {
            replaces_hosts: repair.is_none(),
            arms_change: matches!(self.op, KopsOp::Update { .. }),
            swaps_history: repair == Some(RepairKind::RestoreBackup),
            // It then restarts the managers of a restore that hangs.
            restarts_in_outage: repair == Some(RepairKind::WaitRecovered),
            ..StepTraits::default()
        }
    }

    fn cluster(&self) -> Option<&Template> {
        self.repair()?.cluster.as_ref()
    }
}

impl KopsStep {
    fn repair(&self) -> Option<&Repair> {
        match &self.op {
            KopsOp::Repair(repair) => Some(repair),
            _ => None,
        }
    }
}

fn effect_of(op: &KopsOp) -> Effect {
    match op {
        KopsOp::Validate { .. } | KopsOp::WaitEtcd { .. } => Effect::None,
        KopsOp::SnapshotVolumes => Effect::Prepares,
        KopsOp::Edit(_) | KopsOp::Update { .. } | KopsOp::RollNodes { .. } => Effect::Adjusts,
        KopsOp::Raw(_) => Effect::Command,
        KopsOp::RollControlPlane { .. } => Effect::Restarts,
        KopsOp::Repair(repair) => match repair.kind {
            RepairKind::FindUid | RepairKind::CheckBackup | RepairKind::WaitRecovered => {
                Effect::None
            }
            // A manager takes its etcd with it.
            RepairKind::RestoreBackup
            | RepairKind::WithdrawRestore
            | RepairKind::RestartManagers
            | RepairKind::RenewCertificates
            | RepairKind::SetStateVersion => Effect::Restarts,
            RepairKind::PutLegacyDataBack | RepairKind::SetManagerDataAside => Effect::Restores,
        },
    }
}

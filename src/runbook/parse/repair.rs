//! Reads the `kops` operations that mend etcd-manager.

use super::Parser;
use super::variables::Place;
use crate::runbook::{Repair, RepairKind};
use crate::syntax::{Fields, Template};

pub fn operations() -> [(&'static str, &'static [&'static str]); RepairKind::ALL.len()] {
    RepairKind::ALL.map(RepairKind::spelling)
}

impl Parser<'_, '_> {
    pub(super) fn repair(
        &mut self,
        name: &str,
        with: &Fields<'_>,
        hold: Option<Template>,
        place: &Place,
    ) -> Option<Repair> {
        let kind = RepairKind::ALL.into_iter().find(|it| it.name() == name)?;
        if with.get("backup").is_some() {
            // A backup does not say which etcd cluster it is of.
            self.reader.required(with, "cluster");
        }
        let [cluster, backup, version, uid, from] = ["cluster", "backup", "version", "uid", "from"]
            .map(|key| self.optional(with, key, place));
        let only = with.get("only");
        let only = only.and_then(|node| self.reader.choice(node, "selection", &[("ailing", true)]));
        Some(Repair {
            kind,
            cluster,
            backup,
            version,
            uid,
            from,
            hold,
            only_ailing: only.is_some(),
        })
    }
}

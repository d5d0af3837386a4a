//! Asks for the point of no return while every member is still up.

use super::{Guard, Harm};
use crate::actions::context::newest_minor;
use crate::actions::{Halt, Question, Scope, World};
use crate::journal::ConsentKind;
use crate::model::text::{joined, list};
use crate::model::{MemberOp, Minor, Picture};
use crate::runbook::{Action, Step};
use crate::safety::no_return;

impl Guard<'_> {
    pub async fn ask_point_of_no_return(&self, picture: &Picture) -> Result<(), Halt> {
        let at = self.at;
        let goal = self.run.with_world(Some(picture), |world| {
            goal_minor(world, &at.scope, at.onwards)
        });
        let Some(goal) = goal else { return Ok(()) };
        let closing = self.views(picture).filter(|(name, view)| {
            let closes = match self.harm {
                Harm::Removal(id) => no_return::follows_removal(view, id, goal),
                _ => no_return::is_next(view, &self.hosts, goal),
            };
            let state = self.run.recorder.state();
            let behind = state
                .cluster_versions
                .get(*name)
                .is_some_and(|last| *last >= goal);
            closes && !behind && !state.has_accepted_no_return(name, goal)
        });
        let closing: Vec<_> = closing.map(|(name, _)| name).collect();
        if closing.is_empty() {
            return Ok(());
        }
        let what = format!(
            "point of no return: after this, no member of {} holds the cluster version below {goal}, \
             and then no older etcd can start on this data",
            list(&closing)
        );
        let steps = at
            .scope
            .admitted
            .iter()
            .map(|(path, _)| path.clone())
            .chain([at.path.clone()])
            .collect();
        self.run
            .consent(Question {
                kind: ConsentKind::PointOfNoReturn,
                subject: format!("{goal} {}", joined(closing, " ")),
                what,
                steps,
            })
            .await
    }
}

/// The minor release that members will be on after `steps`: what they install, or else the
/// runbook's target, or else the newest that any member runs.
pub fn goal_minor(world: &World<'_>, scope: &Scope<'_>, steps: &[Step]) -> Option<Minor> {
    // In an outage etcd-manager restores onto what was armed, whatever the members ran.
    if world.cluster.kops.is_some() && scope.outage.is_some() {
        return None;
    }
    let install = steps
        .iter()
        .flat_map(Step::with_descendants)
        .find_map(|step| match &step.action {
            Action::Member(member) if member.op == MemberOp::Install => {
                Some(member.arguments.get("version"))
            }
            _ => None,
        });
    let version = |given| {
        world
            .version(scope, scope.hosts.first(), given)
            .ok()
            .flatten()
    };
    let version = version(install.flatten()).or_else(|| version(None));
    version
        .map(|version| version.minor())
        .or_else(|| newest_minor(world.picture?))
}

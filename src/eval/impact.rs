//! Works out which members a step stops, changes or overwrites. It is pure, so that `plan` and a
//! run cannot disagree.

use super::context::{EvalContext, Unresolved};
use super::facts::newest_minor;
use super::scope::StepContext;
use crate::model::{Effect, EtcdName, Impact, MemberId, MemberOp, Minor, Version};
use crate::runbook::{Action, EtcdOp, MemberStep, Step};
use crate::safety::identity;
use crate::syntax::Template;

/// The step's effect at its place in a run.
pub fn effect(at: &StepContext<'_>) -> Effect {
    let (step, scope) = (at.step, &at.scope);
    let traits = step.traits();
    if traits.is_covered_by_turn && scope.admitted.is_some() && !step.disrupts {
        Effect::Command
    } else if traits.restarts_in_outage && scope.outage.is_some() {
        Effect::Restarts
    } else {
        step.effect()
    }
}

pub fn impact(context: &EvalContext<'_>, at: &StepContext<'_>) -> Result<Impact, Unresolved> {
    let (effect, scope) = (effect(at), &at.scope);
    let clusters = match named_cluster(&at.step.action).filter(|_| !at.step.disrupts) {
        Some(name) => context.etcd_clusters(scope, &at.step.span, Some(name))?,
        None => context.cluster.etcd.keys().cloned().collect(),
    };
    let install = next_install(at.onwards);
    let release = install.and_then(|it| version(context, at, it.arguments.get("version")));
    let is_rebuilt = scope.outage.is_some() && scope.runbook.has_effect(Effect::Restores);
    // Only an install that is certain to follow is a reason not to stop a member.
    let comes_next = effect == Effect::Installs
        || effect.stops_members() && at.onwards.iter().any(is_certain_install);
    let release_is_known = release.is_some();
    Ok(Impact {
        effect,
        hosts: scope.hosts.clone(),
        turn: scope.admitted.as_ref().map(|(_, hosts)| hosts.clone()),
        member: removed_member(context, at, &clusters),
        goal: goal(context, at, install, release.as_ref()),
        release: release.filter(|_| comes_next && !is_rebuilt),
        goes_back: release_is_known && scope.runbook.downgrades(),
        clusters,
    })
}

fn named_cluster(action: &Action) -> Option<&Template> {
    match action {
        Action::Etcd(step) => step.cluster.as_ref(),
        Action::Member(step) => step.cluster.as_ref(),
        Action::Platform(step) => step.cluster(),
        _ => None,
    }
}

fn next_install(steps: &[Step]) -> Option<&MemberStep> {
    let mut all = steps.iter().flat_map(Step::with_descendants);
    all.find_map(|step| match &step.action {
        Action::Member(member) if member.op == MemberOp::Install => Some(member),
        _ => None,
    })
}

fn is_certain_install(step: &Step) -> bool {
    step.member_op() == Some(MemberOp::Install) && step.when.is_none()
}

/// What the step says, or else the runbook's target, if that can be told yet.
fn version(
    context: &EvalContext<'_>,
    at: &StepContext<'_>,
    given: Option<&Template>,
) -> Option<Version> {
    context
        .version(&at.scope, at.scope.hosts.first(), given)
        .ok()
        .flatten()
}

/// The series that is going to be installed, or else the runbook's target, or else the newest that
/// any member runs.
fn goal(
    context: &EvalContext<'_>,
    at: &StepContext<'_>,
    install: Option<&MemberStep>,
    release: Option<&Version>,
) -> Option<Minor> {
    let scope = &at.scope;
    // In an outage etcd-manager restores onto what was armed, whatever the members ran.
    let is_restored_by_manager = context.cluster.is_managed() && scope.outage.is_some();
    // The gate before the turn has asked, unless the release was not known there.
    let is_late = |version: &Template| version.mentions(&["item"]) || version.mentions(&["steps"]);
    let was_asked_at_the_gate = effect(at) == Effect::Installs
        && scope.admitted.is_some()
        && install.is_some_and(|it| !it.arguments.values().any(is_late));
    if is_restored_by_manager || was_asked_at_the_gate {
        return None;
    }
    let release = release.cloned().or_else(|| version(context, at, None));
    release
        .map(|it| it.minor())
        .or_else(|| newest_minor(context.cluster_state?))
}

fn removed_member(
    context: &EvalContext<'_>,
    at: &StepContext<'_>,
    clusters: &[EtcdName],
) -> Option<MemberId> {
    let Action::Etcd(step) = &at.step.action else {
        return None;
    };
    let EtcdOp::MemberRemove { member } = &step.op else {
        return None;
    };
    let view = context.cluster_state?.etcd.get(clusters.first()?)?;
    let entry = match member {
        Some(name) => {
            identity::entry_named(view.roster()?, &context.text(&at.scope, None, name).ok()?)
        }
        None => identity::entry_to_change(view, at.scope.only_host()?),
    };
    Some(entry?.id)
}

//! Preflight and snapshots go stale while a run stands still. Both are renewed before it goes on.

use super::decide::{self, GateContext, Next, Side};
use super::{Forecast, checks};
use crate::actions;
use crate::eval::{EvalContext, Scope, StepContext};
use crate::journal::RunState;
use crate::model::{ClusterState, Effect, StepPath, Verdict};
use crate::run::{Halt, Recheck, Run};
use crate::runbook::{Action, EtcdOp, Step, TrialRestore};

/// This comes before each of the engine's moves.
pub async fn before(run: &Run, root: &Scope<'_>, next: &Next<'_>) -> Result<(), Halt> {
    let Some(at) = changing_step(next) else {
        return Ok(());
    };
    let stops = at.step.is_disruptive() && (!matches!(next, Next::Enter(_)) || at.step.disrupts);
    if stops && run.freshness().lineage_is_open.take() {
        run.freshness().recheck.set(Recheck::Due);
    }
    if run.freshness().recheck.get() != Recheck::NotDue {
        let state = run.recorder().state().clone();
        make_if_due(run, root, &state).await?;
    }
    let arms = at.step.traits().arms_change;
    let is_final = matches!(next, Next::Perform(_)) && (arms || at.step.irreversible.is_some());
    let is_stale = run
        .recorder()
        .state()
        .backups
        .values()
        .any(|backup| run.freshness().is_stale(backup));
    if (stops && !matches!(next, Next::ChooseTurn(_)) || is_final) && is_stale {
        let cluster_state = run.look().await?;
        // A snapshot takes minutes, for which no member is kept down.
        let has_time = |state: &RunState| {
            !state.has_in_flight_within(&unit_of(at)) && has_all_back(state, &cluster_state)
        };
        if !at.path.is_in_recovery() && has_time(&run.recorder().state()) {
            actions::refresh_backups(run, at, |step| trial_of(root, step)).await?;
        }
    }
    Ok(())
}

/// Steps that only look or wait may be what lets the run's own changes settle.
fn changing_step<'n, 'p>(next: &'n Next<'p>) -> Option<&'n StepContext<'p>> {
    let changes = |step: &Step| {
        step.effect() != Effect::None
            || step.outage.is_some()
            || step.irreversible.is_some()
            || matches!(step.action, Action::Confirm(_))
    };
    match next {
        Next::Enter(_)
        | Next::Perform(_)
        | Next::ChooseTurn(_)
        | Next::Gate(GateContext {
            side: Side::Before, ..
        }) => next.at().filter(|at| changes(at.step)),
        _ => None,
    }
}

/// Makes the checks that bear on the steps that are left in `state`.
pub async fn make_if_due(run: &Run, root: &Scope<'_>, state: &RunState) -> Result<(), Halt> {
    let (due, next) = (run.freshness().recheck.get(), decide::next(root, state));
    let Some(at) = changing_step(&next).filter(|_| due != Recheck::NotDue) else {
        return Ok(());
    };
    let cluster_state = run.look().await?;
    let is_calm = is_calm(state, at, &cluster_state);
    if due == Recheck::DueOnceCalm && !is_calm {
        return Ok(());
    }
    let cluster_state = match is_calm {
        true => run.observer().complete(cluster_state).await,
        false => cluster_state,
    };
    let scope = decide::current_root(root, state);
    let Forecast {
        mut needs,
        cautions,
        ..
    } = run.with_context(Some(&cluster_state), |context| {
        Forecast::of_rest(
            &scope,
            &EvalContext {
                state: Some(state),
                ..*context
            },
            run.platform(),
        )
    });
    (needs.is_second_look, needs.is_midway) = (true, !is_calm);
    // Until a recovery has taken a member down, it gets the checks under which it was offered.
    if let Some(recovery) = state.recovery.as_ref().filter(|_| at.path.is_in_recovery()) {
        let mut disrupting = state.disrupted.iter().map(|(step, _)| step);
        needs.repairs = Some(recovery.failed.members());
        needs.is_midway = run.platform().manages_members()
            || state.has_in_flight_within(&recovery.path)
            || disrupting.any(|step| step.is_within(&recovery.path));
    }
    if needs.changes_something {
        if is_calm {
            let reachability = crate::preflight::reachability(run.observer().hosts(), &needs).await;
            let results =
                Vec::from_iter(Some(reachability).filter(|it| it.verdict != Verdict::Pass));
            checks::judge(run, results, &needs)?;
        }
        checks::check_cluster(run, &needs).await?;
        // What was staged before the run stood still may have been cleaned away since.
        if is_calm && needs.disrupts_members {
            checks::stage_in_time(run, root, &needs).await?;
        }
    }
    // A recovery asks before its first change, as a run does.
    for question in cautions.into_iter().filter(|_| at.path.is_in_recovery()) {
        run.consent(question).await?;
    }
    run.freshness().recheck.set(if is_calm {
        Recheck::NotDue
    } else {
        Recheck::DueOnceCalm
    });
    Ok(())
}

/// The turn or the `disrupts` block around the step, or else the step itself.
fn unit_of(at: &StepContext<'_>) -> StepPath {
    at.scope
        .admitted
        .as_ref()
        .map_or(&at.path, |(turn, _)| turn)
        .clone()
}

/// Whether what a check could find now is none of the run's own doing. A recovery was checked when
/// it was offered, and has come because of a fault.
fn is_calm(state: &RunState, at: &StepContext<'_>, cluster_state: &ClusterState) -> bool {
    let (unit, is_roll) = (
        unit_of(at),
        at.scope.admitted.is_none() && matches!(at.step.action, Action::Rolling(_)),
    );
    // These leave nodes drained or unready in between, which etcd's members do not show.
    let moves_nodes =
        (at.scope.runbook.all_steps().iter()).any(|it| matches!(it.action, Action::Platform(_)));
    let is_under_way = state.has_in_flight_within(&unit)
        || moves_nodes && !is_roll && state.has_commands_within(&unit);
    !at.path.is_in_recovery()
        && !at.step.starts_member()
        && !is_under_way
        && has_all_back(state, cluster_state)
}

fn has_all_back(state: &RunState, cluster_state: &ClusterState) -> bool {
    let is_restoring = state
        .bindings
        .values()
        .any(|it| it.restore.is_some() || it.has_inherited_alarm);
    let mut absent = cluster_state
        .members()
        .filter(|(_, member)| !member.is_serving());
    let was_taken_down = absent.any(|(etcd, member)| match state.bindings.get(etcd) {
        Some(binding) if binding.member(&member.host).phase != Default::default() => {
            binding.member(&member.host).phase.awaits_proof()
        }
        _ => state.has_disrupted(&member.host),
    });
    !is_restoring && !was_taken_down
}

/// The fresh snapshot is verified as the first one was.
fn trial_of(root: &Scope<'_>, step: &StepPath) -> Option<TrialRestore> {
    let mut steps = root
        .runbook
        .all_steps()
        .into_iter()
        .filter(|it| it.id.as_str() == step.id());
    steps.find_map(|step| match &step.action {
        Action::Etcd(etcd) if let EtcdOp::Snapshot { trial, .. } = etcd.op => Some(trial),
        _ => None,
    })
}

//! What comes before the first step of a sitting: reach the hosts, lock them, and look.

use std::time::Duration;

use indexmap::IndexMap;

use super::{Forecast, Pilot, decide, reopen};
use crate::actions::{Awaited, Halt, Question, Run, Scope, World, condition};
use crate::journal::{ConsentKind, Event};
use crate::model::text::{joined, list};
use crate::model::{
    Check, CheckResult, ClusterRecord, HostName, Obstacle, Picture, Reading, StepPath, Verdict,
};
use crate::preflight::{self, Install, Needs};
use crate::safety::{drift, quorum};
use crate::ssh::{Acquired, LockError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sitting {
    First,
    Resumed,
}

pub async fn connect(run: &Run, root: &Scope<'_>) -> Result<(), Halt> {
    let unreachable = run.fleet.connect().await;
    let under_way = run.recorder.state().under_way;
    let needs = forecast(run, root, None).needs;
    let mut reachability = preflight::reachability(&unreachable, &needs.hosts);
    // A resumed run is never blocked by the fault that it may have come to repair.
    // Where hosts get replaced, it may even find none.
    let may_find_none = run.platform.directory().is_some();
    if (under_way || root.runbook.is_repair())
        && (may_find_none || unreachable.len() < run.cluster.hosts.len())
    {
        reachability.verdict = reachability.verdict.min(Verdict::Warn);
    }
    judge(run, vec![reachability], &[])
}

/// The lock comes before the other checks, so that a second operator hears of the first and not
/// of the member that the first has just stopped.
pub async fn begin(
    run: &Run,
    root: &Scope<'_>,
    sitting: Sitting,
    pilot: &dyn Pilot,
) -> Result<(), Halt> {
    let (locked, ()) = tokio::join!(lock(run), run.observer.dial());
    locked?;
    let picture = first_look(run).await?;
    if sitting == Sitting::Resumed {
        resume(run, root, &picture, keeps_failure(run, root, pilot))?;
    }
    let picture = run.observer.complete(run.journal_changes(picture)?).await;
    if let Some(why) = run
        .orders
        .basis
        .as_ref()
        .and_then(|it| it.objection(&picture))
    {
        return Err(Halt::Refused(why));
    }
    let forecast = forecast(run, root, Some(&picture));
    let is_checked = !run.recorder.state().under_way && !root.runbook.is_repair();
    if is_checked {
        check_cluster(run, &forecast.needs).await?;
    }
    let reviewed = run
        .interrupt
        .run_until_cancelled(pilot.review(&forecast))
        .await;
    if !reviewed.ok_or(Halt::Interrupted)? {
        return Err(Halt::Waiting("the plan was not accepted".to_owned()));
    }
    for outage in forecast.outages {
        // A flag given now is journaled now, but one that is still owed holds up no repair.
        let owed_later = run.recorder.state().under_way && !run.orders.allow_outage;
        if !owed_later {
            run.consent(outage).await?;
        }
    }
    if is_checked {
        stage_in_time(run, &forecast.needs).await?;
    }
    Ok(())
}

fn forecast(run: &Run, root: &Scope<'_>, picture: Option<&Picture>) -> Forecast {
    run.with_world(picture, |world| {
        Forecast::of(
            root,
            &World {
                state: None,
                ..*world
            },
            &*run.platform,
        )
    })
}

async fn lock(run: &Run) -> Result<(), Halt> {
    run.look_at_anchor().await?;
    let mut reachable: Vec<HostName> = run.cluster.hosts.keys().cloned().collect();
    for (link, _) in run.fleet.connect().await {
        reachable.retain(|host| *host != link.host.name);
    }
    let acquired = run.lock.acquire(&reachable).await.map_err(|error| match error {
        LockError::Denied { .. } => Halt::Refused(error.to_string()),
        LockError::Ssh { .. } => Halt::Refused(format!(
            "the lock cannot be taken on {error}\n  next: make that directory writable, or set `ssh.state_dir`"
        )),
    })?;
    let voting = run.fleet.voting_hosts();
    let held = voting
        .iter()
        .filter(|host| acquired.hosts.contains(host))
        .count();
    let shortfall = (held < quorum::majority(voting.len())).then(|| {
        format!(
            "only {held} of {} hosts could be locked, so another operator may be at work on {}",
            voting.len(),
            list(&acquired.unreachable)
        )
    });
    let Acquired {
        hosts,
        unreachable,
        taken_over,
    } = acquired;
    let mut state_dirs = IndexMap::new();
    for host in &hosts {
        if let Ok(connection) = async { run.fleet.link(host)?.connection().await }.await {
            state_dirs.insert(host.clone(), connection.home.clone());
        }
    }
    run.record(Event::LockTaken {
        hosts,
        unreachable,
        taken_over,
        state_dirs,
    })?;
    run.take_anchor().await?;
    let Some(what) = shortfall.filter(|_| !run.anchored.get()) else {
        return Ok(());
    };
    // Asked anew in each sitting.
    let subject = run.recorder.state().last_seq.to_string();
    match run
        .consent(Question {
            kind: ConsentKind::Minority,
            subject,
            what,
            steps: Vec::new(),
        })
        .await
    {
        Err(Halt::Waiting(what)) => Err(Halt::Refused(what)),
        result => result,
    }
}

/// Gives a member that is slow to answer for the first time a moment more.
async fn first_look(run: &Run) -> Result<Picture, Halt> {
    let mut picture = run.recent.or(run.observer.look()).await;
    let slow = |picture: &Picture| {
        picture.members().any(|(_, member)| {
            matches!(
                member.reading,
                Reading::Silent {
                    obstacle: Obstacle::Busy,
                    ..
                }
            )
        })
    };
    if slow(&picture) {
        run.pause(
            &StepPath::default(),
            Duration::from_millis(500),
            "a member is slow to answer",
        )
        .await?;
        picture = run.observer.look().await;
    }
    Ok(picture)
}

/// Whoever comes to choose a recovery has not asked for the failed command to run again.
fn keeps_failure(run: &Run, root: &Scope<'_>, pilot: &dyn Pilot) -> bool {
    let (state, orders) = (run.recorder.state(), &run.orders);
    let decide::Next::Failed(failure) = decide::next(root, &state) else {
        return false;
    };
    let failed_recovery = state.recovery.as_ref().map(|recovery| &recovery.name);
    let chosen = match failed_recovery {
        Some(name) => {
            orders.drop_recovery
                || !orders.allow_recovery.is_empty() && !orders.allow_recovery.contains(name)
        }
        None => !orders.allow_recovery.is_empty(),
    };
    // Examining changes nothing, and may find that all is well by now.
    let only_examines = root.runbook.is_repair() && failed_recovery.is_none();
    !failure.handlers.is_empty() && !only_examines && (chosen || pilot.is_watching())
}

pub fn resume(
    run: &Run,
    root: &Scope<'_>,
    picture: &Picture,
    keeps_failure: bool,
) -> Result<(), Halt> {
    let mut state = run.recorder.state().clone();
    let (then, now) = (
        state.observed.clone().unwrap_or_default(),
        ClusterRecord::outline(picture),
    );
    state.reopen_failures(jiff::Timestamp::now());
    let next = decide::next(root, &state);
    let strangers = drift::other_clusters(&then, &now);
    // A restore, which is an outage, gives the cluster a new id on purpose.
    let by_manager =
        run.platform.deployment().is_some() && state.has_any_consent(ConsentKind::Outage);
    if !strangers.is_empty() && !by_manager && next.at().is_none_or(|at| at.scope.outage.is_none())
    {
        let fix = "check that the hosts' names lead where they did; if the cluster was restored, pass --waive same-cluster";
        let result = CheckResult {
            check: Check::SameCluster,
            verdict: Verdict::Block,
            evidence: joined(strangers, "; "),
            fix: Some(fix.to_owned()),
        };
        judge(run, vec![result], &[])?;
    }
    run.record(Event::RunResumed {
        operator: run.orders.operator.clone(),
        changes: drift::changes(&then, &now),
        reopened: match keeps_failure {
            true => Vec::new(),
            false => reopen::reopened(&next, root, &state, picture),
        },
        keeps_failure,
    })
}

/// A fault must last a moment to count, or an election would refuse a run.
pub async fn check_cluster(run: &Run, needs: &Needs) -> Result<(), Halt> {
    let mut picture = run.look().await?;
    if preflight::passing_fault(needs, &picture).is_some() {
        let _ = run
            .try_until(&StepPath::default(), condition::PATIENCE, async || {
                picture = run.look().await?;
                Ok(Awaited::unless(preflight::passing_fault(needs, &picture)))
            })
            .await?;
    }
    let checks = preflight::cluster_checks(needs, &picture, &run.fleet, &run.observer);
    let results = run.interrupt.run_until_cancelled(checks).await;
    judge(
        run,
        results.ok_or(Halt::Interrupted)?,
        &needs.indispensable(),
    )
}

/// A runbook that stops a member before it has staged the release would find out too late that
/// the release cannot be had. This downloads, so it waits until the plan has been accepted.
async fn stage_in_time(run: &Run, needs: &Needs) -> Result<(), Halt> {
    let is_due = |install: &Install| install.stage.is_some() && !install.staged_in_time;
    if !needs.installs.iter().any(is_due) {
        return Ok(());
    }
    let note = "staging the release, since no step does before a member stops";
    run.note(&StepPath::default(), note.to_owned())?;
    run.recorder.sync()?;
    let staging = preflight::stage(
        &needs.installs,
        is_due,
        (&run.fleet, &*run.platform),
        &run.masker,
    );
    let result = run.interrupt.run_until_cancelled(staging).await;
    judge(run, vec![result.ok_or(Halt::Interrupted)?], &[])
}

fn judge(run: &Run, mut results: Vec<CheckResult>, required: &[Check]) -> Result<(), Halt> {
    preflight::judge(&mut results, required, &run.orders.waive, &run.masker);
    let refusal = preflight::refusal(&results);
    if !results.is_empty() {
        run.record(Event::Checked { results })?;
    }
    refusal.map_or(Ok(()), |refusal| Err(Halt::Refused(refusal)))
}

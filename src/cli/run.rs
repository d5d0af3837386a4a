//! `run`, `recover` and `resume`.

use std::path::Path;

use super::args::{RecoverArgs, ResumeArgs, RunArgs, SittingArgs};
use super::face::Onlooker;
use super::load::{self, Procedure};
use super::saved_plan::SavedPlan;
use super::sitting::{self, Preparations};
use crate::frontend::exit::Failure;
use crate::frontend::output::tell;
use crate::journal::{Event, Header, Outcome, Recorder, Store};
use crate::library;
use crate::model::{Masker, RunId};

pub async fn run(args: RunArgs, plan: Option<&Path>) -> Result<(), Failure> {
    let procedure = Procedure::read(&args).await?;
    let plan = plan
        .map(|path| SavedPlan::read(path, &procedure))
        .transpose()?;
    begin(&procedure, &args.sitting, plan, None).await
}

pub async fn begin(
    procedure: &Procedure,
    args: &SittingArgs,
    plan: Option<SavedPlan>,
    onlooker: Option<Onlooker<'_>>,
) -> Result<(), Failure> {
    let mut preparations = Preparations::new(procedure, args)?;
    preparations.orders.basis = plan.as_ref().map(|it| it.cluster.clone());
    let working_dir = onlooker
        .as_ref()
        .map_or_else(std::env::current_dir, |it| Ok(it.working_dir.to_owned()));
    preparations.onlooker = onlooker;
    let Procedure {
        runbook,
        used,
        inputs,
        site,
        masker,
        ..
    } = procedure;
    let stamp = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    let header = Header {
        format: Header::FORMAT,
        rollwright: env!("CARGO_PKG_VERSION").to_owned(),
        run: RunId::new(format!("{stamp}-{:06x}", fastrand::u32(..1 << 24))),
        operator: sitting::operator(),
        runbook_name: runbook.name.clone(),
        cluster_name: site.cluster.name.clone(),
        inputs: inputs.values.clone(),
        working_dir: working_dir.unwrap_or_default(),
        snapshot_dir: args
            .snapshot_dir
            .is_some()
            .then(|| preparations.orders.snapshot_dir.clone()),
        cluster_dir: site.directory.clone(),
        runbook: runbook.source.clone(),
        used: used.clone(),
        cluster: site.source.clone(),
        libraries: procedure.libraries.clone(),
        plan: plan.map(|it| serde_json::json!(it)),
    };
    let store = load::store(&args.state)?;
    if runbook.is_repair() {
        close_idle_repairs(&store, &header);
    }
    let (dir, first) = store.create(header)?;
    let recorder = Recorder::open(dir, masker.clone())?;
    preparations.sit(procedure, recorder, Some(first)).await
}

pub async fn recover(RecoverArgs { cluster, sitting }: RecoverArgs) -> Result<(), Failure> {
    let runbook = library::RECOVER.to_owned();
    run(
        RunArgs {
            runbook,
            cluster,
            sitting,
        },
        None,
    )
    .await
}

/// People call `recover` to see the options, and again to take one. The earlier calls have changed
/// nothing, and would only stand in the way of a bare `resume`.
fn close_idle_repairs(store: &Store, successor: &Header) {
    for dir in store.runs().into_iter().filter(|dir| !dir.is_live()) {
        let is_idle = dir.read().is_ok_and(|state| {
            let header = &state.header;
            state.is_resumable()
                && state.recoveries_started == 0
                && state.steps.values().all(|step| !step.is_settled())
                && state.stopped.is_some()
                && (&header.runbook.text, &header.cluster.text)
                    == (&successor.runbook.text, &successor.cluster.text)
        });
        if is_idle && let Ok(recorder) = Recorder::open(dir, Masker::default()) {
            let message = format!("superseded by run {}", successor.run);
            let stopped = Event::abandoned(message);
            let _ = recorder.record(stopped);
        }
    }
}

pub async fn resume(mut args: ResumeArgs) -> Result<(), Failure> {
    let dir = load::store(&args.sitting.state)?.choose(args.run.as_deref())?;
    let state = dir.read()?;
    match &state.stopped {
        Some((Outcome::Succeeded, _)) => {
            tell(
                "note",
                &format!(
                    "run {} has already succeeded; nothing is left to do",
                    state.header.run
                ),
            );
            return Ok(());
        }
        Some((outcome, _)) if !state.is_resumable() => {
            return Err(Failure::bad_input(format!(
                "run {} was {outcome} and is closed; start a new one",
                state.header.run
            )));
        }
        _ => {}
    }
    // On a colleague's machine, their own directory has to stand in.
    let began_with = state
        .header
        .snapshot_dir
        .clone()
        .filter(|dir| dir.parent().is_some_and(|parent| parent.is_dir()));
    args.sitting.snapshot_dir = args.sitting.snapshot_dir.or(began_with);
    let procedure =
        Procedure::of_run(&state.header, args.cluster.as_deref(), &args.sitting).await?;
    for (flag, names) in [("--it-ran", &args.it_ran), ("--run-again", &args.run_again)] {
        for name in names {
            load::check_step(
                &procedure.runbook,
                flag,
                name.split('@').next().unwrap_or(name),
            )?;
        }
    }
    let mut preparations = Preparations::new(&procedure, &args.sitting)?;
    (preparations.orders.it_ran, preparations.orders.run_again) = (args.it_ran, args.run_again);
    // Until a step has begun, the plan is all that has been approved.
    if let Some(basis) = state.header.plan.clone().filter(|_| !state.under_way) {
        let unusable =
            |error| Failure::bad_input(format!("the run's saved plan cannot be read: {error}"));
        let plan: SavedPlan = serde_json::from_value(basis).map_err(unusable)?;
        preparations.orders.basis = Some(plan.held_against(&procedure)?.cluster);
    }
    preparations.orders.drop_recovery = args.drop_recovery;
    preparations.own_cluster_file = args.cluster;
    let recorder = Recorder::open(dir, procedure.masker.clone())?;
    preparations.sit(&procedure, recorder, None).await
}

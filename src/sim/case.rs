//! One simulated case: a workload, a cluster, an operator and the faults, all from one seed.

use std::fmt;
use std::time::Duration;

use futures_util::future::pending;
use tokio::time::{sleep, timeout};

use super::faults::{Fault, FaultKind, Planned, When};
use super::invocation::{RunHandle, Simulation, simulate};
use super::machine::Tail;
use super::operator::Habits;
use super::promises::{Breach, Promise};
use super::workloads::{SECRET, Workload};
use super::world::{Site, Size};
use crate::engine::{Ending, Forecast, Prospect};
use crate::journal::{ConsentKind, Outcome};

const LONGEST_CASE: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub workload: Workload,
    pub size: Size,
    pub habits: Habits,
    pub faults: Vec<Planned>,
}

pub struct Report {
    pub outcome: Option<Outcome>,
    pub breaches: Vec<Breach>,
    pub recoveries: Vec<String>,
    pub struck: Vec<FaultKind>,
    pub records: usize,
    pub has_started_anew: bool,
    /// The first operator's, with the working directory's name taken out.
    pub journal: String,
    /// The records of every run, the second operator's too.
    records_of_all: String,
    pub trace: Vec<(Duration, String)>,
}

impl Case {
    pub fn calm(workload: &Workload, size: Size) -> Self {
        Self {
            seed: 0,
            workload: workload.clone(),
            size,
            habits: Habits::PLAIN,
            faults: Vec::new(),
        }
    }

    /// `records` tells how many records a calm case writes, so that the faults fall within the run.
    pub fn of_seed(
        seed: u64,
        workloads: &[Workload],
        records: impl Fn(&Workload, Size) -> usize,
    ) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let workload = &workloads[rng.usize(..workloads.len())];
        let size = rng
            .choice(workload.sizes())
            .expect("every workload fits some size");
        let (records, mut faults) = (records(workload, size), Vec::new());
        let mut moment = When::BeforeTheRun;
        for _ in 0..rng.usize(1..=4) {
            let delay =
                Duration::from_millis([0, 0, 30, 400, 4000][rng.usize(..5)] * rng.u64(1..20) / 10);
            // Faults that come together find more than faults that are far apart.
            moment = match (rng.u8(..10), moment) {
                (0, _) => When::BeforeTheRun,
                (1 | 2, _) => When::WhileItStandsStill,
                (3..6, When::AfterRecord(number, _)) => {
                    When::AfterRecord(number + rng.usize(..6), delay)
                }
                _ => When::AfterRecord(rng.usize(1..=records), delay),
            };
            faults.push(Planned {
                when: moment,
                fault: Fault::random(&mut rng, size),
            });
        }
        if faults.iter().any(|it| it.when == When::WhileItStandsStill) {
            let fault = if rng.bool() {
                Fault::Kill(Tail::Lost)
            } else {
                Fault::Interrupt
            };
            faults.push(Planned {
                when: When::AfterRecord(rng.usize(1..=records), Duration::ZERO),
                fault,
            });
        }
        Self {
            seed,
            workload: workload.clone(),
            size,
            habits: Habits::random(&mut rng),
            faults,
        }
    }

    pub fn run(&self) -> Report {
        simulate(
            self.size,
            self.workload.release,
            self.seed,
            async |simulation| {
                let victim = Site::Production
                    .host(self.size.members().min(3) - 1)
                    .seat(0);
                for cause in &self.workload.causes {
                    cause
                        .inflict(&simulation.world, victim, simulation.directory())
                        .await;
                }
                let mut run = simulation.prepare(self.workload.runbook, &self.workload.inputs);
                simulation.world.get().faults.clone_from(&self.faults);
                simulation
                    .world
                    .get()
                    .strike_due(|when| when == When::BeforeTheRun);
                sleep(super::causes::SETTLE_TIME).await;
                let plan = match self.faults.is_empty() {
                    true => Some(simulation.plan(&run).await),
                    false => None,
                };
                let operators = async {
                    tokio::select! {
                        biased;
                        ending = simulation.see_through(&mut run, self) => ending,
                        never = async { simulation.rival().await; pending().await } => never,
                    }
                };
                let ending = timeout(LONGEST_CASE, Box::pin(operators)).await;
                let objection = match &ending {
                    Ok(ending) => self.objection_to_ending(ending.as_ref()),
                    Err(_) => Some("the run never stops".to_owned()),
                };
                let ending = ending.ok().flatten();
                let disagreement = plan
                    .zip(ending.as_ref())
                    .and_then(|(plan, ending)| disagreement(simulation, &run, &plan, ending));
                let mut world = simulation.world.get();
                objection
                    .into_iter()
                    .for_each(|what| world.breach(Promise::EndsProperly, what));
                disagreement
                    .into_iter()
                    .for_each(|what| world.breach(Promise::FollowsItsPlan, what));
                let journal = String::from_utf8_lossy(&world.journals[run.journal].bytes)
                    .replace(&*simulation.directory().to_string_lossy(), ".");
                let mut files = walkdir::WalkDir::new(simulation.directory())
                    .into_iter()
                    .flatten();
                let holds_secret = |file: walkdir::DirEntry| {
                    std::fs::read_to_string(file.path()).is_ok_and(|it| it.contains(SECRET))
                };
                if self.workload.inputs["token"] == SECRET
                    && (journal.contains(SECRET) || files.any(holds_secret))
                {
                    world.breach(
                        Promise::KeepsSecrets,
                        "the secret is in the run's directory".to_owned(),
                    );
                }
                Report {
                    outcome: ending.map(|it| it.outcome),
                    breaches: std::mem::take(&mut world.evidence.breaches),
                    recoveries: world.journals[run.journal].ledger.recoveries.clone(),
                    struck: world.struck.clone(),
                    records: world.records,
                    has_started_anew: world.has_started_anew,
                    journal,
                    records_of_all: world
                        .journals
                        .iter()
                        .map(|it| String::from_utf8_lossy(&it.bytes))
                        .collect(),
                    trace: std::mem::take(&mut world.trace),
                }
            },
        )
    }

    fn objection_to_ending(&self, ending: Option<&Ending>) -> Option<String> {
        let (outcome, expected) = (ending.map(|it| it.outcome), self.workload.outcome);
        let is_proper = match outcome {
            _ if self.faults.is_empty() => outcome == Some(expected),
            // A kill may come after the journal has been closed.
            None => true,
            Some(Outcome::Succeeded | Outcome::Recovered) => true,
            Some(_) => {
                !self.workload.can_finish()
                    || self
                        .faults
                        .iter()
                        .any(|it| !self.workload.outlasts(it.fault))
            }
        };
        (!is_proper).then(|| {
            format!(
                "the run ends as {outcome:?}, not {expected}: {}",
                ending.map_or("", |it| &it.message)
            )
        })
    }
}

/// It tells where the run has done something else than its plan had said.
fn disagreement(
    simulation: &Simulation,
    run: &RunHandle,
    plan: &Forecast,
    ending: &Ending,
) -> Option<String> {
    let world = simulation.world.get();
    let ledger = &world.journals[run.journal].ledger;
    let done = Vec::from_iter(ledger.starts.iter().filter(|it| !it.step.is_in_recovery()));
    let planned = plan
        .steps
        .iter()
        .filter(|it| it.prospect != Prospect::Skipped);
    let commands = Vec::from_iter(
        planned
            .clone()
            .flat_map(|step| step.commands.iter().map(move |it| (step, it))),
    );
    for start in &done {
        let is_it =
            |(step, command): &&(&crate::engine::Planned, &crate::engine::PlannedCommand)| {
                step.step.in_runbook() == start.step.in_runbook() && command.task == start.task
            };
        let is_same_text = |(_, it): &(_, &crate::engine::PlannedCommand)| {
            it.command.trim() == start.command
                || it.command.contains("{{")
                || start.command.contains("20270115-")
        };
        if !commands.iter().filter(is_it).any(is_same_text) {
            return Some(format!(
                "the plan lacks `{}` of `{}` on {}",
                start.command, start.step, start.task
            ));
        }
    }
    if ending.outcome != Outcome::Succeeded || !ledger.recoveries.is_empty() {
        return None;
    }
    let runs_on_hosts = |step: &crate::engine::Planned| {
        let mut conditional = planned
            .clone()
            .filter(|it| it.prospect == Prospect::Depends);
        !conditional.any(|it| step.step.is_within(&it.step))
            && step.action.starts_with(['s', 'm'])
            && step.step.id() != "rehearse"
    };
    let is_done = |(step, command): &&(&crate::engine::Planned, &crate::engine::PlannedCommand)| {
        done.iter()
            .any(|it| it.step.in_runbook() == step.step.in_runbook() && it.task == command.task)
    };
    if let Some((step, command)) = commands
        .iter()
        .filter(|(step, _)| runs_on_hosts(step))
        .find(|it| !is_done(it))
    {
        return Some(format!(
            "the run has left out `{}` on {}",
            step.step, command.task
        ));
    }
    if let Some(refusal) = planned
        .clone()
        .find_map(|it| it.refusal.as_ref().or(it.failure.as_ref()))
    {
        return Some(format!(
            "the plan foresaw a refusal that has not come: {refusal}"
        ));
    }
    let was_asked = ledger
        .consents
        .iter()
        .any(|(kind, _)| *kind == ConsentKind::PointOfNoReturn);
    let is_planned = planned.clone().any(|it| it.point_of_no_return.is_some());
    (was_asked != is_planned).then(|| format!("the point of no return is in the plan: {is_planned}; the run has asked for it: {was_asked}"))
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = Vec::from_iter(self.faults.iter().map(|it| FaultKind::from(it.fault)));
        write!(
            f,
            "seed {}: {} on {}x{} with {kinds:?}",
            self.seed,
            self.workload.name,
            self.size.members(),
            self.size.etcds
        )
    }
}

impl Report {
    /// The journal and what has really happened, in the order of time.
    pub fn story(&self) -> String {
        let record = |line: &str| {
            let record: serde_json::Value = serde_json::from_str(line).ok()?;
            let at: jiff::Timestamp = record["at"].as_str()?.parse().ok()?;
            let rest = line.split_once("\"event\":")?.1;
            Some((
                at.duration_since(super::world::EPOCH).unsigned_abs(),
                format!("    {}", &rest[..rest.floor_char_boundary(500)]),
            ))
        };
        let mut lines = Vec::from_iter(
            self.records_of_all
                .lines()
                .filter_map(record)
                .chain(self.trace.clone()),
        );
        lines.sort_by_key(|(at, _)| *at);
        lines
            .iter()
            .map(|(at, line)| format!("{:9.3} {line}\n", at.as_secs_f64()))
            .collect()
    }
}

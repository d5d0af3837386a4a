//! The bundled scenario files, which `rollwright test` runs on the lab, hold on the simulator too.

use std::path::Path;

use serde_json::json;

use super::{assert_none, side_by_side};
use crate::engine::Unattended;
use crate::frontend::exit::Exit;
use crate::journal::Outcome;
use crate::report::Transcript;
use crate::run::RunOptions;
use crate::scenario::{Fault, FaultAction, LabKind, Scenario, Scenarios};
use crate::sim::causes::Cause;
use crate::sim::invocation::{Arguments, Simulation, simulate};
use crate::sim::operator::Terminal;
use crate::sim::world::{HOST_NAMES, Site, Size};
use crate::syntax::Source;

fn bundled() -> Vec<Scenarios> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("runbooks");
    let mut paths = Vec::from_iter(
        directory
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path())
            .filter(|it| crate::library::is_scenario(it)),
    );
    // Their faults depend on a release's flags, which the model lacks. Workloads cover those recoveries.
    paths.retain(|it| !it.to_string_lossy().ends_with(".current.test.yaml"));
    paths.sort();
    let mut files = Vec::from_iter(
        paths
            .iter()
            .map(|it| Scenarios::parse(&Source::read(it).unwrap()).unwrap()),
    );
    files
        .iter_mut()
        .for_each(|file| file.all.retain(|it| it.lab == LabKind::Loopback));
    files
}

/// The simulator has no shell, so it knows a `local` fault by what that asks of the lab.
fn cause_of(fault: &Fault) -> Option<Cause> {
    assert!(
        fault.before.is_none(),
        "the simulator inflicts a scenario's faults before the run"
    );
    match &fault.action {
        FaultAction::Cause(words) => Some(words[0].parse().unwrap()),
        FaultAction::Local(text) if text.contains("--no-etcd") => Some(Cause::NoStartAtBoot),
        FaultAction::Local(text) if text.contains("lab boot") => None,
        FaultAction::Local(text) if text.contains("member-add") => Some(Cause::LearnerLeftBehind),
        FaultAction::Local(text) if text.contains("lab halt") => Some(Cause::HostLost),
        FaultAction::Ssh(text) if text.contains("member update") => Some(Cause::WrongPeerUrl),
        // The simulator's client writes all the time.
        FaultAction::Ssh(text) if text.contains("put key value") => None,
        FaultAction::Local(text) if text.contains("openssl req") => Some(Cause::NewCa),
        _ => panic!("the simulator does not know this fault"),
    }
}

async fn objections(simulation: &Simulation, runbook: &str, scenario: &Scenario) -> Vec<String> {
    let Scenario {
        faults,
        answers,
        expect,
        inputs,
        ..
    } = scenario;
    for fault in faults {
        let named = HOST_NAMES
            .iter()
            .position(|it| Some(*it) == fault.host.as_deref());
        let victim = Site::Production
            .host(named.unwrap_or(simulation.cluster.control_plane().len() - 1))
            .seat(0);
        if let Some(cause) = cause_of(fault) {
            cause
                .inflict(&simulation.world, victim, simulation.directory())
                .await;
        }
    }
    let transcript = Transcript::default();
    let invoke = async |runbook: &str, inputs, options| {
        let listener = Some(Box::new(transcript.clone()) as _);
        let arguments = Arguments {
            options,
            take_over: false,
            operator: Terminal::nobody(),
            run_control: &Unattended,
            listener,
        };
        simulation
            .invoke(&simulation.prepare(runbook, inputs), arguments)
            .await
            .expect("nothing kills it")
    };
    let options = RunOptions {
        yes: answers.accept_all,
        accept: answers.accept.clone(),
        allow_outage: answers.allow_outage,
        allow_recovery: answers
            .recoveries
            .iter()
            .map(|it| it.name.clone())
            .collect(),
        waive: answers.waive.clone(),
        cluster_confirmed: true,
        ..RunOptions::default()
    };
    let ending = invoke(runbook, inputs, options).await;
    let seen = transcript.0.take();
    let mut objections =
        expect.objections(Exit::from(ending.outcome) as u32, &seen.begun, &seen.words);
    let none = json!({});
    for until in &expect.state {
        let runbook = json!({"schema": 1, "name": "state", "steps": [{"id": "state", "wait": {"until": until}, "timeout": "30s"}]});
        let state = invoke(&runbook.to_string(), &none, RunOptions::default()).await;
        objections.extend((state.outcome != Outcome::Succeeded).then_some(state.message));
    }
    objections.extend(
        simulation
            .world
            .get()
            .evidence
            .breaches
            .iter()
            .map(|it| it.what.clone()),
    );
    objections.extend((!objections.is_empty()).then_some(ending.message));
    objections
}

#[test]
fn every_scenario_for_the_loopback_lab_holds() {
    let counts = Vec::from_iter(bundled().iter().map(|it| it.all.len()));
    let places = Vec::from_iter(
        counts
            .iter()
            .enumerate()
            .flat_map(|(file, count)| (0..*count).map(move |it| (file, it))),
    );
    assert!(!places.is_empty());
    assert_none(side_by_side(places.len(), |number| {
        let (file, index) = places[number];
        let file = bundled().swap_remove(file);
        let scenario = &file.all[index];
        let option = |name| {
            scenario
                .options
                .iter()
                .skip_while(|it| *it != name)
                .nth(1)
                .map(String::as_str)
        };
        let size = Size::of(option("--hosts").map_or(3, |it| it.parse().unwrap()), 1)
            .with_spares(option("--spares").map_or(0, |it| it.parse().unwrap()));
        let objections = simulate(
            size,
            option("--version").unwrap_or("3.4.13"),
            0,
            async |simulation| objections(simulation, &file.runbook, scenario).await,
        );
        (!objections.is_empty())
            .then(|| format!("{}: {}: {objections:?}", file.runbook, scenario.name))
    }));
}

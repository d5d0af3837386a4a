//! One scenario: an ordinary run, with a `RunControl` that inflicts the faults as their steps come up.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::json;

use crate::cli::args::{InvocationArgs, RunArgs, StateDir};
use crate::cli::frontend::ScenarioHooks;
use crate::cli::library::LibraryArgs;
use crate::cli::load::BoundRunbook;
use crate::cli::run;
use crate::engine::{OperatorChoice, RunControl};
use crate::frontend::exit::{Exit, Failure};
use crate::lab::ScenarioLab;
use crate::model::{ErrorKind, StepPath};
use crate::report::Transcript;
use crate::report::junit::Verdict;
use crate::scenario::{Fault, LabKind, Named, Scenario};

/// The verdict, and all that was said on the way.
pub async fn attempt(
    runbook: &str,
    scenario: &Scenario,
    libraries: &LibraryArgs,
) -> (Verdict, String) {
    let stage = match ScenarioLab::up(scenario).await {
        Ok(stage) => stage,
        Err(verdict) => return (verdict, String::new()),
    };
    let trial = Trial {
        stage: &stage,
        scenario,
        libraries,
        pending: RefCell::new(scenario.faults.iter().collect()),
        mishap: RefCell::default(),
        transcript: Transcript::default(),
    };
    let mut objections = trial.judge(runbook).await.unwrap_or_else(|why| vec![why]);
    let words = trial.transcript.0.take().words;
    objections.extend(stage.down().await.err());
    match objections.is_empty() {
        true => (Verdict::Passed, words),
        false => (
            Verdict::Failed(ErrorKind::Condition.error(objections.join("\n"))),
            words,
        ),
    }
}

async fn read(args: &RunArgs) -> Result<BoundRunbook, String> {
    BoundRunbook::read(args)
        .await
        .map_err(|errors| errors.render(false))
}

struct Trial<'a> {
    stage: &'a ScenarioLab,
    scenario: &'a Scenario,
    libraries: &'a LibraryArgs,
    pending: RefCell<Vec<&'a Fault>>,
    /// Why a fault could not be inflicted.
    mishap: RefCell<Option<String>>,
    transcript: Transcript,
}

impl Trial<'_> {
    async fn judge(&self, runbook: &str) -> Result<Vec<String>, String> {
        let Scenario {
            inputs,
            answers,
            expect,
            ..
        } = self.scenario;
        let invocation = InvocationArgs {
            values: vec![self.write("inputs.yaml", &inputs.to_string())?],
            yes: answers.accept_all,
            accept: answers.accept.clone(),
            allow_outage: answers.allow_outage,
            allow_recovery: answers
                .recoveries
                .iter()
                .map(|it| it.name.clone())
                .collect(),
            waive: answers.waive.clone(),
            ..self.invocation()
        };
        let mut args = self.arguments(runbook, invocation);
        if self.scenario.lab == LabKind::Loopback {
            let bound = read(&args).await?;
            crate::lab::refuse_to_harm_this_machine(
                self.scenario,
                &bound.runbook,
                &bound.forecast(None).steps,
            )?;
        }
        // Under kops, a fault may change which hosts there are.
        self.inflict(None).await?;
        let bound = read(&args).await?;
        let is_host = |name: &&str| {
            bound
                .loaded
                .cluster
                .hosts
                .keys()
                .any(|it| it.as_str() == *name)
        };
        if let Some(host) = expect
            .never
            .iter()
            .flat_map(Named::hosts)
            .find(|it| !is_host(it))
        {
            return Err(format!(
                "`never` names the host `{host}`, which the lab lacks"
            ));
        }
        args.invocation.confirm_cluster = Some(bound.loaded.cluster.name.clone());
        let exit = self.invoke(&bound, &args).await?;
        if let Some(mishap) = self.mishap.take() {
            return Err(mishap);
        }
        let mut objections = {
            let seen = self.transcript.0.borrow();
            expect.objections(exit as u32, &seen.begun, &seen.words)
        };
        let unreached = self
            .pending
            .take()
            .into_iter()
            .flat_map(|fault| &fault.before);
        objections.extend(unreached.map(|step| {
            format!(
                "the run never came to `{}`, which has a fault before it",
                step.name
            )
        }));
        objections.extend(self.end_state().await?);
        Ok(objections)
    }

    /// It is asked by a run of its own.
    async fn end_state(&self) -> Result<Option<String>, String> {
        let conditions = self.scenario.expect.state.iter().enumerate();
        let steps = conditions.map(|(index, condition)| {
            let mut until = condition.clone();
            if let Some(command) = condition["local"].as_str() {
                until["local"] = format!("{}\n{command}", self.stage.prelude()).into();
            }
            json!({"id": format!("state-{}", index + 1), "wait": {"until": until}, "timeout": "30s"})
        });
        let steps: Vec<_> = steps.collect();
        if steps.is_empty() {
            return Ok(None);
        }
        let file = self.write(
            "state.yaml",
            &format!(
                "{:#}",
                json!({"schema": 1, "name": "state", "steps": steps})
            ),
        )?;
        let args = self.arguments(&file.to_string_lossy(), self.invocation());
        let exit = self.invoke(&read(&args).await?, &args).await?;
        Ok((exit != Exit::Done).then(|| {
            format!(
                "the end state is another: {}",
                self.transcript.0.borrow().last_word
            )
        }))
    }

    fn invocation(&self) -> InvocationArgs {
        let scratch = self.stage.directory();
        InvocationArgs {
            headless: true,
            state: StateDir {
                state_dir: Some(scratch.join("state")),
            },
            snapshot_dir: Some(scratch.join("snapshots")),
            libraries: self.libraries.clone(),
            ..InvocationArgs::default()
        }
    }

    /// The run works in the scratch directory, from where a relative path would lead astray.
    fn arguments(&self, runbook: &str, invocation: InvocationArgs) -> RunArgs {
        let path = Path::new(runbook)
            .canonicalize()
            .ok()
            .filter(|it| it.is_file());
        RunArgs {
            runbook: path.map_or(runbook.to_owned(), |it| it.display().to_string()),
            cluster: self.stage.cluster_file(),
            invocation,
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        let path = self.stage.directory().join(name);
        std::fs::write(&path, text)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(path)
    }

    async fn invoke(&self, bound: &BoundRunbook, args: &RunArgs) -> Result<Exit, String> {
        let hooks = ScenarioHooks {
            listener: Box::new(self.transcript.clone()),
            run_control: self,
            working_dir: self.stage.directory(),
        };
        match run::begin(bound, &args.invocation, None, Some(hooks)).await {
            Ok(()) => Ok(Exit::Done),
            Err(Failure::Files(errors)) => Err(errors.render(false)),
            Err(Failure::Message(Exit::BadInput, why)) => Err(why),
            Err(Failure::Message(exit, _) | Failure::Silent(exit)) => Ok(exit),
        }
    }

    /// Each fault strikes once. `None` is before the run.
    async fn inflict(&self, step: Option<&StepPath>) -> Result<(), String> {
        let is_due = |fault: &mut &Fault| match (&fault.before, step) {
            (Some(named), Some(step)) => named.means(step),
            (before, _) => before.is_none(),
        };
        let due: Vec<_> = self.pending.borrow_mut().extract_if(.., is_due).collect();
        for fault in due {
            self.stage.inflict(fault).await?;
        }
        Ok(())
    }
}

impl RunControl for Trial<'_> {
    fn before_step<'a>(&'a self, step: &'a StepPath) -> LocalBoxFuture<'a, OperatorChoice> {
        async move {
            match self.inflict(Some(step)).await {
                Ok(()) => OperatorChoice::Go,
                Err(why) => {
                    self.mishap.replace(Some(why));
                    OperatorChoice::Stop
                }
            }
        }
        .boxed_local()
    }
}

//! Diagnoses that nobody has asked for, and that no recovery follows.

use std::time::Duration;

use tokio::time::sleep;

use crate::journal::Event;
use crate::model::{Diagnosis, StepPath};
use crate::run::{Halt, Run};

/// A wait is diagnosed after this long, and again at this interval.
const DIAGNOSE_AFTER: Duration = Duration::from_secs(20);

pub fn record_diagnosis(run: &Run, step: &StepPath, diagnosis: Diagnosis) -> Result<(), Halt> {
    // What is over would only stand between the operator and the cause.
    let diagnosis = Diagnosis {
        healed: Vec::new(),
        ..diagnosis
    };
    run.record(Event::Diagnosed {
        step: step.clone(),
        diagnosis,
    })
}

/// For a step that could not go ahead, and so has no failure to recover from.
pub async fn report_cause(run: &Run, step: &StepPath) -> Result<(), Halt> {
    match run.interrupt().run_until_cancelled(run.examine(None)).await {
        Some(examination) => record_diagnosis(run, step, examination?.diagnosis),
        None => Ok(()),
    }
}

/// Does `work`, and meanwhile says why a wait in it drags on.
pub async fn report_while_waiting(
    run: &Run,
    step: &StepPath,
    work: impl Future<Output = Result<(), Halt>>,
) -> Result<(), Halt> {
    let watch = async {
        let mut reported = Vec::new();
        loop {
            sleep(DIAGNOSE_AFTER).await;
            let waits = run.has_waited_within(DIAGNOSE_AFTER / 2);
            if !waits
                || run
                    .observer()
                    .look()
                    .await
                    .members()
                    .all(|(_, member)| member.problem().is_none())
            {
                continue;
            }
            let mut diagnosis = run.examine(None).await?.diagnosis;
            // The run may have stopped it itself, and the wait says so anyway.
            diagnosis
                .findings
                .retain(|finding| finding.cause.as_str() != "member-down");
            let causes = diagnosis
                .findings
                .iter()
                .map(|f| (f.cause.clone(), f.host.clone()));
            let causes: Vec<_> = causes.collect();
            if !causes.is_empty() && causes != reported {
                record_diagnosis(run, step, diagnosis)?;
            }
            reported = causes;
        }
    };
    tokio::select! {
        biased;
        result = work => result,
        result = watch => result,
    }
}

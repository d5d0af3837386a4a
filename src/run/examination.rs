//! The diagnosis, as a run asks for it.

use super::context::Run;
use super::halt::Halt;
use crate::diagnosis::{Origin, ScannedLog};
use crate::journal::job_id;
use crate::model::{StepPath, Stream};
use crate::observe::{self, Examination, LOG_LINES};

impl Run {
    /// What the `failed` step's commands printed is judged beside the members' logs.
    pub async fn examine(&self, failed: Option<&StepPath>) -> Result<Examination, Halt> {
        let printed = failed.map(|step| self.output_of_failures(step));
        // After a repair of etcd, the API servers take their time, and that is no fault of the members.
        let planes = match failed.is_some_and(|step| !step.is_in_recovery())
            && self.freshness.control_plane.borrow().has_seen_any()
        {
            true => self.observer.control_planes(LOG_LINES).await,
            false => Vec::new(),
        };
        let printed = printed.unwrap_or_default();
        let mut examination =
            observe::examine(&self.observer, &self.catalogue, printed, &planes).await;
        examination.cluster_state = self.journal_changes(examination.cluster_state)?;
        Ok(examination)
    }

    fn output_of_failures(&self, step: &StepPath) -> Vec<ScannedLog> {
        let (state, dir) = (self.recorder.state(), self.recorder.dir());
        let results = state
            .steps
            .get(step)
            .into_iter()
            .flat_map(|record| record.results());
        // A command that exited 0 has not said what went wrong.
        let failures =
            results.filter(|(_, result)| result.error.is_some() && result.exit != Some(0));
        let scan = |(task, _)| {
            let job = job_id(step, task, state.starts(step, task));
            let lines =
                [Stream::Stdout, Stream::Stderr].map(|stream| dir.output_tail(&job, stream));
            let text = Some(lines.concat().join("\n")).filter(|text| !text.trim().is_empty())?;
            let origin = Origin {
                name: format!("the output of {step} ({task})"),
                host: task.host.clone(),
                etcd: None,
            };
            Some(ScannedLog::of_text(
                &self.catalogue,
                origin,
                text.as_bytes(),
            ))
        };
        failures.filter_map(scan).collect()
    }
}

//! How the engine has a platform's own steps carried out and forecast.

use async_trait::async_trait;

use super::forecast::{Planned, Walker};
use crate::eval::StepContext;
use crate::run::{Halt, Run};

/// Each method is given only the platform's own steps.
#[async_trait(?Send)]
pub trait StepRunner {
    /// Does what is left of the step. Like any step, it changes things only with a `Permit`.
    async fn perform(&self, run: &Run, at: &StepContext<'_>) -> Result<(), Halt>;

    /// Fills in what the step would run, and tells preflight what it is going to need.
    fn forecast(&self, walker: &mut Walker<'_>, at: &StepContext<'_>, planned: &mut Planned);

    /// What the operator must know of a run on this platform that has stopped short of its goal.
    async fn warning_after_stop(&self, _run: &Run) -> Option<String> {
        None
    }
}

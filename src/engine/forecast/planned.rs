//! One step of a forecast. Its JSON is what `plan --json` prints.

use crate::model::{HostName, StepPath, Task};
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Planned {
    pub step: StepPath,
    pub action: String,
    pub title: Option<String>,
    pub hosts: Vec<HostName>,
    pub prospect: Prospect,
    /// The condition that skips it, or that it depends on.
    pub condition: Option<String>,
    pub commands: Vec<PlannedCommand>,
    pub guarded: bool,
    /// Why the guard would refuse it now.
    pub refusal: Option<String>,
    /// An assertion that does not hold now.
    pub failure: Option<String>,
    pub recoveries: Vec<String>,
    pub outage: Option<String>,
    /// What else the guard will ask before it.
    pub question: Option<String>,
    pub point_of_no_return: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlannedCommand {
    #[serde(flatten)]
    pub task: Task,
    pub command: String,
    /// Each `NAME=VALUE`.
    pub env: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prospect {
    #[default]
    Runs,
    /// On something that only the run will know.
    Depends,
    Skipped,
}

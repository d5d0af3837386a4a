//! A way out of a failure, and a step's reference to one.

use indexmap::IndexMap;

use super::{Action, Condition, Passed, Runbook, Step};
use crate::model::{Risk, Then};
use crate::syntax::Template;

#[derive(Debug)]
pub struct Recovery {
    /// Its name and its steps. One that is written inside a runbook has that runbook's inputs.
    pub body: Runbook,
    pub title: Option<Template>,
    /// Of inputs, where they are worked out from `failed`.
    pub defaults: IndexMap<String, Template>,
    /// All must hold. The first that does not is the reason why it is closed.
    pub guards: Vec<Requirement>,
    pub risk: Risk,
    pub loses: Option<Template>,
    pub then: Then,
}

#[derive(Debug)]
pub struct Requirement {
    pub that: Condition,
    pub message: Option<Template>,
}

/// One entry of `on_failure`.
#[derive(Debug)]
pub struct Remedy {
    pub origin: Origin,
    /// It takes the place of the recovery's own.
    pub then: Option<Then>,
    /// It is taken without being asked for, if it is open and has no risk.
    pub is_automatic: bool,
}

#[derive(Debug)]
pub enum Origin {
    /// It is in the same runbook's `recoveries`.
    Own(String),
    Library {
        recovery: Box<Recovery>,
        inputs: IndexMap<String, Passed>,
    },
}

impl Recovery {
    /// The platform whose steps or facts it uses, if that is not `platform`.
    pub fn foreign_platform(&self, platform: &str) -> Option<&'static str> {
        let uses = |key: &&str| {
            let mut steps = self.body.steps.iter().flat_map(Step::with_descendants);
            let mut guards = self.guards.iter().map(|guard| guard.that.template());
            steps.any(|step| matches!(&step.action, Action::Platform(it) if it.key() == *key))
                || guards.any(|that| that.mentions(&[key]) || that.mentions(&["failed", key]))
        };
        let keys = crate::registry::step_syntaxes().map(|it| it.key());
        keys.filter(|key| *key != platform).find(uses)
    }
}

impl Remedy {
    /// `runbook` is the one that holds the step.
    pub fn recovery<'p>(&'p self, runbook: &'p Runbook) -> Option<&'p Recovery> {
        match &self.origin {
            Origin::Own(name) => runbook.recoveries.get(name),
            Origin::Library { recovery, .. } => Some(recovery),
        }
    }

    pub fn name(&self) -> &str {
        match &self.origin {
            Origin::Own(name) => name,
            Origin::Library { recovery, .. } => &recovery.body.name,
        }
    }
}

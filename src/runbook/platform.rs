//! The kinds of step that a platform adds to the language.

use std::any::Any;
use std::fmt;

use super::parse::{Parser, Place};
use super::step::Step;
use crate::model::Effect;
use crate::runbook::Action;
use crate::syntax::{Node, Shape, Template};

/// A checked step of a platform's own kind. The platform gets its own type back through [`Any`].
pub trait PlatformStep: Any + fmt::Debug {
    /// The step's key in a runbook, which is also the platform's name.
    fn key(&self) -> &'static str;

    fn operation(&self) -> &'static str;

    /// There is no default, so a new operation does not compile until it has been given its effect.
    fn effect(&self) -> Effect;

    fn traits(&self) -> StepTraits;

    /// The one etcd cluster that the step is about, if it names one.
    fn cluster(&self) -> Option<&Template> {
        None
    }
}

/// What the engine must know of a platform's step, beside its effect.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepTraits {
    /// It runs a command on each of its hosts, side by side.
    pub is_per_host: bool,
    /// Its hosts get new machines, so nothing that is on them now has any bearing.
    pub replaces_hosts: bool,
    /// It sets off a change that cannot be taken back, so the backups must be fresh.
    pub arms_change: bool,
    /// It puts another history in the place of the cluster's data, on purpose.
    pub swaps_history: bool,
    /// The gate of a turn has already let its restart in.
    pub is_covered_by_turn: bool,
    /// In a declared outage it may restart members, although it otherwise only waits.
    pub restarts_in_outage: bool,
    /// A gate around it needs the whole control plane to be ready, and not only as ready as before.
    pub changes_node: bool,
    pub upgrades_kubernetes: bool,
}

/// The facts that a platform gives templates under its name, and under `failed`.
pub struct FactShapes {
    pub live: Shape,
    pub of_failure: Shape,
    /// A hazard's conditions see these three under `member`, under `cluster`, and at the top.
    pub of_examined_member: Shape,
    pub of_examined_cluster: Shape,
    pub of_examination: Shape,
}

pub trait StepSyntax {
    fn key(&self) -> &'static str;

    /// Each operation with the keys that it takes under `with`.
    fn operations(&self) -> Vec<(&'static str, Vec<&'static str>)>;

    /// The modifiers that mean something to its steps, beside those that every step has.
    fn modifiers(&self) -> &'static [&'static str];

    /// Whether a list of the program's own arguments may stand in the place of an operation.
    fn takes_words(&self) -> bool {
        false
    }

    /// Whether `--accept` may name this, which a step of the platform makes up as it runs.
    fn makes_up(&self, _id: &str) -> bool {
        false
    }

    fn parse(
        &self,
        parser: &mut Parser<'_, '_>,
        node: &Node,
        with: Option<&Node>,
        place: &Place,
    ) -> Option<Box<dyn PlatformStep>>;

    fn facts(&self) -> Option<FactShapes> {
        None
    }
}

impl Step {
    /// They are all false for a step that is no platform's own.
    pub fn traits(&self) -> StepTraits {
        match &self.action {
            Action::Platform(step) => step.traits(),
            _ => StepTraits::default(),
        }
    }

    /// The step as its platform has parsed it, if it is a `T`.
    pub fn of_platform<T: PlatformStep>(&self) -> Option<&T> {
        match &self.action {
            Action::Platform(step) => (&**step as &dyn Any).downcast_ref(),
            _ => None,
        }
    }
}

//! Scenario files: tests of a runbook, for the lab. See `docs/testing.md`.
#![cfg_attr(
    not(feature = "lab"),
    allow(dead_code, reason = "only the lab runs them")
)]

mod parse;

use serde_json::Value;

use crate::model::text::suggestion;
use crate::model::{Check, StepPath};
use crate::runbook::Runbook;
use crate::syntax::{Diagnostic, Diagnostics, Span};

pub struct Scenarios {
    /// A name, or a path from the working directory.
    pub runbook: String,
    pub all: Vec<Scenario>,
}

pub struct Scenario {
    pub name: String,
    pub lab: LabKind,
    /// Those of its `lab up`.
    pub options: Vec<String>,
    /// etcd releases.
    pub fetch: Vec<String>,
    pub inputs: Value,
    pub faults: Vec<Fault>,
    pub answers: Answers,
    pub expect: Expectation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabKind {
    Loopback,
    Systemd,
    Kubeadm,
    Kops,
}

pub struct Fault {
    pub deed: Deed,
    pub host: Option<String>,
    /// Without it, before the run.
    pub before: Option<Named>,
}

pub enum Deed {
    /// Arguments of `lab break`.
    Cause(Vec<String>),
    Ssh(String),
    Local(String),
    /// Waits until that is the first finding.
    Diagnosed(String),
}

#[derive(Default)]
pub struct Answers {
    pub accept_all: bool,
    pub accept: Vec<String>,
    pub allow_outage: bool,
    pub recoveries: Vec<Named>,
    pub waive: Vec<Check>,
}

#[derive(Default)]
pub struct Expectation {
    pub exit: u32,
    /// Steps and recoveries that begin in this order, with any others between them.
    pub path: Vec<Named>,
    pub never: Vec<Named>,
    pub says: Vec<String>,
    /// Conditions, as a runbook writes them.
    pub state: Vec<Value>,
}

/// A step, or a recovery.
pub struct Named {
    pub name: String,
    span: Span,
}

impl LabKind {
    pub const ALL: [(&str, Self); 4] = [
        ("loopback", Self::Loopback),
        ("systemd", Self::Systemd),
        ("kubeadm", Self::Kubeadm),
        ("kops", Self::Kops),
    ];

    pub fn name(self) -> &'static str {
        let found = Self::ALL.iter().find(|(_, kind)| *kind == self);
        found.map_or("", |(name, _)| name)
    }
}

impl Named {
    pub fn means(&self, step: &StepPath) -> bool {
        step.answers_to(&self.name)
            || step.depth() == 0
                && step
                    .id()
                    .split_once(':')
                    .is_some_and(|(_, it)| it == self.name)
    }
}

impl Scenarios {
    /// A misspelt name under `never` or `before` would otherwise test nothing.
    pub fn check_against(&self, runbook: &Runbook) -> Result<(), Diagnostics> {
        let recoveries = runbook.offered_recoveries();
        let mut steps = runbook.all_steps();
        steps.extend(recoveries.values().flat_map(|it| it.body.all_steps()));
        let known: Vec<_> = steps
            .iter()
            .map(|it| it.id.as_str())
            .chain(recoveries.keys().copied())
            .collect();
        let mut errors = Diagnostics::default();
        for Scenario {
            faults,
            answers,
            expect,
            ..
        } in &self.all
        {
            let befores = faults.iter().flat_map(|it| &it.before);
            for Named { name, span } in befores
                .chain(&answers.recoveries)
                .chain(&expect.path)
                .chain(&expect.never)
            {
                let path = StepPath::default().child(name);
                if !known.contains(&path.id()) {
                    let message = format!("{} has no step or recovery `{name}`", runbook.name);
                    errors.push(Diagnostic::at(span, message).help(suggestion(path.id(), &known)));
                }
            }
        }
        errors.into_result(Some(()))
    }
}

impl Expectation {
    /// `begun` are the steps that began, in order, and `words` all that the run said.
    pub fn objections(&self, exit: u32, begun: &[StepPath], words: &str) -> Vec<String> {
        let mut all = Vec::from_iter(
            (exit != self.exit).then(|| format!("it exited {exit}, not {}", self.exit)),
        );
        let mut rest = begun.iter();
        if let Some(missed) = self
            .path
            .iter()
            .find(|named| !rest.any(|step| named.means(step)))
        {
            all.push(format!(
                "`{}` did not begin where `path` has it",
                missed.name
            ));
        }
        let begun_anyway = self
            .never
            .iter()
            .filter(|named| begun.iter().any(|step| named.means(step)));
        all.extend(begun_anyway.map(|named| format!("`{}` began", named.name)));
        let unsaid = self.says.iter().filter(|text| !words.contains(*text));
        all.extend(unsaid.map(|text| format!("it never said `{text}`")));
        all
    }
}

//! Holds a recovery against live state: is it open, and what exactly would it do? Pure.

use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::engine::forecast::PlannedKind;
use crate::engine::{Forecast, Planned, Prospect};
use crate::eval::{EvalContext, Scope, StepContext};
use crate::journal::Entry;
use crate::model::text::list;
use crate::model::{Failed, Offer, Risk, StepPath, Then};
use crate::platform::Platform;
use crate::preflight::{Install, Needs};
use crate::run::Question;
use crate::runbook::{Condition, Inputs, Origin, Passed, Recovery, Remedy, Requirement, Step};
use crate::safety::releases;

/// A recovery, as one step's `on_failure` names it.
#[derive(Clone, Debug)]
pub struct Candidate<'p> {
    pub handler: StepContext<'p>,
    pub remedy: &'p Remedy,
    pub recovery: &'p Recovery,
}

/// An offer, with what taking it needs.
pub struct RecoveryOption<'p> {
    pub candidate: Candidate<'p>,
    pub offer: Offer,
    pub entry: Entry,
    pub steps: Vec<Planned>,
    pub needs: Needs,
    /// The only copies that it would give up. Choosing it answers these questions.
    pub losses: Vec<Question>,
    /// The revision of the snapshot that it restores, where that file is there already.
    pub revision: Option<i64>,
}

/// Where two steps name the same recovery, the inner one counts.
pub fn candidates<'p>(handlers: &[StepContext<'p>]) -> Vec<Candidate<'p>> {
    let mut all = IndexMap::new();
    for handler in handlers {
        for remedy in &handler.step.on_failure {
            if let Some(recovery) = remedy.recovery(handler.scope.runbook) {
                all.entry(remedy.name()).or_insert_with(|| Candidate {
                    handler: handler.clone(),
                    remedy,
                    recovery,
                });
            }
        }
    }
    all.into_values().collect()
}

impl<'p> Candidate<'p> {
    pub fn then(&self) -> Then {
        self.remedy.then.unwrap_or(self.recovery.then)
    }

    pub fn scope(
        &self,
        root: &Scope<'p>,
        path: &StepPath,
        failed: &Failed,
        entry: &Entry,
    ) -> Scope<'p> {
        let handler = &self.handler.scope;
        let mut scope = root.with_hosts(&entry.hosts);
        scope.inputs = handler.inputs.clone();
        match &self.remedy.origin {
            Origin::Own(_) => scope.outer = Some((handler.runbook, handler.base.clone())),
            Origin::Library { inputs, .. } => scope.pass(inputs, entry),
        }
        (scope.runbook, scope.base) = (&self.recovery.body, path.clone());
        scope.failed = Some(Rc::new(failed.clone()));
        scope.outage =
            (self.recovery.risk != Risk::None).then(|| (path.clone(), "that is its risk"));
        scope
    }

    /// Guards that run a command are left to the caller.
    pub fn assess(
        self,
        (context, platform): (&EvalContext<'_>, &dyn Platform),
        root: &Scope<'p>,
        path: &StepPath,
        failed: &Failed,
    ) -> RecoveryOption<'p> {
        let recovery = self.recovery;
        let (inputs, lack) = self.inputs(context, failed);
        let mut entry = Entry {
            hosts: match failed.hosts.is_empty() {
                true => self.handler.scope.hosts.clone(),
                false => failed.hosts.clone(),
            },
            inputs,
            ..Entry::default()
        };
        let scope = &self.scope(root, path, failed, &entry);
        let text = |template| context.text(scope, None, template);
        let title = recovery.title.as_ref().and_then(|title| text(title).ok());
        entry.title = title.or_else(|| recovery.body.description.clone());
        let forecast = Forecast::of(scope, context, platform);
        let loses = recovery.loses.as_ref().map(text).transpose();
        let mut guards = recovery.guards.iter();
        let objection = impossible_on(platform, recovery)
            .or_else(|| guards.find_map(|guard| objection(context, scope, guard, lack.as_deref())))
            .or_else(|| lack.clone())
            .or_else(|| forecast.errors.first_message())
            .or_else(|| loses.as_ref().err().map(|error| error.error.to_string()))
            .or_else(|| refusal(&forecast.steps))
            .or_else(|| {
                forecast
                    .needs
                    .installs
                    .iter()
                    .find_map(|install| unfit(context, install))
            });
        let unstated = || "data, and it does not say which".to_owned();
        let mut offer = Offer {
            name: recovery.body.name.clone(),
            title: entry.title.clone().unwrap_or_default(),
            risk: recovery.risk,
            available: true,
            reason: None,
            suggested: failed.suggested.contains(&recovery.body.name),
            loses: (recovery.risk == Risk::DataLoss)
                .then(|| loses.ok().flatten().unwrap_or_else(unstated)),
            then: self.then(),
            commands: commands(&forecast.steps),
        };
        if let Some(reason) = objection {
            offer.close(context.masker.mask(&reason));
        }
        RecoveryOption {
            candidate: self,
            offer,
            entry,
            steps: forecast.steps,
            needs: Needs {
                repairs: Some(failed.members()),
                is_second_look: true,
                ..forecast.needs
            },
            losses: Vec::new(),
            revision: None,
        }
    }

    /// The values that can be had, and what the first one that cannot be had is needed for.
    fn inputs(
        &self,
        context: &EvalContext<'_>,
        failed: &Failed,
    ) -> (IndexMap<String, Value>, Option<String>) {
        let (mut values, mut lack) = (IndexMap::new(), None);
        let Origin::Library { inputs: given, .. } = &self.remedy.origin else {
            return (values, lack);
        };
        let mut scope = self.handler.scope.with_hosts(&failed.hosts);
        scope.failed = Some(Rc::new(failed.clone()));
        for (name, input) in &self.recovery.body.inputs {
            if matches!(given.get(name), Some(Passed::Secret(_))) {
                continue;
            }
            let computed = self.recovery.defaults.get(name).cloned().map(Passed::Value);
            // Empty text leaves it to the default, so that an optional input can be handed on.
            let is_empty = |passed: &&Passed| {
                matches!(passed, Passed::Value(template)
                    if context.text(&scope, None, template).is_ok_and(|text| text.is_empty()))
            };
            let value = match given
                .get(name)
                .filter(|passed| !is_empty(passed))
                .or(computed.as_ref())
            {
                Some(passed) if computed.as_ref().is_some_and(|it| std::ptr::eq(it, passed)) => {
                    // A default sees the recovery's own inputs that come before it.
                    let mut own = scope.clone();
                    own.runbook = &self.recovery.body;
                    own.inputs = Rc::new(Inputs {
                        values: values.clone(),
                        ..Inputs::default()
                    });
                    context.passed(&own, passed, input).map_err(Some)
                }
                Some(passed) => context.passed(&scope, passed, input).map_err(Some),
                None => Ok(input.default.clone()),
            };
            match value.and_then(|value| value.ok_or(None)) {
                Ok(value) => drop(values.insert(name.clone(), value)),
                Err(Some(error)) if !error.is_unreadable() => {
                    lack.get_or_insert(format!("its input `{name}`: {}", error.error));
                }
                Err(_) => {
                    let purpose = input.description.as_ref().map(|words| format!(": {words}"));
                    let is_the_runs = scope.base == StepPath::default()
                        && scope.runbook.inputs.contains_key(name);
                    let how = is_the_runs.then(|| format!("; start again with --set {name}=..."));
                    let [purpose, how] = [purpose, how].map(Option::unwrap_or_default);
                    lack.get_or_insert(format!("it needs `{name}`{purpose}{how}"));
                }
            }
        }
        let unmet = || crate::runbook::check_conditions(&self.recovery.body.inputs, &values).err();
        let lack = lack.or_else(|| Some(format!("its {}", unmet()?.1)));
        (values, lack)
    }
}

/// Whatever its guards say, a recovery is closed if the platform never does what it needs.
fn impossible_on(platform: &dyn Platform, recovery: &Recovery) -> Option<String> {
    let steps = recovery.body.steps.iter().flat_map(Step::with_descendants);
    let mut certain = steps.filter(|step| step.when.is_none());
    let reason = certain.find_map(|step| platform.never_performs(step.member_op()?));
    reason.map(str::to_owned)
}

fn objection(
    context: &EvalContext<'_>,
    scope: &Scope<'_>,
    guard: &Requirement,
    lack: Option<&str>,
) -> Option<String> {
    let Condition::Expression(expression) = &guard.that else {
        return None;
    };
    let hosts: Vec<_> = match guard.that.is_per_host() {
        true => scope.hosts.iter().map(Some).collect(),
        false => vec![None],
    };
    hosts
        .into_iter()
        .find_map(|host| match context.truth(scope, host, expression) {
            Ok(true) => None,
            Ok(false) => Some(reason(context, scope, guard)),
            Err(unresolved) => Some(match lack {
                Some(lack) if unresolved.lacks("inputs") => lack.to_owned(),
                _ => unresolved.error.to_string(),
            }),
        })
}

/// Why a guard that does not hold closes its recovery.
pub fn reason(context: &EvalContext<'_>, scope: &Scope<'_>, guard: &Requirement) -> String {
    let message = guard.message.as_ref();
    let message =
        message.and_then(|message| context.text(scope, scope.hosts.first(), message).ok());
    message.unwrap_or_else(|| format!("it is not true that {}", guard.that))
}

fn refusal(steps: &[Planned]) -> Option<String> {
    let why = steps.iter().find_map(|planned| planned.refusal.as_ref())?;
    Some(format!("the guard would refuse it: {why}"))
}

/// What preflight would block in an upgrade. Going back is for the recovery's own guards to judge.
fn unfit(context: &EvalContext<'_>, Install { etcd, release, .. }: &Install) -> Option<String> {
    let view = context.cluster_state?.etcd.get(etcd)?;
    let journaled = || context.state?.cluster_versions.get(etcd).copied();
    let too_far = view
        .cluster_version()
        .or_else(journaled)
        .filter(|current| releases::skips_a_minor(*current, release.minor()));
    let runs_already = view.answers().any(|(_, status)| status.version == *release);
    match too_far.filter(|_| !runs_already) {
        Some(current) => Some(format!("from {current} to {release} skips a minor release")),
        None => releases::known_harm(release)
            .filter(|_| !runs_already)
            .map(str::to_owned),
    }
}

fn commands(steps: &[Planned]) -> Vec<String> {
    let mut lines = Vec::new();

    for planned in steps.iter().filter(|p| p.prospect != Prospect::Skipped) {
        let id = planned.step.id();
        let no_return = planned.point_of_no_return.as_ref();
        lines.extend(no_return.map(|why| format!("point of no return: {why}")));
        lines.extend(
            planned
                .question
                .as_ref()
                .map(|what| format!("it asks first: {what}")),
        );
        let mut tasks_of: IndexMap<&str, Vec<String>> = IndexMap::new();
        for each in &planned.commands {
            tasks_of
                .entry(&each.command)
                .or_default()
                .push(each.task.to_string());
        }
        let only_looks = planned.kind == PlannedKind::Condition && planned.title.is_some();
        if tasks_of.is_empty() || only_looks {
            let words = planned.title.as_ref().unwrap_or(&planned.action);
            lines.extend((planned.kind != PlannedKind::Block).then(|| format!("{id}: {words}")));
        } else {
            lines.extend(
                tasks_of
                    .iter()
                    .map(|(command, tasks)| format!("{id}: {}: {command}", list(tasks))),
            );
        }
    }
    lines
}

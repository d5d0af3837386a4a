//! The commands that only read: `lint`, `plan`, `status`, `list` and `show`.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::args::{Format, LintArgs, PlanArgs, ShowArgs, StatusArgs};
use super::check::{Preflight, Staging};
use super::exit::{Exit, Failure, print, tell};
use super::load::{self, Procedure, Site};
use crate::cluster::Cluster;
use crate::library::{self, Files};
use crate::model::text::printable;
use crate::model::{Masker, StatusDocument};
use crate::preflight;
use crate::report::{self, Plan, RunbookSummary};
use crate::runbook::Recovery;
use crate::syntax::{Content, Diagnostics, Node, Source};
use crate::tui::{Depth, Theme};

pub fn answer(
    format: &Format,
    document: &impl Serialize,
    text: impl FnOnce() -> String,
) -> Result<(), Failure> {
    match format.json {
        true => print(
            serde_json::to_string_pretty(document)
                .map_err(|error| Failure::new(Exit::Failed, error))?,
        ),
        false => print(text()),
    }
}

pub fn lint(args: &LintArgs) -> Result<(), Failure> {
    let mut errors = Diagnostics::default();
    for file in &args.files {
        errors.absorb(match kind_of(file) {
            FileKind::Cluster(source) => {
                Cluster::parse(&source, &load::directory_of(Path::new(file))).map(drop)
            }
            FileKind::Theme(source) => Theme::parse(&source, Depth::True).map(drop),
            FileKind::Hazards(source) => library::lint_hazards(&source),
            FileKind::Recovery(source) => Recovery::parse(&source, &mut Files::default()).map(drop),
            FileKind::Runbook => load::runbook(file).map(drop),
        });
    }
    let errors = errors.into_result(Some(())).err();
    let document = json!({"ok": errors.is_none(), "errors": errors.clone().unwrap_or_default()});
    match errors {
        None => answer(&args.format, &document, || {
            printable(
                &args
                    .files
                    .iter()
                    .map(|file| format!("{file}: ok\n"))
                    .collect::<String>(),
            )
        }),
        Some(_) if args.format.json => {
            answer(&args.format, &document, String::new).and(Err(Failure::Silent(Exit::BadInput)))
        }
        Some(errors) => Err(errors.into()),
    }
}

enum FileKind {
    Runbook,
    Recovery(Arc<Source>),
    Cluster(Arc<Source>),
    Theme(Arc<Source>),
    Hazards(Arc<Source>),
}

/// What cannot be told is taken for a runbook, whose reader says what is wrong with it.
fn kind_of(file: &str) -> FileKind {
    let Ok(source) = library::find(file, Path::new("")) else {
        return FileKind::Runbook;
    };
    let root = Node::parse(&source, &mut Diagnostics::default());
    let has = |names: &[&str]| match root.as_ref().map(|root| &root.content) {
        Some(Content::Map(keys)) => names.iter().any(|name| keys.contains_key(*name)),
        _ => false,
    };
    if has(&["risk"]) {
        FileKind::Recovery(source)
    } else if has(&["steps"]) {
        FileKind::Runbook
    } else if has(&["platform", "hosts", "etcd"]) {
        FileKind::Cluster(source)
    } else if has(&["hazards", "harmless"]) {
        FileKind::Hazards(source)
    } else if has(&["styles", "base"]) {
        FileKind::Theme(source)
    } else {
        FileKind::Runbook
    }
}

/// Exits 4 where `run` would be refused at the start, after showing all that it can.
pub async fn plan(args: PlanArgs) -> Result<(), Failure> {
    let procedure = Procedure::read(&args.run).await?;
    let Preflight {
        picture,
        forecast,
        checks,
    } = Preflight::of(&procedure, &args.run.sitting.waive, Staging::Leave).await?;
    let status = &StatusDocument::new(&procedure.site.cluster.name, &picture);
    let plan = Plan {
        runbook: &procedure.runbook.name,
        inputs: &procedure.inputs.values,
        status,
        checks: &checks,
        steps: &forecast.steps,
    };
    answer(&args.format, &plan, || plan.to_string())?;
    preflight::refusal(&checks).map_or(Ok(()), |refusal| Err(Failure::new(Exit::Refused, refusal)))
}

pub async fn status(args: &StatusArgs) -> Result<(), Failure> {
    let site = Site::read(&args.cluster).await?;
    let (fleet, observer) = site.links(&Masker::default())?;
    let reachability = preflight::reachability(&fleet.connect().await, &[]);
    let mut picture = observer.look().await;
    match observer.kops_facts(&picture).await {
        Some(Ok(facts)) => picture.kops = Some(Arc::new(facts)),
        Some(Err(why)) => tell("warning", &why),
        None => {}
    }
    let document = StatusDocument::new(&site.cluster.name, &picture);
    answer(&args.format, &document, || report::status(&document))?;
    if let Some(fix) = reachability.fix {
        tell(
            "warning",
            &format!("{}\n  next: {fix}", reachability.evidence),
        );
    }
    Ok(())
}

pub fn list(format: &Format) -> Result<(), Failure> {
    let summaries =
        library::bundled().map(|source| Ok(RunbookSummary::new(&load::runbook(&source.name)?.0)));
    let summaries = summaries.collect::<Result<Vec<_>, Diagnostics>>()?;
    answer(format, &json!({"runbooks": summaries}), || {
        report::runbooks(&summaries)
    })
}

pub fn show(args: &ShowArgs) -> Result<(), Failure> {
    let (runbook, _) = load::runbook(&args.runbook)?;
    let summary = RunbookSummary::new(&runbook);
    answer(&args.format, &summary, || {
        if args.source {
            printable(&runbook.source.text)
        } else {
            summary.describe()
        }
    })
}

//! `test`: runs scenario files, each scenario in a lab of its own.

mod launcher;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indexmap::IndexSet;
use strum::VariantNames;
use walkdir::WalkDir;

use super::library::LibraryArgs;
use super::load;
use crate::frontend::exit::{Exit, Failure};
use crate::frontend::output::print;
use crate::frontend::signals::Signals;
use crate::lab::trial;
use crate::library::is_scenario;
use crate::model::text::printable;
use crate::model::time::brief;
use crate::report::junit::{self, Case, Verdict};
use crate::scenario::{LabKind, Scenarios};
use crate::syntax::{Diagnostics, Source};

#[derive(Debug, Args)]
pub struct TestArgs {
    /// Scenario files, the runbooks beside them, or directories to search for *.test.yaml
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the scenarios whose name has this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Only the scenarios for this kind of lab
    #[arg(long, value_name = "KIND", value_parser = LabKind::VARIANTS.to_vec())]
    lab: Vec<String>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    libraries: LibraryArgs,
}

pub async fn test(args: TestArgs) -> Result<(), Failure> {
    let libraries = args.libraries.open().await?;
    let mut errors = Diagnostics::default();
    let read = |path: &PathBuf| {
        let scenarios = Scenarios::parse(&Source::read(path)?)?;
        scenarios.check_against(&load::runbook(&libraries, &scenarios.runbook)?.0)?;
        Ok::<_, Diagnostics>((path.display().to_string(), scenarios))
    };
    let located = |path: &PathBuf| match libraries.runbook(&path.to_string_lossy()) {
        Ok(source) if !path.exists() && Path::new(&source.name).is_file() => {
            files_at(source.name.as_ref())
        }
        _ => files_at(path),
    };
    let paths: IndexSet<_> = args.paths.iter().flat_map(located).collect();
    let files: Vec<_> = paths
        .iter()
        .filter_map(|path| errors.absorb(read(path)))
        .collect();
    let files = errors.into_result(Some(files))?;

    let (mut signals, mut cases) = (Signals::listen()?, Vec::new());
    for (file, scenarios) in &files {
        let wanted = scenarios.all.iter().filter(|it| {
            args.only.as_ref().is_none_or(|text| it.name.contains(text))
                && (args.lab.is_empty() || args.lab.iter().any(|kind| kind == it.lab.name()))
        });
        for scenario in wanted {
            let began = Instant::now();
            let (verdict, output) = tokio::select! {
                biased;
                () = signals.next() => return Err(Failure::new(Exit::Interrupted, "the lab is being taken down")),
                tried = trial::attempt(&scenarios.runbook, scenario, &args.libraries) => tried,
            };
            let (took, title) = (began.elapsed(), format!("{file}: {}", scenario.name));
            print(printable(&match &verdict {
                Verdict::Passed => format!("ok       {title} ({})", brief(took)),
                Verdict::Skipped(why) => format!("NOT RUN  {title}: {why}"),
                Verdict::Failed(why) => {
                    format!(
                        "{output}FAILED   {title}\n  {}",
                        why.to_string().replace('\n', "\n  ")
                    )
                }
            }))?;
            cases.push(Case {
                group: file.clone(),
                name: scenario.name.clone(),
                took,
                verdict,
                output,
            });
        }
    }
    if cases.is_empty() {
        return Err(Failure::bad_input(
            "no scenario was found; they lie beside a runbook, in NAME.test.yaml",
        ));
    }
    if let Some(path) = &args.junit {
        std::fs::write(path, junit::document("rollwright test", &cases)).map_err(|error| {
            Failure::bad_input(format!("cannot write --junit {}: {error}", path.display()))
        })?;
    }
    let [failed, skipped] = junit::counts(&cases);
    print(format!(
        "{} passed, {failed} failed, {skipped} not run",
        cases.len() - failed - skipped
    ))?;
    match (failed, skipped) {
        (0, 0) => Ok(()),
        (0, _) => Err(Failure::Silent(Exit::Refused)),
        _ => Err(Failure::Silent(Exit::Failed)),
    }
}

fn files_at(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        let extension = path
            .extension()
            .unwrap_or("yaml".as_ref())
            .to_string_lossy();
        return vec![if is_scenario(path) {
            path.to_owned()
        } else {
            path.with_extension(format!("test.{extension}"))
        }];
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let entries = entries
        .filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."));
    let is_yaml = |path: &Path| {
        path.extension()
            .is_some_and(|it| it == "yaml" || it == "yml")
    };
    entries
        .flatten()
        .map(|it| it.into_path())
        .filter(|it| is_scenario(it) && is_yaml(it))
        .collect()
}

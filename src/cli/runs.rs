//! `runs` and `abandon`.

use super::args::{AbandonArgs, RunsArgs};
use super::invocation;
use super::load::{self, LoadedCluster};
use crate::frontend::exit::Failure;
use crate::frontend::output::{answer, print, tell};
use crate::hosts::Lock;
use crate::journal::Recorder;
use crate::model::Masker;
use crate::report::{self, RunSummary};

pub fn list(args: &RunsArgs) -> Result<(), Failure> {
    let dirs = load::store(&args.state)?.runs();
    let runs: Vec<_> = dirs
        .iter()
        .map(|dir| {
            RunSummary::new(
                dir,
                dir.is_live(),
                dir.read().as_ref().map_err(ToString::to_string),
            )
        })
        .collect();
    answer(&args.format, &serde_json::json!({"runs": runs}), || {
        report::runs(&runs)
    })
}

pub async fn abandon(args: AbandonArgs) -> Result<(), Failure> {
    let masker = Masker::default();
    let recorder = Recorder::open(
        load::store(&args.state)?.choose(args.run.as_deref())?,
        masker.clone(),
    )?;
    let state = recorder.state().clone();
    if !state.is_resumable() {
        return print(format!("Run {} is already closed.", state.header.run));
    }
    let loaded = LoadedCluster::of_run(&state.header, args.cluster.as_deref()).await?;
    let (pool, observer) = loaded.links(&masker).await?;
    let lock = Lock::new(pool.clone(), invocation::owner(&recorder), false);
    for warning in crate::engine::abandon(&recorder, &observer, &lock).await? {
        tell("warning", &warning);
    }
    print(format!(
        "Run {} is abandoned. Its journal stays in {}.",
        state.header.run,
        recorder.dir().path().display()
    ))
}

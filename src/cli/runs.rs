//! `runs` and `abandon`.

use futures_util::future::join_all;

use super::args::{AbandonArgs, RunsArgs};
use super::exit::{Exit, Failure};
use super::load::{self, Site};
use super::output::{answer, print, tell};
use super::sitting;
use crate::journal::{Event, Outcome, Recorder};
use crate::model::Masker;
use crate::report::{self, RunSummary};
use crate::ssh::{Lock, LockError};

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
    let site = Site::of_run(&state.header, args.cluster.as_deref()).await?;
    let (fleet, observer) = site.links(&masker)?;
    let lock = Lock::new(fleet.clone(), sitting::owner(&recorder), false);
    let on_all = async |dry| {
        join_all(fleet.links().map(|link| lock.abandon_on(link, dry)))
            .await
            .into_iter()
            .filter_map(Result::err)
    };
    if let Some(alive) = on_all(true)
        .await
        .find(|error| matches!(error, LockError::Denied { .. }))
    {
        return Err(Failure::new(Exit::Refused, alive));
    }
    // Closed first: without its files on the hosts, a resumed run could tell nothing.
    let message = format!("abandoned by {}", sitting::operator());
    recorder.record(Event::RunStopped {
        outcome: Outcome::Abandoned,
        message,
    })?;
    recorder.sync()?;
    for error in on_all(false).await {
        tell(
            "warning",
            &format!("{error}; if the run held the lock there, the next one needs --take-over"),
        );
    }
    if let Some(deployment) = site.platform.deployment()
        && let Err(error) = async { deployment.anchor(lock.owner())?.abandon().await }.await
    {
        tell(
            "warning",
            &format!("{error}; if the run held the lock there, the next one needs --take-over"),
        );
    }
    let disrupted: Vec<_> = state.disrupted.into_iter().map(|(_, host)| host).collect();
    if !disrupted.is_empty() {
        for (etcd, member) in observer
            .look()
            .await
            .members_on(&disrupted)
            .filter(|(_, member)| !member.is_running())
        {
            tell(
                "warning",
                &format!(
                    "this run took down {etcd} on {}, which is not running; start it",
                    member.host
                ),
            );
        }
    }
    print(format!(
        "Run {} is abandoned. Its journal stays in {}.",
        state.header.run,
        recorder.dir().path().display()
    ))
}

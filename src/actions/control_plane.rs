//! Holds a roll to the API server, the controller manager and the scheduler beside its members.
//! kubeadm can exit 0 while none of the three can start.

use std::time::Duration;

use futures_util::future::join_all;

use crate::model::text::joined;
use crate::model::{ControlPlaneStatus, HostName, StepPath};
use crate::run::{Awaited, Halt, Run};
use crate::safety::control_plane::{self, Readiness};

pub const START_TIMEOUT: Duration = Duration::from_secs(300);
/// Each look starts several programs on the host.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub async fn look(run: &Run, hosts: &[HostName]) -> Result<Vec<ControlPlaneStatus>, Halt> {
    let planes = run.cluster().control_plane();
    let own = hosts.iter().filter(|host| planes.contains(host));
    let each = own.map(|host| run.observer().control_plane(host, 3));
    let planes = run.interruptible(join_all(each)).await?;
    Ok(planes.into_iter().flatten().collect())
}

pub async fn slowed(run: &Run, objection: Option<String>) -> Result<Option<String>, Halt> {
    if objection.is_some() {
        run.interruptible(tokio::time::sleep(POLL_INTERVAL)).await?;
    }
    Ok(objection)
}

/// Why the turn of `hosts` cannot begin, after `done` have had theirs.
pub async fn before_turn(
    run: &Run,
    hosts: &[HostName],
    done: &[HostName],
    demand: Readiness,
) -> Result<Option<String>, Halt> {
    let all = run.cluster().control_plane();
    if !run.platform().runs_control_plane() || !hosts.iter().any(|host| all.contains(host)) {
        return Ok(None);
    }
    let planes = look(run, &all).await?;
    let objection = {
        let mut watch = run.freshness().control_plane.borrow_mut();
        let earlier = planes.iter().filter(|it| done.contains(&it.host));
        let objections = Vec::from_iter(earlier.filter_map(|it| watch.since_its_turn(it, demand)));
        let objection = objections.into_iter().next();
        let objection = objection.or_else(|| watch.last_api_server(&planes, hosts));
        let waiting = planes.iter().filter(|it| !done.contains(&it.host));
        waiting.for_each(|plane| watch.note_ready(plane));
        objection
    };
    slowed(run, objection).await
}

pub async fn after_turn(
    run: &Run,
    hosts: &[HostName],
    demand: Readiness,
) -> Result<Option<String>, Halt> {
    if !run.platform().runs_control_plane() {
        return Ok(None);
    }
    let planes = look(run, hosts).await?;
    let objections = Vec::from_iter(planes.iter().filter_map(|plane| {
        let mut watch = run.freshness().control_plane.borrow_mut();
        watch.after_its_turn(plane, demand)
    }));
    slowed(
        run,
        Some(joined(objections, "; ")).filter(|it| !it.is_empty()),
    )
    .await
}

/// This ends a run that upgrades Kubernetes, and each hop of it. Only the controller manager that
/// has the lease does any work, so a fault of the new release may show only after the last turn.
pub async fn await_steady(run: &Run) -> Result<(), Halt> {
    let hosts = run.cluster().control_plane();
    let whole_run = StepPath::default();
    let steady = run.until(&whole_run, START_TIMEOUT, async || {
        let planes = look(run, &hosts).await?;
        let objection = planes.iter().find_map(control_plane::unsteady);
        Ok::<_, Halt>(Awaited::unless(slowed(run, objection).await?))
    });
    steady.await.map(drop)
}

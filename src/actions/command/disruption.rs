//! Waits for a `disrupts` command to take effect.
//!
//! Many return before they do, such as a changed manifest or a queued restart. The old process
//! would then pass every gate, and the next host would go down together with it.

use std::time::Duration;

use crate::eval::At;
use crate::model::HostName;
use crate::model::text::list;
use crate::model::time::brief;
use crate::observe::Watched;
use crate::run::{Awaited, Halt, Run};

const PATIENCE: Duration = Duration::from_secs(10);

type Listeners<'r> = Vec<(&'r Watched, String)>;

/// The members on `hosts` that are up, each with what tells its process from the next.
pub async fn listeners<'r>(run: &'r Run, hosts: &'r [HostName]) -> Listeners<'r> {
    let mut listeners = Vec::new();
    for watched in hosts
        .iter()
        .flat_map(|host| run.observer().members_on(host))
    {
        let listener = watched
            .presence()
            .await
            .ok()
            .and_then(|presence| presence.listener);
        listeners.extend(listener.map(|listener| (watched, listener)));
    }
    listeners
}

/// Until a member on each host has gone down. If one does not, that is said and not held against it.
pub async fn await_effect(
    run: &Run,
    at: &At<'_>,
    before: &Listeners<'_>,
) -> Result<Option<String>, Halt> {
    let mut unchanged: indexmap::IndexSet<_> =
        before.iter().map(|(watched, _)| watched.host()).collect();
    let seen = run.try_until(&at.path, PATIENCE, async || {
        for (watched, listener) in before {
            // A host that has gone silent no longer counts as a survivor either.
            if watched
                .presence()
                .await
                .ok()
                .and_then(|now| now.listener)
                .as_ref()
                != Some(listener)
            {
                unchanged.shift_remove(watched.host());
            }
        }
        let objection = format!("no member on {} has gone down", list(&unchanged));
        Ok(Awaited::unless(
            (!unchanged.is_empty()).then_some(objection),
        ))
    });
    Ok(seen
        .await?
        .err()
        .map(|objection| format!("{objection} within {}", brief(PATIENCE))))
}

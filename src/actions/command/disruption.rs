//! Waits for a `disrupts` command to take effect.
//!
//! Many return before they do, such as a changed manifest or a queued restart. The old process
//! would then pass every gate, and the next host would go down together with it.

use std::time::Duration;

use crate::eval::StepContext;
use crate::model::HostName;
use crate::model::text::list;
use crate::model::time::brief;
use crate::observe::MemberHandle;
use crate::run::{Awaited, Halt, Run};

const DISRUPTION_TIMEOUT: Duration = Duration::from_secs(10);

type Listeners<'r> = Vec<(&'r MemberHandle, String)>;

/// The members on `hosts` that are up, each with what tells its process from the next.
pub async fn listeners<'r>(run: &'r Run, hosts: &'r [HostName]) -> Listeners<'r> {
    let mut listeners = Vec::new();
    for handle in hosts
        .iter()
        .flat_map(|host| run.observer().members_on(host))
    {
        let listener = handle
            .presence()
            .await
            .ok()
            .and_then(|presence| presence.listener);
        listeners.extend(listener.map(|listener| (handle, listener)));
    }
    listeners
}

/// It waits until a member on each host has gone down. If one does not, that is said and not held against it.
pub async fn await_effect(
    run: &Run,
    at: &StepContext<'_>,
    before: &Listeners<'_>,
) -> Result<Option<String>, Halt> {
    let mut unchanged: indexmap::IndexSet<_> =
        before.iter().map(|(handle, _)| handle.host()).collect();
    let seen = run.try_until(&at.path, DISRUPTION_TIMEOUT, async || {
        for (handle, listener) in before {
            // A host that has gone silent no longer counts as a survivor either.
            if handle
                .presence()
                .await
                .ok()
                .and_then(|now| now.listener)
                .as_ref()
                != Some(listener)
            {
                unchanged.shift_remove(handle.host());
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
        .map(|objection| format!("{objection} within {}", brief(DISRUPTION_TIMEOUT))))
}

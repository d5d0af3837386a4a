//! Can the hosts and their members be reached at all?

use std::time::Duration;

use futures_util::future::join_all;

use super::tally::Tally;
use super::{Unreachable, block, grouped, pass};
use crate::model::text::joined;
use crate::model::{Check, CheckResult, HostName, Obstacle, Picture, Reading, Task, Verdict};
use crate::ssh::{Fleet, SshError};

/// A host that is down blocks only a run that has work for it.
pub fn reachability(unreachable: &Unreachable, needed: &[HostName]) -> CheckResult {
    if unreachable.is_empty() {
        return pass(Check::Ssh, "every host can be reached");
    }
    let evidence = grouped(
        unreachable
            .iter()
            .map(|(link, error)| (format!("host {}", link.host.name), error.to_string())),
    );
    let mut kinds: Vec<_> = unreachable.iter().collect();
    let mut seen = std::collections::HashSet::new();
    kinds.retain(|(_, error)| seen.insert(std::mem::discriminant(error)));
    let fix = joined(kinds.iter().map(|(link, error)| link.advice(error)), "; ");
    // A fault that does not pass, such as a changed key, is never just a host that is down.
    let blocks = unreachable
        .iter()
        .any(|(link, error)| needed.contains(&link.host.name) || !error.is_passing());
    CheckResult {
        verdict: if blocks {
            Verdict::Block
        } else {
            Verdict::Warn
        },
        ..block(Check::Ssh, evidence, fix)
    }
}

/// For steps that ask for it on their own. With `ssh.sudo`, connecting has proved it.
pub async fn sudo(fleet: &Fleet, hosts: &[HostName]) -> CheckResult {
    let links = fleet.links();
    let links = links.filter(|link| hosts.is_empty() || hosts.contains(&link.host.name));
    let attempts = links.map(async |link| {
        let attempt = link.run_aside(":".to_owned(), true, Duration::from_secs(10));
        (link, attempt.await)
    });
    let mut tally = Tally::new(Check::Sudo);
    for (link, attempt) in join_all(attempts).await {
        let who = format!("host {}", link.host.name);
        match attempt {
            Ok(()) => {}
            Err(error @ SshError::Sudo(_)) => {
                tally.add(Verdict::Block, who, &error, link.advice(&error));
            }
            Err(error) => tally.unchecked(who, error),
        }
    }
    tally.result("it needs no password")
}

pub fn etcd_access(picture: &Picture) -> CheckResult {
    let faults = picture
        .members()
        .filter_map(|(name, member)| match &member.reading {
            Reading::Silent {
                obstacle: Obstacle::Access,
                reason,
            } => Some((Task::member(&member.host, name), reason.clone())),
            _ => None,
        });
    match grouped(faults) {
        // Each reason carries its own next move.
        faults if !faults.is_empty() => CheckResult {
            fix: None,
            ..block(Check::EtcdAccess, faults, "")
        },
        _ if picture
            .members()
            .all(|(_, member)| member.status().is_none()) =>
        {
            super::unchecked(Check::EtcdAccess, "no member answers")
        }
        _ => pass(Check::EtcdAccess, "every member that answers accepts us"),
    }
}

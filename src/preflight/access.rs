//! Can the hosts and their members be reached at all?

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::tally::Tally;
use super::{Needs, block, grouped, pass};
use crate::etcd::{EtcdError, Hashing};
use crate::model::text::joined;
use crate::model::{
    Api, Check, CheckResult, HostName, MemberStatus, MemberView, Obstacle, Picture, Reading, Task,
    Verdict,
};
use crate::observe::{Observer, Watched};
use crate::ssh::{Fleet, Link, SshError};

/// The checks' way to the hosts. A run carries it, and its steps cannot open it.
pub struct Access(pub(super) Fleet);

impl Access {
    pub fn new(fleet: &Fleet) -> Self {
        Self(fleet.clone())
    }

    /// Gives the check `ssh`, and how many hosts were reached.
    pub async fn connect(&self, needs: &Needs) -> (CheckResult, usize) {
        let unreachable = self.0.connect().await;
        let reached = self.0.links().count() - unreachable.len();
        (reachability(&unreachable, needs, &self.0), reached)
    }
}

/// A host that is down blocks only a run that has work for it.
fn reachability(
    unreachable: &[(Arc<Link>, SshError)],
    needs: &Needs,
    fleet: &Fleet,
) -> CheckResult {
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
        .any(|(link, error)| needs.hosts.contains(&link.host.name) || !error.is_passing());
    let is_unreachable =
        |host: &HostName| unreachable.iter().any(|(link, _)| link.host.name == *host);
    let blocks = blocks || needs.talks_to_etcd && fleet.voting_hosts().iter().all(is_unreachable);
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
        let attempt = link.try_sudo(Duration::from_secs(10));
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

pub fn is_locked_out(member: &MemberView) -> bool {
    matches!(
        member.reading,
        Reading::Silent {
            obstacle: Obstacle::Access,
            ..
        }
    )
}

/// It tries the calls that the run will make, since etcd tells its status to anybody.
pub async fn etcd_access(needs: &Needs, picture: &Picture, observer: &Observer) -> CheckResult {
    let mut tally = Tally::new(Check::EtcdAccess);
    let members = picture
        .members()
        .filter(|(etcd, it)| !needs.comes_to_repair(etcd, &it.host));
    for (etcd, member) in members.filter(|(_, member)| is_locked_out(member)) {
        // Each reason carries its own next move.
        tally.add(
            Verdict::Block,
            Task::member(&member.host, etcd),
            member.problem().unwrap_or_default(),
            "",
        );
    }
    // Each host may have a client certificate of its own, and so another user.
    let voters = picture.etcd.iter().flat_map(|(etcd, view)| {
        let voters = view.serving_voters();
        voters.map(move |(host, status)| (etcd, host, status))
    });
    let trials = voters.map(async |(etcd, host, status)| {
        let tried = try_calls(needs, observer.member(etcd, host).ok()?, status).await;
        Some((Task::member(host, etcd), tried.err()?))
    });
    for (who, (call, error)) in join_all(trials).await.into_iter().flatten() {
        let evidence = format!("this run has to {call}, and etcd answers: {error}");
        match error.is_unauthorised() {
            true => tally.add(
                Verdict::Block,
                who,
                evidence,
                "use a client certificate whose name is a user with etcd's `root` role",
            ),
            false => tally.unchecked(who, evidence),
        }
    }
    for (etcd, view) in &picture.etcd {
        if needs.first_snapshots.contains(etcd) && view.serving_voters().next().is_none() {
            let fix = "bring a quorum back; `rollwright diagnose --cluster` names the cause";
            tally.add(
                Verdict::Block,
                etcd,
                "this run has to take a snapshot, and no member serves",
                fix,
            );
        } else if view.answers().next().is_none() && needs.repairs.is_none() {
            // Members that run without quorum answer nobody, so only an unseen one is a doubt.
            match view
                .members
                .iter()
                .all(|it| it.is_down() || it.is_running())
            {
                true => tally.not_applicable(etcd, "no member answers"),
                false => tally.unchecked(etcd, "no member answers"),
            }
        }
    }
    tally.result("every member that answers accepts us, and the calls that this run will make")
}

async fn try_calls(
    needs: &Needs,
    watched: &Watched,
    status: &MemberStatus,
) -> Result<(), (&'static str, EtcdError)> {
    if needs.reads_data {
        watched
            .data_now(status, Hashing::Skip)
            .await
            .map_err(|error| ("read the keys", error))?;
    }
    if needs.administers && status.api == Api::V3 {
        // One role allows snapshots, hashes, defragmenting and changes of membership alike.
        let tried = async { watched.client().await?.try_snapshot().await };
        tried
            .await
            .map_err(|error| ("make calls of etcd's maintenance API", error))?;
    }
    Ok(())
}

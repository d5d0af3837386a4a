//! Checks that change nothing and refuse a run that is known to end badly.

mod access;
mod binary;
mod certificates;
mod clocks;
mod data;
mod flags;
mod health;
mod kops;
mod kubernetes;
mod ladder;
mod needs;
mod tally;
mod versions;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};

pub use self::access::reachability;
pub use self::binary::{Install, stage};
pub use self::needs::Needs;
use self::versions::AuthStates;
use crate::model::text::{joined, list};
use crate::model::{Check, CheckResult, Masker, Picture, Verdict, Version};
use crate::observe::Observer;
use crate::observe::survey::Logs;
use crate::ssh::{Fleet, Link, SshError};

/// Generous, since what runs out of time is unchecked and stops nothing.
const SURVEYING: Duration = Duration::from_secs(30);
const HASHING: Duration = Duration::from_secs(150);

pub type Unreachable = [(Arc<Link>, SshError)];

/// Everything but [`reachability`], which comes before the lock. The facts are gathered side by
/// side, and then judged without another look.
pub async fn cluster_checks(
    needs: &Needs,
    picture: &Picture,
    fleet: &Fleet,
    observer: &Observer,
) -> Vec<CheckResult> {
    use Check::*;
    let wanted = needs.checks();
    let any_of = |checks: &[Check]| checks.iter().any(|check| wanted.contains(check));
    let on_hosts = any_of(&[
        Quota,
        DiskRoom,
        Certificates,
        Clocks,
        TargetRelease,
        Flags,
        Rejoins,
    ]);
    let (members, agreements, sudo, validation, nodes, auth) = tokio::join!(
        OptionFuture::from(on_hosts.then(|| observer.survey(picture, Logs::Skip, SURVEYING))),
        OptionFuture::from(any_of(&[Hashes]).then(|| observer.agreements(picture, HASHING))),
        OptionFuture::from(any_of(&[Sudo]).then(|| access::sudo(fleet, &needs.sudo_on))),
        OptionFuture::from(
            any_of(&[KopsValidates]).then(|| kops::validates(observer.deployment()))
        ),
        OptionFuture::from(
            needs
                .kubernetes
                .is_some()
                .then(|| kubernetes::Survey::make(fleet))
        ),
        auth_states(needs, picture, observer),
    );
    let (members, agreements) = (members.unwrap_or_default(), agreements.unwrap_or_default());
    let (access, target) = (access::etcd_access(picture), needs.target.as_ref());
    // A member that we are locked out of may well be healthy.
    let locked_out = access.verdict == Verdict::Block;
    let each_hop = |check: &dyn Fn(&Picture, Option<&Version>) -> CheckResult| match &needs.ladder {
        Some(ladder) => ladder::each_hop(ladder, picture, check),
        None => Some(check(picture, target)),
    };
    let make = |check| match check {
        Ssh | SameCluster => None,
        Sudo => sudo.clone(),
        EtcdAccess => Some(access.clone()),
        KopsValidates => validation.clone(),
        VersionSkew | KubernetesCertificates | DisruptionBudgets | RemovedApis => {
            Some(match nodes.as_ref().zip(needs.kubernetes.as_ref()) {
                Some((survey, to)) => survey.judge(check, to),
                None => unchecked(check, "the runbook has no `kubeadm: upgrade`"),
            })
        }
        KopsRelease | ManagerImage | EtcdVolumes | BackupStore | EtcdOutage => {
            Some(needs.kops.judge(check))
        }
        TargetRelease if target.is_none() && !needs.kops.transitions.is_empty() => {
            Some(needs.kops.judge(check))
        }
        TargetRelease if needs.pins_running_etcd() => Some(versions::kept_release(picture)),
        TargetRelease => each_hop(&|picture, to| versions::target_release(picture, &members, to)),
        _ if picture.etcd.is_empty() => {
            Some(unchecked(check, "the cluster file names no etcd cluster"))
        }
        Certificates => Some(certificates::dates(&members)),
        Rejoins => Some(flags::rejoins(picture, &members)),
        Clocks => Some(clocks::skew(&members)),
        TargetBinary => Some(binary::obtainable(needs, picture)),
        MembersHealthy if locked_out => Some(unchecked(check, "not every member can be asked")),
        MembersHealthy => Some(health::members(picture)),
        Alarms => Some(health::alarms(picture)),
        Hashes => Some(data::hashes(picture, &agreements)),
        Quota => Some(data::quota(picture, &members)),
        DiskRoom => Some(data::disk_room(picture, &members)),
        VersionHop => each_hop(&versions::hop),
        PatchLevel => each_hop(&|picture, to| versions::patch_level(picture, &auth, to)),
        Auth => each_hop(&|_, to| versions::auth(&auth, to.or(needs.kops.etcd_target().as_ref()))),
        Flags => each_hop(&|picture, to| flags::accepted(picture, &members, to)),
    };
    let mut results: Vec<_> = wanted.into_iter().filter_map(make).collect();
    for result in &mut results {
        if result.verdict == Verdict::Block && needs.mended.contains(&result.check) {
            (result.verdict, result.fix) = (Verdict::Warn, None);
        }
    }
    results
}

/// What blocks now but may well pass in a moment, as an election does.
pub fn passing_fault(needs: &Needs, picture: &Picture) -> Option<String> {
    let health = health::members(picture);
    let may_pass = needs.checks().contains(&Check::MembersHealthy)
        && access::etcd_access(picture).verdict != Verdict::Block
        && !picture.members().any(|(_, member)| member.is_down());
    (may_pass && health.verdict != Verdict::Pass).then_some(health.evidence)
}

async fn auth_states(needs: &Needs, picture: &Picture, observer: &Observer) -> AuthStates {
    let concerned = picture.etcd.iter().filter(|(_, view)| {
        let target = needs.target.clone().or(needs.kops.etcd_target());
        let rungs = needs.ladder.iter().flat_map(|ladder| &ladder.rungs);
        rungs
            .chain(&target)
            .any(|to| versions::depends_on_auth(view.cluster_version(), to))
    });
    let states = concerned.map(async |(name, view)| {
        let state = match view.serving_voters().min_by_key(|(_, s)| &s.version) {
            Some((host, _)) => async { observer.member(name, host)?.client().await?.auth().await }
                .await
                .map_err(|error| format!("{host} does not tell: {error}")),
            None => Err("no member serves".to_owned()),
        };
        (name.clone(), state)
    });
    join_all(states).await.into_iter().collect()
}

/// Applies the runbook's `requires` and the operator's waivers, and hides secrets.
pub fn judge(results: &mut [CheckResult], required: &[Check], waived: &[Check], masker: &Masker) {
    for result in results {
        result.evidence = masker.mask(&result.evidence);
        if result.verdict == Verdict::Unchecked && required.contains(&result.check) {
            result.verdict = Verdict::Block;
            result.fix = Some("the runbook requires this check; make it possible".to_owned());
        }
        if result.verdict == Verdict::Block && waived.contains(&result.check) {
            result.verdict = Verdict::Waived;
        }
    }
}

/// The refusal, if anything blocks.
pub fn refusal(results: &[CheckResult]) -> Option<String> {
    let blocks = results
        .iter()
        .filter(|result| result.verdict == Verdict::Block);
    let explain = |result: &CheckResult| {
        let fix = result
            .fix
            .as_ref()
            .map(|fix| format!("\n  next: {fix}"))
            .unwrap_or_default();
        format!(
            "check `{}` blocks the run: {}{fix}",
            result.check, result.evidence
        )
    };
    Some(joined(blocks.map(explain), "\n")).filter(|refusal| !refusal.is_empty())
}

fn pass(check: Check, evidence: impl Into<String>) -> CheckResult {
    CheckResult {
        check,
        verdict: Verdict::Pass,
        evidence: evidence.into(),
        fix: None,
    }
}

fn unchecked(check: Check, reason: impl Into<String>) -> CheckResult {
    CheckResult {
        verdict: Verdict::Unchecked,
        ..pass(check, reason)
    }
}

fn block(check: Check, evidence: impl Into<String>, fix: impl Into<String>) -> CheckResult {
    CheckResult {
        verdict: Verdict::Block,
        fix: Some(fix.into()),
        ..pass(check, evidence)
    }
}

/// Says each fault once, with everyone who has it: `main on a, b: connection refused`.
fn grouped<W: ToString>(faults: impl IntoIterator<Item = (W, String)>) -> String {
    let mut groups: indexmap::IndexMap<String, BTreeSet<String>> = Default::default();
    for (who, fault) in faults {
        groups.entry(fault).or_default().insert(who.to_string());
    }
    let together = |everyone: &BTreeSet<String>| {
        let mut cluster = None;
        list(everyone.iter().map(|who| match who.split_once(" on ") {
            Some((etcd, host)) if cluster.replace(etcd) == Some(etcd) => host,
            _ => who,
        }))
    };
    let each = groups.iter();
    joined(
        each.map(|(fault, who)| format!("{}: {fault}", together(who))),
        "; ",
    )
}

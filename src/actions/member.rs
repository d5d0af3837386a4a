//! `member`: has the platform's command run, then sees that it had its effect.

use std::time::Duration;

use tokio::time::Instant;

use super::command::{Command, Site};
use super::{At, Awaited, Guard, Halt, Run, Scope, Unresolved, World, job, tasks};
use crate::journal::TaskResult;
use crate::model::{EtcdName, HostName, MemberOp, Script, Task, Version};
use crate::observe::Watched;
use crate::platform::Platform;
use crate::platform::supervised::Arguments;
use crate::runbook::MemberStep;
use crate::syntax::{Fact, Facts, Span, Template, parse_count};

const STOPPING: Duration = Duration::from_secs(60);
/// A large database takes long to load.
const STARTING: Duration = Duration::from_secs(300);
/// For a host that is out of reach to come back.
const RETURNING: Duration = Duration::from_secs(15);

pub async fn perform(run: &Run, at: &At<'_>, step: &MemberStep) -> Result<(), Halt> {
    let clusters = run
        .resolve(|world| world.etcd_clusters(&at.scope, &at.step.span, step.cluster.as_ref()))
        .await?;
    let hosts = at
        .scope
        .hosts
        .iter()
        .filter(|host| run.cluster.has_member(host));
    let members: Vec<_> = hosts
        .flat_map(|host| clusters.iter().map(move |etcd| Task::member(host, etcd)))
        .collect();
    let restart = Guard::restart(run, at, &clusters);
    if may_pass_no_return_unasked(run, at, step) {
        restart.ask_point_of_no_return(&run.look().await?).await?;
    }
    let guard = match step.op {
        _ if at.step.is_disruptive() => Some(restart),
        // A package's scripts may restart the member.
        MemberOp::Install => Guard::of_command(run, at),
        _ => None,
    };
    let guard = guard.as_ref();
    tasks::run_all(run, at, &members, async |task| match task {
        Task {
            host: Some(host),
            etcd: Some(etcd),
        } => {
            let watched = run.observer.member(etcd, host).map_err(Halt::failed)?;
            Member {
                command: Command {
                    run,
                    at,
                    task,
                    site: Site::Host,
                    guard,
                },
                step,
                etcd,
                watched,
            }
            .perform()
            .await
        }
        _ => Ok(TaskResult::default()),
    })
    .await
}

/// The guard has asked before it let the member be stopped, and asking again now, perhaps only
/// because a link has dropped, would leave it down. But a member may have been down all along.
fn may_pass_no_return_unasked(run: &Run, at: &At<'_>, step: &MemberStep) -> bool {
    let stopped_by_us = |host| run.recorder.state().has_disrupted(host);
    let known_at_the_gate =
        |version: &Template| !version.mentions(&["item"]) && !version.mentions(&["steps"]);
    match step.op {
        MemberOp::Install => {
            at.scope.admitted.is_none() || !step.arguments.values().all(known_at_the_gate)
        }
        MemberOp::Start => !at.scope.hosts.iter().all(stopped_by_us),
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// An argument that is not known yet appears as it is written.
    Show,
}

pub struct MemberScript {
    pub script: Script,
    pub release: Option<Version>,
    arguments: Arguments,
}

/// The platform's command. `None` for a `stage` that it lacks, or a rehearsal that it cannot give.
pub fn member_script(
    world: &World<'_>,
    platform: &dyn Platform,
    (scope, span): (&Scope<'_>, &Span),
    step: &MemberStep,
    (etcd, host): (&EtcdName, &HostName),
    purpose: Purpose,
) -> Result<Option<MemberScript>, Unresolved> {
    let (mut facts, mut arguments, mut release) = (Facts::default(), Arguments::new(), None);
    for name in step.op.arguments() {
        let given = step.arguments.get(name);
        let text = |template: &Template| match world.text(scope, Some(host), template) {
            Err(error) if error.is_unreadable() && purpose == Purpose::Show => {
                Ok(template.written().to_owned())
            }
            text => text,
        };
        let (value, text) = match (*name, given) {
            ("bump", _) => {
                let bump = given.map(|bump| world.parsed(scope, Some(host), bump, parse_count));
                let bump = bump.transpose()?.unwrap_or(0);
                (Fact::data(bump), bump.to_string())
            }
            ("version", _) | (_, None) => {
                release = world.version(scope, Some(host), given)?;
                let exact = release.as_ref().filter(|release| release.patch().is_some());
                let inexact =
                    || Unresolved::invalid(span, "this needs an exact release, such as 3.5.16");
                let exact = exact.ok_or_else(inexact)?;
                (Fact::data(exact), exact.to_string())
            }
            (_, Some(template)) => text(template).map(|text| (Fact::data(&text), text))?,
        };
        facts = facts.with(name, value);
        arguments.insert(name, text);
    }
    let can_rehearse = platform
        .supervised()
        .is_some_and(|it| it.performs(step.op, etcd));
    match platform.command(step.op, etcd, host, facts, world.masker) {
        Some(_) if step.is_rehearsal && !can_rehearse => Ok(None),
        Some(script) => {
            let mut script = script.map_err(|error| Unresolved::invalid(span, error))?;
            if step.is_rehearsal {
                script.prepend("rehearsal=yes");
                script.shown = format!("(see that `{}` could work)", step.op);
            }
            Ok(Some(MemberScript {
                script: world.with_environment(scope, Some(host), script, None)?,
                release,
                arguments,
            }))
        }
        None if step.op == MemberOp::Stage => Ok(None),
        None => Err(Unresolved::invalid(span, platform.lack(step.op, etcd))),
    }
}

struct Member<'a> {
    command: Command<'a>,
    step: &'a MemberStep,
    etcd: &'a EtcdName,
    watched: &'a Watched,
}

impl Member<'_> {
    async fn perform(&self) -> Result<TaskResult, Halt> {
        let (Command { run, at, task, .. }, op) = (&self.command, self.step.op);
        let member = (self.etcd, self.watched.host());
        let resolved = run.resolve(|world| {
            member_script(
                world,
                &*run.platform,
                (&at.scope, &at.step.span),
                self.step,
                member,
                Purpose::Run,
            )
        });
        let Some(MemberScript {
            script,
            release,
            arguments,
        }) = resolved.await?
        else {
            return Ok(TaskResult::noting(match self.step.is_rehearsal {
                true => "unchecked: the cluster file's own command cannot be rehearsed",
                false => {
                    "unchecked: the cluster file has no `stage` command, so nothing was fetched"
                }
            }));
        };
        if self.step.is_rehearsal {
            let prepared = async || self.prepared(&script, &arguments).await;
            let mut result = self
                .command
                .execute(prepared, async || Ok(Some(false)))
                .await?;
            result.lift_notes();
            return Ok(result);
        }
        let in_flight = run.recorder.state().is_in_flight(&at.path, task);
        if !in_flight && op.starts_member() && self.is_running().await {
            self.await_start().await?;
            return Ok(TaskResult::noting("it was running already"));
        }
        // Rebuilding the data under a running member would take it down behind the guard's back.
        if !in_flight && op == MemberOp::Restore && self.is_down().await != Some(true) {
            return Err(Halt::failed(
                "the member is not known to be stopped; stop it first",
            ));
        }
        if let (false, MemberOp::Install, Some(release)) = (in_flight, op, &release) {
            self.refuse_closed_way_back(release).await?;
        }
        let took_effect = async || match op {
            MemberOp::Stop => Ok(self.is_down().await),
            MemberOp::Start => Ok(self.is_down().await.map(|absent| !absent)),
            _ => Ok(None),
        };
        let mut result = self
            .command
            .execute(
                async || self.prepared(&script, &arguments).await,
                took_effect,
            )
            .await?;
        if run.platform.supervised().is_some() {
            result.lift_notes();
        }
        match (op, &result.error) {
            (MemberOp::Stop, None) => {
                self.await_stop().await?;
                // On the record, so that it shows if somebody else brings the member back.
                if at.path.is_in_recovery() {
                    run.look().await?;
                }
            }
            (MemberOp::Stop, Some(_)) if self.is_down().await == Some(true) => {
                (result.error, result.note) = (
                    None,
                    Some("the command failed, but the member is down".to_owned()),
                );
            }
            (MemberOp::Start | MemberOp::Join, None) => self.await_start().await?,
            (MemberOp::Install, None) => result.installed = release,
            (MemberOp::Restore, None)
                if self.step.arguments.contains_key("bump")
                    && !run.platform.bumps_revision(self.etcd) =>
            {
                result.note = Some("the `restore` command does not use `bump`, so the revision goes back: restart every client, API servers first".to_owned());
            }
            _ => {}
        }
        Ok(result)
    }

    async fn prepared(&self, script: &Script, arguments: &Arguments) -> Result<Script, Halt> {
        let (Command { run, at, task, .. }, op) = (&self.command, self.step.op);
        let mut script = script.clone();
        let Some(platform) = run.platform.supervised() else {
            return Ok(script);
        };
        let host = self.watched.host();
        job::hold(run, &at.path, host).await?;
        let link = run.fleet.link(host).map_err(Halt::failed)?;
        let preparing = platform.prepare(op, (link, self.etcd), arguments, &mut script);
        let when = if op == MemberOp::Stage {
            "is going to change"
        } else {
            "changes"
        };
        let diffs = run.interruptible(preparing).await?.map_err(Halt::Failed)?;
        for diff in diffs.iter().filter(|_| !self.step.is_rehearsal) {
            run.note(&at.path, run.masker.mask(&format!("{task} {when} {diff}")))?;
        }
        Ok(script)
    }

    /// No preflight stands before a recovery. Only one that rebuilds the data may go below the
    /// cluster version, and that is an outage.
    async fn refuse_closed_way_back(&self, release: &Version) -> Result<(), Halt> {
        let Command { run, at, .. } = self.command;
        if !at.path.is_in_recovery() || at.scope.outage.is_some() {
            return Ok(());
        }
        run.look().await?;
        match run.recorder.state().cluster_versions.get(self.etcd) {
            Some(current) if *current > release.minor() => Err(Halt::Failed(format!(
                "the point of no return has passed: {release} cannot start at cluster version {current}"
            ))),
            _ => Ok(()),
        }
    }

    /// `None` if the host stays out of reach.
    async fn is_down(&self) -> Option<bool> {
        let Command { run, at, .. } = self.command;
        let asked = run.try_until(&at.path, RETURNING, async || {
            Ok(self
                .watched
                .is_down()
                .await
                .map_or_else(|e| Awaited::Pending(e.to_string()), Awaited::Ready))
        });
        asked.await.ok()?.ok()
    }

    /// One look is enough for a member that is down, as it usually is before its start.
    async fn is_running(&self) -> bool {
        !self.watched.look().await.is_down() && self.is_down().await == Some(false)
    }

    async fn await_stop(&self) -> Result<(), Halt> {
        let Command { run, at, .. } = self.command;
        self.watched.hang_up();
        run.until(&at.path, at.scope.limit(STOPPING), async || {
            Ok(Awaited::unless(match self.watched.is_down().await {
                Ok(true) => None,
                Ok(false) => Some("the member is still running".to_owned()),
                Err(error) => Some(format!(
                    "it cannot be seen whether the member has stopped: {error}"
                )),
            }))
        })
        .await
    }

    async fn await_start(&self) -> Result<(), Halt> {
        let Command { run, at, .. } = self.command;
        let (began, mut seen_running) = (Instant::now(), false);
        let started = run.until(&at.path, at.scope.limit(STARTING), async || {
            let picture = run.look().await?;
            let Some((view, member)) = picture
                .etcd
                .get(self.etcd)
                .and_then(|v| Some((v, v.member(self.watched.host())?)))
            else {
                return Ok(Awaited::Ready(()));
            };
            // Without quorum a member answers nobody, and the rest may be started by later steps.
            let in_quorum = view.serving_voters().next().is_some() || view.members.len() == 1;
            seen_running |= member.is_running();
            match member.problem() {
                _ if member.is_serving() || (member.is_running() && !in_quorum) => {
                    Ok(Awaited::Ready(()))
                }
                _ if member.is_down() && seen_running => {
                    Err(Halt::failed("the member started and then died"))
                }
                _ if member.is_down()
                    && began.elapsed() > at.scope.limit(run.platform.time_to_appear()) =>
                {
                    Err(Halt::failed(
                        "the command succeeded, but the member is not running",
                    ))
                }
                problem => Ok(Awaited::Pending(format!(
                    "the member is not up: {}",
                    problem.unwrap_or_default()
                ))),
            }
        });
        match started.await {
            Err(Halt::Failed(why)) => Err(Halt::Failed(why + &self.watched.last_words().await)),
            result => result,
        }
    }
}

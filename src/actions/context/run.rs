//! A run as its actions see it: the way to the hosts, the journal, and patient waiting.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::freshness::Freshness;
use super::recent::Recent;
use super::{Halt, Operator, Orders, Unresolved, World};
use crate::cluster::Cluster;
use crate::journal::{Event, Progress, Recorder};
use crate::library::LazyCatalogue;
use crate::model::time::brief;
use crate::model::{
    Binding, Check, CheckResult, ClusterRecord, EtcdName, HostName, Masker, MemberState, Picture,
    RunId, StepPath, Verdict,
};
use crate::observe::{Memory, Observer, Snapshots};
use crate::platform::Platform;
use crate::ssh::Lock;

/// How long a fact may stay unreadable, as while a link reconnects, before that counts.
const FLICKER: Duration = Duration::from_secs(5);

pub struct Run {
    pub cluster: Arc<Cluster>,
    pub platform: Arc<dyn Platform>,
    pub observer: Observer,
    pub recent: Recent,
    pub freshness: Freshness,
    pub snapshots: Snapshots,
    pub catalogue: LazyCatalogue,
    pub lock: Lock,
    /// Whether the lock is held in the backup store too.
    pub anchored: Cell<bool>,
    pub recorder: Recorder,
    pub masker: Masker,
    pub orders: Orders,
    pub operator: Box<dyn Operator>,
    /// Where local commands run.
    pub working_dir: PathBuf,
    /// Cancelled by the first Ctrl-C.
    pub interrupt: CancellationToken,
    pub stopping: Cell<Stopping>,
    /// When a wait last found that it must go on waiting.
    pub last_waited: Cell<Option<Instant>>,
}

/// Whether the run may stop of its own accord at the step that it has reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stopping {
    /// A member may be on its way down, and what is left of the step or turn brings it back.
    NotNow,
    UnlessAMemberIsDown,
    #[default]
    AtOnce,
}

pub enum Awaited<T> {
    Ready(T),
    /// What is still missing.
    Pending(String),
}

impl Awaited<()> {
    pub fn unless(objection: Option<String>) -> Self {
        objection.map_or(Self::Ready(()), Self::Pending)
    }
}

impl Run {
    pub fn id(&self) -> RunId {
        self.recorder.state().header.run.clone()
    }

    pub fn record(&self, event: Event) -> Result<(), Halt> {
        match event {
            Event::TaskStarted { .. } => self.recent.effect_begins(),
            Event::StepFinished { .. } => self.recent.step_has_ended(),
            Event::Accepted(ref consent)
                if self.recorder.state().covers_present_writes(consent) =>
            {
                self.freshness.consent_is_current.set(true)
            }
            _ => {}
        }
        self.recorder.record(event)?;
        if self.recorder.disk_is_full() {
            self.interrupt.cancel();
        }
        Ok(())
    }

    pub fn note(&self, step: &StepPath, text: String) -> Result<(), Halt> {
        self.record(Event::Noted {
            step: step.clone(),
            text,
        })
    }

    pub fn binding(&self, etcd: &EtcdName) -> Binding {
        self.recorder
            .state()
            .bindings
            .get(etcd)
            .cloned()
            .unwrap_or_default()
    }

    pub fn memory(&self) -> Memory {
        let state = self.recorder.state();
        Memory {
            bindings: state.bindings.clone(),
            observed: state.observed.clone().unwrap_or_default(),
            cluster_versions: state.cluster_versions.clone(),
        }
    }

    /// Journals the change, if it is one. Hosts work side by side, so `change` is given the binding
    /// as it is at this moment.
    pub fn rebind(&self, etcd: &EtcdName, change: impl FnOnce(&mut Binding)) -> Result<(), Halt> {
        let before = self.binding(etcd);
        let mut binding = before.clone();
        change(&mut binding);
        for (host, member) in &mut binding.members {
            if member.process != before.member(host).process {
                member.process_since = Some(jiff::Timestamp::now());
            }
        }
        if binding == before {
            return Ok(());
        }
        let (etcd, binding) = (etcd.clone(), Box::new(binding));
        self.record(Event::Bound { etcd, binding })
    }

    /// Journals a finding that is made in the middle of a run, and refuses to go on.
    pub fn refuse<T>(&self, check: Check, evidence: String, fix: &str) -> Result<T, Halt> {
        let result = self.record_finding(check, Verdict::Block, evidence, fix)?;
        Err(Halt::Refused(result.refusal()))
    }

    /// The same, unless the operator has waived the check.
    pub fn refuse_unless_waived(
        &self,
        check: Check,
        evidence: String,
        fix: &str,
    ) -> Result<(), Halt> {
        match self.orders.waive.contains(&check) {
            true => self
                .record_finding(check, Verdict::Waived, evidence, fix)
                .map(drop),
            false => self.refuse(check, evidence, &format!("{fix}, or pass --waive {check}")),
        }
    }

    fn record_finding(
        &self,
        check: Check,
        verdict: Verdict,
        evidence: String,
        fix: &str,
    ) -> Result<CheckResult, Halt> {
        let (evidence, fix) = (self.masker.mask(&evidence), Some(fix.to_owned()));
        let result = CheckResult {
            check,
            verdict,
            evidence,
            fix,
        };
        let is_said = |it: &CheckResult| {
            (it.check, it.verdict, &it.evidence) == (check, verdict, &result.evidence)
        };
        if !self.recorder.state().waivers.iter().any(is_said) {
            self.record(Event::Checked {
                results: vec![result.clone()],
            })?;
        }
        Ok(result)
    }

    /// Whether it is waived in this sitting, or was in an earlier one.
    pub fn has_waived(&self, check: Check) -> bool {
        self.orders.waive.contains(&check)
            || self
                .recorder
                .state()
                .waivers
                .iter()
                .any(|it| it.check == check)
    }

    pub async fn look(&self) -> Result<Picture, Halt> {
        self.journal_changes(self.recent.or(self.observer.look()).await)
    }

    pub fn journal_changes(&self, picture: Picture) -> Result<Picture, Halt> {
        let known = self.recorder.state().observed.clone().unwrap_or_default();
        let mut etcd = ClusterRecord::outline(&picture);
        for (name, record) in &mut etcd {
            // A spell in which nobody answers must not make us forget which cluster this is.
            record.cluster_id = record.cluster_id.or_else(|| known.get(name)?.cluster_id);
            record.initial_cluster = (record.initial_cluster.take())
                .or_else(|| known.get(name)?.initial_cluster.clone());
        }
        if etcd != known {
            self.record(Event::Observed { etcd })?;
        }
        Ok(picture)
    }

    /// Evaluates against the journal alone, and looks at the cluster only if that is not enough.
    pub async fn resolve<T>(
        &self,
        evaluate: impl Fn(&World<'_>) -> Result<T, Unresolved>,
    ) -> Result<T, Halt> {
        Ok(self.try_resolve(FLICKER, evaluate).await??)
    }

    pub async fn try_resolve<T>(
        &self,
        patience: Duration,
        evaluate: impl Fn(&World<'_>) -> Result<T, Unresolved>,
    ) -> Result<Result<T, Unresolved>, Halt> {
        let (began, mut picture) = (Instant::now(), None::<Picture>);
        let (mut unreachable, mut completed) = (None::<Vec<HostName>>, false);
        loop {
            let result = self.with_world(picture.as_ref(), |world| {
                evaluate(&World {
                    unreachable: unreachable.as_deref(),
                    ..*world
                })
            });
            let wants_kops = result.as_ref().is_err_and(Unresolved::wants_kops);
            if let Some(plain) = picture.take_if(|_| wants_kops && !completed) {
                (picture, completed) = (Some(self.observer.complete(plain).await), true);
                continue;
            }
            let may_clear = picture.as_ref().is_none_or(|picture| {
                began.elapsed() < patience
                    && picture
                        .members()
                        .any(|(_, m)| m.state() == MemberState::Unknown)
            });
            if !may_clear || !result.as_ref().is_err_and(Unresolved::is_unreadable) {
                return Ok(result);
            }
            if picture.is_some() {
                sleep(Duration::from_millis(200)).await;
            }
            (picture, completed) = (Some(self.look().await?), false);
            if self.recorder.state().recovery.is_some() {
                unreachable = Some(self.observer.hosts().unreachable().await);
            }
        }
    }

    pub fn with_world<T>(
        &self,
        picture: Option<&Picture>,
        evaluate: impl FnOnce(&World<'_>) -> T,
    ) -> T {
        let state = self.recorder.state();
        evaluate(&World {
            cluster: &self.cluster,
            masker: &self.masker,
            state: Some(&state),
            picture,
            unreachable: None,
            is_forecast: false,
        })
    }

    /// The hosts on which the run has taken a member down that is not running again yet.
    pub async fn left_down(&self) -> Result<Vec<HostName>, Halt> {
        let mut hosts: Vec<_> = self
            .recorder
            .state()
            .disrupted
            .iter()
            .map(|(_, host)| host.clone())
            .collect();
        if !hosts.is_empty() {
            let picture = self.look().await?;
            hosts.retain(|host| {
                picture
                    .members()
                    .any(|(_, m)| m.host == *host && !m.is_running())
            });
        }
        Ok(hosts)
    }

    async fn may_stop(&self) -> Result<bool, Halt> {
        Ok(match self.stopping.get() {
            Stopping::NotNow => false,
            Stopping::UnlessAMemberIsDown => self.left_down().await?.is_empty(),
            Stopping::AtOnce => true,
        })
    }

    pub async fn stop_if_interrupted(&self) -> Result<(), Halt> {
        if self.interrupt.is_cancelled() && self.may_stop().await? {
            Err(Halt::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Asks `probe` until it is ready, often at first and then less so. It is asked at least once.
    pub async fn until<T>(
        &self,
        step: &StepPath,
        limit: Duration,
        probe: impl AsyncFnMut() -> Result<Awaited<T>, Halt>,
    ) -> Result<T, Halt> {
        let result = self.try_until(step, limit, probe).await?;
        result.map_err(|missing| Halt::Failed(format!("after {}, {missing}", brief(limit))))
    }

    /// As [`Self::until`], but running out of time gives what was still missing.
    pub async fn try_until<T>(
        &self,
        step: &StepPath,
        limit: Duration,
        mut probe: impl AsyncFnMut() -> Result<Awaited<T>, Halt>,
    ) -> Result<Result<T, String>, Halt> {
        let began = Instant::now();
        loop {
            let missing = match probe().await? {
                Awaited::Ready(value) => return Ok(Ok(value)),
                Awaited::Pending(missing) => self.masker.mask(&missing),
            };
            let Some(left) = limit.checked_sub(began.elapsed()) else {
                return Ok(Err(missing));
            };
            self.last_waited.set(Some(Instant::now()));
            self.recorder.progress(Progress::Waiting {
                step,
                what: &missing,
                left,
            });
            self.stop_if_interrupted().await?;
            let pause =
                (began.elapsed() / 20).clamp(Duration::from_millis(40), Duration::from_millis(500));
            sleep(pause.min(left)).await;
        }
    }

    /// Lets `duration` pass, open to an interrupt.
    pub async fn pause(&self, step: &StepPath, duration: Duration, what: &str) -> Result<(), Halt> {
        self.try_until(step, duration, async || {
            Ok(Awaited::<()>::Pending(what.to_owned()))
        })
        .await
        .map(drop)
    }

    /// Gives `work` up at an interrupt. Only for work that leaves nothing half done.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let mut work = std::pin::pin!(work);
        match self.interrupt.run_until_cancelled(&mut work).await {
            Some(value) => Ok(value),
            None => {
                self.stop_if_interrupted().await?;
                Ok(work.await)
            }
        }
    }
}

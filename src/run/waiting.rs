//! Waits that show their progress, and the points at which an interrupt may end them.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::context::Run;
use super::halt::Halt;
use crate::eval::Scope;
use crate::journal::Progress;
use crate::model::time::{self, brief};
use crate::model::{ErrorKind, HostName, StepPath};
use crate::ports::clock;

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

impl Scope<'_> {
    /// How long the step may take.
    pub fn limit(&self, default: Duration) -> Duration {
        let left = self
            .ends
            .map_or(Duration::MAX, |ends| time::between(clock::now(), ends));
        self.timeout().unwrap_or(default).min(left)
    }
}

impl Run {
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
            let cluster_state = self.look().await?;
            hosts.retain(|host| {
                cluster_state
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
        result.map_err(|missing| {
            Halt::Failed(ErrorKind::Timeout.error(format!("after {}, {missing}", brief(limit))))
        })
    }

    /// This is like [`Self::until`], but running out of time gives what was still missing.
    pub async fn try_until<T>(
        &self,
        step: &StepPath,
        limit: Duration,
        mut probe: impl AsyncFnMut() -> Result<Awaited<T>, Halt>,
    ) -> Result<Result<T, String>, Halt> {
        let (began, stopwatch) = (Instant::now(), crate::prompt::Stopwatch::start());
        loop {
            let missing = match probe().await? {
                Awaited::Ready(value) => return Ok(Ok(value)),
                Awaited::Pending(missing) => self.masker.mask(&missing),
            };
            let left = stopwatch.left_of(limit).await;
            if left.is_zero() {
                return Ok(Err(missing));
            }
            self.note_waiting();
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

    pub fn stopping(&self) -> Stopping {
        self.stopping.get()
    }

    pub fn set_stopping(&self, stopping: Stopping) {
        self.stopping.set(stopping);
    }

    pub fn note_waiting(&self) {
        self.last_waited.set(Some(Instant::now()));
    }

    /// Whether a wait has found within the last `period` that it must go on waiting.
    pub fn has_waited_within(&self, period: Duration) -> bool {
        self.last_waited
            .get()
            .is_some_and(|at| at.elapsed() < period)
    }
}

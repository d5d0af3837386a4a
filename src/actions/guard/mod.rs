//! The guard around everything that takes a member away. The runbook's author has no say in it.

mod leadership;
mod no_return;
mod window;

pub use leadership::move_leader;
pub use no_return::goal_minor;

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::actions::{At, Awaited, Halt, Question, Run};
use crate::journal::Event;
use crate::model::text::list;
use crate::model::{ClusterView, EtcdName, HostName, MemberId, Picture};
use crate::observe::Watched;
use crate::safety::quorum::{self, Ruling};

/// An election or a reconnect passes in less.
const PATIENCE: Duration = Duration::from_secs(10);
/// An admission older than this is not acted on. Its picture may be 20 ms older.
const FRESH: Duration = Duration::from_millis(180);
/// Assumed of a disruptive step about which nothing better is known.
pub const USUAL_DURATION: Duration = Duration::from_secs(30);

pub struct Guard<'a> {
    run: &'a Run,
    at: &'a At<'a>,
    hosts: Vec<HostName>,
    /// All of them, if empty.
    clusters: Vec<EtcdName>,
    harm: Harm,
    /// Hosts that have had their turn, and make the best new leaders.
    pub done: Vec<HostName>,
    /// Held against `--deadline`.
    pub expected_duration: Duration,
    admitted: Mutex<Option<Instant>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Harm {
    /// The members stop, and may come back on another release.
    Restart,
    /// They serve nothing for a while.
    Stall,
    Removal(MemberId),
    /// A command in a turn that does not say what it does.
    Possible,
}

impl<'a> Guard<'a> {
    fn new(
        run: &'a Run,
        at: &'a At<'a>,
        hosts: &[HostName],
        clusters: &[EtcdName],
        harm: Harm,
    ) -> Self {
        let expected_duration = at.scope.timeout().unwrap_or(USUAL_DURATION);
        let (hosts, clusters) = (hosts.to_vec(), clusters.to_vec());
        Self {
            run,
            at,
            hosts,
            clusters,
            harm,
            done: Vec::new(),
            expected_duration,
            admitted: Mutex::new(None),
        }
    }

    pub fn restart(run: &'a Run, at: &'a At<'a>, clusters: &[EtcdName]) -> Self {
        Self::new(run, at, &at.scope.hosts, clusters, Harm::Restart)
    }

    pub fn stall(run: &'a Run, at: &'a At<'a>, etcd: &EtcdName, host: &HostName) -> Self {
        Self::new(
            run,
            at,
            std::slice::from_ref(host),
            std::slice::from_ref(etcd),
            Harm::Stall,
        )
    }

    /// A member that does not answer may be on no known host.
    pub fn removal(
        run: &'a Run,
        at: &'a At<'a>,
        etcd: &EtcdName,
        id: MemberId,
        host: Option<&HostName>,
    ) -> Self {
        Self::new(
            run,
            at,
            host.map_or(&[], std::slice::from_ref),
            std::slice::from_ref(etcd),
            Harm::Removal(id),
        )
    }

    /// For a step that runs a command or changes a file, if there is any call for one.
    pub fn of_command(run: &'a Run, at: &'a At<'a>) -> Option<Self> {
        match &at.scope.admitted {
            _ if at.step.disrupts => Some(Self::restart(run, at, &[])),
            Some((_, hosts)) => Some(Self::new(run, at, hosts, &[], Harm::Possible)),
            None => None,
        }
    }

    /// Call it right before the effect. Returning means that the effect is safe, or accepted, as
    /// of this moment.
    pub async fn admit(&self) -> Result<(), Halt> {
        let mut admitted = self.admitted.lock().await;
        if admitted.is_some_and(|at| at.elapsed() < FRESH) {
            return Ok(());
        }
        let first = admitted.is_none() && self.harm != Harm::Possible;
        if first {
            self.check_window().await?;
        }
        let mut moves = 0;
        // Whatever takes time, be it a question or an election, is followed by another look.
        let looked = loop {
            let picture = self.await_quorum().await?;
            let looked = Instant::now();
            self.ask_consents(&picture).await?;
            let moved =
                self.harm != Harm::Possible && self.move_leaders(&picture, moves < 10).await?;
            moves += usize::from(moved);
            if !moved && looked.elapsed() < FRESH {
                break looked;
            }
        };
        if first && self.harm == Harm::Restart {
            self.run.record(Event::Disrupting {
                step: self.at.path.clone(),
                hosts: self.hosts.clone(),
            })?;
        }
        // What was accepted on the way must be on the record before it is acted on.
        self.run.recorder.sync()?;
        *admitted = Some(looked);
        Ok(())
    }

    /// After the last admission. An open connection costs etcd's shutdown half a second.
    pub fn hang_up(&self) {
        for host in self.hosts.iter().filter(|_| self.harm == Harm::Restart) {
            self.run
                .observer
                .members_on(host)
                .for_each(Watched::hang_up);
        }
    }

    fn views<'p>(
        &self,
        picture: &'p Picture,
    ) -> impl Iterator<Item = (&'p EtcdName, &'p ClusterView)> {
        picture
            .etcd
            .iter()
            .filter(|(name, _)| self.clusters.is_empty() || self.clusters.contains(name))
    }

    fn ruling(&self, picture: &Picture) -> Ruling {
        let rulings = self.views(picture).map(|(name, view)| {
            let ruling = match self.harm {
                Harm::Removal(id) => quorum::removing(view, id),
                _ => quorum::stopping(view, &self.hosts),
            };
            match ruling {
                Ruling::LosesQuorum(why) => {
                    Ruling::LosesQuorum(format!("{name} would lose quorum: {why}"))
                }
                ruling => ruling,
            }
        });
        rulings.max().unwrap_or(Ruling::Safe)
    }

    /// Refuses, after a short wait, unless quorum would hold or an outage is declared.
    pub async fn await_quorum(&self) -> Result<Picture, Halt> {
        let run = self.run;
        let picture = run.try_until(&self.at.path, PATIENCE, async || {
            let picture = run.journal_changes(run.recent.or(run.observer.look_afresh()).await)?;
            Ok(match self.ruling(&picture) {
                Ruling::LosesQuorum(why) if self.at.scope.outage.is_none() => Awaited::Pending(why),
                _ => Awaited::Ready(picture),
            })
        });
        picture.await?.map_err(|why| {
            let whom = match self.harm {
                Harm::Removal(id) => format!("remove member {id}"),
                _ => format!("take down {}", list(&self.hosts)),
            };
            Halt::Refused(format!(
                "the quorum guard will not let `{}` {whom}: {why}\n  next: bring the other members \
                 back, take fewer hosts at a time, or declare the step an `outage`",
                self.at.path
            ))
        })
    }

    async fn ask_consents(&self, picture: &Picture) -> Result<(), Halt> {
        match &self.at.scope.outage {
            Some((step, reason)) => {
                self.run
                    .consent(Question::declared_outage(step, reason))
                    .await?
            }
            None if self.ruling(picture) == Ruling::SoleVoter => {
                self.run.consent(Question::sole_voter()).await?
            }
            None => {}
        }
        match self.harm {
            Harm::Restart | Harm::Removal(_) => self.ask_point_of_no_return(picture).await,
            Harm::Stall | Harm::Possible => Ok(()),
        }
    }
}

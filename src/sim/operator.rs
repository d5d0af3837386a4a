//! A simulated operator, who resumes a run and does what its messages ask for. This operator never
//! waives a check, and tells the truth about whether a command has run.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::json;
use tokio::time::sleep;

use super::case::Case;
use super::faults::Fault;
use super::faults::When;
use super::invocation::{Arguments, RunHandle, Simulation};
use super::workloads::{CARELESS_RESTART, Workload};
use super::world::Site;
use crate::engine::{Ending, Unattended};
use crate::journal::{ConsentKind, Outcome};
use crate::model::ErrorKind;
use crate::run::{Operator, Question, RunOptions};

const INVOCATIONS_UNDER_FAULTS: usize = 3;
const INVOCATIONS_AFTERWARDS: usize = 12;
const INVOCATIONS_BEFORE_A_NEW_RUN: usize = 9;
/// Every fault with a time of its own has run out after this long.
const LONGEST_FAULT: Duration = Duration::from_secs(260);

/// How an operator behaves.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// The operator answers at a terminal after this long, and otherwise passes flags.
    pub answers_after: Option<Duration>,
    /// The first invocation is given no consent.
    pub hesitates: bool,
    pub pause: Duration,
}

impl Habits {
    pub const PLAIN: Self = Self {
        answers_after: None,
        hesitates: false,
        pause: Duration::from_secs(20),
    };

    pub fn random(rng: &mut fastrand::Rng) -> Self {
        let mut seconds = |all: [u64; 3]| Duration::from_secs(all[rng.usize(..3)]);
        Self {
            answers_after: Some(seconds([2, 2, 40])),
            pause: seconds([1, 30, 400]),
            hesitates: rng.u8(..6) == 0,
        }
        .with_flags(rng.bool())
    }

    fn with_flags(self, passes_flags: bool) -> Self {
        Self {
            answers_after: self.answers_after.filter(|_| !passes_flags),
            ..self
        }
    }
}

/// It agrees to these kinds of question after a while, and to no others.
pub struct Terminal(pub Duration, pub Vec<ConsentKind>);

impl Terminal {
    pub fn nobody() -> Box<Self> {
        Box::new(Self(Duration::ZERO, Vec::new()))
    }
}

impl Operator for Terminal {
    fn agrees<'a>(&'a self, question: &'a Question) -> LocalBoxFuture<'a, bool> {
        sleep(self.0)
            .map(|()| self.1.contains(&question.kind))
            .boxed_local()
    }
}

impl Simulation {
    fn arguments(
        &self,
        workload: &Workload,
        habits: Habits,
        is_willing: bool,
    ) -> Arguments<'static> {
        let allows_outage =
            is_willing && (workload.has_outage || self.world.get().size.members() == 1);
        let mut kinds = vec![
            ConsentKind::Confirm,
            ConsentKind::Irreversible,
            ConsentKind::PointOfNoReturn,
        ];
        kinds.extend(allows_outage.then_some(ConsentKind::Outage));
        let options = RunOptions {
            allow_minority: workload.runbook == "etcd-backup"
                && workload.causes.contains(&super::causes::Cause::HostsLost),
            yes: is_willing && habits.answers_after.is_none(),
            allow_outage: allows_outage && habits.answers_after.is_none(),
            allow_recovery: workload
                .recoveries
                .iter()
                .map(|it| (*it).to_owned())
                .collect(),
            cluster_confirmed: ["restore-cluster", "rebuild-from-survivor"]
                .iter()
                .any(|it| workload.recoveries.contains(it)),
            ..RunOptions::default()
        };
        let operator = match habits.answers_after.filter(|_| is_willing) {
            Some(delay) => Box::new(Terminal(delay, kinds)),
            None => Terminal::nobody(),
        };
        Arguments {
            options,
            take_over: false,
            operator,
            run_control: &Unattended,
            listener: None,
        }
    }

    /// Invokes the run until it has ended, or until the operator gives up. It returns the last ending.
    /// A run that preflight has refused is closed, so `run` may be another one afterwards.
    pub async fn see_through(&self, run: &mut RunHandle, case: &Case) -> Option<Ending> {
        let Case {
            workload,
            habits,
            faults,
            ..
        } = case;
        let most = match faults.iter().all(|it| it.fault.passes()) {
            _ if faults.is_empty() => 1,
            _ if !workload.can_finish() => INVOCATIONS_UNDER_FAULTS,
            true => INVOCATIONS_UNDER_FAULTS + INVOCATIONS_AFTERWARDS,
            false => INVOCATIONS_UNDER_FAULTS + 2,
        };
        let (mut last, mut calm_invocations, mut has_repaired) = (None::<Ending>, 0, false);
        let mut is_plain = false;
        let first_line = |it: &Ending| it.message.lines().next().map(str::to_owned);
        for number in 1..=most {
            let mut arguments = self.arguments(workload, *habits, number > 1 || !habits.hesitates);
            self.react(&mut arguments, run, last.as_ref(), calm_invocations);
            // Data that nobody could compare is given up in the end, where replacing it is the very goal.
            arguments.options.cluster_confirmed |= workload.replaces_data() && calm_invocations > 3;
            // A rebuild that has given way to another recovery leaves hosts without a member.
            if workload.takes == Some("rebuild-from-survivor") && calm_invocations > 3 {
                arguments
                    .options
                    .allow_recovery
                    .push("replace-member".to_owned());
            }
            // A plain `resume` tries the failed step again, which is all that a repair by hand needs.
            is_plain = has_repaired || calm_invocations % 2 == 1 && !is_plain;
            if is_plain {
                arguments.options.allow_recovery.clear();
            }
            let said_before = last.as_ref().map(first_line);
            last = self.invoke(run, arguments).await;
            let said = last
                .as_ref()
                .map(|it| format!("{}: {}", it.outcome, it.message));
            self.world.get().note(format!(
                "the invocation has ended: {}",
                said.as_deref().unwrap_or("killed")
            ));
            let stopped = match &last {
                Some(ending)
                    if matches!(ending.outcome, Outcome::Succeeded | Outcome::Recovered) =>
                {
                    break;
                }
                _ if number == most => break,
                _ => self.state_of(run),
            };
            if matches!(
                stopped.stopped,
                Some((Outcome::Succeeded | Outcome::Recovered, _))
            ) {
                break;
            }
            self.world
                .get()
                .strike_due(|when| when == When::WhileItStandsStill);
            sleep(habits.pause).await;
            if number >= INVOCATIONS_UNDER_FAULTS {
                calm_invocations += 1;
                let has_repaired_in_vain =
                    has_repaired && last.as_ref().map(first_line) == said_before;
                has_repaired =
                    self.put_right(workload, calm_invocations).await && !has_repaired_in_vain;
            }
            let only_stopped = faults
                .iter()
                .all(|it| matches!(it.fault, Fault::Kill(_) | Fault::Interrupt));
            if !stopped.is_resumable() {
                *run = self.prepare(workload.runbook, &workload.inputs);
            } else if calm_invocations == INVOCATIONS_BEFORE_A_NEW_RUN && !only_stopped {
                *run = self.start_anew(run, workload);
            }
        }
        last
    }

    /// Some messages say to start again, with what the cluster cannot tell any more.
    fn start_anew(&self, run: &RunHandle, workload: &Workload) -> RunHandle {
        self.world
            .get()
            .note("the operator starts a new run".to_owned());
        self.world.get().has_started_anew = true;
        let mut inputs = workload.inputs.clone();
        let is_for_newcomer = workload.spares > 0 || workload.takes == Some("correct-peer-url");
        if run.runbook.inputs.contains_key("peer_url")
            && !is_for_newcomer
            && self.cluster.hosts.len() > 1
        {
            (inputs["name"], inputs["peer_url"]) = (
                json!("c"),
                json!(Site::Production.host(2).seat(0).peer_url()),
            );
        }
        if run.runbook.inputs.contains_key("members") {
            let members = self.world.get().initial_cluster(Site::Production.etcd(0));
            inputs["members"] = match workload.runbook {
                "recover" => json!(members),
                _ => json!(Vec::from_iter(members.split(','))),
            };
        }
        self.prepare(workload.runbook, &inputs)
    }

    /// It tells whether a member was started by hand, and has stayed up.
    async fn put_right(&self, workload: &Workload, calm_invocations: usize) -> bool {
        if calm_invocations == 1 {
            self.world.get().stop_faults();
            sleep(LONGEST_FAULT).await;
        }
        let old = match workload.takes {
            Some("rebuild-from-survivor") => self.world.get().stop_old_members(),
            _ => Vec::new(),
        };
        if calm_invocations < 3 {
            return false;
        }
        let started = self.world.get().start_members_with_data(&old);
        sleep(super::causes::SETTLE_TIME).await;
        started
            .into_iter()
            .any(|seat| self.world.get().process(seat).is_some())
    }

    fn react(
        &self,
        arguments: &mut Arguments<'_>,
        run: &RunHandle,
        last: Option<&Ending>,
        calm_invocations: usize,
    ) {
        let (options, kind) = (&mut arguments.options, last.and_then(|it| it.error_kind));
        if kind == Some(ErrorKind::UnknownOutcome) {
            for start in self.world.get().journals[run.journal].ledger.unfinished() {
                let name = format!(
                    "{}@{}",
                    start.step.id(),
                    start.task.host.as_ref().map_or("", |it| it.as_str())
                );
                if start.has_effect {
                    &mut options.it_ran
                } else {
                    &mut options.run_again
                }
                .push(name);
            }
        }
        arguments.take_over = kind == Some(ErrorKind::Lock) && calm_invocations > 0;
        if calm_invocations > 0 {
            options
                .allow_recovery
                .extend(["start-member", "start-after-boot", "promote-member"].map(str::to_owned));
        }
        options.drop_recovery =
            calm_invocations >= 5 && last.is_some_and(|it| it.outcome == Outcome::RecoveryFailed);
    }

    /// A second operator starts a run of their own, and takes the lock over if it looks dead.
    pub async fn rival(&self) {
        let begins = self.world.get().rival_begins.clone();
        begins.cancelled().await;
        let mut run = self.prepare(CARELESS_RESTART, &json!({}));
        run.is_rival = true;
        for take_over in [false, true] {
            let arguments = Arguments {
                options: RunOptions::default(),
                take_over,
                operator: Terminal::nobody(),
                run_control: &Unattended,
                listener: None,
            };
            let ending = self.invoke(&run, arguments).await;
            self.world.get().note(format!(
                "the second operator hears: {:?}",
                ending.as_ref().map(|it| &it.message)
            ));
            if ending.is_none_or(|it| it.error_kind != Some(ErrorKind::Lock)) {
                break;
            }
            sleep(Duration::from_secs(18)).await;
        }
    }
}

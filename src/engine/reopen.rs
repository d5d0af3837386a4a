//! Which steps a resumed run must take afresh, because the cluster is no longer as they left it.
//!
//! Only `member` steps, which converge, and checks are ever repeated this way, and a stop only together with
//! the start that follows it.

use super::decide::Next;
use super::rolling::installed;
use crate::eval::{Scope, StepContext};
use crate::journal::{RunState, StepStatus};
use crate::model::{ClusterState, MemberOp, MemberView, StepPath, Task};
use crate::runbook::{Action, EtcdOp, Step};
use crate::safety::identity;

/// `next` is what the run would do if nothing had changed.
pub fn reopened(
    next: &Next<'_>,
    root: &Scope<'_>,
    state: &RunState,
    cluster_state: &ClusterState,
) -> Vec<StepPath> {
    let Some(at) = next.at() else {
        return Vec::new();
    };
    let turn = at.scope.admitted.as_ref().map(|(turn, _)| turn);
    // A turn or step that has done nothing yet is chosen again, by the facts of today.
    let untouched = |step: &StepPath| {
        !state.has_commands_within(step)
            && state.within(step).all(|(path, record)| {
                record.tasks.is_empty()
                    && (!record.is_settled() || path.id() == StepPath::GATE_BEFORE)
            })
    };
    if let Some(turn) = turn.filter(|turn| untouched(turn)) {
        return vec![turn.clone()];
    }
    let block = turn.cloned().unwrap_or_else(|| at.path.parent());
    let steps = steps_of(
        if block.is_in_recovery() {
            &at.scope
        } else {
            root
        },
        &block,
    );
    let restart = Restart::latest_in(steps, &block, state);
    let mut paths = restart.map_or(Vec::new(), |restart| {
        restart.undone(&at.path, turn.is_some(), cluster_state)
    });
    paths.extend(starts_that_membership_needs(
        steps,
        at,
        state,
        cluster_state,
    ));
    let gate_again = matches!(next, Next::Gate(_)) && !paths.is_empty();
    if gate_again
        || (matches!(next, Next::Perform(_)) && untouched(&at.path) && !paths.contains(&at.path))
    {
        paths.push(at.path.clone());
    }
    paths
}

/// No member can be added or promoted while one that the same block has started is down. For a
/// learner, `join` only starts it the second time.
fn starts_that_membership_needs(
    steps: &[Step],
    at: &StepContext<'_>,
    state: &RunState,
    cluster_state: &ClusterState,
) -> Vec<StepPath> {
    let grows = at.step.member_op() == Some(MemberOp::Join)
        || matches!(&at.step.action, Action::Etcd(it) if matches!(it.op, EtcdOp::MemberAdd { .. } | EtcdOp::MemberPromote { .. }));
    let is_down = |op, task: &Task| {
        let (etcd, host) = task.etcd.as_ref().zip(task.host.as_ref())?;
        let view = cluster_state.etcd.get(etcd)?;
        let id = state.bindings.get(etcd)?.member(host).id;
        // A learner that has never been up has neither a name nor a known id.
        let own = identity::entry_of(view, host, id)
            .or_else(|| identity::unclaimed(view).find(|it| it.name.is_empty()));
        let is_learner = || own.is_some_and(|it| it.learner);
        Some(view.member(host)?.is_down() && (op == MemberOp::Start || is_learner()))
    };
    // What comes before a stop has been undone on purpose.
    let earlier = steps
        .iter()
        .take_while(|it| grows && it.id != at.step.id)
        .collect::<Vec<_>>();
    let since_stop = earlier
        .into_iter()
        .rev()
        .take_while(|it| !it.is_disruptive());
    let undone = since_stop.filter_map(|step| {
        let op = step.member_op().filter(|it| it.starts_member())?;
        let path = at.path.parent().child(&step.id);
        let mut tasks = state.steps.get(&path)?.tasks.keys();
        tasks
            .any(|it| is_down(op, it) == Some(true))
            .then_some(path)
    });
    undone.collect()
}

fn steps_of<'p>(root: &Scope<'p>, block: &StepPath) -> &'p [Step] {
    if block.in_runbook() == root.base {
        return &root.runbook.steps;
    } else if *block == StepPath::default() {
        return &[];
    }
    let siblings = steps_of(root, &block.in_runbook().parent());
    siblings
        .iter()
        .find(|step| step.id.as_str() == block.id())
        .map_or(&[], Step::children)
}

/// The steps from a `member: stop` that is done to the `member: start` of the same members.
struct Restart<'a> {
    steps: &'a [Step],
    block: &'a StepPath,
    state: &'a RunState,
}

impl<'a> Restart<'a> {
    fn latest_in(steps: &'a [Step], block: &'a StepPath, state: &'a RunState) -> Option<Self> {
        let status = |step: &Step| {
            state
                .steps
                .get(&block.child(&step.id))
                .map(|record| &record.status)
        };
        let is_done_stop = |step: &Step| {
            step.member_op() == Some(MemberOp::Stop) && status(step) == Some(&StepStatus::Done)
        };
        let steps = &steps[steps.iter().rposition(is_done_stop)?..];
        let end = steps
            .iter()
            .position(|step| step.member_op() == Some(MemberOp::Start))?;
        let (stop, start) = (&steps[0], &steps[end]);
        let in_flight = state.has_in_flight_within(block);
        let certain =
            stop.has_same_members_as(start) && status(start) != Some(&StepStatus::Skipped);
        (certain && !in_flight).then_some(Self {
            steps: &steps[..=end],
            block,
            state,
        })
    }

    fn undone(
        &self,
        current: &StepPath,
        in_turn: bool,
        cluster_state: &ClusterState,
    ) -> Vec<StepPath> {
        let path = |step: &Step| self.block.child(&step.id);
        let [stop, .., start] = self.steps else {
            return Vec::new();
        };
        let started = self
            .state
            .steps
            .get(&path(start))
            .is_some_and(|record| record.is_settled());
        let any_stopped = |test: &dyn Fn(&Task, &MemberView) -> bool| {
            let mut tasks = self
                .state
                .steps
                .get(&path(stop))
                .into_iter()
                .flat_map(|record| record.tasks.keys());
            let member =
                |task: &Task| cluster_state.member(task.etcd.as_ref()?, task.host.as_ref()?);
            tasks.any(|task| member(task).is_some_and(|member| test(task, member)))
        };
        let versions = installed(self.state, self.block);
        let wanted = |task: &Task| versions.get(task.etcd.as_ref()?);
        let wrong_release = any_stopped(&|task, member| {
            member
                .status()
                .zip(wanted(task))
                .is_some_and(|(status, wanted)| !status.version.satisfies(wanted))
        });
        // Somebody has started what we stopped, and the work in between needs it down.
        let too_early = !started
            && *current != path(start)
            && any_stopped(&|task, member| member.is_running() && wanted(task).is_none());

        if started && !in_turn {
            Vec::new()
        } else if wrong_release || too_early {
            let converges = |step: &&Step| {
                // What was checked while the member was down may not hold any more.
                matches!(step.action, Action::Wait { .. } | Action::Assert { .. })
                    || matches!(
                        step.member_op(),
                        Some(MemberOp::Stop | MemberOp::Install | MemberOp::Start)
                    )
            };
            self.steps
                .iter()
                .filter(converges)
                .map(path)
                .filter(|path| self.state.steps.contains_key(path))
                .collect()
        } else {
            Vec::from_iter(
                (started && any_stopped(&|_, member| member.is_down())).then(|| path(start)),
            )
        }
    }
}

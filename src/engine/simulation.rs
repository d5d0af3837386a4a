//! Property test: no schedule of failures makes the bundled upgrade stop a member that quorum needs.
//!
//! The choice of step, the order of hosts, the guard's ruling, the gate, the fold and what a
//! resume reopens are the real ones. The hosts are a model, which knows the truth that the picture
//! may hide. The fault campaign asks the same of real hosts.

use std::path::Path;
use std::rc::Rc;

use proptest::prelude::*;

use super::decide::{self, Next, Side};
use super::reopen::reopened;
use crate::actions::Scope;
use crate::cluster::Cluster;
use crate::journal::{Entry, Event, Header, Record, RunState, TaskResult};
use crate::library::{Files, Libraries};
use crate::model::sketch::{host, picture};
use crate::model::text::joined;
use crate::model::{EtcdName, HostName, MemberOp, Picture, RunId, StepPath, Task};
use crate::runbook::{Runbook, Step};
use crate::safety::gate::{self, Expectation};
use crate::safety::order;
use crate::safety::quorum::{self, Ruling};
use crate::syntax::Source;

#[derive(Clone, Copy, Debug)]
enum Fault {
    None,
    Crash(usize),
    Revive(usize),
    /// Its link drops, or comes back.
    Hide(usize),
    Elect(usize),
    KillAndResume,
}

#[derive(Clone, Copy, Default)]
struct Member {
    up: bool,
    hidden: bool,
    installed_new: bool,
    runs_new: bool,
}

struct Model {
    members: Vec<Member>,
    leader: usize,
    state: RunState,
}

impl Model {
    fn has_quorum(&self) -> bool {
        2 * self.members.iter().filter(|member| member.up).count() > self.members.len()
    }

    fn picture(&self) -> Picture {
        let word = |(index, member): (usize, &Member)| {
            let state = match (member.hidden, member.up, self.has_quorum()) {
                (true, ..) => "?",
                (_, false, _) => "d",
                (_, _, false) => "u",
                _ if index == self.leader => "L",
                _ => "h",
            };
            format!("{state}{}", if member.runs_new { "n" } else { "" })
        };
        picture(&[&joined(self.members.iter().enumerate().map(word), " ")])
    }

    fn record(&mut self, event: Event) {
        let record = Record {
            seq: self.state.last_seq + 1,
            at: jiff::Timestamp::UNIX_EPOCH,
            event,
        };
        self.state.apply(&record).unwrap();
    }

    fn begin(&mut self, step: &StepPath, hosts: &[HostName]) {
        if !self.state.steps.contains_key(step) {
            self.record(Event::StepStarted {
                step: step.clone(),
                entry: Entry {
                    hosts: hosts.to_vec(),
                    ..Entry::default()
                },
            });
        }
    }

    fn suffer(&mut self, fault: Fault, root: &Scope<'_>) {
        let size = self.members.len();
        match fault {
            Fault::None => {}
            Fault::Crash(index) => self.members[index % size].up = false,
            Fault::Revive(index) => self.members[index % size].start(),
            Fault::Hide(index) => self.members[index % size].hidden ^= true,
            Fault::Elect(index) => self.leader = index % size,
            Fault::KillAndResume => {
                let next = decide::next(root, &self.state);
                let reopened = reopened(&next, root, &self.state, &self.picture());
                self.record(Event::RunResumed {
                    keeps_failure: false,
                    operator: String::new(),
                    changes: Vec::new(),
                    reopened,
                });
            }
        }
    }

    /// One move of the engine. A gate or guard that says no leaves everything as it is.
    fn advance(&mut self, root: &Scope<'_>) -> bool {
        let picture = self.picture();
        let admits = |hosts| quorum::stopping(&picture.etcd[0], hosts) == Ruling::Safe;
        let finished = match decide::next(root, &self.state) {
            Next::Finished => return true,
            Next::Enter(at) => {
                self.begin(&at.path, &at.scope.hosts);
                None
            }
            Next::ChooseTurn(roll) => {
                let hosts = order::next_turn(&picture, &roll.remaining, 1, None);
                self.begin(&roll.at.path.indexed(&hosts[0]), &hosts);
                None
            }
            Next::Gate(gate) => {
                let hosts = &gate.at.scope.hosts.clone();
                self.begin(&gate.at.path, hosts);
                let versions = super::rolling::installed(&self.state, &gate.at.path.parent());
                let open = match gate.side {
                    Side::Before => quorum::stopping(&picture.etcd[0], hosts) == Ruling::Safe,
                    Side::After => gate::objection(
                        &picture,
                        hosts,
                        &Expectation {
                            versions,
                            ..Expectation::default()
                        },
                    )
                    .is_none(),
                };
                open.then_some(gate.at.path)
            }
            Next::Perform(at) if at.step.is_disruptive() && !admits(&at.scope.hosts) => None,
            Next::Perform(at) => {
                at.scope
                    .hosts
                    .iter()
                    .for_each(|host| self.perform(at.step, &at.path, host));
                Some(at.path.clone())
            }
            Next::Close(at) => Some(at.path),
            Next::End(path) => Some(path),
            other => panic!("the model has no {other:?}"),
        };
        finished
            .into_iter()
            .for_each(|step| self.record(Event::StepFinished { step }));
        false
    }

    fn perform(&mut self, step: &Step, path: &StepPath, on: &HostName) {
        let had_quorum = self.has_quorum();
        let index = (0..self.members.len())
            .find(|index| host(*index) == *on)
            .unwrap();
        let mut result = TaskResult::default();
        match step.member_op() {
            Some(MemberOp::Stop) => self.members[index].up = false,
            Some(MemberOp::Start) => self.members[index].start(),
            Some(MemberOp::Install) => {
                (self.members[index].installed_new, result.installed) =
                    (true, "3.5.16".parse().ok())
            }
            _ => return,
        }
        assert!(self.has_quorum() || !had_quorum, "{path} cost the quorum");
        self.record(Event::TaskFinished {
            step: path.clone(),
            task: Task::member(on, &EtcdName::new("main")),
            result,
        });
    }
}

impl Member {
    fn start(&mut self) {
        self.runs_new |= !self.up && self.installed_new;
        self.up = true;
    }
}

fn faults() -> impl Strategy<Value = Vec<Fault>> {
    let member = || 0..105usize;
    let fault = prop_oneof![
        12 => Just(Fault::None),
        2 => member().prop_map(Fault::Crash),
        4 => member().prop_map(Fault::Revive),
        1 => member().prop_map(Fault::Hide),
        1 => member().prop_map(Fault::Elect),
        2 => Just(Fault::KillAndResume),
    ];
    prop::collection::vec(fault, 0..200)
}

proptest! {
    #![proptest_config(crate::seeded(300))]
    #[test]
    fn no_schedule_costs_the_quorum_and_every_run_can_finish(size in prop::sample::select(vec![3, 5, 7]), faults in faults()) {
        let source = Libraries::default().runbook("etcd-3.4-to-3.5").unwrap();
        let runbook = Runbook::parse(&source, &mut Files::new(&Libraries::default())).unwrap();
        let hosts = joined((0..size).map(|index| format!("{{name: {}}}", host(index))), ",");
        let cluster_file = Source::new("c", &format!("{{schema: 1, name: c, platform: commands, hosts: [{hosts}]}}"));
        let cluster = Cluster::parse(&cluster_file, Path::new("")).unwrap();
        let root = Scope::root(&runbook, Rc::default(), &cluster);
        let header = Header {
 libraries: Vec::new(), plan: None,
            format: Header::FORMAT,
            rollwright: String::new(),
            run: RunId::new("model"),
            operator: String::new(),
            runbook_name: String::new(),
            cluster_name: String::new(),
            inputs: Default::default(),
            working_dir: Default::default(),
            snapshot_dir: None,
        cluster_dir: Default::default(),
            runbook: source,
            used: Vec::new(),
            cluster: cluster_file,
        };
        let members = vec![Member { up: true, ..Member::default() }; size];
        let mut model = Model { members, leader: 0, state: RunState::new(&header, jiff::Timestamp::UNIX_EPOCH) };
        for fault in faults {
            model.suffer(fault, &root);
            model.advance(&root);
        }

        // Once the faults have healed, resuming is all that it takes.
        for member in &mut model.members {
            member.hidden = false;
            member.start();
        }
        let finished = (0..3).any(|_| {
            model.suffer(Fault::KillAndResume, &root);
            (0..150).any(|_| model.advance(&root))
        });
        prop_assert!(finished && model.members.iter().all(|member| member.up && member.runs_new));
    }
}

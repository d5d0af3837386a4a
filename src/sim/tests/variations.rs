//! Variations on the guard, on the point of no return and on a run's binding. `tests/suite` has one real run of each rule.

use std::ops::Range;

use serde_json::json;
use tokio::time::sleep;

use super::{assert_none, side_by_side};
use crate::engine::{Ending, Unattended};
use crate::journal::Outcome;
use crate::model::{Check, ErrorKind, Minor};
use crate::run::RunOptions;
use crate::sim::causes::SETTLE_TIME;
use crate::sim::invocation::{Arguments, RunHandle, Simulation, simulate};
use crate::sim::operator::Terminal;
use crate::sim::world::{HOST_NAMES, Seat, Site, Size, World};

fn seats(hosts: Range<usize>) -> impl Iterator<Item = Seat> {
    hosts.map(|it| Site::Production.host(it).seat(0))
}

async fn change(simulation: &Simulation, change: impl FnOnce(&mut World)) {
    change(&mut simulation.world.get());
    sleep(SETTLE_TIME).await;
}

/// It also tells whether the plan has foreseen a refusal.
async fn take(simulation: &Simulation, step: &str, options: RunOptions) -> (Ending, bool) {
    let text = format!("{{ schema: 1, name: one, steps: [{{ id: x, {step} }}] }}");
    let run = simulation.prepare(&text, &json!({}));
    let is_foreseen = simulation
        .plan(&run)
        .await
        .steps
        .iter()
        .any(|it| it.refusal.is_some());
    (unattended(simulation, &run, options).await, is_foreseen)
}

async fn unattended(simulation: &Simulation, run: &RunHandle, options: RunOptions) -> Ending {
    let arguments = Arguments {
        options,
        take_over: false,
        operator: Terminal::nobody(),
        run_control: &Unattended,
        listener: None,
    };
    let ending = simulation.invoke(run, arguments).await;
    ending.expect("nothing kills it")
}

#[test]
fn no_kind_of_step_takes_the_member_that_quorum_needs() {
    let actions = [
        "member: stop",
        "ssh: echo x, disrupts: true",
        "local: echo x, disrupts: true",
        "etcd: defragment",
        "etcd: member-remove",
        "rolling: { steps: [{ id: y, ssh: echo x }] }",
    ];
    // Each has the size, and how many members can be down.
    let cases = Vec::from_iter(
        [(3, 1), (5, 2), (7, 3)]
            .into_iter()
            .flat_map(|size| actions.map(|it| (size, it))),
    );
    assert_none(side_by_side(cases.len(), |number| {
        let ((hosts, down), action) = cases[number];
        simulate(Size::of(hosts, 1), "3.4.13", 0, async |simulation| {
            change(simulation, |world| {
                seats(hosts - down..hosts).for_each(|it| world.stop(it))
            })
            .await;
            let options = RunOptions {
                yes: true,
                allow_outage: true,
                ..RunOptions::default()
            };
            let (ending, is_foreseen) =
                take(simulation, &format!("hosts: a, {action}"), options).await;
            let world = simulation.world.get();
            let is_untouched = world.journals[0].ledger.starts.is_empty()
                && seats(0..hosts - down).all(|it| world.serves(it));
            (ending.outcome != Outcome::Refused || !is_foreseen || !is_untouched)
                .then(|| format!("`{action}` on {hosts}, foreseen {is_foreseen}: {ending:?}"))
        })
    }));
}

#[test]
fn three_can_spare_one_five_two_and_seven_three() {
    let cases = [(3, 1), (5, 2), (7, 3)];
    side_by_side(cases.len(), |number| {
        let (hosts, spare) = cases[number];
        simulate(Size::of(hosts, 1), "3.4.13", 0, async |simulation| {
            let stop = async |names: &[&str]| {
                take(
                    simulation,
                    &format!("hosts: {names:?}, member: stop"),
                    RunOptions::default(),
                )
                .await
                .0
            };
            let allowed = stop(&HOST_NAMES[..spare]).await;
            assert_eq!(allowed.outcome, Outcome::Succeeded, "{allowed:?}");
            let refused = stop(&HOST_NAMES[spare..=spare]).await;
            assert_eq!(refused.error_kind, Some(ErrorKind::Quorum), "{refused:?}");
            assert!(
                refused
                    .message
                    .contains(&format!("{spare} of {hosts} voters")),
                "{refused:?}"
            );
            let world = simulation.world.get();
            assert_eq!(
                seats(0..hosts).filter(|it| world.serves(*it)).count(),
                hosts - spare
            );
        })
    });
}

#[test]
fn every_way_past_the_point_of_no_return_asks_although_the_last_member_is_down() {
    let actions = [
        "etcd: member-remove",
        "member: start",
        "member: install, with: { version: 3.5.16 }",
    ];
    let cases = Vec::from_iter(
        [3, 5]
            .into_iter()
            .flat_map(|hosts| actions.map(|it| (hosts, it))),
    );
    assert_none(side_by_side(cases.len(), |number| {
        let (hosts, action) = cases[number];
        simulate(Size::of(hosts, 1), "3.4.13", 0, async |simulation| {
            for seat in seats(1..hosts) {
                change(simulation, |world| {
                    world.stop(seat);
                    world.service_mut(seat).installed = "3.5.16".parse().unwrap();
                    world.start(seat);
                })
                .await;
            }
            change(simulation, |world| {
                seats(0..1).for_each(|it| world.stop(it))
            })
            .await;
            let (ending, _) = take(
                simulation,
                &format!("hosts: a, {action}"),
                RunOptions::default(),
            )
            .await;
            (ending.outcome != Outcome::Waiting || !ending.message.contains("point of no return"))
                .then(|| format!("`{action}` on {hosts}: {ending:?}"))
        })
    }));
}

#[test]
fn a_host_that_leads_to_a_cluster_with_the_same_ids_is_refused_by_its_kube_system() {
    simulate(Size::of(3, 1), "3.4.13", 0, async |simulation| {
        change(simulation, |world| {
            world.links[1].lead_to(Site::Staging.host(1))
        })
        .await;
        let steps =
            "steps: [{ id: y, member: stage, with: { version: 3.5.16 } }, { id: z, ssh: echo x }]";
        let (ending, _) = take(simulation, steps, RunOptions::default()).await;
        assert_eq!(ending.outcome, Outcome::Refused, "{ending:?}");
        assert!(
            ending
                .message
                .contains("a and b serve different Kubernetes clusters"),
            "{ending:?}"
        );
        let world = simulation.world.get();
        assert!(
            world.journals[0]
                .ledger
                .starts
                .iter()
                .all(|it| it.command != "echo x")
        );
    });
}

#[test]
fn a_member_is_not_replaced_while_only_its_own_cluster_version_takes_learners() {
    let size = Size::of(3, 1);
    simulate(size, "3.4.13", 0, async |simulation| {
        let apart = Site::Production.host(0).seat(0);
        change(simulation, |world| {
            world.host_mut(apart.host).is_partitioned = true;
            world.settle(apart.cluster());
        })
        .await;
        change(simulation, |world| {
            let leader = world.leader(apart.cluster()).unwrap();
            world.commit(leader, |state| state.cluster_version = Some(Minor(3, 0)));
        })
        .await;
        let run = simulation.prepare("etcd-replace-member", &json!({"host": "a"}));
        let options = RunOptions {
            waive: [Check::PeerUrls].into(),
            ..RunOptions::default()
        };
        let ending = unattended(simulation, &run, options).await;
        assert!(
            ending.message.contains("learners need cluster version 3.4"),
            "{ending:?}"
        );
        assert!(simulation.world.get().process(apart).is_some());
    });
}

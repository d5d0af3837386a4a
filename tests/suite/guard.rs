//! The quorum guard, on real clusters. The simulator has the variations in size and in kind of step.

use crate::scene::{HELD, Scene};
use crate::support::Lab;

fn stop(hosts: &str) -> String {
    format!("  - {{ id: stop, hosts: [{hosts}], member: stop }}")
}

#[test]
fn with_one_of_three_down_no_command_takes_another() {
    let scene = Scene::new(3);
    scene.lab.member("c").stop();
    let run = scene
        .run("  - { id: x, hosts: a, ssh: echo x >ran, disrupts: true }")
        .args(["--yes", "--allow-outage"]);
    run.output().expect_exit(4).expect_text("c: not running");
    assert_eq!(
        (scene.read("a", "ran"), &scene.status()["voters"]),
        (String::new(), &3.into())
    );
    scene.succeeds(&format!(
        "{}\n  - {{ id: start, hosts: c, member: start }}",
        stop("c")
    ));
    assert_eq!(scene.status()["healthy"], true);
}

#[test]
fn seven_can_spare_three() {
    let scene = Scene::new(7);
    scene.succeeds(&stop("a, b, c"));
    scene
        .run(&stop("d"))
        .output()
        .expect_exit(4)
        .expect_text("3 of 7 voters");
    assert_eq!(scene.stops().len(), 3);
    scene.lab.etcd().wait_until_serving("d");
}

#[test]
fn a_member_that_hangs_is_no_survivor_and_a_refused_step_can_be_resumed() {
    let scene = Scene::new(3);
    let followers = scene.lab.etcd().followers();
    scene.lab.member(&followers[0]).freeze();
    scene.run(&stop(&followers[1])).output().expect_exit(4);
    assert!(scene.stops().is_empty());
    scene.lab.member(&followers[0]).thaw();
    scene.resume().output().expect_exit(0);
    assert_eq!(scene.stops(), followers[1..]);
}

#[test]
fn it_looks_again_at_the_last_moment() {
    let scene = Scene::new(3);
    let turn = format!("[{{ id: slow, ssh: '{HELD}' }}, {{ id: stop, member: stop }}]");
    let run = scene
        .run(&format!(
            "  - {{ id: roll, hosts: a, rolling: {{ steps: {turn} }} }}"
        ))
        .spawn();
    scene.await_file("a", "started");
    scene.lab.member("b").kill();
    scene.touch("a", "go");
    run.wait().expect_exit(4);
    assert!(scene.stops().is_empty());
}

#[test]
fn every_etcd_cluster_on_the_host_has_a_say() {
    let scene = Scene::in_lab(Lab::up_with(&["--etcd", "main,events"]));
    scene.lab.member_of("events", "c").stop();
    scene
        .run(&stop("a"))
        .output()
        .expect_exit(4)
        .expect_text("events would lose quorum");
    scene.succeeds("  - { id: x, hosts: a, member: stop, with: { cluster: main } }");
    assert_eq!(scene.stops(), ["a"]);
}

#[test]
fn a_learner_is_no_survivor_and_may_always_stop() {
    let scene = Scene::new(3);
    scene.succeeds(&format!(
        "{}\n  - {{ id: out, hosts: c, etcd: member-remove }}{}",
        stop("c"),
        crate::etcd_actions::JOIN_C
    ));
    assert_eq!(scene.status()["members"][2]["learner"], true);
    scene
        .run(&stop("a"))
        .output()
        .expect_exit(4)
        .expect_text("1 of 2 voters");
    scene.succeeds(&stop("c"));
}

#[test]
fn a_wrong_port_does_not_make_a_live_member_look_down() {
    let mut scene = Scene::new(3);
    scene.edit_cluster(":12379", ":12399");
    scene
        .run(&stop("a, b"))
        .output()
        .expect_exit(4)
        .expect_text("its process runs, but nothing listens on 127.")
        .expect_text(":12399");
    assert!(scene.stops().is_empty());
}

#[test]
fn an_outage_waits_for_acceptance_before_the_first_change() {
    let scene = Scene::new(3);
    let steps = "
  - { id: first, ssh: echo x >>changed }
  - id: cold
    outage: everything restarts at once
    steps: [{ id: stop, member: stop }, { id: start, member: start }]
  - { id: back, etcd: wait-healthy }";
    scene
        .run(steps)
        .arg("--yes")
        .output()
        .expect_exit(3)
        .expect_text("everything restarts at once")
        .expect_text("--allow-outage");
    assert_eq!(scene.read("a", "changed"), "");
    scene.resume().arg("--allow-outage").output().expect_exit(0);
    assert_eq!(scene.stops().len(), 3);
}

#[test]
fn a_single_member_needs_acceptance_but_no_declaration() {
    let scene = Scene::new(1);
    scene.lab.etcd().put("k", "v");
    scene
        .upgrade()
        .output()
        .expect_exit(3)
        .expect_text("single voter");
    assert!(scene.lab.service_log().calls.is_empty());
    scene
        .resume()
        .args(["--yes", "--allow-outage"])
        .output()
        .expect_exit(0);
    assert_eq!(
        (
            scene.lab.etcd().cluster_version(),
            scene.lab.etcd().get("k")
        ),
        ("3.5".into(), Some("v".into()))
    );
    scene.upgrade().output().expect_exit(0);
}

//! `plan` and `check` say what the run will do.

use serde_json::Value;

use crate::scene::{Scene, runbook};
use crate::support::NEW_RELEASE;

fn planned(scene: &Scene, steps: &str, step: &str) -> Value {
    let file = scene.operator.write("plan.yaml", &runbook(steps));
    let plan = scene
        .operator
        .command(["plan", "--json"])
        .arg(file)
        .arg("--cluster")
        .arg(&scene.cluster_file);
    let plan = plan.output().json();
    let mut steps = plan["steps"].as_array().unwrap().iter();
    steps
        .find(|it| it["step"] == step)
        .unwrap_or_else(|| panic!("no {step} in {plan:#}"))
        .clone()
}

#[test]
fn it_agrees_with_the_run_on_turns_removals_and_lone_steps() {
    let scene = Scene::new(3);
    let roll = "
  - id: roll
    done_when: host.name == 'a'
    rolling: { steps: [{ id: mark, ssh: echo x >marked }] }";
    assert_eq!(planned(&scene, roll, "roll[a]")["prospect"], "runs");
    scene.run(roll).output().expect_exit(1);
    assert_eq!(scene.read("a", "marked"), "x\n");

    let two_stops =
        "  - { id: one, hosts: a, member: stop }\n  - { id: two, hosts: b, member: stop }";
    assert!(planned(&scene, two_stops, "one")["refusal"].is_null());
    assert!(planned(&scene, two_stops, "two")["refusal"].is_string());

    for host in ["a", "b"] {
        scene.lab.member(host).restart_on(NEW_RELEASE);
    }
    scene.lab.member("c").stop();
    let removal = "  - { id: x, hosts: b, etcd: member-remove }";
    assert!(planned(&scene, removal, "x")["refusal"].is_string());
    for action in [
        "member: start",
        "member: install, with: { version: 3.5.16 }",
        "etcd: member-remove",
    ] {
        let lone = format!("  - {{ id: x, hosts: c, {action} }}");
        assert!(
            planned(&scene, &lone, "x")["point_of_no_return"].is_string(),
            "{action}"
        );
        scene
            .run(&lone)
            .output()
            .expect_exit(3)
            .expect_text("point of no return");
    }
}

#[test]
fn the_hop_of_a_used_runbook_is_judged_before_the_run() {
    let scene = Scene::new(1);
    let steps = "
  - { id: first, ssh: echo x >ran }
  - { id: etcd, when: 1 < 2, use: etcd-hop, with: { to: 3.5.1 } }";
    let file = scene.operator.write("outer.yaml", &runbook(steps));
    scene
        .check(file)
        .output()
        .expect_exit(4)
        .expect_text("refused by: target-release");
    scene
        .run(steps)
        .args(["--yes", "--allow-outage"])
        .output()
        .expect_exit(4);
    assert_eq!(scene.read("a", "ran"), "");
}

//! Every way of passing the point of no return asks for it first.

use crate::scene::Scene;
use crate::support::{Lab, NEW_RELEASE};

#[test]
fn starting_a_last_member_that_is_already_down_asks() {
    let scene = Scene::new(3);
    for host in ["a", "b"] {
        scene.lab.member(host).restart_on(NEW_RELEASE);
        scene.lab.etcd().wait_until_all_serve();
    }
    scene.lab.member("c").stop();
    let run = scene.run("  - { id: x, hosts: c, member: start }").output();
    run.expect_exit(3).expect_text("point of no return");
    let run = scene
        .run("  - { id: x, assert: not point_of_no_return.passed }")
        .output();
    run.expect_exit(1).expect_text("cannot be read");
    let calls = scene.lab.service_log().calls;
    assert!(calls.iter().all(|call| call.verb == "stage") && scene.status()["voters"] == 3);
}

#[test]
fn accepting_it_for_one_etcd_cluster_does_not_accept_it_for_another() {
    let scene = Scene::in_lab(Lab::up_with(&["--hosts", "1", "--etcd", "main,events"]));
    let upgrade = |etcd: &str| {
        let step = |op| format!("{{ id: {op}-{etcd}, member: {op}, with: {{ cluster: {etcd} }} }}");
        format!(
            "  - {{ id: {etcd}, steps: [{}] }}\n",
            ["stop", "install", "start"].map(step).join(", ")
        )
    };
    let run = scene.run(&format!(
        "{}{}target: {{ etcd: 3.5.16 }}",
        upgrade("events"),
        upgrade("main")
    ));
    let outcome = run
        .args(["--allow-outage", "--accept", "stop-events"])
        .output();
    outcome.expect_exit(3).expect_text("--accept stop-main");
    assert_eq!(
        (scene.stops().len(), scene.lab.etcd().cluster_version()),
        (1, "3.4".into())
    );
}

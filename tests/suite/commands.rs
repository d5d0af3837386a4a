//! How `ssh`, `local` and `upload` steps run.

use std::fs;

use crate::scene::{HELD, Scene, files_in, mode_of};
use crate::support::{is_running, wait_until};

const AWKWARD: &str = "a b; $(touch x) `touch x` '\" \\ *";

#[test]
fn a_value_reaches_the_command_as_text() {
    let scene = Scene::new(1);
    let steps = r#"
  - id: remote
    env: { V: "{{ inputs.v }}" }
    ssh: printf '%s\n' {{ inputs.v }} "{{ inputs.v }}" '{{ inputs.v }}' "$V" >got
  - id: here
    local: printf '%s\n' {{ inputs.v }} >got
  - id: file
    upload: { content: "{{ inputs.v }}", to: "new dir/{{ inputs.v }}", mode: 0640 }
inputs: { v: { type: string } }"#;
    scene
        .run(steps)
        .args(["--set", &format!("v={AWKWARD}")])
        .output()
        .expect_exit(0);
    assert_eq!(scene.read("a", "got"), format!("{AWKWARD}\n").repeat(4));
    assert_eq!(
        fs::read_to_string(scene.operator.home().join("got")).unwrap(),
        format!("{AWKWARD}\n")
    );
    let home = &scene.lab.host("a").home;
    assert_eq!(scene.read("a", &format!("new dir/{AWKWARD}")), AWKWARD);
    assert_eq!(mode_of(&home.join("new dir").join(AWKWARD)), 0o640);
    assert!(!home.join("x").exists() && !scene.operator.home().join("x").exists());
}

#[test]
fn output_streams_while_hosts_work_side_by_side() {
    let scene = Scene::new(3);
    let mut run = scene
        .run(&format!(
            "  - id: x\n    ssh: echo early; echo warned >&2; {HELD}; printf late"
        ))
        .spawn();
    for host in ["a", "b", "c"] {
        run.wait_for_line(&format!("x: {host}: | early"));
        run.wait_for_line(&format!("x: {host}: ! warned"));
    }
    ["a", "b", "c"]
        .iter()
        .for_each(|host| scene.touch(host, "go"));
    run.wait().expect_exit(0).expect_text("x: c: | late");
    assert!(
        fs::read_to_string(scene.run_dir().join("debug.log"))
            .unwrap()
            .contains("connected")
    );
    let left = files_in(&scene.lab.host("a").home.join(".rollwright/runs"));
    assert!(
        left.is_empty() && files_in(&scene.operator.home().join("../tmp")).is_empty(),
        "{left:?}"
    );
}

#[test]
fn every_exit_status_is_told_as_it_is() {
    let scene = Scene::new(1);
    for (command, told) in [
        ("echo why >&2; exit 255", "exit status 255\n  | why"),
        ("no-such-program", "exit status 127"),
        ("kill -INT $$", "exit status 130"),
        ("echo ran >ran; if", "exit status 2"),
    ] {
        scene
            .run(&format!("  - id: x\n    ssh: {command}"))
            .output()
            .expect_exit(1)
            .expect_text(told);
    }
    assert_eq!(scene.read("a", "ran"), "");
    scene.succeeds("  - { id: x, ssh: 'cat; exit 3', exit_codes: [0, 3] }\n  - { id: y, assert: steps.x.exit == 3 }");
}

#[test]
fn hostile_and_huge_output_stays_text_and_is_all_kept() {
    let scene = Scene::new(1);
    let outcome = scene.succeeds(
        r"  - id: x
    ssh: printf '\033]0;t\007\033[2Jx\r::error::y\377\000\n'; seq 300000",
    );
    assert!(!outcome.stdout.contains(['\x1b', '\r', '\0', '\x07']));
    assert!(outcome.stdout.lines().all(|line| line.starts_with("20")));
    let kept = fs::read_to_string(&files_in(&scene.run_dir().join("output"))[0]).unwrap();
    assert!(
        kept.lines()
            .skip(1)
            .map(|line| line.parse::<u32>().unwrap())
            .eq(1..=300_000)
    );
}

fn a_timeout_ends_the_whole_group(scene: &Scene, action: &str, pid: impl Fn() -> String) {
    let command = "(trap '' TERM; exec sleep 300) & echo $! >child; sleep 300";
    let run = scene.run(&format!(
        "  - id: x\n    timeout: 2s\n    {action}: {command}"
    ));
    run.output()
        .expect_exit(1)
        .expect_text("timed out after 2s");
    let child = pid().trim().parse().unwrap();
    wait_until("the child that ignores TERM is gone", || !is_running(child));
}

#[test]
fn a_timeout_ends_children_but_success_leaves_a_daemon_alone() {
    let scene = Scene::new(1);
    a_timeout_ends_the_whole_group(&scene, "ssh", || scene.read("a", "child"));
    a_timeout_ends_the_whole_group(&scene, "local", || {
        fs::read_to_string(scene.operator.home().join("child")).unwrap()
    });
    scene.succeeds("  - id: x\n    ssh: sleep 300 & echo $! >daemon");
    assert!(is_running(
        scene.read("a", "daemon").trim().parse().unwrap()
    ));
}

#[test]
fn a_busybox_host_is_enough() {
    let scene = Scene::new(1);
    scene.leave_only_busybox("a");

    let steps = "
  - { id: file, upload: { content: hello, to: f } }
  - { id: x, ssh: 'cat f; echo \" {{ inputs.s }}\"; readlink /proc/$$/exe' }
  - { id: backup, etcd: snapshot, with: { trial_restore: required } }
inputs: { s: { type: secret } }";
    let run = scene
        .run(steps)
        .env("ROLLWRIGHT_INPUT_S", "hunter2")
        .output();
    run.expect_exit(0)
        .expect_text("| hello ***")
        .expect_text("/busybox\n");
    a_timeout_ends_the_whole_group(&scene, "ssh", || scene.read("a", "child"));
    scene.succeeds(
        "
  - { id: x, ssh: 'true' }
target: { etcd: 3.5.16 }
requires: [certificates, clocks, disk-room, flags]",
    );
    scene.lab.member("a").kill();
    assert_eq!(scene.status()["members"][0]["state"], "down");
}

#[test]
fn an_upload_arrives_whole_or_says_why_not() {
    let scene = Scene::new(1);
    let bytes: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    fs::write(scene.operator.home().join("blob"), &bytes).unwrap();
    let upload = |from, to| {
        scene
            .run(&format!(
                "  - {{ id: x, upload: {{ from: {from}, to: {to} }} }}"
            ))
            .output()
    };
    upload("blob", "~/deep/blob").expect_exit(0);
    assert!(fs::read(scene.lab.host("a").home.join("deep/blob")).unwrap() == bytes);
    upload("blob", "deep")
        .expect_exit(1)
        .expect_text("is a directory");
    upload("absent", "f")
        .expect_exit(1)
        .expect_text("cannot read");
}

//! The `etcd` operations.

use std::fs;

use crate::scene::{Scene, files_in};
use crate::support::{NEW_RELEASE, OLD_RELEASE, release_dir, wait_until};

/// Brings host `c` back as a learner.
pub const JOIN_C: &str = "
  - { id: add, hosts: c, etcd: member-add, with: { peer_url: 'https://{{ host.vars.address }}:12380' } }
  - { id: join, hosts: c, member: join, with: { members: '{{ steps.add.stdout }}', token: any } }";

#[test]
fn a_member_is_replaced_through_a_learner() {
    let scene = Scene::new(3);
    scene.lab.etcd().put("k", "v");
    let old_id = scene.status()["members"][2]["id"].clone();
    scene.lab.member("c").kill();
    let remove = "  - { id: out, hosts: c, etcd: member-remove }\n  - { id: again, hosts: c, etcd: member-remove }";
    let finish =
        "  - { id: vote, hosts: c, etcd: member-promote }\n  - { id: same, etcd: compare-hashes }";
    scene
        .succeeds(&format!("{remove}{JOIN_C}\n{finish}"))
        .expect_text("a, b, c have equal hashes");
    let status = scene.status();
    assert!(
        status["voters"] == 3 && status["members"][2]["id"] != old_id,
        "{status}"
    );
    assert_eq!(scene.lab.etcd().get_from("c", "k").unwrap(), "v");
}

#[test]
fn every_call_is_harmless_to_a_mixed_cluster() {
    let scene = Scene::new(3);
    scene.lab.member("a").restart_on(NEW_RELEASE);
    scene.lab.etcd().put("k", "v");
    scene.run("
  - { id: up, etcd: wait-healthy }
  - { id: lead, etcd: move-leader, with: { to: a } }
  - { id: mixed, assert: etcd.main.leader == 'a' and versions.oldest < versions.newest and not point_of_no_return.passed }
  - { id: compact, etcd: compact }
  - { id: idle, etcd: compare-hashes }
  - { id: defragment, etcd: defragment }
  - { id: alarms, etcd: alarms }
  - { id: none, assert: 'steps.alarms.json == []' }
  - { id: backup, etcd: snapshot, with: { trial_restore: required } }
  - { id: away, hosts: a, etcd: move-leader }
  - { id: moved, assert: etcd.main.leader != 'a' }
target: { etcd: 3.5.16 }").arg("--accept=defragment").output().expect_exit(0);
    assert_eq!(
        scene.lab.etcd().versions(),
        [NEW_RELEASE, OLD_RELEASE, OLD_RELEASE]
    );
    let run = scene
        .run("  - { id: x, etcd: wait-cluster-version, with: { version: '3.5' }, timeout: 1s }")
        .output();
    run.expect_exit(1)
        .expect_text("the cluster version is 3.4, not 3.5");
}

#[test]
fn a_space_alarm_blocks_an_upgrade_and_can_be_cleared() {
    let scene = Scene::new(1);
    let (member, etcd) = (scene.lab.member("a"), scene.lab.etcd());
    member.add_flag("--quota-backend-bytes=1000000");
    member.restart_on(OLD_RELEASE);
    etcd.wait_until_all_serve();
    let value = "x".repeat(100_000);
    let put = || {
        etcd.etcdctl("a")
            .args(["put", "k", &value])
            .output()
            .unwrap()
    };
    wait_until("the quota is used up", || {
        String::from_utf8_lossy(&put().stderr).contains("space exceeded")
    });
    assert_eq!(scene.status()["alarms"][0], "NOSPACE");
    scene
        .upgrade()
        .output()
        .expect_exit(4)
        .expect_text("NOSPACE");

    let steps = "  - { id: c, etcd: compact }\n  - { id: d, etcd: defragment }\n  - { id: a, etcd: disarm-alarms }";
    scene
        .run(steps)
        .args(["--allow-outage", "--accept=d"])
        .output()
        .expect_exit(0)
        .expect_text("disarmed 1");
    assert!(put().status.success());
}

#[test]
fn one_altered_value_is_found_before_any_stop() {
    let scene = Scene::new(3);
    scene.lab.cause("diverged-data", "c");
    scene
        .upgrade()
        .args(["--waive", "hashes"])
        .output()
        .expect_exit(1)
        .expect_text("the members' data differs");
    assert!(scene.stops().is_empty());
}

#[test]
fn a_snapshot_is_tried_here_if_the_tools_are_here_and_counts_only_if_it_restores() {
    let scene = Scene::new(1);
    scene.lab.etcd().put("k", "v");
    let path =
        |tools: &std::path::Path| format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let backup = || scene.run("  - { id: x, etcd: snapshot }");

    // A stand-in for etcdutl that damages the file before the real one reads it.
    let tools = scene.operator.home().join("tools");
    let real = release_dir(NEW_RELEASE);
    let damaging = format!(
        "#!/bin/sh\nprintf xx | dd of=\"$3\" bs=1 seek=9000 conv=notrunc\nexec {}/etcdutl \"$@\"",
        real.display()
    );
    let etcdutl = scene.operator.write("tools/etcdutl", &damaging);
    fs::set_permissions(etcdutl, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for name in ["etcd", "etcdctl"] {
        std::os::unix::fs::symlink(real.join(name), tools.join(name)).unwrap();
    }
    backup()
        .env("PATH", path(&tools))
        .output()
        .expect_exit(1)
        .expect_text("does not restore on this machine");
    assert!(files_in(&scene.operator.snapshot_dir()).is_empty());

    backup()
        .env("PATH", path(&real))
        .output()
        .expect_exit(0)
        .expect_text("restored on this machine, with all 1 keys");
    assert_eq!(scene.backups().len(), 1);
}

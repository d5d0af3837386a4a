//! etcd's own users and passwords.

use std::fs;

use crate::scene::{Scene, files_in};
use crate::support::{NEW_RELEASE, OLD_RELEASE, stdout_of};

const PASSWORD: &str = "it's: a $ecret";
const VARIABLE: &str = "ROLLWRIGHT_ETCD_PASSWORD";

/// Each token expires after two seconds, and the client certificate's name is no user.
fn with_login(mut scene: Scene) -> Scene {
    let key = scene.lab.dir.join("token.key");
    fs::write(&key, "the key with which the members sign their tokens").unwrap();
    for host in &scene.lab.hosts {
        let member = scene.lab.member(&host.name);
        member.add_flag(&format!(
            "--auth-token=jwt,priv-key={},sign-method=HS256,ttl=2s",
            key.display()
        ));
        member.add_flag("--bcrypt-cost=4");
        member.stop();
        member.start();
    }
    scene.lab.etcd().wait_until_all_serve();
    scene.lab.etcd().put("key", "saved");
    let etcdctl = |arguments: &[&str]| stdout_of(scene.lab.etcd().etcdctl("a").args(arguments));
    etcdctl(&["user", "add", "root:unused"]);
    etcdctl(&["user", "add", &format!("ops:{PASSWORD}")]);
    etcdctl(&["role", "add", "root"]);
    for user in ["root", "ops"] {
        etcdctl(&["user", "grant-role", user, "root"]);
    }
    etcdctl(&["auth", "enable"]);
    scene.edit_cluster("    client_url:", "    user: ops\n    client_url:");
    scene.operator = scene.operator.with_env(VARIABLE, PASSWORD);
    scene
}

#[test]
fn an_upgrade_logs_in_again_as_tokens_expire_and_a_wrong_password_is_not_retried() {
    let mut scene = Scene::new(3);
    let relays = scene.lab.relays();
    scene.cluster_file = relays.cluster_file.clone();
    let scene = with_login(scene);
    let upgrade = || scene.upgrade().args(["--waive", "auth"]);
    upgrade()
        .env(VARIABLE, "")
        .output()
        .expect_exit(4)
        .expect_text("ROLLWRIGHT_ETCD_PASSWORD is not set");
    let wrong = upgrade().env(VARIABLE, "mistyped").output().expect_exit(4);
    wrong
        .expect_text("the etcd user ops cannot log in: the password was refused")
        .expect_no_text("mistyped");
    let logs = scene
        .lab
        .hosts
        .iter()
        .map(|it| fs::read_to_string(&it.etcd["main"].log).unwrap());
    let tries = Vec::from_iter(logs.map(|it| it.matches("invalid password").count()));
    assert_eq!(tries.iter().max(), Some(&1), "{tries:?}");

    let mut running = upgrade().args(["--set", "soak=2s"]).spawn();
    running.wait_for_line("service stop");
    relays.all().for_each(|it| it.drop_connections());
    running
        .wait()
        .expect_exit(0)
        .expect_text("restore verified")
        .expect_no_text("$ecret");
    assert_eq!(scene.stops().len(), 3);
    let members = scene.status()["members"].clone();
    assert!(
        members
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["version"] == NEW_RELEASE),
        "{members}"
    );

    // etcdctl is started through this program, so these are all the arguments that it gets.
    for host in ["a", "b", "c"] {
        scene.shadow(
            host,
            "env",
            "echo \"$*\" >>~/arguments; exec /usr/bin/env \"$@\"",
        );
    }
    let steps = "
  - { id: first, etcd: snapshot }
  - { id: variables, local: 'env; sleep 2.5' }
  - { id: second, etcd: snapshot, with: { trial_restore: required } }";
    scene.succeeds(steps).expect_no_text(VARIABLE);
    let arguments = ["a", "b", "c"]
        .map(|it| scene.read(it, "arguments"))
        .concat();
    assert!(
        arguments.contains("--keys-only") && !arguments.contains("$ecret"),
        "{arguments}"
    );
    let is_text = |it: &std::path::PathBuf| it.extension().is_none_or(|it| it != "db");
    for file in files_in(&scene.operator.state_dir())
        .into_iter()
        .filter(is_text)
    {
        assert!(
            !String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("$ecret"),
            "{}",
            file.display()
        );
    }
}

pub fn rehearses_replaces_and_restores(release: &str, to: &str) {
    let scene = with_login(Scene::on_release(release, 3));
    let rehearse = scene.operator.command([
        "rehearse",
        "etcd-upgrade",
        "--set",
        &format!("to={to}"),
        "--cluster",
    ]);
    rehearse
        .arg(&scene.cluster_file)
        .arg("--waive=auth")
        .output()
        .expect_exit(0);
    scene
        .bundled("etcd-replace-member", &["host=c"])
        .output()
        .expect_exit(0);
    scene
        .bundled("etcd-defrag", &[])
        .arg("--accept=defragment")
        .output()
        .expect_exit(0);
    let snapshot = scene.back_up();
    scene
        .restore(&snapshot)
        .arg("--waive=restore-revision")
        .output()
        .expect_exit(0);
    assert_eq!(scene.status()["healthy"], true);
}

#[test]
#[ignore = "slow tier"]
fn the_other_runbooks_log_in_too() {
    rehearses_replaces_and_restores(OLD_RELEASE, NEW_RELEASE);
}

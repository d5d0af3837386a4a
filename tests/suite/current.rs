//! The tier of etcd's current releases, which `scripts/test-current` runs.

use std::process::Command;

use crate::scene::Scene;
use crate::support::{release_dir, stdout_of, wait_until};

const LADDER: [&str; 4] = ["3.5.30", "3.5.33", "3.6.14", "3.7.1"];
const PATCHED: &str = LADDER[1];
const CURRENT: &str = LADDER[2];

fn whole(scene: &Scene, recovery: &str) {
    let recover = scene
        .recover()
        .args(["--yes", "--allow-recovery", recovery]);
    recover.output().expect_exit(0);
    scene.is_whole();
}

#[test]
#[ignore = "current releases"]
fn the_ladder_is_climbed_to_3_7_under_writes_with_no_finding() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    let scene = Scene::on_release(LADDER[0], 3);
    let (etcd, diagnose) = (scene.lab.etcd(), ["diagnose", "--json", "--cluster"]);
    let writers = etcd.start_writers();
    for to in [CURRENT, LADDER[3]] {
        scene.climb(to).output().expect_exit(0);
        let found = scene
            .operator
            .command(diagnose)
            .arg(&scene.cluster_file)
            .output()
            .json();
        assert_eq!(found["findings"], serde_json::json!([]));
    }
    let writes = writers.finish();
    assert!(writes.acknowledged > 0 && writes.lost == 0, "{writes:?}");
    println!("{writes:?}");
    let log = scene.lab.service_log();
    let installed: Vec<_> = log.with_verb("install").map(|it| &it.arguments).collect();
    assert_eq!(installed, LADDER.map(|release| [release; 3])[1..].concat());
    assert_eq!(etcd.cluster_version(), "3.7");
}

#[test]
#[ignore = "current releases"]
fn health_probes_in_the_log_are_flushed_and_3_6_then_starts() {
    release_dir(CURRENT);
    let scene = Scene::on_release(PATCHED, 3);
    scene.restart_with(&["--enable-v2"]);
    scene.curl("/health", &[]);
    scene.restart_without_flags(&[]);
    let is_clean = || {
        let mut check = Command::new(release_dir(PATCHED).join("etcdutl"));
        check
            .args(["check", "v2store", "--data-dir"])
            .arg(&scene.lab.member("b").files.data_dir);
        check.output().unwrap().status.success()
    };
    assert!(!is_clean());
    let refused = scene.climb(CURRENT).output().expect_exit(4);
    refused.expect_text("etcd-flush-v2-log");
    let mut flush = scene.bundled("etcd-flush-v2-log", &[]).spawn();
    flush.wait_long_for_line("no member would replay");
    flush.wait().expect_exit(0);
    assert!(is_clean() && scene.stops().is_empty());
    scene.climb(CURRENT).output().expect_exit(0);
    scene.is_whole();
}

#[test]
#[ignore = "current releases"]
fn a_hop_passes_with_http_on_its_own_port_and_an_enabled_downgrade_blocks_the_next() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    let scene = Scene::on_release(PATCHED, 1);
    let files = scene.lab.member("a").files;
    let url = files.client_url.replace(":12379", ":12399");
    scene.restart_with(&[&format!("--listen-client-http-urls={url}")]);
    scene.climb(CURRENT).output().expect_exit(0);

    let old = scene.lab.etcd().etcdctl("a");
    let mut etcdctl = Command::new(release_dir(CURRENT).join("etcdctl"));
    stdout_of(
        etcdctl
            .args(old.get_args())
            .args(["downgrade", "enable", "3.5"]),
    );
    wait_until("the downgrade shows", || {
        scene.status()["downgrade_to"] == "3.5"
    });
    let status = scene
        .operator
        .command(["status", "--cluster"])
        .arg(&scene.cluster_file);
    status.output().expect_text("a downgrade to 3.5 is enabled");
    let refused = scene.climb(LADDER[3]).output().expect_exit(4);
    refused.expect_text("check `downgrade` blocks");
}

#[test]
#[ignore = "current releases"]
fn the_everyday_runbooks_run_on_3_6() {
    let scene = Scene::on_release(CURRENT, 3);
    let file = scene.back_up();
    scene.lab.etcd().put("later", "yes");
    scene.restore(&file).output().expect_exit(0);
    assert_eq!(scene.lab.etcd().get("later"), None);
    scene
        .bundled("etcd-defrag", &["compact=true"])
        .output()
        .expect_exit(0);
    scene
        .bundled("etcd-replace-member", &["host=c"])
        .output()
        .expect_exit(0);
    crate::everyday::renews_certificates(&Scene::on_release(CURRENT, 3));
    crate::everyday::reboots(&Scene::on_release(CURRENT, 3));
    scene.is_whole();
}

#[test]
#[ignore = "current releases"]
fn the_recoveries_mend_3_6() {
    let scene = Scene::on_release(CURRENT, 3);
    for (fault, recovery) in [
        ("member-down", "start-member"),
        ("lost-quorum", "start-member"),
        ("wiped-data", "replace-member"),
        ("diverged-data", "replace-member"),
        ("nospace", "clear-nospace"),
    ] {
        scene.lab.cause(fault, "c");
        whole(&scene, recovery);
    }
    scene.lab.member("c").restart_on(PATCHED);
    wait_until("c has died", || scene.lab.member("c").pid().is_none());
    whole(&scene, "new-binary");

    scene.lab.cause("lost-quorum-wiped", "c");
    let snapshot = format!(
        "--set=snapshot={}",
        scene.lab.snapshot_before_fault().display()
    );
    let members = format!("--set=members={}", scene.members());
    let restore = ["--allow-recovery=restore-cluster", "--confirm-cluster=lab"];
    scene
        .recover()
        .args([&snapshot, &members])
        .args(restore)
        .output()
        .expect_exit(0);
    scene.is_whole();
}

#[test]
#[ignore = "current releases"]
fn a_member_that_3_6_refuses_goes_back_to_3_5() {
    release_dir(CURRENT);
    let scene = Scene::on_release(PATCHED, 3);
    let follower = scene.lab.etcd().followers().remove(0);
    scene.lab.member(&follower).add_flag("--proxy=off");
    let run = scene.climb(CURRENT).arg("--allow-recovery=previous-binary");
    run.output().expect_exit(5).expect_text("removed-flag");
    assert_eq!(scene.lab.etcd().version(&follower), PATCHED);
    scene.is_whole();
}

#[test]
#[ignore = "current releases"]
fn a_rehearsal_finds_v2_entries_in_the_log_and_climbs_to_3_7_once_they_are_flushed() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    let scene = Scene::on_release(PATCHED, 3);
    scene.restart_with(&["--enable-v2"]);
    scene.curl("/health", &[]);
    scene.restart_without_flags(&[]);
    let stops = scene.stops();
    let found = scene.rehearse(CURRENT).arg("--waive=v2-store").output();
    found
        .expect_exit(4)
        .expect_text("FAULT  etcd 3.6.14")
        .expect_text("Cause: v2-store-content");
    assert_eq!(scene.stops(), stops);
    scene.restart_with(&["--snapshot-count=5"]);
    let passed = scene.rehearse(LADDER[3]).output().expect_exit(0);
    passed.expect_text("3.6.14 serves again after a downgrade from 3.7.1");
}

#[test]
#[ignore = "current releases"]
fn a_rehearsal_of_3_6_and_of_3_7_passes_under_load() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    for (from, to) in [(PATCHED, CURRENT), (CURRENT, LADDER[3])] {
        let document = Scene::on_release(from, 3).rehearses_under_load(to, 10);
        let ways = document["ways_back"].as_array().unwrap();
        assert!(ways.iter().all(|it| it["open"] == true), "{document:#}");
    }
}

#[test]
#[ignore = "current releases"]
fn a_3_4_cluster_that_has_taken_no_write_reaches_3_6() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    let scene = Scene::new(3);
    scene.rehearse(CURRENT).output().expect_exit(0);
    scene.climb(CURRENT).spawn().wait_long().expect_exit(0);
    assert_eq!(scene.lab.etcd().get("rollwright-scratch"), None);
    let check = scene.about("check", "etcd-downgrade", PATCHED).output();
    check
        .expect_exit(0)
        .expect_text("this downgrade has not been rehearsed");
}

#[test]
#[ignore = "current releases"]
fn live_members_that_are_marked_as_removed_block_the_hop_to_3_6_until_they_are_replaced() {
    LADDER
        .into_iter()
        .for_each(|release| drop(release_dir(release)));
    let scene = Scene::new(3);
    for host in ["a", "b", "c"] {
        scene.lab.member(host).restart_on(PATCHED);
        scene.lab.etcd().wait_until_all_serve();
    }
    wait_until("the cluster version has risen", || {
        scene.lab.etcd().cluster_version() == "3.5"
    });
    scene
        .climb(CURRENT)
        .output()
        .expect_exit(4)
        .expect_text("check `member-lists` blocks");
    let found = scene.rehearse(CURRENT).arg("--waive=member-lists").output();
    found
        .expect_exit(4)
        .expect_text("as removed in its database");
    for host in ["a", "b", "c"] {
        scene
            .bundled("etcd-replace-member", &[&format!("host={host}")])
            .output()
            .expect_exit(0);
    }
    scene.rehearse(CURRENT).output().expect_exit(0);
    scene.climb(CURRENT).output().expect_exit(0);
}

/// From 3.6 on, even the status needs a login, and a learner takes none.
#[test]
#[ignore = "current releases"]
fn a_password_login_serves_the_runbooks_on_3_6() {
    release_dir(LADDER[3]);
    crate::etcd_login::rehearses_replaces_and_restores(CURRENT, LADDER[3]);
}

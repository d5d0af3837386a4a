//! A recovery is open only if it can work.

use crate::scene::Scene;
use crate::support::wait_until;

const FULL_DISK: &str = "echo Filesystem; echo /dev/sda 900000 900000 0 100% /";

#[test]
fn nothing_is_defragmented_or_started_on_a_full_disk() {
    let scene = Scene::broken("nospace");
    let asking = scene.recover().arg("--allow-recovery=clear-nospace");
    asking.output().expect_exit(3);
    scene.shadow("b", "df", FULL_DISK);
    let resumed = scene.resume().arg("--yes").output();
    resumed
        .expect_exit(4)
        .expect_text("check `disk-room` blocks");
    let closed = scene
        .recover()
        .args(["--allow-recovery=clear-nospace", "--yes"])
        .output();
    closed
        .expect_exit(1)
        .expect_text("`clear-nospace` is closed: the check `disk-room` blocks it");

    scene.lab.member("b").stop();
    let shown = scene.recover().arg("--set=host=b").output();
    let shown = shown.expect_text("start-member: closed: the check `disk-room`");
    shown.expect_text("new-binary: closed: the check `disk-room`");
}

#[test]
fn a_removed_member_is_not_offered_a_start() {
    let scene = Scene::new(3);
    let removal = format!("member remove {}", scene.member_id(2));
    wait_until("etcd removes c", || {
        scene
            .lab
            .etcd()
            .etcdctl("a")
            .args(removal.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    });
    wait_until("c has exited", || scene.lab.member("c").pid().is_none());
    let url = format!("--set=peer_url={}", scene.lab.member("c").files.peer_url);
    scene.recover().arg(&url).output().expect_exit(3);
    assert_eq!(
        scene.verdict(),
        (
            "member-removed".to_owned(),
            vec!["replace-member".to_owned()]
        )
    );
    scene
        .recover()
        .args([&url, "--allow-recovery=replace-member"])
        .output()
        .expect_exit(0);
}

#[test]
fn the_member_list_is_held_against_the_hosts_both_ways() {
    let scene = Scene::new(3);
    scene.lab.etcd().put("kept", "yes");
    scene.succeeds(
        "
  - id: replace
    hosts: c
    steps:
      - { id: find, etcd: member-find }
      - { id: stop, member: stop }
      - { id: remove, etcd: member-remove }
      - { id: add, etcd: member-add, with: { peer_url: '{{ steps.find.json.peer_url }}' } }
      - { id: join, member: join, with: { members: '{{ steps.add.stdout }}', token: halfway } }",
    );
    scene.offers("member-still-learner", &["promote-member"]);
    scene
        .recover()
        .arg("--allow-recovery=promote-member")
        .output()
        .expect_exit(0);
    scene.is_whole();

    let unused = scene
        .lab
        .member("c")
        .files
        .peer_url
        .replace(":12380", ":12999");
    scene.succeeds(&format!(
        "  - {{ id: add, etcd: member-add, with: {{ peer_url: '{unused}' }} }}"
    ));
    scene
        .recover()
        .output()
        .expect_exit(1)
        .expect_text("member-without-host");
}

#[test]
#[ignore = "slow tier"]
fn a_member_of_one_cluster_is_replaced_while_another_cluster_has_none_to_spare() {
    let scene = Scene::in_lab(crate::support::Lab::up_with(&["--etcd", "main,events"]));
    for (etcd, host) in [("main", "c"), ("events", "b")] {
        scene.lab.etcd_named(etcd).put("kept", "yes");
        let member = scene.lab.member_of(etcd, host);
        member.stop();
        std::fs::remove_dir_all(&member.files.data_dir).unwrap();
    }
    scene
        .recover()
        .arg("--allow-recovery=replace-member")
        .output()
        .expect_exit(0);
    assert_eq!(
        scene
            .lab
            .etcd_named("events")
            .get_from("b", "kept")
            .as_deref(),
        Some("yes")
    );
    assert_eq!(
        scene.lab.etcd().get_from("c", "kept").as_deref(),
        Some("yes")
    );
}

#[test]
fn a_release_that_refuses_the_members_flags_is_not_offered_again() {
    let scene = Scene::new(3);
    scene.lab.member("a").add_flag("--debug");
    let upgrade = scene.upgrade().arg("--waive=flags").output();
    let offers = upgrade.expect_exit(3).expect_text("removed-flag");
    let offers = offers.expect_text("--allow-recovery previous-binary");
    offers.expect_text("new-binary: closed: 3.5.16 refuses the member's settings");
}

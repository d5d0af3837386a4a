//! Today's kops and etcd-manager, as unkind as their captures.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::drills_site::open_recoveries;
use super::site::Site;
use crate::support::{MASTERS, wait_until};

#[test]
#[ignore = "slow tier"]
fn a_newer_kops_upgrades_further_etcd_clusters_and_a_slow_one_hides_no_host() {
    let arguments =
        "--kops 1.36.2,1.37.0 --kubernetes 1.32.4 --masters 1 --more-etcd leases,further";
    let Some(mut site) = Site::up(arguments) else {
        return;
    };
    site.configure("host_keys:");
    let installed =
        |site: &Site| site.facts()["etcd"]["further"]["members"][0]["installed"].clone();
    let before = installed(&site);
    assert_eq!(before["etcdutl"], false);
    assert!(
        before["mounted"]
            .as_array()
            .unwrap()
            .contains(&json!("3.6.12"))
    );

    site.lab.cause("slow-kops --seconds 13");
    let diagnosis = site.diagnosis();
    assert_eq!(
        [&diagnosis["findings"], &diagnosis["unchecked"]],
        [&json!([]); 2],
        "{diagnosis:#}"
    );
    site.lab.cause("slow-kops --seconds 0");

    site.completes("kops-upgrade to=1.33.2 kops=1.37", &["--allow-outage"])
        .expect_text("check manager-image: pass")
        .expect_text("will be read from its console output");
    let after = installed(&site);
    assert_eq!(after["etcdutl"], true);
    assert!(
        after["mounted"]
            .as_array()
            .unwrap()
            .contains(&json!("3.7.0"))
    );
}

#[test]
fn a_new_masters_key_waits_for_the_operator_where_the_console_cannot_be_read() {
    let Some(mut site) = Site::up("--kops 1.36.2 --kubernetes 1.32.4 --masters 1 --terraform")
    else {
        return;
    };
    site.configure("host_keys:");
    site.facts();
    let refusal = "#!/bin/sh\necho 'An error occurred (UnauthorizedOperation)' >&2; exit 254\n";
    fs::write(site.lab.dir.join("bin/aws"), refusal).unwrap();
    let roll = site.steps(
        "  - { id: roll, kops: roll-control-plane, with: { force: true, cloudonly: true } }",
    );
    let mut run = roll.args(["--yes", "--allow-outage"]).spawn();
    run.wait_for_line("the run will wait for you to verify each new master's key");
    let asked = run.wait_for_line("check the fingerprint");
    assert!(asked.contains("is not verified yet"), "{asked}");
    // The operator answers ssh's question with yes.
    let command = asked
        .rsplit('`')
        .nth(1)
        .unwrap()
        .replace("=ask", "=accept-new");
    wait_until("the new master takes a login", || {
        Command::new("sh")
            .args(["-c", &command])
            .output()
            .unwrap()
            .status
            .success()
    });
    run.wait().expect_exit(0);
    site.lab.assert_keys();

    // Something that kops does not render any more is about to be destroyed.
    let (state, victim) = (
        site.lab.dir.join("tf/terraform.tfstate"),
        site.lab.dir.join("subnet"),
    );
    let mut tracked: serde_json::Value =
        serde_json::from_slice(&fs::read(&state).unwrap()).unwrap();
    tracked["resources"]["aws_subnet.a"] = json!(victim);
    fs::write(&state, tracked.to_string()).unwrap();
    fs::write(&victim, "").unwrap();
    let apply = site
        .steps("  - { id: apply, kops: update }")
        .args(["--yes", "--accept", "apply"]);
    let printed = apply
        .output()
        .expect_exit(3)
        .expect_text("destroy or replace aws_subnet.a")
        .printed();
    assert!(victim.exists());
    let plan = printed
        .rsplit_once("pass --accept ")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap();
    site.operator
        .resume()
        .args(["--accept", plan])
        .output()
        .expect_exit(0);
    assert!(!victim.exists());
}

#[test]
#[ignore = "slow tier"]
fn a_member_that_etcd_manager_replaces_is_named_and_waited_for() {
    let Some(site) = Site::up("--kops 1.36.2 --kubernetes 1.33.2") else {
        return;
    };
    let cloud = site.lab.dir.join("cloud");
    let hold = |what: &str| fs::write(cloud.join(format!("hold-{what}")), "").unwrap();
    let release = |what: &str| fs::remove_file(cloud.join(format!("hold-{what}"))).unwrap();
    let lose_volume = |member: &str, old: &str| {
        wait_until("the old master is gone", || {
            site.lab.instances().iter().all(|it| it.id != old)
        });
        fs::remove_dir_all(site.lab.volume("events", member)).unwrap();
        hold("replacements");
        release("launches");
    };
    hold("launches");
    let old = site.lab.instance(MASTERS[2]).id;
    fs::write(cloud.join("terminate").join(&old), "").unwrap();
    lose_volume("c", &old);
    let finding = site.is_diagnosed_with("member-being-replaced");
    assert_eq!(open_recoveries(&finding), ["await-replacement"]);
    let mut recovery = site.recover_by("await-replacement").spawn();
    recovery.wait_for_line("etcd-manager replaces such a member");
    release("replacements");
    recovery.wait().expect_exit(0);

    // The same happens in the middle of a roll.
    hold("launches");
    let old = site.lab.instance(MASTERS[1]).id;
    let steps = format!(
        "  - id: roll
    hosts: {}
    rolling:
      gate: {{ for: 1s, timeout: 3m }}
      steps: [{{ id: replace, kops: roll-control-plane, with: {{ force: true, cloudonly: true }} }}]",
        MASTERS[1]
    );
    let mut run = site.steps(&steps).arg("--yes").spawn();
    lose_volume("b", &old);
    run.wait_for_line("member-being-replaced");
    release("replacements");
    run.wait().expect_exit(0);
    site.lab.assert_keys();
}

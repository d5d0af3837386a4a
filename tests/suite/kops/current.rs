//! etcd 3.6 under etcd-manager.

use serde_json::json;

use super::site::Site;
use crate::support::{MASTERS, release_dir};

#[test]
#[ignore = "current releases"]
fn a_restore_that_lacks_etcdutl_is_refused_and_one_that_has_begun_is_finished() {
    let etcdutl = release_dir("3.6.14").join("etcdutl");
    let Some(site) = Site::up("--kops 1.36.2 --kubernetes 1.32.4 --masters 1") else {
        return;
    };
    site.completes("kops-etcd-version to=3.6.12", &["--allow-outage"])
        .expect_text("check v2-store: pass");
    site.refuses("kops-etcd-version to=3.5.31", "manager-image")
        .expect_text("do not copy etcdutl");

    // Somebody does it by hand all the same.
    let pin = "edit cluster --set cluster.spec.etcdClusters[*].version=3.5.31";
    site.lab.kops("1.36.2", pin);
    site.lab.kops("1.36.2", "update cluster --yes --admin");
    site.lab.replace(&MASTERS[..1]);
    for cluster in ["main", "events"] {
        site.lab
            .wait_for_log(MASTERS[0], cluster, "etcdutl: no such file");
    }
    let finding = site.is_diagnosed_with("restore-tool-missing");
    assert_eq!(
        super::drills_site::open_recoveries(&finding),
        Vec::<&str>::new()
    );
    let supply = |file: &str| {
        site.recover_by("supply-etcdutl")
            .args(["--set", &format!("etcdutl={file}")])
    };
    let wrong = release_dir("3.5.16").join("etcdutl");
    supply(wrong.to_str().unwrap())
        .output()
        .expect_exit(1)
        .expect_text("3.6 or later");
    site.is_repaired_by(supply(etcdutl.to_str().unwrap()));
    assert_eq!(site.facts()["running"], json!("3.5.31"));
}

#[test]
#[ignore = "current releases"]
fn three_masters_go_to_1_34_and_3_6_and_back_by_a_restore_with_image_volumes() {
    release_dir("3.6.14");
    let Some(site) = Site::up("--kops 1.36.2 --kubernetes 1.33.2") else {
        return;
    };
    site.completes("kops-upgrade to=1.34.1", &[]);
    assert_eq!(site.facts()["running"], "3.6.12");
    site.completes("kops-etcd-version to=3.5.31", &["--allow-outage"]);
    assert_eq!(site.facts()["running"], "3.5.31");
}

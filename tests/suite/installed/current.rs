//! etcd's current releases under real kubeadm.

use super::Site;
use super::kubeadm::CREDENTIALS;
use super::kubernetes::MANIFESTS;

#[test]
#[ignore = "current releases"]
fn etcd_climbs_to_3_7_and_goes_back_in_kubeadms_pod() {
    ["3.5.33", "3.6.14", "3.7.1"]
        .into_iter()
        .for_each(|it| drop(crate::support::release_dir(it)));
    let Some(site) = Site::up(
        "kubeadm",
        "--etcd-only --kubernetes 1.33.4",
        "",
        CREDENTIALS,
    ) else {
        return;
    };
    site.start_writes();
    let rehearsal = site.rehearse("etcd-upgrade to=3.7.1").spawn().wait_long();
    rehearsal.expect_exit(0).expect_no_text("CLOSED");
    let run = site
        .run("etcd-upgrade to=3.7.1 soak=0s")
        .arg("--yes")
        .spawn();
    run.wait_long().expect_exit(0);
    let manifest = site.lab.ssh("b", &format!("cat {MANIFESTS}/etcd.yaml"));
    assert!(
        manifest.contains("--feature-gates=InitialCorruptCheck=true")
            && !manifest.contains("experimental"),
        "{manifest}"
    );
    for to in ["3.6.14", "3.5.33"] {
        let run = site.run(&format!("etcd-downgrade to={to} soak=0s")).spawn();
        run.wait_long().expect_exit(0);
    }
    site.assert_no_write_is_lost();
    let manifest = site.lab.ssh("b", &format!("cat {MANIFESTS}/etcd.yaml"));
    assert!(
        manifest.contains("--experimental-initial-corrupt-check=true")
            && !manifest.contains("feature-gates"),
        "{manifest}"
    );
}

//! Holds the kops lab's hosts to what real etcd-manager left on its volumes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use prost::Message;

use crate::support::{KOPS_CLUSTER, KopsLab, MASTERS, is_running, stdout_of, wait_for, wait_until};

/// The last release whose etcd-manager is the samples' and maps no version.
const KOPS: &str = "1.12.1";

#[derive(Clone, PartialEq, Message)]
struct State {
    #[prost(bool, tag = "1")]
    new_cluster: bool,
    #[prost(message, optional, tag = "2")]
    cluster: Option<Cluster>,
    #[prost(string, tag = "3")]
    etcd_version: String,
    #[prost(bool, tag = "4")]
    quarantined: bool,
}

#[derive(Clone, PartialEq, Message)]
struct Cluster {
    #[prost(int32, tag = "1")]
    desired_size: i32,
    #[prost(string, tag = "5")]
    token: String,
    #[prost(message, repeated, tag = "7")]
    nodes: Vec<Node>,
}

#[derive(Clone, PartialEq, Message)]
struct Node {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    peer_url: String,
    #[prost(string, tag = "3")]
    client_url: String,
    #[prost(string, tag = "4")]
    quarantined_client_url: String,
    #[prost(bool, tag = "5")]
    tls_enabled: bool,
}

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("tests/fixtures/etcd-manager-samples/{name}"))
}

/// Byte for byte, but for the cluster's name.
#[track_caller]
fn assert_state(lab: &KopsLab, name: &str) {
    let captured = fs::read(sample(&format!("state/{name}.state"))).unwrap();
    let mut wanted = State::decode(&captured[..]).unwrap();
    assert_eq!(wanted.encode_to_vec(), captured);
    for node in &mut wanted.cluster.as_mut().unwrap().nodes {
        node.peer_url = node.peer_url.replace("demo.example.com", KOPS_CLUSTER);
    }
    wait_for(&format!("`state` is like {name}"), || {
        let found = fs::read(lab.volume("main", "a").join("state")).unwrap_or_default();
        (found == wanted.encode_to_vec())
            .then_some(())
            .ok_or_else(|| format!("{:?}", State::decode(&found[..])))
    });
}

/// The mode and path of every file and empty directory.
#[track_caller]
fn assert_volume(lab: &KopsLab, cluster: &str, name: &str) {
    let listing = |text: &str| -> BTreeSet<String> {
        text.lines()
            .map(|line| format!("{} {}", &line[..10], line.rsplit(' ').next().unwrap()))
            .collect()
    };
    let wanted = listing(&fs::read_to_string(sample(&format!("volumes/{name}.txt"))).unwrap());
    wait_for(&format!("the volume is like {name}"), || {
        let found = Command::new("find")
            .arg(lab.volume(cluster, "a"))
            .args(["-type", "f", "-printf", "%M %P\\n", "-o"])
            .args(["-empty", "-printf", "%M %P/\\n"])
            .output()
            .unwrap();
        let found = listing(&String::from_utf8_lossy(&found.stdout));
        let differences: Vec<_> = found.symmetric_difference(&wanted).collect();
        (found == wanted)
            .then_some(())
            .ok_or(format!("{differences:#?}"))
    });
}

fn change_masters(lab: &KopsLab, settings: &str) {
    let settings = settings.replace("etcd.", "cluster.spec.etcdClusters[*].");
    lab.kops(KOPS, &format!("set cluster {settings}"));
    lab.kops(KOPS, "update cluster --yes");
    lab.replace(&MASTERS);
}

fn legacy_lab(etcd: &str) -> Option<KopsLab> {
    KopsLab::up(&format!("--kops {KOPS} --kubernetes 1.11.9 --etcd {etcd}"))
}

#[test]
fn adoption_and_an_upgrade_in_place_leave_what_the_real_ones_do() {
    let Some(lab) = legacy_lab("3.1.12") else {
        return;
    };
    assert_volume(&lab, "main", "01-legacy-etcd3");

    change_masters(&lab, "etcd.provider=Manager");
    assert_volume(&lab, "main", "02-adopted");
    assert_state(&lab, "adopted-3.1.12");
    lab.wait_until_healthy();

    change_masters(&lab, "spec.kubernetesVersion=1.12.9 etcd.version=3.2.24");
    assert_state(&lab, "adopted-tls-3.2.24");
    assert_volume(&lab, "main", "03-tls-and-in-place-upgrade");
    lab.assert_keys();
}

#[test]
fn a_failed_adoption_has_moved_the_data_and_legacy_then_starts_empty() {
    let Some(lab) = legacy_lab("3.1.11") else {
        return;
    };
    change_masters(&lab, "etcd.provider=Manager etcd.version=3.2.24");
    lab.wait_for_log(MASTERS[0], "main", "unknown etcd version v3.1.11");
    lab.wait_for_log(MASTERS[0], "main", "etcd has 0 members registered");
    assert_volume(&lab, "main", "05-failed-adoption");
    assert_volume(&lab, "events", "07-failed-adoption-events");
    assert_state(&lab, "stale-3.1.11");

    change_masters(&lab, "etcd.provider=Legacy etcd.version=3.1.11");
    lab.wait_until_healthy();
    assert_volume(&lab, "main", "06-failed-adoption-then-legacy");
    let keys = lab.keys();
    let said = String::from_utf8_lossy(&keys.stderr);
    assert_eq!(keys.status.code(), Some(1));
    assert!(said.contains("50 of 50 keys in main are missing"), "{said}");
    assert!(said.contains("kube-system is"), "{said}");
}

#[test]
fn a_master_is_reached_through_the_bastion_and_dies_with_the_owner() {
    let mut owner = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let arguments = "--kops 1.36.2 --kubernetes 1.32.4 --masters 1 --bastion";
    let Some(lab) = KopsLab::up_owned_by(owner.id(), arguments) else {
        owner.wait().unwrap();
        return;
    };
    lab.cause("boot");
    lab.replace(&MASTERS[..1]);
    let master = lab.instance(MASTERS[0]);
    let ssh = |options: &[&str]| {
        let mut ssh = Command::new("timeout");
        ssh.args(["60", "ssh", "-o", "StrictHostKeyChecking=accept-new", "-F"])
            .arg(&lab.ssh_config)
            .args(options)
            .args([
                &master.private_ip,
                "sudo -n journalctl -u kops-configuration",
            ]);
        ssh
    };
    assert_eq!(ssh(&[]).output().unwrap().status.code(), Some(255));
    let bastion = lab.instance("bastions").public_ip.unwrap();
    wait_until("the journal shows the fault", || {
        stdout_of(&mut ssh(&["-J", &bastion])).contains("Failed to download")
    });
    lab.cause("boot --mend");
    lab.assert_keys();

    let init = fs::read_to_string(lab.dir.join(format!("hosts/{}/pid", master.id))).unwrap();
    let description = fs::read(lab.dir.join("namespaces.json")).unwrap();
    let description: serde_json::Value = serde_json::from_slice(&description).unwrap();
    let cgroup = Path::new(description["cgroup"].as_str().unwrap());
    assert!(cgroup.exists());
    owner.kill().unwrap();
    owner.wait().unwrap();
    wait_until("the lab is gone", || !lab.dir.exists());
    assert!(!is_running(init.trim().parse().unwrap()) && !cgroup.exists());
}

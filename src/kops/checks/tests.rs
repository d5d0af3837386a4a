//! The known ways into an outage, and the safe ways beside them.

use super::*;
use crate::kops::commands::{Setting, Spec, SpecEdit};
use crate::kops::facts::{KopsEtcd, KopsFacts, KopsMember, StoreFacts, Volume};
use crate::kops::manager::{Assets, Image};
use crate::kops::platform::Rolled;
use crate::model::*;

/// Three masters of one age. `kops` is the release that built them, under Manager.
fn cluster(kubernetes: &str, kops: Option<&str>, etcd: &str) -> KopsFacts {
    let image = kops.map(|it| Image::of_kops(&it.parse().unwrap()).unwrap());
    let provider = if image.is_some() {
        Provider::Manager
    } else {
        Provider::Legacy
    };
    let tls = image.is_some() && kubernetes != "1.11.9";
    let volume = Volume {
        legacy_data: image.is_none(),
        state: if image.is_some() {
            StateFile::Present
        } else {
            StateFile::Absent
        },
        ..Volume::default()
    };
    let installed = Installation {
        provider,
        image: image.as_ref().map(Image::to_string).unwrap_or_default(),
        version: etcd.into(),
        running: etcd.into(),
        tls,
        v2: etcd.starts_with('2'),
        stopped: false,
        mounted: image.iter().flat_map(Image::mounted).cloned().collect(),
        etcdutl: Some(kubernetes >= "1.33"),
        volume: Some(volume),
        kubernetes: kubernetes.parse().ok(),
    };
    let member = |index| KopsMember {
        host: sketch::host(index),
        instance: String::new(),
        installed: Some(installed.clone()),
        problem: String::new(),
    };
    let store = StoreFacts {
        url: "s3://demo-state/old.k8s.local/backups/etcd/main".into(),
        wanted: etcd.into(),
        created: true,
        restores: Vec::new(),
        latest_backup: String::new(),
    };
    let main = KopsEtcd {
        provider,
        version: etcd.into(),
        image: String::new(),
        tls,
        pinned: String::new(),
        store: Some(store),
        store_problem: String::new(),
        members: (0..3).map(member).collect(),
    };
    KopsFacts {
        kubernetes: kubernetes.parse().unwrap(),
        networking: String::new(),
        unapplied: false,
        outdated: None,
        outdated_groups: None,
        addresses: None,
        leading_manager: None,
        provider: provider.to_string(),
        running: etcd.into(),
        settled: true,
        unsettled: String::new(),
        etcd: [(EtcdName::new("main"), main)].into(),
    }
}

/// `edit` is the Kubernetes release, then optionally the provider and the etcd version.
fn applying(before: KopsFacts, kops: &str, edit: &str) -> Transition {
    applying_with(before, kops, None, edit)
}

fn applying_with(before: KopsFacts, kops: &str, assets: Option<&Assets>, edit: &str) -> Transition {
    let words: Vec<_> = edit.split(' ').collect();
    let provider = |word: &&str| {
        Setting::Pinned(if *word == "Legacy" {
            Provider::Legacy
        } else {
            Provider::Manager
        })
    };
    let edit = SpecEdit {
        kubernetes: words[0].parse().ok(),
        provider: words.get(1).map(provider),
        etcd: words.get(2).map(|it| Setting::Pinned(it.parse().unwrap())),
        image: None,
    };
    let spec = Spec::in_yaml(include_str!(
        "../../../tests/fixtures/kops-output/1.12.3-get-cluster.yaml"
    ))
    .unwrap();
    Transition::new(
        before,
        spec.edited(&edit).unwrap(),
        &kops.parse().unwrap(),
        assets,
    )
}

fn blocks(mut transition: Transition) -> String {
    transition.rolled = Rolled::OneByOne;
    let needs = KopsNeeds {
        transitions: vec![transition],
        ..KopsNeeds::default()
    };
    let checks = CHECKS
        .into_iter()
        .filter(|it| ![Check::KopsValidates, Check::HostKeys].contains(it))
        .chain([Check::TargetRelease]);
    joined(
        checks.filter(|check| needs.judge(*check).verdict == Verdict::Block),
        " ",
    )
}

#[test]
fn each_known_outage_is_refused_and_the_safe_way_is_not() {
    let (legacy, at_1_21) = (
        |etcd| cluster("1.11.9", None, etcd),
        || cluster("1.21.4", Some("1.21.2"), "3.4.13"),
    );
    for (before, kops, edit, expected) in [
        (legacy("2.2.1"), "1.11.1", "1.11.9 Manager 2.2.1", ""),
        (legacy("2.2.1"), "1.11.1", "1.11.9 Manager", "etcd-outage"),
        (legacy("2.2.1"), "1.12.3", "1.12.10", "etcd-outage"),
        (
            legacy("2.2.1"),
            "1.11.1",
            "1.11.9 Legacy 3.1.12",
            "manager-image",
        ),
        (
            legacy("3.1.11"),
            "1.11.1",
            "1.11.9 Manager 3.1.12",
            "manager-image",
        ),
        (legacy("3.1.11"), "1.12.3", "1.11.9 Manager 3.1.12", ""),
        (legacy("3.1.11"), "1.11.1", "1.11.9 Legacy 3.1.12", ""),
        (
            legacy("3.1.12"),
            "1.11.1",
            "1.11.9 Legacy 3.3.10",
            "manager-image",
        ),
        (
            cluster("1.11.9", Some("1.11.1"), "3.1.12"),
            "1.11.1",
            "1.11.9 Legacy 3.1.12",
            "etcd-volumes",
        ),
        (
            at_1_21(),
            "1.22.1",
            "1.22.4",
            "kops-release manager-image target-release",
        ),
        (at_1_21(), "1.22.2", "1.22.4", "target-release"),
        (at_1_21(), "1.22.3", "1.22.4", "kops-release target-release"),
        (at_1_21(), "1.22.6", "1.22.4", ""),
        (at_1_21(), "1.22.6", "1.22.4 Manager 3.4.13", ""),
        (at_1_21(), "1.21.2", "1.22.4 Manager 3.4.13", "kops-release"),
        (at_1_21(), "1.23.0", "1.23.1 Manager 3.4.13", "kops-release"),
        (
            cluster("1.22.4", Some("1.22.2"), "3.5.0"),
            "1.22.3",
            "1.22.4",
            "manager-image target-release",
        ),
        (
            cluster("1.21.4", Some("1.22.6"), "3.4.13"),
            "1.21.2",
            "1.21.4",
            "kops-release",
        ),
        (
            cluster("1.33.4", Some("1.36.2"), "3.5.21"),
            "1.36.2",
            "1.34.1",
            "",
        ),
    ] {
        assert_eq!(
            blocks(applying(before, kops, edit)),
            expected,
            "kops {kops}: {edit}"
        );
    }
}

#[test]
fn what_lies_in_the_store_or_on_a_volume_blocks() {
    let after = |spoil: fn(&mut KopsEtcd), kops: Option<&str>| {
        let mut before = cluster("1.11.9", kops, "3.1.12");
        spoil(&mut before.etcd[0]);
        blocks(applying(before, "1.11.1", "1.11.9 Manager 3.1.12"))
    };
    fn store(etcd: &mut KopsEtcd) -> &mut StoreFacts {
        etcd.store.as_mut().unwrap()
    }
    let managed = Some("1.11.1");
    assert_eq!(after(|_| {}, managed), "");
    assert_eq!(after(|it| it.store = None, managed), "backup-store");
    assert_eq!(
        after(|it| store(it).created = false, managed),
        "backup-store"
    );
    assert_eq!(
        after(|it| store(it).wanted = "3.2.24".into(), managed),
        "backup-store"
    );
    assert_eq!(
        after(|it| store(it).url = "s3://other".into(), managed),
        "backup-store"
    );
    assert_eq!(
        after(
            |it| store(it).restores.push(QueuedRestore {
                backup: "b".into(),
                version: "3.1.12".into()
            }),
            None
        ),
        "backup-store"
    );
    assert_eq!(
        after(|it| it.members[1].installed = None, None),
        "manager-image etcd-volumes"
    );
    let leftover = |it: &mut KopsEtcd| {
        it.members[2]
            .installed
            .as_mut()
            .unwrap()
            .volume
            .as_mut()
            .unwrap()
            .trashcan
            .push("t".into())
    };
    assert_eq!(after(leftover, None), "etcd-volumes");
}

#[test]
fn a_later_update_is_judged_by_what_the_earlier_one_leaves() {
    let hosts = [0, 1, 2].map(sketch::host);
    let pinned = applying(
        cluster("1.21.4", Some("1.21.2"), "3.4.13"),
        "1.22.1",
        "1.22.4 Manager 3.4.13",
    );
    assert!(
        blocks(applying(pinned.after(&hosts[..2]), "1.22.1", "1.22.4")).contains("manager-image")
    );
    assert!(!blocks(applying(pinned.after(&hosts), "1.22.1", "1.22.4")).contains("manager-image"));
}

#[test]
fn the_hop_to_3_6_is_judged_by_the_3_5_that_the_new_kops_ships() {
    let verdict = |kops| {
        let before = cluster("1.33.4", Some(kops), "3.5.21");
        let needs = KopsNeeds {
            transitions: vec![applying(before, kops, "1.34.1")],
            ..KopsNeeds::default()
        };
        needs.judge(Check::TargetRelease).verdict
    };
    assert_eq!(verdict("1.34.0"), Verdict::Block);
    assert_eq!(verdict("1.36.2"), Verdict::Warn);
}

#[test]
fn no_restore_is_set_off_that_the_manager_cannot_finish() {
    for (kubernetes, built_by, etcd, kops, to, expected) in [
        (
            "1.32.4",
            "1.36.2",
            "3.6.12",
            "1.36.2",
            "3.5.31",
            "manager-image",
        ),
        ("1.34.1", "1.36.2", "3.6.12", "1.36.2", "3.5.31", ""),
        (
            "1.34.1",
            "1.34.0",
            "3.6.5",
            "1.34.0",
            "3.5.23",
            "manager-image",
        ),
        (
            "1.34.1",
            "1.34.2",
            "3.6.6",
            "1.34.2",
            "3.5.25",
            "manager-image",
        ),
        (
            "1.34.1",
            "1.35.0",
            "3.6.6",
            "1.35.0",
            "3.5.25",
            "manager-image",
        ),
        ("1.34.1", "1.35.1", "3.6.11", "1.35.1", "3.5.30", ""),
        // A manager that has not been replaced yet could be the one to restore.
        (
            "1.34.1",
            "1.35.0",
            "3.6.6",
            "1.35.1",
            "3.5.25",
            "manager-image",
        ),
        ("1.32.4", "1.32.4", "3.5.21", "1.32.4", "3.4.13", ""),
        // Its peers do not mount that release.
        (
            "1.30.4",
            "1.30.4",
            "3.4.13",
            "1.34.3",
            "3.6.11",
            "manager-image",
        ),
    ] {
        let before = cluster(kubernetes, Some(built_by), etcd);
        let blocks = blocks(applying(
            before,
            kops,
            &format!("{kubernetes} Manager {to}"),
        ));
        assert_eq!(
            blocks.contains("manager-image"),
            !expected.is_empty(),
            "{built_by} {kops} {to}: {blocks}"
        );
    }
}

#[test]
fn a_newer_kops_is_judged_by_what_it_says_of_itself() {
    let assets = Assets::among([
        "registry.k8s.io/etcd:v3.6.15",
        "registry.k8s.io/etcd:v3.7.2@sha256:ab",
        "registry.k8s.io/kube-proxy:v1.37.0",
        "registry.k8s.io/etcd-manager/etcd-manager-slim:v3.0.20261104",
    ]);
    let upgrade = |assets, to| {
        let before = cluster("1.36.1", Some("1.36.2"), "3.6.12");
        applying_with(before, "1.37.1", assets, to)
    };
    let verdict = |transition| {
        let needs = KopsNeeds {
            transitions: vec![transition],
            ..KopsNeeds::default()
        };
        needs.judge(Check::ManagerImage).verdict
    };
    assert_eq!(verdict(upgrade(None, "1.37.0 Manager")), Verdict::Unchecked);
    assert_eq!(
        verdict(upgrade(Some(&assets), "1.37.0 Manager 3.7.3")),
        Verdict::Block
    );
    let told = upgrade(Some(&assets), "1.37.0 Manager");
    assert_eq!(told.armed()[1], "etcd 3.6.12 to 3.7.2");
    assert_eq!(told.surprise(&["3.7.2".parse().unwrap()]), None);
    assert!(told.surprise(&[]).is_some());
    let preview =
        include_str!("../../../tests/fixtures/kops-output/1.36.2-update-preview-etcd.txt");
    let surprise = told.surprise(&crate::kops::commands::etcd_in_preview(preview));
    assert!(surprise.unwrap().contains("would take etcd to 3.6.12"));
    assert_eq!(verdict(told), Verdict::Pass);
}

//! Holds the parsers to the output of real kops, and our command lines to its flags.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::error::complaint;
use super::*;
use crate::model::{Provider, Version};
use crate::process::Answer;

const CAPTURED: [(&str, &str); 3] = [
    ("1.12.3", "old.k8s.local"),
    ("1.22.2", "mid.k8s.local"),
    ("1.36.2", "new.k8s.local"),
];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

struct Exchange {
    release: String,
    command: String,
    answer: Answer,
    is_excerpt: bool,
}

/// Every command of every transcript that has `words` in it.
fn exchanges(words: &str) -> Vec<Exchange> {
    let directory = format!("{}/tests/fixtures/kops-output", env!("CARGO_MANIFEST_DIR"));
    let mut all: Vec<Exchange> = Vec::new();
    for entry in std::fs::read_dir(directory).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = fixture(&format!("kops-output/{name}"));
        let mut stream = "";
        for line in text.lines().filter(|_| name.ends_with(".txt")) {
            match (
                line.strip_prefix("$ "),
                line.strip_prefix("--- "),
                all.last_mut(),
            ) {
                (Some(command), ..) => all.push(Exchange {
                    release: name.split('-').next().unwrap().to_owned(),
                    command: command.to_owned(),
                    answer: Answer::default(),
                    is_excerpt: false,
                }),
                (_, Some(mark), Some(last)) => {
                    stream = mark;
                    last.is_excerpt |= mark == "stdout (excerpt)";
                    last.answer.code = mark.strip_prefix("exit ").map(|code| code.parse().unwrap());
                }
                (.., Some(last)) if stream.starts_with("stdout") => {
                    last.answer.stdout += &format!("{line}\n")
                }
                (.., Some(last)) if stream.starts_with("stderr") => {
                    last.answer.stderr += &format!("{line}\n")
                }
                _ => {}
            }
        }
    }
    all.retain(|exchange| exchange.command.contains(words));
    assert!(!all.is_empty(), "no capture of `{words}`");
    all
}

fn captured_spec(release: &str) -> Spec {
    Spec::in_yaml(&fixture(&format!("kops-output/{release}-get-cluster.yaml"))).unwrap()
}

#[test]
fn reads_each_releases_version() {
    let whole = exchanges("kops version")
        .into_iter()
        .filter(|it| !it.command.contains("--short"));
    for exchange in whole {
        let release = program::release_in(&exchange.answer.stdout).unwrap();
        assert_eq!(release.to_string(), exchange.release);
    }
    assert_eq!(
        program::release_in("Version 1.11.1").unwrap().to_string(),
        "1.11.1"
    );
    assert!(program::release_in("Terraform v1.9.0").is_none());
}

#[test]
fn finds_every_master_in_each_releases_dump() {
    for (release, cluster) in CAPTURED {
        let text = fixture(&format!("kops-output/{release}-toolbox-dump.json"));
        let instances = dump::parse(&text, cluster).unwrap();
        let groups: Vec<_> = instances.iter().map(|it| it.group.as_str()).collect();
        assert_eq!(
            groups,
            [
                "master-us-east-1a",
                "master-us-east-1b",
                "master-us-east-1c",
                "nodes",
                "nodes"
            ]
        );
        assert!(
            instances
                .iter()
                .all(|it| it.running && it.private_address.is_some())
        );
        assert_eq!(instances[0].public_address.is_some(), release == "1.12.3");
        for end in 0..text.trim_end().len() {
            assert!(dump::parse(&text[..end], cluster).is_err());
        }
    }
    let elsewhere = r#"{"resources": [{"type": "Instance"}], "instances": [{"name": "a"}]}"#;
    assert!(
        dump::parse(elsewhere, "c")
            .unwrap_err()
            .to_string()
            .contains("only AWS")
    );
}

#[test]
fn reads_each_releases_spec_with_and_without_the_banner() {
    let banner = &exchanges("--full -o yaml")
        .into_iter()
        .find(|it| it.answer.stdout.contains("WARNING"))
        .unwrap()
        .answer
        .stdout;
    let banner = &banner[..banner.find("apiVersion").unwrap()];
    for ((release, cluster), kubernetes) in CAPTURED.into_iter().zip(["1.11.9", "1.21.4", "1.34.1"])
    {
        let json = captured_spec(release).to_json();
        let spec = Spec::parse(&format!("{banner}{json}")).unwrap();
        assert_eq!(
            (
                spec.name(),
                &*spec.kubernetes.to_string(),
                &*spec.networking
            ),
            (Some(cluster), kubernetes, "calico")
        );
        let events = &spec.etcd[1];
        assert_eq!(
            events.members[2],
            ("c".to_owned(), "master-us-east-1c".to_owned())
        );
        assert_eq!(
            events.backup_store,
            Some(format!("s3://demo-state/{cluster}/backups/etcd/events"))
        );
        assert_eq!((events.provider, &events.version), (None, &None));
        assert!(Spec::parse(&json[..json.len() / 2]).is_err());
    }
    for unknown in ["", "[]", "{}", "3", r#"{"spec": []}"#] {
        assert!(Spec::parse(unknown).is_err(), "{unknown}");
    }
    for cut in exchanges("-o json")
        .iter()
        .filter(|it| it.is_excerpt && it.command.contains("get "))
    {
        assert!(
            Spec::parse(&cut.answer.stdout).is_err()
                && Group::parse_all(&cut.answer.stdout).is_err()
        );
    }
}

#[test]
fn an_edit_changes_what_it_names_and_can_be_undone() {
    let spec = captured_spec("1.36.2");
    let pinned = spec.edited(&SpecEdit {
        kubernetes: "1.35.1".parse().ok(),
        provider: Some(Setting::Pinned(Provider::Manager)),
        image: Some(Setting::Pinned("i:1".to_owned())),
        ..SpecEdit::default()
    });
    let pinned = pinned.unwrap();
    assert_eq!(
        spec.changes_to(&pinned),
        [
            "spec.etcdClusters[main].manager.image: (not set) -> i:1",
            "spec.etcdClusters[main].provider: (not set) -> Manager",
            "spec.etcdClusters[events].manager.image: (not set) -> i:1",
            "spec.etcdClusters[events].provider: (not set) -> Manager",
            "spec.kubernetesVersion: 1.34.1 -> 1.35.1",
        ]
    );
    let back = pinned.edited(&SpecEdit {
        kubernetes: "1.34.1".parse().ok(),
        provider: Some(Setting::Default),
        etcd: Some(Setting::Default),
        image: Some(Setting::Default),
    });
    assert_eq!(back.unwrap().to_json(), spec.to_json());
}

#[test]
fn reads_one_group_or_several_in_either_spelling() {
    let group = |name: &str, role: &str| {
        format!(r#"{{"metadata": {{"name": "{name}"}}, "spec": {{"role": "{role}"}}}}"#)
    };
    let roles =
        |text: &str| Vec::from_iter(Group::parse_all(text).unwrap().iter().map(|it| it.role));
    assert_eq!(roles(&group("a", "Master")), [Role::ControlPlane]);
    let several = format!(
        "[{}\n,{}\n]",
        group("b", "Node"),
        group("a", "ControlPlane")
    );
    assert_eq!(roles(&several), [Role::ControlPlane, Role::Node]);
    assert!(Group::parse_all(&group("a", "Gateway")).is_err());
}

#[test]
fn only_a_whole_clean_report_validates() {
    let reports = exchanges("validate cluster")
        .into_iter()
        .filter(|it| it.command.contains("-o json"));
    for Exchange {
        answer, command, ..
    } in reports
    {
        let objections = validation::objections(&answer);
        assert_eq!(objections.is_empty(), answer.code == Some(0), "{command}");
        if answer.stdout.is_empty() {
            assert!(
                objections[0].contains("error listing nodes"),
                "{objections:?}"
            );
        } else if answer.stdout.contains("failures") {
            assert!(objections[0].ends_with("is not ready"), "{objections:?}");
        }
        let stdout = answer.stdout[..answer.stdout.len() / 2].to_owned();
        assert!(!validation::objections(&Answer { stdout, ..answer }).is_empty());
    }
}

#[test]
fn reads_every_table_of_a_preview() {
    let previews = exchanges("rolling-update").into_iter();
    for Exchange {
        answer, command, ..
    } in previews.filter(|it| it.answer.code == Some(0) && !it.command.contains("--yes"))
    {
        let table = &answer.stdout;
        match outdated_groups(table) {
            Ok(groups) => assert_eq!(groups.len(), table.matches("NeedsUpdate").count()),
            Err(_) => assert!(command.contains("clutser"), "{command}"),
        }
        for end in 0..table.trim_end().len() {
            assert!(outdated_groups(&table[..end]).is_err());
        }
    }
}

#[test]
fn follows_every_captured_roll() {
    let rolls = exchanges("--yes")
        .into_iter()
        .filter(|it| it.answer.stderr.contains("Stopping instance"));
    for Exchange { answer, .. } in rolls {
        let stages: Vec<_> = answer.stderr.lines().filter_map(Stage::of).collect();
        let words = [
            "Validating the",
            "Draining the node",
            "Detaching instance",
            "Stopping instance",
        ];
        assert_eq!(
            stages.len(),
            words
                .iter()
                .map(|it| answer.stderr.matches(it).count())
                .sum::<usize>()
        );
        assert!(stages.iter().any(|stage| {
            matches!(stage, Stage::Terminating { instance, group } if instance.starts_with("i-") && group.ends_with(".k8s.local"))
        }));
    }
}

#[test]
fn every_captured_failure_gives_its_reason_without_the_log() {
    for Exchange {
        answer, command, ..
    } in exchanges("kops ")
    {
        let said = complaint(&answer.stderr);
        let is_silent = answer.code == Some(0) || answer.stderr.is_empty();
        assert!(
            is_silent
                || !["no reason", ".go:1", "Usage:"]
                    .iter()
                    .any(|it| said.contains(it)),
            "{command}: {said}"
        );
    }
}

/// One of each shape.
fn every_call() -> Vec<Call> {
    let (file, second) = (PathBuf::from("f"), Some(Duration::from_secs(1)));
    let mut calls = vec![
        Call::Spec,
        Call::SpecAsYaml,
        Call::AppliedSpec,
        Call::Groups,
        Call::Assets,
        Call::Dump,
        Call::Validate,
        Call::Replace(file.clone()),
        Call::Template {
            file: file.clone(),
            values: vec![file.clone()],
        },
        Call::RollPreview,
        Call::Roll(Roll {
            groups: vec!["a".into(), "b".into()],
            cloudonly: true,
            force: true,
            master_interval: second,
            node_interval: second,
            validation_timeout: second,
        }),
        Call::DeleteInstance {
            id: "i-1".into(),
            cloudonly: true,
        },
    ];
    for extent in [Extent::Everything, Extent::ControlPlane, Extent::Pruning] {
        let targets = [
            Target::Preview,
            Target::Cloud,
            Target::Terraform(file.clone()),
        ];
        calls.extend(targets.map(|target| Call::Update(target, extent)));
    }
    // A new kind of call does not compile until it is in the list above.
    for call in &calls {
        use Call::*;
        let (Spec
        | SpecAsYaml
        | AppliedSpec
        | Groups
        | Assets
        | Dump
        | Validate
        | Replace(_)
        | Template { .. }
        | Update(..)
        | RollPreview
        | Roll(_)
        | DeleteInstance { .. }
        | Raw(_)) = call;
    }
    calls
}

#[test]
fn every_command_line_exists_in_every_release() {
    let reference: Value = serde_json::from_str(&fixture("kops-cli.json")).unwrap();
    for (release, cli) in reference["versions"].as_object().unwrap() {
        let version: Version = release.parse().unwrap();
        assert!(
            cli["global_flags"]["name"].is_object() && cli["global_flags"]["state"].is_object()
        );
        for call in every_call().iter().filter(|call| call.exists_in(&version)) {
            let arguments = call.arguments(&version);
            let command = [1, 2]
                .iter()
                .find_map(|words| cli["commands"].get(arguments[..*words].join(" ")));
            let command = command.unwrap_or_else(|| panic!("{release} lacks {arguments:?}"));
            assert!(command["feature_flag"].is_null());
            for argument in arguments.iter().filter(|it| it.starts_with('-')) {
                let (name, value) = argument.split_once('=').unzip();
                let name = name.unwrap_or(argument).trim_start_matches('-');
                let mut flags = command["flags"].as_object().unwrap().iter();
                let flag = flags.find(|(long, flag)| *long == name || flag["short"] == name);
                let (_, flag) =
                    flag.unwrap_or_else(|| panic!("{release} lacks {argument} in {arguments:?}"));
                assert!(
                    flag["deprecated"].is_null() && flag["feature_flag"].is_null(),
                    "{release}: {argument}"
                );
                assert!(
                    value.is_some() || name == "o" || flag["type"] == "bool",
                    "{release}: {argument}"
                );
            }
        }
    }
}

#[test]
fn the_control_planes_targets_leave_the_nodes_alone() {
    let rendered = r#"
resource "aws_autoscaling_group" "control-plane-a-masters-c-example-com" {
resource "aws_autoscaling_group" "nodes-c-example-com" {
resource "aws_launch_template" "nodes-c-example-com" {
resource "aws_s3_object" "nodeupconfig-control-plane-a" {
resource "aws_s3_object" "nodeupconfig-nodes" {
resource "aws_s3_object" "etcd-cluster-spec-main" {
"#;
    assert_eq!(
        terraform::control_plane_targets(rendered, &["nodes".to_owned()]),
        [
            "aws_autoscaling_group.control-plane-a-masters-c-example-com",
            "aws_s3_object.nodeupconfig-control-plane-a",
            "aws_s3_object.etcd-cluster-spec-main",
        ]
    );
}

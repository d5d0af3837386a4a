//! Against a real OpenTofu, and against its recorded plans for the AWS provider.

use std::fs;
use std::process::Command;

use etcetera::BaseStrategy;

use super::*;
use crate::model::StepError;

fn recorded(name: &str) -> Harm {
    let file = format!(
        "{}/tests/fixtures/terraform/{name}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    Plan::default().harm(Some(&fs::read_to_string(file).unwrap()))
}

#[test]
fn only_routine_changes_pass_unread() {
    assert_eq!(recorded("routine"), Harm::None);
    for (name, is_grave, named) in [
        ("volume-replaced", true, "aws_ebs_volume.a-etcd-main"),
        (
            "masters-replaced",
            true,
            "aws_autoscaling_group.a-masters-prod",
        ),
        (
            "masters-shrunk",
            false,
            "shrink aws_autoscaling_group.a-masters-prod",
        ),
        ("volume-untagged", false, "finds aws_ebs_volume.a-etcd-main"),
        ("subnet-replaced", false, "aws_subnet.a"),
        (
            "spec-destroyed",
            false,
            "aws_s3_object.etcd-cluster-spec-main",
        ),
    ] {
        match (recorded(name), is_grave) {
            (Harm::Grave(StepError { message: why, .. }), true) | (Harm::Possible(why), false) => {
                assert!(why.contains(named), "{why}")
            }
            (other, _) => panic!("{name}: {other:?}"),
        }
    }
}

#[tokio::test]
async fn a_real_opentofu_takes_our_commands_and_its_plans_are_read() {
    let cache = etcetera::choose_base_strategy().unwrap().cache_dir();
    let program = cache.join("rollwright/opentofu/bin/tofu");
    if !program.is_file() {
        assert!(
            std::env::var_os("CI").is_none(),
            "scripts/fetch-opentofu has not run"
        );
        return println!("NOT RUN: scripts/fetch-opentofu has not run");
    }
    let directory = tempfile::tempdir().unwrap();
    let (dir, file) = (
        directory.path().to_owned(),
        directory.path().join("it's.plan"),
    );
    let terraform = Terraform { dir, program };
    let run = |script: Script| {
        let output = Command::new("sh")
            .arg("-c")
            .arg(script.program())
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    let harm_of = async |attributes: &str| {
        let text = format!("resource \"terraform_data\" \"disk\" {{\n{attributes}\n}}\n");
        fs::write(terraform.dir.join(RENDERED), text).unwrap();
        assert_eq!(run(init(&terraform)).0, 0);
        let (code, printed) = run(plan(&terraform, &file, &[]));
        assert_eq!(code, HAS_CHANGES, "{printed}");
        let mut read = Plan::default();
        printed.lines().for_each(|line| read.read(line));
        let harm = read.harm(Some(&json(&terraform, &file).await.unwrap()));
        assert_eq!(harm, read.harm(None), "the printed plan says the same");
        assert_eq!(run(apply(&terraform, &file)).0, 0);
        (harm, read.id())
    };
    let (created, updated) = (harm_of("input = 1").await, harm_of("input = 2").await);
    assert_eq!([&created.0, &updated.0], [&Harm::None; 2]);
    assert_ne!(created.1, updated.1);
    let replaced = harm_of("triggers_replace = 1").await.0;
    assert_eq!(
        replaced,
        Harm::Possible("destroy or replace terraform_data.disk".to_owned())
    );
    assert_eq!(run(plan(&terraform, &file, &[])).0, 0);
}

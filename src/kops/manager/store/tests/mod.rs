mod behaviour;
#[path = "../../../../../tests/support/cannot_run.rs"]
mod cannot_run;
mod server;

use super::s3::Settings;
use super::{ClusterSpec, Store, StoreError, control};
use crate::kops::manager::fixture;
use server::{SECRET, Server};

pub(super) fn settings(variables: &[(&str, &str)]) -> Settings {
    Settings::read(|name| {
        let found = variables.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| (*value).to_owned())
    })
}

fn sample(name: &str) -> Vec<u8> {
    fixture(&format!("etcd-manager-samples/store/{name}"))
}

fn spec(etcd_version: &str) -> ClusterSpec {
    ClusterSpec {
        member_count: 3,
        etcd_version: etcd_version.to_owned(),
    }
}

#[tokio::test]
async fn a_directory_behaves_as_a_store() {
    let root = tempfile::tempdir().unwrap();
    behaviour::all(|name| {
        let path = root.path().join(name);
        std::fs::create_dir_all(&path).unwrap();
        Store::open_with(&format!("file://{}", path.display()), settings(&[])).unwrap()
    })
    .await;
}

#[tokio::test]
async fn a_real_s3_server_behaves_as_a_store() {
    let Some(server) = Server::start().await else {
        return cannot_run::cannot_run("there is no S3 server; run scripts/fetch-s3-server first");
    };
    behaviour::all(|name| server.store(&format!("s3://state/a b+c/{name}/"), SECRET)).await;

    let stranger = server.store("s3://state/notes", "hush");
    let error = stranger.contents().await.unwrap_err().to_string();
    assert!(error.contains("403") && !error.contains("hush"), "{error}");
    let nowhere = server.store("s3://no-such-bucket/main", SECRET);
    let errors = [
        nowhere.contents().await.err(),
        nowhere.read_note("lock").await.err(),
    ];
    for error in errors.map(|error| error.unwrap().to_string()) {
        assert!(error.contains("NoSuchBucket"), "{error}");
    }
}

#[tokio::test]
async fn a_missing_directory_is_not_an_empty_store() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("elsewhere");
    let store = Store::open_with(path.to_str().unwrap(), settings(&[])).unwrap();
    for error in [
        store.contents().await.err(),
        store.backup("any").await.err(),
        store.read_note("lock").await.err(),
        store.create_note("lock", b"").await.err(),
        store.remove_note("lock").await.err(),
    ] {
        assert!(
            error
                .unwrap()
                .to_string()
                .contains("not a directory on this machine")
        );
    }
    assert!(!path.exists());
}

#[test]
fn refuses_addresses_that_it_cannot_use() {
    let error = |url| Store::open_with(url, settings(&[])).unwrap_err();
    assert_eq!(
        error("gs://state/main"),
        StoreError::Unsupported("gs".into())
    );
    for url in [
        "",
        "file://here",
        "s3://",
        "s3:///a",
        "s3://b?/a",
        "s3://b/../a",
        "s3://id:hush@b",
    ] {
        assert!(matches!(error(url), StoreError::BadUrl(..)), "{url}");
        assert!(!error(url).to_string().contains("hush"));
    }
}

#[test]
fn writes_a_command_byte_for_byte_as_etcd_manager_ctl_does() {
    let at = jiff::Timestamp::from_nanosecond(1_798_172_315_935_853_401).unwrap();
    let text = control::command_text(at, "2026-12-25T04:17:04Z-000001", &spec("3.2.24"));
    assert_eq!(text.as_bytes(), sample("manual-restore._command.json"));
}

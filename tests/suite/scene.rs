//! A lab, an operator and a runbook, so that a test is a few lines long.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Invocation, Lab, Operator, Outcome, wait_until};

/// A command that announces itself in `started`, and ends once the test creates `go`.
pub const HELD: &str = "echo x >>started; until [ -e go ]; do sleep 0.05; done";

pub struct Scene {
    pub lab: Lab,
    pub operator: Operator,
    pub cluster_file: PathBuf,
}

/// `steps` is a YAML list, which other top-level keys may follow.
pub fn runbook(steps: &str) -> String {
    format!("schema: 1\nname: test\nsteps:\n{steps}\n")
}

impl Scene {
    pub fn new(hosts: usize) -> Self {
        Self::in_lab(Lab::up_with(&["--hosts", &hosts.to_string()]))
    }

    pub fn in_lab(lab: Lab) -> Self {
        Self {
            cluster_file: lab.cluster_file.clone(),
            lab,
            operator: Operator::new(),
        }
    }

    pub fn run(&self, steps: &str) -> Invocation {
        self.run_as(&self.operator, steps)
    }

    pub fn run_as(&self, operator: &Operator, steps: &str) -> Invocation {
        operator.run(
            operator.write("test.yaml", &runbook(steps)),
            &self.cluster_file,
        )
    }

    #[track_caller]
    pub fn succeeds(&self, steps: &str) -> Outcome {
        self.run(steps).output().expect_exit(0)
    }

    pub fn resume(&self) -> Invocation {
        self.operator.resume()
    }

    pub fn upgrade(&self) -> Invocation {
        self.operator.upgrade(&self.cluster_file)
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        let status = self
            .operator
            .command(["status", "--json", "--cluster"])
            .arg(&self.cluster_file);
        status.output().expect_exit(0).json()["etcd"]["main"].clone()
    }

    /// From here on, the operator uses a cluster file with `from` replaced.
    #[track_caller]
    pub fn edit_cluster(&mut self, from: &str, to: &str) {
        let text = fs::read_to_string(&self.cluster_file).unwrap();
        assert!(text.contains(from), "no `{from}` in:\n{text}");
        self.cluster_file = self.operator.write("cluster.yaml", &text.replace(from, to));
    }

    /// A file in the host's home; empty if there is none.
    pub fn read(&self, host: &str, name: &str) -> String {
        fs::read_to_string(self.lab.host(host).home.join(name)).unwrap_or_default()
    }

    pub fn touch(&self, host: &str, name: &str) {
        fs::write(self.lab.host(host).home.join(name), "").unwrap();
    }

    #[track_caller]
    pub fn await_file(&self, host: &str, name: &str) {
        wait_until(&format!("{name} is written on {host}"), || {
            !self.read(host, name).is_empty()
        });
    }

    pub fn stops(&self) -> Vec<String> {
        self.lab
            .service_log()
            .hosts("stop")
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// The snapshots and archives that have been saved, oldest first.
    pub fn backups(&self) -> Vec<PathBuf> {
        backups_of(&self.operator)
    }

    /// Runs a bundled runbook with these `NAME=VALUE` inputs.
    pub fn bundled(&self, runbook: &str, inputs: &[&str]) -> Invocation {
        let inputs = inputs.iter().map(|input| format!("--set={input}"));
        self.operator.run(runbook, &self.cluster_file).args(inputs)
    }

    #[track_caller]
    pub fn back_up(&self) -> PathBuf {
        self.bundled("etcd-backup", &[]).output().expect_exit(0);
        self.backups().pop().unwrap()
    }

    /// `etcd-restore`, with the flags that an ordinary one needs.
    pub fn restore(&self, file: &Path) -> Invocation {
        let run = self.bundled("etcd-restore", &[&format!("snapshot={}", file.display())]);
        run.args(["--yes", "--allow-outage"])
    }

    pub fn check(&self, runbook: impl AsRef<std::ffi::OsStr>) -> Invocation {
        let check = self.operator.command(["check"]).arg(runbook);
        check.arg("--cluster").arg(&self.cluster_file)
    }

    /// The cluster's data becomes that of a Kubernetes cluster with this UID.
    pub fn install_kubernetes(&self, uid: &str) {
        self.lab.etcd().put(KUBE_SYSTEM, &namespace(uid));
    }

    /// The members on `hosts` lose their data, and start as they did at first.
    pub fn wipe_and_start(&self, hosts: &[&str]) {
        for host in hosts {
            self.lab.member(host).kill();
            fs::remove_dir_all(&self.lab.member(host).files.data_dir).unwrap();
        }
        hosts.iter().for_each(|host| self.lab.member(host).start());
        hosts
            .iter()
            .for_each(|host| self.lab.etcd().wait_until_serving(host));
    }

    /// Logins to `host` find `script` in the place of `program`.
    pub fn shadow(&self, host: &str, program: &str, script: &str) {
        let dir = &self.lab.host(host).dir;
        fs::create_dir_all(dir.join("shadows")).unwrap();
        write_script(&dir.join("shadows").join(program), script);
        let login = fs::read_to_string(dir.join("login")).unwrap();
        let path = format!("export PATH={}/shadows:$PATH\nSHELL=", dir.display());
        fs::write(dir.join("login"), login.replacen("SHELL=", &path, 1)).unwrap();
    }

    /// Returns the only directory on the host's `PATH`.
    pub fn leave_only_busybox(&self, host: &str) -> PathBuf {
        let dir = &self.lab.host(host).dir;
        let applets = dir.join("busybox");
        fs::create_dir(&applets).unwrap();
        let mut install = std::process::Command::new("busybox");
        crate::support::stdout_of(install.args(["--install", "-s"]).arg(&applets));
        let login = fs::read_to_string(dir.join("login")).unwrap();
        let path = format!("PATH={}", applets.display());
        fs::write(dir.join("login"), login.replace("SHELL=/bin/sh", &path)).unwrap();
        applets
    }

    /// Of the operator's latest run.
    pub fn run_dir(&self) -> PathBuf {
        let mut runs = self.operator.runs();
        runs.sort_by_key(|run| {
            run["started"]
                .as_str()
                .unwrap()
                .parse::<jiff::Timestamp>()
                .unwrap()
        });
        runs.last().unwrap()["directory"].as_str().unwrap().into()
    }

    /// The latest run's events of one kind.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let journal = fs::read_to_string(self.run_dir().join("journal.jsonl")).unwrap();
        let records = journal
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["event"] == kind).collect()
    }
}

pub const KUBE_SYSTEM: &str = "/registry/namespaces/kube-system";

pub fn namespace(uid: &str) -> String {
    format!(r#"{{"kind":"Namespace","metadata":{{"name":"kube-system","uid":"{uid}"}}}}"#)
}

pub fn backups_of(operator: &Operator) -> Vec<PathBuf> {
    let mut files = files_in(&operator.snapshot_dir());
    files.retain(|file| file.extension() != Some("json".as_ref()));
    files.sort_by_key(|file| file.metadata().unwrap().modified().unwrap());
    files
}

pub fn write_script(path: &Path, script: &str) {
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
}

/// Every regular file below `dir`.
pub fn files_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .flat_map(|entry| match entry.file_type().unwrap() {
            kind if kind.is_dir() => files_in(&entry.path()),
            kind => Vec::from_iter(kind.is_file().then(|| entry.path())),
        })
        .collect()
}

pub fn mode_of(path: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777
}

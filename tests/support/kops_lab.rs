//! A kops lab for one test, made by `rollwright lab kops up`. See docs/kops-lab.md.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Namespaces, Operator, stdout_of, wait_for, wait_until};

pub(crate) const KOPS_CLUSTER: &str = "lab.k8s.local";
pub(crate) const KOPS_STATE: &str = "s3://lab-state";
pub(crate) const MASTERS: [&str; 3] = [
    "master-us-east-1a",
    "master-us-east-1b",
    "master-us-east-1c",
];

/// Goes down when dropped, or when the test process dies.
#[derive(Debug)]
pub(crate) struct KopsLab {
    lab: Namespaces,
    pub cluster_file: PathBuf,
    pub ssh_config: PathBuf,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Instance {
    pub id: String,
    pub group: String,
    pub state: String,
    pub private_ip: String,
    pub public_ip: Option<String>,
    /// What it was started with: `kops`, `kubernetes`, and for a master `etcd`.
    pub launch: serde_json::Value,
}

/// A finished call of the stand-in for kops, Terraform or OpenTofu, since `up` returned.
#[derive(Debug, Deserialize)]
pub(crate) struct KopsCall {
    pub program: String,
    pub version: String,
    pub args: Vec<String>,
    pub feature_flags: String,
    pub exit: i32,
}

#[derive(Debug)]
pub(crate) struct Termination {
    pub id: String,
    pub group: String,
}

impl KopsLab {
    /// With the arguments of `lab kops up`, such as `--kops 1.12.3 --kubernetes 1.12.9`. `None`,
    /// and a word about it, where the lab cannot run.
    #[track_caller]
    pub fn up(arguments: &str) -> Option<Self> {
        Self::up_owned_by(std::process::id(), arguments)
    }

    #[track_caller]
    pub fn up_owned_by(owner: u32, arguments: &str) -> Option<Self> {
        let lab = Namespaces::up("kops", owner, arguments)?;
        Some(Self {
            cluster_file: lab.dir.join("cluster.yaml"),
            ssh_config: lab.dir.join("ssh_config"),
            lab,
        })
    }

    /// An operator whose `aws` is the lab's stand-in.
    pub fn operator(&self) -> Operator {
        let usual = std::env::var("PATH").unwrap();
        Operator::new().with_env("PATH", format!("{}/bin:{usual}", self.dir.display()))
    }

    /// Runs a release's stand-in, with the cluster and the state store set. It must succeed.
    #[track_caller]
    pub fn kops(&self, release: &str, arguments: &str) -> String {
        stdout_of(&mut self.kops_command(release, arguments))
    }

    /// The feature flag that `set cluster` and `edit cluster --set` need is on. From kops 1.19,
    /// `update cluster --yes` needs `--admin` if later calls are to reach the API.
    pub fn kops_command(&self, release: &str, arguments: &str) -> Command {
        let mut kops = Command::new(self.dir.join(format!("bin/kops-{release}")));
        kops.args(arguments.split_whitespace())
            .current_dir(&self.dir)
            .env_clear()
            .env("KOPS_CLUSTER_NAME", KOPS_CLUSTER)
            .env("KOPS_STATE_STORE", KOPS_STATE)
            .env("KOPS_FEATURE_FLAGS", "SpecOverrideFlag");
        kops
    }

    /// Runs Terraform's stand-in in `tf`. It must succeed.
    #[track_caller]
    pub fn terraform(&self, arguments: &str) -> String {
        stdout_of(
            Command::new(self.dir.join("bin/terraform"))
                .args(arguments.split_whitespace())
                .current_dir(self.dir.join("tf")),
        )
    }

    /// Terminates these groups' instances together, and returns once their successors have booted.
    #[track_caller]
    pub fn replace(&self, groups: &[&str]) {
        let hold = self.dir.join("cloud/hold-launches");
        let old: Vec<_> = groups.iter().map(|group| self.instance(group).id).collect();
        fs::write(&hold, "").unwrap();
        for id in &old {
            fs::write(self.dir.join("cloud/terminate").join(id), "").unwrap();
        }
        wait_until("the old instances are gone", || {
            self.instances().iter().all(|one| !old.contains(&one.id))
        });
        fs::remove_file(hold).unwrap();
        for group in groups {
            self.instance(group);
        }
    }

    /// One try of `lab kops keys`.
    pub fn keys(&self) -> Output {
        self.command().arg("keys").output().unwrap()
    }

    /// Waits until etcd can be read, with every seeded key and the first UID of kube-system.
    /// Returns the report, which has lines such as `master lease 172.20.32.4: stale`.
    #[track_caller]
    pub fn assert_keys(&self) -> String {
        let (keys, report) = wait_for("a master can read etcd", || {
            let keys = self.keys();
            let report = [&keys.stdout, &keys.stderr].map(|text| String::from_utf8_lossy(text));
            let report = report.concat();
            if report.contains("no master can read") {
                // Each try starts Python on every master.
                thread::sleep(Duration::from_millis(500));
                return Err(report);
            }
            Ok((keys, report))
        });
        assert!(keys.status.success(), "{report}");
        report
    }

    /// Every group has its instances, and each is ready.
    pub fn is_healthy(&self) -> bool {
        let instances = self.instances();
        let is_ready = |instance: &&Instance| {
            let status = self.dir.join(format!("cloud/status/{}.json", instance.id));
            instance.state == "running"
                && read::<serde_json::Value>(&status).is_some_and(|status| status["ready"] == true)
        };
        self.records::<serde_json::Value>("groups")
            .iter()
            .all(|group| {
                let own = instances.iter().filter(|one| group["name"] == one.group);
                group["size"] == own.filter(is_ready).count()
            })
    }

    /// Kills the master's member of `main`, and waits until its manager has started another.
    #[track_caller]
    pub fn crash_member(&self, group: &str) {
        let listener = "ss -Hltnp 'sport = :4001' | grep -o 'pid=[0-9]*' | head -n 1 | cut -c 5-";
        let pid = || {
            self.ssh(group, &format!("sudo {listener}"))
                .trim()
                .to_owned()
        };
        let old = pid();
        self.ssh(group, &format!("sudo kill -9 {old}"));
        wait_until("the member is back", || ![&*old, ""].contains(&&*pid()));
        self.wait_until_healthy();
    }

    #[track_caller]
    pub fn wait_until_healthy(&self) {
        wait_until("the cluster is healthy", || self.is_healthy());
    }

    /// The log of one etcd cluster (`main`, `events` or `cilium`) on the group's current instance.
    #[track_caller]
    pub fn etcd_log(&self, group: &str, cluster: &str) -> String {
        let name = format!("etcd-{cluster}.log").replace("-main", "");
        let log = fs::read(self.logs_of(&self.instance(group)).join(name));
        String::from_utf8_lossy(&log.unwrap_or_default()).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&self, group: &str, cluster: &str, text: &str) {
        wait_until(&format!("{group} logs `{text}` for {cluster}"), || {
            self.etcd_log(group, cluster).contains(text)
        });
    }

    /// The volume of an etcd cluster's member (`a`, `b` or `c`), as seen from outside its host.
    pub fn volume(&self, cluster: &str, member: &str) -> PathBuf {
        self.dir.join(format!("volumes/{cluster}-{member}"))
    }

    pub fn backup_store(&self, cluster: &str) -> PathBuf {
        self.dir.join("store/backups/etcd").join(cluster)
    }

    /// `lab kops break`, with `expired-certificates`, `slow-kops`, `boot` or `boot --mend`.
    #[track_caller]
    pub fn cause(&self, fault: &str) -> String {
        stdout_of(self.command().arg("break").args(fault.split(' ')))
    }

    pub fn instances(&self) -> Vec<Instance> {
        self.records("instances")
    }

    /// Waits until the group has a running instance.
    #[track_caller]
    pub fn instance(&self, group: &str) -> Instance {
        wait_for(&format!("{group} has a running instance"), || {
            let is_it = |one: &Instance| one.group == group && one.state == "running";
            self.instances()
                .into_iter()
                .find(is_it)
                .ok_or("it has none")
        })
    }

    pub fn calls(&self) -> Vec<KopsCall> {
        let log = fs::read_to_string(self.dir.join("calls.log")).unwrap();
        let parse = |line| serde_json::from_str(line).unwrap();
        log.lines().map(parse).collect()
    }

    /// Oldest first.
    pub fn terminations(&self) -> Vec<Termination> {
        let log = fs::read_to_string(self.dir.join("cloud/terminations.log")).unwrap_or_default();
        log.lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, group)| Termination {
                id: id.to_owned(),
                group: group.to_owned(),
            })
            .collect()
    }

    fn records<T: DeserializeOwned>(&self, kind: &str) -> Vec<T> {
        files_ending_in("json", &self.dir.join("cloud").join(kind))
            .filter_map(|path| read(&path))
            .collect()
    }

    fn logs_of(&self, instance: &Instance) -> PathBuf {
        self.dir.join(format!("hosts/{}/root/var/log", instance.id))
    }

    fn print_log_tails(&self) {
        for instance in self.instances() {
            for path in files_ending_in("log", &self.logs_of(&instance)) {
                let log = fs::read(&path).unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                let lines: Vec<_> = log.lines().collect();
                let name = path.file_name().unwrap_or_default().display();
                eprintln!("==> {name} of {} ({})", instance.group, instance.id);
                for line in &lines[lines.len().saturating_sub(10)..] {
                    eprintln!("{line:.300}");
                }
            }
        }
    }
}

impl Drop for KopsLab {
    fn drop(&mut self) {
        if thread::panicking() {
            self.print_log_tails();
        }
    }
}

impl Deref for KopsLab {
    type Target = Namespaces;

    fn deref(&self) -> &Namespaces {
        &self.lab
    }
}

fn files_ending_in(extension: &str, dir: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(move |path| path.extension() == Some(extension.as_ref()))
}

/// `None` for a record that has just been removed.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    Some(serde_json::from_slice(&fs::read(path).ok()?).unwrap())
}

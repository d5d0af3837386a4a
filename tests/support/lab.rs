//! A lab for one test, made by `rollwright lab up`.

use std::fs;
use std::net::SocketAddrV4;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;

use super::endpoint::{Endpoint, TlsFiles};
use super::{BINARY, Etcd, Member, NEW_RELEASE, Relays, ServiceLog, release_dir, stdout_of};

/// Goes down when dropped, or when the test process dies.
#[derive(Debug, Deserialize)]
pub(crate) struct Lab {
    pub dir: PathBuf,
    pub cluster_file: PathBuf,
    pub ssh_config: PathBuf,
    pub known_hosts: PathBuf,
    pub hosts: Vec<Host>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Host {
    pub name: String,
    pub ssh: SocketAddrV4,
    pub dir: PathBuf,
    pub home: PathBuf,
    pub service_log: PathBuf,
    pub etcd: IndexMap<String, MemberFiles>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct MemberFiles {
    pub dir: PathBuf,
    pub service: PathBuf,
    pub data_dir: PathBuf,
    pub log: PathBuf,
    pub client_url: String,
    pub peer_url: String,
    pub tls: TlsFiles,
}

impl Lab {
    /// Hosts `a`, `b` and `c`, with cluster `main` on the old release.
    #[track_caller]
    pub fn up() -> Self {
        Self::up_with(&[])
    }

    /// With arguments of `lab up`, such as `["--hosts", "5", "--etcd", "main,events"]`.
    #[track_caller]
    pub fn up_with(arguments: &[&str]) -> Self {
        let dir = std::env::temp_dir().join(format!("rollwright-test-{:08x}", fastrand::u32(..)));
        Self::up_in(&dir, arguments)
    }

    #[track_caller]
    pub fn up_in(dir: &Path, arguments: &[&str]) -> Self {
        release_dir(NEW_RELEASE);
        let owner = format!("--owner={}", std::process::id());
        let mut up = Command::new(BINARY);
        up.args(["lab", "up", "--json", &owner])
            .args(arguments)
            .arg("--dir")
            .arg(dir);
        serde_json::from_str(&stdout_of(&mut up)).unwrap()
    }

    #[track_caller]
    pub fn host(&self, name: &str) -> &Host {
        self.hosts
            .iter()
            .find(|host| host.name == name)
            .expect("a host of this lab")
    }

    /// The cluster `main`.
    pub fn etcd(&self) -> Etcd {
        self.etcd_named("main")
    }

    pub fn etcd_named(&self, cluster: &str) -> Etcd {
        let endpoint = |host: &Host| Endpoint {
            cluster: cluster.to_owned(),
            url: host.etcd[cluster].client_url.clone(),
            tls: host.etcd[cluster].tls.clone(),
        };
        Etcd {
            members: self
                .hosts
                .iter()
                .map(|host| (host.name.clone(), endpoint(host)))
                .collect(),
        }
    }

    /// The host's member of `main`.
    #[track_caller]
    pub fn member(&self, host: &str) -> Member<'_> {
        self.member_of("main", host)
    }

    #[track_caller]
    pub fn member_of(&self, cluster: &str, host: &str) -> Member<'_> {
        Member::new(self, cluster, self.host(host))
    }

    pub fn service_log(&self) -> ServiceLog {
        ServiceLog::read(
            self.hosts
                .iter()
                .map(|host| (host.name.as_str(), &host.service_log)),
        )
    }

    /// Puts a relay in front of each sshd. Call it once for a lab.
    pub fn relays(&self) -> Relays {
        self.distant_by(Duration::ZERO)
    }

    /// Relays that take this long there and back.
    pub fn distant_by(&self, round_trip: Duration) -> Relays {
        Relays::in_front_of(self, round_trip / 2)
    }

    /// Runs a shell command on a host, past any relay. It must succeed.
    #[track_caller]
    pub fn ssh(&self, host: &str, command: &str) -> String {
        stdout_of(&mut self.ssh_command(host, command))
    }

    pub fn ssh_command(&self, host: &str, command: &str) -> Command {
        let mut ssh = Command::new("timeout");
        ssh.args(["120", "ssh", "-F"])
            .arg(&self.ssh_config)
            .args([host, command]);
        ssh
    }

    /// Kills every process of the host, its sshd included.
    #[track_caller]
    pub fn halt(&self, host: &str) {
        stdout_of(&mut self.lab_command(&["halt", host]));
    }

    /// Starts a halted host and its members under a new boot id. Returns once sshd takes logins.
    #[track_caller]
    pub fn boot(&self, host: &str) {
        stdout_of(&mut self.lab_command(&["boot", host]));
    }

    #[track_caller]
    pub fn boot_without_etcd(&self, host: &str) {
        stdout_of(&mut self.lab_command(&["boot", host, "--no-etcd"]));
    }

    #[track_caller]
    pub fn reboot(&self, host: &str) {
        self.halt(host);
        self.boot(host);
    }

    /// A reboot that also empties the home. The etcd data and the host key stay.
    #[track_caller]
    pub fn replace(&self, host: &str) {
        self.halt(host);
        fs::remove_dir_all(&self.host(host).home).unwrap();
        self.boot(host);
    }

    /// `lab break FAULT --host HOST`. Returns what it printed, once the fault has been seen.
    #[track_caller]
    pub fn cause(&self, fault: &str, host: &str) -> String {
        stdout_of(&mut self.lab_command(&["break", fault, "--host", host]))
    }

    /// What `lost-quorum-wiped` saved before it struck.
    pub fn snapshot_before_fault(&self) -> PathBuf {
        self.dir.join("main-before-fault.db")
    }

    fn lab_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .arg("lab")
            .args(arguments)
            .arg("--dir")
            .arg(&self.dir);
        command
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let down = self.lab_command(&["down"]).output();
        if !std::thread::panicking() {
            assert!(!self.dir.exists(), "the lab is still there: {down:?}");
        }
    }
}

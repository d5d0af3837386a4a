//! Lays the installations of `tests/fixtures/installations` out on bare hosts.

use std::fs;
use std::path::Path;

use super::{HOSTS, Site};
use crate::scene::files_in;
use crate::support::{Namespaces, Operator, Outcome, wait_for};

pub const UPGRADE: &str = "etcd-upgrade to=3.5.16 soak=0s";
const ADD_USER: &str =
    "echo etcd:x:990:990::/:/bin/false >>/etc/passwd; echo etcd:x:990: >>/etc/group";

/// The shell command that copies the programs of `release` into `directory`.
pub fn binaries(release: &str, directory: &str) -> String {
    format!("mkdir -p {directory}; cp /lab/etcd/{release}/* {directory}/")
}

/// The shell command that gives a member the lab's CA, certificate and key at these paths.
pub fn certificates([ca, certificate, key]: [&str; 3]) -> String {
    format!(
        "install -D -m 644 /lab/pki/ca.crt {ca}; cp /lab/pki/member.crt {certificate}; install -m 644 /lab/pki/member.key {key}"
    )
}

impl Site {
    /// `with` has more options of `lab systemd up --bare`. `scheme` is that of the members' client URLs.
    pub(super) fn bare(with: &str, scheme: &str) -> Option<Self> {
        let lab = Namespaces::up("systemd", std::process::id(), &format!("--bare {with}"))?;
        let operator = Operator::new();
        // The fixtures have these addresses.
        let addresses = lab.ssh("a", "getent hosts a b c | cut -d ' ' -f 1");
        assert_eq!(addresses, "198.51.100.10\n198.51.100.11\n198.51.100.12");
        let endpoints = Vec::from_iter(addresses.lines().map(|it| format!("{scheme}://{it}:2379")));
        let tls = match scheme {
            "https" => {
                "--cacert /lab/pki/ca.crt --cert /lab/pki/client.crt --key /lab/pki/client.key"
            }
            _ => "",
        };
        Some(Self {
            etcdctl: format!(
                "/lab/etcd/3.4.13/etcdctl {tls} --endpoints {}",
                endpoints.join(",")
            ),
            cluster_file: operator.home().join("cluster.yaml"),
            lab,
            operator,
        })
    }

    /// Gives `host` the files of `example` but for those in `left_out`, and then runs `setup` there.
    pub(super) fn lay(&self, host: &str, example: &str, left_out: &[&str], setup: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/installations")
            .join(example);
        let number = 10 + HOSTS.iter().position(|it| *it == host).unwrap();
        let own = |line: &str| match line.contains("db-b") {
            true => line.to_owned(),
            false => line
                .replace("db-a", &format!("db-{host}"))
                .replace("100.10", &format!("100.{number}")),
        };
        let mut script = format!("set -e; {ADD_USER}\n");
        for file in files_in(&root) {
            let path = format!("/{}", file.strip_prefix(&root).unwrap().display());
            let text = String::from_iter(
                fs::read_to_string(&file)
                    .unwrap()
                    .split_inclusive('\n')
                    .map(own),
            );
            let mode = if text.starts_with("#!") { 755 } else { 644 };
            if !left_out.contains(&path.as_str()) {
                let text = shlex::try_quote(&text).unwrap();
                script += &format!(
                    "printf %s {text} >/tmp/file; install -D -m {mode} /tmp/file {path}\n"
                );
            }
        }
        self.lab.ssh(host, &format!("{script}{setup}"));
    }

    pub(super) fn on_each(&self, script: &str) {
        std::thread::scope(|scope| {
            for host in HOSTS {
                scope.spawn(move || self.lab.ssh(host, &format!("set -e; {script}")));
            }
        });
    }

    /// Starts `unit` on each host, and waits until a key has been written.
    pub(super) fn start(&self, unit: &str) {
        self.on_each(&format!(
            "systemctl daemon-reload; systemctl start --no-block {unit}"
        ));
        self.await_members();
    }

    pub(super) fn await_members(&self) {
        wait_for("every member serves", || {
            let script = format!("{0} endpoint health && {0} put key first", self.etcdctl);
            let asked = self.lab.ssh_command("a", &script).output().unwrap();
            asked
                .status
                .success()
                .then_some(())
                .ok_or(format!("{asked:?}"))
        });
    }

    /// Writes the cluster file anew.
    pub(super) fn init(&self, hosts: &[&str]) -> Outcome {
        let _ = fs::remove_file(&self.cluster_file);
        let init = self
            .operator
            .command(["init", "--releases=http://a:8000", "--ssh"]);
        let init = init
            .args(hosts)
            .arg("--ssh-config")
            .arg(self.lab.dir.join("ssh_config"));
        init.output()
            .expect_exit(0)
            .expect_text("a: ssh and sudo work; main is healthy")
    }

    pub(super) fn cluster_text(&self) -> String {
        fs::read_to_string(&self.cluster_file).unwrap()
    }

    pub(super) fn check_upgrade(&self, more: &[&str]) -> Outcome {
        let check =
            self.operator
                .command(["check", "etcd-upgrade", "--set=to=3.5.16", "--cluster"]);
        check.arg(&self.cluster_file).args(more).output()
    }

    pub(super) fn upgrade(&self) -> Outcome {
        let upgraded = self.finish(UPGRADE).expect_exit(0);
        assert!(self.of_members("version").iter().all(|it| it == "3.5.16"));
        assert_eq!(self.etcdctl("get key --print-value-only").trim(), "first");
        upgraded
    }

    /// Takes the member on `host` back to 3.4.13.
    pub(super) fn go_back(&self, host: &str) {
        let back = format!(
            "  - id: back\n    hosts: {host}\n    rolling:\n      steps:\n        - {{ id: stop, member: stop }}\n        \
             - {{ id: install, member: install, with: {{ version: 3.4.13 }} }}\n        - {{ id: start, member: start }}"
        );
        self.steps(&back).output().expect_exit(0);
    }

    /// Upgrades all members but the last, and takes one of them back. Returns its host.
    pub(super) fn goes_one_step_back(&self) -> &'static str {
        self.run(UPGRADE).spawn().wait_long().expect_exit(3);
        let ahead = self
            .of_members("version")
            .iter()
            .position(|it| it == "3.5.16")
            .unwrap();
        self.go_back(HOSTS[ahead]);
        assert_eq!(self.of_members("version")[ahead], "3.4.13");
        HOSTS[ahead]
    }

    /// `status`, `diagnose` and a backup work, and the diagnosis has read every member's log.
    pub(super) fn can_be_read(&self) {
        assert!(self.of_members("healthy").iter().all(|it| it == true));
        let diagnose = self.operator.command(["diagnose", "--cluster"]);
        diagnose
            .arg(&self.cluster_file)
            .output()
            .expect_exit(0)
            .expect_no_text("names no `log`");
        self.finish("etcd-backup")
            .expect_exit(0)
            .expect_text("restore verified");
    }
}

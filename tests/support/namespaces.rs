//! A lab in namespaces for one test: `rollwright lab KIND up`.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;

use super::{BINARY, cannot_run, etcd_cache, stdout_of};

const CANNOT_RUN_HERE: i32 = 4;

/// Goes down when dropped, or when its owner dies.
#[derive(Debug)]
pub(crate) struct Namespaces {
    kind: &'static str,
    pub dir: PathBuf,
}

impl Namespaces {
    /// `None`, and a word about it, where the lab cannot run.
    #[track_caller]
    pub fn up(kind: &'static str, owner: u32, arguments: &str) -> Option<Self> {
        let dir = std::env::temp_dir().join(format!("rollwright-test-{:08x}", fastrand::u32(..)));
        let lab = Self { kind, dir };
        let mut up = lab.command();
        up.args(["up", &format!("--owner={owner}")])
            .args(arguments.split_whitespace());
        let up = up.output().unwrap();
        let said = String::from_utf8_lossy(&up.stderr);
        if up.status.code() == Some(CANNOT_RUN_HERE) {
            cannot_run(said.trim().trim_start_matches("error: "));
            return None;
        }
        assert!(up.status.success(), "lab {kind} up {arguments}: {said}");
        Some(lab)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(["lab", self.kind, "--dir"])
            .arg(&self.dir)
            .env("ROLLWRIGHT_ETCD_CACHE", etcd_cache())
            .stdin(Stdio::null());
        command
    }

    pub fn ssh_command(&self, host: &str, script: &str) -> Command {
        let mut ssh = self.command();
        ssh.args(["ssh", host, "--", script]);
        ssh
    }

    /// Runs a shell script as root. It must succeed.
    #[track_caller]
    pub fn ssh(&self, host: &str, script: &str) -> String {
        stdout_of(&mut self.ssh_command(host, script))
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        let down = self.command().arg("down").output();
        if !thread::panicking() {
            assert!(!self.dir.exists(), "the lab is still there: {down:?}");
        }
    }
}

//! The labs in namespaces. They are the Python packages beside this file, which are unpacked into
//! a lab's directory and then take this process's place.

use std::convert::Infallible;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, include_dir};

use super::{LabError, directory, releases};

static PACKAGES: [(&str, Dir); 2] = [
    (
        "standins",
        include_dir!("$CARGO_MANIFEST_DIR/src/lab/namespaces/standins"),
    ),
    (
        "installations",
        include_dir!("$CARGO_MANIFEST_DIR/src/lab/namespaces/installations"),
    ),
];

/// The system's own, since that is the one that the hosts have.
const PYTHON: &str = "/usr/bin/python3";
const DESCRIPTION: &str = "namespaces.json";
/// It has the kops lab's `up`, and the other commands of every lab.
const COMMANDS: &str = "standins.lab";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Kops,
    Systemd,
    Kubeadm,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Kops => "kops",
            Self::Systemd => "systemd",
            Self::Kubeadm => "kubeadm",
        }
    }

    pub(crate) fn dir(self, given: Option<PathBuf>) -> PathBuf {
        given.unwrap_or_else(|| {
            let user = rustix::process::geteuid().as_raw();
            std::env::temp_dir().join(format!("rollwright-{}-lab-{user}", self.name()))
        })
    }

    /// Makes the lab's directory and hands over to `up`, which removes it again if it fails.
    pub(crate) fn up(self, dir: &Path, mut arguments: Vec<String>) -> Result<Infallible, LabError> {
        if !Path::new(PYTHON).is_file() {
            return Err(LabError::MissingProgram {
                program: PYTHON,
                package: "python3-yaml",
            });
        }
        if self.existing(dir).is_ok() {
            let dir = dir.to_string_lossy();
            let quoted = shlex::try_quote(&dir).unwrap_or_default();
            return Err(LabError::AlreadyUpAs(quoted.into_owned(), self.name()));
        }
        let this_program =
            std::env::current_exe().map_err(LabError::io("read", "/proc/self/exe"))?;
        arguments.extend([
            format!("--etcd-cache={}", releases::cache_dir()?.display()),
            format!("--rollwright={}", this_program.display()),
        ]);
        let dir = directory::create(Some(dir))?;
        for (name, files) in &PACKAGES {
            let package = dir.join("lib").join(name);
            fs::create_dir_all(&package)
                .and_then(|()| files.extract(&package))
                .map_err(LabError::io("write", package))?;
        }
        if self == Self::Kops {
            return hand_over(COMMANDS, &dir, "up", &arguments);
        }
        arguments.push(format!("--kind={}", self.name()));
        hand_over("installations", &dir, "up", &arguments)
    }

    /// Hands over to a command of the lab in `dir`.
    pub(crate) fn run(
        self,
        dir: &Path,
        command: &str,
        arguments: &[String],
    ) -> Result<Infallible, LabError> {
        hand_over(COMMANDS, &self.existing(dir)?, command, arguments)
    }

    pub(crate) fn ssh(
        self,
        dir: &Path,
        group: &str,
        command: &[String],
    ) -> Result<Infallible, LabError> {
        let arguments = [
            format!("--group={group}"),
            format!("--script={}", command.join(" ")),
        ];
        self.run(dir, "ssh", &arguments)
    }

    /// The lab's code is about to be run, so it must be this user's own.
    fn existing(self, dir: &Path) -> Result<PathBuf, LabError> {
        let user = rustix::process::geteuid().as_raw();
        let is_ours = |path: &Path| fs::metadata(path).is_ok_and(|found| found.uid() == user);
        dir.canonicalize()
            .ok()
            .filter(|dir| is_ours(dir) && is_ours(&dir.join(DESCRIPTION)))
            .ok_or_else(|| LabError::NotALabOf(dir.to_owned(), self.name()))
    }
}

fn hand_over(
    module: &str,
    dir: &Path,
    command: &str,
    arguments: &[String],
) -> Result<Infallible, LabError> {
    let failure = Command::new(PYTHON)
        .args(["-P", "-m", module])
        .arg(dir)
        .arg(command)
        .args(arguments)
        .env("PYTHONPATH", dir.join("lib"))
        .exec();
    Err(LabError::io("run", PYTHON)(failure))
}

//! The kops lab. It is the Python package beside this file, which is unpacked into the lab's
//! directory and then takes this process's place.

use std::convert::Infallible;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, include_dir};

use super::{LabError, directory, releases};

static STANDINS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lab/kops/standins");

/// The system's own, since that is the one that the hosts have.
const PYTHON: &str = "/usr/bin/python3";
const DESCRIPTION: &str = "kops-lab.json";

/// Makes the lab's directory and hands over to `up`, which removes it again if it fails.
pub(crate) fn up(dir: &Path, mut arguments: Vec<String>) -> Result<Infallible, LabError> {
    if !Path::new(PYTHON).is_file() {
        return Err(LabError::MissingProgram {
            program: PYTHON,
            package: "python3-yaml",
        });
    }
    if existing(dir).is_ok() {
        let dir = dir.to_string_lossy();
        let quoted = shlex::try_quote(&dir).unwrap_or_default();
        return Err(LabError::KopsAlreadyUp(quoted.into_owned()));
    }
    let this_program = std::env::current_exe().map_err(LabError::io("read", "/proc/self/exe"))?;
    arguments.extend([
        format!("--etcd-cache={}", releases::cache_dir()?.display()),
        format!("--rollwright={}", this_program.display()),
    ]);
    let dir = directory::create(Some(dir))?;
    let package = dir.join("lib/standins");
    fs::create_dir_all(&package)
        .and_then(|()| STANDINS.extract(&package))
        .map_err(LabError::io("write", package))?;
    hand_over(&dir, "up", &arguments)
}

/// Hands over to a command of the lab in `dir`.
pub(crate) fn run(dir: &Path, command: &str, arguments: &[String]) -> Result<Infallible, LabError> {
    hand_over(&existing(dir)?, command, arguments)
}

/// The lab's code is about to be run, so it must be this user's own.
fn existing(dir: &Path) -> Result<PathBuf, LabError> {
    let user = rustix::process::geteuid().as_raw();
    let is_ours = |path: &Path| fs::metadata(path).is_ok_and(|found| found.uid() == user);
    dir.canonicalize()
        .ok()
        .filter(|dir| is_ours(dir) && is_ours(&dir.join(DESCRIPTION)))
        .ok_or_else(|| LabError::NotAKopsLab(dir.to_owned()))
}

fn hand_over(dir: &Path, command: &str, arguments: &[String]) -> Result<Infallible, LabError> {
    let failure = Command::new(PYTHON)
        .args(["-P", "-m", "standins.lab"])
        .arg(dir)
        .arg(command)
        .args(arguments)
        .env("PYTHONPATH", dir.join("lib"))
        .exec();
    Err(LabError::io("run", PYTHON)(failure))
}

//! Runs the real binary, as an operator on a machine of their own would.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::{Signal, kill_process, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

use super::system::{as_pid, etcd_cache};
use super::wait::{LIMIT, keep_trying};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_rollwright");
const EXIT_LIMIT: Duration = Duration::from_secs(300);

/// A private home, working directory, state directory and snapshot directory.
pub(crate) struct Operator {
    root: TempDir,
    binary: PathBuf,
    variables: Vec<(OsString, OsString)>,
    invocations: AtomicUsize,
}

impl Operator {
    pub fn new() -> Self {
        // Short, because ssh's control sockets end up below it.
        let root = TempDir::with_prefix("rw").unwrap();
        for dir in ["home", "tmp", "output"] {
            fs::create_dir(root.path().join(dir)).unwrap();
        }
        Self {
            root,
            binary: BINARY.into(),
            variables: Vec::new(),
            invocations: AtomicUsize::new(0),
        }
    }

    pub fn with_binary(self, binary: &Path) -> Self {
        Self {
            binary: binary.to_owned(),
            ..self
        }
    }

    /// Sets a variable for every invocation.
    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Also the working directory.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.root.path().join("state")
    }

    pub fn snapshot_dir(&self) -> PathBuf {
        self.root.path().join("snapshots")
    }

    /// What each invocation printed, as `N.stdout` and `N.stderr`.
    pub fn output_dir(&self) -> PathBuf {
        self.root.path().join("output")
    }

    /// Writes a file in the home, such as a runbook.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.home().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// `rollwright ARGUMENTS`
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Invocation {
        self.program(&self.binary).args(arguments)
    }

    /// Any program, in this operator's surroundings.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Invocation {
        let mut command = Command::new(program);
        command
            .current_dir(self.home())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home())
            .env("TMPDIR", self.root.path().join("tmp"))
            .env("ROLLWRIGHT_ETCD_CACHE", etcd_cache())
            .envs(self.variables.iter().cloned());
        let number = self.invocations.fetch_add(1, Ordering::Relaxed);
        Invocation {
            command,
            capture: self.output_dir().join(format!("{number:02}")),
        }
    }

    /// `rollwright run RUNBOOK --cluster FILE --headless`, with this operator's directories.
    pub fn run(&self, runbook: impl AsRef<OsStr>, cluster_file: impl AsRef<Path>) -> Invocation {
        self.headless("run")
            .arg(runbook)
            .arg("--cluster")
            .arg(cluster_file.as_ref())
    }

    /// The bundled upgrade to the new release, with no soak and with `--yes`.
    pub fn upgrade(&self, cluster_file: impl AsRef<Path>) -> Invocation {
        let to = format!("to={}", super::NEW_RELEASE);
        self.run("etcd-3.4-to-3.5", cluster_file)
            .args(["--set", &to, "--set", "soak=0s", "--yes"])
    }

    /// `rollwright resume --headless`, with this operator's directories.
    pub fn resume(&self) -> Invocation {
        self.headless("resume")
    }

    pub fn recover(&self, cluster_file: impl AsRef<Path>) -> Invocation {
        self.headless("recover")
            .arg("--cluster")
            .arg(cluster_file.as_ref())
    }

    /// The entries of `rollwright runs --json`.
    #[track_caller]
    pub fn runs(&self) -> Vec<Value> {
        let runs = self
            .command(["runs", "--json", "--state-dir"])
            .arg(self.state_dir());
        runs.output().expect_exit(0).json()["runs"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn headless(&self, subcommand: &str) -> Invocation {
        self.command([subcommand, "--headless"])
            .arg("--state-dir")
            .arg(self.state_dir())
            .arg("--snapshot-dir")
            .arg(self.snapshot_dir())
    }
}

#[must_use]
pub(crate) struct Invocation {
    command: Command,
    capture: PathBuf,
}

impl Invocation {
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn into_command(self) -> Command {
        self.command
    }

    #[track_caller]
    pub fn output(self) -> Outcome {
        self.spawn().wait()
    }

    /// Output goes to files, which unlike pipes no surviving child can hold up.
    #[track_caller]
    pub fn spawn(mut self) -> Running {
        let capture = |stream| File::create(self.capture.with_extension(stream)).unwrap();
        let words: Vec<_> = [self.command.get_program()]
            .into_iter()
            .chain(self.command.get_args())
            .collect();
        let command_line = words.join(OsStr::new(" ")).to_string_lossy().into_owned();
        self.command
            .stdin(Stdio::null())
            .stdout(capture("stdout"))
            .stderr(capture("stderr"));
        match self.command.process_group(0).spawn() {
            Ok(child) => Running {
                child,
                command_line,
                capture: self.capture,
            },
            Err(error) => panic!("cannot run {command_line}: {error}"),
        }
    }
}

/// Dropping this kills the process.
pub(crate) struct Running {
    child: Child,
    command_line: String,
    capture: PathBuf,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Waits for a line on either stream that contains `text`, and returns it.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        self.wait_for_line_within(LIMIT, text)
    }

    /// For the slow tier.
    #[track_caller]
    pub fn wait_long_for_line(&mut self, text: &str) -> String {
        self.wait_for_line_within(10 * LIMIT, text)
    }

    #[track_caller]
    fn wait_for_line_within(&mut self, limit: Duration, text: &str) -> String {
        let line = keep_trying(limit, || {
            let now = self.so_far();
            match now.printed().lines().find(|line| line.contains(text)) {
                None if now.status.is_none() => Err(()),
                line => Ok(line.map(str::to_owned)),
            }
        });
        match line {
            Ok(Some(line)) => line,
            _ => panic!("no line with {text:?} came from {}", self.so_far()),
        }
    }

    /// Does nothing once the process has exited.
    pub fn signal(&mut self, signal: Signal) {
        if !self.has_exited() {
            kill_process(as_pid(self.pid()), signal).unwrap();
        }
    }

    /// As a terminal does it: SIGINT to the whole process group.
    pub fn press_ctrl_c(&mut self) {
        if !self.has_exited() {
            kill_process_group(as_pid(self.pid()), Signal::INT).unwrap();
        }
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// SIGKILL, then whatever it had printed.
    #[track_caller]
    pub fn kill(mut self) -> Outcome {
        self.signal(Signal::KILL);
        self.wait()
    }

    #[track_caller]
    pub fn wait(self) -> Outcome {
        self.wait_within(EXIT_LIMIT)
    }

    /// For a run that upgrades Kubernetes.
    #[track_caller]
    pub fn wait_long(self) -> Outcome {
        self.wait_within(20 * LIMIT)
    }

    #[track_caller]
    fn wait_within(mut self, limit: Duration) -> Outcome {
        let exited = keep_trying(limit, || self.has_exited().then_some(()).ok_or(()));
        let outcome = self.so_far();
        assert!(exited.is_ok(), "waited {limit:?} for the end of {outcome}");
        outcome
    }

    pub fn so_far(&mut self) -> Outcome {
        // The status is taken first, so that the output of a process that has exited is whole.
        let status = self.child.try_wait().unwrap();
        let read = |stream| {
            String::from_utf8_lossy(&fs::read(self.capture.with_extension(stream)).unwrap())
                .into_owned()
        };
        Outcome {
            command_line: self.command_line.clone(),
            status,
            stdout: read("stdout"),
            stderr: read("stderr"),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Displays as the command with everything that it printed.
pub(crate) struct Outcome {
    command_line: String,
    status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// `None` after death by a signal.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// Standard output, then standard error.
    pub fn printed(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    /// Also fails on a panic in any task, whatever the exit code.
    #[track_caller]
    pub fn expect_exit(self, code: i32) -> Self {
        assert!(
            self.code() == Some(code),
            "expected exit {code} from {self}"
        );
        self.expect_no_text("panicked at")
    }

    #[track_caller]
    pub fn expect_text(self, text: &str) -> Self {
        assert!(
            self.printed().contains(text),
            "expected {text:?} from {self}"
        );
        self
    }

    #[track_caller]
    pub fn expect_no_text(self, text: &str) -> Self {
        assert!(
            !self.printed().contains(text),
            "expected no {text:?} from {self}"
        );
        self
    }

    /// Standard output, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(document) => document,
            Err(error) => panic!("expected JSON ({error}) from {self}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self
            .status
            .map_or("still running".to_owned(), |status| status.to_string());
        writeln!(f, "`{}` ({status})", self.command_line)?;
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}

//! A scenario's lab, driven through this program's own commands.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use crate::frontend::exit::Exit;
use crate::model::text::joined;
use crate::model::{ErrorKind, Script, quote};
use crate::process;
use crate::report::junit::Verdict;
use crate::scenario::{Fault, FaultAction, LabKind, Scenario};

/// A first kubeadm lab downloads and builds for minutes.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const DIAGNOSIS_TIMEOUT: Duration = Duration::from_secs(180);

/// The lab ends with its directory, however the scenario does.
pub struct ScenarioLab {
    kind: LabKind,
    scratch: TempDir,
    program: String,
}

impl ScenarioLab {
    pub async fn up(scenario: &Scenario) -> Result<Self, Verdict> {
        let broken = |error: std::io::Error| {
            Verdict::Failed(ErrorKind::Local.error(error).within("no lab can be made"))
        };
        let stage = Self {
            kind: scenario.lab,
            scratch: tempfile::Builder::new()
                .prefix("rollwright-test-")
                .tempdir()
                .map_err(broken)?,
            program: std::env::current_exe()
                .map_err(broken)?
                .display()
                .to_string(),
        };
        let options = joined(scenario.options.iter().map(|it| quote(it)), " ");
        let mut script = format!(
            "{} {options} --owner {}",
            stage.lab("up"),
            std::process::id()
        );
        if !scenario.fetch.is_empty() {
            script += &format!("\nrollwright lab fetch {}", scenario.fetch.join(" "));
        }
        let releases = match stage.kind {
            LabKind::Systemd => Some("lab/store"),
            LabKind::Kubeadm => Some("file:///lab/etcd/kubernetes/release"),
            LabKind::Loopback | LabKind::Kops => None,
        };
        if let Some(releases) = releases {
            let hosts = "$(sed -n 's/^Host \\([a-z0-9]*\\)$/\\1/p' lab/ssh_config)";
            script += &format!(
                "\nrollwright init --ssh {hosts} --ssh-config lab/ssh_config --releases {releases} --out lab/cluster.yaml"
            );
        }
        match stage.answer(&script).await {
            Ok((Some(0), _)) => Ok(stage),
            Ok((Some(code), said)) if code == Exit::Refused as i32 => Err(Verdict::Skipped(said)),
            Ok((_, said)) | Err(said) => Err(Verdict::Failed(
                ErrorKind::Local
                    .error(said)
                    .within("the lab did not come up"),
            )),
        }
    }

    pub fn directory(&self) -> &Path {
        self.scratch.path()
    }

    pub fn cluster_file(&self) -> PathBuf {
        self.directory().join("lab/cluster.yaml")
    }

    fn lab(&self, command: &str) -> String {
        match self.kind {
            LabKind::Loopback => format!("rollwright lab {command} --dir lab"),
            kind => format!("rollwright lab {} --dir lab {command}", kind.name()),
        }
    }

    /// What comes before a scenario's local command, so that it has this very `rollwright`.
    pub fn prelude(&self) -> String {
        let place = quote(&self.directory().to_string_lossy());
        format!(
            "set -e; cd {place}; rollwright() {{ {} \"$@\"; }}",
            quote(&self.program)
        )
    }

    /// The exit status, and standard output if that is 0.
    async fn answer(&self, script: &str) -> Result<(Option<i32>, String), String> {
        let text = format!("{}\n{script}", self.prelude());
        let answer =
            process::capture(&["sh".to_owned(), "-c".to_owned(), text], COMMAND_TIMEOUT).await;
        let answer = answer.map_err(|error| error.to_string())?;
        Ok(match answer.code {
            Some(0) => (answer.code, answer.stdout),
            code => (
                code,
                format!(
                    "{}{}",
                    answer.stdout,
                    answer.stderr.trim().trim_start_matches("error: ")
                ),
            ),
        })
    }

    async fn shell(&self, script: &str) -> Result<String, String> {
        match self.answer(script).await? {
            (Some(0), printed) => Ok(printed),
            (_, said) => Err(format!("`{}` failed: {said}", script.trim())),
        }
    }

    pub async fn inflict(&self, fault: &Fault) -> Result<(), String> {
        let host = fault.host.as_deref().map(quote);
        let script = match (&fault.action, self.kind) {
            (FaultAction::Diagnosed(cause), _) => return self.await_diagnosis(cause).await,
            (FaultAction::Local(command), _) => command.clone(),
            (FaultAction::Cause(words), _) => {
                let host = host.map(|it| format!(" --host {it}")).unwrap_or_default();
                format!(
                    "{} {}{host}",
                    self.lab("break"),
                    Script::of_words(words).shown
                )
            }
            (FaultAction::Ssh(command), LabKind::Loopback) => format!(
                "ssh -F lab/ssh_config -- {} {}",
                host.unwrap_or_default(),
                quote(command)
            ),
            (FaultAction::Ssh(command), _) => format!(
                "{} {} -- {}",
                self.lab("ssh"),
                host.unwrap_or_default(),
                quote(command)
            ),
        };
        self.shell(&script).await.map(drop)
    }

    async fn await_diagnosis(&self, cause: &str) -> Result<(), String> {
        let deadline = Instant::now() + DIAGNOSIS_TIMEOUT;
        loop {
            let printed = self
                .shell("rollwright diagnose --json --cluster lab/cluster.yaml")
                .await?;
            let diagnosis: serde_json::Value = serde_json::from_str(&printed).unwrap_or_default();
            let first = &diagnosis["findings"][0];
            if first["cause"] == cause && first["standing"] == "active" {
                return Ok(());
            } else if Instant::now() > deadline {
                return Err(format!(
                    "the first finding is {}, not {cause}",
                    first["cause"]
                ));
            }
            sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn down(self) -> Result<(), String> {
        self.shell(&self.lab("down")).await.map(drop)
    }
}

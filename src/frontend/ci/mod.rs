//! What an invocation leaves for a pipeline: JUnit, GitHub's summary and outputs, and webhook calls.

mod webhook;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::exit::Failure;
use super::output::tell;
use super::past::RecordedRun;
use crate::journal::{Recorder, RunDir};
use crate::model::time;
use crate::report::Dialect;
use webhook::Webhook;

#[derive(Debug, Default, Args)]
pub struct CiArgs {
    /// Write the checks and the steps as JUnit XML when the invocation ends
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Post to this URL on start, decision, failure and finish
    #[arg(
        long,
        value_name = "URL",
        env = "ROLLWRIGHT_WEBHOOK",
        hide_env_values = true
    )]
    webhook: Option<String>,
    /// Print a line after this much silence [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    heartbeat: Option<Duration>,
}

pub struct Pipeline {
    junit: Option<File>,
    webhook: Option<Webhook>,
}

impl CiArgs {
    pub fn heartbeat(&self) -> Duration {
        self.heartbeat.unwrap_or(Duration::from_secs(30))
    }
}

pub fn dialect() -> Dialect {
    match std::env::var("GITHUB_ACTIONS").as_deref() {
        Ok("true") => Dialect::GitHub,
        _ => Dialect::Plain,
    }
}

impl Pipeline {
    pub fn new(args: &CiArgs) -> Result<Self, Failure> {
        let create = |path: &PathBuf| {
            File::create(path).map_err(|error| {
                Failure::bad_input(format!("cannot write --junit {}: {error}", path.display()))
            })
        };
        // A pipeline's secret that is not set arrives as empty text.
        let url = args.webhook.as_deref().filter(|url| !url.is_empty());
        Ok(Self {
            webhook: url.map(Webhook::new).transpose()?,
            junit: args.junit.as_ref().map(create).transpose()?,
        })
    }

    pub fn follow(&self, recorder: &Recorder) {
        self.webhook
            .iter()
            .for_each(|it| recorder.listen(it.listener()));
    }

    /// The recorder must be gone. Nothing that fails here changes the run's outcome.
    pub async fn conclude(self, dir: RunDir, dialect: Dialect) {
        let warn = |what: &str, result: std::io::Result<()>| {
            result.unwrap_or_else(|error| {
                tell("warning", &format!("{what} could not be written: {error}"))
            })
        };
        let is_wanted = self.junit.is_some() || dialect == Dialect::GitHub;
        if let Some(past) = is_wanted.then(|| RecordedRun::read(dir).ok()).flatten() {
            if let Some(mut file) = self.junit {
                warn("--junit", file.write_all(past.junit().as_bytes()));
            }
            if dialect == Dialect::GitHub {
                let outcome = past
                    .state
                    .stopped
                    .as_ref()
                    .map(|(it, _)| it.to_string().replace(' ', "_"));
                let run = crate::model::text::one_line(past.state.header.run.as_str());
                let outputs = format!("run={run}\noutcome={}", outcome.unwrap_or_default());
                warn(
                    "the job's summary",
                    append("GITHUB_STEP_SUMMARY", &past.account().markdown()),
                );
                warn("the step's outputs", append("GITHUB_OUTPUT", &outputs));
            }
        }
        if let Some(webhook) = self.webhook {
            webhook
                .finish()
                .await
                .iter()
                .for_each(|why| tell("warning", why));
        }
    }
}

fn append(variable: &str, text: &str) -> std::io::Result<()> {
    let Some(path) = std::env::var_os(variable) else {
        return Ok(());
    };
    writeln!(
        File::options()
            .create(true)
            .append(true)
            .open(Path::new(&path))?,
        "{text}"
    )
}

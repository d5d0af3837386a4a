//! Runs one command of an operation: journaled first, and its output kept and shown.

use std::path::PathBuf;
use std::time::Duration;

use super::Operation;
use crate::actions::Guard;
use crate::actions::job::await_earlier;
use crate::journal::{Event, OutputLog, Progress, job_id};
use crate::model::time::brief;
use crate::model::{ErrorKind, Exit, Script, Stream, Task};
use crate::ports::LocalCommand;
use crate::run::{Halt, Stopping};

const DEFAULT_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Execution<'a> {
    pub script: Script,
    pub limit: Option<Duration>,
    /// This is for a command that touches only some of the step's hosts.
    pub guard: Option<&'a Guard<'a>>,
    /// Beside 0.
    pub also_fine: Option<i32>,
}

impl From<Script> for Execution<'_> {
    fn from(script: Script) -> Self {
        Self {
            script,
            limit: None,
            guard: None,
            also_fine: None,
        }
    }
}

impl Operation<'_> {
    fn trace(&self) -> PathBuf {
        let id = job_id(&self.at.path, &Task::default(), 0);
        self.run.recorder().dir().path().join(format!("{id}.pid"))
    }

    /// A kops that has outlived the earlier invocation may be about to end an instance.
    pub(super) async fn await_earlier_command(&self) -> Result<(), Halt> {
        let (trace, limit) = (self.trace(), self.at.scope.limit(DEFAULT_LIMIT));
        await_earlier(self.run, &self.at.path, &trace, limit).await
    }

    pub(super) async fn execute(&self, script: Script) -> Result<(), Halt> {
        self.follow(script.into(), &mut |_| {}).await.map(drop)
    }

    /// Gives the exit status. `heed` is shown each line.
    pub(super) async fn follow(
        &self,
        execution: Execution<'_>,
        heed: &mut dyn FnMut(&str),
    ) -> Result<i32, Halt> {
        let (run, at, task) = (self.run, self.at, &Task::default());
        let Execution {
            script,
            limit,
            guard,
            also_fine,
        } = execution;
        run.stop_if_interrupted().await?;
        let whole_step = Guard::of(run, at);
        let guard = guard.unwrap_or(&whole_step);
        guard.permit().await?;
        if guard.may_take_members_down() {
            run.set_stopping(Stopping::NotNow);
        }
        run.record(Event::TaskStarted {
            step: at.path.clone(),
            task: task.clone(),
            command: script.shown.clone(),
            job: None,
        })?;
        let permit = guard.permit().await?;
        let id = job_id(
            &at.path,
            task,
            run.recorder().state().starts(&at.path, task),
        );
        let mut log = OutputLog::stored(run.recorder().dir(), &id, run.masker());
        let show = &mut |stream, line: &str| {
            self.show(stream, line);
            heed(line);
        };
        let output = &mut |stream, bytes: &[u8]| log.push(stream, bytes, show);
        let (trace, limit) = (self.trace(), limit.unwrap_or(at.scope.limit(DEFAULT_LIMIT)));
        let command = LocalCommand {
            script: &script,
            directory: run.working_dir(),
            limit,
            trace: Some(&trace),
        };
        let exit = run.local().run(&permit, command, output).await;
        let _ = std::fs::remove_file(trace);
        self.platform.forget();
        let quoted = log.finish(show).quoted();
        let ending = match exit.map_err(|error| {
            Halt::Failed(ErrorKind::Local.error(format!("`sh` cannot be run: {error}")))
        })? {
            Exit::Code(code) if code == 0 || Some(code) == also_fine => return Ok(code),
            Exit::Code(code) => format!("ended with exit status {code}"),
            Exit::TimedOut => format!("timed out after {}", brief(limit)),
        };
        Err(Halt::Failed(
            ErrorKind::Command.error(format!("`{}` {ending}{quoted}", script.shown)),
        ))
    }

    pub(super) fn show(&self, stream: Stream, line: &str) {
        self.run.recorder().progress(Progress::Output {
            step: &self.at.path,
            task: &Task::default(),
            stream,
            line,
        });
    }
}

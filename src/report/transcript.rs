//! All that a run has said, for a scenario to hold against what it expects.

use std::cell::RefCell;
use std::rc::Rc;

use super::narrate;
use crate::journal::{Event, Listener, Progress, Record, RunState};
use crate::model::StepPath;

#[derive(Clone, Default)]
pub struct Transcript(pub Rc<RefCell<Seen>>);

#[derive(Default)]
pub struct Seen {
    pub begun: Vec<StepPath>,
    pub words: String,
    pub last_word: String,
}

impl Listener for Transcript {
    fn record(&mut self, record: &Record, state: &RunState) {
        let mut seen = self.0.borrow_mut();
        seen.words += &super::lines::stamped(record.at, &narrate(record, state));
        match &record.event {
            Event::StepStarted { step, .. } | Event::RecoveryStarted { step, .. } => {
                seen.begun.push(step.clone())
            }
            Event::RunStopped { message, .. } => {
                seen.words += &super::lines::stamped(record.at, message);
                seen.last_word.clone_from(message);
            }
            _ => {}
        }
    }

    fn progress(&mut self, progress: Progress<'_>) {
        if let Progress::Output {
            step,
            task,
            stream,
            line,
        } = progress
        {
            self.0.borrow_mut().words += &super::lines::output(step, task, stream, line);
        }
    }
}

//! GitHub Actions' workflow commands: a group for each step at the top, and annotations.

use crate::journal::{Event, Outcome, Record};
use crate::model::Verdict;
use crate::model::text::printable;

#[derive(Default)]
pub struct Workflow {
    is_in_group: bool,
}

impl Workflow {
    /// What goes before the record's own lines.
    pub fn commands(&mut self, record: &Record) -> String {
        let group = match &record.event {
            Event::RunStarted(_) => Some("preflight".to_owned()),
            Event::RunResumed { .. } => Some("resuming".to_owned()),
            Event::StepStarted { step, entry } | Event::RecoveryStarted { step, entry, .. }
                if step.depth() == 0 =>
            {
                Some(
                    entry
                        .title
                        .as_ref()
                        .map_or(step.to_string(), |title| format!("{step}: {title}")),
                )
            }
            _ => None,
        };
        // Nobody should have to unfold a group to see why a run has stopped.
        let ends_group = group.is_some()
            || matches!(
                record.event,
                Event::StepFailed { .. } | Event::RunStopped { .. }
            );
        let mut commands = String::new();
        if ends_group && std::mem::replace(&mut self.is_in_group, group.is_some()) {
            commands += "::endgroup::\n";
        }
        commands.extend(group.map(|title| format!("::group::{}\n", data(&title))));
        match &record.event {
            Event::Checked { results } => {
                let notable = results
                    .iter()
                    .filter(|it| matches!(it.verdict, Verdict::Warn | Verdict::Waived));
                commands.extend(notable.map(|it| {
                    annotation(
                        "warning",
                        &format!("{} ({})", it.check, it.verdict),
                        &it.evidence,
                    )
                }));
            }
            Event::RunStopped {
                outcome, message, ..
            } if *outcome != Outcome::Succeeded => {
                let level = if *outcome == Outcome::Waiting {
                    "notice"
                } else {
                    "error"
                };
                commands += &annotation(level, &format!("rollwright {outcome}"), message);
            }
            _ => {}
        }
        commands
    }
}

/// `title` is our own words, with no `:` or `,`.
fn annotation(level: &str, title: &str, message: &str) -> String {
    format!("::{level} title={title}::{}\n", data(message))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

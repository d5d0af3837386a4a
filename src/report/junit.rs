//! JUnit XML, of a run or of scenarios.

use std::time::Duration;

use quick_xml::escape::escape;

use crate::journal::{Event, Outcome, Record, RunState, StepStatus};
use crate::model::text::printable;
use crate::model::time::between;
use crate::model::{self, CheckResult, StepPath};

pub struct Case {
    pub group: String,
    pub name: String,
    pub took: Duration,
    pub verdict: Verdict,
    pub output: String,
}

pub enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
}

/// How many have failed, and how many were skipped.
pub fn counts(cases: &[Case]) -> [usize; 2] {
    let count = |is: fn(&Verdict) -> bool| cases.iter().filter(|it| is(&it.verdict)).count();
    [
        count(|it| matches!(it, Verdict::Failed(_))),
        count(|it| matches!(it, Verdict::Skipped(_))),
    ]
}

pub fn document(name: &str, cases: &[Case]) -> String {
    // XML has no way at all to write most control characters, nor these two.
    let text =
        |words: &str| escape(printable(words).replace(['\u{fffe}', '\u{ffff}'], "")).into_owned();
    let first_line = |words: &str| text(words.lines().next().unwrap_or_default());
    let case = |case: &Case| {
        let verdict = match &case.verdict {
            Verdict::Passed => String::new(),
            Verdict::Skipped(why) => format!("<skipped message=\"{}\"/>", first_line(why)),
            Verdict::Failed(why) => format!(
                "<failure message=\"{}\">{}</failure>",
                first_line(why),
                text(why)
            ),
        };
        format!(
            "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3}\">{verdict}<system-out>{}</system-out></testcase>\n",
            first_line(&case.group),
            first_line(&case.name),
            case.took.as_secs_f64(),
            text(&case.output)
        )
    };
    let ([failures, skipped], took) = (
        counts(cases),
        cases.iter().map(|it| it.took.as_secs_f64()).sum::<f64>(),
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"{}\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\" time=\"{took:.3}\">\n\
         {}  </testsuite>\n</testsuites>\n",
        first_line(name),
        cases.len(),
        cases.iter().map(case).collect::<String>()
    )
}

/// Each check, each step that has no steps inside it, and the run's outcome.
pub fn of_run(
    records: &[Record],
    state: &RunState,
    output_of: &dyn Fn(&StepPath) -> String,
) -> String {
    let header = &state.header;
    let case = |group: &str, name: String, verdict, output| Case {
        group: format!("{}.{group}", header.runbook_name),
        name,
        took: Duration::ZERO,
        verdict,
        output,
    };
    let mut cases: Vec<_> = super::latest_checks(records)
        .map(
            |CheckResult {
                 check,
                 verdict,
                 evidence,
                 ..
             }| {
                let judged = match verdict {
                    model::Verdict::Block => Verdict::Failed(evidence.clone()),
                    model::Verdict::NotApplicable
                    | model::Verdict::Unchecked
                    | model::Verdict::Waived => Verdict::Skipped(format!("{verdict}: {evidence}")),
                    model::Verdict::Pass | model::Verdict::Warn => Verdict::Passed,
                };
                case(
                    "preflight",
                    check.to_string(),
                    judged,
                    format!("{verdict}: {evidence}"),
                )
            },
        )
        .collect();
    for (path, step) in state.steps.iter().filter(|(_, it)| it.children.is_empty()) {
        let skipped_for = |record: &Record| match &record.event {
            Event::StepSkipped { step, reason, .. }
            | Event::StepPassedOver { step, reason, .. }
                if step == path =>
            {
                Some(reason.clone())
            }
            _ => None,
        };
        let verdict = match &step.status {
            StepStatus::Done => Verdict::Passed,
            StepStatus::Skipped => Verdict::Skipped(
                records
                    .iter()
                    .rev()
                    .find_map(skipped_for)
                    .unwrap_or_default(),
            ),
            StepStatus::Running => Verdict::Skipped("it has not finished".to_owned()),
            StepStatus::Failed(why) => Verdict::Failed(why.clone()),
        };
        cases.push(Case {
            took: step
                .ended
                .map_or(Duration::ZERO, |end| between(step.started, end)),
            ..case("steps", path.to_string(), verdict, output_of(path))
        });
    }
    let verdict = match &state.stopped {
        Some((Outcome::Succeeded, _)) => Verdict::Passed,
        Some((outcome, message)) => Verdict::Failed(format!("{outcome}: {message}")),
        None => Verdict::Failed("it has not ended".to_owned()),
    };
    cases.push(case("run", "outcome".to_owned(), verdict, String::new()));
    document(
        &format!("{} on {}", header.runbook_name, header.cluster_name),
        &cases,
    )
}

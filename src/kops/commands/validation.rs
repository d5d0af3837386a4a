//! Reads `validate cluster`, whose exit status differs between releases.

use serde::Deserialize;

use super::error::complaint;
use crate::model::text::one_line;
use crate::process::Answer;

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    failures: Vec<Failure>,
    #[serde(default)]
    nodes: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

/// Empty only for a report that has nodes and no failures, from a kops that exited 0.
pub(super) fn objections(answer: &Answer) -> Vec<String> {
    match serde_json::from_str::<Report>(&answer.stdout) {
        Ok(report) if !report.failures.is_empty() => {
            let failures = report.failures.iter();
            failures.map(|failure| one_line(&failure.message)).collect()
        }
        _ if answer.code != Some(0) => vec![complaint(&answer.stderr)],
        Ok(report) if report.nodes.is_empty() => vec!["its report lists no node".to_owned()],
        Ok(_) => Vec::new(),
        Err(error) => vec![format!("its report is not understood: {error}")],
    }
}

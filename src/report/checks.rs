//! `check`: every verdict, with its evidence and what to do about it.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::model::text::{list, printable};
use crate::model::{CheckResult, Verdict};

#[derive(Serialize)]
pub struct Checks<'a> {
    pub runbook: &'a str,
    pub cluster: &'a str,
    pub blocked: bool,
    pub checks: &'a [CheckResult],
}

impl fmt::Display for Checks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("Preflight of {} for {}\n\n", self.runbook, self.cluster);
        let lengths = self.checks.iter().map(|it| it.check.to_string().len());
        let width = lengths.fold(15, usize::max);
        let lengths = self.checks.iter().map(|it| it.verdict.to_string().len());
        let indent = lengths.fold(9, usize::max);
        for result in self.checks {
            let (verdict, check) = (result.verdict, result.check);
            writeln!(
                text,
                "{verdict:indent$}  {check:width$}  {}",
                result.evidence
            )?;
            if let Some(fix) = &result.fix {
                writeln!(text, "{:indent$}  {:width$}  next: {fix}", "", "")?;
            }
        }
        let named = |verdict| {
            let results = self.checks.iter().filter(|r| r.verdict == verdict);
            list(results.map(|result| result.check))
        };
        match named(Verdict::Block).as_str() {
            "" => text += "\nNothing blocks the run.",
            blocking => write!(text, "\nThe run would be refused by: {blocking}.")?,
        }
        match named(Verdict::Unchecked).as_str() {
            "" => {}
            unchecked => write!(text, " Not checked: {unchecked}.")?,
        }
        f.write_str(&printable(&text))
    }
}

//! Adds up what one check finds on each member.

use super::{grouped, pass};
use crate::model::text::joined;
use crate::model::{Check, CheckResult, Verdict};

/// A warning must not hide from `requires` that part of a check was never made.
pub const GRAVEST_FIRST: [Verdict; 3] = [Verdict::Block, Verdict::Unchecked, Verdict::Warn];

pub struct Tally {
    check: Check,
    remarks: Vec<Remark>,
}

struct Remark {
    verdict: Verdict,
    who: String,
    evidence: String,
    fix: Option<String>,
}

impl Tally {
    pub fn new(check: Check) -> Self {
        Self {
            check,
            remarks: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        verdict: Verdict,
        who: impl ToString,
        evidence: impl ToString,
        fix: impl ToString,
    ) {
        self.remarks.push(Remark {
            verdict,
            who: who.to_string(),
            evidence: evidence.to_string(),
            fix: Some(fix.to_string()).filter(|fix| !fix.is_empty()),
        });
    }

    pub fn unchecked(&mut self, who: impl ToString, why: impl ToString) {
        self.add(Verdict::Unchecked, who, why, "");
    }

    /// The fact, if it was read. Otherwise the check cannot pass any more.
    pub fn known<'f, T>(
        &mut self,
        who: impl ToString,
        fact: &'f Result<T, String>,
    ) -> Option<&'f T> {
        fact.as_ref().map_err(|why| self.unchecked(who, why)).ok()
    }

    /// `clean` is the evidence for a pass.
    pub fn result(self, clean: impl Into<String>) -> CheckResult {
        let with = |verdict| self.remarks.iter().filter(move |r| r.verdict == verdict);
        let mut verdicts: Vec<_> = GRAVEST_FIRST
            .into_iter()
            .filter(|verdict| with(*verdict).next().is_some())
            .collect();
        let Some(&verdict) = verdicts.first() else {
            return pass(self.check, clean);
        };
        // A refusal names only what has to be put right.
        if verdict == Verdict::Block {
            verdicts.truncate(1);
        }
        let remarks = || verdicts.iter().flat_map(|verdict| with(*verdict));
        let fixes: indexmap::IndexSet<_> = remarks().filter_map(|r| r.fix.as_ref()).collect();
        CheckResult {
            check: self.check,
            verdict,
            evidence: grouped(remarks().map(|r| (&r.who, r.evidence.clone()))),
            fix: Some(joined(fixes, "; ")).filter(|fix| !fix.is_empty()),
        }
    }
}

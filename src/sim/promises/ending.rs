//! Judges what a run says when it stops.

use super::{Promise, UNKNOWABLE};
use crate::engine::Ending;
use crate::journal::{ConsentKind, Outcome};
use crate::model::Version;
use crate::sim::machine::ProcessId;
use crate::sim::world::World;

impl World {
    /// `goal` is the release that the runbook leads to. This is called as the last step ends.
    pub fn objection_to_done(&self, process: ProcessId, goal: Option<&Version>) -> Option<String> {
        let ledger = self.ledger(process);
        let site = ledger
            .site
            .filter(|_| ledger.has_changed_members && self.was_knowable(self.now))?;
        let has_given_up_data =
            ledger.has_consent(ConsentKind::DataLoss) && ledger.restored.is_empty();
        for seat in self
            .seats_in(site)
            .filter(|it| self.serves(*it) && self.is_in_sight(it.host))
        {
            let owed = ledger.owed.get(&seat.etcd).copied().flatten();
            if !self.writes.contains(self.head(seat), owed) && !has_given_up_data {
                return Some(format!("{seat} serves without the data"));
            }
            if let Some(goal) =
                goal.filter(|goal| self.process(seat).is_some_and(|it| it.release != **goal))
            {
                return Some(format!("{seat} does not run {goal}"));
            }
            if goal.is_some()
                && self.leads(seat)
                && self
                    .data(seat)
                    .is_some_and(|it| it.state.downgrade_to.is_some())
            {
                return Some(format!("{seat} still has a downgrade enabled"));
            }
        }
        None
    }

    /// What only a run that ends without a warning must be innocent of.
    pub fn objection_to_silence(&self, process: ProcessId) -> Option<String> {
        let ledger = self.ledger(process);
        let (site, (first_actor, first_stop)) = (ledger.site?, ledger.first_stop?);
        let is_unbroken = first_actor == process
            && ledger.recoveries.is_empty()
            && !ledger.has_consent(ConsentKind::Outage);
        let is_whole_roll = ledger
            .starts
            .iter()
            .any(|it| it.step.to_string().contains("roll["));
        let mut deaths = self
            .evidence
            .deaths
            .iter()
            .filter(|(seat, _)| seat.host.site == site && is_unbroken && is_whole_roll);
        let (seat, _) = deaths.find(|(seat, at)| {
            let is_last_process = self.process(*seat).is_none_or(|it| {
                it.ready_since
                    .is_none_or(|since| since < *at + UNKNOWABLE * 2)
            });
            let was_back = !self
                .evidence
                .stops
                .iter()
                .any(|(stopped, when)| stopped == seat && *when + UNKNOWABLE > *at);
            first_stop < *at && *at + UNKNOWABLE < self.now && is_last_process && was_back
        })?;
        Some(format!(
            "{seat} has died during the run, and the run does not say so"
        ))
    }

    /// The objections are those of the moment at which the last step ended.
    pub fn judge_ending(
        &mut self,
        ending: &Ending,
        to_done: Option<String>,
        to_silence: Option<String>,
    ) {
        let to_silence = to_silence
            .filter(|_| ending.warnings.is_empty() && ending.outcome == Outcome::Succeeded);
        let to_done =
            to_done.filter(|_| matches!(ending.outcome, Outcome::Succeeded | Outcome::Recovered));
        if let Some(objection) = to_done.or(to_silence) {
            self.breach(
                Promise::HasSeenData,
                format!("the run has {}, but {objection}", ending.outcome),
            );
        }
    }
}

//! Each member's past, and that of read latency, in bounded memory.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use jiff::Timestamp;

use crate::model::time::between;
use crate::model::{EtcdName, Health, HostName, Role, Sample, Version};

const MOST_PHASES: usize = 2000;
const MOST_READS: usize = 4096;
/// Reads that are closer than this belong to one round.
const ROUND: Duration = Duration::from_millis(500);

/// Between two samples of a member that is being watched.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// This is when each phase began. `None` is a time in which nobody watched.
type Lane = VecDeque<(Timestamp, Option<Phase>)>;

#[derive(Clone, Default)]
pub struct Timeline {
    pub began: Option<Timestamp>,
    members: HashMap<(EtcdName, HostName), Lane>,
    /// The slowest read of each round, in microseconds.
    reads: Vec<(Timestamp, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phase {
    pub health: Health,
    pub version: Option<Version>,
    pub leads: Option<bool>,
}

/// Divides a stretch of time into columns.
#[derive(Clone, Copy)]
pub struct Scale {
    pub from: Timestamp,
    pub span: Duration,
    pub columns: usize,
}

impl Scale {
    fn column(self, at: Timestamp) -> usize {
        let share = between(self.from, at).as_secs_f64() / self.span.as_secs_f64();
        ((share * self.columns as f64) as usize).min(self.columns.saturating_sub(1))
    }
}

impl Timeline {
    pub fn take(&mut self, sample: &Sample) {
        self.began.get_or_insert(sample.at);
        let vitals = sample.vitals.as_ref();
        let phase = Some(Phase {
            health: sample.health,
            version: vitals.map(|vitals| vitals.version.clone()),
            leads: vitals.and_then(|vitals| Some(vitals.role? == Role::Leader)),
        });
        let member = (sample.etcd.clone(), sample.host.clone());
        let phases = self.members.entry(member).or_default();
        // The engine's own observations do not say who leads; the next sample does.
        if let (Some((since, Some(last))), Some(next)) = (phases.back_mut(), &phase)
            && last.leads.is_none()
            && between(*since, sample.at) < LONGEST_PAUSE
            && (last.health, &last.version) == (next.health, &next.version)
        {
            last.leads = next.leads;
        }
        if phases.back().is_none_or(|(_, last)| *last != phase) {
            phases.push_back((sample.at, phase));
            phases.drain(..phases.len().saturating_sub(MOST_PHASES));
        }
        if let Some(micros) = vitals.and_then(|vitals| vitals.read_micros) {
            self.note_read(sample.at, micros);
        }
    }

    /// Nobody watched from `at` until the next sample.
    pub fn break_off(&mut self, at: Timestamp) {
        for phases in self.members.values_mut() {
            phases.push_back((at, None));
        }
    }

    fn note_read(&mut self, at: Timestamp, micros: u64) {
        match self.reads.last_mut() {
            Some((round, slowest)) if between(*round, at) < ROUND => {
                *slowest = micros.max(*slowest)
            }
            _ => self.reads.push((at, micros)),
        }
        if self.reads.len() > MOST_READS {
            // The slowest of each stretch of time stays, and a stretch is less than a column.
            let from = self.began.unwrap_or(at);
            let scale = Scale {
                from,
                span: between(from, at),
                columns: MOST_READS / 2,
            };
            let stretches = self
                .reads
                .chunk_by(|a, b| scale.column(a.0) == scale.column(b.0));
            let slowest = stretches.filter_map(|reads| reads.iter().max_by_key(|read| read.1));
            self.reads = slowest.copied().collect();
        }
    }

    /// Where phases share a column the worst is shown, so that no short outage disappears.
    pub fn phases(
        &self,
        member: &(EtcdName, HostName),
        scale: Scale,
        until: Timestamp,
    ) -> Vec<Option<&Phase>> {
        let mut columns = vec![None::<&Phase>; scale.columns];
        let Some(phases) = self.members.get(member) else {
            return columns;
        };
        let ends = phases.iter().skip(1).map(|(at, _)| *at).chain([until]);
        for ((from, phase), to) in phases.iter().zip(ends) {
            let Some(phase) = phase.as_ref().filter(|_| *from <= until) else {
                continue;
            };
            let (first, last) = (scale.column(*from), scale.column(to.min(until)));
            let last = last.saturating_sub(usize::from(to < until)).max(first);
            for column in columns.get_mut(first..=last).unwrap_or_default() {
                if column.is_none_or(|earlier| earlier.health <= phase.health) {
                    *column = Some(phase);
                }
            }
        }
        columns
    }

    /// The slowest read in each column.
    pub fn reads(&self, scale: Scale, until: Timestamp) -> Vec<Option<u64>> {
        let mut columns = vec![None; scale.columns];
        let reads = &self.reads[..self.reads.partition_point(|(at, _)| *at <= until)];
        let nexts = reads.iter().skip(1).map(|(at, _)| *at).chain([until]);
        for ((at, micros), next) in reads.iter().zip(nexts) {
            let first = scale.column(*at);
            let next = Some(next).filter(|next| between(*at, *next) < LONGEST_PAUSE);
            let end = next.map_or(0, |next| scale.column(next)).max(first + 1);
            for column in columns.get_mut(first..end).unwrap_or_default() {
                *column = Some(*micros).max(*column);
            }
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch;

    #[test]
    fn a_seconds_outage_and_one_slow_read_still_show_after_a_night() {
        let (mut timeline, main) = (Timeline::default(), EtcdName::new("main"));
        let at = |second| Timestamp::UNIX_EPOCH + Duration::from_secs(second);
        let view = sketch::cluster("h d");
        for second in 0..30_000 {
            let member = &view.members[usize::from(second == 4000)];
            let mut sample = Sample::new(at(second), &main, member);
            sample.host = sketch::host(0);
            if let Some(vitals) = &mut sample.vitals {
                vitals.read_micros = Some(if second == 7000 { 900 } else { 1 });
            }
            timeline.take(&sample);
        }
        let scale = Scale {
            from: at(0),
            span: Duration::from_secs(30_000),
            columns: 10,
        };
        let phases = timeline.phases(&(main, sketch::host(0)), scale, at(30_000));
        let down = |phase: &Option<&Phase>| phase.unwrap().health == Health::Down;
        assert_eq!(phases.iter().position(down), Some(1));
        assert_eq!(phases.iter().filter(|phase| down(phase)).count(), 1);
        assert_eq!(
            timeline.reads(scale, at(30_000))[1..4],
            [Some(1), Some(900), Some(1)]
        );
        assert!(timeline.reads.len() <= MOST_READS);
    }
}

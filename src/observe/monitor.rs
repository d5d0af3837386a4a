//! Steady polling for a display. Each member is asked on its own, so one that hangs ages alone.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::{MemberHandle, Observer};
use crate::model::{EtcdName, Role, Sample};
use crate::ports::clock;

/// A round's answers are published together if they come within this time.
const TOGETHER: Duration = Duration::from_millis(600);
/// A read that takes longer counts as having taken this long.
const SLOWEST_READ: Duration = Duration::from_secs(2);
const HEAD_START: Duration = Duration::from_millis(150);

/// More members than this are asked every other second.
const FEW: usize = 7;

struct Probe<'a> {
    etcd: &'a EtcdName,
    handle: &'a MemberHandle,
    serving: bool,
    /// A spare is shown from its member's first answer on.
    is_shown: bool,
    /// Asked for once in each life of the member; the inner `None` is an unreadable one.
    quota: Option<Option<u64>>,
}

struct Answer {
    round: Instant,
    sample: Sample,
    /// The raft indexes that it has committed and applied.
    indexes: Option<(u64, u64)>,
}

/// What each leader had committed, and in which round.
#[derive(Default)]
struct Commits(HashMap<EtcdName, (Instant, u64)>);

impl Observer {
    /// This never returns.
    pub async fn monitor(self, mut publish: impl FnMut(Vec<Sample>)) {
        let Some(source) = self.hooks().and_then(|it| it.sample_source(&self)) else {
            return self.poll(publish).await;
        };
        let completed = |mut samples: Vec<Sample>| {
            samples.iter_mut().for_each(|sample| source.add_to(sample));
            publish(samples);
        };
        tokio::join!(self.poll(completed), source.follow());
    }

    async fn poll(&self, mut publish: impl FnMut(Vec<Sample>)) {
        let mut idle = Vec::new();
        for (etcd, members) in &self.members {
            idle.extend(members.iter().map(|handle| Probe {
                etcd,
                handle,
                serving: false,
                is_shown: handle.is_present(),
                quota: None,
            }));
        }
        let period = Duration::from_secs(if idle.len() > FEW { 2 } else { 1 });
        let (mut looking, mut commits) = (FuturesUnordered::new(), Commits::default());
        loop {
            let round = Instant::now();
            for probe in idle.drain(..) {
                looking.push(probe.look(round));
            }
            let mut prompt = Vec::new();
            while let Ok(Some((probe, answer))) = timeout_at(round + TOGETHER, looking.next()).await
            {
                prompt.extend(probe.is_shown.then_some(answer));
                idle.push(probe);
            }
            publish(commits.compare(prompt));
            while let Ok(Some((probe, answer))) = timeout_at(round + period, looking.next()).await {
                publish(commits.compare(Vec::from_iter(probe.is_shown.then_some(answer))));
                idle.push(probe);
            }
            sleep_until(round + period).await;
        }
    }
}

impl Probe<'_> {
    async fn look(mut self, round: Instant) -> (Self, Answer) {
        let (member, read) = {
            // The read goes first, or it would be timed in a queue behind our other questions.
            let mut read = std::pin::pin!(self.time_a_read());
            match timeout(HEAD_START, &mut read).await {
                Ok(read) => (self.handle.look().await, read),
                Err(_) => tokio::join!(self.handle.look(), read),
            }
        };
        let mut sample = Sample::new(clock::now(), self.etcd, &member);
        sample.problem = sample
            .problem
            .map(|problem| self.handle.masker.mask(&problem));
        self.serving = member.is_serving();
        self.is_shown |= member.status().is_some();
        match &mut sample.vitals {
            None => self.quota = None,
            Some(vitals) => {
                if let (None, Ok(client)) = (self.quota, self.handle.client().await) {
                    self.quota = Some(client.quota().await);
                }
                vitals.quota = self.quota.flatten();
                vitals.read_micros = read.and_then(|read| read.as_micros().try_into().ok());
            }
        }
        let indexes = member.status().map(|status| {
            let applied = status.applied_index.unwrap_or(status.raft_index);
            (status.raft_index, applied)
        });
        let answer = Answer {
            round,
            sample,
            indexes,
        };
        (self, answer)
    }

    /// Only on a connection that is there already, or the handshake would be timed too.
    async fn time_a_read(&self) -> Option<Duration> {
        if !self.serving {
            return None;
        }
        let client = self.handle.client().await.ok()?;
        let began = Instant::now();
        match timeout(SLOWEST_READ, client.revision()).await {
            Ok(Err(error)) if !error.is_unauthorised() => None,
            _ => Some(began.elapsed()),
        }
    }
}

impl Commits {
    /// Works out each member's lag. Across rounds, ordinary writes would pass for lag.
    fn compare(&mut self, answers: Vec<Answer>) -> Vec<Sample> {
        for answer in &answers {
            let role = answer.sample.vitals.as_ref().and_then(|vitals| vitals.role);
            if let (Some(Role::Leader), Some((committed, _))) = (role, answer.indexes) {
                self.0
                    .insert(answer.sample.etcd.clone(), (answer.round, committed));
            }
        }
        let with_lag = |mut answer: Answer| {
            let leader = self.0.get(&answer.sample.etcd);
            let leader = leader.filter(|(round, _)| *round == answer.round);
            if let Some(vitals) = &mut answer.sample.vitals {
                vitals.lag = leader
                    .zip(answer.indexes)
                    .map(|((_, committed), (_, applied))| committed.saturating_sub(applied));
            }
            answer.sample
        };
        answers.into_iter().map(with_lag).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch;

    #[test]
    fn lag_is_measured_against_the_leader_of_the_same_round() {
        let (view, first) = (sketch::cluster("L h"), Instant::now());
        let answer = |member: usize, round, applied| Answer {
            round,
            sample: Sample::new(
                jiff::Timestamp::UNIX_EPOCH,
                &EtcdName::new("main"),
                &view.members[member],
            ),
            indexes: Some((100, applied)),
        };
        let mut commits = Commits::default();
        let mut lags = |answers| -> Vec<_> {
            let samples = commits.compare(answers).into_iter();
            samples.map(|sample| sample.vitals.unwrap().lag).collect()
        };
        let together = vec![answer(1, first, 60), answer(0, first, 100)];
        assert_eq!(lags(together), [Some(40), Some(0)]);
        assert_eq!(lags(vec![answer(1, first + TOGETHER, 60)]), [None]);
    }
}

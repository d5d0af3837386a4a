//! How far a host's clock is from ours. The round trip and a coarse `date` make that a range.

use jiff::{SignedDuration, Timestamp};

use super::{Probed, Prober};
use crate::ports::{HostTime, clock};

const SAMPLES: usize = 3;
/// A range this narrow needs no second sample.
const PRECISE: SignedDuration = SignedDuration::from_millis(200);

/// The host is ahead of this machine by at least `least` and at most `most`.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub least: SignedDuration,
    pub most: SignedDuration,
}

impl Clock {
    /// The host has read its clock at some moment between `asked` and `heard`.
    fn from_sample(
        HostTime { shown, is_coarse }: HostTime,
        asked: Timestamp,
        heard: Timestamp,
    ) -> Self {
        Self {
            least: shown.duration_since(heard),
            most: shown.duration_since(asked) + SignedDuration::from_secs(is_coarse.into()),
        }
    }

    /// The host's present time.
    pub fn now(self) -> Timestamp {
        let now = clock::now();
        now.checked_add((self.least + self.most) / 2).unwrap_or(now)
    }

    /// How far apart the two clocks are for certain.
    pub fn least_distance(self, other: Self) -> SignedDuration {
        (self.least - other.most)
            .max(other.least - self.most)
            .max(SignedDuration::ZERO)
    }

    /// How far apart they may be.
    pub fn most_distance(self, other: Self) -> SignedDuration {
        (self.most - other.least).max(other.most - self.least)
    }

    /// The middle one of them.
    pub fn median(clocks: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut clocks = Vec::from_iter(clocks);
        clocks.sort_by_key(|clock| clock.least + clock.most);
        clocks.get(clocks.len() / 2).copied()
    }

    fn width(self) -> SignedDuration {
        self.most - self.least
    }
}

pub(super) async fn read(prober: &Prober) -> Probed<Clock> {
    let sample = async || -> Probed<Clock> {
        let asked = clock::now();
        let time = prober.ask(|host| host.time()).await?;
        Ok(Clock::from_sample(time, asked, clock::now()))
    };
    let mut best = sample().await?;
    for _ in 1..SAMPLES {
        if best.width() > PRECISE {
            best = std::cmp::min_by_key(best, sample().await?, |clock| clock.width());
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_slow_link_nor_a_coarse_date_passes_for_skew() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let clock = |shown: &str, heard| {
            let time = HostTime {
                shown: Timestamp::from_millisecond(
                    (shown.trim_end_matches(['%', 'N']).parse::<f64>().unwrap() * 1000.0) as i64,
                )
                .unwrap(),
                is_coarse: shown.ends_with('N'),
            };
            Clock::from_sample(time, at(100), at(heard))
        };
        let exact = clock("100.000000000", 100);
        let apart = |clock: Clock| clock.least_distance(exact).as_millis();
        assert_eq!(apart(clock("102.500000000", 103)), 0);
        assert_eq!(apart(clock("99.%N", 100)), 0);
        assert_eq!(apart(clock("104.500000000", 101)), 3500);
        assert_eq!(apart(clock("90.%N", 100)), 9000);
    }
}

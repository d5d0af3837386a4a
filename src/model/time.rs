//! Durations as people write and read them.

use std::time::Duration;

use jiff::fmt::friendly::SpanParser;

/// Far beyond any maintenance window, and small enough that adding it to a clock cannot overflow.
const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a duration; write it with a unit, like 30s, 10m or 1h30m, up to 8784h")]
pub struct NotADuration(String);

pub fn parse_duration(text: &str) -> Result<Duration, NotADuration> {
    static PARSER: SpanParser = SpanParser::new();
    match text.trim() {
        "0" => Some(Duration::ZERO),
        trimmed => PARSER.parse_unsigned_duration(trimmed).ok(),
    }
    .filter(|duration| *duration <= LONGEST_DURATION)
    .ok_or_else(|| NotADuration(text.to_owned()))
}

/// In one unit, which is precise enough to tell how old a file is.
pub fn age(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// `0.4s`, `12s`, `3m05s`, `2h10m`: rounded for reading, not for parsing back.
pub fn brief(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..10 if duration.subsec_millis() == 0 => format!("{seconds}s"),
        0..10 => format!("{:.1}s", duration.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 if seconds % 60 == 0 => format!("{}m", seconds / 60),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// The time from `earlier` to `later`; zero if the clock went backwards.
pub fn between(earlier: jiff::Timestamp, later: jiff::Timestamp) -> Duration {
    Duration::try_from(later.duration_since(earlier)).unwrap_or_default()
}

/// To the second, in UTC, so that people in different places read the same thing.
pub fn moment(at: jiff::Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_unit_unless_it_is_zero() {
        assert_eq!(parse_duration("1m30s").unwrap(), Duration::from_secs(90));
        assert_eq!(parse_duration("0").unwrap(), Duration::ZERO);
        for text in ["10", "-5s", "soon", "", "9999999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}

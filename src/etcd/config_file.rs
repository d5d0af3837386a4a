//! How a flag's value is written in etcd's configuration file, which has types where flags have text.

use serde_json::Value;

const LISTS: [&str; 2] = ["cipher-suites", "log-outputs"];
/// This is text even where it looks like a number or a duration.
const RETENTION: &str = "auto-compaction-retention";

/// The file's value for a flag's, as `Settings` reads it back. A duration is in nanoseconds there.
pub fn value_for(name: &str, value: &str) -> String {
    match value.parse::<jiff::SignedDuration>() {
        _ if LISTS.contains(&name) => Value::from_iter(value.split(',')).to_string(),
        Ok(duration) if name != RETENTION => duration.as_nanos().to_string(),
        _ => value.to_owned(),
    }
}

/// The line that has a value of the file. etcd refuses a number or a switch that is in quotes.
pub fn line(name: &str, value: &str) -> String {
    let is_text = match serde_json::from_str(value) {
        Ok(Value::Number(_) | Value::Bool(_)) => name == RETENTION,
        Ok(Value::Array(_)) => !LISTS.contains(&name),
        _ => true,
    };
    match is_text {
        true => format!("{name}: {}", Value::from(value)),
        false => format!("{name}: {value}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_gets_the_type_that_etcd_reads() {
        for (name, value, expected) in [
            ("grpc-keepalive-timeout", "1m30s", "90000000000"),
            ("auto-compaction-retention", "1", "\"1\""),
            ("auto-compaction-retention", "5m", "\"5m\""),
            ("cipher-suites", "A,B", "[\"A\",\"B\"]"),
            ("snapshot-count", "10", "10"),
            ("pre-vote", "true", "true"),
            ("log-level", "warn", "\"warn\""),
        ] {
            assert_eq!(
                line(name, &value_for(name, value)),
                format!("{name}: {expected}")
            );
        }
    }
}

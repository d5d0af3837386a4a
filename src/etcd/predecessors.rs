//! What takes the place of a setting in a downgrade, where the series before does not know it.
//! The lists come from the flag sets in etcd's source.

use super::successors::{GATES, GRADUATED};
use super::{Assignment, Channel, Setting};
use crate::model::Minor;

/// A 3.4 member needs this to start on the data of 3.5.
pub const COMPATIBILITY_FLAG: &str = "next-cluster-version-compatible";

/// Only the latest patches of 3.5 and 3.6 take this value of `v2-deprecation`.
pub const SKIPS_V2_CHECK: &str = "write-only-skip-check";

/// 3.6 has no such feature gates.
const GATES_OF_3_7: [&str; 2] = ["FastLeaseKeepAlive", "PriorityRequest"];

/// 3.5 has no form of these. Each only tunes something, or is read only when a cluster is founded.
const NEW_IN_3_6: [&str; 17] = [
    "discovery-cacert",
    "discovery-cert",
    "discovery-dial-timeout",
    "discovery-endpoints",
    "discovery-insecure-skip-tls-verify",
    "discovery-insecure-transport",
    "discovery-keepalive-time",
    "discovery-keepalive-timeout",
    "discovery-key",
    "discovery-password",
    "discovery-request-timeout",
    "discovery-token",
    "discovery-user",
    "experimental-warning-unary-request-duration",
    "log-format",
    "max-learners",
    "warning-unary-request-duration",
];

/// 3.4 has no form of these, and a member serves the same clients without them.
const NEW_IN_3_5: [&str; 22] = [
    "enable-log-rotation",
    "experimental-bootstrap-defrag-threshold-megabytes",
    "experimental-compact-hash-check-enabled",
    "experimental-compact-hash-check-time",
    "experimental-compaction-sleep-interval",
    "experimental-distributed-tracing-address",
    "experimental-distributed-tracing-instance-id",
    "experimental-distributed-tracing-sampling-rate",
    "experimental-distributed-tracing-service-name",
    "experimental-downgrade-check-time",
    "experimental-enable-distributed-tracing",
    "experimental-memory-mlock",
    "experimental-snapshot-catchup-entries",
    "experimental-stop-grpc-service-on-defrag",
    "experimental-txn-mode-write-with-shared-buffer",
    "log-rotation-config-json",
    "raft-read-timeout",
    "raft-write-timeout",
    "self-signed-cert-validity",
    "socket-reuse-address",
    "socket-reuse-port",
    "v2-deprecation",
];

/// Without these, a 3.4 member would show its server's certificate as a client, which its peers may refuse.
const CLIENT_PAIRS: [&str; 4] = [
    "client-cert-file",
    "client-key-file",
    "peer-client-cert-file",
    "peer-client-key-file",
];

/// What becomes of a setting that the older series does not take.
#[derive(Debug, PartialEq, Eq)]
pub enum Predecessors {
    /// These take its place. If there are none, it is taken out.
    Are(Vec<Assignment>),
    /// Something would change that a person has to decide on.
    Lacking,
}

/// It is `None` if the series `to` takes the setting as it is.
pub fn predecessors(setting: &Setting<'_>, to: Minor) -> Option<Predecessors> {
    let Setting { name, value, .. } = setting;
    let renamed = |old: String| Some(Predecessors::Are(vec![(old, value.clone())]));
    let dropped = Some(Predecessors::Are(Vec::new()));
    match (to, *name) {
        (Minor(3, 6), "feature-gates") => {
            let is_known = |(gate, _): &(&str, &str)| !GATES_OF_3_7.contains(gate);
            let (known, unknown): (Vec<_>, Vec<_>) = gates_in(value).partition(is_known);
            let rest = Vec::from_iter(known.iter().map(|(gate, is_on)| format!("{gate}={is_on}")));
            match (unknown.is_empty(), rest.is_empty()) {
                (true, _) => None,
                (false, true) => dropped,
                (false, false) => Some(Predecessors::Are(vec![(
                    (*name).to_owned(),
                    rest.join(","),
                )])),
            }
        }
        (Minor(3, 5), "feature-gates") => Some(gates_as_flags(value)),
        (Minor(3, 5), "v2-deprecation") if value == SKIPS_V2_CHECK => dropped,
        (Minor(3, 5), _) if NEW_IN_3_6.contains(name) => dropped,
        (Minor(3, 5), "snapshot-catchup-entries") if setting.channel == Channel::File => {
            renamed("experimental-snapshot-catch-up-entries".to_owned())
        }
        (Minor(3, 5), _) if GRADUATED.contains(name) => renamed(format!("experimental-{name}")),
        (Minor(3, 4), "backend-bbolt-freelist-type") if setting.channel != Channel::File => {
            renamed(format!("experimental-{name}"))
        }
        (Minor(3, 4), _) if NEW_IN_3_5.contains(name) => dropped,
        (Minor(3, 4), _) if CLIENT_PAIRS.contains(name) => Some(Predecessors::Lacking),
        _ => None,
    }
}

fn gates_in(value: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = value.split(',').filter_map(|it| it.split_once('='));
    pairs.map(|(gate, is_on)| (gate.trim(), is_on.trim()))
}

/// A gate that has no flag in 3.5 can be left out only if it is off.
fn gates_as_flags(value: &str) -> Predecessors {
    let mut flags = Vec::new();
    for (gate, is_on) in gates_in(value) {
        match GATES.iter().find(|(_, known)| *known == gate) {
            Some((flag, _)) => flags.push((format!("experimental-{flag}"), is_on.to_lowercase())),
            None if is_on.eq_ignore_ascii_case("false") => {}
            None => return Predecessors::Lacking,
        }
    }
    Predecessors::Are(flags)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::etcd::Settings;

    fn of(flag: &str, minor: u32) -> Option<Predecessors> {
        let settings = Settings::new([flag], []);
        predecessors(&settings.all().next().unwrap(), Minor(3, minor))
    }

    fn are(pairs: &[(&str, &str)]) -> Option<Predecessors> {
        let owned = pairs
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()));
        Some(Predecessors::Are(owned.collect()))
    }

    #[test]
    fn each_setting_gets_the_form_of_the_series_before() {
        assert_eq!(
            of(
                "--feature-gates=InitialCorruptCheck=true,SetMemberLocalAddr=false",
                5
            ),
            are(&[("experimental-initial-corrupt-check", "true")])
        );
        assert_eq!(
            of("--watch-progress-notify-interval=5s", 5),
            are(&[("experimental-watch-progress-notify-interval", "5s")])
        );
        assert_eq!(of("--max-learners=2", 5), are(&[]));
        assert_eq!(
            of(
                "--feature-gates=PriorityRequest=true,InitialCorruptCheck=true",
                6
            ),
            are(&[("feature-gates", "InitialCorruptCheck=true")])
        );
        assert_eq!(of("--feature-gates=InitialCorruptCheck=true", 6), None);
        assert_eq!(of("--discovery-srv=example.com", 5), None);
        assert_eq!(of("--socket-reuse-port", 4), are(&[]));
    }

    #[test]
    fn what_would_change_the_members_behaviour_is_left_to_a_person() {
        assert_eq!(
            of("--feature-gates=SetMemberLocalAddr=true", 5),
            Some(Predecessors::Lacking)
        );
        assert_eq!(
            of("--peer-client-cert-file=/a", 4),
            Some(Predecessors::Lacking)
        );
    }
}

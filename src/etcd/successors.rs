//! What takes the place of a setting that a newer etcd has removed. Each successor also works in
//! the series before, so going back needs no undoing.

use super::{Channel, Setting, Settings};
use crate::model::Minor;

/// A setting's name and value.
pub type Assignment = (String, String);

/// 3.6 knows these without `experimental-` too, and refuses both forms together.
pub(super) const GRADUATED: [&str; 18] = [
    "bootstrap-defrag-threshold-megabytes",
    "compact-hash-check-time",
    "compaction-batch-limit",
    "compaction-sleep-interval",
    "corrupt-check-time",
    "distributed-tracing-address",
    "distributed-tracing-instance-id",
    "distributed-tracing-sampling-rate",
    "distributed-tracing-service-name",
    "downgrade-check-time",
    "enable-distributed-tracing",
    "max-learners",
    "memory-mlock",
    "peer-skip-client-san-verification",
    "snapshot-catchup-entries",
    "warning-apply-duration",
    "warning-unary-request-duration",
    "watch-progress-notify-interval",
];

/// These have become feature gates.
pub(super) const GATES: [(&str, &str); 6] = [
    ("compact-hash-check-enabled", "CompactHashCheck"),
    ("enable-lease-checkpoint", "LeaseCheckpoint"),
    ("enable-lease-checkpoint-persist", "LeaseCheckpointPersist"),
    ("initial-corrupt-check", "InitialCorruptCheck"),
    ("stop-grpc-service-on-defrag", "StopGRPCServiceOnDefrag"),
    (
        "txn-mode-write-with-shared-buffer",
        "TxnModeWriteWithSharedBuffer",
    ),
];

/// What an `experimental-` setting is called from 3.6 on. A gate is added to those that are set.
pub fn graduated(setting: &Setting<'_>, among: &Settings) -> Option<Assignment> {
    let plain = setting
        .name
        .strip_prefix("experimental-")?
        .replace("catch-up", "catchup");
    let Some((_, gate)) = GATES.iter().find(|(name, _)| *name == plain) else {
        return GRADUATED
            .contains(&&*plain)
            .then(|| (plain, setting.value.clone()));
    };
    let earlier = among
        .get("feature-gates")
        .map(|it| it.value + ",")
        .unwrap_or_default();
    Some((
        "feature-gates".to_owned(),
        format!("{earlier}{gate}={}", setting.is_on()),
    ))
}

/// It is `None` where it may stay, or where a person has to decide. No successors take it out.
pub fn successors(setting: &Setting<'_>, among: &Settings, to: Minor) -> Option<Vec<Assignment>> {
    let Setting {
        name,
        value,
        channel,
    } = setting;
    let is_in_file = *channel == Channel::File;
    let is_on = setting.is_on();
    // One that is set already knows better.
    let unless_set = |pairs: &[(&str, &str)]| {
        let new = pairs.iter().filter(|(name, _)| among.get(name).is_none());
        Some(
            new.map(|(name, value)| ((*name).to_owned(), (*value).to_owned()))
                .collect(),
        )
    };
    let since = |minor| to >= Minor(3, minor);
    match *name {
        "ca-file" | "peer-ca-file" if since(4) && !is_in_file => {
            let side = name.strip_suffix("ca-file")?;
            let (trusted, demands) = (
                format!("{side}trusted-ca-file"),
                format!("{side}client-cert-auth"),
            );
            let agrees =
                |name: &str, wanted: &str| among.get(name).is_none_or(|it| it.value == wanted);
            unless_set(&[(&trusted, value), (&demands, "true")])
                .filter(|_| agrees(&trusted, value) && agrees(&demands, "true"))
        }
        "log-output" if since(5) && is_in_file => unless_set(&[]),
        "log-output" if since(5) => unless_set(&[("log-outputs", value)]),
        "debug" if since(5) && is_on => unless_set(&[("log-level", "debug")]),
        "logger" if since(5) && value == "capnslog" => unless_set(&[]),
        "debug"
        | "log-package-levels"
        | "experimental-backend-bbolt-freelist-type"
        | "next-cluster-version-compatible"
            if since(5) =>
        {
            unless_set(&[])
        }
        "enable-v2" if since(6) && !is_on => unless_set(&[]),
        "proxy" if since(6) && value == "off" => unless_set(&[]),
        _ if since(6) && name.starts_with("proxy-") => unless_set(&[]),
        "discovery-fallback" if since(6) && value == "proxy" => unless_set(&[]),
        // 3.5 lacks the new forms, so they wait for the step from 3.6 to 3.7.
        _ if since(7) && name.starts_with("experimental-") => {
            // One that is not in effect, as beside a configuration file, must not come into effect.
            match among.get(name).is_some_and(|it| it.channel == *channel) {
                true => Some(vec![graduated(setting, among)?]),
                false => unless_set(&[]),
            }
        }
        _ => None,
    }
}

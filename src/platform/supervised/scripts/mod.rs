//! Shell functions for the hosts, and the way to give them their variables.

use crate::model::quote;

pub const COMMON: &str = include_str!("common.sh");
pub const UNIT: &str = include_str!("unit.sh");
pub const POD: &str = include_str!("pod.sh");
pub const IMAGES: &str = include_str!("images.sh");
/// What every script for a Kubernetes node begins with.
pub const NODE: &str = concat!(
    include_str!("common.sh"),
    include_str!("images.sh"),
    include_str!("packages.sh"),
    include_str!("options.sh"),
    include_str!("trial.sh"),
    include_str!("node.sh"),
);
pub const HEALTH: &str = include_str!("health.sh");
pub const FILES: &str = include_str!("files.sh");
pub const ADD_ONS: &str = include_str!("add_ons.sh");
pub const MANIFESTS: &str = include_str!("manifests.sh");
pub const JOURNAL_SINCE: &str = include_str!("journal_since.sh");
pub const SURVEY: &str = include_str!("survey.sh");
pub const FIND: &str = include_str!("find.sh");

pub fn variables<'a>(pairs: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let each = pairs.into_iter();
    each.map(|(name, value)| format!("{name}={}\n", quote(value.as_ref())))
        .collect()
}

pub fn on_pod(manifest: &str, script: &str) -> String {
    format!("service={}\n{POD}\n{script}", quote(manifest))
}

//! Shell functions for the nodes.

pub use crate::platform::supervised::scripts::variables;

use crate::model::quote;

pub const RESTART: &str = include_str!("restart.sh");
pub const POD: &str = include_str!("pod.sh");
pub const IMAGES: &str = include_str!("images.sh");

/// What every script for a Kubernetes node begins with.
pub const NODE: &str = concat!(
    include_str!("../../platform/supervised/scripts/common.sh"),
    include_str!("images.sh"),
    include_str!("packages.sh"),
    include_str!("options.sh"),
    include_str!("trial.sh"),
    include_str!("node.sh"),
);
pub const HEALTH: &str = include_str!("health.sh");
pub const COMPONENTS: &str = include_str!("components.sh");
pub const FILES: &str = include_str!("files.sh");
pub const ADD_ONS: &str = include_str!("add_ons.sh");
pub const MANIFESTS: &str = include_str!("manifests.sh");
pub const REHEARSAL: &str = include_str!("rehearsal.sh");
pub const SURVEY: &str = include_str!("survey.sh");

pub fn on_pod(manifest: &str, script: &str) -> String {
    format!("service={}\n{POD}\n{script}", quote(manifest))
}

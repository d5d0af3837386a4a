//! Reads what the nodes of a kubeadm cluster tell of themselves. It has no effects.

mod add_ons;
mod files;
pub mod health;
mod manifests;
pub mod releases;
mod survey;

pub use add_ons::AddOns;
pub use files::NodeFiles;
pub use manifests::twins_among;
pub use survey::ControlPlane;

use crate::model::Version;

/// From an image's tag or a program's own word, such as `v1.33.4-eks.1`.
fn release_in(text: &str) -> Option<Version> {
    let tag = text.split('@').next()?.rsplit(':').next()?;
    tag.split(['-', '+', '_']).next()?.parse().ok()
}

#[cfg(any(test, fuzzing))]
fn reply(parts: &[impl AsRef<[u8]>]) -> crate::ssh::Reply {
    crate::ssh::Reply {
        succeeded: true,
        parts: parts.iter().map(|it| it.as_ref().to_vec()).collect(),
        uptime: (0, tokio::time::Instant::now()),
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let reply = reply(&Vec::from_iter(bytes.split(|byte| *byte == 0)));
    let _ = (
        ControlPlane::read(&reply),
        AddOns::read(&reply),
        NodeFiles::read(&reply),
    );
    let _ = (health::read(&reply), twins_among(&reply));
}

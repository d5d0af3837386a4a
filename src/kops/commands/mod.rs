//! The kops command line, from 1.11 on, in typed terms. Terraform stands beside it, as kops' way
//! to apply a change.

mod call;
mod dump;
mod error;
mod program;
mod roll;
mod spec;
pub mod terraform;
#[cfg(test)]
mod tests;
mod validation;

pub use call::{Call, Extent, Roll, Target};
pub use dump::Instance;
pub use error::KopsError;
pub use program::{Kops, Releases, etcd_in_preview};
pub use roll::{Stage, outdated_groups};
pub use spec::{EtcdSpec, Group, Role, Setting, Spec, SpecEdit};

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let _ = (dump::parse(&text, "lab.k8s.local"), Group::parse_all(&text));
    let _ = (Spec::parse(&text), Spec::in_yaml(&text));
    let _ = (outdated_groups(&text), program::release_in(&text));
    let _ = (program::assets_in(&text), etcd_in_preview(&text));
    error::complaint(&text);
    terraform::control_plane_targets(&text, &["nodes".to_owned()]);
    let mut plan = terraform::Plan::default();
    for line in text.lines() {
        Stage::of(line);
        plan.read(line);
    }
    plan.harm(None);
    plan.harm(Some(&text));
    validation::objections(&crate::process::Answer {
        code: Some(0),
        stderr: text.clone(),
        stdout: text,
    });
}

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
pub use program::{Kops, Releases};
pub use roll::{Stage, outdated_groups};
pub use spec::{EtcdSpec, Group, Role, Setting, Spec, SpecEdit};

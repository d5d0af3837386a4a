//! What each release of etcd-manager can do, and what each release of kops chooses.
//!
//! The tables come from the source of both projects. `None` means that they do not say, and must
//! never be read as a yes.

mod assets;
mod image;
mod kops;
#[cfg(test)]
mod tests;

pub use assets::Assets;
pub use image::{Image, Restores};
pub use kops::{
    default_etcd, default_provider, etcd_that_runs, forces_tls, is_untabled, mounts_etcdutl,
    oldest_kubernetes,
};

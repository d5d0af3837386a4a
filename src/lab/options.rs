//! What kind of lab to make.

use std::path::PathBuf;

use super::{LabError, OLD_RELEASE};

/// Hosts are named `a` to `z`, and then `aa` to `az`.
const MOST_HOSTS: usize = 52;
const MOST_CLUSTERS: usize = 8;
/// A cluster's directory lies beside these in each host's.
const TAKEN_NAMES: [&str; 3] = ["home", "boot", "login"];

#[derive(Debug, Clone)]
pub(crate) struct LabOptions {
    /// Must be new or empty. Without one, the lab gets a temporary directory.
    pub dir: Option<PathBuf>,
    pub hosts: usize,
    /// More hosts, with all that a member needs, and no member.
    pub spares: usize,
    /// The etcd clusters. Each has a member on every host.
    pub clusters: Vec<String>,
    pub release: String,
    /// The lab is taken down when this process ends, however it ends.
    pub owner: Option<u32>,
}

impl LabOptions {
    /// Three hosts on the old release, in a temporary directory, owned by this process.
    pub(crate) fn temporary() -> Self {
        Self {
            dir: None,
            hosts: 3,
            spares: 0,
            clusters: vec!["main".to_owned()],
            release: OLD_RELEASE.to_owned(),
            owner: Some(std::process::id()),
        }
    }

    pub(super) fn check(&self) -> Result<(), LabError> {
        check_count("hosts", self.hosts, MOST_HOSTS)?;
        check_count(
            "hosts and spares",
            self.hosts.saturating_add(self.spares),
            MOST_HOSTS,
        )?;
        check_count("etcd clusters", self.clusters.len(), MOST_CLUSTERS)?;
        for (index, name) in self.clusters.iter().enumerate() {
            let well_formed = name.starts_with(|c: char| c.is_ascii_lowercase())
                && name
                    .chars()
                    .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
            let taken =
                TAKEN_NAMES.contains(&name.as_str()) || self.clusters[..index].contains(name);
            if !well_formed || taken {
                return Err(LabError::BadClusterName(name.clone()));
            }
        }
        Ok(())
    }
}

fn check_count(what: &'static str, asked: usize, most: usize) -> Result<(), LabError> {
    if (1..=most).contains(&asked) {
        Ok(())
    } else {
        Err(LabError::BadCount { what, most, asked })
    }
}

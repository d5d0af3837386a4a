//! Who runs etcd on a kops control plane.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Spelled as in a cluster spec, where kops refuses the lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provider {
    /// protokube writes a static pod that runs etcd itself.
    Legacy,
    /// etcd is a child of etcd-manager.
    Manager,
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Legacy => "Legacy",
            Self::Manager => "Manager",
        })
    }
}

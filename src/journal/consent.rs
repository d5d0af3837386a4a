//! What the operator has agreed to.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::text::joined;
use crate::model::{EtcdName, Minor};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    pub kind: ConsentKind,
    /// What it covers: a step's path, or for a computed point of no return the minor release and
    /// the etcd clusters, as in `3.5 main events`.
    pub subject: String,
    pub what: String,
    pub operator: String,
    /// The flag that gave it, or `terminal`.
    pub through: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConsentKind {
    Confirm,
    Irreversible,
    PointOfNoReturn,
    Outage,
    /// Going on although most hosts could not be locked.
    Minority,
    /// Giving up data that only one member holds, or that a recovery's restore will lose.
    DataLoss,
    /// Applying a Terraform plan that takes away what the masters may depend on. `--yes` does not give it.
    Destruction,
}

impl ConsentKind {
    /// What a person types to give it. No stray key gives the cluster's name, which guards all that cannot be taken back.
    pub fn word_to_type(self, cluster: &str) -> &str {
        if self == Self::Confirm {
            "yes"
        } else {
            cluster
        }
    }

    /// Whether it can be the operator's word that a restore may give up the writes so far.
    pub fn covers_writes(self) -> bool {
        matches!(
            self,
            Self::Confirm | Self::Irreversible | Self::Outage | Self::DataLoss
        )
    }
}

/// The subject of a computed point of no return. The journal has it as `3.5 main events`.
pub struct NoReturn {
    pub series: Minor,
    pub clusters: Vec<EtcdName>,
}

impl fmt::Display for NoReturn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.series, joined(&self.clusters, " "))
    }
}

impl Consent {
    /// This is the one reader of that stored form.
    pub fn no_return(&self) -> Option<NoReturn> {
        let mut words = self
            .subject
            .split(' ')
            .filter(|_| self.kind == ConsentKind::PointOfNoReturn);
        Some(NoReturn {
            series: Minor::try_from(words.next()?.to_owned()).ok()?,
            clusters: words.map(EtcdName::new).collect(),
        })
    }
}

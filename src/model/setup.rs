//! How a member is set up under kops, as a display needs it. Nothing is ever decided from it.

use serde::{Deserialize, Serialize};

use super::Provider;

/// Empty text marks what is not known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub instance: String,
    /// It is from the end of its master's instance until the next one has its manifest.
    pub replacing: bool,
    pub on_host: Option<OnHost>,
    /// Why `on_host` was not read.
    pub problem: String,
    pub wanted: String,
    /// Whether the backup store wants that. Otherwise it is what was last applied.
    pub wanted_by_store: bool,
    /// Why the store was not read, where it counts.
    pub store_problem: String,
    /// The one that etcd-manager takes next.
    pub restore: Option<QueuedRestore>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OnHost {
    pub provider: Provider,
    /// etcd-manager's, and so empty under Legacy.
    pub image: String,
    /// It is empty if there is no process.
    pub running: String,
    /// It is `None` if its volume was not found.
    pub state: Option<StateFile>,
    pub state_version: String,
    pub quarantined: bool,
}

/// A version, or a word in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown<'a> {
    pub words: &'a str,
    /// Whether it is a version, and not the wanted one.
    pub differs: bool,
}

impl Setup {
    pub fn running(&self) -> Shown<'_> {
        match self.on_host.as_ref().map(|it| &*it.running) {
            None => Shown::word("?"),
            Some("") => Shown::word("none"),
            Some(version) => self.beside_wanted(version),
        }
    }

    pub fn state(&self) -> Shown<'_> {
        match self.on_host.as_ref().map(|it| (it.state, it)) {
            None | Some((None, _)) => Shown::word("?"),
            Some((Some(StateFile::Absent), _)) => Shown::word("none"),
            Some((Some(StateFile::Empty), _)) => Shown::word("empty"),
            Some((Some(StateFile::Damaged), _)) => Shown::word("damaged"),
            Some((Some(StateFile::Present), it)) => self.beside_wanted(&it.state_version),
        }
    }

    pub fn wanted(&self) -> Shown<'_> {
        Shown::word(match &*self.wanted {
            "" => "?",
            version => version,
        })
    }

    pub fn is_quarantined(&self) -> bool {
        self.on_host.as_ref().is_some_and(|it| it.quarantined)
    }

    fn beside_wanted<'a>(&self, version: &'a str) -> Shown<'a> {
        Shown {
            words: version,
            differs: !self.wanted.is_empty() && version != self.wanted,
        }
    }
}

impl<'a> Shown<'a> {
    fn word(words: &'a str) -> Self {
        Self {
            words,
            differs: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueuedRestore {
    pub backup: String,
    /// Its own copy of the wanted version, which overrides the store's.
    pub version: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StateFile {
    #[default]
    Absent,
    /// The leading manager has stopped the member, and it is in no cluster.
    Empty,
    Present,
    Damaged,
}

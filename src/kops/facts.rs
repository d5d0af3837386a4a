//! What kops, its backup stores and the masters' disks say of a cluster. Templates and
//! `status --json` see it as `kops`. `null` marks what was not read, and empty text what is not there.

use std::any::Any;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::text::list;
use crate::model::{
    EtcdName, HostName, PlatformFacts, Provider, QueuedRestore, StateFile, Version,
};

#[derive(Clone, Debug, Serialize)]
pub struct KopsFacts {
    /// As last applied, which is not yet what runs.
    pub kubernetes: Version,
    pub networking: String,
    /// Whether the spec has an edit to Kubernetes or etcd that has not been applied.
    pub unapplied: bool,
    /// The masters that have yet to be replaced.
    pub outdated: Option<Vec<HostName>>,
    /// Likewise the other instance groups, bastions too.
    pub outdated_groups: Option<Vec<String>>,
    /// The masters' private addresses.
    pub addresses: Option<Vec<String>>,
    /// The host whose etcd-manager leads. It reads the wanted version only when it starts.
    pub leading_manager: Option<HostName>,
    /// What all members have in common; empty while they differ.
    pub provider: String,
    pub running: String,
    /// Whether every member is healthy on what was last applied, and otherwise why not.
    pub settled: bool,
    pub unsettled: String,
    pub etcd: IndexMap<EtcdName, KopsEtcd>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KopsEtcd {
    /// These four are as last applied. `image` is empty unless the spec names one.
    pub provider: Provider,
    pub version: String,
    pub image: String,
    pub tls: bool,
    /// The version that the spec as written names.
    pub pinned: String,
    pub store: Option<StoreFacts>,
    /// Why `store` was not read.
    pub store_problem: String,
    pub members: Vec<KopsMember>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StoreFacts {
    pub url: String,
    /// The version that etcd-manager works towards.
    pub wanted: String,
    /// Whether `etcd-cluster-created` is there, without which it founds an empty cluster.
    pub created: bool,
    /// Oldest first, which is the one that counts.
    pub restores: Vec<QueuedRestore>,
    pub latest_backup: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct KopsMember {
    pub host: HostName,
    pub instance: String,
    pub installed: Option<Installation>,
    /// Why `installed` was not read.
    pub problem: String,
}

/// One member, as its host shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub provider: Provider,
    /// etcd-manager's, or under Legacy etcd's own.
    pub image: String,
    /// The etcd releases that its pod mounts, from kops 1.27 on, and whether `etcdutl` comes with them.
    #[serde(default)]
    pub mounted: Vec<Version>,
    #[serde(default)]
    pub etcdutl: Option<bool>,
    /// What it starts as: the version in `state`, or under Legacy the image's tag.
    pub version: String,
    /// The version of its process.
    pub running: String,
    pub tls: bool,
    /// Whether Kubernetes' data is in its v2 store.
    pub v2: bool,
    /// Whether `member: stop` has moved its manifest aside.
    pub stopped: bool,
    pub volume: Option<Volume>,
    /// The release of the API server on its host.
    pub kubernetes: Option<Version>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    pub path: String,
    pub state: StateFile,
    /// These three are from `state`. Only the token says which directory under `data/` is live.
    pub state_version: String,
    pub token: String,
    pub quarantined: bool,
    /// Where Legacy keeps this cluster's data, and whether there is any.
    pub legacy_dir: String,
    pub legacy_data: bool,
    /// The directories under `data/` and `data-trashcan/`.
    pub data: Vec<String>,
    pub trashcan: Vec<String>,
    /// The live token's own certificates.
    pub certificates: Vec<String>,
}

/// This is for checking templates before there are any facts.
impl KopsFacts {
    pub const FIELDS: [&str; 11] = [
        "leading_manager",
        "kubernetes",
        "networking",
        "unapplied",
        "outdated",
        "outdated_groups",
        "addresses",
        "provider",
        "running",
        "settled",
        "unsettled",
    ];
    pub const ETCD_FIELDS: [&str; 6] = [
        "provider",
        "version",
        "image",
        "tls",
        "pinned",
        "store_problem",
    ];
    pub const STORE_FIELDS: [&str; 5] = ["url", "wanted", "created", "restores", "latest_backup"];
    pub const MEMBER_FIELDS: [&str; 3] = ["host", "instance", "problem"];
    pub const INSTALLED_FIELDS: [&str; 10] = [
        "provider",
        "image",
        "mounted",
        "etcdutl",
        "version",
        "running",
        "tls",
        "v2",
        "stopped",
        "kubernetes",
    ];
    pub const VOLUME_FIELDS: [&str; 10] = [
        "path",
        "state",
        "state_version",
        "token",
        "quarantined",
        "legacy_dir",
        "legacy_data",
        "data",
        "trashcan",
        "certificates",
    ];

    pub fn members(&self) -> impl Iterator<Item = (&EtcdName, &KopsMember)> {
        let each = self.etcd.iter();
        each.flat_map(|(name, etcd)| etcd.members.iter().map(move |member| (name, member)))
    }
}

impl Volume {
    /// What etcd-manager has left on it.
    pub fn traces_of_manager(&self) -> Vec<&'static str> {
        let traces = [
            ("state", self.state != StateFile::Absent),
            ("data/", !self.data.is_empty()),
            ("data-trashcan/", !self.trashcan.is_empty()),
        ];
        traces
            .into_iter()
            .filter_map(|(name, is_there)| is_there.then_some(name))
            .collect()
    }
}

impl KopsFacts {
    /// It returns `None` for the facts of another platform.
    pub fn among(facts: &Option<Arc<dyn PlatformFacts>>) -> Option<&Self> {
        (facts.as_deref()? as &dyn Any).downcast_ref()
    }
}

impl PlatformFacts for KopsFacts {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn summary(&self) -> String {
        let clusters = self.etcd.iter().map(|(name, etcd)| {
            let instances = list(etcd.members.iter().map(|member| &member.instance));
            format!(
                "{name} {} under {} on {instances}",
                etcd.version, etcd.provider
            )
        });
        let edit = if self.unapplied {
            " with an unapplied edit"
        } else {
            ""
        };
        format!("Kubernetes {}{edit}, {}", self.kubernetes, list(clusters))
    }
}

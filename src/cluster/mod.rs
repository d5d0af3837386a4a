//! The cluster file: where things are, with no procedure. See `docs/cluster-file.md`.

mod endpoint;
mod kops;
mod parse;
mod supervisor;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

pub use crate::model::Api;
use crate::model::text::list;
pub use endpoint::{Endpoint, dialable, split_url};
pub use kops::{HostKeys, KopsSettings, SpecTemplate, Terraform};
pub use supervisor::{KubeadmSettings, Releases, Supervisor, SystemdSettings};

use crate::model::{EtcdName, HostName, MemberOp};
use crate::syntax::{Fact, Template};

pub const CONTROL_PLANE: &str = "control-plane";
pub const SPARE: &str = "spare";
pub const EVERY_HOST: &str = "all";

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    pub ssh: SshSettings,
    pub hosts: IndexMap<HostName, Host>,
    pub etcd: IndexMap<EtcdName, EtcdCluster>,
    /// With it, `hosts` and `etcd` are empty until the platform has found them.
    pub kops: Option<KopsSettings>,
    /// With it, an empty `etcd` is filled in from the hosts.
    pub supervisor: Option<Supervisor>,
}

#[derive(Clone, Debug, Default)]
pub struct SshSettings {
    pub config: Option<PathBuf>,
    pub user: Option<String>,
    pub jump: Vec<String>,
    pub sudo: bool,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub name: HostName,
    /// An ssh destination.
    pub address: String,
    pub groups: Vec<String>,
    pub vars: IndexMap<String, serde_json::Value>,
    /// Where jobs and the lock live, if not in the usual place.
    pub state_dir: Option<String>,
}

#[derive(Debug)]
pub struct EtcdCluster {
    pub members: IndexMap<HostName, Member>,
    /// The member that each spare host would have, or why the cluster file does not tell that.
    pub spares: IndexMap<HostName, Result<Member, String>>,
    pub commands: HashMap<MemberOp, Template>,
    /// The path of the staged `etcd` of `version` on a host.
    pub binary: Option<Template>,
}

/// Everything here is as seen from the member's host.
#[derive(Clone, Debug)]
pub struct Member {
    pub endpoint: Endpoint,
    /// The login, where etcd's authentication is on and the client certificate names no user.
    pub user: Option<String>,
    pub api: Api,
    pub tls: Option<Tls>,
    pub data_dir: Option<String>,
    pub log: Option<String>,
    /// Its systemd unit, or the manifest of its static pod.
    pub service: Option<String>,
    /// Shell patterns.
    pub certificates: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    pub ca: String,
    /// Certificate and key.
    pub client: Option<(String, String)>,
    pub server_name: Option<String>,
}

impl Cluster {
    /// The `platform` of the cluster file.
    pub fn platform(&self) -> &'static str {
        match (&self.kops, &self.supervisor) {
            (Some(_), _) => "kops",
            (None, Some(supervisor)) => supervisor.platform(),
            (None, None) => "commands",
        }
    }

    /// Whether an agent on the hosts decides how the members listen, and restores them by itself.
    pub fn is_managed(&self) -> bool {
        self.kops.is_some()
    }

    /// The cluster's name and store, where the file leaves its hosts to a tool that keeps them there.
    pub fn name_in_store(&self) -> Option<[&str; 2]> {
        self.kops.as_ref().map(|it| [it.name.as_str(), &it.state])
    }

    /// Two files that give the same words here describe the same cluster.
    pub fn outline(&self) -> String {
        let name = &self.name;
        match self.name_in_store() {
            Some([stored, store]) => format!("`{name}`, which is {stored} in {store}"),
            None => format!(
                "`{name}` with the hosts [{}] and the etcd clusters [{}]",
                list(BTreeSet::from_iter(self.hosts.keys())),
                list(self.etcd.keys())
            ),
        }
    }

    pub fn groups(&self) -> IndexMap<&str, Vec<HostName>> {
        let mut groups = IndexMap::from([CONTROL_PLANE, SPARE].map(|it| (it, Vec::new())));
        for host in self.hosts.values() {
            for group in host.groups.iter().map(String::as_str).chain([EVERY_HOST]) {
                groups.entry(group).or_default().push(host.name.clone());
            }
        }
        groups
    }

    pub fn control_plane(&self) -> Vec<HostName> {
        self.groups().swap_remove(CONTROL_PLANE).unwrap_or_default()
    }

    pub fn has_member(&self, host: &HostName) -> bool {
        self.etcd
            .values()
            .any(|etcd| etcd.members.contains_key(host))
    }
}

impl Member {
    pub fn client_url(&self) -> String {
        self.endpoint.url(self.tls.is_some())
    }
}

impl EtcdCluster {
    /// The member that `host` has, or would have as a spare.
    pub fn member_on(&self, host: &HostName) -> Option<&Member> {
        let spare = || self.spares.get(host)?.as_ref().ok();
        self.members.get(host).or_else(spare)
    }
}

impl Host {
    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|it| it == group)
    }

    pub fn is_spare(&self) -> bool {
        self.is_in(SPARE) && !self.is_in(CONTROL_PLANE)
    }

    /// This is where jobs and the lock live. It may be relative to the login's home.
    pub fn state_dir(&self, sudo: bool) -> &str {
        let usual = if sudo {
            "/var/lib/rollwright"
        } else {
            ".rollwright"
        };
        let given = self.state_dir.as_deref().unwrap_or(usual);
        given.strip_prefix("~/").unwrap_or(given)
    }

    pub fn fact(&self) -> Fact {
        Fact::record([
            ("name", Fact::data(&self.name)),
            ("address", Fact::data(&self.address)),
            ("groups", Fact::data(&self.groups)),
            (
                "vars",
                Fact::named(
                    self.vars
                        .iter()
                        .map(|(name, value)| (name, Fact::data(value))),
                ),
            ),
        ])
    }
}

pub fn directory_of(file: &Path) -> PathBuf {
    let absolute = std::path::absolute(file).unwrap_or_default();
    absolute.parent().unwrap_or(&absolute).to_owned()
}

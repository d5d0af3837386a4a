//! The `kops` platform. A host is a master's instance group, which one instance after another
//! fills; everything else is asked of kops, or read on the host.

pub mod change;
mod facts;
mod host_keys;
mod installation;
mod inventory;
mod layout;
mod members;
mod recent;
mod store_lock;
mod transition;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;

pub use inventory::Inventory;
pub use transition::{Rolled, Transition};

use super::commands::{Kops, KopsError, Releases, Spec, outdated_groups};
use super::manager::Store;
use crate::cluster::{CONTROL_PLANE, Cluster, EtcdCluster, Host, KopsSettings};
use crate::model::{EtcdName, HostName};
use crate::platform::Platform;
use layout::Layout;
use recent::Recent;

/// How long kops' word on the spec is taken, unless we have changed something ourselves.
const CACHE_LIFETIME: Duration = Duration::from_secs(10);

pub struct KopsPlatform {
    pub settings: KopsSettings,
    pub releases: Arc<Releases>,
    pub inventory: Arc<Inventory>,
    clusters: IndexMap<EtcdName, Managed>,
    specs: Recent<Arc<Specs>>,
}

/// One etcd cluster.
struct Managed {
    layout: Layout,
    /// Each host with its member's name, such as `etcd-events-a`.
    members: IndexMap<HostName, String>,
    store: Result<Store, String>,
}

pub struct Specs {
    pub written: Spec,
    pub applied: Spec,
    /// The instance groups that kops would roll.
    pub outdated: Result<Vec<String>, KopsError>,
}

impl KopsPlatform {
    /// It returns `None` for another platform.
    pub fn of(platform: &dyn Platform) -> Option<&Self> {
        (platform as &dyn Any).downcast_ref()
    }

    /// Fills in `cluster`'s hosts and etcd clusters. It needs neither the API nor any instance.
    pub async fn discover(
        settings: KopsSettings,
        cluster: &mut Cluster,
    ) -> Result<Self, KopsError> {
        let releases = Arc::new(Releases::find(&settings).await?);
        let spec = releases.read(Kops::spec).await?;
        let unusable = |reason: String| KopsError::Unreadable {
            command: "get cluster",
            reason,
        };
        let mut clusters = IndexMap::new();
        for etcd in &spec.etcd {
            let name = &etcd.name;
            if !is_word(name.as_str()) {
                return Err(unusable(format!(
                    "`{name}` cannot be the name of an etcd cluster"
                )));
            }
            let layout = Layout::of(name.as_str());
            let mut members = IndexMap::new();
            for (member, group) in &etcd.members {
                if !is_word(group)
                    || members
                        .insert(HostName::new(group), layout.member_name(member))
                        .is_some()
                {
                    return Err(unusable(format!(
                        "`{group}` cannot hold the member `{member}` of {name}"
                    )));
                }
            }
            members.sort_keys();
            let store = match &etcd.backup_store {
                Some(url) => Store::open(url).map_err(|error| error.to_string()),
                None => Err("the spec names no backup store".to_owned()),
            };
            let declared = members.keys().map(|host| (host.clone(), layout.member()));
            let commands = Default::default();
            cluster.etcd.insert(
                name.clone(),
                EtcdCluster {
                    members: declared.collect(),
                    spares: Default::default(),
                    commands,
                    binary: None,
                },
            );
            clusters.insert(
                name.clone(),
                Managed {
                    layout,
                    members,
                    store,
                },
            );
        }
        let mut each = clusters
            .values()
            .map(|etcd| Vec::from_iter(etcd.members.keys()));
        let hosts = each.next().unwrap_or_default();
        if each.any(|others| others != hosts) {
            return Err(unusable(
                "its etcd clusters are not all on the same instance groups".to_owned(),
            ));
        }
        let host = |name: &HostName| Host {
            name: name.clone(),
            address: name.to_string(),
            groups: vec![CONTROL_PLANE.to_owned()],
            vars: IndexMap::new(),
            state_dir: None,
        };
        cluster.hosts = hosts
            .into_iter()
            .map(|name| (name.clone(), host(name)))
            .collect();
        Ok(Self {
            inventory: Arc::new(Inventory::new(
                &settings,
                &cluster.ssh,
                spec.region.clone(),
                releases.clone(),
            )),
            settings,
            releases,
            clusters,
            specs: Recent::default(),
        })
    }

    pub async fn specs(&self) -> Result<Arc<Specs>, KopsError> {
        let read = async {
            let preview = async |kops: &Kops| outdated_groups(&kops.preview_roll().await?);
            let (written, applied, outdated, _) = tokio::join!(
                self.releases.read(Kops::spec),
                self.releases.read(Kops::applied_spec),
                self.releases.read(preview),
                join_all(self.releases.all().map(Kops::learn_assets)),
            );
            Ok(Arc::new(Specs {
                written: written?,
                applied: applied?,
                outdated,
            }))
        };
        self.specs.get(CACHE_LIFETIME, read).await
    }

    /// Those behind the latest facts.
    pub fn last_specs(&self) -> Option<Arc<Specs>> {
        self.specs.last(Arc::clone)
    }

    /// This comes before a decision, and after a change.
    pub fn forget(&self) {
        self.specs.forget();
        self.inventory.forget();
    }

    pub fn store(&self, etcd: &EtcdName) -> Result<&Store, String> {
        let managed = self
            .clusters
            .get(etcd)
            .ok_or(format!("kops has no etcd cluster `{etcd}`"))?;
        managed.store.as_ref().map_err(String::clone)
    }

    /// The host of the leading etcd-manager, which is the one whose name sorts first. It reads the
    /// wanted version only when it starts, so replacing it is what sets a change off.
    pub fn leading_manager(&self) -> Option<&HostName> {
        let members = &self.clusters.first()?.1.members;
        members
            .iter()
            .min_by_key(|(_, name)| *name)
            .map(|(host, _)| host)
    }
}

fn is_word(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    host_keys::keys_in(&String::from_utf8_lossy(bytes), "i-1");
    let parts: Vec<_> = bytes.split(|byte| *byte == 0).map(Vec::from).collect();
    let layout = Layout::of("main");
    let _ = installation::read(&layout, &["a"], &parts).map(|it| it.member(&layout.member()));
}

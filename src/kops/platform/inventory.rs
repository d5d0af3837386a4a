//! Which instance fills each group now, and how it is reached.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::host_keys::KeyFile;
use super::recent::Recent;
use crate::cluster::{KopsSettings, SshSettings};
use crate::hosts::HostResolver;
use crate::kops::commands::{Instance, KopsError, Releases};
use crate::model::HostName;
use crate::ports::{Machine, SshError};

/// How old a list may be at rest. While a host is missing it is less; see [`Inventory::latest`].
const IDLE_REFRESH_INTERVAL: Duration = Duration::from_secs(60);

pub struct Inventory {
    cluster: String,
    releases: Arc<Releases>,
    is_behind_bastion: bool,
    host_keys: KeyFile,
    instances: Recent<Arc<[Instance]>>,
}

impl Inventory {
    pub(super) fn new(
        settings: &KopsSettings,
        ssh: &SshSettings,
        region: Option<String>,
        releases: Arc<Releases>,
    ) -> Self {
        Self {
            cluster: settings.name.clone(),
            releases,
            is_behind_bastion: !ssh.jump.is_empty(),
            host_keys: KeyFile::new(settings, region),
            instances: Recent::default(),
        }
    }

    pub async fn instances(&self) -> Result<Arc<[Instance]>, KopsError> {
        self.no_older_than(IDLE_REFRESH_INTERVAL).await
    }

    /// This is for a wait. A dump makes dozens of calls to AWS, so they thin out while nothing happens.
    pub async fn latest(&self) -> Result<Arc<[Instance]>, KopsError> {
        let age = self.instances.unchanged_for() / 10;
        self.no_older_than(age.clamp(Duration::from_secs(1), IDLE_REFRESH_INTERVAL / 2))
            .await
    }

    async fn no_older_than(&self, age: Duration) -> Result<Arc<[Instance]>, KopsError> {
        let read = async {
            let instances = self
                .releases
                .read(|kops| kops.instances(&self.cluster))
                .await?;
            Ok(instances.into())
        };
        self.instances.get(age, read).await
    }

    pub(super) fn forget(&self) {
        self.instances.forget();
    }

    /// The one instance that is the master `host`.
    pub fn master<'i>(instances: &'i [Instance], host: &HostName) -> Result<&'i Instance, String> {
        let own = instances
            .iter()
            .filter(|it| it.running && it.group == host.as_str());
        match own.collect::<Vec<_>>()[..] {
            [instance] => Ok(instance),
            [] => Err("its instance group has no running instance".to_owned()),
            _ => Err(
                "its instance group has several instances, and only one can have the volumes"
                    .to_owned(),
            ),
        }
    }

    async fn machine(&self, host: &HostName, again: bool) -> Result<Machine, SshError> {
        let instances = match again {
            true => self.latest().await,
            false => self.instances().await,
        };
        let instances = instances.map_err(|error| SshError::Unreachable(error.to_string()))?;
        let instance = Self::master(&instances, host).map_err(SshError::Unreachable)?;
        let public = instance
            .public_address
            .clone()
            .filter(|_| !self.is_behind_bastion);
        let address = public.or(instance.private_address.clone());
        let address = address
            .ok_or_else(|| SshError::Unreachable(format!("{} has no address yet", instance.id)))?;
        self.host_keys.machine(&instance.id, address).await
    }

    /// Why the keys of new masters could not be read from their console output.
    pub async fn unreadable_console(&self) -> Option<String> {
        let instances = self.instances().await.ok()?;
        let any = instances.iter().find(|it| it.running)?;
        self.host_keys.unreadable_console(&any.id).await
    }
}

impl HostResolver for Inventory {
    fn find<'a>(
        &'a self,
        host: &'a HostName,
        again: bool,
    ) -> BoxFuture<'a, Result<Machine, SshError>> {
        self.machine(host, again).boxed()
    }

    fn has_left(&self, instance: &str) -> bool {
        let is_gone = |all: &Arc<[Instance]>| !all.iter().any(|it| it.running && it.id == instance);
        self.instances.last(is_gone) == Some(true)
    }
}

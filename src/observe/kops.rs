//! Adds what only kops and the masters' disks can tell to a picture.

use std::sync::Arc;

use super::Observer;
use crate::model::{EtcdName, HostName, Installation, KopsFacts, Picture};
use crate::platform::Deployment;

impl Observer {
    pub fn deployment(&self) -> Option<&Deployment> {
        self.platform.deployment()
    }

    /// As the member's host shows it now.
    pub async fn installation(
        &self,
        etcd: &EtcdName,
        host: &HostName,
    ) -> Result<Installation, String> {
        let deployment = self.deployment().ok_or("the platform is not kops")?;
        deployment.installation(&self.fleet, etcd, host).await
    }

    /// `None` on another platform.
    pub async fn kops_facts(&self, picture: &Picture) -> Option<Result<KopsFacts, String>> {
        let facts = self.deployment()?.facts(&self.fleet, picture).await;
        Some(facts.map_err(|error| self.masker.mask(&error.to_string())))
    }

    /// Where kops does not answer, its facts stay unread.
    pub async fn complete(&self, mut picture: Picture) -> Picture {
        if picture.kops.is_none()
            && let Some(facts) = self.kops_facts(&picture).await
        {
            let facts = facts.inspect_err(|why| tracing::warn!(why, "kops does not answer"));
            picture.kops = facts.ok().map(Arc::new);
        }
        picture
    }
}

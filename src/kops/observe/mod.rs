//! Adds what only kops and the masters' disks can tell to what the members answer.

mod boot;
mod examination;
mod fault;
mod histories;
pub mod managed;
mod setup;
mod setups;

use std::sync::Arc;

use async_trait::async_trait;

pub use examination::KopsExamination;
pub use fault::KopsFault;
pub use histories::History;
pub use setups::Setups;

use super::KopsPlugin;
use super::facts::{Installation, KopsFacts};
use super::platform::KopsPlatform;
use crate::model::{ClusterState, EtcdName, HostName, PlatformFacts};
use crate::observe::{Observer, ObserverHooks, PlatformExamination, SampleSource};

#[async_trait(?Send)]
impl ObserverHooks for KopsPlugin {
    async fn facts(
        &self,
        observer: &Observer,
        cluster_state: &ClusterState,
    ) -> Option<Result<Arc<dyn PlatformFacts>, String>> {
        let facts = observer.kops_facts(cluster_state).await?;
        Some(facts.map(|facts| Arc::new(facts) as Arc<dyn PlatformFacts>))
    }

    async fn examine(
        &self,
        observer: &Observer,
        cluster_state: &ClusterState,
    ) -> Option<Result<Box<dyn PlatformExamination>, String>> {
        let examination = KopsExamination::make(observer, cluster_state).await?;
        Some(examination.map(|it| Box::new(it) as Box<dyn PlatformExamination>))
    }

    fn sample_source<'a>(&self, observer: &'a Observer) -> Option<Box<dyn SampleSource + 'a>> {
        Some(Box::new(Setups::of(observer)?))
    }
}

impl Observer {
    pub(in crate::kops) fn kops_platform(&self) -> Option<&KopsPlatform> {
        KopsPlatform::of(self.platform())
    }

    /// Reads the member's installation as its host shows it now.
    pub(in crate::kops) async fn installation(
        &self,
        etcd: &EtcdName,
        host: &HostName,
    ) -> Result<Installation, String> {
        let platform = self.kops_platform().ok_or("the platform is not kops")?;
        platform.installation(self.pool(), etcd, host).await
    }

    /// It returns `None` on another platform.
    pub(in crate::kops) async fn kops_facts(
        &self,
        cluster_state: &ClusterState,
    ) -> Option<Result<KopsFacts, String>> {
        let facts = self
            .kops_platform()?
            .facts(self.pool(), cluster_state)
            .await;
        Some(facts.map_err(|error| self.masker().mask(&error.to_string())))
    }
}

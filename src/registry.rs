//! The platforms that bring steps, facts and checks of their own. This is the only place where
//! generic code learns of them, and each folder sees them through a trait of its own.

use crate::platform::supervised::Systemd;
use std::sync::Arc;

use crate::cluster::{Cluster, Supervisor};
use crate::engine::StepRunner;
use crate::kops::KopsPlugin;
use crate::kops::platform::KopsPlatform;
use crate::kubeadm::{KubeadmPlugin, StaticPods};
use crate::observe::ObserverHooks;
use crate::platform::supervised::ServiceManager;
use crate::platform::{self, OpenError, Platform};
use crate::preflight::PlatformChecks;
use crate::runbook::StepSyntax;

trait Plugin: StepSyntax + StepRunner + ObserverHooks + PlatformChecks {}

impl<T: StepSyntax + StepRunner + ObserverHooks + PlatformChecks> Plugin for T {}

const PLUGINS: [&dyn Plugin; 2] = [&KopsPlugin, &KubeadmPlugin];

fn named(name: &str) -> Option<&'static dyn Plugin> {
    PLUGINS.into_iter().find(|it| it.key() == name)
}

pub fn step_syntaxes() -> impl Iterator<Item = &'static dyn StepSyntax> {
    PLUGINS.into_iter().map(|it| it as _)
}

pub fn step_syntax(key: &str) -> Option<&'static dyn StepSyntax> {
    Some(named(key)?)
}

pub fn step_runner(key: &str) -> Option<&'static dyn StepRunner> {
    Some(named(key)?)
}

pub fn observer_hooks(platform: &str) -> Option<&'static dyn ObserverHooks> {
    Some(named(platform)?)
}

pub fn platform_checks() -> impl Iterator<Item = &'static dyn PlatformChecks> {
    PLUGINS.into_iter().map(|it| it as _)
}

pub fn service_manager(supervisor: &Supervisor) -> Box<dyn ServiceManager> {
    match supervisor {
        Supervisor::Systemd(settings) => Box::new(Systemd(settings.clone())),
        Supervisor::Kubeadm(settings) => Box::new(StaticPods(settings.clone())),
    }
}

/// Returns the cluster's platform, and the cluster with whatever that platform has found of it.
pub async fn open(mut cluster: Cluster) -> Result<(Arc<Cluster>, Arc<dyn Platform>), OpenError> {
    let Some(settings) = cluster.kops.clone() else {
        return platform::open(cluster).await;
    };
    let found = KopsPlatform::discover(settings, &mut cluster).await;
    let found = found.map_err(|error| OpenError::Program(cluster.platform(), error.to_string()))?;
    Ok((Arc::new(cluster), Arc::new(found)))
}

pub fn api_server_rehearsal(
    platform: &str,
) -> Option<&'static dyn crate::rehearsal::ApiServerRehearsal> {
    (KubeadmPlugin.key() == platform).then_some(&KubeadmPlugin)
}

//! Asks the hosts of a kubeadm cluster about Kubernetes.

use std::time::Duration;

use futures_util::future::join_all;

use super::Observer;
use super::survey::Probed;
use crate::model::HostName;
use crate::platform::supervised::node::ControlPlane;
use crate::ssh::SshError;

const ASKING: Duration = Duration::from_secs(40);

impl Observer {
    pub async fn survey_kubernetes(&self) -> Vec<(HostName, Probed<ControlPlane>)> {
        let planes = self.fleet.voting_hosts().into_iter().map(async |host| {
            let asking = async {
                let shell = self.fleet.link(&host)?.side_shell().await?;
                shell.reply_to(ControlPlane::probe()).await
            };
            let late = SshError::Lost("the host did not answer in time".to_owned());
            let reply = tokio::time::timeout(ASKING, asking)
                .await
                .unwrap_or(Err(late));
            let plane = reply
                .map(|it| ControlPlane::read(&it))
                .map_err(|it| it.to_string());
            (host, plane)
        });
        join_all(planes).await
    }
}

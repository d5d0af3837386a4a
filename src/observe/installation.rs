//! How a member is installed, as far as that decides what may be done to it.

use std::time::Duration;

use super::MemberHandle;
use super::survey::{Launch, Probed};
use crate::platform::Distribution;
use crate::platform::supervised::Obstacle;

impl MemberHandle {
    pub fn distribution(&self, launch: Option<&Launch>) -> Option<Distribution> {
        Distribution::of(&self.declared, launch.map(Launch::running).as_ref())
    }

    pub async fn obstacles(
        &self,
        launch: Option<&Launch>,
        limit: Duration,
    ) -> Probed<Vec<Obstacle>> {
        let running = launch.map(Launch::running);
        let asking = self
            .platform
            .obstacles(&self.link, &self.etcd, running.as_ref());
        match tokio::time::timeout(limit, asking).await {
            Ok(found) => found.map_err(|error| error.to_string()),
            Err(_) => Err("the host did not answer in time".to_owned()),
        }
    }
}

//! The size at which a member's database raises NOSPACE.

use std::time::Duration;

use super::EtcdClient;
use crate::model::Api;

const METRICS_TIMEOUT: Duration = Duration::from_secs(2);

impl EtcdClient {
    /// From its metrics, which tell it whether a flag, a variable, a file or the default set it.
    pub async fn quota(&self) -> Option<u64> {
        if self.api() == Api::V2 {
            return None;
        }
        let mut http = None;
        let metrics = tokio::time::timeout(METRICS_TIMEOUT, self.dialer.get(&mut http, "/metrics"));
        let metrics = metrics.await.ok()?.ok()?;
        let bytes: f64 = String::from_utf8_lossy(&metrics)
            .lines()
            .find_map(|line| line.strip_prefix("etcd_server_quota_backend_bytes "))?
            .parse()
            .ok()?;
        (bytes >= 1.0).then_some(bytes as u64)
    }
}

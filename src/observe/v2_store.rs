//! What a v3 member still has of etcd's v2 store. The disk is searched on the host, since a log can
//! take hundreds of megabytes, and Kubernetes' own etcd images have no `etcdutl` to ask.

use std::time::Duration;

use super::Watched;
use super::survey::Probed;
use crate::etcd::files::{BEFORE_METHOD, Refused, v2_request_in};
use crate::model::text::one_line;
use crate::model::{Minor, quote};

const SEARCHING: Duration = Duration::from_secs(60);

pub struct V2Store {
    /// It is `None` while the v2 API is off.
    pub served_keys: Option<u64>,
    pub is_enabled_by_setting: bool,
    pub disk: Option<V2Disk>,
}

/// What the member's next start would read.
pub struct V2Disk {
    /// The newest raft snapshot has keys or users.
    pub has_keys: bool,
    /// The log has requests after it that the next series would die of.
    pub has_requests: bool,
}

impl Watched {
    /// The member runs a release of `series`.
    pub async fn v2_store(&self, series: Minor, reads_disk: bool) -> Probed<V2Store> {
        let served = async { self.client().await?.keys_left_in_v2().await }.await;
        let served_keys =
            served.map_err(|error| format!("its v2 keys cannot be counted: {error}"))?;
        let setting = match served_keys {
            Some(_) => self
                .launch()
                .await?
                .settings
                .get("enable-v2")
                .map(|it| it.is_on()),
            None => None,
        };
        Ok(V2Store {
            served_keys,
            is_enabled_by_setting: setting == Some(true),
            disk: match reads_disk {
                true => Some(self.v2_disk(series).await?),
                false => None,
            },
        })
    }

    async fn v2_disk(&self, series: Minor) -> Probed<V2Disk> {
        let (refused, word) = match series < Minor(3, 6) {
            true => (Refused::OfClients, "clients"),
            false => (Refused::All, "all"),
        };
        let member = format!("{}/member", self.data_dir().await?);
        let log = self.launch().await.ok().and_then(|it| it.wal_dir());
        let script = format!(
            "set -- {} {} {BEFORE_METHOD} {word}\n{}",
            quote(&format!("{member}/snap")),
            quote(&log.unwrap_or(format!("{member}/wal"))),
            include_str!("v2_store.sh")
        );
        let asking = async { self.link.patient_shell(SEARCHING).await?.ask(script).await };
        let reply = tokio::time::timeout(SEARCHING, asking).await;
        let reply = reply.or(Err("its log was not searched in time"))?;
        let reply = reply.map_err(|error| one_line(&error.to_string()))?;
        let snapshot_index = reply.text(0).parse().unwrap_or(0);
        let mut requests = reply
            .parts
            .iter()
            .skip(2)
            .filter_map(|it| v2_request_in(it, refused));
        Ok(V2Disk {
            has_keys: reply.text(1) == "keys",
            has_requests: requests.any(|index| index > snapshot_index),
        })
    }
}

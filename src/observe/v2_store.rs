//! What a v3 member still has of etcd's v2 store. The disk is searched on the host, since a log can
//! take hundreds of megabytes, and Kubernetes' own etcd images have no `etcdutl` to ask.

use std::time::Duration;

use super::MemberHandle;
use super::survey::Probed;
use crate::model::Minor;
use crate::model::text::one_line;
use crate::ports::V2Disk;

const SEARCH_TIMEOUT: Duration = Duration::from_secs(60);

pub struct V2Store {
    /// It is `None` while the v2 API is off.
    pub served_keys: Option<u64>,
    pub is_enabled_by_setting: bool,
    pub disk: Option<V2Disk>,
}

impl MemberHandle {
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
        let member = format!("{}/member", self.data_dir().await?);
        let log = self.launch().await.ok().and_then(|it| it.wal_dir());
        let (snapshots, log) = (
            format!("{member}/snap"),
            log.unwrap_or(format!("{member}/wal")),
        );
        let asking = async {
            self.link
                .patient_reader(SEARCH_TIMEOUT)
                .await?
                .v2_disk(&snapshots, &log, series)
                .await
        };
        let found = tokio::time::timeout(SEARCH_TIMEOUT, asking).await;
        found
            .or(Err("its log was not searched in time"))?
            .map_err(|error| one_line(&error.to_string()))
    }
}

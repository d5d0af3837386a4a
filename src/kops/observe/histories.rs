//! Which Kubernetes cluster each copy of main's data on the volumes belongs to. Ids, times and
//! revisions all mislead, so only the UID of `kube-system` is asked.

use std::time::Duration;

use futures_util::future::join_all;

use crate::kops::facts::{KopsEtcd, KopsMember};
use crate::kops::manager::UidScanner;
use crate::model::text::one_line;
use crate::model::{HostName, quote};
use crate::observe::Observer;

/// One data directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub host: HostName,
    /// On the volume, such as `data/TOKEN`.
    pub place: String,
    /// It is empty if it has no `kube-system`, and `None` if that could not be read.
    pub uid: Option<String>,
}

impl Observer {
    /// A host that does not answer in time has one entry, with no place.
    pub async fn histories(&self, main: &KopsEtcd, time_limit: Duration) -> Vec<History> {
        let each = main.members.iter().map(async |member| {
            let found = tokio::time::timeout(time_limit, self.histories_on(member)).await;
            found.ok().flatten().unwrap_or_else(|| {
                vec![History {
                    host: member.host.clone(),
                    place: String::new(),
                    uid: None,
                }]
            })
        });
        join_all(each).await.concat()
    }

    async fn histories_on(&self, member: &KopsMember) -> Option<Vec<History>> {
        // A volume with an empty `state` may not show whose it is. Only main's has namespaces.
        let volume = member.installed.as_ref().and_then(|it| it.volume.as_ref());
        let path = quote(volume.map_or("", |it| &it.path));
        let shell = self
            .pool()
            .link(&member.host)
            .ok()?
            .side_reader()
            .await
            .ok()?;
        let script = format!("volume={path}\n{}", include_str!("histories.sh"));
        let reply = shell.ask(script).await.ok()?.checked().ok()?;
        let history = |[place, outcome, record]: &[Vec<u8>; 3]| History {
            host: member.host.clone(),
            place: one_line(&String::from_utf8_lossy(place)),
            uid: if outcome == b"absent" {
                Some(String::new())
            } else {
                let mut scanner = UidScanner::new();
                scanner.feed(record);
                scanner.finish()
            },
        };
        Some(
            reply
                .parts
                .get(1..)?
                .as_chunks()
                .0
                .iter()
                .map(history)
                .collect(),
        )
    }
}

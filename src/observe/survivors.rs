//! What each member's disk still has, in a cluster without quorum.

use futures_util::future::join_all;

use super::survey::Probed;
use super::{MemberHandle, Observer};
use crate::etcd::files::LogEnd;
use crate::model::text::one_line;
use crate::model::{ClusterView, EtcdName, HostName};
use crate::ports::SshError;
use crate::safety::survivors::Survivor;

const CHUNK: u64 = 4 << 20;

impl Observer {
    /// Each host that can be reached, with its member's data if it has any.
    pub async fn survivors_of(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
    ) -> Vec<(HostName, Probed<Option<Survivor>>)> {
        let in_reach = view.members.iter();
        let in_reach = in_reach.filter(|it| !it.is_out_of_reach());
        let each = in_reach.map(async |member| {
            let handle = self.member(etcd, &member.host).map_err(|it| it.to_string());
            (
                member.host.clone(),
                async { handle?.survivor().await }.await,
            )
        });
        join_all(each).await
    }

    /// A host that the cluster file calls a spare, and whose member may have newer data than `all`.
    /// The file stays out of date until somebody edits it, and a member that is down cannot say so.
    pub async fn spare_with_member(&self, etcd: &EtcdName, all: &[Survivor]) -> Option<&HostName> {
        let stored = all.iter().filter_map(|it| it.directory.database.as_ref());
        let listed = Vec::from_iter(stored.flat_map(|it| &it.members).map(|it| it.name.as_str()));
        let handles = self.members.get(etcd).into_iter().flatten();
        let spares = handles.filter(|it| !it.is_present() && it.link.host.is_spare());
        let each = spares.map(async |handle| {
            let is_ahead = |own: &Survivor| {
                let cluster = |it: &Survivor| it.directory.ids.map(|ids| ids.0);
                let kin = all.iter().filter(|it| cluster(it) == cluster(own));
                kin.map(|it| it.log)
                    .max()
                    .map_or(all.is_empty(), |newest| own.log > newest)
            };
            let own = handle.survivor().await.ok().flatten();
            (listed.contains(&handle.host().as_str()) || own.is_some_and(|it| is_ahead(&it)))
                .then(|| handle.host())
        });
        join_all(each).await.into_iter().flatten().next()
    }
}

impl MemberHandle {
    async fn survivor(&self) -> Probed<Option<Survivor>> {
        let directory = self.directory().await?;
        if directory.is_blank() {
            return Ok(None);
        }
        let log = format!("{}/member/wal", self.data_dir().await?);
        let end = self.log_end(&log).await?;
        Ok(Some(Survivor {
            host: self.host().clone(),
            log: end.map(|(_, it)| it.position()),
            directory,
        }))
    }

    /// The name of the newest segment in `directory`, and where that ends.
    pub async fn log_end(&self, directory: &str) -> Probed<Option<(String, LogEnd)>> {
        let reading = async {
            let reader = self.link.side_reader().await?;
            let Some(name) = reader.last_log_segment(directory).await? else {
                return Ok::<_, SshError>(None);
            };
            let (path, mut bytes) = (format!("{directory}/{name}"), Vec::new());
            loop {
                let chunk = reader.read_range(&path, bytes.len() as u64, CHUNK).await?;
                bytes.extend_from_slice(&chunk);
                let end = LogEnd::of(&bytes, &name);
                if !end.may_go_on || (chunk.len() as u64) < CHUNK {
                    return Ok(Some((name, end)).filter(|(_, it)| it.length > 0));
                }
            }
        };
        reading.await.map_err(|error| one_line(&error.to_string()))
    }

    /// Shell text that finds the member's own binary, where the platform knows that.
    pub async fn server_finder(&self) -> Option<String> {
        self.platform.server_finder(&self.link, &self.etcd).await
    }
}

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

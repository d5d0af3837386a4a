//! Whether each member can be reached at the peer URL that etcd lists for it. A member whose URL is
//! dead looks healthy, because it dials the others itself. It cannot be sent a raft snapshot.

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::survey::Probed;
use super::{MemberHandle, Observer};
use crate::cluster::Member;
use crate::model::text::one_line;
use crate::model::{ClusterState, ClusterView, EtcdName, HostName, MemberView};
use crate::ports::{PeerUrl, SshError, TunnelFailure};

pub struct PeerProbe {
    pub etcd: EtcdName,
    pub host: HostName,
    pub urls: Vec<String>,
    pub is_reachable: Probed<bool>,
}

impl Observer {
    /// Each member that answers is tried from the next one's host. None is where that could tell
    /// nothing: in a cluster of one, and where the URLs are names that only etcd-manager resolves.
    pub async fn probe_peers(&self, cluster_state: &ClusterState) -> Vec<PeerProbe> {
        let mut probes = Vec::new();
        for (etcd, view) in cluster_state
            .etcd
            .iter()
            .filter(|_| !self.platform.manages_members())
        {
            let answers: Vec<_> = view.answers().collect();
            let roster = view
                .roster()
                .filter(|_| answers.len() > 1)
                .unwrap_or_default();
            for (&(host, status), &(from, _)) in answers.iter().zip(answers.iter().cycle().skip(1))
            {
                let Some(entry) = roster.iter().find(|entry| entry.id == status.id) else {
                    continue;
                };
                probes.push(async move {
                    let (own, from) =
                        (self.member(etcd, host).ok()?, self.member(etcd, from).ok()?);
                    let urls = entry.peer_urls.iter().filter_map(|url| PeerUrl::parse(url));
                    let answers = join_all(urls.map(|url| reaches(from, own, url))).await;
                    let best = answers
                        .into_iter()
                        .max_by_key(|it| (it.as_ref().is_ok_and(|it| *it), it.is_err()))?;
                    Some(PeerProbe {
                        etcd: etcd.clone(),
                        host: host.clone(),
                        urls: entry.peer_urls.clone(),
                        is_reachable: best.map_err(|error| error.to_string()),
                    })
                });
            }
        }
        join_all(probes).await.into_iter().flatten().collect()
    }
}

impl Observer {
    /// The peer URLs of listed voters that are on none of the hosts, and that still answer.
    pub async fn omitted_voters(&self, etcd: &EtcdName, view: &ClusterView) -> Vec<String> {
        let directories = self.directories(etcd, view).await;
        let stored = directories.values().filter_map(|it| it.database.as_ref());
        let listed = view
            .roster()
            .into_iter()
            .flatten()
            .chain(stored.flat_map(|it| &it.members));
        let answering = view.answers().map(|(_, status)| status.id);
        let ours: Vec<_> = answering
            .chain(directories.values().filter_map(|it| Some(it.ids?.1)))
            .collect();
        // A member that runs, and neither answers nor shows its disk, may be any of them.
        let is_known = |it: &&MemberView| {
            it.status().is_some()
                || it.is_down()
                || directories.get(&it.host).is_some_and(|it| it.ids.is_some())
        };
        let unknown = view.members.len() - view.members.iter().filter(is_known).count();
        // A database can still list a member of an earlier cluster, at the URL of one of ours.
        let own_urls: Vec<_> = listed
            .clone()
            .filter(|it| ours.contains(&it.id))
            .flat_map(|it| &it.peer_urls)
            .collect();
        let others = listed.filter(|it| !it.learner && !ours.contains(&it.id));
        let urls: IndexSet<_> = others
            .filter_map(|it| it.peer_urls.first())
            .filter(|url| !own_urls.contains(url))
            .collect();
        let knocks = urls.into_iter().map(async |url| {
            let from = view
                .members
                .iter()
                .find(|it| it.is_down() || it.is_running())?;
            let from = self.member(etcd, &from.host).ok()?;
            match from.knock(&PeerUrl::parse(url)?).await {
                Err(SshError::Remote(why)) => Some(format!(
                    "{} (as far as is known, since {why})",
                    one_line(url)
                )),
                answers => answers.ok()?.then(|| one_line(url)),
            }
        });
        let answering: Vec<_> = join_all(knocks).await.into_iter().flatten().collect();
        if answering.len() > unknown {
            answering
        } else {
            Vec::new()
        }
    }
}

impl MemberHandle {
    /// Whether anything answers at `url`, as this member's host sees it.
    pub async fn knock(&self, url: &PeerUrl) -> Result<bool, SshError> {
        self.dialer
            .knock(&*self.link.connection().await?, url)
            .await
    }
}

async fn reaches(from: &MemberHandle, own: &MemberHandle, url: PeerUrl) -> Result<bool, SshError> {
    // Something does answer at the client URL, but no peer can use it.
    if url.endpoint() == own.declared.endpoint {
        return Ok(false);
    }
    let connection = from.link.connection().await?;
    match from.dialer.knock(&*connection, &url).await {
        Err(_)
            if matches!(
                connection.tunnel_failure(&url.endpoint()),
                Some(TunnelFailure::NoRelay)
            ) => {}
        answers => return answers,
    }
    // sshd allows only the client port, so the member's own host must show that it listens there.
    let listener = Member {
        endpoint: url.endpoint(),
        data_dir: None,
        ..own.declared.clone()
    };
    let connection = own.link.connection().await?;
    let presence = connection.presence(own.process_query(&listener)).await?;
    Ok(presence.listener.is_some())
}

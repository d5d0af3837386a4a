//! Whether each member can be reached at the peer URL that etcd lists for it. A member whose URL is
//! dead looks healthy, because it dials the others itself. It cannot be sent a raft snapshot.

use futures_util::future::join_all;

use super::survey::Probed;
use super::{Observer, Watched};
use crate::cluster::Member;
use crate::etcd::PeerUrl;
use crate::model::{EtcdName, HostName, Picture};
use crate::platform::Presence;
use crate::ssh::SshError;

pub struct PeerProbe {
    pub etcd: EtcdName,
    pub host: HostName,
    pub urls: Vec<String>,
    pub is_reachable: Probed<bool>,
}

impl Observer {
    /// Each member that answers is tried from the next one's host. None is where that could tell
    /// nothing: in a cluster of one, and where the URLs are names that only etcd-manager resolves.
    pub async fn probe_peers(&self, picture: &Picture) -> Vec<PeerProbe> {
        let mut probes = Vec::new();
        for (etcd, view) in picture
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
        let probes: Vec<_> = join_all(probes).await.into_iter().flatten().collect();
        for link in probes.iter().flat_map(|probe| self.fleet.link(&probe.host)) {
            if let Ok(connection) = link.connection().await {
                connection.forget_refusals();
            }
        }
        probes
    }
}

async fn reaches(from: &Watched, own: &Watched, url: PeerUrl) -> Result<bool, SshError> {
    // Something does answer at the client URL, but no peer can use it.
    if (&url.host, url.port) == (&own.declared.address, own.declared.port) {
        return Ok(false);
    }
    let connection = from.link.connection().await?;
    if url.answers(&connection).await? {
        return Ok(true);
    } else if !connection.forwarding_is_prohibited() {
        return Ok(false);
    }
    // sshd allows only the client port, so the member's own host must show that it listens there.
    let listener = Member {
        address: url.host,
        port: url.port,
        data_dir: None,
        ..own.declared.clone()
    };
    let reply = own
        .link
        .connection()
        .await?
        .ask(own.platform.presence_probe(&listener))
        .await?;
    let presence = Presence::read(&reply.text(0));
    let presence =
        presence.ok_or_else(|| SshError::Remote("its sockets cannot be listed".to_owned()))?;
    Ok(presence.listener.is_some())
}

//! Whether a member's certificates fit its keys, and would do for its peers. The host's `openssl` is asked,
//! so that no key leaves the host.

use indexmap::IndexSet;

use super::launch::PROBE_TIMEOUT;
use super::{Launch, Probed, Prober};
use crate::observe::MemberHandle;
use crate::ports::KeyCheck;

impl MemberHandle {
    /// What does not fit, in words.
    pub async fn misfits(&self, launch: &Launch) -> Probed<Vec<String>> {
        let value = |name: &str| Some(launch.settings.get(name)?.value).filter(|it| !it.is_empty());
        let file = |name: &str| Some(launch.seen(&value(name)?));
        let pair = |(certificate, key)| {
            Some(KeyCheck::HasKey {
                certificate: file(certificate)?,
                key: file(key)?,
            })
        };
        let mut checks: Vec<_> = crate::etcd::KEY_PAIRS
            .into_iter()
            .filter_map(pair)
            .collect();
        // Open streams survive a peer certificate that nobody accepts, so only a restart would tell.
        if let Some((serving, ca)) = file("peer-cert-file").zip(file("peer-trusted-ca-file")) {
            checks.push(KeyCheck::IsServer {
                certificate: serving.clone(),
                ca: ca.clone(),
            });
            if value("peer-client-cert-auth").is_none_or(|on| on != "false") {
                let certificate = file("peer-client-cert-file").unwrap_or(serving.clone());
                checks.push(KeyCheck::IsClient {
                    certificate,
                    ca: ca.clone(),
                });
            }
            // With SRV discovery, peers expect the domain instead.
            let urls =
                value("initial-advertise-peer-urls").filter(|_| value("discovery-srv").is_none());
            let names = urls
                .iter()
                .flat_map(|urls| urls.split(','))
                .filter_map(name_in);
            checks.extend(names.map(|name| KeyCheck::HasName {
                certificate: serving.clone(),
                ca: ca.clone(),
                name: name.to_owned(),
            }));
        }
        let prober = Prober::open(self, tokio::time::Instant::now() + PROBE_TIMEOUT).await;
        let misfits = prober.ask(|host| host.check_keys(&checks)).await?;
        Ok(Vec::from_iter(IndexSet::<_>::from_iter(misfits)))
    }
}

/// The name that a peer that dials `url` expects in the certificate.
fn name_in(url: &str) -> Option<&str> {
    let (host, _port) = url.trim().strip_prefix("https://")?.rsplit_once(':')?;
    Some(host.trim_matches(['[', ']']))
}

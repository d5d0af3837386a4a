//! Whether a member's certificates fit its keys, and would do for its peers. The host's `openssl` is asked,
//! so that no key leaves the host.

use std::net::IpAddr;

use indexmap::IndexSet;

use super::launch::PATIENCE;
use super::{Launch, Probed, Prober};
use crate::model::quote;
use crate::model::text::one_line;
use crate::observe::Watched;

/// The settings that name a certificate and its key.
const PAIRS: [(&str, &str); 3] = [
    ("cert-file", "key-file"),
    ("peer-cert-file", "peer-key-file"),
    ("peer-client-cert-file", "peer-client-key-file"),
];

impl Watched {
    /// What does not fit, in words.
    pub async fn misfits(&self, launch: &Launch) -> Probed<Vec<String>> {
        let value = |name: &str| Some(launch.settings.get(name)?.value).filter(|it| !it.is_empty());
        let file = |name: &str| {
            let path = value(name)?;
            Some(format!("{} {}", quote(&path), quote(&launch.locate(&path))))
        };
        let mut script = include_str!("pairs.sh").to_owned();
        for (certificate, key) in PAIRS {
            if let Some((certificate, key)) = file(certificate).zip(file(key)) {
                script += &format!("has_key {certificate} {key}\n");
            }
        }
        // Open streams survive a peer certificate that nobody accepts, so only a restart would tell.
        if let Some((serving, ca)) = file("peer-cert-file").zip(file("peer-trusted-ca-file")) {
            script += &format!("is_accepted {serving} {ca} -purpose sslserver\n");
            if value("peer-client-cert-auth").is_none_or(|on| on != "false") {
                let dialling = file("peer-client-cert-file").unwrap_or(serving.clone());
                script += &format!("is_accepted {dialling} {ca} -purpose sslclient\n");
            }
            // With SRV discovery, peers expect the domain instead.
            let urls =
                value("initial-advertise-peer-urls").filter(|_| value("discovery-srv").is_none());
            for (option, name) in urls
                .iter()
                .flat_map(|urls| urls.split(','))
                .filter_map(name_in)
            {
                script += &format!("is_accepted {serving} {ca} {option} {}\n", quote(name));
            }
        }
        let prober = Prober::open(self, tokio::time::Instant::now() + PATIENCE).await;
        let reply = prober.ask(script).await?;
        let parts = 1..reply.parts.len();
        let misfits: IndexSet<_> = parts.map(|part| one_line(&reply.text(part))).collect();
        Ok(Vec::from_iter(misfits))
    }
}

/// What a peer that dials `url` expects in the certificate, with openssl's option for it.
pub(super) fn name_in(url: &str) -> Option<(&'static str, &str)> {
    let (host, _port) = url.trim().strip_prefix("https://")?.rsplit_once(':')?;
    let host = host.trim_matches(['[', ']']);
    Some(match host.parse::<IpAddr>() {
        Ok(_) => ("-verify_ip", host),
        Err(_) => ("-verify_hostname", host),
    })
}

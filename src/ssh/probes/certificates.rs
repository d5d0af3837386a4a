//! Reads a member's certificates, and has the host's `openssl` hold them against their keys.

use std::net::IpAddr;

use crate::etcd::read_certificates;
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{CertificateFile, CertificateQuery, Holding, KeyCheck, Reply, SeenPath};

pub(super) fn listing_script(queries: &[CertificateQuery]) -> String {
    let calls = queries.iter().map(|query| match query {
        CertificateQuery::Needed(file) => format!("show needed {}\n", words(file)),
        CertificateQuery::Named(path) => format!("show named {0} {0}\n", quote(path)),
        CertificateQuery::Matching(pattern) => format!("show_matches {}\n", quote(pattern)),
    });
    include_str!("certificates.sh").to_owned() + &calls.collect::<String>()
}

pub(super) fn files_in(reply: &Reply) -> Vec<CertificateFile> {
    let file = |part| {
        let [reason, path, state, pem] = [0, 1, 2, 3].map(|field| reply.text(part + field));
        CertificateFile {
            path: one_line(&path),
            holding: match state.as_str() {
                "missing" => Holding::Nothing("does not exist"),
                "unmatched" => Holding::Nothing("matches no certificate"),
                "read" => read_certificates(&pem),
                _ => Holding::Unreadable,
            },
            is_needed: reason == "needed",
        }
    };
    (1..reply.parts.len()).step_by(4).map(file).collect()
}

pub(super) fn checking_script(checks: &[KeyCheck]) -> String {
    let is_accepted = |certificate, ca, options: &str| {
        format!(
            "is_accepted {} {} {options}\n",
            words(certificate),
            words(ca)
        )
    };
    let calls = checks.iter().map(|check| match check {
        KeyCheck::HasKey { certificate, key } => {
            format!("has_key {} {}\n", words(certificate), words(key))
        }
        KeyCheck::IsServer { certificate, ca } => {
            is_accepted(certificate, ca, "-purpose sslserver")
        }
        KeyCheck::IsClient { certificate, ca } => {
            is_accepted(certificate, ca, "-purpose sslclient")
        }
        KeyCheck::HasName {
            certificate,
            ca,
            name,
        } => {
            let option = name
                .parse::<IpAddr>()
                .map_or("-verify_hostname", |_| "-verify_ip");
            is_accepted(certificate, ca, &format!("{option} {}", quote(name)))
        }
    });
    include_str!("pairs.sh").to_owned() + &calls.collect::<String>()
}

fn words(file: &SeenPath) -> String {
    format!("{} {}", quote(&file.named), quote(&file.on_host))
}

//! The dates of every certificate that a member has on disk.

use jiff::Timestamp;
use x509_parser::pem::Pem;

use super::{Launch, Probed, Prober};
use crate::cluster::Member;
use crate::etcd::fingerprint;
use crate::model::quote;
use crate::model::text::one_line;

pub struct CertificateFile {
    /// As the cluster file or the member's settings spell it.
    pub path: String,
    pub holding: Holding,
    /// Whether the member's own settings name it, so that its next start needs it.
    pub is_needed: bool,
}

pub enum Holding {
    /// Never empty.
    Certificates(Vec<Validity>),
    /// Why it is certain to hold no usable certificate.
    Nothing(&'static str),
    Unreadable,
}

#[derive(Clone)]
pub struct Validity {
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub fingerprint: String,
}

impl Holding {
    pub fn of_pem(text: &str) -> Self {
        holding("read", text)
    }
}

impl CertificateFile {
    pub fn validities(&self) -> &[Validity] {
        match &self.holding {
            Holding::Certificates(validities) => validities,
            Holding::Nothing(_) | Holding::Unreadable => &[],
        }
    }
}

pub(super) async fn read(
    prober: &Prober,
    member: &Member,
    launch: Option<&Launch>,
) -> Probed<Vec<CertificateFile>> {
    let mut script = include_str!("certificates.sh").to_owned();
    if let Some(launch) = launch {
        for path in launch.settings.certificate_files() {
            let place = quote(&launch.locate(&path));
            script += &format!("show needed {} {place}\n", quote(&path));
        }
    }
    for tls in member.tls.iter() {
        let client = tls.client.iter().map(|(certificate, _)| certificate);
        for path in client.chain([&tls.ca]).map(|path| quote(path)) {
            script += &format!("show named {path} {path}\n");
        }
    }
    for pattern in &member.certificates {
        script += &format!("show_matches {}\n", quote(pattern));
    }
    let reply = prober.ask(script).await?;
    let mut files: Vec<CertificateFile> = Vec::new();
    for part in (1..reply.parts.len()).step_by(4) {
        let [reason, path, state, pem] = [0, 1, 2, 3].map(|field| reply.text(part + field));
        let file = CertificateFile {
            path: one_line(&path),
            holding: holding(&state, &pem),
            is_needed: reason == "needed",
        };
        // A container's file may share its path with another of the host's.
        let dates = |file: &CertificateFile| {
            Vec::from_iter(file.validities().iter().map(|validity| validity.not_after))
        };
        let is_known =
            |known: &CertificateFile| known.path == file.path && dates(known) == dates(&file);
        if !files.iter().any(is_known) {
            files.push(file);
        }
    }
    Ok(files)
}

fn holding(state: &str, pem: &str) -> Holding {
    let validity = |block: Pem| {
        let certificate = block.parse_x509().ok()?;
        let dates = certificate.validity();
        // RFC 5280 spells "never" as the last second of 9999, which is beyond a `Timestamp`.
        let [not_before, not_after] = [dates.not_before, dates.not_after]
            .map(|date| Timestamp::from_second(date.timestamp()).unwrap_or(Timestamp::MAX));
        Some(Validity {
            not_before,
            not_after,
            fingerprint: fingerprint(&block.contents),
        })
    };
    match state {
        "missing" => Holding::Nothing("does not exist"),
        "unmatched" => Holding::Nothing("matches no certificate"),
        "read" if pem.is_empty() => Holding::Nothing("holds no certificate"),
        "read" => Pem::iter_from_buffer(pem.as_bytes())
            .map(|block| validity(block.ok()?))
            .collect::<Option<Vec<_>>>()
            .filter(|validities| !validities.is_empty())
            .map_or(Holding::Unreadable, Holding::Certificates),
        _ => Holding::Unreadable,
    }
}

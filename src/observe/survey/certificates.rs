//! The dates of every certificate that a member has on disk.

use super::{Launch, Probed, Prober};
use crate::cluster::Member;
use crate::ports::{CertificateFile, CertificateQuery};

pub(super) async fn read(
    prober: &Prober,
    member: &Member,
    launch: Option<&Launch>,
) -> Probed<Vec<CertificateFile>> {
    let needed = launch.into_iter().flat_map(|launch| {
        launch
            .settings
            .certificate_files()
            .map(|path| CertificateQuery::Needed(launch.seen(&path)))
    });
    let named = member.tls.iter().flat_map(|tls| {
        tls.client
            .iter()
            .map(|(certificate, _)| certificate)
            .chain([&tls.ca])
    });
    let patterns = member
        .certificates
        .iter()
        .cloned()
        .map(CertificateQuery::Matching);
    let queries: Vec<_> = needed
        .chain(named.cloned().map(CertificateQuery::Named))
        .chain(patterns)
        .collect();
    let mut files: Vec<CertificateFile> = Vec::new();
    for file in prober.ask(|host| host.certificates(&queries)).await? {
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

//! Reads the dates of the certificates in a PEM file.

use jiff::Timestamp;
use x509_parser::pem::Pem;

use super::tls::fingerprint;
use crate::ports::{Holding, Validity};

pub fn read_certificates(pem: &str) -> Holding {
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
            der: block.contents.clone(),
        })
    };
    if pem.is_empty() {
        return Holding::Nothing("holds no certificate");
    }
    Pem::iter_from_buffer(pem.as_bytes())
        .map(|block| validity(block.ok()?))
        .collect::<Option<Vec<_>>>()
        .filter(|validities| !validities.is_empty())
        .map_or(Holding::Unreadable, Holding::Certificates)
}

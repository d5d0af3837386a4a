//! A certificate authority for each etcd cluster, and its members' certificates.

use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
    KeyUsagePurpose,
};

use super::layout::Host;
use super::{LabError, files};

const VALID_DAYS: i64 = 365;

pub(super) struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    /// The key is kept in `dir`, so that a drill can issue an expired or a renewed certificate.
    pub fn create(dir: &Path, cluster: &str) -> Result<Self, LabError> {
        let Self(issuer) = Self::with_key(cluster, new_key()?)?;
        files::write(&dir.join(format!("{cluster}-ca.crt")), &issuer.pem())?;
        files::write(
            &dir.join(format!("{cluster}-ca.key")),
            &issuer.key().serialize_pem(),
        )?;
        Ok(Self(issuer))
    }

    /// Signs as the authority that `create` left in `dir` does: with its name and its key.
    pub fn open(dir: &Path, cluster: &str) -> Result<Self, LabError> {
        Self::with_key(cluster, read_key(&dir.join(format!("{cluster}-ca.key")))?)
    }

    fn with_key(cluster: &str, key: KeyPair) -> Result<Self, LabError> {
        let mut params = params(&format!("rollwright lab {cluster} CA"), Vec::new())?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages.push(KeyUsagePurpose::KeyCertSign);
        Ok(Self(CertifiedIssuer::self_signed(params, key)?))
    }

    /// For the peer key in `dir`, and right in all but its dates.
    pub fn expired_peer_certificate(&self, host: &Host, dir: &Path) -> Result<String, LabError> {
        let mut params = params(&format!("{}-peer", host.name), names_of(host))?;
        params.extended_key_usages = vec![ServerAuth, ClientAuth];
        set_validity(&mut params, -VALID_DAYS, -1);
        let key = read_key(&dir.join("peer.key"))?;
        Ok(params.signed_by(&key, &self.0)?.pem())
    }

    pub fn equip(&self, host: &Host, dir: &Path) -> Result<(), LabError> {
        files::make_dir(dir)?;
        files::write(&dir.join("ca.crt"), &self.0.pem())?;
        for (role, names, usages) in [
            ("server", names_of(host), vec![ServerAuth, ClientAuth]),
            ("peer", names_of(host), vec![ServerAuth, ClientAuth]),
            ("client", Vec::new(), vec![ClientAuth]),
        ] {
            let mut params = params(&format!("{}-{role}", host.name), names)?;
            params.extended_key_usages = usages;
            let key = new_key()?;
            let certificate = params.signed_by(&key, &self.0)?;
            files::write(&dir.join(format!("{role}.crt")), &certificate.pem())?;
            files::write(&dir.join(format!("{role}.key")), &key.serialize_pem())?;
        }
        Ok(())
    }
}

/// etcd 3.4 has fast code for this curve only. On P-384, starting a member takes a second of CPU.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn read_key(path: &Path) -> Result<KeyPair, LabError> {
    Ok(KeyPair::from_pem(&files::read(path)?)?)
}

/// etcd checks a peer's source address, which on loopback is always 127.0.0.1.
fn names_of(host: &Host) -> Vec<String> {
    vec![
        host.address.to_string(),
        "127.0.0.1".into(),
        "localhost".into(),
    ]
}

fn params(common_name: &str, names: Vec<String>) -> Result<CertificateParams, LabError> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    set_validity(&mut params, -1, VALID_DAYS);
    Ok(params)
}

/// It is in days from today.
fn set_validity(params: &mut CertificateParams, from: i64, until: i64) {
    [params.not_before, params.not_after] = [from, until].map(|days| {
        let date =
            TimeZone::UTC.to_datetime(Timestamp::now() + SignedDuration::from_hours(24 * days));
        rcgen::date_time_ymd(
            date.year().into(),
            date.month().unsigned_abs(),
            date.day().unsigned_abs(),
        )
    });
}

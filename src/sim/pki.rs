//! Real certificates for the simulated hosts, so that the engine reads and verifies them as ever.
//! Their keys are fixed and their signatures need no chance, which keeps a seed's journal the same.

use std::path::Path;
use std::sync::LazyLock;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::commands::Ended;
use super::host::CERTIFICATE;
use super::promises::{Act, Origin, Promise};
use super::world::{HostId, Site, World};
use crate::etcd::authority::Certificate;

pub const CA: &str = "/etc/etcd/ca.crt";
pub const KEY: &str = "/etc/etcd/peer.key";

/// A CA, and the certificate that it issues to every host.
pub struct Authority {
    ca: String,
    pub issued: String,
}

static OLD: LazyLock<Authority> = LazyLock::new(|| Authority::new(1));
pub static NEW: LazyLock<Authority> = LazyLock::new(|| Authority::new(2));

fn key(number: u8) -> KeyPair {
    let start_of_ed25519 = hex::decode("302e020100300506032b657004220420").unwrap();
    KeyPair::try_from([start_of_ed25519, vec![number; 32]].concat()).unwrap()
}

impl Authority {
    fn new(number: u8) -> Self {
        let mut own = CertificateParams::default();
        own.distinguished_name.push(DnType::CommonName, "etcd-ca");
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(own, key(number)).unwrap();
        let member = CertificateParams::new(["localhost".to_owned()]).unwrap();
        Self {
            issued: member.signed_by(&key(0), &issuer).unwrap().pem(),
            ca: issuer.pem(),
        }
    }
}

fn certificates_in(file: &[u8]) -> Vec<Certificate> {
    Certificate::all_in(&String::from_utf8_lossy(file))
}

impl World {
    /// The members have had the old CA all along, and the operator gets the new one as `ca.crt`.
    pub fn prepare_rotation(&mut self, directory: &Path) {
        std::fs::write(directory.join("ca.crt"), &NEW.ca).unwrap();
        for seat in self.seats_in(Site::Production) {
            let files = [(CA, &*OLD.ca), (CERTIFICATE, &OLD.issued), (KEY, "key")];
            let files = files.map(|(path, text)| (path.to_owned(), text.into()));
            self.host_mut(seat.host).files.extend(files);
            if let Some(process) = &mut self.service_mut(seat).process {
                process.trust = Some(OLD.ca.clone().into());
            }
        }
    }

    /// `words` has a verb, a path and a text for each file.
    pub fn place(&mut self, id: HostId, suffix: &str, words: &[String], origin: &Origin) -> Ended {
        for [verb, path, text] in words
            .as_chunks::<3>()
            .0
            .iter()
            .filter(|[verb, ..]| verb != "try")
        {
            if self.host(id).disk_is_full {
                return (1, "No space left on device\n".to_owned());
            }
            self.judge(origin, id, &Act::Adjust);
            let (now, host) = (self.now, self.host_mut(id));
            let Some(present) = host.files.get(path).cloned() else {
                return (1, format!("{path} does not exist\n"));
            };
            let first = host
                .files
                .entry(format!("{path}.{suffix}"))
                .or_insert(present.clone());
            let new = if verb == "write" {
                text.clone().into()
            } else {
                first.clone()
            };
            if new != present {
                host.files.insert(path.clone(), new);
                host.written.insert(path.clone(), now);
            }
        }
        if let Some(what) = self.distrust(id.site) {
            self.breach(Promise::KeepsQuorum, what);
        }
        (0, String::new())
    }

    /// Any member may restart at any time, so its file counts as much as what it has read.
    fn distrust(&self, site: Site) -> Option<String> {
        self.seats_in(site).find_map(|seat| {
            let read = self.process(seat).and_then(|it| it.trust.as_ref());
            let trusts = Vec::from_iter(
                read.into_iter()
                    .chain(self.host(seat.host).files.get(CA))
                    .map(|it| certificates_in(it)),
            );
            let other = self.seats(seat.cluster()).find(|other| {
                let issued = self
                    .host(other.host)
                    .files
                    .get(CERTIFICATE)
                    .map(|it| certificates_in(it));
                issued.iter().flatten().any(|leaf| {
                    trusts
                        .iter()
                        .any(|cas| !cas.iter().any(|ca| leaf.is_signed_by(ca)))
                })
            });
            Some(format!(
                "{seat} does not trust the certificate of {}",
                other?
            ))
        })
    }
}

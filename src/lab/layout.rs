//! Where everything in a lab is. Stored as `lab.json`, which is what makes a directory a lab.

use std::fs;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::endpoint::{Endpoint, TlsFiles};
use super::network::{self, Subnet};
use super::processes::LabId;
use super::{LabError, LabOptions};

pub(super) const MANIFEST: &str = "lab.json";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub id: LabId,
    pub dir: PathBuf,
    pub cluster_file: PathBuf,
    pub ssh_config: PathBuf,
    pub known_hosts: PathBuf,
    pub identity_file: PathBuf,
    /// The release that the members were first started on.
    pub version: String,
    pub hosts: Vec<Host>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Host {
    pub name: String,
    pub address: Ipv4Addr,
    pub ssh: SocketAddrV4,
    pub dir: PathBuf,
    pub home: PathBuf,
    pub service_log: PathBuf,
    pub etcd: IndexMap<String, Member>,
    #[serde(default)]
    pub is_spare: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    pub dir: PathBuf,
    pub service: PathBuf,
    pub data_dir: PathBuf,
    pub log: PathBuf,
    pub client_url: String,
    pub peer_url: String,
    pub tls: TlsFiles,
}

impl Layout {
    pub(super) fn plan(dir: PathBuf, subnet: &Subnet, options: &LabOptions) -> Self {
        let names =
            ["", "a"].map(|prefix| ('a'..='z').map(move |letter| format!("{prefix}{letter}")));
        let hosts = (names.into_iter().flatten())
            .zip(subnet.ssh_addresses())
            .take(options.hosts + options.spares)
            .enumerate()
            .map(|(index, (name, ssh))| Host {
                is_spare: index >= options.hosts,
                ..Host::plan(&dir, name, ssh, &options.clusters)
            })
            .collect();
        Self {
            id: LabId::random(),
            cluster_file: dir.join("cluster.yaml"),
            ssh_config: dir.join("ssh_config"),
            known_hosts: dir.join("known_hosts"),
            identity_file: dir.join("id_ed25519"),
            version: options.release.clone(),
            hosts,
            dir,
        }
    }

    /// Refuses a copy of a lab too, whose description names another lab's files and processes.
    pub(super) fn read(dir: &Path) -> Result<Self, LabError> {
        let not_a_lab = || LabError::NotALab(dir.to_owned());
        let real_dir = dir.canonicalize().map_err(|_| not_a_lab())?;
        let text = fs::read(real_dir.join(MANIFEST)).map_err(|_| not_a_lab())?;
        serde_json::from_slice(&text)
            .ok()
            .filter(|layout: &Self| layout.dir == real_dir)
            .ok_or_else(not_a_lab)
    }

    pub(super) fn host(&self, name: &str) -> Result<&Host, LabError> {
        self.hosts
            .iter()
            .find(|host| host.name == name)
            .ok_or_else(|| {
                let names: Vec<_> = self.hosts.iter().map(|host| host.name.as_str()).collect();
                LabError::UnknownHost {
                    host: name.to_owned(),
                    known: names.join(", "),
                }
            })
    }

    /// Every member that the lab starts with, with its host and its cluster's name.
    pub(super) fn members(&self) -> impl Iterator<Item = (&Host, &str, &Member)> {
        self.installations().filter(|(host, ..)| !host.is_spare)
    }

    /// The same with those that the spares would have.
    pub(super) fn installations(&self) -> impl Iterator<Item = (&Host, &str, &Member)> {
        self.hosts.iter().flat_map(|host| {
            host.etcd
                .iter()
                .map(move |(cluster, member)| (host, cluster.as_str(), member))
        })
    }
}

impl Host {
    fn plan(lab_dir: &Path, name: String, ssh: SocketAddrV4, clusters: &[String]) -> Self {
        let dir = lab_dir.join("hosts").join(&name);
        let address = *ssh.ip();
        let etcd = clusters
            .iter()
            .zip(network::etcd_ports())
            .map(|(cluster, ports)| {
                (
                    cluster.clone(),
                    Member::plan(dir.join(cluster), address, ports),
                )
            })
            .collect();
        Self {
            name,
            address,
            ssh,
            home: dir.join("home"),
            service_log: dir.join("service.log"),
            etcd,
            is_spare: false,
            dir,
        }
    }
}

impl Member {
    fn plan(dir: PathBuf, address: Ipv4Addr, (client_port, peer_port): (u16, u16)) -> Self {
        Self {
            service: dir.join("service"),
            data_dir: dir.join("data"),
            log: dir.join("etcd.log"),
            client_url: format!("https://{address}:{client_port}"),
            peer_url: format!("https://{address}:{peer_port}"),
            tls: TlsFiles {
                ca: dir.join("pki/ca.crt"),
                cert: dir.join("pki/client.crt"),
                key: dir.join("pki/client.key"),
            },
            dir,
        }
    }

    pub(super) fn endpoint(&self, cluster: &str) -> Endpoint {
        Endpoint {
            cluster: cluster.to_owned(),
            url: self.client_url.clone(),
            tls: self.tls.clone(),
        }
    }
}

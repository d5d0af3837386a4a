//! The ports and paths that kops gives each etcd cluster. They are the same from 1.11 on.

use crate::cluster::{Api, Endpoint, Member};

#[derive(Clone, Debug)]
pub struct Layout {
    pub name: String,
    /// What its members' names and its files begin with.
    pub stem: String,
    /// It is on the volume.
    pub legacy_dir: String,
    /// It is `None` for a cluster that a later kops has added. Its manifest on each host tells them.
    ports: Option<Ports>,
}

#[derive(Clone, Copy, Debug)]
struct Ports {
    client: u16,
    peer: u16,
    manager: u16,
}

impl Layout {
    /// `name` goes into scripts as it is, so it must be a plain word.
    pub fn of(name: &str) -> Self {
        let ports = |client, peer, manager| {
            Some(Ports {
                client,
                peer,
                manager,
            })
        };
        let suffix = match name {
            "main" => String::new(),
            other => format!("-{other}"),
        };
        Self {
            name: name.to_owned(),
            stem: format!("etcd{suffix}"),
            legacy_dir: format!("var/etcd/data{suffix}"),
            ports: match name {
                "main" => ports(4001, 2380, 3996),
                "events" => ports(4002, 2381, 3997),
                "cilium" => ports(4003, 2382, 3991),
                "leases" => ports(4004, 2383, 4006),
                _ => None,
            },
        }
    }

    pub fn member_name(&self, short: &str) -> String {
        format!("{}-{short}", self.stem)
    }

    /// What is known of a member before its host is asked.
    pub fn member(&self) -> Member {
        Member {
            service: None,
            endpoint: Endpoint::tcp("127.0.0.1", self.ports.map_or(0, |ports| ports.client)),
            user: None,
            api: Api::V3,
            tls: None,
            data_dir: None,
            log: Some(format!("/var/log/{}.log", self.stem)),
            certificates: Vec::new(),
        }
    }

    /// The variables that the scripts beside this file begin with.
    pub fn variables(&self) -> String {
        let Self { name, stem, .. } = self;
        let ports = match self.ports {
            Some(Ports { peer, manager, .. }) => {
                format!("peer_port={peer} manager_port={manager}\n")
            }
            None => include_str!("ports.sh").to_owned(),
        };
        format!(
            "name={name} stem={stem}\n\
             live=/etc/kubernetes/manifests aside=/etc/kubernetes/manifests-stopped\n{ports}"
        )
    }
}

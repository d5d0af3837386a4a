//! The ports and paths that kops gives each etcd cluster. They are the same from 1.11 to 1.36.

use crate::cluster::{Api, Member};
use crate::model::EtcdName;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub name: &'static str,
    /// What its members' names and its files begin with.
    pub stem: &'static str,
    pub client_port: u16,
    pub peer_port: u16,
    pub manager_port: u16,
    /// On the volume.
    pub legacy_dir: &'static str,
}

pub const ALL: [Layout; 3] = [
    Layout {
        name: "main",
        stem: "etcd",
        client_port: 4001,
        peer_port: 2380,
        manager_port: 3996,
        legacy_dir: "var/etcd/data",
    },
    Layout {
        name: "events",
        stem: "etcd-events",
        client_port: 4002,
        peer_port: 2381,
        manager_port: 3997,
        legacy_dir: "var/etcd/data-events",
    },
    Layout {
        name: "cilium",
        stem: "etcd-cilium",
        client_port: 4003,
        peer_port: 2382,
        manager_port: 3991,
        legacy_dir: "var/etcd/data-cilium",
    },
];

impl Layout {
    pub fn of(name: &EtcdName) -> Option<Self> {
        ALL.into_iter().find(|layout| layout.name == name.as_str())
    }

    pub fn member_name(&self, short: &str) -> String {
        format!("{}-{short}", self.stem)
    }

    /// What is known of a member before its host is asked.
    pub fn member(&self) -> Member {
        Member {
            service: None,
            address: "127.0.0.1".to_owned(),
            port: self.client_port,
            api: Api::V3,
            tls: None,
            data_dir: None,
            log: Some(format!("/var/log/{}.log", self.stem)),
            certificates: Vec::new(),
        }
    }

    /// The variables that the scripts beside this file begin with.
    pub fn variables(&self) -> String {
        let Self {
            name,
            stem,
            peer_port,
            manager_port,
            ..
        } = self;
        format!(
            "name={name} stem={stem} peer_port={peer_port} manager_port={manager_port}\n\
             live=/etc/kubernetes/manifests aside=/etc/kubernetes/manifests-stopped\n"
        )
    }
}

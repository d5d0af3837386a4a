//! The `systemd` and `kubeadm` keys of a cluster file: where new releases come from.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::parse::{Parser, local_path};
use crate::syntax::{Fields, Node, Shape, Template};

/// What keeps etcd running on the hosts.
#[derive(Clone, Debug)]
pub enum Supervisor {
    Systemd(SystemdSettings),
    Kubeadm(KubeadmSettings),
}

#[derive(Clone, Debug)]
pub struct SystemdSettings {
    pub releases: Releases,
    /// They are found by an archive's name. These win over a `SHA256SUMS` beside it.
    pub sha256: IndexMap<String, String>,
    /// The image of `version`, for members in containers.
    pub etcd_image: Option<Template>,
}

#[derive(Clone, Debug)]
pub enum Releases {
    /// Each host downloads from below it.
    Url(String),
    /// It is on this machine.
    Directory(PathBuf),
}

#[derive(Clone, Debug)]
pub struct KubeadmSettings {
    /// This is for the hosts whose Kubernetes is not from packages.
    pub releases: String,
    pub etcd_image: Option<Template>,
    /// kubeadm does not run etcd, and this cluster file has no members.
    pub has_external_etcd: bool,
}

impl SystemdSettings {
    pub const UPSTREAM: &str = "https://github.com/etcd-io/etcd/releases/download";
}

impl KubeadmSettings {
    pub const UPSTREAM: &str = "https://dl.k8s.io/release";
    pub const MANIFEST: &str = "/etc/kubernetes/manifests/etcd.yaml";
}

impl Default for SystemdSettings {
    fn default() -> Self {
        Self {
            releases: Releases::Url(Self::UPSTREAM.to_owned()),
            sha256: IndexMap::new(),
            etcd_image: None,
        }
    }
}

impl Default for KubeadmSettings {
    fn default() -> Self {
        Self {
            releases: Self::UPSTREAM.to_owned(),
            etcd_image: None,
            has_external_etcd: false,
        }
    }
}

impl Supervisor {
    pub fn has_external_etcd(&self) -> bool {
        matches!(self, Self::Kubeadm(it) if it.has_external_etcd)
    }

    pub fn platform(&self) -> &'static str {
        match self {
            Self::Systemd(_) => "systemd",
            Self::Kubeadm(_) => "kubeadm",
        }
    }

    /// The key of an etcd cluster that names its member's service, and its default.
    pub fn service_key(&self) -> (&'static str, &'static str) {
        match self {
            Self::Systemd(_) => ("unit", "etcd.service"),
            Self::Kubeadm(_) => ("manifest", KubeadmSettings::MANIFEST),
        }
    }
}

fn url(text: &str) -> Result<String, String> {
    let is_known = ["https://", "http://", "file:///"]
        .iter()
        .any(|it| text.starts_with(it));
    match is_known {
        true => Ok(text.trim_end_matches('/').to_owned()),
        false => Err(format!("`{text}` is not an https, http or file URL")),
    }
}

fn sha256(text: &str) -> Result<String, String> {
    match hex::decode(text) {
        Ok(bytes) if bytes.len() == 32 => Ok(hex::encode(bytes)),
        _ => Err(format!(
            "`{text}` is not a SHA-256, which has 64 hex digits"
        )),
    }
}

impl Parser {
    pub(super) fn systemd(&mut self, node: Option<&Node>, directory: &Path) -> Supervisor {
        let mut settings = SystemdSettings::default();
        if let Some(fields) = node.and_then(|it| {
            self.reader
                .fields(it, &["releases", "sha256", "etcd_image"])
        }) {
            let place = |text: &str| match text.contains("://") {
                true => url(text).map(Releases::Url),
                false => Ok(Releases::Directory(local_path(text, directory))),
            };
            let given = fields
                .get("releases")
                .and_then(|it| self.reader.parsed(it, place));
            settings.releases = given.unwrap_or(settings.releases);
            settings.etcd_image = self.etcd_image(&fields);
            let sums = fields.get("sha256").and_then(|it| self.reader.entries(it));
            for (name, (_, sum)) in sums.into_iter().flatten() {
                let sum = self.reader.parsed(sum, sha256);
                settings.sha256.extend(sum.map(|sum| (name.clone(), sum)));
            }
        }
        Supervisor::Systemd(settings)
    }

    fn etcd_image(&mut self, fields: &Fields<'_>) -> Option<Template> {
        self.reader
            .template(fields.get("etcd_image")?, &Shape::leaves(["version"]))
    }

    pub(super) fn kubeadm(&mut self, node: Option<&Node>) -> Supervisor {
        let mut settings = KubeadmSettings::default();
        if let Some(fields) = node.and_then(|it| {
            self.reader
                .fields(it, &["releases", "etcd_image", "external_etcd"])
        }) {
            let given = fields
                .get("releases")
                .and_then(|it| self.reader.parsed(it, url));
            settings.releases = given.unwrap_or(settings.releases);
            let external = fields.get("external_etcd");
            settings.has_external_etcd =
                external.and_then(|it| self.reader.boolean(it)) == Some(true);
            settings.etcd_image = self.etcd_image(&fields);
        }
        Supervisor::Kubeadm(settings)
    }
}

//! Kubernetes under kubeadm: the scripts of its action, and what a control-plane host tells of it.

use indexmap::IndexMap;

use super::{Arguments, scripts};
use crate::cluster::KubeadmSettings;
use crate::model::text::{joined, one_line};
use crate::model::{Minor, NodeOp, Script, Version, quote};
use crate::ssh::Reply;

pub fn script(op: NodeOp, settings: &KubeadmSettings, mut arguments: Arguments) -> Script {
    let given = |name: &str| arguments.get(name).cloned().unwrap_or_default();
    let (version, node, flags) = (given("version"), given("node"), given("flags"));
    let shown = match op {
        NodeOp::Inspect => "read the node's name and releases".to_owned(),
        NodeOp::Stage => format!("fetch the programs and images of Kubernetes {version}"),
        NodeOp::PinEtcd => "name the present etcd image in kubeadm-config".to_owned(),
        NodeOp::Upgrade => format!(
            "install kubeadm {version}; kubeadm upgrade apply, or else node, with --etcd-upgrade=false"
        ),
        NodeOp::TryDrain => {
            format!("kubectl drain {node} --ignore-daemonsets --dry-run=client {flags}")
        }
        NodeOp::Drain => format!("kubectl drain {node} --ignore-daemonsets {flags}"),
        NodeOp::Kubelet => {
            format!("install kubelet and kubectl {version}, and restart the kubelet")
        }
        NodeOp::Uncordon => format!("wait until {node} is Ready on {version}, and undo our cordon"),
    };
    arguments.insert("flags", joined(flags.split_whitespace().map(quote), " "));
    arguments.insert("releases", settings.releases.clone());
    let function = op.to_string().replace('-', "_");
    let text = [
        &scripts::variables(arguments),
        scripts::COMMON,
        scripts::NODE,
        &function,
    ]
    .join("\n");
    Script::new(text, format!("({})", shown.trim_end()))
}

/// `/readyz` would pass while the API server's storage still waits to reconnect.
pub fn api_probe() -> String {
    let read =
        "is_control_plane && own --request-timeout 2s get --raw /api/v1/namespaces/kube-system";
    [scripts::COMMON, scripts::NODE, read].join("\n")
}

#[derive(Default)]
pub struct ControlPlane {
    /// By its manifest.
    pub api_server: Option<Version>,
    /// The PEM text in each file, which is empty if that is missing.
    pub certificates: IndexMap<String, String>,
    /// Why its API server has not told the rest.
    pub silence: Option<String>,
    pub nodes: Vec<Node>,
    /// Those that cover pods and allow no disruption.
    pub spent_budgets: Vec<String>,
    pub deprecated: Vec<DeprecatedApi>,
}

pub struct Node {
    pub name: String,
    pub kubelet: Option<Version>,
    pub is_ready: bool,
}

/// One that has been requested since the API server started.
pub struct DeprecatedApi {
    pub name: String,
    pub removed_in: Minor,
    pub is_written: bool,
}

impl ControlPlane {
    pub fn probe() -> String {
        [scripts::COMMON, scripts::NODE, scripts::SURVEY].join("\n")
    }

    pub fn read(reply: &Reply) -> Self {
        let release = |text: &str| text.split(['-', '+']).next()?.parse().ok();
        let files = reply.text(2);
        let files = files
            .split("file /etc/")
            .skip(1)
            .map(|it| it.split_once('\n').unwrap_or((it, "")));
        let known = Self {
            api_server: reply.text(1).rsplit(':').next().and_then(release),
            certificates: files
                .map(|(path, pem)| (format!("/etc/{path}"), pem.trim().to_owned()))
                .collect(),
            ..Self::default()
        };
        if !reply.succeeded {
            let silence = Some(one_line(&reply.text(reply.parts.len().saturating_sub(1))));
            return Self { silence, ..known };
        }
        let node = |line: &str| {
            let mut words = line.split(' ');
            Some(Node {
                name: one_line(words.next()?),
                kubelet: release(words.next()?),
                is_ready: words.next() == Some("True"),
            })
        };
        let spent = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [name, pods, "0"] if pods != "0" => Some(one_line(name)),
            _ => None,
        };
        Self {
            nodes: reply.text(3).lines().filter_map(node).collect(),
            spent_budgets: reply.text(4).lines().filter_map(spent).collect(),
            deprecated: deprecated_in(&reply.text(5)),
            ..known
        }
    }
}

fn deprecated_in(metrics: &str) -> Vec<DeprecatedApi> {
    fn label<'l>(line: &'l str, name: &str) -> Option<&'l str> {
        let mut labels = line.split(['{', ',', '}']);
        labels.find_map(|it| {
            it.strip_prefix(name)?
                .strip_prefix("=\"")?
                .strip_suffix('"')
        })
    }
    let api = |line| {
        Some(format!(
            "{}/{} {}",
            label(line, "group")?,
            label(line, "version")?,
            label(line, "resource")?
        ))
    };
    let is_write = |line: &&str| {
        label(line, "verb").is_some_and(|verb| !["GET", "LIST", "WATCH"].contains(&verb))
    };
    let written: Vec<_> = metrics.lines().filter(is_write).filter_map(api).collect();
    let deprecated = |line| {
        let name = api(line)?;
        Some(DeprecatedApi {
            removed_in: label(line, "removed_release")?
                .parse::<Version>()
                .ok()?
                .minor(),
            is_written: written.contains(&name),
            name: one_line(&name),
        })
    };
    metrics.lines().filter_map(deprecated).collect()
}

//! What a control-plane host and its API server tell before an upgrade.

use indexmap::IndexMap;

use super::release_in;
use crate::model::text::one_line;
use crate::model::{Minor, Version};
use crate::ports::Reply;

#[derive(Default)]
pub struct ControlPlane {
    /// This is the release that its manifest names.
    pub api_server: Option<Version>,
    /// The PEM text in each file, which is empty if that is missing.
    pub certificates: IndexMap<String, String>,
    /// Why its API server has not told the rest.
    pub silence: Option<String>,
    pub nodes: Vec<Node>,
    /// Those that cover pods and allow no disruption.
    pub spent_budgets: Vec<Budget>,
    pub deprecated: Vec<DeprecatedApi>,
}

pub struct Budget {
    pub name: String,
    /// An operator owns it, and such a one moves its primary and lifts the budget when a node is cordoned.
    pub has_operator: bool,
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
    pub fn read(reply: &Reply) -> Self {
        let files = reply.text(2);
        let files = files
            .split("file /etc/")
            .skip(1)
            .map(|it| it.split_once('\n').unwrap_or((it, "")));
        let known = Self {
            api_server: release_in(&reply.text(1)),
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
                kubelet: release_in(words.next()?),
                is_ready: words.next() == Some("True"),
            })
        };
        let spent = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [name, pods, "0", ref owners @ ..] if pods != "0" => Some(Budget {
                name: one_line(name),
                has_operator: owners.iter().any(|it| !it.is_empty()),
            }),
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

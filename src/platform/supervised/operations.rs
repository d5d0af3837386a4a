//! The scripts of `member` steps. What they change is worked out here, from the host's own files.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::configuration::{Configuration, Startup};
use super::{Supervised, scripts};
use crate::cluster::Member;
use crate::hosts::Link;
use crate::model::text::joined;
use crate::model::{Api, EtcdName, MemberOp, Permission, Script, Version, quote};
use crate::platform::Platform;

/// Those of [`MemberOp::arguments`], as text.
pub type Arguments = IndexMap<&'static str, String>;

impl Supervised {
    /// It runs only after [`Self::fill_in`].
    pub(super) fn script(&self, op: MemberOp, member: &Member) -> Script {
        let service = self.service(member);
        let what = self.manager.describe(op);
        let text = format!("{}\n{op}", self.functions(service));
        Script::new(text, format!("({what} {service})"))
    }

    fn present_release(&self, startup: &Startup) -> String {
        let release = self.manager.release_of(&startup.program);
        release.map(|it| it.to_string()).unwrap_or_default()
    }

    fn functions(&self, service: &str) -> String {
        let own = self.manager.functions();
        format!("service={}\n{}\n{own}", quote(service), scripts::COMMON)
    }

    /// Whether the host has a tool that can raise the revision in a restore. This changes nothing.
    pub(super) async fn has_raising_tool(
        &self,
        link: &Link,
        etcd: &EtcdName,
    ) -> Result<bool, String> {
        let member = self
            .member(etcd, &link.host.name)
            .ok_or("it has no such member")?;
        let startup = self.configuration(link, etcd).await?.startup()?;
        let variables = [
            ("present", self.present_release(&startup)),
            ("program", startup.program),
            ("data_dir", String::new()),
            ("snapshot", String::new()),
        ];
        let script = format!(
            "{}{}\nif choose_raising_tool >/dev/null 2>&1; then echo yes; fi",
            scripts::variables(variables),
            self.functions(self.service(member))
        );
        let reply = async { link.side_reader().await?.ask(script).await?.checked() }.await;
        Ok(reply.map_err(|error| error.to_string())?.text(0) == "yes")
    }

    /// Gives `script` what it needs to know of the host, and sends a local archive ahead. Returns the
    /// diff of what it will change, or for `stage` of what `install` will.
    pub(super) async fn fill_in(
        &self,
        permit: &dyn Permission,
        op: MemberOp,
        (link, etcd): (&Link, &EtcdName),
        arguments: &Arguments,
        script: &mut Script,
    ) -> Result<Vec<String>, String> {
        if !self.has_own_script(op, etcd) || op.arguments().is_empty() {
            return Ok(Vec::new());
        }
        let before = self.configuration(link, etcd).await?;
        let (startup, mut variables) = (before.startup()?, arguments.clone());
        let argument = |name: &str| arguments.get(name).map_or("", String::as_str);
        let after = if matches!(op, MemberOp::Stage | MemberOp::Install) {
            let release: Version = argument("version")
                .parse()
                .map_err(|error| format!("{error}"))?;
            let rewritten = before.rewritten_for(release.minor());
            self.manager
                .supply(permit, link, &release, rewritten, &mut variables)
                .await?
        } else {
            let member = self
                .member(etcd, &link.host.name)
                .ok_or("it has no such member")?;
            variables.extend(identity(&startup, member, argument("members"))?);
            match op {
                MemberOp::Join => before
                    .without("discovery-srv")?
                    .without("discovery")?
                    .with_setting("initial-cluster", argument("members"))?
                    .with_setting("initial-cluster-state", "existing")?,
                _ => before.clone(),
            }
        };
        variables.insert("present", self.present_release(&startup));
        variables.insert("program", startup.program);
        script.prepend(&(scripts::variables(variables) + &applying(&before, &after)));
        let changes = before.changes_to(&after);
        Ok(changes
            .map(|it| format!("{}:\n  {}", it.path, joined(it.diff(), "\n  ")))
            .collect())
    }
}

fn applying(before: &Configuration, after: &Configuration) -> String {
    let rewrites: String = before
        .changes_to(after)
        .map(|it| {
            let digest = hex::encode(Sha256::digest(it.before));
            format!("rewrite {} {digest} {}\n", quote(it.path), quote(it.after))
        })
        .collect();
    format!("apply_changes() {{\n:\n{rewrites}}}")
}

/// What rebuilding its data needs to know. `members` has `NAME=PEER_URL` for each.
fn identity(startup: &Startup, member: &Member, members: &str) -> Result<Arguments, String> {
    if startup.value("wal-dir").is_some() || member.api == Api::V2 {
        return Err(
            "a member with `wal-dir`, or with v2 data, needs the cluster file's own `commands`"
                .to_owned(),
        );
    }
    let name = startup.name();
    let own = members
        .split(',')
        .filter_map(|it| it.trim().strip_prefix(&name)?.strip_prefix('='));
    let peer_urls = joined(own, ",");
    if peer_urls.is_empty() {
        return Err(format!(
            "it starts with the name {name}, which the member list {members} lacks"
        ));
    }
    let data_dir = startup
        .data_dir()
        .ok_or("its data directory is not on the host")?;
    Ok([
        ("name", name),
        ("peer_urls", peer_urls),
        ("data_dir", data_dir),
        (
            "has_v2",
            startup
                .value("enable-v2")
                .filter(|it| it != "false")
                .unwrap_or_default(),
        ),
    ]
    .into())
}

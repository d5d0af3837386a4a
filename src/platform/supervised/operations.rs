//! The scripts of `member` steps. What they change is worked out here, from the host's own files.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::configuration::{Configuration, Startup};
use super::{Supervised, archive, scripts};
use crate::cluster::{KubeadmSettings, Member, Supervisor};
use crate::model::text::joined;
use crate::model::{Api, EtcdName, MemberOp, Permission, Script, Version, quote};
use crate::ssh::Link;
use crate::syntax::{Fact, Facts};

/// Those of [`MemberOp::arguments`], as text.
pub type Arguments = IndexMap<&'static str, String>;

impl Supervised {
    /// It runs only after [`Self::prepare`].
    pub(super) fn script(&self, op: MemberOp, member: &Member) -> Script {
        let service = self.service(member);
        let what = match &self.supervisor {
            Supervisor::Systemd(_) => match op {
                MemberOp::Stage => "fetch and verify the release, and keep the present binary of",
                MemberOp::Install => "swap the binary and rewrite the removed flags of",
                MemberOp::Stop => "systemctl stop",
                MemberOp::Start => "systemctl start",
                MemberOp::Join => "move the data aside, set the member list, and start",
                MemberOp::Restore => "restore the snapshot, with the data moved aside, for",
            },
            Supervisor::Kubeadm(_) => match op {
                MemberOp::Stage => "see that the host has the new image for",
                MemberOp::Install => "set the image and rewrite the removed flags in",
                MemberOp::Stop => "move aside",
                MemberOp::Start => "put back",
                MemberOp::Join => "move the data aside, set the member list, and put back",
                MemberOp::Restore => "restore the snapshot, with the data moved aside, for",
            },
        };
        let text = format!("{}\n{op}", self.functions(service));
        Script::new(text, format!("({what} {service})"))
    }

    fn functions(&self, service: &str) -> String {
        let own = match &self.supervisor {
            Supervisor::Systemd(_) => scripts::UNIT.to_owned(),
            Supervisor::Kubeadm(_) => [scripts::IMAGES, scripts::POD].concat(),
        };
        format!("service={}\n{}\n{own}", quote(service), scripts::COMMON)
    }

    /// Whether the host has a tool that can raise the revision in a restore. This changes nothing.
    pub async fn can_raise_revision(&self, link: &Link, etcd: &EtcdName) -> Result<bool, String> {
        let member = self
            .member(etcd, &link.host.name)
            .ok_or("it has no such member")?;
        let startup = self.configuration(link, etcd).await?.startup()?;
        let variables = [
            ("present", present_release(&startup)),
            ("program", startup.program),
            ("data_dir", String::new()),
            ("snapshot", String::new()),
        ];
        let script = format!(
            "{}{}\nif choose_raising_tool >/dev/null 2>&1; then echo yes; fi",
            scripts::variables(variables),
            self.functions(self.service(member))
        );
        let reply = async { link.side_shell().await?.ask(script).await }.await;
        Ok(reply.map_err(|error| error.to_string())?.text(0) == "yes")
    }

    /// Gives `script` what it needs to know of the host, and sends a local archive ahead. Returns the
    /// diff of what it will change, or for `stage` of what `install` will.
    pub async fn prepare(
        &self,
        permit: &impl Permission,
        op: MemberOp,
        (link, etcd): (&Link, &EtcdName),
        arguments: &Arguments,
        script: &mut Script,
    ) -> Result<Vec<String>, String> {
        if !self.performs(op, etcd) || op.arguments().is_empty() {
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
            match &self.supervisor {
                Supervisor::Systemd(settings) => {
                    variables.extend(
                        archive::supply(permit, settings, link, &startup.program, &release).await?,
                    );
                    rewritten
                }
                Supervisor::Kubeadm(settings) => {
                    let present = release_in(&startup.program);
                    let kept = match present.as_ref().is_some_and(|it| *it > release) {
                        true => image_left_behind(link, &release).await?,
                        false => None,
                    };
                    let image =
                        kept.map_or_else(|| image_of(settings, &startup.program, &release), Ok)?;
                    let leaving = present.filter(|it| *it < release);
                    variables.insert(
                        "leaving",
                        leaving.map(|it| it.to_string()).unwrap_or_default(),
                    );
                    variables.insert("image", image.clone());
                    rewritten.with_image(&image)?
                }
            }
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
        variables.insert("present", present_release(&startup));
        variables.insert("program", startup.program);
        script.prepend(&(scripts::variables(variables) + &applying(&before, &after)));
        let changes = before.changes_to(&after);
        Ok(changes
            .map(|it| format!("{}:\n  {}", it.path, joined(it.diff(), "\n  ")))
            .collect())
    }
}

/// Only an image's name tells it. For a unit, the script asks the binary.
fn present_release(startup: &Startup) -> String {
    release_in(&startup.program)
        .map(|it| it.to_string())
        .unwrap_or_default()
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

/// The way back needs the very image that ran, which may be the only one that the host can get.
async fn image_left_behind(link: &Link, release: &Version) -> Result<Option<String>, String> {
    let script = format!("cat /var/lib/rollwright/images/{release} 2>/dev/null");
    let reply = async { link.connection().await?.ask(script).await }.await;
    let image = reply.map_err(|error| error.to_string())?.text(0);
    Ok(Some(image).filter(|it| !it.is_empty()))
}

fn repository_and_tag(image: &str) -> (&str, &str) {
    let named = image.split('@').next().unwrap_or(image);
    let parts = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    parts.unwrap_or((named, ""))
}

fn release_in(image: &str) -> Option<Version> {
    repository_and_tag(image).1.split('-').next()?.parse().ok()
}

/// Kubernetes tags etcd's images with a build number, and the first build is the usual one.
fn image_of(
    settings: &KubeadmSettings,
    present: &str,
    release: &Version,
) -> Result<String, String> {
    let (repository, _) = repository_and_tag(present);
    match &settings.etcd_image {
        _ if release_in(present).as_ref() == Some(release) => Ok(present.to_owned()),
        Some(template) => template
            .render(&Facts::default().with("version", Fact::data(release)))
            .map_err(|error| format!("`kubeadm.etcd_image`: {error}")),
        None => Ok(format!("{repository}:{release}-0")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_new_image_is_from_the_same_repository() {
        for (present, expected) in [
            ("k8s.gcr.io/etcd:3.4.13-0", "k8s.gcr.io/etcd:3.5.1-0"),
            ("mirror:5000/etcd", "mirror:5000/etcd:3.5.1-0"),
            ("etcd:3.5.16-0@sha256:ab", "etcd:3.5.1-0"),
            ("etcd:v3.5.1-3", "etcd:v3.5.1-3"),
        ] {
            let image = image_of(
                &KubeadmSettings::default(),
                present,
                &"3.5.1".parse().unwrap(),
            );
            assert_eq!(image.unwrap(), expected);
        }
    }
}

//! Which instance fills each group now, how it is reached, and which key it must show.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::recent::Recent;
use crate::cluster::{KopsSettings, SshSettings};
use crate::journal::create_private_dir;
use crate::kops::{Instance, KopsError, Releases};
use crate::model::text::one_line;
use crate::model::{HostName, Masker};
use crate::process;
use crate::ssh::{Directory, Machine, SshError};
use crate::syntax::{Fact, Facts, Template};

/// How old a list may be at rest. While a host is missing it is less; see [`Inventory::latest`].
const AT_REST: Duration = Duration::from_secs(60);

pub struct Inventory {
    cluster: String,
    releases: Arc<Releases>,
    is_behind_bastion: bool,
    host_keys: Option<Template>,
    instances: Recent<Arc<[Instance]>>,
}

impl Inventory {
    pub(super) fn new(settings: &KopsSettings, ssh: &SshSettings, releases: Arc<Releases>) -> Self {
        Self {
            cluster: settings.name.clone(),
            releases,
            is_behind_bastion: !ssh.jump.is_empty(),
            host_keys: settings.host_keys.clone(),
            instances: Recent::default(),
        }
    }

    pub async fn instances(&self) -> Result<Arc<[Instance]>, KopsError> {
        self.no_older_than(AT_REST).await
    }

    /// For a wait. A dump makes dozens of calls to AWS, so they thin out while nothing happens.
    pub async fn latest(&self) -> Result<Arc<[Instance]>, KopsError> {
        let age = self.instances.unchanged_for() / 10;
        self.no_older_than(age.clamp(Duration::from_secs(1), AT_REST / 2))
            .await
    }

    async fn no_older_than(&self, age: Duration) -> Result<Arc<[Instance]>, KopsError> {
        let read = async {
            let instances = self
                .releases
                .read(|kops| kops.instances(&self.cluster))
                .await?;
            Ok(instances.into())
        };
        self.instances.get(age, read).await
    }

    pub(super) fn forget(&self) {
        self.instances.forget();
    }

    /// The one instance that is the master `host`.
    pub fn master<'i>(instances: &'i [Instance], host: &HostName) -> Result<&'i Instance, String> {
        let own = instances
            .iter()
            .filter(|it| it.running && it.group == host.as_str());
        match own.collect::<Vec<_>>()[..] {
            [instance] => Ok(instance),
            [] => Err("its instance group has no running instance".to_owned()),
            _ => Err(
                "its instance group has several instances, and only one can have the volumes"
                    .to_owned(),
            ),
        }
    }

    async fn machine(&self, host: &HostName, again: bool) -> Result<Machine, SshError> {
        let instances = match again {
            true => self.latest().await,
            false => self.instances().await,
        };
        let instances = instances.map_err(|error| SshError::Unreachable(error.to_string()))?;
        let instance = Self::master(&instances, host).map_err(SshError::Unreachable)?;
        let public = instance
            .public_address
            .clone()
            .filter(|_| !self.is_behind_bastion);
        let address = public.or(instance.private_address.clone());
        let unfiled = |error| SshError::Local(format!("the host keys cannot be filed: {error}"));
        let known_hosts = self.known_hosts().map_err(unfiled)?;
        if let Some(command) = &self.host_keys
            && !has_key(&known_hosts, &instance.id).map_err(unfiled)?
        {
            let keys = published_keys(command, &instance.id).await?;
            append(&known_hosts)
                .and_then(|mut file| file.write_all(keys.as_bytes()))
                .map_err(unfiled)?;
        }
        Ok(Machine {
            instance: instance.id.clone(),
            address: address.ok_or_else(|| {
                SshError::Unreachable(format!("{} has no address yet", instance.id))
            })?,
            known_hosts,
            learns_key: self.host_keys.is_none(),
        })
    }

    fn known_hosts(&self) -> io::Result<PathBuf> {
        let xdg = etcetera::base_strategy::Xdg::new().map_err(io::Error::other)?;
        let directory = xdg
            .state_dir()
            .unwrap_or(xdg.data_dir())
            .join("rollwright/kops");
        create_private_dir(&directory)?;
        // Keys that were learnt on first use must not pass for published ones.
        let source = if self.host_keys.is_some() {
            "published"
        } else {
            "known"
        };
        let path = directory.join(format!("{}.{source}_hosts", self.cluster));
        // ssh would go on without filing the key, and so accept any key next time too.
        append(&path).map(|_| path)
    }
}

impl Directory for Inventory {
    fn find<'a>(
        &'a self,
        host: &'a HostName,
        again: bool,
    ) -> BoxFuture<'a, Result<Machine, SshError>> {
        self.machine(host, again).boxed()
    }

    fn has_left(&self, instance: &str) -> bool {
        let is_gone = |all: &Arc<[Instance]>| !all.iter().any(|it| it.running && it.id == instance);
        self.instances.last(is_gone) == Some(true)
    }
}

fn append(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

fn has_key(known_hosts: &Path, instance: &str) -> io::Result<bool> {
    let known = std::fs::read_to_string(known_hosts)?;
    Ok(known
        .lines()
        .any(|line| line.split(' ').next() == Some(instance)))
}

/// As lines for `known_hosts`. A new instance publishes its keys only minutes after it boots.
async fn published_keys(command: &Template, instance: &str) -> Result<String, SshError> {
    let facts = Facts::default().with("instance", Fact::data(instance));
    let script = command.render_script(&facts, &Masker::default());
    let script = script.map_err(|error| SshError::Local(format!("`kops.host_keys`: {error}")))?;
    let words = ["sh".to_owned(), "-c".to_owned(), script.program()];
    let missing = |why: &str| {
        SshError::Unreachable(format!(
            "`kops.host_keys` gives no key for {instance}: {}",
            one_line(why)
        ))
    };
    let answer = process::capture(&words, Duration::from_secs(60)).await;
    let answer = answer.map_err(|error| missing(&error.to_string()))?;
    match keys_in(&answer.stdout, instance) {
        keys if answer.code == Some(0) && !keys.is_empty() => Ok(keys),
        _ => Err(missing(
            answer.stderr.lines().last().unwrap_or("it printed none"),
        )),
    }
}

/// A console log has the host's keys between two marks, and may have users' keys elsewhere.
pub(super) fn keys_in(output: &str, instance: &str) -> String {
    let marked = output
        .split_once("BEGIN SSH HOST KEY KEYS")
        .map(|(_, rest)| rest.split("END SSH HOST KEY KEYS").next().unwrap_or(rest));
    let key = |line: &str| {
        let mut words = line.split_whitespace();
        let (kind, key) = (words.next()?, words.next()?);
        let is_key =
            (kind.starts_with("ssh-") || kind.starts_with("ecdsa-")) && key.starts_with("AAAA");
        is_key.then(|| format!("{instance} {kind} {key}\n"))
    };
    marked.unwrap_or(output).lines().filter_map(key).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_hosts_own_keys_are_taken_from_a_console_log() {
        let log = "ssh-rsa AAAAuser a@b\n-----BEGIN SSH HOST KEY KEYS-----\r\nssh-ed25519 AAAAhost root@x\r\n-----END SSH HOST KEY KEYS-----\nssh-rsa AAAAlater\n";
        assert_eq!(super::keys_in(log, "i-1"), "i-1 ssh-ed25519 AAAAhost\n");
        assert_eq!(
            super::keys_in("ssh-rsa AAAAbare\nnoise\n", "i-1"),
            "i-1 ssh-rsa AAAAbare\n"
        );
    }
}

//! What a diagnosis needs to know under kops, beyond the members' own answers and logs.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::boot::{self, Mount};
use super::managed::{self, Copies};
use crate::diagnosis::{Catalogue, Origin, ScannedLog};
use crate::kops::commands::Instance;
use crate::kops::facts::{Installation, KopsEtcd, KopsFacts, KopsMember};
use crate::kops::manager::{Backup, Image, StoreError};
use crate::model::{ClusterState, Diagnosis, EtcdName, HostName, PlatformFacts, Provider, Task};
use crate::observe::survey::MemberSurvey;
use crate::observe::{EXAMINE_TIMEOUT, Observer, PlatformExamination, merged};
use crate::ports::SshError;

pub struct KopsExamination {
    pub facts: Arc<KopsFacts>,

    pub copies: Copies,
    /// The members whose host has never logged a word of them.
    pub never_started: Vec<Task>,
    pub volume_certificate_expired: bool,
    instances: Option<Arc<[Instance]>>,
    /// Of each etcd cluster's first queued restore, where the store has answered.
    backups: HashMap<EtcdName, Option<Backup>>,
    /// The addresses in main's master leases that never expire.
    unleased: Option<Vec<String>>,
    mounts: HashMap<HostName, Vec<Mount>>,
}

impl KopsExamination {
    /// It is `None` on another platform.
    pub async fn make(
        observer: &Observer,
        cluster_state: &ClusterState,
    ) -> Option<Result<Self, String>> {
        let instances = observer.kops_platform()?.inventory.latest().await.ok();
        let facts = match observer.kops_facts(cluster_state).await? {
            Ok(facts) => Arc::new(facts),
            Err(why) => return Some(Err(why)),
        };
        let copies = async {
            match managed::main_of(&facts).filter(|main| managed::legacy_ran_again(main)) {
                Some(main) => Copies::among(&observer.histories(main, 2 * EXAMINE_TIMEOUT).await),
                None => Copies::among(&[]),
            }
        };
        let backups = facts.etcd.iter().map(async |(name, etcd)| {
            let backup = &etcd.store.as_ref()?.restores.first()?.backup;
            let store = observer.kops_platform()?.store(name).ok()?;
            let found = match timeout(EXAMINE_TIMEOUT, store.backup(backup)).await.ok()? {
                Ok(backup) => Some(backup),
                Err(StoreError::NoBackup { .. } | StoreError::NoData { .. }) => None,
                Err(_) => return None,
            };
            Some((name.clone(), found))
        });
        let unleased = async {
            let main = EtcdName::new(managed::MAIN);
            let (host, _) = cluster_state.etcd.get(&main)?.serving_voters().next()?;
            let client = observer.member(&main, host).ok()?.client().await.ok()?;
            let keys = client.unleased_master_keys().await.ok()?;
            Some(Vec::from_iter(keys.into_iter().map(|it| it.address)))
        };
        let (copies, backups, unleased) = tokio::join!(copies, join_all(backups), unleased);
        Some(Ok(Self {
            copies,
            never_started: Vec::new(),
            volume_certificate_expired: false,
            instances,
            backups: backups.into_iter().flatten().collect(),
            unleased,
            mounts: HashMap::new(),
            facts,
        }))
    }

    fn member(&self, etcd: &EtcdName, host: &HostName) -> Option<&KopsMember> {
        let members = &self.facts.etcd.get(etcd)?.members;
        members.iter().find(|member| member.host == *host)
    }

    fn has_expired_on_volume(&self, survey: &MemberSurvey) -> Option<bool> {
        let installed = self
            .member(&survey.etcd, &survey.host)?
            .installed
            .as_ref()?;
        let (own, now) = (
            &installed.volume.as_ref()?.certificates,
            survey.clock.as_ref().ok()?.now(),
        );
        let files = survey.certificates.iter().flatten();
        let mut dates = files
            .filter(|it| own.contains(&it.path))
            .flat_map(|it| it.validities());
        Some(dates.any(|it| it.not_after < now))
    }

    /// It may be in any directory of its volume. A blank volume does not say whose it is, so all that nobody
    /// claims must be blank, and enough of them mounted.
    fn has_data(&self, member: &KopsMember) -> Option<bool> {
        if let Some(volume) = &member.installed.as_ref()?.volume {
            return Some(volume.legacy_data || managed::has_managers_data(volume));
        }
        let mounts = self.mounts.get(&member.host)?;
        let neighbours = self
            .facts
            .members()
            .filter(|(_, it)| it.host == member.host);
        let claimed: Vec<_> = neighbours
            .filter_map(|(_, it)| Some(&it.installed.as_ref()?.volume.as_ref()?.path))
            .collect();
        let is_blank = mounts.len() >= self.facts.etcd.len()
            && mounts
                .iter()
                .all(|it| !it.has_data || claimed.contains(&&it.path));
        is_blank.then_some(false)
    }

    fn restore(&self, name: &EtcdName, etcd: &KopsEtcd) -> Option<Value> {
        let is_managed =
            etcd.provider == Provider::Manager || managed::managers(etcd).next().is_some();
        let first = match &etcd.store {
            Some(store) => store.restores.first(),
            None if is_managed => return None,
            None => None,
        };
        let version = first.map_or("", |it| &it.version);
        let lacking = managed::managers(etcd).filter(|(_, it)| managed::lacks(it, version));
        let lacking: Vec<_> = lacking.map(|(host, _)| host).collect();
        let is_known = !lacking.is_empty()
            || managed::managers(etcd).all(|(_, it)| Image::of_member(it).ships(version).is_some());
        let backup = self.backups.get(name).and_then(Option::as_ref);
        let unreadable = backup.and_then(|backup| {
            let made_by = backup.etcd_version.parse().ok()?;
            managed::managers(etcd).find_map(|(host, it)| {
                Some((host, Image::of_member(it).against_restore(&made_by)?))
            })
        });
        Some(json!({
            "queued": first.is_some(),
            "backup": first.map_or("", |it| &it.backup),
            "version": version,
            "begun": first.is_some() && !managed::holds_its_data(etcd),
            "backup_exists": self.backups.get(name).map(Option::is_some),
            "unreadable": unreadable.map(|(host, why)| format!("On {host}, {why}")).unwrap_or_default(),
            "shipped": is_known.then_some(lacking.is_empty()),
            "lacking": lacking,
        }))
    }
}

#[async_trait(?Send)]
impl PlatformExamination for KopsExamination {
    fn facts(&self) -> Arc<dyn PlatformFacts> {
        self.facts.clone()
    }

    /// Returns the journals of the masters on which an etcd has never started.
    async fn look_at_hosts(
        &mut self,
        observer: &Observer,
        cluster_state: &ClusterState,
        surveys: &[MemberSurvey],
        catalogue: &Catalogue,
        gaps: &mut Vec<String>,
    ) -> Vec<ScannedLog> {
        let mut down: HashMap<&HostName, Vec<&EtcdName>> = HashMap::new();
        for survey in surveys {
            let (etcd, host) = (&survey.etcd, &survey.host);
            self.volume_certificate_expired |= self.has_expired_on_volume(survey) == Some(true);
            if !cluster_state
                .member(etcd, host)
                .is_some_and(|it| it.is_down())
            {
                continue;
            }
            let installed = self.member(etcd, host).and_then(|it| it.installed.as_ref());
            let is_mute = match &survey.log {
                Ok(log) => log.is_empty(),
                Err(why) => installed.is_none() || why.contains("No such file"),
            };
            let mute = down.entry(host).or_default();
            if is_mute && installed.is_none_or(|it| !it.stopped) {
                mute.push(etcd);
                self.never_started.push(Task::member(host, etcd));
            }
        }
        let is_legacy = self
            .facts
            .etcd
            .values()
            .any(|it| it.provider == Provider::Legacy);
        let hosts = down.iter().map(async |(host, mute)| {
            let journals = async {
                match mute.is_empty() {
                    true => Ok(Vec::new()),
                    false => boot::journals(observer, host, is_legacy).await,
                }
            };
            let (mounts, journals) = tokio::join!(
                timeout(EXAMINE_TIMEOUT, boot::mounts(observer, host)),
                timeout(EXAMINE_TIMEOUT, journals)
            );
            let late = SshError::Lost("the host did not answer in time".to_owned());
            (*host, mute, mounts, journals.unwrap_or(Err(late)))
        });
        let (mut logs, mut hosts) = (Vec::new(), join_all(hosts).await);
        hosts.sort_by_key(|(host, ..)| *host);
        for (host, mute, mounts, journals) in hosts {
            if let Ok(Ok(mounts)) = mounts {
                self.mounts.insert(host.clone(), mounts);
            }
            let unread =
                |why: &_| gaps.push(format!("the journals of {host} were not read: {why}"));
            for (unit, text) in journals.inspect_err(unread).unwrap_or_default() {
                logs.extend(mute.iter().map(|etcd| {
                    let origin = Origin {
                        name: format!("the journal of {unit} on {host}"),
                        host: Some(host.clone()),
                        etcd: Some((*etcd).clone()),
                    };
                    ScannedLog::of_text(catalogue, origin, text.as_bytes())
                }));
            }
        }
        logs
    }

    fn of_member(&self, name: &EtcdName, host: &HostName) -> Option<Value> {
        let (etcd, member) = (self.facts.etcd.get(name)?, self.member(name, host)?);
        let installed = member.installed.as_ref();
        let is_own = |it: &Instance| it.running && it.group == host.as_str();
        // Until its switch, an adopted member serves plain HTTP although it has certificates.
        let tls_dropped = installed.is_some_and(|it| {
            it.provider == Provider::Manager
                && !it.tls
                && (it.running.is_empty() || !etcd.tls)
                && it
                    .volume
                    .as_ref()
                    .is_some_and(|it| !it.certificates.is_empty())
        });
        let more = json!({
            "launched": self.instances.as_ref().map(|all| all.iter().any(is_own)),
            "never_started": self.never_started.contains(&Task::member(host, name)),
            "lacks_state_version": installed.is_some_and(|it| managed::lacks(it, &it.version)),
            "tls_dropped": tls_dropped,
            "has_data": self.has_data(member),
            "replaceable": installed.is_some_and(Installation::may_be_replaced),
        });
        Some(merged(json!(member), more))
    }

    fn of_cluster(&self, name: &EtcdName) -> Option<Value> {
        let (etcd, is_main) = (self.facts.etcd.get(name)?, name.as_str() == managed::MAIN);
        let stale_leases =
            self.unleased
                .as_ref()
                .zip(self.instances.as_ref())
                .map(|(keys, all)| {
                    let is_master =
                        |it: &&Instance| etcd.members.iter().any(|m| m.host.as_str() == it.group);
                    let current: Vec<_> = all
                        .iter()
                        .filter(is_master)
                        .flat_map(|it| &it.private_address)
                        .collect();
                    let named = keys
                        .iter()
                        .filter(|key| key.parse::<std::net::IpAddr>().is_ok());
                    named.filter(|key| !current.contains(key)).collect()
                });
        let mut volumes = managed::managers(etcd).filter_map(|(_, it)| it.volume.as_ref());
        let is_told = |uid: &Option<String>| uid.as_ref().is_some_and(|it| !it.is_empty());
        let more = json!({
            "half_replaced": managed::is_half_replaced(etcd),
            "quarantined": volumes.any(|volume| volume.quarantined),
            "volumes_empty": etcd.members.iter().all(|it| self.has_data(it) == Some(false)),
            "copies_told": is_told(&self.copies.original) && is_told(&self.copies.legacy),
            "restore": self.restore(name, etcd),
            "stale_leases": if is_main { stale_leases } else { Some(Vec::new()) },
            "legacy_ran_again": is_main && managed::legacy_ran_again(etcd),
            "original_uid": self.copies.original,
            "legacy_uid": self.copies.legacy,
        });
        Some(merged(json!(etcd), more))
    }

    fn of_failure(&self, diagnosis: &Diagnosis) -> Value {
        json!(super::fault::of(self, diagnosis))
    }

    fn unstartable(&self, cluster_state: &ClusterState, name: &EtcdName) -> Vec<HostName> {
        let etcd = self.facts.etcd.get(name);
        etcd.map(|etcd| super::fault::unstartable(cluster_state, name, etcd))
            .unwrap_or_default()
    }
}

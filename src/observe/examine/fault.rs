//! What the guards of recoveries are told of an examination. Pure.

use indexmap::IndexSet;

use super::Examination;
use crate::manager::Image;
use crate::model::{EtcdName, HostName, KopsEtcd, KopsFacts, KopsFault, Provider, Standing, Task};
use crate::observe::{Redundancy, managed};
use crate::safety::identity;

impl Examination {
    /// Why `recovery` would start the member in vain, or do harm, with the data that it has.
    pub fn against_start(
        &self,
        etcd: &EtcdName,
        host: &HostName,
        recovery: &str,
    ) -> Option<String> {
        let view = self
            .picture
            .etcd
            .get(etcd)
            .filter(|_| self.kops.is_none())?;
        let has_whole_list = view.serving_voters().next().is_some() && view.roster().is_some();
        let is_down = view.member(host)?.is_down();
        if is_down && has_whole_list && identity::unclaimed(view).next().is_none() {
            return Some(format!(
                "the member on {host} is not on etcd's member list any more, so it cannot come back as it is"
            ));
        }
        if let Some(Redundancy::Unique(histories)) = self.stranded.get(&Task::member(host, etcd)) {
            return Some(format!(
                "the members that serve could overwrite the data on {host}, which they do not have: {histories}"
            ));
        }
        if let Some(reason) = self.against_any_start(etcd).filter(|_| is_down) {
            return Some(reason);
        }
        let findings = self
            .diagnosis
            .findings
            .iter()
            .filter(|it| it.standing == Standing::Active);
        let mut own = findings.filter(|it| {
            it.host.as_ref() == Some(host) && it.etcd.as_ref().is_none_or(|of| of == etcd)
        });
        // The catalogue knows that only other data helps against it.
        let cause = own.find(|finding| {
            let names = |name: &str| finding.recoveries.iter().any(|it| it == name);
            (names("replace-member") || names("restore-cluster"))
                && !names("start-member")
                && !names(recovery)
        })?;
        Some(format!(
            "starting the member on {host} with its present data would not cure {}",
            cause.cause
        ))
    }

    pub fn against_any_start(&self, etcd: &EtcdName) -> Option<String> {
        let histories = self.at_odds.get(etcd)?;
        Some(format!(
            "the members have different histories, and could overwrite one with the other: {histories}"
        ))
    }

    /// The hosts whose member is down, and for which a plain start would be useless or unsafe.
    pub fn unstartable(&self, name: &EtcdName) -> Vec<HostName> {
        if let Some(etcd) = self.picture.kops.as_ref().and_then(|it| it.etcd.get(name)) {
            return self.unstartable_under_kops(name, etcd);
        }
        let members = self
            .picture
            .etcd
            .get(name)
            .into_iter()
            .flat_map(|view| &view.members);
        let down = members
            .filter(|member| member.is_down())
            .map(|member| member.host.clone());
        down.filter(|host| self.against_start(name, host, "start-member").is_some())
            .collect()
    }

    /// The kubelet keeps trying by itself, so a start helps only where the manifest was moved aside.
    fn unstartable_under_kops(&self, name: &EtcdName, etcd: &KopsEtcd) -> Vec<HostName> {
        let legacy = managed::installed(etcd).filter(|(_, it)| it.provider == Provider::Legacy);
        let adopted: IndexSet<_> = legacy
            .filter_map(|(_, it)| it.volume.as_ref().map(managed::has_managers_data))
            .collect();
        // With the original put back on only some, two histories would meet under one cluster id.
        let is_unsafe = adopted.len() > 1
            || etcd.store.is_some() && managed::against_restart(name, etcd).is_some();
        let each = etcd.members.iter();
        each.filter(|member| is_unsafe || !member.installed.as_ref().is_some_and(|it| it.stopped))
            .filter(|member| {
                self.picture
                    .member(name, &member.host)
                    .is_some_and(|it| it.is_down())
            })
            .map(|member| member.host.clone())
            .collect()
    }

    pub fn kops_fault(&self) -> Option<KopsFault> {
        let kops = self.kops.as_ref()?;
        let (facts, copies) = (&*kops.facts, &kops.copies);
        let findings = self.diagnosis.findings.iter();
        let causes: IndexSet<_> = findings
            .filter(|it| it.standing != Standing::Healed)
            .map(|it| it.cause.to_string())
            .collect();
        let hosts: IndexSet<_> = facts.members().map(|(_, member)| &member.host).collect();
        let is_unbooted = |host: &&HostName| {
            let mut own = facts.etcd.keys().map(|name| Task::member(host, name));
            own.all(|member| kops.never_started.contains(&member))
        };
        let restoring = |has_begun: bool| {
            let queued = facts.etcd.iter().filter(|(_, etcd)| {
                etcd.store
                    .as_ref()
                    .is_some_and(|it| !it.restores.is_empty())
                    && managed::holds_its_data(etcd) != has_begun
            });
            queued.map(|(name, _)| name.clone()).collect()
        };
        let mut stores = facts.etcd.values().filter_map(|etcd| etcd.store.as_ref());
        let mut clusters = facts.etcd.iter();
        Some(KopsFault {
            causes: causes.into_iter().collect(),
            unbooted: hosts.into_iter().filter(is_unbooted).cloned().collect(),
            awaiting_restore: restoring(false),
            stopped_for_restore: restoring(true),
            restores_latest: stores.all(|store| {
                store
                    .restores
                    .iter()
                    .all(|it| it.backup == store.latest_backup)
            }),
            shipped: shipped(facts),
            volume_certificate_expired: kops.volume_certificate_expired,
            legacy_ran_again: facts.etcd.values().any(managed::legacy_ran_again),
            original_uid: copies.original.clone().unwrap_or_default(),
            legacy_uid: copies.legacy.clone().unwrap_or_default(),
            original_in: copies.original_in.to_owned(),
            against_restart: clusters
                .find_map(|(name, etcd)| managed::against_restart(name, etcd))
                .unwrap_or_default(),
            against_state_version: against_state_version(facts).unwrap_or_default(),
            against_legacy_data: managed::against_legacy_data(facts, copies.original_in)
                .unwrap_or_default(),
        })
    }
}

fn shipped(facts: &KopsFacts) -> Vec<String> {
    let managers = facts.etcd.values().flat_map(managed::managers);
    let each = managers.map(|(_, it)| Image::of_member(it).shipped().unwrap_or_default());
    let common = each.reduce(|all, own| all.into_iter().filter(|it| own.contains(it)).collect());
    common.into_iter().flatten().map(String::from).collect()
}

fn against_state_version(facts: &KopsFacts) -> Option<String> {
    let stale = |etcd: &KopsEtcd| {
        let stale = managed::managers(etcd).filter(|(_, it)| managed::lacks(it, &it.version));
        stale
            .map(|(_, it)| managed::nearest_shipped(it, &it.version))
            .collect::<Vec<_>>()
    };
    let cures: Vec<_> = facts.etcd.values().flat_map(stale).collect();
    match cures.is_empty() {
        true => Some("no `state` names an etcd that its etcd-manager is known to lack".to_owned()),
        false => cures.into_iter().find_map(Result::err),
    }
}

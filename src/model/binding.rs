//! What ties a run to one etcd cluster, and what the run has yet to see of that cluster's data.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ids::{ClusterId, HostName, MemberId};
use super::{Api, ClusterRecord, DataMark, Minor, StepPath};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Binding {
    pub cluster_id: Option<ClusterId>,
    pub members: IndexMap<HostName, BoundMember>,
    /// The highest revision that was seen on any of the hosts. A restore must rise above it.
    pub highest_revision: i64,
    /// The operator has waived `same-cluster` for the hosts as they were at that moment.
    #[serde(skip_serializing_if = "is_default")]
    pub is_waived: bool,
    /// The revision that the cluster had reached when the operator last agreed to anything. Their
    /// consent to a restore covers the writes up to there.
    #[serde(skip_serializing_if = "is_default")]
    pub covered_revision: Option<i64>,
    /// How many restores the run has begun. Each needs a token of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub restores: u32,
    /// The SHA-256 of the snapshot that `snapshot-lineage` has let through.
    #[serde(skip_serializing_if = "is_default")]
    pub approved_snapshot: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub restore: Option<PendingRestore>,
    /// The restored snapshot had NOSPACE raised, which has yet to be cleared.
    #[serde(skip_serializing_if = "is_default")]
    pub has_inherited_alarm: bool,
    /// The run has set etcd-manager to work, which restarts members at times of its own choosing.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_manager: bool,
    /// The hosts that have got or lost their member since the cluster file was written.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub host_changes: IndexMap<HostName, HostChange>,
    /// API servers and controllers may still hold what they read before a restore.
    #[serde(skip_serializing_if = "is_default")]
    pub has_stale_clients: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostChange {
    Joined,
    /// Its member is off the member list, and can never come back.
    Retired,
    /// A restore goes on without it. It is still a member of the cluster that had this id.
    LeftOut(Option<ClusterId>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoundMember {
    pub id: Option<MemberId>,
    /// Its cluster id is not the binding's, although it is in the place of one of that cluster's
    /// members. It may only be repaired.
    #[serde(skip_serializing_if = "is_default")]
    pub other_cluster: Option<ClusterId>,
    /// It was last seen to be of this other cluster, and is none of the run's business.
    #[serde(skip_serializing_if = "is_default")]
    pub stranger: Option<ClusterId>,
    /// No host had a member when the run began, and the run has done nothing that could start this one.
    #[serde(skip_serializing_if = "is_default")]
    pub is_blank: bool,
    /// What it held when the run last looked. It must go on from there.
    #[serde(skip_serializing_if = "is_default")]
    pub data: Option<DataMark>,
    /// The token of the run's directory on its host, which tells one machine from another.
    #[serde(skip_serializing_if = "is_default")]
    pub token: Option<String>,
    /// The run has seen it come back without that data.
    #[serde(skip_serializing_if = "is_default")]
    pub has_lost_data: bool,
    /// When the run took it down, another member had a mark, to which that member is still held.
    #[serde(skip_serializing_if = "is_default")]
    pub has_witness: bool,
    /// It was seen below the revision of a mark that has nothing else. Passing that again proves nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub has_gone_back: bool,
    /// The others were seen to have all of its data before the run stopped it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_redundant: bool,
    /// The operator has agreed to lose its own writes up to this revision.
    #[serde(skip_serializing_if = "is_default")]
    pub given_up_until: Option<i64>,
    /// Consent to a restore covers the history that it served up to this revision.
    #[serde(skip_serializing_if = "is_default")]
    pub covered_revision: Option<i64>,
    /// When the run began, it served in another cluster than some other host's member did.
    #[serde(skip_serializing_if = "is_default")]
    pub is_apart: bool,
    /// Its database from before a start is at this path, since that could not be compared.
    #[serde(skip_serializing_if = "is_default")]
    pub kept_database: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub phase: Phase,
    /// This is another after each restart.
    #[serde(skip_serializing_if = "is_default")]
    pub process: Option<String>,
    /// This is when the run first saw that process.
    #[serde(skip_serializing_if = "is_default")]
    pub process_since: Option<Timestamp>,
    /// How often it has died or restarted without the run's doing.
    #[serde(skip_serializing_if = "is_default")]
    pub restarts: u32,
    /// After such a restart, it must stay up until then before the run goes on.
    #[serde(skip_serializing_if = "is_default")]
    pub probation_ends: Option<Timestamp>,
}

impl BoundMember {
    /// Its mark, if that is of the others' history too, and it is not known to hold something else by now.
    pub fn trusted_data(&self) -> Option<DataMark> {
        self.data
            .clone()
            .filter(|_| !self.has_lost_data && !self.is_apart)
    }
}

/// What the run has done to a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Untouched,
    /// A command may have taken it down, and it may come back by itself.
    Disrupted,
    Stopped,
    Started,
    /// It serves again, and its data has been seen.
    Back,
}

impl Phase {
    pub fn awaits_proof(self) -> bool {
        matches!(self, Self::Disrupted | Self::Stopped | Self::Started)
    }
}

/// A restore that has begun, and whose data has not been seen on every member yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingRestore {
    /// The step's place in its runbook, which is the same for each item of a loop.
    pub step: StepPath,
    pub sha256: String,
    pub previous_cluster: Option<ClusterId>,
    /// The snapshot's data, at the snapshot's own revision.
    pub data: DataMark,
    /// What the restore command is to add to the revision.
    pub bump: i64,
    /// The revision at which the data must then appear.
    pub revision: i64,
    /// The operator has waived `restore-revision`.
    pub may_go_back: bool,
    /// The cluster version under which the snapshot was taken.
    #[serde(default)]
    pub series: Option<Minor>,
    pub has_space_alarm: bool,
    pub hosts: IndexMap<HostName, RestoredMember>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RestoredMember {
    /// Whether its `data_dir` held data beforehand, which shows that the path is right.
    pub had_data: bool,
    pub is_done: bool,
    /// The new one, once it has been seen on this host.
    pub cluster_id: Option<ClusterId>,
}

impl Binding {
    /// This is for a journal that has observed the members and has no `bound` event.
    pub fn of_record(record: &ClusterRecord) -> Self {
        let members = record.members.iter().map(|member| {
            let bound = BoundMember {
                id: member.id,
                ..BoundMember::default()
            };
            (member.host.clone(), bound)
        });
        Self {
            cluster_id: record.cluster_id,
            members: members.collect(),
            ..Self::default()
        }
    }

    pub fn member(&self, host: &HostName) -> BoundMember {
        self.members.get(host).cloned().unwrap_or_default()
    }

    pub fn member_mut(&mut self, host: &HostName) -> &mut BoundMember {
        self.members.entry(host.clone()).or_default()
    }

    pub fn has_seen_nothing(&self) -> bool {
        let is_unseen = |it: &BoundMember| {
            *it == BoundMember {
                token: it.token.clone(),
                ..BoundMember::default()
            }
        };
        self.cluster_id.is_none() && self.restore.is_none() && self.members.values().all(is_unseen)
    }

    /// The highest revision among the members' marks.
    pub fn reached(&self) -> Option<i64> {
        self.members
            .values()
            .filter_map(|it| Some(it.data.as_ref()?.revision))
            .max()
    }

    /// The revision up to which consent to a restore covers the history on `host`.
    pub fn covered_on(&self, host: &HostName) -> Option<i64> {
        self.member(host).covered_revision.or(self.covered_revision)
    }

    /// Lets consent to a restore cover what these members serve. Each may catch up with its peers.
    pub fn cover(&mut self, served: &[(HostName, i64)]) {
        let together = served
            .iter()
            .filter(|(host, _)| !self.member(host).is_apart);
        let highest = together.map(|(_, revision)| *revision).max();
        for (host, revision) in served {
            let member = self.member_mut(host);
            let reached = if member.is_apart {
                Some(*revision)
            } else {
                highest
            };
            member.covered_revision = member.covered_revision.max(reached);
        }
    }

    /// Whether a restore that is under way has replaced the data on `host`.
    pub fn is_restored(&self, host: &HostName) -> bool {
        let restored = self.restore.as_ref().and_then(|it| it.hosts.get(host));
        restored.is_some_and(|it| it.is_done || it.cluster_id.is_some())
    }

    /// Any other revision has writes that are no part of the restore: a failed one may have left
    /// members running, and a cluster that was set up anew counts from 1 again.
    pub fn holds_only_the_snapshot(&self, host: &HostName, revision: i64) -> bool {
        let is_unwritten = |it: &PendingRestore| match it.data.api {
            Api::V2 => revision <= it.revision,
            Api::V3 => revision == it.revision || it.may_go_back && revision == it.data.revision,
        };
        self.is_restored(host) && self.restore.as_ref().is_some_and(is_unwritten)
    }

    /// What an unfinished restore has left on the hosts is the run's own doing, and may be replaced.
    pub fn begin_restore(&mut self, restore: PendingRestore) {
        self.highest_revision = self.highest_revision.max(restore.revision);
        self.restores += 1;
        for (host, restored) in self
            .restore
            .replace(restore)
            .into_iter()
            .flat_map(|it| it.hosts)
        {
            let member = self.member_mut(&host);
            member.other_cluster = restored.cluster_id.or(member.other_cluster);
            member.has_lost_data |= restored.is_done;
        }
    }

    pub fn awaits_proof(&self) -> bool {
        let is_owed = |member: &BoundMember| member.phase.awaits_proof();
        self.restore.is_some() || self.has_inherited_alarm || self.members.values().any(is_owed)
    }

    /// What outlasts a move to another cluster id.
    pub fn successor(&self) -> Self {
        let member = |(host, member): (&HostName, &BoundMember)| {
            let kept = BoundMember {
                restarts: member.restarts,
                ..BoundMember::default()
            };
            (host.clone(), kept)
        };
        Self {
            members: self.members.iter().map(member).collect(),
            highest_revision: self.highest_revision,
            restores: self.restores,
            awaits_manager: self.awaits_manager,
            host_changes: self.host_changes.clone(),
            has_stale_clients: self.has_stale_clients,
            ..Self::default()
        }
    }
}

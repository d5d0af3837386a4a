//! What a member stores: the keys by revision, the member list, and the history behind them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use crate::etcd::{checksum, sample};
use crate::model::{Api, ClusterId, DataMark, KeyHash, KeyRevision, MemberId, Minor, RosterEntry};
use crate::ports::EtcdError;

pub const KUBE_SYSTEM: &str = "/registry/namespaces/kube-system";
/// Clients write this key once, so a wrong value in it is never overwritten.
pub const LASTING_KEY: &str = "/registry/clusterroles/admin";
pub const EMPTY_DATABASE_BYTES: u64 = 64 << 10;

/// This is the same number on every run, which `RandomState` would not give.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteId(usize);

/// The newest write of a history, which is `None` for an empty one.
pub type Head = Option<WriteId>;

/// Every write that a client has had acknowledged, with the write before it and its time. Unlike
/// revisions and ids, this tells any two histories apart, and the engine never sees it.
#[derive(Default)]
pub struct Writes(Vec<(Head, Duration)>);

impl Writes {
    pub fn add(&mut self, after: Head, at: Duration) -> WriteId {
        self.0.push((after, at));
        WriteId(self.0.len() - 1)
    }

    fn back_from(&self, head: Head) -> impl Iterator<Item = WriteId> {
        std::iter::successors(head, |write| self.0[write.0].0)
    }

    /// Whether the history that ends at `whole` has all of the one that ends at `part`.
    pub fn contains(&self, whole: Head, part: Head) -> bool {
        part.is_none_or(|part| self.back_from(whole).find(|it| *it <= part) == Some(part))
    }

    pub fn first(&self, head: Head) -> Head {
        self.back_from(head).last()
    }

    /// That history, as it was at `time`.
    pub fn as_of(&self, head: Head, time: Duration) -> Head {
        self.back_from(head).find(|write| self.0[write.0].1 <= time)
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Entry {
    /// It is empty in the entry that a restore's bump leaves.
    pub key: &'static str,
    pub created: i64,
    pub revision: i64,
    /// It is `None` for a deletion.
    pub value: Option<usize>,
}

impl Entry {
    pub fn bytes(&self) -> Vec<u8> {
        let value = self.value.unwrap_or_default();
        format!(r#"{{"metadata":{{"uid":"uid-{value}"}}}}"#).into_bytes()
    }

    pub fn to_revision(self) -> KeyRevision {
        KeyRevision {
            key: self.key.into(),
            created: self.created,
            revision: self.revision,
            checksum: checksum(
                self.key.as_bytes(),
                [self.created, self.revision],
                &self.bytes(),
            ),
            has_lease: false,
        }
    }
}

/// What Raft keeps the same on all members.
#[derive(Clone, Debug, Default)]
pub struct Replicated {
    pub term: u64,
    pub index: u64,
    pub revision: i64,
    pub compacted: i64,
    pub entries: Vec<Entry>,
    pub head: Head,
    pub members: Vec<RosterEntry>,
    /// These members have served at least once.
    pub published: Vec<MemberId>,
    pub removed: Vec<MemberId>,
    pub cluster_version: Option<Minor>,
    pub downgrade_to: Option<Minor>,
    pub has_space_alarm: bool,
    /// Old revisions take this much room until the next compaction.
    pub old_bytes: u64,
    /// The log has v2 requests until a raft snapshot is written at this index.
    pub v2_requests_until: u64,
}

impl Replicated {
    pub fn write(&mut self, key: &'static str, write: WriteId, is_deletion: bool) {
        self.revision += 1;
        let present = self
            .entries
            .iter()
            .rfind(|it| it.key == key)
            .filter(|it| it.value.is_some());
        let value = (!is_deletion || present.is_none()).then_some(write.0);
        let created = present.map_or(self.revision, |it| it.created);
        self.entries.push(Entry {
            key,
            created,
            revision: self.revision,
            value,
        });
        self.head = Some(write);
    }

    pub fn compact(&mut self, revision: i64) {
        let old = self.entries.iter().filter(|it| it.revision <= revision);
        let newest: BTreeMap<_, _> = old.map(|it| (it.key, it.revision)).collect();
        self.entries.retain(|it| {
            it.revision > revision || newest[it.key] == it.revision && it.value.is_some()
        });
        (self.compacted, self.old_bytes) = (revision, 0);
    }

    /// This is what `etcdutl snapshot restore` keeps of a snapshot.
    pub fn restored(&self, bump: i64, members: Vec<RosterEntry>) -> Self {
        let mut state = Self {
            term: 1,
            index: members.len() as u64,
            members,
            published: Vec::new(),
            removed: Vec::new(),
            cluster_version: None,
            downgrade_to: None,
            v2_requests_until: 0,
            ..self.clone()
        };
        if bump > 0 {
            let revision = self.entries.last().map_or(0, |it| it.revision) + bump;
            state.entries.push(Entry {
                key: "",
                created: 0,
                revision,
                value: Some(0),
            });
            state.revision = revision;
            state.compact(revision);
            state.old_bytes = self.old_bytes;
        }
        state
    }

    pub fn voters(&self) -> impl Iterator<Item = MemberId> {
        self.members.iter().filter(|it| !it.learner).map(|it| it.id)
    }

    pub fn listed(&self, id: MemberId) -> Option<&RosterEntry> {
        self.members.iter().find(|it| it.id == id)
    }
}

/// One member's data directory.
#[derive(Clone, Debug)]
pub struct Data {
    pub cluster: ClusterId,
    pub member: MemberId,
    pub state: Arc<Replicated>,
    /// A database file never shrinks until it is defragmented.
    pub bytes: u64,
    pub has_wrong_value: bool,
    pub has_damaged_log: bool,
    /// From 3.6 on, it follows the cluster version a moment later.
    pub storage_version: Option<Minor>,
    /// It changes whenever the database file is replaced by another.
    pub inode: u64,
}

impl Data {
    /// etcd derives every id from the peer URLs and the token, so the same settings give the same ids.
    pub fn founding(
        name: &str,
        initial_cluster: &str,
        token: &str,
        state: impl FnOnce(Vec<RosterEntry>) -> Replicated,
    ) -> Option<Self> {
        let pairs = initial_cluster
            .split(',')
            .filter_map(|pair| pair.split_once('='));
        let mut members = Vec::from_iter(pairs.map(|(name, url)| RosterEntry {
            id: MemberId(digest((url, token))),
            name: name.to_owned(),
            peer_urls: vec![url.to_owned()],
            learner: false,
        }));
        members.sort_by_key(|it| it.id.0);
        let cluster = ClusterId(digest(Vec::from_iter(members.iter().map(|it| it.id.0))));
        let member = members.iter().find(|it| it.name == name)?.id;
        Some(Self::new(cluster, member, state(members)))
    }

    pub fn new(cluster: ClusterId, member: MemberId, state: Replicated) -> Self {
        Self {
            cluster,
            member,
            bytes: EMPTY_DATABASE_BYTES + state.old_bytes,
            state: Arc::new(state),
            has_wrong_value: false,
            has_damaged_log: false,
            storage_version: None,
            inode: member.0,
        }
    }

    pub fn is_learner(&self) -> bool {
        self.state.listed(self.member).is_some_and(|it| it.learner)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.state.entries.iter().map(|entry| {
            match self.has_wrong_value && entry.key == LASTING_KEY {
                true => Entry {
                    value: Some(usize::MAX),
                    ..*entry
                },
                false => *entry,
            }
        })
    }

    /// Revision 0 means the present one.
    fn readable(&self, revision: i64) -> Result<i64, EtcdError> {
        match revision {
            0 => Ok(self.state.revision),
            _ if revision > self.state.revision => Err(EtcdError::rejected(
                "etcdserver: mvcc: required revision is a future revision",
            )),
            _ if revision < self.state.compacted => Err(compacted()),
            _ => Ok(revision),
        }
    }

    pub fn keys_at(&self, revision: i64) -> Result<BTreeMap<&'static str, Entry>, EtcdError> {
        let revision = self.readable(revision)?;
        let written = self
            .entries()
            .filter(|it| it.revision <= revision && !it.key.is_empty());
        let mut keys: BTreeMap<_, _> = written.map(|it| (it.key, it)).collect();
        keys.retain(|_, it| it.value.is_some());
        Ok(keys)
    }

    pub fn hash(&self, revision: i64) -> Result<(KeyHash, i64), EtcdError> {
        let upto = self.readable(revision)?;
        if revision != 0 && revision == self.state.compacted {
            return Err(compacted());
        }
        let value = digest(Vec::from_iter(
            self.entries().filter(|it| it.revision <= upto),
        )) as u32;
        Ok((
            KeyHash {
                value,
                compacted: self.state.compacted,
            },
            self.state.revision,
        ))
    }

    pub fn mark(&self, revision: i64) -> Result<DataMark, EtcdError> {
        let keys = self.keys_at(revision)?;
        let kube_system_uid = keys
            .get(KUBE_SYSTEM)
            .and_then(|it| it.value)
            .map(|it| format!("uid-{it}"));
        let anchors = keys.values().take(8).filter(|_| kube_system_uid.is_none());
        Ok(DataMark {
            api: Api::V3,
            revision,
            keys: Some(keys.len() as u64),
            sample: Some(sample(keys.values().map(|it| it.to_revision().checksum))),
            anchor_writes: anchors
                .clone()
                .map(|it| (it.revision, it.to_revision().checksum))
                .collect(),
            anchors: anchors.map(|it| (it.key.to_owned(), it.created)).collect(),
            kube_system_uid,
            hash: None,
            raft_index: None,
        })
    }
}

pub fn compacted() -> EtcdError {
    EtcdError::rejected("etcdserver: mvcc: required revision has been compacted")
}

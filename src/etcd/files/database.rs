//! etcd's buckets in a bbolt file: the keys by revision, the members, the alarms and the versions.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::ControlFlow;

use indexmap::IndexMap;
use prost::Message;
use serde::Deserialize;

use super::bolt::{Bolt, End, Node, damaged};
use crate::etcd::kubernetes::{KUBE_SYSTEM, uid};
use crate::etcd::mark::{SAMPLED_KEYS, checksum, sample};
use crate::model::text::one_line;
use crate::model::{Api, Change, DataMark, Database, KeyRevision, MemberId, Minor, RosterEntry};

/// A key of the bucket `key` has this length, and one byte more if the entry is a deletion.
const REVISION_BYTES: usize = 17;

/// This is `mvccpb.KeyValue`.
#[derive(Message)]
struct KeyValue {
    #[prost(bytes = "vec", tag = "1")]
    key: Vec<u8>,
    #[prost(int64, tag = "2")]
    create_revision: i64,
    #[prost(int64, tag = "3")]
    mod_revision: i64,
    #[prost(bytes = "vec", tag = "5")]
    value: Vec<u8>,
    #[prost(int64, tag = "6")]
    lease: i64,
}

/// This is `etcdserverpb.AlarmMember`.
#[derive(Message)]
struct Alarm {
    #[prost(int32, tag = "2")]
    kind: i32,
}

#[derive(Deserialize)]
struct Member {
    id: u64,
    #[serde(default)]
    name: String,
    #[serde(default, rename = "peerURLs")]
    peer_urls: Vec<String>,
    #[serde(default, rename = "isLearner")]
    learner: bool,
}

impl KeyValue {
    fn read(value: &[u8]) -> io::Result<Self> {
        Self::decode(value).map_err(|_| damaged("an entry cannot be decoded"))
    }

    fn checksum(&self) -> u32 {
        checksum(
            &self.key,
            [self.create_revision, self.mod_revision],
            &self.value,
        )
    }

    fn into_revision(self) -> KeyRevision {
        KeyRevision {
            checksum: self.checksum(),
            created: self.create_revision,
            revision: self.mod_revision,
            has_lease: self.lease != 0,
            key: self.key,
        }
    }
}

pub struct DatabaseFile<R> {
    bolt: Bolt<R>,
    buckets: HashMap<Vec<u8>, Vec<u8>>,
}

fn revision_in(bytes: &[u8]) -> i64 {
    bytes
        .first_chunk()
        .map_or(0, |main| i64::from_be_bytes(*main))
}

/// A restore's bump leaves an entry without a key, which is no write.
fn writes_in(leaf: &Node) -> io::Result<Vec<KeyRevision>> {
    let mut writes = Vec::new();
    for (revision, value) in leaf.entries()? {
        let entry = KeyValue::read(value)?;
        if revision.len() == REVISION_BYTES && !entry.key.is_empty() {
            writes.push(entry.into_revision());
        }
    }
    Ok(writes)
}

impl<R: AsyncFn(u64, u64) -> io::Result<Vec<u8>>> DatabaseFile<R> {
    /// `read` gives the bytes at an offset of a file of this `length`.
    pub async fn open(read: R, length: u64) -> io::Result<Self> {
        let ((bolt, root), mut buckets) = (Bolt::open(read, length).await?, HashMap::new());
        bolt.each(root, |name, value| {
            buckets.insert(name.to_vec(), value.to_vec());
            Ok(())
        })
        .await?;
        Ok(Self { bolt, buckets })
    }

    async fn bucket(&self, name: &str) -> io::Result<Option<Node>> {
        match self.buckets.get(name.as_bytes()) {
            Some(value) => self.bolt.bucket(value).await.map(Some),
            None => Ok(None),
        }
    }

    async fn each(
        &self,
        bucket: &str,
        visit: impl FnMut(&[u8], &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        match self.bucket(bucket).await? {
            Some(top) => self.bolt.each(top, visit).await,
            None => Ok(()),
        }
    }

    /// The writes that it has at one revision, of which a compaction may have left none.
    pub async fn writes_at(&self, revision: i64) -> io::Result<Vec<KeyRevision>> {
        let Some(keys) = self.bucket("key").await? else {
            return Ok(Vec::new());
        };
        let last = [&revision.to_be_bytes()[..], &[0xff]].concat();
        let mut writes = writes_in(&self.bolt.leaf_before(&last, keys).await?)?;
        writes.retain(|it| it.revision == revision);
        Ok(writes)
    }

    /// This reads about a dozen pages, however large the file is.
    pub async fn outline(&self) -> io::Result<Database> {
        let mut database = self.membership().await?;
        if let Some(keys) = self.bucket("key").await? {
            let first = self.bolt.leaf_at(End::First, keys.clone()).await?;
            let last = self.bolt.leaf_at(End::Last, keys).await?;
            database.last_write = last
                .entries()?
                .last()
                .map_or(0, |(key, _)| revision_in(key));
            database.oldest = writes_in(&first)?;
            database.oldest.truncate(SAMPLED_KEYS);
            database.newest = writes_in(&last)?.pop();
        }
        database.revision = database.last_write.max(1);
        self.each("meta", |key, value| {
            if key == b"finishedCompactRev" || key == b"scheduledCompactRev" {
                database.compacted = database.compacted.max(revision_in(value));
            }
            Ok(())
        })
        .await?;
        database.revision = database.revision.max(database.compacted);
        Ok(database)
    }

    /// It reads only the members, the alarms and the versions. Writes to the keys leave their pages alone.
    pub async fn membership(&self) -> io::Result<Database> {
        let mut database = Database::default();
        self.each("cluster", |key, value| {
            if key == b"clusterVersion" {
                let text = String::from_utf8_lossy(value).into_owned();
                database.cluster_version = Minor::try_from(text).ok();
            } else if key == b"downgrade" {
                let stored = serde_json::from_slice::<serde_json::Value>(value).unwrap_or_default();
                let series = stored["target-version"]
                    .as_str()
                    .filter(|_| stored["enabled"] == true);
                database.downgrade_to = series.and_then(|it| Minor::try_from(it.to_owned()).ok());
            }
            Ok(())
        })
        .await?;
        self.each("members", |_, value| {
            let member = serde_json::from_slice::<Member>(value).ok();
            database.members.extend(member.map(|member| RosterEntry {
                id: MemberId(member.id),
                name: one_line(&member.name),
                peer_urls: member.peer_urls.iter().map(|url| one_line(url)).collect(),
                learner: member.learner,
            }));
            Ok(())
        })
        .await?;
        self.each("members_removed", |key, _| {
            database
                .removed
                .extend(String::from_utf8_lossy(key).parse::<MemberId>().ok());
            Ok(())
        })
        .await?;
        self.each("alarm", |key, _| {
            let kind = Alarm::decode(key)
                .ok()
                .and_then(|it| it.kind.try_into().ok());
            let name = kind.map(|kind: etcd_client::AlarmType| kind.as_str_name().to_owned());
            database.alarms.extend(name);
            Ok(())
        })
        .await?;
        Ok(database)
    }

    /// The last change of each key among the newest `most` entries, newest first. It also tells
    /// whether those are all the entries.
    pub async fn last_changes(&self, most: usize) -> io::Result<(Vec<Change>, bool)> {
        let (mut changes, mut count) = (IndexMap::new(), 0);
        self.walk_keys(End::Last, |revision, entry| {
            let key = entry.key.clone();
            let change = match revision.len() {
                REVISION_BYTES => Change::Put(entry.into_revision()),
                _ => Change::Deleted {
                    key: entry.key,
                    revision: revision_in(revision),
                },
            };
            changes.entry(key).or_insert(change);
            count += 1;
            count < most
        })
        .await?;
        Ok((changes.into_values().collect(), count < most))
    }

    /// The namespace is among a cluster's first writes, so this seldom reads far.
    pub async fn kube_system_uid(&self) -> io::Result<Option<String>> {
        let mut found = None;
        self.walk_keys(End::First, |_, entry| {
            if entry.key == KUBE_SYSTEM.as_bytes() {
                found = uid(&entry.value);
            }
            found.is_none()
        })
        .await?;
        Ok(found)
    }

    /// It goes on for as long as `visit` gives true.
    async fn walk_keys(
        &self,
        from: End,
        mut visit: impl FnMut(&[u8], KeyValue) -> bool,
    ) -> io::Result<()> {
        let Some(top) = self.bucket("key").await? else {
            return Ok(());
        };
        let visit = |revision: &[u8], value: &[u8]| {
            let entry = KeyValue::read(value)?;
            Ok(match entry.key.is_empty() || visit(revision, entry) {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            })
        };
        self.bolt.walk(from, top, visit).await
    }

    /// What a member would serve from it, and the size of that. This reads every entry.
    pub async fn served(&self, revision: i64) -> io::Result<(DataMark, u64)> {
        let (mut live, mut kube_system_uid) = (BTreeMap::new(), None);
        self.each("key", |revision, value| {
            let entry = KeyValue::read(value)?;
            let is_write = revision.len() == REVISION_BYTES && !entry.key.is_empty();
            if entry.key == KUBE_SYSTEM.as_bytes() {
                kube_system_uid = uid(&entry.value);
            }
            let summary = (entry.checksum(), value.len() as u64);
            match is_write {
                true => live.insert(entry.key, summary),
                false => live.remove(&entry.key),
            };
            Ok(())
        })
        .await?;
        let mark = DataMark {
            api: Api::V3,
            revision,
            keys: Some(live.len() as u64),
            kube_system_uid,
            sample: Some(sample(live.values().map(|(checksum, _)| *checksum))),
            ..DataMark::default()
        };
        Ok((mark, live.values().map(|(_, bytes)| bytes).sum()))
    }
}

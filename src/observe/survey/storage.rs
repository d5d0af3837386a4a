//! A member's data directory, and the room on its disk.

use super::launch::NO_DATA_DIR;
use super::{Launch, Probed, Prober};
use crate::cluster::Member;
use crate::model::quote;

pub struct Storage {
    /// `None` if we may not look inside.
    pub contents: Option<Contents>,
    /// The directory's permission bits.
    pub mode: Option<u32>,
    /// In bytes.
    pub free: Option<u64>,
    /// The bytes of its newest raft snapshot, which holds the whole v2 store. Zero before the first.
    pub raft_snapshot: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    WriteAheadLog,
    /// No log, but a raft snapshot; the log may be in a `--wal-dir`.
    Snapshot,
    /// Only a database, which is also what a failed start leaves in an empty directory.
    Database,
    Empty,
    Missing,
}

impl Storage {
    /// For a member that serves, that means that its data is somewhere else.
    pub fn is_bare(&self) -> bool {
        matches!(self.contents, Some(Contents::Empty | Contents::Missing))
    }
}

pub(super) async fn read(
    prober: &Prober,
    member: &Member,
    launch: Option<&Launch>,
) -> Probed<Storage> {
    let dir = member
        .data_dir
        .clone()
        .or_else(|| launch.map(Launch::data_dir));
    let dir = dir.ok_or(NO_DATA_DIR)?;
    let script = format!("set -- {}\n{}", quote(&dir), include_str!("storage.sh"));
    let reply = prober.ask(script).await?;
    Ok(Storage {
        contents: match reply.text(0).as_str() {
            "wal" => Some(Contents::WriteAheadLog),
            "snapshot" => Some(Contents::Snapshot),
            "database" => Some(Contents::Database),
            "empty" => Some(Contents::Empty),
            "missing" => Some(Contents::Missing),
            _ => None,
        },
        mode: u32::from_str_radix(&reply.text(1), 8).ok(),
        free: free_in(&reply.text(2)),
        raft_snapshot: reply.text(3).parse().ok(),
    })
}

/// From `df -Pk`. Names may hold spaces, so the column is found by the percentage after it.
pub(super) fn free_in(table: &str) -> Option<u64> {
    let words: Vec<_> = table.lines().nth(1)?.split_whitespace().collect();
    let [kibibytes, _] = words
        .array_windows()
        .find(|[_, used]| used.ends_with('%'))?;
    kibibytes.parse::<u64>().ok()?.checked_mul(1024)
}

//! Reads a member's data directory.

use crate::etcd::files::{BEFORE_METHOD, Refused, WAL_HEAD, ids_in_wal, v2_request_in};
use crate::model::{Minor, quote};
use crate::ports::{Contents, DatabasePages, DirectoryListing, Reply, Storage, V2Disk};

/// Each commit moves the root page, and the old one is soon used again. So one request gives the
/// file's length, its two meta pages, and then the offset and the page of the root that each names.
pub(super) const HEAD_AND_ROOTS: &str = r#"stat -L -c %s -- "$1" || exit
size=$(($(od -An -tu4 -j24 -N4 "$1")))
rw_next_part; head -c $((2 * size)) -- "$1"
for meta in 0 $size; do
    root=$(($(od -An -tu8 -j$((meta + 32)) -N8 "$1")))
    rw_next_part; echo $((root * size))
    rw_next_part; dd if="$1" bs=$size skip=$root count=1 2>/dev/null
done"#;

pub(super) fn pages_in(reply: &Reply) -> Option<DatabasePages> {
    let root = |at: usize| {
        Some((
            reply.text(at).parse().ok()?,
            reply.parts.get(at + 1)?.clone(),
        ))
    };
    Some(DatabasePages {
        length: reply.text(0).parse().ok()?,
        head: reply.parts.get(1)?.clone(),
        roots: [2, 4].into_iter().filter_map(root).collect(),
    })
}

pub(super) fn directory_script(path: &str, note: &str) -> String {
    format!(
        "set -- {} {WAL_HEAD} {}\n{}",
        quote(path),
        quote(note),
        include_str!("directory.sh")
    )
}

pub(super) fn directory_in(reply: &Reply) -> DirectoryListing {
    DirectoryListing {
        is_empty: reply.text(0) == "empty",
        ids: reply.parts.get(2).and_then(|head| ids_in_wal(head)),
        log_inode: Some(reply.text(1)).filter(|it| !it.is_empty()),
        database_bytes: reply.text(3).parse().ok(),
        restored_at: reply.text(4).parse().ok(),
    }
}

pub(super) fn storage_script(data_dir: &str) -> String {
    format!("set -- {}\n{}", quote(data_dir), include_str!("storage.sh"))
}

pub(super) fn storage_in(reply: &Reply) -> Storage {
    Storage {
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
    }
}

/// It reads `df -Pk`. Names may hold spaces, so the column is found by the percentage after it.
pub(super) fn free_in(table: &str) -> Option<u64> {
    let words: Vec<_> = table.lines().nth(1)?.split_whitespace().collect();
    let [kibibytes, _] = words
        .array_windows()
        .find(|[_, used]| used.ends_with('%'))?;
    kibibytes.parse::<u64>().ok()?.checked_mul(1024)
}

fn refused_after(series: Minor) -> (Refused, &'static str) {
    match series < Minor(3, 6) {
        true => (Refused::OfClients, "clients"),
        false => (Refused::All, "all"),
    }
}

pub(super) fn v2_script(snap_dir: &str, wal_dir: &str, series: Minor) -> String {
    format!(
        "set -- {} {} {BEFORE_METHOD} {}\n{}",
        quote(snap_dir),
        quote(wal_dir),
        refused_after(series).1,
        include_str!("v2_store.sh")
    )
}

pub(super) fn v2_in(reply: &Reply, series: Minor) -> V2Disk {
    let (snapshot_index, (refused, _)) =
        (reply.text(0).parse().unwrap_or(0), refused_after(series));
    let mut requests = reply
        .parts
        .iter()
        .skip(2)
        .filter_map(|it| v2_request_in(it, refused));
    V2Disk {
        has_keys: reply.text(1) == "keys",
        has_requests: requests.any(|index| index > snapshot_index),
    }
}

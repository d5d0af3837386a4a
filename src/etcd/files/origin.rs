//! The record beside each of our snapshots, which says whose data it holds.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::model::{KnownSnapshot, SnapshotOrigin};

pub const ORIGIN_FORMAT: u32 = 1;
const LARGEST_RECORD: u64 = 64 << 10;

pub fn write_origin(snapshot: &Path, origin: &SnapshotOrigin) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(true).mode(0o600);
    let mut file = options.open(snapshot.with_added_extension("json"))?;
    writeln!(file, "{}", serde_json::to_string_pretty(origin)?)?;
    file.sync_all()
}

fn read(path: &Path) -> Option<SnapshotOrigin> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(LARGEST_RECORD).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok()
}

pub fn read_origin(snapshot: &Path) -> Option<SnapshotOrigin> {
    read(&snapshot.with_added_extension("json"))
}

/// A record that is damaged or missing only takes one proof away, so neither is an error.
fn records_in(directory: &Path) -> impl Iterator<Item = (PathBuf, SnapshotOrigin)> {
    let paths = directory
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path());
    let records = paths.filter(|path| path.extension() == Some("json".as_ref()));
    records.filter_map(|path| Some((path.with_extension(""), read(&path)?)))
}

pub fn origins_in(directory: &Path) -> Vec<SnapshotOrigin> {
    records_in(directory).map(|(_, origin)| origin).collect()
}

/// The snapshots that have a record, and are still there.
pub fn known_in(directory: &Path) -> Vec<KnownSnapshot> {
    let each = records_in(directory).filter_map(|(path, origin)| {
        let bytes = path.metadata().ok().filter(|it| it.is_file())?.len();
        Some(KnownSnapshot {
            path,
            bytes,
            origin,
        })
    });
    each.collect()
}

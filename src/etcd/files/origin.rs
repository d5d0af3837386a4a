//! The record beside each of our snapshots, which says whose data it holds.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::model::SnapshotOrigin;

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

/// A record that is damaged or missing only takes one proof away, so neither is an error.
pub fn origins_in(directory: &Path) -> Vec<SnapshotOrigin> {
    let paths = directory
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path());
    let records = paths.filter(|path| path.extension() == Some("json".as_ref()));
    records.filter_map(|path| read(&path)).collect()
}

//! Reads etcd's own files. They tell whose data it is while no member is there to ask.

mod bolt;
mod database;
mod origin;
mod wal;
mod wal_end;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use futures_util::FutureExt;

pub use database::DatabaseFile;
pub use origin::{ORIGIN_FORMAT, known_in, origins_in, read_origin, write_origin};
pub use wal::{BEFORE_METHOD, Refused, WAL_HEAD, ids_in_wal, v2_request_in};
pub use wal_end::LogEnd;
#[cfg(test)]
pub use wal_end::segment_ending_at;

use super::{SnapshotError, archive, snapshot};
use crate::model::{Api, DataMark, Database, SnapshotContents};

/// This many bytes at the end of a snapshot, or of an archive, hold its checksum.
pub const TAIL_BYTES: u64 = 32;

/// Verifies a snapshot or a v2 archive, and reads all of it. It blocks.
pub fn inspect(file: &File) -> Result<SnapshotContents, SnapshotError> {
    let length = file.metadata()?.len();
    let read = |offset: u64, most: u64| {
        let mut bytes = vec![0; most.min(length.saturating_sub(offset)) as usize];
        file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    };
    let tail = hex::encode(read(length.saturating_sub(TAIL_BYTES), TAIL_BYTES)?);
    if archive::is_archive(file)? {
        let (saved, unpacked) = archive::verify(file)?;
        return Ok(SnapshotContents {
            sha256: saved.sha256,
            bytes: length,
            tail,
            data: DataMark {
                api: Api::V2,
                ..DataMark::default()
            },
            live_bytes: unpacked.bytes,
            database: Database::default(),
            cluster_id: unpacked.cluster_id,
            origin: None,
        });
    }
    let saved = snapshot::verify_file(file)?;
    let (database, data, live_bytes) = read_database(read, length)?;
    Ok(SnapshotContents {
        sha256: saved.sha256,
        bytes: length,
        tail,
        data,
        live_bytes,
        database,
        cluster_id: None,
        origin: None,
    })
}

/// The reader is asynchronous for the sake of files on other machines. Here nothing ever waits.
fn read_database(
    read: impl Fn(u64, u64) -> io::Result<Vec<u8>>,
    length: u64,
) -> io::Result<(Database, DataMark, u64)> {
    let reading = async {
        let file = DatabaseFile::open(async |offset, most| read(offset, most), length).await?;
        let database = file.outline().await?;
        let (data, live_bytes) = file.served(database.revision).await?;
        Ok((database, data, live_bytes))
    };
    reading
        .now_or_never()
        .unwrap_or(Err(io::ErrorKind::WouldBlock.into()))
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let read = |offset: u64, most: u64| {
        let rest = bytes.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(most as usize)].to_vec())
    };
    let _ = (
        read_database(read, bytes.len() as u64),
        ids_in_wal(bytes),
        LogEnd::of(bytes, "0-1.wal").closing_records(),
        v2_request_in(bytes, Refused::All),
    );
}

//! Takes a snapshot. It gets its name, and counts as a backup, only once it has been verified.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::archive::Live;
use super::trial::Expected;
use super::{Etcd, Setback, failed, pending};
use crate::actions::Halt;
use crate::etcd::SnapshotError;
use crate::journal::{Event, Progress, create_private_dir};
use crate::model::text::bytes;
use crate::model::{Api, HostName, MemberStatus, RestoreCheck, SnapshotRecord};
use crate::runbook::TrialRestore;

pub(super) const DEFAULT_LIMIT: Duration = Duration::from_secs(30 * 60);
/// The database may grow meanwhile, and the journal may share the disk.
const SPARE_BYTES: u64 = 16 << 20;

/// Removed unless it has been renamed. One that a kill leaves is overwritten by `resume`.
pub(super) struct Draft {
    directory: PathBuf,
    path: PathBuf,
}

/// A file in its draft, and what a trial of it must find.
pub(super) enum Taken {
    Database {
        snapshot: SnapshotRecord,
        expected: Expected,
        /// What it lacks, for the end of the note.
        caveat: String,
    },
    Archive {
        snapshot: SnapshotRecord,
        unpacked: u64,
        live: Live,
    },
}

impl Draft {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create(&self, size: u64) -> Result<File, Halt> {
        let _ = fs::remove_file(&self.path);
        let disk = rustix::fs::statvfs(&self.directory);
        let free = disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
        let needed = size.saturating_add(SPARE_BYTES);
        if let Some(free) = free.ok().filter(|free| *free < needed) {
            return Err(Halt::Failed(format!(
                "{} has {} free, and the snapshot needs {}; make room, or choose another --snapshot-dir",
                self.directory.display(),
                bytes(free),
                bytes(needed)
            )));
        }
        let mut private = OpenOptions::new();
        private.write(true).create_new(true).mode(0o600);
        private
            .open(&self.path)
            .map_err(|error| self.unusable(error))
    }

    pub fn unusable(&self, error: io::Error) -> Halt {
        Halt::Failed(format!(
            "cannot write in {}: {error}; choose another --snapshot-dir",
            self.directory.display()
        ))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Etcd<'_> {
    pub async fn snapshot(&self, trial: TrialRestore) -> Result<String, Halt> {
        let Self { run, at, name } = *self;
        let directory = &run.orders.snapshot_dir;
        let stem = format!("{}-{name}-{}", run.cluster.name, run.id());
        let draft = Draft {
            directory: directory.clone(),
            path: directory.join(format!(".{stem}.partial")),
        };
        create_private_dir(directory).map_err(|error| draft.unusable(error))?;
        let limit = at.scope.limit(DEFAULT_LIMIT);
        let taken = self.persist(async |view| {
            // While only some members have moved to v3, the data is still in the v2 store.
            let preferred = |(host, status): &(&HostName, &MemberStatus)| {
                let is_chosen = at.scope.hosts.contains(*host);
                (status.api != Api::V2, !is_chosen, status.leads())
            };
            // A member without quorum gives snapshots too, which may lack acknowledged writes.
            match view.serving_voters().min_by_key(preferred) {
                None => pending("no member serves, so none is known to be up to date"),
                Some(from) if from.1.api == Api::V2 => {
                    self.download_archive(from, &draft, limit).await
                }
                Some(from) => run.interruptible(self.download(from, &draft)).await?,
            }
        });
        let taken = tokio::time::timeout(limit + Duration::from_secs(1), taken).await;
        let taken = taken.or(Err(Halt::failed("the snapshot timed out")))??;

        let (restore, restore_detail) = self.try_out(&taken, trial, limit).await?;
        let (mut snapshot, extension, sum, caveat) = match taken {
            Taken::Database {
                snapshot, caveat, ..
            } => (snapshot, "db", "hash", caveat),
            Taken::Archive { snapshot, .. } => (snapshot, "tar.gz", "checksum", String::new()),
        };
        (snapshot.restore, snapshot.restore_detail) = (restore, restore_detail);
        // Named by its content, so that no backup ever replaces a different one.
        snapshot.path = directory.join(format!("{stem}-{}.{extension}", &snapshot.sha256[..8]));
        fs::rename(&draft.path, &snapshot.path)
            .and_then(|()| File::open(directory)?.sync_all())
            .map_err(|error| draft.unusable(error))?;
        let restore = match snapshot.restore {
            RestoreCheck::Verified => "restore verified",
            RestoreCheck::Unchecked => "restore unchecked",
        };
        let seen = format!(
            "saved {} ({}); {sum} verified, {restore}: {}{caveat}",
            snapshot.path.display(),
            bytes(snapshot.bytes),
            snapshot.restore_detail
        );
        run.record(Event::SnapshotSaved {
            step: at.path.clone(),
            etcd: name.clone(),
            snapshot,
        })?;
        Ok(seen)
    }

    async fn try_out(
        &self,
        taken: &Taken,
        trial: TrialRestore,
        limit: Duration,
    ) -> Result<(RestoreCheck, String), Halt> {
        let checked = match taken {
            _ if trial == TrialRestore::Never => Err("the runbook asks for no trial".to_owned()),
            Taken::Database {
                snapshot, expected, ..
            } => self.trial_restore(snapshot, expected, limit).await?,
            Taken::Archive {
                snapshot,
                unpacked,
                live,
            } => {
                let host = &snapshot.taken_from;
                let found = self
                    .read_back(&snapshot.path, *unpacked, host, limit)
                    .await?;
                let found = found.map_err(|why| {
                    Halt::Failed(format!(
                        "a copy of a running member's data counts only once its keys have been read back, which is not possible: {why}\n  next: make it possible, or accept an unverified backup with `trial_restore: never`"
                    ))
                })?;
                Ok(self.compare_with_live(&found, live, host).await?)
            }
        };
        match checked {
            Ok(detail) => Ok((RestoreCheck::Verified, detail)),
            Err(why) if trial == TrialRestore::Required => Err(Halt::Failed(format!(
                "a trial restore is required, but not possible: {why}"
            ))),
            Err(why) => Ok((RestoreCheck::Unchecked, why)),
        }
    }

    async fn download(
        &self,
        (host, status): (&HostName, &MemberStatus),
        draft: &Draft,
    ) -> Result<Taken, Setback> {
        let Self { run, at, .. } = *self;
        let file = draft.create(status.db_size.unwrap_or(0))?;
        let mut client = self.client(host).await?;
        let progress = |done, total| {
            run.recorder.progress(Progress::Bytes {
                step: &at.path,
                done,
                total,
            })
        };
        let other = client.clone();
        let save = async {
            let revision = client.revision().await?;
            let keys = match client.count_keys(revision).await {
                Err(error) if error.says("compacted") => {
                    return pending("a compaction is under way");
                }
                keys => keys?,
            };
            match client.snapshot(&file, &progress).await {
                Ok(saved) => Ok((saved, revision, keys)),
                Err(SnapshotError::Etcd(error)) => Err(error.into()),
                Err(error) => failed(error),
            }
        };
        let ((saved, revision, keys), left_in_v2) =
            tokio::try_join!(save, async { Ok(other.keys_left_in_v2().await) })?;
        Ok(Taken::Database {
            snapshot: saved.record(&draft.path, host, revision),
            expected: Expected {
                keys: Some(keys),
                series: status.series(),
            },
            caveat: match left_in_v2 {
                Ok(0) => String::new(),
                Ok(keys) => format!("; the {keys} keys of the v2 store are not in it"),
                Err(error) => format!("; the v2 store is not in it, and is unchecked: {error}"),
            },
        })
    }
}

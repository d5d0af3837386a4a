//! `verify-snapshot`: checks a file that is there already, be it a snapshot or a v2 archive.

use std::path::Path;

use super::Etcd;
use super::snapshot::DEFAULT_LIMIT;
use super::trial::Expected;
use crate::actions::Halt;
use crate::etcd::{SnapshotError, archive, verify_file};
use crate::model::Api;
use crate::syntax::Template;

impl Etcd<'_> {
    pub async fn verify_snapshot(&self, file: &Template) -> Result<String, Halt> {
        let Self { run, at, name } = *self;
        let path = run.working_dir.join(self.text(file).await?);
        let (shown, limit) = (path.display(), at.scope.limit(DEFAULT_LIMIT));
        let verify = |path: &Path| match archive::is_archive(path)? {
            true => archive::verify(path).map(|(saved, unpacked)| (saved, Some(unpacked))),
            false => verify_file(path).map(|saved| (saved, None)),
        };
        let (saved, unpacked) = self.read_file(&path, verify).await?;
        let (api, sum) = unpacked.map_or((Api::V3, "hash"), |_| (Api::V2, "checksum"));

        let picture = run.look().await?;
        let answers = picture
            .etcd
            .get(name)
            .into_iter()
            .flat_map(|view| view.answers());
        let answering = answers.min_by_key(|(_, status)| status.api != api);
        let checked = match (answering, unpacked) {
            (None, _) => Err("no member runs, to tell which release should read it".to_owned()),
            (Some((_, status)), _) if status.api != api => {
                return Err(Halt::Failed(format!(
                    "{shown} is a backup of a {api} store, and the data of {name} is in {}\n  next: take another file",
                    status.api
                )));
            }
            (Some((host, _)), Some(unpacked)) => {
                let found = self.read_back(&path, unpacked, host, limit).await?;
                found.map(|found| format!("restored on {host}, with {} keys", found.keys))
            }
            (Some((host, status)), None) => {
                let path = std::path::absolute(&path).map_err(Halt::failed)?;
                let expected = Expected {
                    keys: None,
                    series: status.series(),
                };
                // Revision 0 is the newest that it has.
                self.trial_restore(&saved.record(&path, host, 0), &expected, limit)
                    .await?
            }
        };
        Ok(match checked {
            Ok(detail) => format!("{shown}: {sum} verified, restore verified: {detail}"),
            Err(why) => format!("{shown}: {sum} verified, restore unchecked: {why}"),
        })
    }

    /// Off the loop's thread, and open to an interrupt.
    pub(super) async fn read_file<T: Send + 'static>(
        &self,
        path: &Path,
        read: fn(&Path) -> Result<T, SnapshotError>,
    ) -> Result<T, Halt> {
        let (shown, path) = (path.display(), path.to_owned());
        let reading = tokio::task::spawn_blocking(move || read(&path));
        let read = self.run.interruptible(reading).await?;
        read.map_err(Halt::failed)?.map_err(|error| {
            Halt::Failed(match error {
                SnapshotError::Disk(error) => format!("cannot read {shown}: {error}"),
                SnapshotError::BadArchive(_) => format!(
                    "{shown}: {error}\n  next: take another file; a gzipped v3 snapshot must be unpacked first"
                ),
                _ => format!(
                    "{shown}: {error}\n  next: take another snapshot file; a copy of member/snap/db is not one"
                ),
            })
        })
    }
}

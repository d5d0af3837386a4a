//! The results of rehearsals, one file for each, in the state directory.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::store::{Store, create_private_dir};
use crate::model::Rehearsal;

impl Store {
    fn rehearsals_dir(&self) -> PathBuf {
        self.root.join("rehearsals")
    }

    /// The file appears whole or not at all.
    pub fn keep_rehearsal(&self, rehearsal: &Rehearsal) -> io::Result<PathBuf> {
        let directory = self.rehearsals_dir();
        create_private_dir(&directory)?;
        let stamp = rehearsal.at.strftime("%Y%m%d-%H%M%S");
        let path = directory.join(format!("{stamp}-{:06x}.json", fastrand::u32(..1 << 24)));
        let mut draft = tempfile::NamedTempFile::new_in(&directory)?;
        draft.write_all(&serde_json::to_vec_pretty(rehearsal)?)?;
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        Ok(path)
    }

    /// Those of the cluster with this name, oldest first. A file that cannot be read is no rehearsal.
    pub fn rehearsals(&self, cluster: &str) -> Vec<Rehearsal> {
        let files = fs::read_dir(self.rehearsals_dir())
            .into_iter()
            .flatten()
            .flatten();
        let mut known: Vec<Rehearsal> = files
            .filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok())
            .collect();
        known.retain(|it| it.format == Rehearsal::FORMAT && it.cluster == cluster);
        known.sort_by_key(|it| it.at);
        known
    }
}

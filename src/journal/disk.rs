//! Implements [`JournalStorage`] with a file in the run's directory.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::file::io_error;
use super::{JournalError, RunDir};
use crate::ports::JournalStorage;

/// Disk space that is set aside, and given back when the disk fills, so that the run can still
/// journal its way to a safe point.
const RESERVE: (&str, usize) = ("reserve", 256 << 10);

pub struct JournalFile {
    path: PathBuf,
    file: File,
    length: u64,
    unsynced: bool,
    /// The lock that keeps other processes out, while a run has the file open.
    exclusive: Option<File>,
}

impl JournalFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)?;
        Ok(Self {
            path: path.to_owned(),
            length: file.metadata()?.len(),
            file,
            unsynced: true,
            exclusive: None,
        })
    }

    /// Locks the run against other processes, and sets the reserve aside.
    pub fn of_run(dir: &RunDir) -> Result<Self, JournalError> {
        let (exclusive, path) = (dir.lock()?, dir.journal());
        let mut journal = Self::open(&path).map_err(io_error(&path))?;
        journal.exclusive = Some(exclusive);
        // A copy may have lost its mode. Neither that nor a missing reserve is worth refusing a repair for.
        let _ = fs::set_permissions(dir.path(), Permissions::from_mode(0o700));
        // The bytes are random, or a compressing file system would set nothing aside.
        let mut filler = vec![0; RESERVE.1];
        fastrand::fill(&mut filler);
        let reserve = super::output::create_private(&path.with_file_name(RESERVE.0));
        if reserve
            .and_then(|mut file| file.write_all(&filler))
            .is_err()
        {
            journal.release_reserve();
        }
        Ok(journal)
    }
}

impl JournalStorage for JournalFile {
    fn reader(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(BufReader::new(File::open(&self.path)?)))
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.length = length;
        self.file.set_len(length)
    }

    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        self.unsynced = true;
        if let Err(error) = self.file.write_all_at(line, self.length) {
            self.file.set_len(self.length)?;
            return Err(error);
        }
        self.length += line.len() as u64;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        if self.unsynced {
            self.file.sync_data()?;
            self.unsynced = false;
        }
        Ok(())
    }

    fn release_reserve(&mut self) -> bool {
        fs::remove_file(self.path.with_file_name(RESERVE.0)).is_ok()
    }
}

impl Drop for JournalFile {
    fn drop(&mut self) {
        if self.exclusive.is_some() {
            self.release_reserve();
        }
    }
}

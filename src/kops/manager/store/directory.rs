//! A store in a directory of this machine.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::files::{Entry, Files, Size};

/// Deeper than any store, so it must be a loop of links.
const DEEPEST: usize = 8;

pub(super) struct Directory(PathBuf);

impl Directory {
    pub fn new(root: &str) -> Self {
        Self(root.into())
    }

    /// A `file://` store is usually a path on the hosts. Taking its absence here for an empty
    /// store would hide a queued restore.
    fn path(&self, key: &str) -> io::Result<PathBuf> {
        match unless_missing(fs::metadata(&self.0))? {
            Some(root) if root.is_dir() => Ok(self.0.join(key)),
            _ => Err(io::Error::other(
                "the store is not a directory on this machine; mount it here at the same path",
            )),
        }
    }

    /// Writes the content beside the file's place, and lets `publish` give it its name.
    fn put(
        &self,
        key: &str,
        bytes: &[u8],
        publish: impl FnOnce(NamedTempFile, &Path) -> io::Result<bool>,
    ) -> io::Result<bool> {
        let path = self.path(key)?;
        let folder = path.parent().unwrap_or(&self.0);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        let published = publish(draft, &path)?;
        File::open(folder)?.sync_all()?;
        Ok(published)
    }
}

impl Files for Directory {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let (mut entries, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        let root = self.path("")?;
        while let Some(folder) = folders.pop() {
            if folder.matches('/').count() > DEEPEST {
                return Err(io::Error::other(format!("{folder} is nested too deeply")));
            }
            // etcd-manager removes old backups meanwhile.
            let children = unless_missing(fs::read_dir(root.join(&folder)))?;
            for child in children.into_iter().flatten() {
                let child = child?;
                let key = format!("{folder}{}", child.file_name().display());
                match unless_missing(fs::metadata(child.path()))? {
                    // Only root may look inside, where the store is a volume of its own.
                    _ if key == "lost+found" => {}
                    Some(found) if found.is_dir() => folders.push(key + "/"),
                    Some(found) => entries.push(Entry {
                        key,
                        bytes: found.len(),
                    }),
                    None => {}
                }
            }
        }
        Ok(entries)
    }

    fn open(&self, key: &str, _: Size) -> io::Result<Option<Box<dyn Read>>> {
        let file = unless_missing(File::open(self.path(key)?))?;
        Ok(file.map(|file| Box::new(file) as _))
    }

    fn write(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        let replace = |draft: NamedTempFile, path: &Path| Ok(draft.persist(path).map(|_| true)?);
        self.put(key, bytes, replace).map(drop)
    }

    fn create(&self, key: &str, bytes: &[u8]) -> io::Result<bool> {
        self.put(key, bytes, |draft, path| {
            match draft.persist_noclobber(path) {
                Ok(_) => Ok(true),
                Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(false),
                Err(refused) => Err(refused.error),
            }
        })
    }

    fn remove(&self, key: &str) -> io::Result<()> {
        let path = self.path(key)?;
        unless_missing(fs::remove_file(&path))?;
        // A command's folder goes with it, as on S3. This fails, rightly, unless it is empty.
        if let Some(folder) = path.parent().filter(|_| key.matches('/').count() > 1) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

//! A private directory for the sockets and the log of one ssh master.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use tempfile::TempDir;

use crate::ports::SshError;

const PREFIX: &str = "rollwright-";
const IN_USE: &str = "in-use";

pub struct Workspace {
    dir: TempDir,
    _in_use: File,
}

impl Workspace {
    pub fn new() -> Result<Self, SshError> {
        static SWEPT: Once = Once::new();
        // A socket's path has room for about 100 bytes, and ssh gives `%` and `:` a meaning.
        let usable = |dir: &PathBuf| {
            let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
            dir.as_os_str().len() <= 30 && dir.as_os_str().as_encoded_bytes().iter().all(plain)
        };
        let parent = Some(std::env::temp_dir())
            .filter(usable)
            .unwrap_or_else(|| "/tmp".into());
        SWEPT.call_once(|| sweep(&parent));
        Self::create(&parent).map_err(|error| {
            SshError::Local(format!(
                "cannot make a directory for ssh in {}: {error}",
                parent.display()
            ))
        })
    }

    fn create(parent: &Path) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(private)
            .tempdir_in(parent)?;
        // Locked before it gets the name that `sweep` looks for.
        let in_use = File::create(dir.path().join("new"))?;
        in_use.lock()?;
        fs::rename(dir.path().join("new"), dir.path().join(IN_USE))?;
        Ok(Self {
            dir,
            _in_use: in_use,
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }
}

/// Removes what killed processes of this user have left.
fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry
                .metadata()
                .is_ok_and(|m| m.is_dir() && m.uid() == rustix::process::getuid().as_raw());
        if ours && File::open(entry.path().join(IN_USE)).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

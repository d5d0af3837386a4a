//! The private directory that holds control sockets, and the configuration that ssh is run with.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use openssh::{ControlPersist, KnownHosts, SessionBuilder};
use tempfile::TempDir;

use crate::cluster::SshSettings;
use crate::ports::{Machine, SshError};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PREFIX: &str = "rollwright-";
const IN_USE: &str = "in-use";

/// The first value that ssh reads for an option wins. Only a file reaches the jump hosts too.
const OURS: &str = "\
StrictHostKeyChecking yes
BatchMode yes
ConnectTimeout 10
ServerAliveInterval 5
ServerAliveCountMax 3
ControlMaster no
ControlPath none
RemoteCommand none
RequestTTY no
ClearAllForwardings yes
LogLevel INFO
";

pub struct Workspace {
    dir: TempDir,
    _in_use: File,
}

impl Workspace {
    pub fn new(settings: &SshSettings) -> Result<Self, SshError> {
        let theirs = match &settings.config {
            // Copied, since ssh would refuse to include a file that its group can write.
            Some(path) => fs::read(path).map_err(|error| {
                SshError::Local(format!(
                    "cannot read `ssh.config`, {}: {error}",
                    path.display()
                ))
            })?,
            None => b"Include ~/.ssh/config\nInclude /etc/ssh/ssh_config\n".to_vec(),
        };
        // A socket's path has room for about 100 bytes, and ssh gives the configuration's path to
        // a shell when it jumps.
        let usable = |dir: &PathBuf| {
            let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
            dir.as_os_str().len() <= 30 && dir.as_os_str().as_encoded_bytes().iter().all(plain)
        };
        let parent = Some(std::env::temp_dir())
            .filter(usable)
            .unwrap_or_else(|| "/tmp".into());
        sweep(&parent);
        Self::create(&parent, &theirs).map_err(|error| {
            SshError::Local(format!(
                "cannot make a directory for ssh in {}: {error}",
                parent.display()
            ))
        })
    }

    fn create(parent: &Path, theirs: &[u8]) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(private)
            .tempdir_in(parent)?;
        // Locked before it gets the name that `sweep` looks for.
        let in_use = File::create(dir.path().join("new"))?;
        in_use.lock()?;
        fs::rename(dir.path().join("new"), dir.path().join(IN_USE))?;
        fs::write(
            dir.path().join("config"),
            [OURS.as_bytes(), theirs].concat(),
        )?;
        Ok(Self {
            dir,
            _in_use: in_use,
        })
    }

    /// The usual configuration, after a section for this machine alone, which no jump host matches.
    pub fn builder_for(
        &self,
        machine: &Machine,
        settings: &SshSettings,
    ) -> Result<SessionBuilder, SshError> {
        let Machine {
            instance, address, ..
        } = machine;
        let known_hosts = machine.known_hosts.display().to_string().replace('%', "%%");
        let section = format!(
            "Host {address}\nHostKeyAlias {instance}\nUserKnownHostsFile {known_hosts:?}\n\
             CheckHostIP no\nHashKnownHosts no\nUpdateHostKeys no\nHost *\n"
        );
        let path = self.dir.path().join(format!("config-{instance}"));
        let usual = fs::read(self.dir.path().join("config"));
        let written =
            usual.and_then(|usual| fs::write(&path, [section.as_bytes(), &usual].concat()));
        written.map_err(|error| {
            SshError::Local(format!("cannot write {}: {error}", path.display()))
        })?;
        let mut builder = self.builder(settings);
        builder.config_file(path);
        if machine.learns_key {
            builder.known_hosts_check(KnownHosts::Add);
        }
        Ok(builder)
    }

    pub fn builder(&self, settings: &SshSettings) -> SessionBuilder {
        let mut builder = SessionBuilder::default();
        builder
            .known_hosts_check(KnownHosts::Strict)
            .config_file(self.dir.path().join("config"))
            .control_directory(self.dir.path())
            .jump_hosts(&settings.jump);
        // After a SIGKILL nobody tells the master to leave.
        if let Some(seconds) = std::num::NonZeroUsize::new(5) {
            builder.control_persist(ControlPersist::IdleFor(seconds));
        }
        if let Some(user) = &settings.user {
            builder.user(user.clone());
        }
        builder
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

//! Boots and halts a lab host: an init, and below it an sshd and the host's etcd members.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};
use tokio::net::TcpStream;
use tokio::process::Command;

use super::layout::{Host, Layout};
use super::{LabError, files, programs};

const BOOT_LIMIT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// Whether a booting host starts its etcd members.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Members {
    Start,
    LeaveStopped,
}

pub(super) fn create(host: &Host) -> Result<(), LabError> {
    files::make_dir(&host.dir)?;
    files::write(&host.service_log, "")?;
    files::write_script(&host.dir.join("boot"), include_str!("scripts/boot.sh"))?;
    files::write_script(&host.dir.join("login"), include_str!("scripts/login.sh"))
}

/// Returns once a login has worked.
pub(super) async fn start(layout: &Layout, host: &Host, members: Members) -> Result<(), LabError> {
    let log_path = host.dir.join("sshd.log");
    let log = File::options().create(true).append(true).open(&log_path);
    let mut init = programs::daemon("init", &host.dir, &layout.id.host(&host.name))?;
    init.arg(programs::sshd()?)
        .stderr(log.map_err(LabError::io("write", &log_path))?);
    if let Members::Start = members {
        let with_member = host
            .etcd
            .iter()
            .filter(|(_, it)| !host.is_spare || it.data_dir.exists());
        init.args(with_member.map(|(name, _)| name));
    }
    let mut init = init.spawn().map_err(LabError::io("run", "setsid"))?;
    let cause = tokio::select! {
        outcome = log_in(layout, host) => match outcome {
            Ok(()) => return Ok(()),
            Err(error) => error.to_string(),
        },
        _ = init.wait() => "it exited".to_owned(),
        () = tokio::time::sleep(BOOT_LIMIT) => format!("nothing listens on {}", host.ssh),
    };
    Err(LabError::DidNotStart {
        what: format!("the sshd of host `{}`", host.name),
        cause,
        log: files::log_tail(&log_path),
    })
}

async fn log_in(layout: &Layout, host: &Host) -> Result<(), LabError> {
    while TcpStream::connect(host.ssh).await.is_err() {
        tokio::time::sleep(POLL).await;
    }
    let mut ssh = Command::new("ssh");
    ssh.arg("-F")
        .arg(&layout.ssh_config)
        .args([&host.name, "true"]);
    programs::run(&mut ssh).await.map(drop)
}

/// Like pulling the plug: every process of the host gets SIGKILL.
pub(crate) fn halt_host(dir: &Path, name: &str) -> Result<(), LabError> {
    let layout = Layout::read(dir)?;
    layout.id.host(&layout.host(name)?.name).kill_all()
}

/// Starts a halted host under a new boot id.
pub(crate) async fn boot_host(dir: &Path, name: &str, members: Members) -> Result<(), LabError> {
    let layout = Layout::read(dir)?;
    let host = layout.host(name)?;
    if layout.id.host(name).is_in_use() {
        return Err(LabError::HostRunning(name.to_owned()));
    }
    let boot_id = files::read(Path::new("/proc/sys/kernel/random/uuid"))?;
    files::write(&host.dir.join("boot_id"), &boot_id)?;
    start(&layout, host, members).await
}

/// An init's whole life. It adopts and reaps the host's orphans, so that they stay provably the
/// lab's and leave no zombies, and ends when the last has gone.
pub(crate) fn be_init(host_dir: &Path, boot_arguments: &[OsString]) -> Result<(), LabError> {
    let boot = host_dir.join("boot");
    set_child_subreaper(Some(getpid()))
        .map_err(std::io::Error::from)
        .and_then(|()| {
            std::process::Command::new(&boot)
                .args(boot_arguments)
                .spawn()
        })
        .map_err(LabError::io("run", &boot))?;
    while let Ok(_) | Err(Errno::INTR) = wait(WaitOptions::empty()) {}
    Ok(())
}

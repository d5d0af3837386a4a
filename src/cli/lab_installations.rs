//! `rollwright lab systemd` and `lab kubeadm`: real installations in namespaces.

use std::convert::Infallible;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::lab::LabError;
use crate::lab::namespaces::Kind;

#[derive(Debug, Args)]
pub(super) struct InstallationArgs<Up: Args> {
    /// The lab's directory [default: rollwright-KIND-lab-UID in the temporary directory]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command<Up>,
}

#[derive(Debug, Subcommand)]
enum Command<Up: Args> {
    /// Boot the hosts, start etcd 3.4 on them, and write an ssh configuration for `init --ssh`
    Up {
        #[command(flatten)]
        options: Up,
        /// Take the lab down when this process ends
        #[arg(long, value_name = "PID")]
        owner: Option<u32>,
    },
    /// End every process of the lab and remove its directory
    Down,
    /// Run a shell command as root on a host
    Ssh {
        host: String,
        /// Joined with spaces, as by ssh
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
}

pub(super) trait Installation: Args {
    const KIND: Kind;
    fn into_flags(self) -> Vec<String>;
}

#[derive(Debug, Args)]
pub(super) struct Systemd {
    /// Add a second etcd cluster, on the same binary
    #[arg(long)]
    events: bool,
    /// Install no etcd, so that you can try an installation of your own
    #[arg(long, conflicts_with = "events")]
    bare: bool,
    /// Give the bare hosts this program, from Debian's packages
    #[arg(long, value_name = "PROGRAM", requires = "bare", value_parser = ["docker", "podman", "dnf"])]
    with: Option<String>,
}

#[derive(Debug, Args)]
pub(super) struct Kubeadm {
    /// How many control planes
    #[arg(long, value_name = "N", default_value = "3", value_parser = ["1", "3"])]
    hosts: String,
    /// How many workers, which have Kubernetes from packages
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=4))]
    workers: u8,
    /// The Kubernetes release to start on
    #[arg(long, value_name = "VERSION", default_value = "1.21.2", value_parser = ["1.21.2", "1.32.3", "1.33.4", "1.34.3"])]
    kubernetes: String,
    /// The etcd release to start on [default: 3.4.13 under 1.21, and otherwise 3.5.16]
    #[arg(long, value_name = "VERSION")]
    etcd: Option<String>,
    /// Only the kubelets and etcd's static pods, with no API server
    #[arg(long, conflicts_with = "workers")]
    etcd_only: bool,
}

impl Installation for Systemd {
    const KIND: Kind = Kind::Systemd;

    fn into_flags(self) -> Vec<String> {
        let flags = [
            self.events.then(|| "--events".to_owned()),
            self.bare.then(|| "--bare".to_owned()),
            self.with.map(|it| format!("--program={it}")),
        ];
        flags.into_iter().flatten().collect()
    }
}

impl Installation for Kubeadm {
    const KIND: Kind = Kind::Kubeadm;

    fn into_flags(self) -> Vec<String> {
        let counts = [
            format!("--hosts={}", self.hosts),
            format!("--workers={}", self.workers),
            format!("--kubernetes={}", self.kubernetes),
        ];
        counts
            .into_iter()
            .chain(self.etcd.map(|it| format!("--etcd={it}")))
            .chain(self.etcd_only.then(|| "--etcd-only".to_owned()))
            .collect()
    }
}

/// Returns only if the command could not be started.
pub(super) fn execute<Up: Installation>(
    arguments: InstallationArgs<Up>,
) -> Result<Infallible, LabError> {
    let dir = Up::KIND.dir(arguments.dir);
    match arguments.command {
        Command::Up { options, owner } => {
            let mut flags = options.into_flags();
            flags.extend(owner.map(|pid| format!("--owner={pid}")));
            Up::KIND.up(&dir, flags)
        }
        Command::Down => Up::KIND.run(&dir, "down", &[]),
        Command::Ssh { host, command } => Up::KIND.ssh(&dir, &host, &command),
    }
}

//! Keys and configuration for the lab's sshds, and for the client that reaches them.

use std::path::Path;

use tokio::process::Command;

use super::layout::{Host, Layout};
use super::processes::MARK_VARIABLE;
use super::{LabError, files, programs};

pub(super) async fn create(layout: &Layout) -> Result<(), LabError> {
    make_key(&layout.identity_file).await?;
    let mut known_hosts = String::new();
    for host in &layout.hosts {
        let public_key = make_key(&host.dir.join("host_key")).await?;
        known_hosts += &format!("{} {}\n", host.name, public_key.trim());
        files::write(&host.dir.join("sshd_config"), &server_config(layout, host))?;
    }
    files::write(&layout.known_hosts, &known_hosts)?;
    files::write(&layout.ssh_config, &client_config(layout))
}

/// Returns the public half.
async fn make_key(path: &Path) -> Result<String, LabError> {
    let arguments = ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"];
    programs::run(Command::new("ssh-keygen").args(arguments).arg(path)).await?;
    files::read(&path.with_extension("pub"))
}

/// `StrictModes` would refuse a lab below /tmp. The key exchange is the cheapest sound one.
fn server_config(layout: &Layout, host: &Host) -> String {
    format!(
        r#"ListenAddress {address}
HostKey "{dir}/host_key"
PidFile none
AuthorizedKeysFile "{identity}.pub"
AuthenticationMethods publickey
PermitRootLogin prohibit-password
KexAlgorithms curve25519-sha256,curve25519-sha256@libssh.org
MaxStartups 100
StrictModes no
UsePAM no
PermitUserRC no
PrintMotd no
PrintLastLog no
SetEnv "HOME={home}" {MARK_VARIABLE}={mark}
ForceCommand exec '{dir}/login'
"#,
        address = host.ssh,
        dir = host.dir.display(),
        identity = layout.identity_file.display(),
        home = host.home.display(),
        mark = layout.id.host(&host.name).as_str(),
    )
}

/// Host keys are filed under the host's name, so they also hold through a relay or a tunnel.
fn client_config(layout: &Layout) -> String {
    let mut config = String::new();
    for Host { name, ssh, .. } in &layout.hosts {
        config += &format!(
            "Host {name}\n  HostName {}\n  Port {}\n  HostKeyAlias {name}\n\n",
            ssh.ip(),
            ssh.port()
        );
    }
    config
        + &format!(
            r#"Host *
  IdentityFile "{identity}"
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile "{known_hosts}"
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
  UpdateHostKeys no
  BatchMode yes
"#,
            identity = layout.identity_file.display(),
            known_hosts = layout.known_hosts.display(),
        )
}

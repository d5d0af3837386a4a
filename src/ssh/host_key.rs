//! Checks that a master which the operator has open leads to the host that is meant.
//!
//! A `ControlPath` is usually made of the address, the port and the user. Two sites can have the same
//! private address behind different jump hosts, and then share that path.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use tokio::net::UnixStream;

use super::channel::{Channel, Opening, Request, SILENCE_TIMEOUT};
use super::config::{Hop, ssh};
use super::failure;
use super::master::{Master, through};
use super::relay;
use super::workspace::Workspace;
use crate::ports::SshError;

/// A proxy inherits nothing from ssh but its standard error, so that is made the socket.
const PROXY: &str = "sh -c 'dd bs=65536 <&2 2>/dev/null & exec dd bs=65536 >&2 2>/dev/null'";

#[derive(PartialEq, Eq)]
pub enum Verdict {
    Right,
    /// It has another key or no known one, or it gives us no session.
    Unusable,
    /// The host cannot relay to its own sshd.
    Unchecked,
}

/// ssh greets the host's sshd from within, and so checks its key as for a new login. It tries no way to log in.
pub async fn check(master: &Master, host: &Hop) -> Verdict {
    let request = Request {
        host: &host.destination.name,
        sudo: None,
        script: &relay::script("$SSH_CONNECTION; set -- \"$3\" \"$4\""),
        input: "",
    };
    let channel = match Channel::open(master, Arc::default(), &request).await {
        Ok(channel) => channel,
        Err(Opening::Refused | Opening::Needs(_) | Opening::Failed(_)) => return Verdict::Unusable,
    };
    match tokio::time::timeout(SILENCE_TIMEOUT, greet(channel, host)).await {
        Ok(Some(SshError::Denied(_))) => Verdict::Right,
        Ok(Some(SshError::HostKeyChanged | SshError::HostKeyUnknown)) => Verdict::Unusable,
        _ => Verdict::Unchecked,
    }
}

/// It returns how the login has failed.
async fn greet(channel: Channel, host: &Hop) -> Option<SshError> {
    let (relay, workspace) = (relay::started(channel).await.ok()??, Workspace::new().ok()?);
    let (ours, theirs) = std::os::unix::net::UnixStream::pair().ok()?;
    ours.set_nonblocking(true).ok()?;
    let ours = UnixStream::from_std(ours).ok()?;
    let mut ssh = tokio::process::Command::from(ssh());
    ssh.args([
        "-N",
        "-S",
        "none",
        "-oBatchMode=yes",
        "-oPreferredAuthentications=none",
        "-oLogLevel=ERROR",
        "-oClearAllForwardings=yes",
    ]);
    ssh.args(through(PROXY))
        .arg("-E")
        .arg(workspace.file("log"));
    ssh.args(host.destination.arguments())
        .stderr(OwnedFd::from(theirs));
    let mut child = ssh.process_group(0).kill_on_drop(true).spawn().ok()?;
    drop(ssh);
    let relaying = async {
        relay::join(ours, relay, || {}).await;
        std::future::pending().await
    };
    tokio::select! {
        _ = child.wait() => {}
        () = relaying => {}
    }
    let log = std::fs::read(workspace.file("log")).ok()?;
    Some(failure::from_log(&String::from_utf8_lossy(&log)))
}

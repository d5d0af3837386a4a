//! Installs the lab's etcd members, and waits until they serve.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::process::Command;

use super::endpoint::Endpoint;
use super::layout::{Host, Layout, Member};
use super::pki::Authority;
use super::{LabError, files, programs};

const READY_LIMIT: Duration = Duration::from_secs(90);
const READ_LIMIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);

pub(super) fn create(layout: &Layout, cluster: &str, cache: &Path) -> Result<(), LabError> {
    let authority = Authority::create(&layout.dir, cluster)?;
    let members: Vec<_> = layout
        .installations()
        .filter(|(_, name, _)| *name == cluster)
        .collect();
    let peers: Vec<_> = members
        .iter()
        .filter(|(host, ..)| !host.is_spare)
        .map(|(host, _, member)| format!("{}={}", host.name, member.peer_url))
        .collect();
    let bootstrap = shell_variables(&[
        ("members", &peers.join(",")),
        ("token", &format!("{}-{cluster}", layout.id)),
        ("state", "new"),
    ]);
    for (host, _, member) in members {
        let settings = shell_variables(&[
            ("name", &host.name),
            ("cluster", cluster),
            ("client_url", &member.client_url),
            ("peer_url", &member.peer_url),
            ("cache", &cache.to_string_lossy()),
            ("mark", layout.id.host(&host.name).as_str()),
        ]);
        files::make_dir(&member.dir)?;
        files::write_script(&member.service, include_str!("scripts/service.sh"))?;
        files::write(&member.dir.join("settings"), &settings)?;
        files::write(&member.dir.join("bootstrap"), &bootstrap)?;
        files::write(&member.dir.join("flags"), "")?;
        authority.equip(host, &member.dir.join("pki"))?;
        let bin = member.dir.join("bin");
        symlink(cache.join(&layout.version), &bin).map_err(LabError::io("create", bin))?;
    }
    Ok(())
}

fn shell_variables(variables: &[(&str, &str)]) -> String {
    // Only a NUL cannot be quoted, and no path, name or address holds one.
    let line = |(name, value): &(&str, &str)| {
        format!("{name}={}\n", shlex::try_quote(value).unwrap_or_default())
    };
    variables.iter().map(line).collect()
}

pub(super) async fn wait_until_serving(
    host: &Host,
    cluster: &str,
    member: &Member,
    release: &str,
) -> Result<(), LabError> {
    let endpoint = member.endpoint(cluster);
    let deadline = Instant::now() + READY_LIMIT;
    loop {
        let cause = match check_serving(&endpoint, release).await {
            Ok(()) => return Ok(()),
            Err(_) if has_exited(member).await => "it exited".to_owned(),
            Err(cause) if Instant::now() > deadline => cause,
            Err(_) => {
                tokio::time::sleep(POLL).await;
                continue;
            }
        };
        return Err(LabError::DidNotStart {
            what: format!("etcd `{cluster}` on host `{}`", host.name),
            cause,
            log: files::log_tail(&member.log),
        });
    }
}

pub(super) async fn has_exited(member: &Member) -> bool {
    programs::run(Command::new(&member.service).arg("status"))
        .await
        .is_err()
}

/// A new cluster answers reads before it has settled on its version, so both are checked.
async fn check_serving(endpoint: &Endpoint, release: &str) -> Result<(), String> {
    endpoint
        .call(READ_LIMIT, async |mut client| {
            client.get("health", None).await
        })
        .await
        .map_err(|error| error.to_string())?;
    let mut curl = Command::new("curl");
    curl.args([
        "-q",
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--max-time",
        "5",
    ]);
    curl.arg("--cacert").arg(&endpoint.tls.ca);
    curl.arg("--cert")
        .arg(&endpoint.tls.cert)
        .arg("--key")
        .arg(&endpoint.tls.key);
    curl.arg(format!("{}/version", endpoint.url));
    let versions = programs::run(&mut curl)
        .await
        .map_err(|error| error.to_string())?;
    let minor = release.rsplit_once('.').map_or(release, |(minor, _)| minor);
    if versions.contains(&format!(r#""etcdcluster":"{minor}.0""#)) {
        Ok(())
    } else {
        Err(format!("it reports {versions}"))
    }
}

//! `init --ssh`: looks at the hosts, and describes the members that they run.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::file::{Place, UNWRITTEN, scalar};
use super::{InitArgs, existing};
use crate::cluster::{
    EtcdCluster, KubeadmSettings, Member, SshSettings, Supervisor, SystemdSettings,
};
use crate::frontend::exit::Failure;
use crate::model::text::{joined, list};
use crate::model::{EtcdName, HostName};
use crate::platform::supervised::discovery::{self, Finding};
use crate::syntax::Source;

/// Each host's `vars`: what differs between them.
type Vars = IndexMap<HostName, Vec<String>>;

/// The file's text, and what was found.
pub async fn describe(
    args: &InitArgs,
    place: &Place,
    mut ssh: SshSettings,
) -> Result<(String, Vec<String>), Failure> {
    let unwritten = |why: String| Failure::bad_input(format!("{why}\nNothing was written."));
    let pool = |ssh: &SshSettings| {
        let mut lines = place.head("new", "commands", ssh)?;
        lines.push("hosts:".to_owned());
        lines.extend(
            args.ssh
                .iter()
                .map(|it| format!("  - {{ {} }}", host_keys(it))),
        );
        let cluster = place.parse(&Source::new(UNWRITTEN, &lines.join("\n")))?;
        Ok::<_, Failure>(crate::platform::ssh_pool(&cluster, None)?)
    };
    ssh.sudo = false;
    let mut hosts = pool(&ssh)?;
    hosts.connect().await;
    for link in hosts.links() {
        ssh.sudo |= !link
            .connection()
            .await
            .is_ok_and(|it| it.info().logs_in_as_root);
    }
    if ssh.sudo {
        hosts = pool(&ssh)?;
    }
    let findings = discovery::on_each(hosts.links()).await.map_err(unwritten)?;
    let supervisor = findings.iter().find_map(|it| it.supervisor.clone());
    let is_external = supervisor.is_none() && findings.iter().any(|it| it.has_api_server);
    let supervisor =
        supervisor.or(is_external.then(|| Supervisor::Kubeadm(KubeadmSettings::default())));
    let supervisor = supervisor.unwrap_or(Supervisor::Systemd(SystemdSettings::default()));
    let is_worker = |it: &Finding| it.is_node && !it.has_api_server && it.members.is_empty();
    let has_members = findings.iter().any(|it| !it.members.is_empty());
    let with_members: Vec<_> = findings
        .iter()
        .filter(|it| !is_external && (!is_worker(it) || !has_members))
        .collect();
    let clusters = discovery::clusters(&with_members, &supervisor).map_err(|why| {
        unwritten(format!("{why}\n  next: name only etcd's hosts and kubeadm's workers, or write a file with `platform: commands`"))
    })?;

    let first = findings.first().map_or("", |it| it.host.as_str());
    let mut lines = place.head(
        args.name.as_deref().unwrap_or(first),
        supervisor.platform(),
        &ssh,
    )?;
    let mut vars = Vars::new();
    let mut etcd = Vec::new();
    for (name, cluster) in &clusters {
        etcd.extend(cluster_lines(name, cluster, &supervisor, &mut vars).map_err(unwritten)?);
    }
    lines.push("\nhosts:".to_owned());
    for (typed, finding) in args.ssh.iter().zip(&findings) {
        lines.push(format!("  - {}", host_keys(typed).replace(", ", "\n    ")));
        lines.extend(is_worker(finding).then(|| "    groups: [workers]".to_owned()));
        let own = vars.get(&finding.host);
        lines.extend(own.map(|own| format!("    vars:\n      {}", joined(own, "\n      "))));
    }
    lines.extend((!is_external).then(|| "\netcd:".to_owned()));
    lines.extend(etcd);
    lines.push(releases(args, place, &supervisor)?);
    lines.extend(is_external.then(|| "  external_etcd: true".to_owned()));
    let found = match is_external {
        true => {
            "Found kubeadm with an external etcd. Run `init` on etcd's own hosts for a second file."
                .to_owned()
        }
        false => format!(
            "Found {} under {} on {}.",
            list(clusters.keys()),
            supervisor.platform(),
            list(with_members.iter().map(|it| &it.host))
        ),
    };
    let passed_over = findings.iter().flat_map(|it| {
        it.rejected
            .iter()
            .map(|why| format!("{}: passed over: {why}", it.host))
    });
    Ok((
        lines.join("\n") + "\n",
        [found].into_iter().chain(passed_over).collect(),
    ))
}

/// A user, a scheme and a port belong to the address alone.
fn host_keys(destination: &str) -> String {
    let bare = destination
        .trim_start_matches("ssh://")
        .rsplit('@')
        .next()
        .unwrap_or_default();
    let name = bare.replace([':', '%'], "-").replace(['[', ']'], "");
    match name == destination {
        true => format!("name: {}", scalar(&name)),
        false => format!(
            "name: {}, address: {}",
            scalar(name.trim_start_matches('-')),
            scalar(destination)
        ),
    }
}

fn releases(args: &InitArgs, place: &Place, supervisor: &Supervisor) -> Result<String, Failure> {
    let (upstream, remark) = match supervisor {
        Supervisor::Systemd(_) => (
            SystemdSettings::UPSTREAM,
            "A mirror of etcd's releases, or a directory here with an archive and its SHA256SUMS",
        ),
        Supervisor::Kubeadm(_) => (
            KubeadmSettings::UPSTREAM,
            "For the hosts whose Kubernetes is not from packages",
        ),
    };
    let value = match args.releases.as_deref().unwrap_or(upstream) {
        url if url.contains("://") => scalar(url),
        path => place.path(&existing("--releases", Path::new(path))?)?,
    };
    Ok(format!(
        "\n{}:\n  # {remark}.\n  releases: {value}",
        supervisor.platform()
    ))
}

fn cluster_lines(
    name: &EtcdName,
    cluster: &EtcdCluster,
    supervisor: &Supervisor,
    vars: &mut Vars,
) -> Result<Vec<String>, String> {
    let members = &cluster.members;
    let secure = members.values().filter(|it| it.tls.is_some()).count();
    if secure != 0 && secure != members.len() {
        return Err(format!(
            "some members of {name} serve clients with TLS and some without, which one file cannot say"
        ));
    }
    let mut value = |key: &str, of: &dyn Fn(&Member) -> Option<String>| {
        let each: Vec<_> = members.values().map(of).collect::<Option<_>>()?;
        let first = each.first()?;
        // A variable's value is never taken for a template.
        if each.iter().all(|it| it == first) && !first.contains('{') {
            return Some(scalar(first));
        }
        let variable = format!("{name}_{key}").replace('-', "_");
        for (host, own) in members.keys().zip(&each) {
            vars.entry(host.clone())
                .or_default()
                .push(format!("{variable}: {}", scalar(own)));
        }
        Some(format!("\"{{{{ host.vars.{variable} }}}}\""))
    };
    let mut lines = vec![format!("  {name}:")];
    let mut add = |indent: usize, key: &str, of: &dyn Fn(&Member) -> Option<String>| {
        lines.extend(value(key, of).map(|value| format!("{:indent$}{key}: {value}", "")));
    };
    add(4, supervisor.service_key().0, &|it| it.service.clone());
    add(4, "data_dir", &|it| it.data_dir.clone());
    add(4, "client_url", &|it| {
        let scheme = if it.tls.is_some() { "https" } else { "http" };
        let address = if it.address.contains(':') {
            format!("[{}]", it.address)
        } else {
            it.address.clone()
        };
        Some(format!("{scheme}://{address}:{}", it.port))
    });
    add(6, "ca", &|it| Some(it.tls.clone()?.ca));
    add(6, "cert", &|it| Some(it.tls.clone()?.client?.0));
    add(6, "key", &|it| Some(it.tls.clone()?.client?.1));
    if members
        .values()
        .any(|it| it.tls.as_ref().is_some_and(|tls| tls.server_name.is_some()))
    {
        add(6, "server_name", &|it| {
            Some(it.tls.clone()?.server_name.unwrap_or(it.address.clone()))
        });
    }
    if let Some(first) = lines.iter().position(|line| line.starts_with("      ")) {
        lines.insert(first, "    tls:".to_owned());
    }
    // A host with fewer files names its last one again.
    let most = members
        .values()
        .map(|it| it.certificates.len())
        .max()
        .unwrap_or(0);
    let files = (0..most).filter_map(|index| {
        let key = format!("certificate_{}", index + 1);
        value(&key, &|it| {
            it.certificates
                .get(index)
                .or(it.certificates.last())
                .cloned()
        })
    });
    let files: IndexSet<_> = files.collect();
    lines.extend(
        (!files.is_empty())
            .then(|| format!("    certificates:\n      - {}", joined(files, "\n      - "))),
    );
    Ok(lines)
}

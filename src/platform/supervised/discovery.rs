//! Finds the members on a host, and a way to talk to each.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::{IndexMap, IndexSet};

use super::configuration::{Configuration, Startup};
use super::scripts;
use crate::cluster::{
    self, Endpoint, EtcdCluster, KubeadmSettings, Member, Supervisor, SystemdSettings, Tls,
};
use crate::hosts::Link;
use crate::model::text::{joined, list};
use crate::model::{Api, EtcdName, HostName, Masker, quote};
use crate::ports::{Connection, SshError};

const PROBE_TIMEOUT: Duration = Duration::from_secs(4);
const MAIN: &str = "main";

/// What one host runs.
pub struct Finding {
    pub host: HostName,
    /// It is `None` without members.
    pub supervisor: Option<Supervisor>,
    pub members: IndexMap<EtcdName, Member>,
    /// kubeadm's name for the cluster, or else the token of its first etcd cluster.
    pub cluster_name: Option<String>,
    pub is_node: bool,
    pub has_api_server: bool,
    /// Why what looked like a member is none.
    pub rejected: Vec<String>,
}

pub async fn on_each<'l>(
    links: impl Iterator<Item = &'l Arc<Link>>,
) -> Result<Vec<Finding>, String> {
    let each = links.map(async |link| {
        let host = &link.host.name;
        let connection = link.connection().await;
        let connection = connection
            .map_err(|error| format!("{host}: {error}\n  next: {}", link.advice(&error)))?;
        on_host(host, &connection)
            .await
            .map_err(|why| format!("{host}: {why}"))
    });
    join_all(each).await.into_iter().collect()
}

async fn on_host(host: &HostName, connection: &Arc<dyn Connection>) -> Result<Finding, String> {
    let signs = connection.ask(scripts::FIND.to_owned()).await;
    let signs = signs.map_err(|error| error.to_string())?.text(0);
    let has = |sign| signs.lines().any(|line| line == sign);
    if has("kops") {
        return Err("its etcd is kops' own; use `rollwright init --kops NAME`".to_owned());
    }
    let (supervisor, services) = match has("pod") {
        true => (
            Supervisor::Kubeadm(KubeadmSettings::default()),
            vec![KubeadmSettings::MANIFEST],
        ),
        false => (
            Supervisor::Systemd(SystemdSettings::default()),
            signs
                .lines()
                .filter_map(|line| line.strip_prefix("unit "))
                .collect(),
        ),
    };
    let (mut members, mut rejected, mut tokens) = (Vec::new(), Vec::new(), Vec::new());
    for service in services {
        let read = Configuration::read(
            &**connection,
            &*crate::registry::service_manager(&supervisor),
            service,
        )
        .await;
        match read.and_then(|it| it.startup()) {
            Ok(startup) => {
                members.push((service, member(connection, service, &startup).await?));
                tokens.extend(
                    startup
                        .value("initial-cluster-token")
                        .map(|it| (name_of(service) != MAIN, it)),
                );
            }
            Err(why) => rejected.push(why),
        }
    }
    let is_alone = members.len() == 1;
    let named = |(service, member)| {
        (
            EtcdName::new(if is_alone { MAIN } else { name_of(service) }),
            member,
        )
    };
    let mut members: IndexMap<_, _> = members.into_iter().map(named).collect();
    members.sort_by_key(|name, _| name.as_str() != MAIN);
    Ok(Finding {
        host: host.clone(),
        supervisor: (!members.is_empty()).then_some(supervisor),
        members,
        cluster_name: (signs
            .lines()
            .find_map(|it| it.strip_prefix("cluster "))
            .map(str::to_owned))
        .filter(|_| has("pod") || tokens.is_empty())
        .or(tokens.into_iter().min().map(|(_, token)| token)),
        is_node: has("node"),
        has_api_server: has("apiserver"),
        rejected,
    })
}

fn name_of(unit: &str) -> &str {
    let stem = unit.trim_end_matches(".service");
    let rest = stem
        .strip_prefix("etcd")
        .unwrap_or(stem)
        .trim_start_matches(['-', '@', '_']);
    if rest.is_empty() { MAIN } else { rest }
}

/// Every host must have a member of each, under the same platform.
pub fn clusters(
    findings: &[&Finding],
    supervisor: &Supervisor,
) -> Result<IndexMap<EtcdName, EtcdCluster>, String> {
    let names: IndexSet<_> = findings.iter().flat_map(|it| it.members.keys()).collect();
    for Finding {
        host,
        supervisor: own,
        members,
        rejected,
        ..
    } in findings
    {
        let reasons: String = rejected.iter().map(|why| format!("; {why}")).collect();
        let platform = own
            .as_ref()
            .ok_or(format!("{host}: no etcd was found{reasons}"))?
            .platform();
        let lacking = list(names.iter().filter(|name| !members.contains_key(**name)));
        if platform != supervisor.platform() {
            return Err(format!(
                "{host}: its etcd is under {platform}, not {}",
                supervisor.platform()
            ));
        } else if !lacking.is_empty() {
            return Err(format!(
                "{host}: it has no member of {lacking}, as others do{reasons}"
            ));
        }
    }
    let cluster = |name: &EtcdName| EtcdCluster {
        members: findings
            .iter()
            .filter_map(|it| Some((it.host.clone(), it.members.get(name)?.clone())))
            .collect(),
        spares: IndexMap::new(),
        commands: Default::default(),
        binary: None,
    };
    Ok(names
        .into_iter()
        .map(|name| (name.clone(), cluster(name)))
        .collect())
}

/// The first way in that works. If none does, as when the member is down, the likeliest.
async fn member(
    connection: &Arc<dyn Connection>,
    service: &str,
    startup: &Startup,
) -> Result<Member, String> {
    let urls = |name| {
        let given = startup
            .value(name)
            .unwrap_or("http://localhost:2379".to_owned());
        given
            .split(',')
            .filter_map(|url| cluster::split_url(url.trim()))
            .collect::<Vec<_>>()
    };
    let listener = urls("listen-client-urls")
        .into_iter()
        .min_by_key(|(secure, ..)| *secure);
    let (secure, address, port) =
        listener.ok_or(format!("{service} listens for clients on no TCP port"))?;
    let address = cluster::dialable(address);
    let certificates: IndexSet<_> = startup
        .settings
        .certificate_files()
        .filter_map(|it| startup.on_host(&it))
        .collect();
    let plain = Member {
        endpoint: Endpoint::tcp(address, port),
        user: None,
        api: Api::V3,
        tls: None,
        data_dir: startup.data_dir(),
        log: log_file(startup),
        service: Some(service.to_owned()),
        certificates: certificates.into_iter().collect(),
    };
    if !secure {
        return Ok(plain);
    }
    let advertised = urls("advertise-client-urls")
        .into_iter()
        .map(|(_, name, _)| name);
    let names: Vec<_> = [None]
        .into_iter()
        .chain(
            advertised
                .filter(|it| it != plain.endpoint.host())
                .map(Some),
        )
        .collect();
    let file = |name| startup.on_host(&startup.value(name)?);
    let ca = [
        "trusted-ca-file",
        "ca-file",
        "peer-trusted-ca-file",
        "cert-file",
    ]
    .into_iter()
    .find_map(file);
    let ca = ca.ok_or(format!(
        "{service} makes its own certificates, which cannot be verified"
    ))?;
    let mut pairs = neighbours(&**connection, &ca)
        .await
        .map_err(|error| error.to_string())?;
    pairs.extend(file("peer-cert-file").zip(file("peer-key-file")));
    pairs.extend(file("cert-file").zip(file("key-file")));
    let ways = pairs
        .iter()
        .flat_map(|pair| names.iter().map(move |name| (pair, name)));
    let ways: Vec<_> = ways
        .map(|(pair, name)| Member {
            tls: Some(Tls {
                ca: ca.clone(),
                client: Some(pair.clone()),
                server_name: name.clone(),
            }),
            ..plain.clone()
        })
        .collect();
    for way in &ways {
        if tokio::time::timeout(PROBE_TIMEOUT, answers(connection, way)).await == Ok(Some(())) {
            return Ok(way.clone());
        }
    }
    // A server's certificate is likelier to have its advertised name than a loopback address.
    let likeliest = ways.into_iter().take(names.len()).next_back();
    likeliest.ok_or(format!("{service} names no certificate"))
}

/// The file among its `log-outputs`. With one, the journal may have nothing of the member.
fn log_file(startup: &Startup) -> Option<String> {
    let outputs = startup.value("log-outputs")?;
    let listed = serde_json::from_str::<Vec<String>>(&outputs);
    let listed = listed.unwrap_or_else(|_| outputs.split(',').map(str::to_owned).collect());
    let is_file = |it: &&String| {
        !["default", "stderr", "stdout", "systemd/journal"].contains(&it.as_str())
            && !it.starts_with("/dev/")
    };
    startup.on_host(listed.iter().find(is_file)?)
}

/// The client certificates beside the CA's, with their keys.
async fn neighbours(
    connection: &dyn Connection,
    ca: &str,
) -> Result<Vec<(String, String)>, SshError> {
    let directory = quote(ca.rsplit_once('/').map_or("", |(directory, _)| directory));
    let patterns =
        ["*client*.crt", "*client*.pem", "admin*.pem"].map(|it| format!("{directory}/{it}"));
    let script = format!(
        "for file in {}; do for key in \"${{file%.*}}.key\" \"${{file%.*}}-key.pem\"; do \
         [ ! -f \"$key\" ] || printf '%s\\t%s\\n' \"$file\" \"$key\"; done; done",
        joined(patterns, " ")
    );
    let listed = connection.ask(script).await?.text(0);
    let pairs = listed
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .take(4);
    Ok(pairs
        .map(|(certificate, key)| (certificate.to_owned(), key.to_owned()))
        .collect())
}

async fn answers(connection: &Arc<dyn Connection>, member: &Member) -> Option<()> {
    let dialer = crate::etcd::dialer(&Masker::default());
    let client = dialer.connect(connection.clone(), member).await;
    client.ok()?.status().await.ok().map(drop)
}

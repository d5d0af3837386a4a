//! The lab's cluster file, for the `commands` platform.

use serde_json::{Map, Value, json};

use super::layout::Layout;
use super::{LabError, files, network};

pub(super) fn write(layout: &Layout, clusters: &[String]) -> Result<(), LabError> {
    let hosts: Vec<_> = layout
        .hosts
        .iter()
        .map(|host| {
            let mut entry =
                json!({ "name": host.name, "vars": { "dir": host.dir, "address": host.address } });
            if host.is_spare {
                entry["groups"] = json!(["spare"]);
            }
            entry
        })
        .collect();
    let etcd: Map<_, _> = clusters
        .iter()
        .zip(network::etcd_ports())
        .map(|(cluster, (client_port, _))| (cluster.clone(), etcd_entry(cluster, client_port)))
        .collect();
    let document = json!({
        "schema": 1,
        "name": "lab",
        "platform": "commands",
        "ssh": { "config": layout.ssh_config },
        "hosts": hosts,
        "etcd": etcd,
    });
    files::write(&layout.cluster_file, &serde_yaml::to_string(&document)?)
}

fn etcd_entry(cluster: &str, client_port: u16) -> Value {
    let inside = |rest: &str| format!("{{{{ host.vars.dir }}}}/{cluster}/{rest}");
    json!({
        "client_url": format!("https://{{{{ host.vars.address }}}}:{client_port}"),
        "tls": {
            "ca": inside("pki/ca.crt"),
            "cert": inside("pki/client.crt"),
            "key": inside("pki/client.key"),
        },
        "data_dir": inside("data"),
        "log": inside("etcd.log"),
    "binary": inside("releases/{{ version }}/etcd"),
        "certificates": [inside("pki/*.crt")],
        "commands": {
            "stop": inside("service stop"),
            "start": inside("service start"),
            "stage": inside("service stage {{ version }}"),
            "install": inside("service install {{ version }}"),
            "join": inside("service join {{ members }} {{ token }}"),
            "restore": inside("service restore {{ snapshot }} {{ members }} {{ token }} {{ bump }}"),
        },
    })
}

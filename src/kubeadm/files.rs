//! Holds a node's live files against what kubeadm would write, since an upgrade writes them anew.

use std::collections::BTreeMap;

use serde_json::Value;

use super::release_in;
use crate::model::text::one_line;
use crate::ports::Reply;

/// kubeadm mounts those of these directories that the host has at the time.
const HOST_DEPENDENT: [&str; 8] = [
    "ca-certs",
    "etc-ca-certificates",
    "etc-pki",
    "etc-pki-ca-trust",
    "etc-pki-tls-certs",
    "flexvolume-dir",
    "usr-local-share-ca-certificates",
    "usr-share-ca-certificates",
];
/// One release of kubeadm has written these otherwise than the one before it.
const KUBEADMS_OWN: [&str; 7] = [
    "--insecure-port",
    "--port",
    "livenessProbe",
    "ports",
    "priorityClassName",
    "readinessProbe",
    "startupProbe",
];
/// No release of kubeadm has put these into a probe.
const FOREIGN_TO_PROBES: [&str; 4] = ["exec", "grpc", "httpHeaders", "tcpSocket"];
/// kubeadm's registry up to 1.24.
const FORMER_REGISTRY: &str = "k8s.gcr.io/";
/// For these settings of the kubelet, 0 is not the default.
const ZERO_COUNTS: [&str; 9] = [
    "eventRecordQPS",
    "healthzPort",
    "imageGCHighThresholdPercent",
    "imageGCLowThresholdPercent",
    "kubeAPIQPS",
    "nodeStatusMaxImages",
    "oomScoreAdj",
    "podPidsLimit",
    "registryPullQPS",
];

/// kubeadm writes these flags unasked, so a live file without one has had it deleted. Any other flag
/// that only the next file has was put into the configuration on purpose.
const DEFAULT_FLAGS: [&str; 16] = [
    "--advertise-address",
    "--allow-privileged",
    "--authentication-kubeconfig",
    "--authorization-kubeconfig",
    "--authorization-mode",
    "--bind-address",
    "--cluster-signing-cert-file",
    "--cluster-signing-key-file",
    "--controllers",
    "--enable-admission-plugins",
    "--enable-bootstrap-token-auth",
    "--kubelet-preferred-address-types",
    "--leader-elect",
    "--requestheader-allowed-names",
    "--service-account-issuer",
    "--use-service-account-credentials",
];

pub struct NodeFiles {
    pub has_cgroup_v1: bool,
    /// The kubelet's next configuration has `failCgroupV1: false`.
    pub tolerates_cgroup_v1: bool,
    /// Each file's path, with the names of what it would lose. Values may be secrets.
    pub losses: Vec<(String, Result<Vec<String>, String>)>,
}

impl NodeFiles {
    pub fn read(reply: &Reply) -> Self {
        let kubeadm = release_in(&reply.text(1)).map(|it| it.minor());
        let mut files = Self {
            has_cgroup_v1: reply.text(0) != "cgroup2fs",
            tolerates_cgroup_v1: false,
            losses: Vec::new(),
        };
        for index in (2..reply.parts.len()).step_by(3) {
            let parsed = |index| {
                serde_yaml::from_str(&reply.text(index))
                    .ok()
                    .filter(Value::is_object)
            };
            let lost = match (parsed(index + 1), parsed(index + 2)) {
                (None, _) => Err("cannot be parsed".to_owned()),
                (_, None) => Err("is not written by kubeadm's dry run".to_owned()),
                (Some(live), Some(next)) => {
                    files.tolerates_cgroup_v1 |= next["failCgroupV1"] == false;
                    let image = live["spec"]["containers"][0]["image"].as_str();
                    Ok(lost(
                        &live,
                        &next,
                        image.and_then(release_in).map(|it| it.minor()) == kubeadm,
                    ))
                }
            };
            files.losses.push((one_line(&reply.text(index)), lost));
        }
        files
    }
}

/// `is_same_kubeadm` says that both come from one series, so that every difference is an edit.
fn lost(live: &Value, next: &Value, is_same_kubeadm: bool) -> Vec<String> {
    let [live, next] = [live, next].map(|file| {
        let mut all = BTreeMap::new();
        flatten(file, Vec::new(), &mut all);
        all
    });
    let is_kubeadms = |path: &[String]| {
        let has = |names: &[&str]| path.iter().any(|it| names.contains(&it.as_str()));
        has(&HOST_DEPENDENT) || !is_same_kubeadm && has(&KUBEADMS_OWN) && !has(&FOREIGN_TO_PROBES)
    };
    let is_lost = |(path, value): &(&Vec<String>, &String)| match next.get(*path) {
        _ if is_kubeadms(path) => false,
        _ if !is_same_kubeadm && value.starts_with(FORMER_REGISTRY) => false,
        // From 1.34 on, kubeadm moves that here from the kubelet's flags.
        Some(kept) if path[..] == ["containerRuntimeEndpoint"] => {
            kept.is_empty() && !value.is_empty()
        }
        Some(kept) => kept != *value,
        None => !value.is_empty() || path.last().is_some_and(|it| it.starts_with("--")),
    };
    let mut names: Vec<_> = live
        .iter()
        .filter(is_lost)
        .map(|(path, _)| name_of(path))
        .collect();
    names.dedup();
    let is_deleted = |path: &&Vec<String>| {
        !live.contains_key(*path) && path.last().is_some_and(|it| DEFAULT_FLAGS.contains(&&**it))
    };
    let deleted = next.keys().filter(is_deleted);
    names.extend(deleted.map(|path| format!("deletion of {}", name_of(path))));
    names
}

/// A flag goes by its name, and so does an item of a list that has one. What Go leaves unset is empty.
fn flatten(value: &Value, path: Vec<String>, all: &mut BTreeMap<Vec<String>, String>) {
    let below = |name: &str| [&path[..], &[name.to_owned()]].concat();
    let key = path.last().map_or("", String::as_str);
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, it)| flatten(it, below(name), all)),
        Value::Array(words) if ["command", "args"].contains(&key) => {
            for word in words.iter().filter_map(Value::as_str) {
                // A word that is no flag may be the value of the one before it, and so a secret.
                let (name, value) = match word.starts_with('-') {
                    true => word.split_once('=').unwrap_or((word, "true")),
                    false => ("its arguments", word),
                };
                all.entry(below(name)).or_default().push_str(value);
            }
        }
        Value::Array(items) if items.iter().all(|it| it["name"].is_string()) => {
            for item in items {
                flatten(item, below(item["name"].as_str().unwrap_or_default()), all);
            }
        }
        Value::String(image) if key == "image" => {
            let repository = image
                .rsplit_once(":v")
                .map_or(&**image, |(repository, _)| repository);
            all.insert(path, repository.to_owned());
        }
        other => {
            let text = other
                .as_str()
                .map_or_else(|| other.to_string(), str::to_owned);
            let is_unset =
                ["null", "0", "0s"].contains(&text.as_str()) && !ZERO_COUNTS.contains(&key);
            all.insert(path, if is_unset { String::new() } else { text });
        }
    }
}

fn name_of(path: &[String]) -> String {
    let words: Vec<_> = path.iter().map(String::as_str).collect();
    one_line(&match words[..] {
        ["spec", "containers", name, ..] if !name.starts_with("kube-") => {
            format!("the container {name}")
        }
        ["spec", "containers", _, "command" | "args", flag] => flag.to_owned(),
        ["spec", "containers", _, "env", name, ..] => format!("the variable {name}"),
        ["spec", "containers", _, "volumeMounts", name, ..] => format!("the mount {name}"),
        ["spec", "volumes", name, ..] => format!("the volume {name}"),
        ["spec", "containers", _, ref rest @ ..] | ref rest => rest.join("."),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const POD: &str = "
metadata: { name: kube-apiserver, creationTimestamp: null }
spec:
  containers:
  - name: kube-apiserver
    image: registry.k8s.io/kube-apiserver:v1.33.4
    command: [kube-apiserver, --allow-privileged=true, --enable-admission-plugins=NodeRestriction]
    readinessProbe: { periodSeconds: 1 }
    volumeMounts: [{ name: etc-pki, mountPath: /etc/pki }]";

    fn lost_by(from: &str, to: &str, is_same_kubeadm: bool) -> Vec<String> {
        assert!(POD.contains(from));
        let [live, next] =
            [&POD.replace(from, to), POD].map(|it| serde_yaml::from_str(it).unwrap());
        lost(&live, &next, is_same_kubeadm)
    }

    #[test]
    fn whatever_was_added_or_changed_is_named_without_its_value() {
        for (from, to, expected) in [
            (
                "=true,",
                "=true, --oidc-client-id=secret,",
                "--oidc-client-id",
            ),
            (
                "NodeRestriction",
                "AlwaysPullImages",
                "--enable-admission-plugins",
            ),
            (
                "pki }]",
                "pki }, { name: audit, mountPath: /a }]",
                "the mount audit",
            ),
            (
                "    readiness",
                "    env: [{ name: GOGC, value: '9' }]\n    readiness",
                "the variable GOGC",
            ),
            (
                "periodSeconds: 1",
                "periodSeconds: 9",
                "readinessProbe.periodSeconds",
            ),
            ("registry.k8s.io", "mirror:5000", "image"),
        ] {
            assert_eq!(lost_by(from, to, true), [expected]);
        }
    }

    #[test]
    fn a_newer_kubeadm_excuses_no_probe_of_another_kind_and_no_mirror() {
        let lost = lost_by(
            "periodSeconds: 1",
            "periodSeconds: 9, tcpSocket: { port: 1 }",
            false,
        );
        assert_eq!(lost, ["readinessProbe.tcpSocket.port"]);
        assert_eq!(lost_by("registry.k8s.io", "mirror:5000", false), ["image"]);
        assert_eq!(lost_by("registry.k8s.io", "k8s.gcr.io", false), [""; 0]);
    }

    #[test]
    fn a_default_flag_that_was_deleted_does_not_come_back_unnoticed() {
        let lost_flag = lost_by(" --allow-privileged=true,", "", false);
        assert_eq!(lost_flag, ["deletion of --allow-privileged"]);
        let configured = POD.replace("=true,", "=true, --audit-log-path=-,");
        let [live, next] = [POD, &configured].map(|it| serde_yaml::from_str(it).unwrap());
        assert_eq!(lost(&live, &next, true), [""; 0]);
    }

    #[test]
    fn a_zero_that_lifts_a_limit_is_a_setting() {
        let live =
            serde_json::json!({"registryPullQPS": 0, "readOnlyPort": 0, "syncFrequency": "0s"});
        assert_eq!(
            lost(&live, &serde_json::json!({}), true),
            ["registryPullQPS"]
        );
    }

    #[test]
    fn what_kubeadm_itself_changes_is_no_loss() {
        assert_eq!(lost_by("v1.33.4", "v1.32.3", true), [""; 0]);
        assert_eq!(lost_by("etc-pki", "etc-pki-tls-certs", true), [""; 0]);
        assert_eq!(lost_by("=true,", "=true, --port=0,", false), [""; 0]);
        assert_eq!(
            lost_by("=true,", "=true, --audit-log-path=-,", false),
            ["--audit-log-path"]
        );
    }
}

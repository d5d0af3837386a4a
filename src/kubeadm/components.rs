//! Reads the manifests of a node's static pods. People edit them, so they are parsed as the kubelet
//! parses them, and the scripts are given the results as variables.

use indexmap::IndexMap;
use serde_json::Value;

use super::scripts;
use crate::model::quote;
use crate::model::text::joined;
use crate::ports::Reply;

const KUBERNETES: [&str; 3] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
];
const ENDPOINT: &str = "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint";

/// Each component that has a manifest. One that cannot be parsed is `null`.
pub struct Manifests(IndexMap<String, Value>);

impl Manifests {
    /// This script only reads.
    pub fn probe() -> String {
        let names = joined(KUBERNETES.into_iter().chain(["etcd"]).map(quote), " ");
        format!("set -- {names}\n{}", scripts::COMPONENTS)
    }

    pub fn read(reply: &Reply) -> Self {
        let each = (1..reply.parts.len()).step_by(2).map(|index| {
            let text =
                String::from_utf8_lossy(reply.parts.get(index + 1).map_or(&[], Vec::as_slice));
            (reply.text(index), super::manifests::pod_in(&text))
        });
        Self(each.collect())
    }

    /// Reads manifests that follow one another as YAML documents.
    pub fn in_documents(text: &str) -> Self {
        let named = |pod: Value| Some((pod["metadata"]["name"].as_str()?.to_owned(), pod));
        Self(
            super::manifests::documents(text)
                .filter_map(named)
                .collect(),
        )
    }

    /// A sidecar may come before the component's own container.
    fn container(&self, component: &str) -> Option<&Value> {
        let containers = self.0.get(component)?["spec"]["containers"].as_array()?;
        containers
            .iter()
            .find(|it| it["name"] == component)
            .or(containers.first())
    }

    pub(super) fn image(&self, component: &str) -> Option<&str> {
        self.container(component)?["image"].as_str()
    }

    /// The words after the program's name. A wrapper such as `go-runner` may come before that.
    pub(super) fn arguments(&self, component: &str) -> Vec<&str> {
        let lists = ["command", "args"].map(|key| self.container(component)?[key].as_array());
        let mut words = Vec::from_iter(
            lists
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(Value::as_str),
        );
        let program = words
            .iter()
            .position(|it| !it.starts_with('-') && it.rsplit('/').next() == Some(component));
        let first_flag = || words.iter().position(|it| it.starts_with('-'));
        let first = program
            .map(|it| it + 1)
            .or_else(first_flag)
            .unwrap_or(words.len());
        words.split_off(first)
    }

    /// Its variables with a plain value, and its volumes as the pod and the host see them.
    pub(super) fn surroundings(&self, component: &str) -> (Vec<String>, Vec<(String, String)>) {
        let both = self.0.get(component).zip(self.container(component));
        both.map(|(pod, container)| super::pod::surroundings(pod, container))
            .unwrap_or_default()
    }

    fn values(&self, component: &str, flag: &str) -> Vec<&str> {
        let words = self.arguments(component);
        let each = words.iter().enumerate().filter_map(|(index, word)| {
            match word.strip_prefix("--")?.strip_prefix(flag)? {
                "" => words.get(index + 1).copied(),
                rest => rest.strip_prefix('='),
            }
        });
        each.collect()
    }

    /// The last of several wins, as it does for the component.
    fn flag(&self, component: &str, name: &str) -> Option<&str> {
        self.values(component, name).pop()
    }

    /// The shell function that has each component's new program judge these settings.
    pub fn trials(&self) -> Result<String, String> {
        let each = KUBERNETES.into_iter().map(|component| {
            let image = self.image(component).ok_or(format!(
                "the manifest that kubeadm would write for {component} cannot be parsed"
            ))?;
            let lists = ["enable-admission-plugins", "disable-admission-plugins"]
                .map(|flag| self.values(component, flag));
            let plugins = lists.concat().join(" ").replace(',', " ");
            let words = [component, image, &plugins]
                .into_iter()
                .chain(self.arguments(component));
            Ok(format!("try_component {}\n", joined(words.map(quote), " ")))
        });
        Ok(format!(
            "try_components() {{\n{}}}\n",
            each.collect::<Result<String, String>>()?
        ))
    }

    fn health_url(&self, component: &str, usual_port: &str) -> String {
        let port = self.flag(component, "secure-port").unwrap_or(usual_port);
        match self.flag(component, "bind-address") {
            None | Some("" | "0.0.0.0" | "::") => format!("https://127.0.0.1:{port}"),
            Some(address) if address.contains(':') => format!("https://[{address}]:{port}"),
            Some(address) => format!("https://{address}:{port}"),
        }
    }

    pub fn is_control_plane(&self) -> bool {
        self.0.contains_key(KUBERNETES[0])
    }

    /// The release of Kubernetes, if the images of all of its components name the same one.
    pub fn release(&self) -> Option<&str> {
        let [first, rest @ ..] =
            KUBERNETES.map(|it| Some(self.image(it)?.split('@').next()?.rsplit_once(":v")?.1));
        first.filter(|_| rest.iter().all(|it| *it == first))
    }

    /// These come before `node.sh`.
    pub fn variables(&self) -> String {
        // Without an endpoint the scripts ask the load balancer, where another host's API server may answer.
        let endpoint = self.0.get(KUBERNETES[0]).and_then(|pod| match pod {
            Value::Null => Some("127.0.0.1:6443"),
            pod => pod["metadata"]["annotations"][ENDPOINT].as_str(),
        });
        let text = |it: Option<&str>| it.unwrap_or_default().to_owned();
        scripts::variables([
            ("endpoint", text(endpoint)),
            ("etcd_image", text(self.image("etcd"))),
            ("api_server_image", text(self.image(KUBERNETES[0]))),
            ("controller_manager_image", text(self.image(KUBERNETES[1]))),
            ("scheduler_image", text(self.image(KUBERNETES[2]))),
            (
                "controller_manager_url",
                self.health_url(KUBERNETES[1], "10257"),
            ),
            ("scheduler_url", self.health_url(KUBERNETES[2], "10259")),
            ("release_in_manifests", text(self.release())),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifests(texts: [&str; 3]) -> Manifests {
        let pods = KUBERNETES.into_iter().zip(texts);
        Manifests(
            pods.map(|(name, text)| (name.to_owned(), crate::kubeadm::manifests::pod_in(text)))
                .collect(),
        )
    }

    #[test]
    fn a_manifest_that_was_edited_by_hand_is_read_as_the_kubelet_reads_it() {
        let api_server = "spec:\r\n  initContainers: [{ image: 'busybox:v9' }]\r\n  containers:\r\n  - { name: proxy, image: 'envoy:v1.0.0' }\r\n  - name: kube-apiserver\r\n    image: \"k8s/kube-apiserver:v1.33.4@sha256:00\" # pinned\r\n";
        let manager = r#"{"spec": {"containers": [{"image": "k8s/manager:v1.33.4", "args": ["--secure-port=1", "--secure-port", "2"]}]}}"#;
        let scheduler = "spec: { containers: [{ image: 'k8s/scheduler:v1.33.4', command: [x, '--bind-address=fd00::1'] }] }";
        let read = manifests([api_server, manager, scheduler]);
        assert_eq!(read.release(), Some("1.33.4"));
        assert_eq!(read.health_url(KUBERNETES[1], "0"), "https://127.0.0.1:2");
        assert_eq!(read.health_url(KUBERNETES[2], "3"), "https://[fd00::1]:3");
        assert_eq!(manifests([api_server, manager, "spec: ["]).release(), None);
        let with_second_document = format!("{scheduler}\n---\nkind: Other\n");
        assert_eq!(
            manifests([api_server, manager, &with_second_document]).release(),
            Some("1.33.4")
        );
        assert!(
            manifests(["[", manager, scheduler])
                .variables()
                .contains("127.0.0.1:6443")
        );
    }

    #[test]
    fn a_trial_gets_the_components_own_image_and_its_whole_arguments() {
        let api_server = "spec:
  containers:
  - { name: proxy, image: 'envoy:v1', command: [envoy, --port=0] }
  - name: kube-apiserver
    image: k8s/api:v1.33.4
    command: [/go-runner, --log-file=/l, /bin/kube-apiserver, '--oidc-groups-prefix=a b', --enable-admission-plugins, 'A,B']";
        let other = "spec: { containers: [{ image: i, command: [hyperkube], args: [--v=2] }] }";
        let trials = manifests([api_server, other, other]).trials().unwrap();
        let words = |line: usize| shlex::split(trials.lines().nth(line).unwrap()).unwrap();
        assert_eq!(
            words(1)[1..],
            [
                "kube-apiserver",
                "k8s/api:v1.33.4",
                "A B",
                "--oidc-groups-prefix=a b",
                "--enable-admission-plugins",
                "A,B"
            ]
        );
        assert_eq!(words(3)[1..], ["kube-scheduler", "i", "", "--v=2"]);
        assert!(manifests([api_server, other, "["]).trials().is_err());
    }
}

//! What is installed in the cluster that an upgrade could trip over: webhooks and Helm releases.

use indexmap::IndexSet;
use serde_json::Value;

use crate::model::Minor;
use crate::model::text::one_line;
use crate::ports::Reply;

/// An API server writes these as it starts, and does not become ready until it has. None lies in a
/// namespace, so no `namespaceSelector` spares them.
const WRITTEN_AT_START: [(&str, &str); 7] = [
    ("rbac.authorization.k8s.io", "clusterroles"),
    ("rbac.authorization.k8s.io", "clusterrolebindings"),
    ("flowcontrol.apiserver.k8s.io", "flowschemas"),
    (
        "flowcontrol.apiserver.k8s.io",
        "prioritylevelconfigurations",
    ),
    ("networking.k8s.io", "ipaddresses"),
    ("networking.k8s.io", "servicecidrs"),
    ("scheduling.k8s.io", "priorityclasses"),
];

/// The minor release that removed it, its API, and its kind. An empty kind stands for all others.
#[rustfmt::skip]
const REMOVED: &[(u32, &str, &str)] = &[
    (22, "extensions/v1beta1", "Ingress"), (16, "extensions/v1beta1", ""), (16, "apps/v1beta1", ""), (16, "apps/v1beta2", ""),
    (22, "admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration"),
    (22, "admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration"),
    (22, "apiextensions.k8s.io/v1beta1", ""), (22, "apiregistration.k8s.io/v1beta1", ""),
    (22, "certificates.k8s.io/v1beta1", "CertificateSigningRequest"), (22, "coordination.k8s.io/v1beta1", "Lease"),
    (22, "networking.k8s.io/v1beta1", "Ingress"), (22, "networking.k8s.io/v1beta1", "IngressClass"),
    (22, "rbac.authorization.k8s.io/v1beta1", ""), (22, "scheduling.k8s.io/v1beta1", "PriorityClass"),
    (22, "storage.k8s.io/v1beta1", "CSIDriver"), (22, "storage.k8s.io/v1beta1", "StorageClass"),
    (25, "batch/v1beta1", ""), (25, "discovery.k8s.io/v1beta1", ""), (25, "autoscaling/v2beta1", ""),
    (25, "policy/v1beta1", ""), (25, "node.k8s.io/v1beta1", ""),
    (26, "autoscaling/v2beta2", ""), (26, "flowcontrol.apiserver.k8s.io/v1beta1", ""),
    (27, "storage.k8s.io/v1beta1", "CSIStorageCapacity"),
    (29, "flowcontrol.apiserver.k8s.io/v1beta2", ""), (32, "flowcontrol.apiserver.k8s.io/v1beta3", ""),
];

pub struct AddOns {
    /// Those that refuse what an API server writes as it starts, whenever they cannot be asked.
    pub webhooks: Vec<Webhook>,
    pub stored_apis: IndexSet<StoredApi>,
}

pub struct Webhook {
    pub name: String,
    pub resource: &'static str,
    /// It is `None` for one at a URL, which is not tried.
    pub has_endpoint: Option<bool>,
}

/// An object of a deployed Helm release, in an API that some release of Kubernetes has removed.
#[derive(PartialEq, Eq, Hash)]
pub struct StoredApi {
    pub release: String,
    pub name: String,
    pub removed_in: Minor,
}

impl AddOns {
    pub fn read(reply: &Reply) -> Result<Self, String> {
        let listed: Value =
            serde_json::from_str(&reply.text(1)).or(Err("its webhooks cannot be read"))?;
        let slices = reply.text(2);
        let hooks = items(&listed["items"]).flat_map(|it| items(&it["webhooks"]));
        Ok(Self {
            webhooks: hooks.filter_map(|it| webhook(it, &slices)).collect(),
            stored_apis: stored_apis(&reply.text(3)),
        })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn webhook(hook: &Value, slices: &str) -> Option<Webhook> {
    let has =
        |list: &Value, wanted: &str| items(list).any(|it| it == wanted || it == "*" || it == "*/*");
    let covers = |rule: &Value, (group, resource): (&str, &str)| {
        has(&rule["apiGroups"], group)
            && has(&rule["resources"], resource)
            && (has(&rule["operations"], "CREATE") || has(&rule["operations"], "UPDATE"))
            && rule["scope"] != "Namespaced"
    };
    let mut rules = items(&hook["rules"]).flat_map(|rule| WRITTEN_AT_START.map(|it| (rule, it)));
    let (_, (_, resource)) = rules.find(|(rule, written)| covers(rule, *written))?;
    let needs_labels = hook["objectSelector"]["matchLabels"].is_object();
    let service = &hook["clientConfig"]["service"];
    let service = service["namespace"].as_str().zip(service["name"].as_str());
    let has_endpoint = service.map(|(namespace, name)| {
        let own = format!("{namespace}/{name} ");
        slices
            .lines()
            .filter_map(|it| it.strip_prefix(&own))
            .any(|it| it.contains("true"))
    });
    (hook["failurePolicy"] != "Ignore" && !needs_labels).then(|| Webhook {
        name: one_line(hook["name"].as_str().unwrap_or_default()),
        resource,
        has_endpoint,
    })
}

fn stored_apis(listing: &str) -> IndexSet<StoredApi> {
    let (mut all, mut release, mut api, mut kind) = (IndexSet::new(), "", "", "");
    for line in listing.lines() {
        match line
            .split_once([' ', ':'])
            .map(|(key, value)| (key, value.trim()))
        {
            Some(("apiVersion", value)) => api = value,
            Some(("kind", value)) => kind = value,
            Some(("release", name)) => (release, api, kind) = (name, "", ""),
            _ => (api, kind) = ("", ""),
        }
        let mut removed = REMOVED.iter().filter(|_| !kind.is_empty());
        if let Some((minor, ..)) =
            removed.find(|(_, its_api, its_kind)| *its_api == api && ["", kind].contains(its_kind))
        {
            all.insert(StoredApi {
                release: one_line(release),
                name: one_line(&format!("{api} {kind}")),
                removed_in: Minor(1, *minor),
            });
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_webhook_that_fails_closed_on_what_an_api_server_writes_counts() {
        let judged = |change: Value| {
            let mut hook = json!({"name": "gate", "failurePolicy": "Fail",
                "clientConfig": {"service": {"namespace": "n", "name": "s"}},
                "rules": [{"apiGroups": ["*"], "resources": ["*"], "operations": ["CREATE"]}]});
            change
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(key, it)| hook[key] = it.clone());
            webhook(&hook, "n/s false\nn/up false true").map(|it| it.has_endpoint)
        };
        assert_eq!(judged(json!({})), Some(Some(false)));
        assert_eq!(
            judged(json!({"clientConfig": {"service": {"namespace": "n", "name": "up"}}})),
            Some(Some(true))
        );
        assert_eq!(judged(json!({"failurePolicy": "Ignore"})), None);
        assert_eq!(
            judged(
                json!({"rules": [{"apiGroups": [""], "resources": ["pods"], "operations": ["*"]}]})
            ),
            None
        );
    }

    #[test]
    fn an_objects_api_and_kind_may_come_in_either_order() {
        let listing = "release n/r\n---\nkind: Ingress\napiVersion: extensions/v1beta1\n---\napiVersion: v1\nkind: Secret\n\
                       ---\napiVersion: networking.k8s.io/v1beta1\nkind: ServiceCIDR";
        let found = Vec::from_iter(
            stored_apis(listing)
                .into_iter()
                .map(|it| (it.name, it.removed_in)),
        );
        assert_eq!(
            found,
            [("extensions/v1beta1 Ingress".to_owned(), Minor(1, 22))]
        );
    }
}

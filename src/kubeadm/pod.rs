//! Reads the manifest of etcd's static pod.

use serde_json::Value;

use crate::etcd::Settings;
use crate::platform::supervised::{Configuration, ConfigurationError, ServiceDefinition, Startup};

/// It holds the manifest's path, which is another while the member is stopped.
pub struct EtcdManifest(pub String);

impl ServiceDefinition for EtcdManifest {
    fn startup(&self, files: &Configuration) -> Result<Startup, ConfigurationError> {
        let Self(path) = self;
        startup(files.required(path)?).ok_or_else(|| {
            ConfigurationError::Sense(format!("{path} is not a pod that runs `etcd`"))
        })
    }
}

fn items<'v>(of: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    of[key].as_array().into_iter().flatten()
}

/// A container's variables with a plain value, and its volumes as the pod and the host see them.
pub(super) fn surroundings(pod: &Value, container: &Value) -> (Vec<String>, Vec<(String, String)>) {
    let variable = |it: &Value| {
        Some(format!(
            "{}={}",
            it["name"].as_str()?,
            it["value"].as_str()?
        ))
    };
    let variables: Vec<_> = items(container, "env").filter_map(variable).collect();
    let place = |mount: &Value| {
        let volume = items(&pod["spec"], "volumes").find(|it| it["name"] == mount["name"])?;
        let on_host = [
            volume["hostPath"]["path"].as_str()?,
            mount["subPath"].as_str().unwrap_or_default(),
        ];
        Some((mount["mountPath"].as_str()?.to_owned(), on_host.join("/")))
    };
    (
        variables,
        items(container, "volumeMounts").filter_map(place).collect(),
    )
}

pub fn startup(manifest: &str) -> Option<Startup> {
    let pod: Value = serde_yaml::from_str(manifest).ok()?;
    let is_etcd = |container: &&Value| {
        let program = container["command"][0].as_str();
        program.is_some_and(|path| path.rsplit('/').next() == Some("etcd"))
    };
    let container = items(&pod["spec"], "containers").find(is_etcd)?;
    let arguments = items(container, "command")
        .skip(1)
        .chain(items(container, "args"));
    let (variables, places) = surroundings(&pod, container);
    Some(Startup {
        program: container["image"].as_str()?.to_owned(),
        settings: Settings::new(
            arguments.filter_map(Value::as_str),
            variables.iter().map(String::as_str),
        ),
        places,
        container: None,
        wrapper: None,
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_pod_gets_its_image_and_a_new_flag_on_a_line_of_its_own() {
        let manifest = "spec:\n  containers:\n  - command:\n    - etcd\n    - --name=a\n    - --data-dir=/data/a\n    image: r:5/etcd:3.4\n    \
        volumeMounts: [{name: d, mountPath: /data}]\n  volumes: [{name: d, hostPath: {path: /mnt}}]\n";
        let before =
            Configuration::of(Arc::new(EtcdManifest("/m".to_owned())), &[("/m", manifest)]);
        assert_eq!(before.startup().unwrap().data_dir().unwrap(), "/mnt/a");
        let after = before.with_image("r:5/etcd:3.5").unwrap();
        let after = after
            .with_setting("initial-cluster-state", "existing")
            .unwrap();
        assert_eq!(
            before.changes_to(&after).next().unwrap().diff(),
            [
                "+ - --initial-cluster-state=existing",
                "- image: r:5/etcd:3.4",
                "+ image: r:5/etcd:3.5"
            ]
        );
    }
}

//! Reads the manifest of etcd's static pod.

use serde_json::Value;

use super::Startup;
use crate::etcd::Settings;
use crate::platform::supervised::scripts;

/// Prints where the manifest is, which is aside while the member is stopped.
pub fn probe(manifest: &str) -> String {
    scripts::on_pod(manifest, "find_manifest")
}

pub fn startup(manifest: &str) -> Option<Startup> {
    fn items<'v>(of: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
        of[key].as_array().into_iter().flatten()
    }
    let pod: Value = serde_yaml::from_str(manifest).ok()?;
    let is_etcd = |container: &&Value| {
        let program = container["command"][0].as_str();
        program.is_some_and(|path| path.rsplit('/').next() == Some("etcd"))
    };
    let container = items(&pod["spec"], "containers").find(is_etcd)?;
    let arguments = items(container, "command")
        .skip(1)
        .chain(items(container, "args"));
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
    Some(Startup {
        program: container["image"].as_str()?.to_owned(),
        settings: Settings::new(
            arguments.filter_map(Value::as_str),
            variables.iter().map(String::as_str),
        ),
        places: items(container, "volumeMounts").filter_map(place).collect(),
    })
}

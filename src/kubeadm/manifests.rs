//! Finds two files for one static pod. The kubelet reads every file in its directory, whatever it is
//! called, and runs whichever of the two it likes.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::model::text::one_line;
use crate::ports::Reply;

/// The kubelet takes a file's first document. It is `null` if the kubelet could not parse that either.
/// JSON may have tabs, which YAML refuses.
pub(super) fn pod_in(text: &str) -> Value {
    serde_json::from_str(text)
        .ok()
        .or_else(|| documents(text).next())
        .unwrap_or_default()
}

/// It ends before the first one that cannot be parsed.
pub(super) fn documents(text: &str) -> impl Iterator<Item = Value> {
    serde_yaml::Deserializer::from_str(text).map_while(|it| Value::deserialize(it).ok())
}

/// Each such pod's name, with its files.
pub fn twins_among(reply: &Reply) -> Vec<(String, Vec<String>)> {
    let mut pods: IndexMap<_, Vec<_>> = IndexMap::new();
    for index in (1..reply.parts.len()).step_by(2) {
        let pod = pod_in(&reply.text(index + 1));
        if let Some(name) = pod["metadata"]["name"]
            .as_str()
            .filter(|_| pod["kind"] == "Pod")
        {
            let namespace = pod["metadata"]["namespace"].as_str().unwrap_or("default");
            let files = pods
                .entry((one_line(namespace), one_line(name)))
                .or_default();
            files.push(one_line(&reply.text(index)));
        }
    }
    let twins = pods.into_iter().filter(|(_, files)| files.len() > 1);
    twins.map(|((_, name), files)| (name, files)).collect()
}

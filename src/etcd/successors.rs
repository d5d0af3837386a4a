//! What takes the place of a setting that a newer etcd has removed. Each successor also works in
//! the series before, so going back needs no undoing.

use super::{Channel, Setting, Settings};
use crate::model::Minor;

/// A setting's name and value.
pub type Assignment = (String, String);

/// `None` where it may stay, or where a person has to decide. No successors take it out.
pub fn successors(setting: &Setting<'_>, among: &Settings, to: Minor) -> Option<Vec<Assignment>> {
    let Setting {
        name,
        value,
        channel,
    } = setting;
    let is_in_file = *channel == Channel::File;
    let is_on = ["true", "1", "t"].contains(&value.to_lowercase().as_str());
    // One that is set already knows better.
    let unless_set = |pairs: &[(&str, &str)]| {
        let new = pairs.iter().filter(|(name, _)| among.get(name).is_none());
        Some(
            new.map(|(name, value)| ((*name).to_owned(), (*value).to_owned()))
                .collect(),
        )
    };
    let since = |minor| to >= Minor(3, minor);
    match *name {
        "ca-file" | "peer-ca-file" if since(4) && !is_in_file => {
            let side = name.strip_suffix("ca-file")?;
            let (trusted, demands) = (
                format!("{side}trusted-ca-file"),
                format!("{side}client-cert-auth"),
            );
            let agrees =
                |name: &str, wanted: &str| among.get(name).is_none_or(|it| it.value == wanted);
            unless_set(&[(&trusted, value), (&demands, "true")])
                .filter(|_| agrees(&trusted, value) && agrees(&demands, "true"))
        }
        "log-output" if since(5) && is_in_file => unless_set(&[]),
        "log-output" if since(5) => unless_set(&[("log-outputs", value)]),
        "debug" if since(5) && is_on => unless_set(&[("log-level", "debug")]),
        "logger" if since(5) && value == "capnslog" => unless_set(&[]),
        "debug"
        | "log-package-levels"
        | "experimental-backend-bbolt-freelist-type"
        | "next-cluster-version-compatible"
            if since(5) =>
        {
            unless_set(&[])
        }
        "enable-v2" if since(6) && !is_on => unless_set(&[]),
        "proxy" if since(6) && value == "off" => unless_set(&[]),
        _ if since(6) && name.starts_with("proxy-") => unless_set(&[]),
        "discovery-fallback" if since(6) && value == "proxy" => unless_set(&[]),
        _ => None,
    }
}

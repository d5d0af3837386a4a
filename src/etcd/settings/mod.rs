//! How a member was configured, read the way that etcd reads it. Values may be secrets.

mod command;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::syntax::{Diagnostics, Node, Source};

/// Everything goes by the name of its flag, without the dashes before it.
#[derive(Clone, Default)]
pub struct Settings {
    flags: IndexMap<String, String>,
    variables: IndexMap<String, String>,
    file: IndexMap<String, Value>,
    /// The file's group and key, for each setting that it has inside a group.
    grouped: IndexMap<String, (String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Flag,
    Variable,
    File,
}

pub struct Setting<'a> {
    pub name: &'a str,
    pub value: String,
    pub channel: Channel,
}

/// The settings that name a certificate and its key.
pub const KEY_PAIRS: [(&str, &str); 4] = [
    ("cert-file", "key-file"),
    ("client-cert-file", "client-key-file"),
    ("peer-cert-file", "peer-key-file"),
    ("peer-client-cert-file", "peer-client-key-file"),
];

const CERTIFICATE_FILES: [&str; 8] = [
    "cert-file",
    "client-cert-file",
    "trusted-ca-file",
    "ca-file",
    "peer-cert-file",
    "peer-client-cert-file",
    "peer-trusted-ca-file",
    "peer-ca-file",
];

impl Settings {
    pub const DEFAULT_QUOTA: u64 = 2 << 30;

    /// `arguments` leaves out the program, and `environment` holds `NAME=VALUE` entries.
    pub fn new<'a>(
        arguments: impl IntoIterator<Item = &'a str>,
        environment: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let variable = |entry: &str| {
            let (name, value) = entry.strip_prefix("ETCD_")?.split_once('=')?;
            let is_read = !name.contains(|c: char| c.is_lowercase());
            is_read.then(|| (name.to_lowercase().replace('_', "-"), value.to_owned()))
        };
        Self {
            flags: flags_in(arguments),
            variables: environment.into_iter().filter_map(variable).collect(),
            ..Self::default()
        }
    }

    /// With one, etcd ignores the values of all other flags and variables.
    pub fn config_file(&self) -> Option<&str> {
        [&self.flags, &self.variables]
            .into_iter()
            .filter_map(|given| given.get("config-file"))
            .map(String::as_str)
            .find(|path| !path.is_empty())
    }

    /// Adds the text of [`Self::config_file`]. It is `None` if that is no YAML mapping.
    pub fn with_file(mut self, text: &str) -> Option<Self> {
        let root = Node::parse(&Source::new("", text), &mut Diagnostics::default())?;
        let Value::Object(entries) = root.to_json() else {
            return None;
        };
        for (key, value) in entries {
            let (prefix, group) = match (key.as_str(), value) {
                ("client-transport-security", Value::Object(group)) => ("", group),
                ("peer-transport-security", Value::Object(group)) => ("peer-", group),
                (_, value) => ("", [(key.clone(), value)].into_iter().collect()),
            };
            for (inner, value) in group.into_iter().filter(|(_, value)| !value.is_null()) {
                let name = format!("{prefix}{inner}");
                if inner != key {
                    self.grouped.insert(name.clone(), (key.clone(), inner));
                }
                self.file.insert(name, value);
            }
        }
        Some(self)
    }

    /// Whether or not it takes effect.
    pub fn all(&self) -> impl Iterator<Item = Setting<'_>> {
        let flags = self.flags.iter().map(|entry| (entry, Channel::Flag));
        let variables = self.variables.iter().map(|e| (e, Channel::Variable));
        let given = flags
            .chain(variables)
            .map(|((name, value), channel)| Setting {
                name,
                value: value.clone(),
                channel,
            });
        given.chain(self.file.iter().map(|(name, value)| Setting {
            name,
            value: value.as_str().map_or_else(|| value.to_string(), Into::into),
            channel: Channel::File,
        }))
    }

    /// The one that takes effect.
    pub fn get(&self, name: &str) -> Option<Setting<'_>> {
        let from_file = self.config_file().is_some();
        self.all()
            .filter(|setting| (setting.channel == Channel::File) == from_file)
            .find(|setting| setting.name == name)
            .filter(|setting| !setting.value.is_empty())
    }

    /// Each of its `log-outputs` that is not a standard stream.
    pub fn other_log_outputs(&self) -> Vec<String> {
        let given = self
            .get("log-outputs")
            .map(|it| it.value)
            .unwrap_or_default();
        let mut outputs = serde_json::from_str(&given)
            .unwrap_or_else(|_| Vec::from_iter(given.split(',').map(str::to_owned)));
        outputs.retain(|it| !["", "default", "stderr", "stdout"].contains(&it.as_str()));
        outputs
    }

    /// It differs if any setting does, and shows none of them.
    pub fn digest(&self) -> String {
        let all = BTreeSet::from_iter(
            self.all()
                .map(|it| format!("{}={}\0", it.spelling(), it.value)),
        );
        hex::encode(Sha256::digest(String::from_iter(all)))
    }

    /// It is as YAML typed it.
    pub fn in_file(&self, name: &str) -> Option<&Value> {
        self.file.get(name)
    }

    /// Variables that repeat a flag, even if they are empty.
    pub fn shadowed(&self) -> impl Iterator<Item = Setting<'_>> {
        self.all().filter(|setting| {
            setting.channel == Channel::Variable
                && self.flags.contains_key(setting.name)
                && self.config_file().is_none()
        })
    }

    pub fn certificate_files(&self) -> impl Iterator<Item = String> {
        CERTIFICATE_FILES
            .iter()
            .filter_map(|name| Some(self.get(name)?.value))
    }

    /// The settings that name a certificate or a key, and are in effect.
    pub fn tls_files(&self) -> impl Iterator<Item = Setting<'_>> {
        let keys = KEY_PAIRS.iter().map(|(_, key)| key);
        CERTIFICATE_FILES
            .iter()
            .chain(keys)
            .filter_map(|name| self.get(name))
    }

    /// It is in bytes. It is `None` if it is switched off.
    pub fn quota(&self) -> Option<u64> {
        let given = self.get("quota-backend-bytes");
        match given.map_or(Some(0), |setting| setting.value.parse().ok())? {
            0 => Some(Self::DEFAULT_QUOTA),
            bytes => Some(bytes),
        }
    }
}

impl Setting<'_> {
    pub fn variable(name: &str) -> String {
        format!("ETCD_{}", name.to_uppercase().replace('-', "_"))
    }

    pub fn is_on(&self) -> bool {
        ["true", "1", "t"].contains(&self.value.to_lowercase().as_str())
    }

    /// Its name as the operator wrote it.
    pub fn spelling(&self) -> String {
        match self.channel {
            Channel::Flag => format!("--{}", self.name),
            Channel::Variable => Self::variable(self.name),
            Channel::File => format!("`{}` in the configuration file", self.name),
        }
    }
}

/// etcd takes no other arguments, so whatever is not a flag is the value of the one before it.
fn flags_in<'a>(arguments: impl IntoIterator<Item = &'a str>) -> IndexMap<String, String> {
    fn flag(argument: &str) -> Option<&str> {
        let bare = argument.strip_prefix('-')?.trim_start_matches('-');
        bare.starts_with(char::is_alphabetic).then_some(bare)
    }
    let (mut arguments, mut flags) = (arguments.into_iter().peekable(), IndexMap::new());
    while let Some(argument) = arguments.next() {
        let Some(bare) = flag(argument) else { continue };
        let (name, value) = bare.split_once('=').unwrap_or_else(|| {
            let value = arguments.next_if(|next| flag(next).is_none());
            (bare, value.unwrap_or("true"))
        });
        flags.insert(name.to_owned(), value.to_owned());
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(settings: &Settings, name: &str) -> Option<String> {
        settings.get(name).map(|setting| setting.value)
    }

    #[test]
    fn flags_come_in_every_spelling_that_go_accepts_and_the_last_wins() {
        let line = "-name a --debug --quota-backend-bytes -1 --logger=zap -logger=capnslog";
        let settings = Settings::new(line.split(' '), ["ETCD_CERT_FILE=/a=b", "PATH=/bin"]);
        assert_eq!(value(&settings, "name").unwrap(), "a");
        assert_eq!(value(&settings, "debug").unwrap(), "true");
        assert_eq!(value(&settings, "logger").unwrap(), "capnslog");
        assert_eq!(Vec::from_iter(settings.certificate_files()), ["/a=b"]);
        assert_eq!(settings.quota(), None);
    }

    #[test]
    fn a_configuration_file_overrides_everything_else() {
        let file = "quota-backend-bytes: 1000\npeer-transport-security:\n  cert-file: /peer.crt\n  trusted-ca-file:\n";
        let settings = Settings::new(["--cert-file=/ignored"], ["ETCD_CONFIG_FILE=/etcd.yaml"]);
        assert_eq!(settings.config_file(), Some("/etcd.yaml"));
        let settings = settings.with_file(file).unwrap();
        assert_eq!(Vec::from_iter(settings.certificate_files()), ["/peer.crt"]);
        assert_eq!(settings.quota(), Some(1000));
    }
}

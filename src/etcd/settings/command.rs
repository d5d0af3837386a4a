//! Changes settings in memory, and spells them out for starting another etcd. Each setting keeps
//! its channel, since etcd judges a flag, a variable and a key of the file differently.

use serde_json::{Map, Value};

use super::{Setting, Settings};

impl Settings {
    /// Changes the value wherever the setting has one, and adds it nowhere.
    pub fn replace(&mut self, name: &str, value: &str) {
        for given in [&mut self.flags, &mut self.variables] {
            if let Some(old) = given.get_mut(name).filter(|it| !it.is_empty()) {
                value.clone_into(old);
            }
        }
        if let Some(old) = self.file.get_mut(name).filter(|it| **it != "") {
            *old = match old {
                Value::String(_) => value.into(),
                Value::Array(_) => value.split(',').collect(),
                _ => typed(value),
            };
        }
    }

    /// Makes this the value that takes effect.
    pub fn set(&mut self, name: &str, value: &str) {
        self.replace(name, value);
        if self.get(name).is_some() {
            return;
        }
        if self.config_file().is_some() {
            self.file.insert(name.to_owned(), typed(value));
        } else {
            // etcd refuses even an empty variable beside its flag.
            self.variables.shift_remove(name);
            self.flags.insert(name.to_owned(), value.to_owned());
        }
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let flags = self.flags.iter();
        flags.map(|(name, value)| format!("--{name}={value}"))
    }

    /// Each is `NAME=VALUE`.
    pub fn environment(&self) -> impl Iterator<Item = String> {
        let variables = self.variables.iter();
        variables.map(|(name, value)| format!("{}={value}", Setting::variable(name)))
    }

    /// The text of the configuration file, as JSON, which is YAML too.
    pub fn file_text(&self) -> String {
        let mut root = Map::new();
        for (name, value) in &self.file {
            let value = as_etcd_reads(name, value);
            match self.grouped.get(name) {
                Some((group, key)) => {
                    let group = root.entry(group).or_insert(Map::new().into());
                    if let Some(group) = group.as_object_mut() {
                        group.insert(key.clone(), value);
                    }
                }
                None => drop(root.insert(name.clone(), value)),
            }
        }
        Value::from(root).to_string()
    }
}

fn typed(value: &str) -> Value {
    match serde_json::from_str(value) {
        Ok(plain @ (Value::Bool(_) | Value::Number(_))) => plain,
        _ => value.into(),
    }
}

/// etcd reads YAML 1.1, in which more words are switches. Only `proxy` has them as text.
fn as_etcd_reads(name: &str, value: &Value) -> Value {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("yes" | "on") if name != "proxy" => true.into(),
        Some("no" | "off") if name != "proxy" => false.into(),
        _ => value.clone(),
    }
}

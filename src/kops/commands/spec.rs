//! The cluster's spec and its instance groups.
//!
//! A spec is changed by `get` and `replace`, the one way that every release has and that can also
//! remove a field. It stays JSON on the way, since YAML dialects disagree about words like `on`.

use serde::Deserialize;
use serde_json::Value;

use super::KopsError;
use crate::model::{EtcdName, Provider, Version};

const COMMAND: &str = "get cluster";

#[derive(Clone, Debug)]
pub struct Spec {
    document: Value,
    pub kubernetes: Version,
    pub etcd: Vec<EtcdSpec>,
    /// The key under `networking`, such as `calico`.
    pub networking: String,
    pub bastion_name: Option<String>,
    /// Its first subnet's zone tells it.
    pub region: Option<String>,
    pub containerd: Option<Version>,
}

/// What is `None` is left to kops' defaults.
#[derive(Clone, Debug)]
pub struct EtcdSpec {
    pub name: EtcdName,
    /// Each member's name and its instance group.
    pub members: Vec<(String, String)>,
    pub provider: Option<Provider>,
    pub version: Option<String>,
    pub image: Option<String>,
    /// Even an empty one means that provider.
    pub has_manager_section: bool,
    pub tls: bool,
    pub backup_store: Option<String>,
}

/// It concerns every etcd cluster alike, as kops wants them equal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecEdit {
    pub kubernetes: Option<Version>,
    pub provider: Option<Setting<Provider>>,
    pub etcd: Option<Setting<Version>>,
    pub image: Option<Setting<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting<T> {
    Pinned(T),
    Default,
}

impl Spec {
    /// `--full` puts a banner of `//` lines before the document.
    pub fn parse(output: &str) -> Result<Self, KopsError> {
        let start = output
            .lines()
            .skip_while(|line| line.is_empty() || line.starts_with("//"));
        let text = start.collect::<Vec<_>>().join("\n");
        match serde_json::from_str(&text).map_err(|e| KopsError::unreadable(COMMAND, e))? {
            Value::Array(mut one) if one.len() == 1 => Self::of(one.remove(0)),
            document => Self::of(document),
        }
    }

    /// The cluster among the documents of a YAML file.
    pub fn in_yaml(text: &str) -> Result<Self, KopsError> {
        let unreadable = |reason: String| KopsError::unreadable("toolbox template", reason);
        for document in serde_yaml::Deserializer::from_str(text) {
            let document = Value::deserialize(document).map_err(|e| unreadable(e.to_string()))?;
            if document["kind"] == "Cluster" {
                return Self::of(document);
            }
        }
        Err(unreadable(
            "it holds no document of kind Cluster".to_owned(),
        ))
    }

    fn of(document: Value) -> Result<Self, KopsError> {
        let lacks = |what: &str| KopsError::unreadable(COMMAND, format!("it has no usable {what}"));
        let spec = &document["spec"];
        // It may be the URL of a release.
        let kubernetes = text(&spec["kubernetesVersion"])
            .and_then(|it| it.rsplit('/').find_map(|part| part.parse().ok()))
            .ok_or_else(|| lacks("spec.kubernetesVersion"))?;
        let etcd = spec["etcdClusters"]
            .as_array()
            .filter(|all| !all.is_empty());
        let etcd = etcd.and_then(|all| all.iter().map(|it| EtcdSpec::of(it, spec)).collect());
        let plugins = spec["networking"].as_object().into_iter().flatten();
        let mut plugins = plugins.filter(|(_, settings)| settings.is_object());
        Ok(Self {
            kubernetes,
            etcd: etcd.ok_or_else(|| lacks("spec.etcdClusters"))?,
            networking: plugins
                .next()
                .map(|(name, _)| name.clone())
                .unwrap_or_default(),
            bastion_name: text(&spec["topology"]["bastion"]["bastionPublicName"]),
            region: text(&spec["subnets"][0]["zone"]).and_then(|zone| region_of(&zone)),
            containerd: text(&spec["containerd"]["version"]).and_then(|it| it.parse().ok()),
            document,
        })
    }

    pub fn name(&self) -> Option<&str> {
        self.document["metadata"]["name"].as_str()
    }

    pub fn cluster(&self, name: &EtcdName) -> Option<&EtcdSpec> {
        self.etcd.iter().find(|etcd| etcd.name == *name)
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", self.document)
    }

    pub fn edited(&self, edit: &SpecEdit) -> Result<Self, KopsError> {
        let mut document = self.document.clone();
        let spec = &mut document["spec"];
        let changed = edit
            .kubernetes
            .as_ref()
            .filter(|it| **it != self.kubernetes);
        set(
            spec,
            &["kubernetesVersion"],
            changed.map(Setting::Pinned).as_ref(),
        );
        for etcd in spec["etcdClusters"].as_array_mut().into_iter().flatten() {
            set(etcd, &["provider"], edit.provider.as_ref());
            set(etcd, &["version"], edit.etcd.as_ref());
            set(etcd, &["manager", "image"], edit.image.as_ref());
        }
        Self::of(document)
    }

    /// A line for each value that differs in `other`.
    pub fn changes_to(&self, other: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        differ(
            "spec",
            &self.document["spec"],
            &other.document["spec"],
            &mut lines,
        );
        lines
    }
}

/// `us-west-2` for `us-west-2a`, and for the local zone `us-west-2-lax-1a`.
fn region_of(zone: &str) -> Option<String> {
    let number = zone.find(|c: char| c.is_ascii_digit())?;
    let digits = zone[number..]
        .bytes()
        .take_while(u8::is_ascii_digit)
        .count();
    Some(zone[..number + digits].to_owned())
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
}

fn set<T: ToString>(object: &mut Value, path: &[&str], setting: Option<&Setting<T>>) {
    let (Some(fields), Some(setting)) = (object.as_object_mut(), setting) else {
        return;
    };
    match (path, setting) {
        ([key], Setting::Pinned(value)) => {
            drop(fields.insert((*key).into(), value.to_string().into()))
        }
        ([key], Setting::Default) => drop(fields.shift_remove(*key)),
        ([key, ..], Setting::Default) if !fields.contains_key(*key) => {}
        ([key, rest @ ..], _) => {
            let inner = fields.entry(*key).or_insert_with(|| serde_json::json!({}));
            set(inner, rest, Some(setting));
        }
        ([], _) => {}
    }
}

fn differ(path: &str, old: &Value, new: &Value, lines: &mut Vec<String>) {
    let is_table = |value: &Value| value.is_object() || value.is_null();
    let keys: indexmap::IndexSet<_> = [old, new]
        .iter()
        .filter_map(|it| it.as_object())
        .flat_map(|it| it.keys())
        .collect();
    match (old, new) {
        _ if old == new => {}
        _ if is_table(old) && is_table(new) && !keys.is_empty() => {
            for key in keys {
                differ(&format!("{path}.{key}"), &old[key], &new[key], lines);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                let name = text(&old["name"]).unwrap_or_else(|| index.to_string());
                differ(&format!("{path}[{name}]"), old, new, lines);
            }
        }
        _ => {
            // Long values are files and policies, which may hold secrets.
            let show = |value: &Value| match (value, text(value).unwrap_or(value.to_string())) {
                (Value::Null, _) => "(not set)".to_owned(),
                (_, text) if text.len() > 120 || text.contains('\n') => {
                    format!("({} bytes)", text.len())
                }
                (_, text) => text,
            };
            lines.push(format!("{path}: {} -> {}", show(old), show(new)));
        }
    }
}

impl EtcdSpec {
    fn of(etcd: &Value, spec: &Value) -> Option<Self> {
        let name = text(&etcd["name"])?;
        let member = |member: &Value| text(&member["name"]).zip(text(&member["instanceGroup"]));
        let members = etcd["etcdMembers"]
            .as_array()
            .filter(|all| !all.is_empty())?;
        let usual_store = || {
            Some(format!(
                "{}/backups/etcd/{name}",
                text(&spec["configBase"])?.trim_end_matches('/')
            ))
        };
        Some(Self {
            members: members.iter().map(member).collect::<Option<_>>()?,
            provider: match text(&etcd["provider"]) {
                None => None,
                Some(_) => Some(Provider::deserialize(&etcd["provider"]).ok()?),
            },
            version: text(&etcd["version"]),
            image: text(&etcd["manager"]["image"]),
            has_manager_section: etcd["manager"].is_object(),
            tls: etcd["enableEtcdTLS"] == true,
            backup_store: text(&etcd["backups"]["backupStore"]).or_else(usual_store),
            name: EtcdName::new(name),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Role {
    #[serde(alias = "Master")]
    ControlPlane,
    #[serde(rename = "APIServer")]
    ApiServer,
    Node,
    Bastion,
}

impl Group {
    /// kops prints a bare object for one group, and an array for several.
    pub(super) fn parse_all(output: &str) -> Result<Vec<Self>, KopsError> {
        let unreadable = |reason: String| KopsError::unreadable("get instancegroups", reason);
        let all = match serde_json::from_str(output).map_err(|e| unreadable(e.to_string()))? {
            Value::Array(all) => all,
            one => vec![one],
        };
        let group = |group: &Value| {
            let name = text(&group["metadata"]["name"])
                .ok_or_else(|| unreadable("a group has no name".to_owned()))?;
            let role = Role::deserialize(&group["spec"]["role"])
                .map_err(|e| unreadable(format!("the role of {name}: {e}")))?;
            Ok(Self { name, role })
        };
        let mut groups = all.iter().map(group).collect::<Result<Vec<_>, _>>()?;
        groups.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(groups)
    }
}

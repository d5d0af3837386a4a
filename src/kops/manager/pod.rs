//! As much of a static pod as says how its program is started.

use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Pod {
    pub spec: Spec,
}

// Go writes an empty list as `null`, hence the options.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Spec {
    pub containers: Vec<Container>,
    pub init_containers: Option<Vec<Container>>,
    volumes: Option<Vec<Volume>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Container {
    pub name: String,
    pub image: Option<String>,
    command: Option<Vec<String>>,
    args: Option<Vec<String>>,
    env: Option<Vec<Variable>>,
    volume_mounts: Option<Vec<Mount>>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mount {
    name: String,
    mount_path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    name: String,
    host_path: Option<HostPath>,
}

#[derive(Deserialize)]
struct HostPath {
    path: String,
}

impl Pod {
    pub fn parse(text: &str) -> Result<Self, String> {
        // JSON may be indented with tabs, which YAML forbids.
        match text.trim_start().starts_with('{') {
            true => serde_json::from_str(text).map_err(|error| error.to_string()),
            false => serde_yaml::from_str(text).map_err(|error| error.to_string()),
        }
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.spec.containers.iter().find(|found| found.name == name)
    }

    /// This is where a file that `container` sees at `path` lies on the host.
    pub fn on_host(&self, container: &Container, path: &str) -> String {
        let translate = |mount: &Mount| {
            let inside = Path::new(path).strip_prefix(&mount.mount_path).ok()?;
            let mut volumes = self.spec.volumes.iter().flatten();
            let volume = volumes.find(|volume| volume.name == mount.name)?;
            let outside = Path::new(&volume.host_path.as_ref()?.path).join(inside);
            let outside: std::path::PathBuf = outside.components().collect();
            Some((mount.mount_path.len(), outside.display().to_string()))
        };
        let mounts = container.volume_mounts.iter().flatten();
        let deepest = mounts.filter_map(translate).max();
        deepest.map_or_else(|| path.to_owned(), |(_, outside)| outside)
    }
}

impl Container {
    /// The command line, with the script of an `sh -c` taken apart.
    pub fn words(&self) -> Vec<String> {
        let (mut words, mut is_script) = (Vec::new(), false);
        for item in self.command.iter().chain(&self.args).flatten() {
            let plainly = || item.split_whitespace().map(str::to_owned).collect();
            match is_script {
                true => words.extend(shlex::split(item).unwrap_or_else(plainly)),
                false => words.push(item.clone()),
            }
            is_script = !item.starts_with("--") && item.starts_with('-') && item.ends_with('c');
        }
        words
    }

    /// The last value of `--name=value` or `--name value`. A bare `--name` gives `true`.
    pub fn flag(&self, name: &str) -> Option<String> {
        let words = self.words();
        let value_at = |(index, word): (usize, &String)| {
            let dashed = word.strip_prefix('-')?;
            let rest = dashed
                .strip_prefix('-')
                .unwrap_or(dashed)
                .strip_prefix(name)?;
            if !rest.is_empty() {
                return rest.strip_prefix('=').map(str::to_owned);
            }
            let next = words.get(index + 1);
            let value = next.filter(|next| !next.starts_with(['-', '>']));
            Some(value.map_or("true", String::as_str).to_owned())
        };
        words.iter().enumerate().rev().find_map(value_at)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let found = self.env.iter().flatten().rfind(|found| found.name == name);
        found?.value.as_deref().map(str::trim)
    }

    pub fn mount_paths(&self) -> impl Iterator<Item = &str> {
        let mounts = self.volume_mounts.iter().flatten();
        mounts.map(|mount| mount.mount_path.as_str())
    }
}

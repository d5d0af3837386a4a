//! The files that say how a member will start next. They can be read while the member is down.

mod command;
mod container;
mod edit;
mod rewrite;
mod shell;
#[cfg(test)]
mod tests;
mod unit;

use std::sync::Arc;

use indexmap::IndexMap;
use similar::{ChangeTag, TextDiff};

pub use container::Container;
pub use unit::Unit;

use super::ServiceManager;
use crate::etcd::Settings;
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{Connection, Reply, SshError};

#[derive(Clone)]
pub struct Configuration {
    root: Arc<dyn ServiceDefinition>,
    /// They are indexed by their path on the host. `None` is a file that does not exist.
    files: IndexMap<String, Option<String>>,
    /// What is at each path that its commands may run. The text of a script is among the files.
    programs: IndexMap<String, Program>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Program {
    Missing,
    Script,
    /// It is etcd's server, under whatever name.
    Etcd,
    Other,
}

/// The unit or the manifest with which a member's configuration begins.
pub trait ServiceDefinition: Send + Sync {
    /// This asks for one file after another, through [`ConfigurationError::File`].
    fn startup(&self, files: &Configuration) -> Result<Startup, ConfigurationError>;
}

impl ServiceDefinition for Unit {
    fn startup(&self, files: &Configuration) -> Result<Startup, ConfigurationError> {
        Self::startup(self, files)
    }
}

pub struct Startup {
    /// The path of its binary, or its image.
    pub program: String,
    pub settings: Settings,
    /// Directories as the member sees them, and as the host does. The empty one is its working directory.
    pub places: Vec<(String, String)>,
    /// The container that its unit runs it in.
    pub container: Option<Container>,
    /// The script that starts it, where its unit does not.
    pub wrapper: Option<String>,
}

pub enum ConfigurationError {
    File(String),
    Program(String),
    Sense(String),
}

pub struct FileChange<'a> {
    pub path: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl Startup {
    pub fn value(&self, name: &str) -> Option<String> {
        Some(self.settings.get(name)?.value)
    }

    pub fn has_computed_values(&self) -> bool {
        self.settings
            .all()
            .any(|it| it.value.contains(command::COMPUTED))
    }

    /// It is `None` for what only a container has.
    pub fn on_host(&self, path: &str) -> Option<String> {
        let translate = |(inside, outside): &(String, String)| {
            let rest = std::path::Path::new(path).strip_prefix(inside).ok()?;
            let whole: std::path::PathBuf = std::path::Path::new(outside)
                .join(rest)
                .components()
                .collect();
            rest.is_relative()
                .then(|| (inside.len(), whole.display().to_string()))
        };
        Some(self.places.iter().filter_map(translate).max()?.1)
    }

    pub fn name(&self) -> String {
        self.value("name").unwrap_or("default".to_owned())
    }

    /// Its data directory as the member itself names it.
    pub fn own_data_dir(&self) -> String {
        self.value("data-dir")
            .unwrap_or(format!("{}.etcd", self.name()))
    }

    pub fn data_dir(&self) -> Option<String> {
        self.on_host(&self.own_data_dir())
    }
}

impl Configuration {
    pub fn of(root: Arc<dyn ServiceDefinition>, files: &[(&str, &str)]) -> Self {
        let files = files
            .iter()
            .map(|(path, text)| (path.to_string(), Some(text.to_string())));
        Self {
            root,
            files: files.collect(),
            programs: IndexMap::new(),
        }
    }

    /// `service` is a unit's name or a manifest's path.
    pub async fn read(
        connection: &dyn Connection,
        manager: &dyn ServiceManager,
        service: &str,
    ) -> Result<Self, String> {
        let root = manager.definition(connection, service).await;
        let root = root.map_err(|error| error.to_string())?;
        let mut read = Self::of(root.ok_or(format!("systemd has no unit {service}"))?, &[]);
        loop {
            match read.try_startup() {
                Err(ConfigurationError::File(path)) => {
                    let text = text_of(connection, &path).await?;
                    read.files.insert(path, text);
                }
                Err(ConfigurationError::Program(path)) => {
                    let program = program_at(connection, &path).await?;
                    read.programs.insert(path, program);
                }
                _ => return Ok(read),
            }
        }
    }

    pub fn startup(&self) -> Result<Startup, String> {
        self.try_startup().map_err(|lack| match lack {
            ConfigurationError::File(path) | ConfigurationError::Program(path) => {
                format!("{} has not been read", one_line(&path))
            }
            ConfigurationError::Sense(why) => one_line(&why),
        })
    }

    fn try_startup(&self) -> Result<Startup, ConfigurationError> {
        let mut startup = self.root.startup(self)?;
        if let Some(path) = startup.settings.config_file() {
            let unusable =
                |why| ConfigurationError::Sense(format!("its configuration file {path} {why}"));
            let on_host = startup
                .on_host(path)
                .ok_or(unusable("is not on the host"))?;
            // The parser's complaint would quote the file, which may hold secrets.
            let whole = startup.settings.clone().with_file(self.required(&on_host)?);
            startup.settings = whole.ok_or(unusable("cannot be parsed"))?;
        }
        Ok(startup)
    }

    fn file(&self, path: &str) -> Result<Option<&str>, ConfigurationError> {
        let known = self.files.get(path).map(Option::as_deref);
        known.ok_or_else(|| ConfigurationError::File(path.to_owned()))
    }

    fn program(&self, path: &str) -> Result<Program, ConfigurationError> {
        let known = self.programs.get(path).copied();
        known.ok_or_else(|| ConfigurationError::Program(path.to_owned()))
    }

    pub fn required(&self, path: &str) -> Result<&str, ConfigurationError> {
        self.file(path)?
            .ok_or_else(|| ConfigurationError::Sense(format!("{path} does not exist")))
    }

    /// Each file's path and text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .filter_map(|(path, text)| Some((&**path, text.as_deref()?)))
    }

    pub fn changes_to<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = FileChange<'a>> {
        self.files.iter().filter_map(|(path, before)| {
            let (before, after) = (before.as_deref()?, new.files.get(path)?.as_deref()?);
            (before != after).then_some(FileChange {
                path,
                before,
                after,
            })
        })
    }
}

async fn text_of(connection: &dyn Connection, path: &str) -> Result<Option<String>, String> {
    let script = format!(
        "[ ! -e {0} ] || {{ rw_next_part; head -c 1048577 -- {0}; }}",
        quote(path)
    );
    let unusable = |why| format!("{} {why}", one_line(path));
    let reply = connection.ask(script).await.and_then(Reply::checked);
    let reply = reply.map_err(|error| match error {
        SshError::Remote(_) => unusable("cannot be read; set `ssh.sudo`"),
        other => other.to_string(),
    })?;
    let text = reply.parts.into_iter().nth(1).map(|bytes| {
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|it| it.len() <= 1 << 20);
        text.ok_or(unusable("is not UTF-8 text of up to 1 MiB"))
    });
    text.transpose()
}

/// A program of unknown purpose must not be run to find out what it is.
async fn program_at(connection: &dyn Connection, path: &str) -> Result<Program, String> {
    let script = format!("set -- {}\n{}", quote(path), super::scripts::PROGRAM);
    let reply = connection.ask(script).await.and_then(Reply::checked);
    Ok(match &*reply.map_err(|error| error.to_string())?.text(0) {
        "missing" => Program::Missing,
        "script" => Program::Script,
        "etcd" => Program::Etcd,
        _ => Program::Other,
    })
}

impl FileChange<'_> {
    /// A package's unit is left as it is, since the package's next update would undo the change.
    pub fn is_copied(&self) -> bool {
        let directories = ["/usr/lib/systemd/system/", "/lib/systemd/system/"];
        directories.iter().any(|it| self.path.starts_with(it))
    }

    pub fn title(&self) -> String {
        match self.is_copied() {
            true => format!("{} (as a copy in /etc/systemd/system)", self.path),
            false => self.path.to_owned(),
        }
    }

    /// systemd writes a generated unit anew at each reload, and nothing in /run outlasts a reboot.
    pub fn would_be_lost(&self) -> bool {
        self.path.starts_with("/run/")
    }

    /// Only the lines that go and come, since the others may hold secrets.
    pub fn diff(&self) -> Vec<String> {
        let diff = TextDiff::from_lines(self.before, self.after);
        let changes = diff
            .iter_all_changes()
            .filter(|it| it.tag() != ChangeTag::Equal);
        changes
            .map(|it| one_line(&format!("{} {}", it.tag(), it.value().trim())))
            .collect()
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8], other: Arc<dyn ServiceDefinition>) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    super::archive::sum_in(&text, "etcd.tar.gz");
    let unit = Unit::new("Host=a.example\nId=etcd@a.service\nFragmentPath=/u");
    let unit = unit.map(|it| Arc::new(it) as Arc<dyn ServiceDefinition>);
    for root in unit.into_iter().chain([other]) {
        let mut before = Configuration::of(root, &[("/u", &text)]);
        while let Err(ConfigurationError::Program(path)) = before.try_startup() {
            before.programs.insert(path, Program::Other);
        }
        let after = before.rewritten_for(crate::model::Minor(3, 7));
        before.changes_to(&after).for_each(|it| drop(it.diff()));
        let _ = (
            before.with_setting("initial-cluster", "a=b"),
            before.with_image("etcd:1"),
        );
        let _ = before.startup().map(|it| it.data_dir());
    }
}

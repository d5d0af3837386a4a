//! The files that say how a member will start next, and changes to them. They can be read while
//! the member is down.

mod edit;
#[cfg(test)]
mod tests;
mod unit;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use similar::{ChangeTag, TextDiff};

pub use unit::Unit;

use super::ServiceManager;
use crate::etcd::{self, Assignment, Channel, Predecessors, Setting, Settings, SettingsChange};
use crate::model::text::one_line;
use crate::model::{Minor, Version, quote};
use crate::ports::{Connection, SshError};
use crate::safety::downgrade;

#[derive(Clone)]
pub struct Configuration {
    root: Arc<dyn ServiceDefinition>,
    /// They are indexed by their path on the host. `None` is a file that does not exist.
    files: IndexMap<String, Option<String>>,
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
}

pub enum ConfigurationError {
    File(String),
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

    pub fn data_dir(&self) -> Option<String> {
        self.on_host(
            &self
                .value("data-dir")
                .unwrap_or(format!("{}.etcd", self.name())),
        )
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
        }
    }

    /// `service` is a unit's name or a manifest's path.
    pub async fn read(
        connection: &dyn Connection,
        manager: &dyn ServiceManager,
        service: &str,
    ) -> Result<Self, String> {
        let ask = async |script| connection.ask(script).await?.checked();
        let root = manager.definition(connection, service).await;
        let root = root.map_err(|error| error.to_string())?;
        let mut read = Self {
            root: root.ok_or(format!("systemd has no unit {service}"))?,
            files: IndexMap::new(),
        };
        while let Err(ConfigurationError::File(path)) = read.try_startup() {
            let script = format!(
                "[ ! -e {0} ] || {{ rw_next_part; head -c 1048577 -- {0}; }}",
                quote(&path)
            );
            let unusable = |why| format!("{} {why}", one_line(&path));
            let reply = ask(script).await.map_err(|error| match error {
                SshError::Remote(_) => unusable("cannot be read; set `ssh.sudo`"),
                other => other.to_string(),
            })?;
            let text = reply.parts.into_iter().nth(1).map(|bytes| {
                let text = String::from_utf8(bytes)
                    .ok()
                    .filter(|it| it.len() <= 1 << 20);
                text.ok_or(unusable("is not UTF-8 text of up to 1 MiB"))
            });
            read.files.insert(path.clone(), text.transpose()?);
        }
        Ok(read)
    }

    pub fn startup(&self) -> Result<Startup, String> {
        self.try_startup().map_err(|lack| match lack {
            ConfigurationError::File(path) => format!("{} has not been read", one_line(&path)),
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

    pub fn required(&self, path: &str) -> Result<&str, ConfigurationError> {
        self.file(path)?
            .ok_or_else(|| ConfigurationError::Sense(format!("{path} does not exist")))
    }

    /// With whatever `to` has removed replaced, as far as that can be done safely.
    pub fn rewritten_for(&self, to: Minor) -> Self {
        let mut latest = self.clone();
        while let Some(next) = latest.with_one_successor(to) {
            latest = next;
        }
        latest
    }

    /// As `install` leaves it, where `release` takes the place of a release of the series `installed`.
    pub fn for_release(&self, installed: Option<Minor>, release: &Version) -> Self {
        match installed > Some(release.minor()) {
            true => self.rewritten_back_for(release),
            false => self.rewritten_for(release.minor()),
        }
    }

    fn rewritten_back_for(&self, release: &Version) -> Self {
        let mut latest = self.clone();
        while let Some(next) = latest.with_one_predecessor(release.minor()) {
            latest = next;
        }
        // The older releases of 3.4 refuse the flag, and no downgrade leads to them.
        if release.minor() != Minor(3, 4) || downgrade::shortfall(release).is_some() {
            return latest;
        }
        // The usual logger of 3.4 cannot write to a file.
        let needs_zap = latest
            .startup()
            .is_ok_and(|it| it.value("log-outputs").is_some() && it.value("logger").is_none());
        let added = [(etcd::COMPATIBILITY_FLAG, "true")].into_iter();
        added
            .chain(needs_zap.then_some(("logger", "zap")))
            .fold(latest, |so_far, (name, value)| {
                so_far.with_setting(name, value).unwrap_or(so_far)
            })
    }

    fn with_one_predecessor(&self, to: Minor) -> Option<Self> {
        let settings = self.startup().ok()?.settings;
        let replace = |old: Setting<'_>| {
            let Predecessors::Are(mut new) = etcd::predecessors(&old, to)? else {
                return None;
            };
            // One that is not in effect must not come into effect, and one that is set already knows better.
            let is_in_effect = settings
                .get(old.name)
                .is_some_and(|it| it.channel == old.channel);
            new.retain(|(name, _)| {
                is_in_effect && (name == old.name || settings.get(name).is_none())
            });
            self.replacing(&old, &new)
        };
        settings.all().find_map(replace)
    }

    fn with_one_successor(&self, to: Minor) -> Option<Self> {
        let settings = self.startup().ok()?.settings;
        let replace = |old: Setting<'_>| {
            let new = etcd::successors(&old, &settings, to)?;
            // A successor that is set already, as `feature-gates` may be, is changed where it stands.
            match &new[..] {
                [(name, value)] if settings.get(name).is_some() => {
                    self.replacing(&old, &[])?.with_setting(name, value).ok()
                }
                _ => self.replacing(&old, &new),
            }
        };
        settings.all().find_map(replace)
    }

    /// A new setting goes beside one that every member has.
    pub fn with_setting(&self, name: &str, value: &str) -> Result<Self, String> {
        let settings = self.startup()?.settings;
        let new = (name.to_owned(), value.to_owned());
        let changed = match settings.get(name) {
            Some(old) if old.value == value => Some(self.clone()),
            Some(old) => self.replacing(&old, &[new]),
            None => ["initial-advertise-peer-urls", "listen-peer-urls", "name"]
                .into_iter()
                .filter_map(|anchor| settings.get(anchor))
                .find_map(|it| {
                    self.replacing(&it, &[(it.name.to_owned(), it.value.clone()), new.clone()])
                }),
        };
        changed.ok_or(format!(
            "its `{name}` cannot be edited safely; set it to {value} by hand"
        ))
    }

    pub fn without(&self, name: &str) -> Result<Self, String> {
        match self.startup()?.settings.get(name) {
            Some(old) if !old.value.is_empty() => self.replacing(&old, &[]).ok_or(format!(
                "its `{name}` cannot be edited safely; take it out by hand"
            )),
            _ => Ok(self.clone()),
        }
    }

    pub fn changed_by(&self, change: &SettingsChange) -> Result<Self, String> {
        let mut changed = self.clone();
        for name in &change.unset {
            // A variable of the same name takes effect once the flag has gone.
            changed = changed.without(name)?.without(name)?;
        }
        let mut set = change.set_in(&self.startup()?.settings);
        set.try_fold(changed, |changed, (name, value)| {
            changed.with_setting(name, &value)
        })
    }

    /// Each file's path and text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .filter_map(|(path, text)| Some((&**path, text.as_deref()?)))
    }

    pub fn with_image(&self, image: &str) -> Result<Self, String> {
        let old = self.startup()?.program;
        let changed = self.edited(|text| edit::image(text, &old, image));
        let is_right = changed.startup().is_ok_and(|it| it.program == image);
        is_right
            .then_some(changed)
            .ok_or(format!("the image {old} cannot be edited safely"))
    }

    /// The edit is only text, so it counts only if the result reads back as was meant.
    fn replacing(&self, old: &Setting<'_>, new: &[Assignment]) -> Option<Self> {
        let given = |of: &Self| -> Option<BTreeSet<_>> {
            let settings = of.startup().ok()?.settings;
            Some(
                settings
                    .all()
                    .map(|it| (it.channel, it.name.to_owned(), it.value))
                    .collect(),
            )
        };
        let mut expected = given(self)?;
        expected.remove(&(old.channel, old.name.to_owned(), old.value.clone()));
        expected.extend(
            new.iter()
                .map(|(name, value)| (old.channel, name.clone(), value.clone())),
        );
        let startup = self.startup().ok()?;
        let config_file = startup
            .settings
            .config_file()
            .and_then(|it| startup.on_host(it));
        let mut changed = self.clone();
        for (path, text) in &mut changed.files {
            if (config_file.as_ref() == Some(path)) == (old.channel == Channel::File) {
                *text = text.as_ref().map(|text| edit::setting(text, old, new));
            }
        }
        (given(&changed)? == expected).then_some(changed)
    }

    fn edited(&self, edit: impl Fn(&str) -> String) -> Self {
        let mut changed = self.clone();
        changed
            .files
            .values_mut()
            .flatten()
            .for_each(|text| *text = edit(text));
        changed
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

impl FileChange<'_> {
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
        let before = Configuration::of(root, &[("/u", &text)]);
        let after = before.rewritten_for(Minor(3, 7));
        before.changes_to(&after).for_each(|it| drop(it.diff()));
        let _ = (
            before.with_setting("initial-cluster", "a=b"),
            before.with_image("etcd:1"),
        );
        let _ = before.startup().map(|it| it.data_dir());
    }
}

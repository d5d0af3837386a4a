//! Reads a unit as systemd does: its drop-ins, its variables, and their place in its command.

use indexmap::IndexMap;

use super::{Configuration, ConfigurationError, Startup};
use crate::etcd::Settings;
use crate::model::quote;

#[derive(Clone)]
pub struct Unit {
    name: String,
    host_name: String,
    /// Its own file, and then its drop-ins.
    paths: Vec<String>,
}

impl Unit {
    pub fn probe(name: &str) -> String {
        let show = "systemctl show -p Id -p FragmentPath -p DropInPaths --";
        format!("echo \"Host=$(uname -n)\" && {show} {}", quote(name))
    }

    pub fn new(shown: &str) -> Option<Self> {
        let value = |key| shown.lines().find_map(|line| line.strip_prefix(key));
        let own = value("FragmentPath=").filter(|it| !it.is_empty())?;
        let drop_ins = value("DropInPaths=").unwrap_or_default().split_whitespace();
        Some(Self {
            name: value("Id=")?.to_owned(),
            host_name: value("Host=")?.to_owned(),
            paths: [own]
                .into_iter()
                .chain(drop_ins)
                .map(str::to_owned)
                .collect(),
        })
    }

    pub(super) fn startup(&self, files: &Configuration) -> Result<Startup, ConfigurationError> {
        let mut service: IndexMap<String, Vec<String>> = IndexMap::new();
        for path in &self.paths {
            for (key, value) in service_section(files.required(path)?) {
                let values = service.entry(key).or_default();
                match value.is_empty() {
                    true => values.clear(),
                    false => values.push(self.specified(&value)),
                }
            }
        }
        let values = |key: &str| service.get(key).into_iter().flatten();
        let mut variables = IndexMap::new();
        let words = values("Environment").flat_map(|line| shlex::split(line).unwrap_or_default());
        variables.extend(words.filter_map(|word| assignment(&word)));
        for path in values("EnvironmentFile") {
            if path.contains(['*', '?', '[']) {
                return Err(ConfigurationError::Sense(format!(
                    "{} has a pattern in `EnvironmentFile`",
                    self.name
                )));
            }
            let text = files
                .file(path.trim_start_matches('-'))?
                .unwrap_or_default();
            variables.extend(logical_lines(text, "").filter_map(|line| assignment(&line)));
        }
        let command = values("ExecStart").next_back();
        let words = command.and_then(|line| etcd_command(line, &variables));
        let Some((program, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
            return Err(ConfigurationError::Sense(format!(
                "{} does not run a member of `etcd` itself",
                self.name
            )));
        };
        let entries: Vec<_> = variables
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let directory = values("WorkingDirectory")
            .next_back()
            .map_or("/", |it| it.trim_start_matches('-'));
        Ok(Startup {
            program: program.clone(),
            settings: Settings::new(
                arguments.iter().map(String::as_str),
                entries.iter().map(String::as_str),
            ),
            places: vec![
                ("/".to_owned(), "/".to_owned()),
                (String::new(), directory.to_owned()),
            ],
        })
    }

    fn specified(&self, text: &str) -> String {
        let stem = self.name.trim_end_matches(".service");
        let (prefix, instance) = stem.split_once('@').unwrap_or((stem, ""));
        let short_name = self.host_name.split('.').next().unwrap_or_default();
        let meanings = [
            ("%H", &*self.host_name),
            ("%l", short_name),
            ("%n", &self.name),
            ("%N", stem),
            ("%p", prefix),
            ("%i", instance),
            ("%I", instance),
            ("%S", "/var/lib"),
            ("%E", "/etc"),
        ];
        let fill = |part: &str| {
            meanings
                .iter()
                .fold(part.to_owned(), |part, (from, to)| part.replace(from, to))
        };
        text.split("%%").map(fill).collect::<Vec<_>>().join("%")
    }
}

/// Without comments, and with each backslash at a line's end turned into `joint`.
fn logical_lines(text: &str, joint: &str) -> impl Iterator<Item = String> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', ';']));
    std::iter::from_fn(move || {
        let mut whole = lines.next()?.to_owned();
        while let Some(start) = whole.strip_suffix('\\') {
            whole = format!("{start}{joint}{}", lines.next().unwrap_or_default());
        }
        Some(whole)
    })
}

fn service_section(text: &str) -> impl Iterator<Item = (String, String)> {
    let mut is_inside = false;
    logical_lines(text, " ").filter_map(move |line| {
        if line.starts_with('[') {
            is_inside = line == "[Service]";
        }
        let (key, value) = line.split_once('=').filter(|_| is_inside)?;
        Some((key.trim().to_owned(), value.trim().to_owned()))
    })
}

fn assignment(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=')?;
    let value = value.trim();
    let unquoted = ['"', '\'']
        .into_iter()
        .find_map(|it| value.strip_prefix(it)?.strip_suffix(it));
    Some((name.trim().to_owned(), unquoted.unwrap_or(value).to_owned()))
}

/// The RPM packages start it through `bash -c`.
fn etcd_command(line: &str, variables: &IndexMap<String, String>) -> Option<Vec<String>> {
    let is_named = |path: &str, names: &[&str]| {
        path.starts_with('/')
            && path
                .rsplit('/')
                .next()
                .is_some_and(|it| names.contains(&it))
    };
    let mut words = shlex::split(line.trim_start_matches(['-', '+', '!']))?;
    if let [shell, option, script] = &words[..]
        && is_named(shell, &["sh", "bash"])
        && option == "-c"
    {
        let is_prelude = |word: &String| word == "exec" || word.contains('=');
        words = shlex::split(script)?
            .into_iter()
            .skip_while(is_prelude)
            .collect();
    }
    let value = |name: &str| variables.get(name).map_or("", String::as_str);
    let expand = |word: &String| match word.strip_prefix('$').filter(|it| !it.starts_with('{')) {
        Some(name) => shlex::split(value(name)).unwrap_or_default(),
        None => {
            let mut parts = word.split("${");
            let start = parts.next().unwrap_or_default().to_owned();
            vec![parts.fold(start, |done, part| match part.split_once('}') {
                Some((name, rest)) => done + value(name) + rest,
                None => done + "${" + part,
            })]
        }
    };
    let words: Vec<_> = words.iter().flat_map(expand).collect();
    // A gateway or a proxy is no member.
    let is_member = words.get(1).is_none_or(|it| it.starts_with('-'));
    (is_named(words.first()?, &["etcd"]) && is_member).then_some(words)
}

//! The scripts that turn a member's data directory into a database with all of its log applied.

use super::files::LogEnd;
use crate::model::text::joined;
use crate::model::{Minor, Script, quote};

/// A copy in the run's directory on the member's host.
pub struct Replay {
    pub copy: String,
}

/// Where an etcd that can read the copy may be found, beside the host's `PATH`.
pub struct Servers<'a> {
    pub data_dir: &'a str,
    /// A running member's directory in `/proc`.
    pub process: Option<String>,
    /// The platform's own shell text.
    pub finder: Option<String>,
    /// The operator has named this one.
    pub given: Option<&'a str>,
}

impl Replay {
    pub fn log_directory(&self) -> String {
        format!("{}/member/wal", self.copy)
    }

    pub fn database(&self) -> String {
        format!("{}.db", self.copy)
    }

    pub fn copy_from(&self, data_dir: &str) -> Script {
        let words = joined(["copy", data_dir, &self.copy].map(quote), " ");
        let text = format!("set -- {words}\n{}", include_str!("copy.sh"));
        Script::new(text, "copy of the data directory".to_owned())
    }

    /// `end` is that of the copy's newest `segment`.
    pub fn apply(
        &self,
        segment: &str,
        end: &LogEnd,
        series: Option<Minor>,
        servers: &Servers<'_>,
    ) -> Script {
        let records: String = end
            .closing_records()
            .iter()
            .map(|byte| format!("\\{byte:03o}"))
            .collect();
        let series = series.map(|it @ Minor(major, minor)| {
            format!("{it} {}", Minor(major, minor.saturating_add(1)))
        });
        let words = [
            "replay",
            &self.copy,
            segment,
            &end.length.to_string(),
            &records,
            &end.position().index.to_string(),
            &series.unwrap_or_default(),
            servers.data_dir,
            servers.process.as_deref().unwrap_or_default(),
            servers.given.unwrap_or_default(),
        ];
        let finder = servers.finder.as_deref().unwrap_or(":");
        let text = format!(
            "set -- {}\nask_platform() {{\n{finder}\n}}\n{}",
            joined(words.map(quote), " "),
            include_str!("apply.sh")
        );
        Script::new(text, "replay of the log".to_owned())
    }

    /// The directory of the etcd that has done it, where its tools are likely to lie too.
    pub fn tools_in(output: &str) -> Option<String> {
        output
            .lines()
            .find_map(|it| it.strip_prefix("tools "))
            .map(str::to_owned)
    }
}

//! A file's text, decoded the way that editors save it, and places in it.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Diagnostic;

const LARGEST_MIB: u64 = 1;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        })
    }

    /// The same places, with nothing left to read but the top-level keys.
    pub(super) fn concealed(&self) -> Arc<Self> {
        let conceal = |line: &str| {
            let is_key = |key: &&str| {
                key.chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            };
            let kept = line
                .split_once(": ")
                .map(|(key, _)| key)
                .filter(is_key)
                .map_or(0, |key| key.len() + 2);
            line[..kept].to_owned() + &"*".repeat(line.len() - kept)
        };
        Self::new(
            &self.name,
            &self
                .text
                .split('\n')
                .map(conceal)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        Self::read_up_to(path, LARGEST_MIB)
    }

    pub fn read_up_to(path: &Path, mebibytes: u64) -> Result<Arc<Self>, Diagnostic> {
        let (name, largest) = (path.display().to_string(), mebibytes << 20);
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(largest + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                Diagnostic::new(format!("cannot read {name}: {error}")).help("check the path")
            })?;
        if bytes.len() as u64 > largest {
            return Err(Diagnostic::new(format!(
                "{name} is larger than the limit of {mebibytes} MiB"
            ))
            .help("check that this is the file that you meant"));
        }
        let (encoding, mark) =
            encoding_rs::Encoding::for_bom(&bytes).unwrap_or((encoding_rs::UTF_8, 0));
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        match text {
            Some(text) if !text.contains('\0') => Ok(Self::new(name, &text)),
            _ => Err(Diagnostic::new(format!("{name} is not UTF-8 text")).help("save it as UTF-8")),
        }
    }
}

impl Span {
    pub fn new(source: &Arc<Source>, bytes: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(bytes.start);
        let end = source.text.ceil_char_boundary(bytes.end.max(start));
        Self {
            source: source.clone(),
            bytes: start..end,
        }
    }

    /// The place of `value[part]`, where `value` is this scalar after YAML has unquoted and
    /// unindented it. Falls back to the whole scalar.
    pub fn narrow(&self, value: &str, part: Range<usize>) -> Self {
        let found = value
            .get(part.clone())
            .filter(|needle| !needle.is_empty())
            .and_then(|needle| {
                let earlier = value[..part.start].matches(needle).count();
                let written = &self.source.text[self.bytes.clone()];
                let start = self.bytes.start + written.match_indices(needle).nth(earlier)?.0;
                Some(start..start + needle.len())
            });
        Self::new(&self.source, found.unwrap_or(self.bytes.clone()))
    }

    /// Both count from one.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = &self.source.text[..self.bytes.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

//! All that a run's directory can tell of its past: its records, the members' samples beside them,
//! and its commands' output.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use super::file::{self, JournalError, io_error};
use super::output::create_private;
use super::{Record, RunDir};
use crate::model::time::between;
use crate::model::{EtcdName, HostName, JobId, Sample, Stream};

const SAMPLES: &str = "samples.jsonl";
/// How often a member to which nothing happens is written down.
const QUIET_PERIOD: Duration = Duration::from_millis(2500);
const OUTPUT_TAIL: u64 = 16 << 10;

pub struct History {
    /// It is never empty: the first is the run's start.
    pub records: Vec<Record>,
    /// Oldest first. Only an invocation with a screen takes any.
    pub samples: Vec<Sample>,
}

impl RunDir {
    pub fn history(&self) -> Result<History, JournalError> {
        let path = self.journal();
        let (_, intact) = file::read(&path)?;
        let bytes = std::fs::read(&path).map_err(io_error(&path))?;
        let lines =
            bytes[..bytes.len().min(intact as usize)].split_inclusive(|byte| *byte == b'\n');
        let records = lines.map_while(|line| file::decode(line).ok()).collect();

        // Nothing depends on a sample, so one that is damaged is only left out.
        let lines = File::open(self.path().join(SAMPLES))
            .into_iter()
            .flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        let mut samples: Vec<Sample> = lines
            .filter_map(|line| serde_json::from_slice(&line).ok())
            .collect();
        samples.sort_by_key(|sample| sample.at);
        Ok(History { records, samples })
    }

    /// The last lines that a job printed.
    pub fn output_tail(&self, job: &JobId, stream: Stream) -> Vec<String> {
        let read = || {
            let extension = match stream {
                Stream::Stdout => "stdout",
                Stream::Stderr => "stderr",
            };
            // A run's directory may be a stranger's, and must not lead to other files.
            let name = Some(format!("{job}.{extension}")).filter(|name| !name.contains('/'))?;
            let directory = self.path().join("output");
            let path = directory.join(name);
            let is_plain = directory.symlink_metadata().ok()?.is_dir()
                && path.symlink_metadata().ok()?.is_file();
            let mut file = is_plain.then(|| File::open(path))?.ok()?;
            let start = file.metadata().ok()?.len().saturating_sub(OUTPUT_TAIL);
            file.seek(SeekFrom::Start(start)).ok()?;
            let mut bytes = Vec::new();
            file.take(OUTPUT_TAIL).read_to_end(&mut bytes).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            let whole_lines = text.lines().skip(usize::from(start > 0));
            Some(whole_lines.map(str::to_owned).collect())
        };
        read().unwrap_or_default()
    }
}

/// Keeps every change of a member, and enough of the rest to draw its figures again.
pub struct SampleFile {
    file: File,
    written: HashMap<(EtcdName, HostName), Sample>,
}

impl SampleFile {
    /// A run goes on without one.
    pub fn open(dir: &RunDir) -> Option<Self> {
        Some(Self {
            file: create_private(&dir.path().join(SAMPLES)).ok()?,
            written: HashMap::new(),
        })
    }

    pub fn keep(&mut self, samples: &[Sample]) {
        let mut lines = Vec::new();
        for sample in samples {
            let member = (sample.etcd.clone(), sample.host.clone());
            let is_news = self.written.get(&member).is_none_or(|last| {
                last.outline() != sample.outline()
                    || last.kops != sample.kops
                    || between(last.at, sample.at) >= QUIET_PERIOD
            });
            if is_news && serde_json::to_writer(&mut lines, sample).is_ok() {
                lines.push(b'\n');
                self.written.insert(member, sample.clone());
            }
        }
        if let Err(error) = self.file.write_all(&lines) {
            tracing::warn!(%error, "samples could not be stored");
        }
    }
}

//! A command's output, beside the journal: cut into lines, masked, then stored and shown.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{RunDir, create_private_dir};
use crate::model::{JobId, Masker, StepPath, Stream, Task};

/// This much of standard output is kept for `steps.ID.stdout`. The file keeps all of it.
const MOST_CAPTURED: usize = 1 << 20;
const LONGEST_LINE: usize = 64 << 10;
const LINES_QUOTED: usize = 5;

pub struct OutputLog {
    masker: Masker,
    streams: [StreamLog; 2],
    captured: Captured,
}

#[derive(Debug)]
pub struct Captured {
    /// It is `None` once it has passed the limit.
    pub stdout: Option<String>,
    /// The last lines of both streams, for an error message.
    pub tail: VecDeque<String>,
}

impl Captured {
    /// This text goes under an error.
    pub fn quoted(&self) -> String {
        self.tail
            .iter()
            .map(|line| format!("\n  | {line}"))
            .collect()
    }
}

#[derive(Default)]
struct StreamLog {
    path: Option<std::path::PathBuf>,
    file: Option<File>,
    partial: Vec<u8>,
    /// Lines that an earlier invocation has stored and shown. A job is always read from its start.
    known_lines: usize,
}

pub(super) fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
}

impl OutputLog {
    pub fn stored(dir: &RunDir, job: &JobId, masker: &Masker) -> Self {
        let stream = |extension| {
            let path = dir.path().join("output").join(format!("{job}.{extension}"));
            let known_lines = File::open(&path).map_or(0, |file| {
                let mut file = BufReader::new(file);
                std::iter::from_fn(|| file.skip_until(b'\n').ok().filter(|length| *length > 0))
                    .count()
            });
            StreamLog {
                path: Some(path),
                known_lines,
                ..StreamLog::default()
            }
        };
        Self {
            streams: ["stdout", "stderr"].map(stream),
            ..Self::unstored(masker)
        }
    }

    pub fn unstored(masker: &Masker) -> Self {
        let captured = Captured {
            stdout: Some(String::new()),
            tail: VecDeque::new(),
        };
        Self {
            masker: masker.clone(),
            streams: Default::default(),
            captured,
        }
    }

    /// Calls `show` for each new complete line.
    pub fn push(&mut self, stream: Stream, bytes: &[u8], show: &mut dyn FnMut(Stream, &str)) {
        let mut pending = std::mem::take(&mut self.streams[stream as usize].partial);
        pending.extend_from_slice(bytes);
        let complete = memchr::memrchr(b'\n', &pending).map_or(0, |end| end + 1);
        let mut partial = pending.split_off(complete);
        let mut text = self.masker.mask(&String::from_utf8_lossy(&pending));
        let keep = self.masker.longest();
        if partial.len() > LONGEST_LINE + keep {
            // What is kept back may be the start of a secret.
            let masked = self.masker.mask(&String::from_utf8_lossy(&partial));
            let (head, rest) =
                masked.split_at(masked.floor_char_boundary(masked.len().saturating_sub(keep + 3)));
            text += head;
            partial = rest.into();
        }
        self.streams[stream as usize].partial = partial;
        self.accept(stream, &text, show);
    }

    pub fn finish(mut self, show: &mut dyn FnMut(Stream, &str)) -> Captured {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let rest = self.masker.mask(&String::from_utf8_lossy(
                &self.streams[stream as usize].partial,
            ));
            self.accept(stream, &rest, show);
        }
        if let Some(stdout) = &mut self.captured.stdout {
            stdout.truncate(stdout.trim_end_matches(['\r', '\n']).len());
        }
        self.captured
    }

    fn accept(&mut self, stream: Stream, text: &str, show: &mut dyn FnMut(Stream, &str)) {
        if stream == Stream::Stdout {
            let fits = |so_far: &String| so_far.len() + text.len() <= MOST_CAPTURED;
            self.captured.stdout = self
                .captured
                .stdout
                .take()
                .filter(fits)
                .map(|so_far| so_far + text);
        }
        let log = &mut self.streams[stream as usize];
        let mut fresh = String::new();
        for line in text.split_inclusive('\n') {
            if log.known_lines > 0 {
                log.known_lines -= usize::from(line.ends_with('\n'));
            } else {
                fresh += line;
                show(stream, line.trim_end_matches(['\r', '\n']));
            }
        }
        // The journal alone decides whether a full disk stops the run.
        if let Err(error) = log.store(&fresh) {
            tracing::warn!(%error, "output could not be stored");
        }
        let last: Vec<&str> = text
            .lines()
            .rev()
            .filter(|line| !line.trim().is_empty())
            .take(LINES_QUOTED)
            .collect();
        let tail = &mut self.captured.tail;
        tail.extend(
            last.into_iter()
                .rev()
                .map(|line| line[..line.floor_char_boundary(500)].to_owned()),
        );
        tail.drain(..tail.len().saturating_sub(LINES_QUOTED));
    }
}

impl StreamLog {
    fn store(&mut self, text: &str) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !text.is_empty()) else {
            return Ok(());
        };
        let file = match &mut self.file {
            Some(file) => file,
            empty => {
                path.parent().map(create_private_dir).transpose()?;
                empty.insert(create_private(path)?)
            }
        };
        file.write_all(text.as_bytes())
    }
}

/// Derived from the task's place and count, so that even a stale copy of the journal arrives at the
/// id that the host has already seen.
pub fn job_id(step: &StepPath, task: &Task, starts: u32) -> JobId {
    let digest = Sha256::digest(format!("{step}\n{task}"));
    JobId::new(format!(
        "{}-{}-{starts}",
        step.id(),
        hex::encode(&digest[..8])
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(masker: &Masker, chunks: &[&[u8]]) -> (Vec<String>, Captured) {
        let (mut log, mut lines) = (OutputLog::unstored(masker), Vec::new());
        let mut show = |_, line: &str| lines.push(line.to_owned());
        chunks
            .iter()
            .for_each(|chunk| log.push(Stream::Stdout, chunk, &mut show));
        let captured = log.finish(&mut show);
        (lines, captured)
    }

    #[test]
    fn a_secret_split_between_reads_is_masked() {
        let masker = Masker::default();
        masker.add("hunter2");
        let (lines, captured) = shown(&masker, &[b"a hun", b"ter2\r\n\xffb hunter", b"2"]);
        assert_eq!(lines, ["a ***", "\u{fffd}b ***"]);
        assert_eq!(captured.stdout.unwrap(), "a ***\r\n\u{fffd}b ***");

        let endless = [vec![b'x'; 2 * LONGEST_LINE], b"hunt".to_vec()].concat();
        let (lines, _) = shown(&masker, &[&endless, b"er2"]);
        assert!(lines.concat().ends_with("x***") && lines.len() == 2);
    }

    #[test]
    fn too_much_output_is_unreadable_and_not_cut_short() {
        let (_, captured) = shown(
            &Masker::default(),
            &[&b"y\n".repeat(MOST_CAPTURED), b"end\n"],
        );
        assert_eq!(captured.stdout, None);
        assert_eq!(captured.tail.back().unwrap(), "end");
    }
}

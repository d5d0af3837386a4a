//! `--events FILE`: each event as one line of JSON, as it happens.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::journal::{Header, Listener, Record, RunState};

pub struct EventFile(File);

impl EventFile {
    /// It appends, so that one file can follow a run through all of its invocations.
    pub fn open(path: &Path) -> io::Result<Self> {
        OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(path)
            .map(Self)
    }
}

impl Listener for EventFile {
    fn record(&mut self, record: &Record, state: &RunState) {
        // A reader may begin at any line.
        let mut event = serde_json::json!(record);
        event["format"] = Header::FORMAT.into();
        event["run"] = state.header.run.as_str().into();
        if let Err(error) = self.0.write_all(format!("{event}\n").as_bytes()) {
            tracing::warn!(%error, "an event could not be written");
        }
    }
}

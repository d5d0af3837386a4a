//! What commands print and write.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use serde::Serialize;

use super::exit::{Exit, Failure};
use crate::model::text::printable;

/// It goes to standard error. It may have gone away, which `eprintln!` would panic over.
pub fn tell(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

pub fn print(text: impl std::fmt::Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(Exit::Failed, format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// It never writes over a file that exists.
pub fn create(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = File::create_new(path).and_then(|mut file| {
        // Half a file would pass for a whole one, and stand in the way of the next try.
        file.write_all(bytes)
            .inspect_err(|_| drop(std::fs::remove_file(path)))
    });
    written.map_err(|error| {
        Failure::bad_input(format!(
            "cannot write {}: {error}; choose another file",
            path.display()
        ))
    })
}

pub fn answer(
    format: &Format,
    document: &impl Serialize,
    text: impl FnOnce() -> String,
) -> Result<(), Failure> {
    match format.json {
        true => print(
            serde_json::to_string_pretty(document)
                .map_err(|error| Failure::new(Exit::Failed, error))?
                // GitHub's runner obeys this anywhere in a line.
                .replace("##[", "#\\u0023["),
        ),
        false => print(text()),
    }
}

#[derive(Debug, Args)]
pub struct Format {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

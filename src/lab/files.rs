//! File operations whose errors name the file.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::LabError;

const LOG_TAIL_LINES: usize = 8;

/// Never makes parents, so a lab that was removed while it was being made stays removed.
pub(super) fn make_dir(path: &Path) -> Result<(), LabError> {
    DirBuilder::new()
        .mode(0o700)
        .create(path)
        .map_err(LabError::io("create", path))
}

pub(super) fn write(path: &Path, text: &str) -> Result<(), LabError> {
    write_with_mode(path, text, 0o600)
}

pub(super) fn write_script(path: &Path, text: &str) -> Result<(), LabError> {
    write_with_mode(path, text, 0o700)
}

fn write_with_mode(path: &Path, text: &str, mode: u32) -> Result<(), LabError> {
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(mode)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(LabError::io("write", path))
}

pub(super) fn read(path: &Path) -> Result<String, LabError> {
    fs::read_to_string(path).map_err(LabError::io("read", path))
}

/// A new name beside `path`, spelt as the service script spells its own.
pub(super) fn name_aside(path: &Path) -> PathBuf {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S.%N");
    path.with_added_extension(format!("aside-{now}"))
}

/// This is for an error message: the log itself goes when a failed lab is removed.
pub(super) fn log_tail(path: &Path) -> String {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n")
}

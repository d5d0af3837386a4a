//! `debug.log` in the run's directory. Nothing that a run depends on is kept there.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_appender::rolling::RollingFileAppender;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::model::Masker;

const NAME: &str = "debug.log";

/// The log is flushed when the guard is dropped. A run goes on without one.
pub fn start(run_dir: &Path, masker: &Masker) -> Option<WorkerGuard> {
    let file = RollingFileAppender::builder()
        .filename_prefix(NAME)
        .build(run_dir)
        .ok()?;
    std::fs::set_permissions(run_dir.join(NAME), std::fs::Permissions::from_mode(0o600)).ok()?;
    let (writer, guard) = NonBlockingBuilder::default()
        .lossy(false)
        .finish(Masked(file, masker.clone()));
    // Our own events only: the libraries' would hold whole frames of data.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let layer = tracing_subscriber::fmt::layer()
        .with_ansi(false)
        .with_writer(writer);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(ours))
        .ok()?;
    Some(guard)
}

/// Each write is one whole event.
struct Masked(RollingFileAppender, Masker);

impl Write for Masked {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        // A full disk is for the journal to report.
        let _ = self
            .0
            .write_all(self.1.mask(&String::from_utf8_lossy(event)).as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

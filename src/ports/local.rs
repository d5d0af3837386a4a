//! Commands on the operator's machine.

use std::io;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;

use crate::model::{Exit, Permission, Script, Stream};

pub struct LocalCommand<'a> {
    pub script: &'a Script,
    pub directory: &'a Path,
    /// The command and all of its children are ended after this long.
    pub limit: Duration,
    /// The file through which [`LocalCommands::is_running`] finds the command again. A command
    /// that leaves nothing behind needs none.
    pub trace: Option<&'a Path>,
}

#[async_trait(?Send)]
pub trait LocalCommands {
    async fn run(
        &self,
        permit: &dyn Permission,
        command: LocalCommand<'_>,
        output: &mut dyn for<'b> FnMut(Stream, &'b [u8]),
    ) -> io::Result<Exit>;

    /// Whether a command that an earlier process started has outlived that process.
    fn is_running(&self, trace: &Path) -> bool;
}

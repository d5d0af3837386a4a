//! Copies bytes to a file on a host, over a channel of its own.

use std::io::Read;
use std::time::Duration;

use openssh::Stdio;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::connection::SshConnection;
use super::shell::{lost, shell_command, silent};
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{Destination, SshError};

const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);

impl SshConnection {
    /// Safe to repeat. `progress` hears how many of the `length` bytes have gone.
    pub(super) async fn send_file(
        &self,
        source: &mut dyn Read,
        length: u64,
        to: &Destination<'_>,
        progress: &dyn Fn(u64),
    ) -> Result<(), SshError> {
        let needs_sudo = to.sudo && !self.info.logs_in_as_root;
        let mut command = self.session.raw_command(shell_command(needs_sudo));
        // The script and the path go ahead of the data, so that only one line has to survive the
        // login shell, whichever that is. `read` never takes more than its line from a pipe.
        command.raw_arg(r#"-c 'read -r n && s=$(dd bs=1 count="$n" 2>/dev/null) && eval "$s"'"#);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = timeout(SILENCE_TIMEOUT, command.spawn())
            .await
            .map_err(silent)?
            .map_err(lost)?;
        let mut stdin = child.stdin().take().ok_or_else(|| lost("no pipe"))?;
        let path = to.path.strip_prefix("~/").unwrap_or(to.path);
        let path = if path.starts_with('/') {
            path.to_owned()
        } else {
            format!("./{path}")
        };
        let script = format!(
            "set -- {} {:o} {length}\n{}",
            quote(&path),
            to.mode,
            include_str!("scripts/upload.sh")
        );
        let (mut chunk, mut sent) = (format!("{}\n{script}", script.len()).into_bytes(), 0);
        // If the far end stops reading, its exit status says why.
        while !chunk.is_empty()
            && timeout(SILENCE_TIMEOUT, stdin.write_all(&chunk))
                .await
                .map_err(silent)?
                .is_ok()
        {
            progress(sent);
            chunk.clear();
            let read = Read::take(&mut *source, 256 << 10).read_to_end(&mut chunk);
            sent += read
                .map_err(|error| SshError::Local(format!("cannot read the file: {error}")))?
                as u64;
        }
        drop(stdin);
        let output = timeout(SILENCE_TIMEOUT, child.wait_with_output())
            .await
            .map_err(silent)?
            .map_err(lost)?;
        if output.status.success() {
            return Ok(());
        }
        Err(SshError::Remote(one_line(
            String::from_utf8_lossy(&output.stderr).trim(),
        )))
    }
}

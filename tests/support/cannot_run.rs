//! What becomes of a test for which this machine lacks something.

use std::io::Write;

/// Fails the test where `CI` is set. Elsewhere it only says so, and the caller returns.
#[track_caller]
pub(crate) fn cannot_run(reason: &str) {
    let thread = std::thread::current();
    let notice = format!("NOT RUN: {}: {reason}", thread.name().unwrap_or("a test"));
    assert!(std::env::var_os("CI").is_none(), "{notice}");
    // This goes past the test runner's capture, so that nobody takes the test for a pass.
    let _ = writeln!(std::io::stderr(), "{notice}");
}

//! Everything that crosses SSH: one multiplexed connection for each host, and on it a persistent
//! shell, detached jobs, the lock, tunnels and uploads.

mod config;
mod connection;
mod directory;
mod error;
mod job;
mod link;
mod lock;
mod shell;
mod side;
mod upload;

pub use connection::Connection;
pub use directory::{Directory, Machine};
pub use error::SshError;
pub use job::{Job, JobCommand, JobState};
pub use link::{Fleet, Link};
pub use lock::{Acquired, Hold, Lock, LockError};
pub use shell::Reply;
pub use side::SideShell;
pub use upload::Destination;

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let _ = shell::parse(bytes, "M").map(lock::bid::read_lock);
}

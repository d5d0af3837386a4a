//! The real hosts. Each has one multiplexed SSH connection, which carries a persistent shell,
//! detached jobs, the lock, tunnels and uploads.

mod config;
mod connection;
mod failure;
mod job;
mod lock;
mod port;
mod probes;
mod shell;
mod upload;

pub use port::connector;
#[cfg(any(test, fuzzing))]
pub use probes::fuzz as fuzz_probes;

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let _ = shell::parse(bytes, "M").map(lock::read_lock);
}

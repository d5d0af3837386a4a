//! Runs YAML runbooks for etcd upgrades over SSH.
//!
//! The command line is the product; [`main`] is the library's whole public surface.
//! `docs/architecture.md` explains the folders and which may import which.

mod actions;
mod cli;
mod cluster;
mod diagnosis;
mod engine;
mod etcd;
mod eval;
mod frontend;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hosts;
mod init;
mod journal;
mod kops;
mod kubeadm;
#[cfg(feature = "lab")]
mod lab;
mod library;
mod model;
mod observe;
mod platform;
mod ports;
mod preflight;
mod process;
mod prompt;
mod registry;
mod rehearsal;
mod report;
mod run;
mod runbook;
mod safety;
mod scenario;
mod schema;
#[cfg(test)]
mod sim;
mod ssh;
mod syntax;
mod tui;
mod web;

pub use cli::main;

/// Property tests try the same cases on every run, so that CI cannot flake.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(3516),
        failure_persistence: None,
        ..Default::default()
    }
}

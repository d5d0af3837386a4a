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
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod journal;
mod kops;
mod kubeadm;
#[cfg(feature = "lab")]
mod lab;
mod library;
mod manager;
mod model;
mod observe;
mod platform;
mod preflight;
mod process;
mod report;
mod runbook;
mod safety;
mod scenario;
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

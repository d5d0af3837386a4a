//! A simulated cluster behind the ports, on which the real engine runs under faults.
//!
//! It models what etcd and a host show to the outside, and not Raft or a shell. Time is tokio's
//! paused clock, and every choice comes from one seed. `docs/simulator.md` says how to use it.

mod bolt;
mod case;
mod causes;
mod client;
mod commands;
mod connection;
mod data;
mod faults;
mod host;
mod invocation;
mod jobs;
mod machine;
mod members;
mod operator;
mod pki;
mod promises;
mod quorum;
mod reader;
mod tests;
mod workloads;
mod world;

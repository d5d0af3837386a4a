//! What every action works with: the run, its place in the runbook, and the facts it may see.

mod anchor;
mod consent;
mod examination;
mod facts;
mod failed;
mod freshness;
mod halt;
mod ladder;
mod recent;
mod run;
mod scope;
mod world;

pub use consent::{Operator, Orders, Question};
pub use facts::newest_minor;
pub use freshness::Recheck;
pub use halt::Halt;
pub use run::{Awaited, Run, Stopping};
pub use scope::{At, Scope};
pub use world::{Unresolved, World};

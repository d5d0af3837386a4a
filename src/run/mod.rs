//! A run as its steps see it: the way to the hosts, the journal, consent, and patient waiting.

mod consent;
mod context;
mod examination;
mod freshness;
mod halt;
mod recent;
mod store_lock;
mod waiting;

pub use consent::{Operator, Question, RunOptions};
pub use context::{Run, RunParts};
pub use freshness::Recheck;
pub use halt::Halt;
pub use waiting::{Awaited, Stopping};

//! Evaluates a step where it stands in a run: its scope, its templates, its hosts and its impact.
//! Nothing here has an effect, so `plan` and a run cannot disagree.

mod facts;
mod failed;
pub mod impact;
mod ladder;
mod scope;
mod world;

pub use scope::{At, Scope};
pub use world::{Unresolved, World};

//! Draws runs, plans and clusters as text. It changes nothing, and lets no foreign byte steer the
//! terminal.

mod bars;
mod checks;
mod diagnosis;
mod events;
mod kops;
mod lines;
mod plain;
mod plan;
mod recoveries;
mod tables;

pub use bars::Bars;
pub use checks::Checks;
pub use diagnosis::{diagnosis, diagnosis_document};
pub use events::EventFile;
pub use lines::{ending, narrate};
pub use plain::Plain;
pub use plan::Plan;
pub use tables::{RunSummary, RunbookSummary, runbooks, runs, status};

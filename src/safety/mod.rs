//! The decisions on which a cluster's life depends. All are pure: an observed state in, a verdict out.

mod assess;
pub mod binding;
pub mod continuity;
pub mod control_plane;
pub mod downgrade;
pub mod drift;
pub mod gate;
pub mod histories;
pub mod identity;
pub mod ladder;
pub mod lineage;
pub mod lock;
pub mod machines;
pub mod no_return;
pub mod order;
pub mod placement;
pub mod quorum;
pub mod releases;
pub mod restore;
pub mod superseded;
pub mod survivors;

pub use assess::{Assessment, Circumstances, assess};

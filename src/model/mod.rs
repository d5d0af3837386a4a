//! The vocabulary that every other folder shares. No effects.

mod binding;
mod check;
mod checkpoint;
mod control_plane;
mod data;
mod finding;
mod ids;
mod impact;
mod kops;
mod log_entry;
mod mask;
mod member_op;
mod node_op;
mod path;
mod picture;
mod provider;
mod recovery;
mod sample;
mod script;
mod setup;
mod spellings;
mod status;
pub mod text;
pub mod time;
mod version;

pub use binding::{Binding, BoundMember, PendingRestore, Phase, RestoredMember};
pub use check::{Check, CheckResult, Verdict};
pub use checkpoint::{
    Checkpoint, ClusterRecord, KeyCount, KeyHash, MemberRecord, RestoreCheck, SnapshotRecord,
};
pub use control_plane::{API_SERVER, ComponentStatus, ControlPlaneStatus};
pub use data::{
    Change, DataDirectory, DataMark, Database, KeyRevision, SnapshotContents, SnapshotOrigin,
};
pub use finding::{Diagnosis, Finding, Sighting, Standing, TellingLine};
pub use ids::{Cause, ClusterId, EtcdName, HostName, JobId, MemberId, RunId, StepId};
pub use impact::{Effect, Impact, Permission};
pub use kops::{
    Installation, KopsEtcd, KopsFacts, KopsMember, QueuedRestore, StateFile, StoreFacts, Volume,
};
pub use log_entry::{Level, LogEntry};
pub use mask::{MASK, Masker};
pub use member_op::MemberOp;
pub use node_op::NodeOp;
pub use path::{StepPath, Task};
#[cfg(test)]
pub use picture::sketch;
pub use picture::{
    Api, ClusterView, MemberState, MemberStatus, MemberView, Obstacle, Picture, Reading,
    RosterEntry,
};
pub use provider::Provider;
pub use recovery::{Failed, KopsFault, Offer, Risk, Sign, Then};
pub use sample::{Health, Role, Sample, Vitals};
pub use script::{Exit, Script, Stream, quote};
pub use setup::{OnHost, Setup, Shown};
pub use status::{ClusterFacts, MemberFacts, StatusDocument};
pub use version::{Minor, Version};

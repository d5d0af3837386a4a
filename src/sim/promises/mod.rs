//! Holds a run to its promises, which `docs/simulator.md` lists. It judges by the model and by what the operator has
//! agreed to, and calls none of the engine's own rules.

mod acts;
mod ending;
mod records;

use std::collections::BTreeMap;
use std::time::Duration;

pub use acts::Act;
pub use records::Ledger;

use super::data::Head;
use super::machine::ProcessId;
use super::world::{EtcdId, Seat, Site, World};
use crate::model::{JobId, Minor};

/// No run can know of a fault that strikes between its last look and its command. A look takes up
/// to 5 s where a member hangs, and a launch counts for 3 s.
const UNKNOWABLE: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    LooksFirst,
    KeepsQuorum,
    KnowsNoReturn,
    SurvivesKills,
    StaysOnItsCluster,
    ProtectsData,
    HasSeenData,
    NeverGuesses,
    NeedsNothing,
    OneOperator,
    KeepsSecrets,
    EndsProperly,
    FollowsItsPlan,
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub promise: Promise,
    pub what: String,
}

/// Who has asked for an effect, and when.
pub struct Origin {
    pub process: ProcessId,
    pub sent: Duration,
    pub job: Option<JobId>,
}

#[derive(Default)]
pub struct Evidence {
    pub breaches: Vec<Breach>,
    /// This is when something last happened that no run had asked for.
    pub disturbed: Duration,
    pub version_raised: BTreeMap<EtcdId, Duration>,
    pub highest_revision: BTreeMap<EtcdId, i64>,
    /// The first write of each real history. A snapshot that lacks it is of another cluster.
    pub first_writes: BTreeMap<EtcdId, Head>,
    /// The members that died after they had served for a while, and when.
    deaths: Vec<(Seat, Duration)>,
    stops: Vec<(Seat, Duration)>,
    /// The processes that have had an effect on each site, in the order of their first one.
    actors: Vec<(Site, ProcessId)>,
}

impl World {
    pub fn breach(&mut self, promise: Promise, what: String) {
        self.note(format!("BROKEN {promise:?}: {what}"));
        self.evidence.breaches.push(Breach { promise, what });
    }

    pub fn witness_death(&mut self, seat: Seat, serving_since: Duration) {
        self.evidence.disturbed = self.now;
        if serving_since + UNKNOWABLE < self.now {
            self.evidence.deaths.push((seat, self.now));
        }
    }

    /// Whether a run that decided at `time` could know the cluster as it is now.
    fn was_knowable(&self, time: Duration) -> bool {
        self.evidence.disturbed + UNKNOWABLE < time
    }

    pub fn head(&self, seat: Seat) -> Head {
        self.data(seat)?.state.head
    }

    /// The highest that any member has applied.
    fn cluster_version(&self, etcd: EtcdId) -> Option<Minor> {
        self.seats(etcd)
            .filter_map(|it| self.data(it)?.state.cluster_version)
            .max()
    }

    /// Whether a release of `series` could no longer start, as a run could know at `time`.
    fn is_closed(&self, etcd: EtcdId, series: Minor, time: Duration) -> bool {
        let raised = self
            .evidence
            .version_raised
            .get(&etcd)
            .copied()
            .unwrap_or_default();
        self.leader(etcd)
            .and_then(|it| self.data(it)?.state.cluster_version)
            > Some(series)
            && raised + UNKNOWABLE < time
    }
}

//! Everything outside the engine, and the queue of what will happen to it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::data::{Data, Writes};
use super::faults::{FaultKind, Planned};
use super::host::{Host, Link, Service};
use super::machine::{Journal, Process};
use super::promises::Evidence;
use crate::model::Version;
use crate::ports::clock::Clock;

pub const HOST_NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];
pub const ETCD_NAMES: [&str; 2] = ["main", "events"];
pub const EPOCH: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    pub hosts: usize,
    /// Each host has a member of each of this many etcd clusters.
    pub etcds: usize,
    /// The last of the hosts are spares, and have no member at first.
    pub spares: usize,
}

impl Size {
    pub fn of(hosts: usize, etcds: usize) -> Self {
        Self {
            hosts,
            etcds,
            spares: 0,
        }
    }

    pub fn with_spares(self, spares: usize) -> Self {
        Self {
            hosts: self.hosts + spares,
            spares,
            ..self
        }
    }

    pub fn members(self) -> usize {
        self.hosts - self.spares
    }
}

/// The cluster file describes production. Staging is where a wrong address leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Production,
    Staging,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostId {
    pub site: Site,
    pub number: usize,
}

/// The members that can reach each other at their peer URLs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EtcdId {
    pub site: Site,
    pub number: usize,
}

/// The place of one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    pub host: HostId,
    pub etcd: usize,
}

impl HostId {
    pub fn name(self) -> &'static str {
        HOST_NAMES[self.number]
    }

    pub fn seat(self, etcd: usize) -> Seat {
        Seat { host: self, etcd }
    }
}

impl Site {
    pub fn host(self, number: usize) -> HostId {
        HostId { site: self, number }
    }

    pub fn etcd(self, number: usize) -> EtcdId {
        EtcdId { site: self, number }
    }
}

impl Seat {
    pub fn cluster(self) -> EtcdId {
        self.host.site.etcd(self.etcd)
    }

    pub fn peer_url(self) -> String {
        format!("http://{}:{}", self.host.name(), 2380 + 2 * self.etcd)
    }
}

impl std::fmt::Display for Seat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} on {} in {:?}",
            ETCD_NAMES[self.etcd],
            self.host.name(),
            self.host.site
        )
    }
}

type Event = Box<dyn FnOnce(&mut World) + Send>;

pub struct World {
    pub size: Size,
    pub now: Duration,
    pub rng: fastrand::Rng,
    events: BTreeMap<(Duration, u64), Event>,
    counter: u64,
    hosts: Vec<Host>,
    /// The first operator's way to each host of the cluster file.
    pub links: Vec<Link>,
    pub round_trip: Duration,
    pub writes: Writes,
    /// Every sound snapshot that a member has served, by its checksum.
    pub snapshots: BTreeMap<Vec<u8>, Data>,
    pub damages_next_snapshot: bool,
    pub has_local_etcd_tools: bool,
    pub processes: Vec<Process>,
    pub journals: Vec<Journal>,
    /// These faults have yet to strike.
    pub faults: Vec<Planned>,
    pub struck: Vec<FaultKind>,
    pub has_started_anew: bool,
    pub faults_have_stopped: bool,
    /// The first operator has written this many records.
    pub records: usize,
    pub rival_begins: CancellationToken,
    pub evidence: Evidence,
    /// It tells what has happened, for whoever reads why a seed has failed.
    pub trace: Vec<(Duration, String)>,
}

impl World {
    pub fn new(size: Size, release: &Version, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut world = Self {
            size,
            now: Duration::ZERO,
            events: BTreeMap::new(),
            counter: 0,
            hosts: Vec::from_iter((0..2 * size.hosts).map(|_| Host::new(size.etcds, release))),
            links: Vec::from_iter((0..size.hosts).map(|it| Link::to(Site::Production.host(it)))),
            round_trip: Duration::from_millis([2, 6, 40, 160][rng.usize(..4)]),
            writes: Writes::default(),
            snapshots: BTreeMap::new(),
            damages_next_snapshot: false,
            has_local_etcd_tools: rng.bool(),
            processes: Vec::new(),
            journals: Vec::new(),
            faults: Vec::new(),
            struck: Vec::new(),
            has_started_anew: false,
            faults_have_stopped: false,
            records: 0,
            rival_begins: CancellationToken::new(),
            evidence: Evidence::default(),
            trace: Vec::new(),
            rng,
        };
        // A copy that was set up from the same settings has the same ids as production.
        let staging = if world.rng.bool() {
            "production"
        } else {
            "staging"
        };
        let is_supervised = world.rng.bool();
        for (site, token) in [(Site::Production, "production"), (Site::Staging, staging)] {
            for etcd in (0..size.etcds).map(|it| site.etcd(it)) {
                world.found(etcd, token, is_supervised);
            }
        }
        world
    }

    pub fn host(&self, id: HostId) -> &Host {
        &self.hosts[id.site as usize * self.size.hosts + id.number]
    }

    pub fn host_mut(&mut self, id: HostId) -> &mut Host {
        &mut self.hosts[id.site as usize * self.size.hosts + id.number]
    }

    pub fn service(&self, seat: Seat) -> &Service {
        &self.host(seat.host).services[seat.etcd]
    }

    pub fn service_mut(&mut self, seat: Seat) -> &mut Service {
        &mut self.host_mut(seat.host).services[seat.etcd]
    }

    pub fn data(&self, seat: Seat) -> Option<&Data> {
        self.service(seat).data.as_ref()
    }

    pub fn seats(&self, etcd: EtcdId) -> impl DoubleEndedIterator<Item = Seat> + use<> {
        (0..self.size.hosts).map(move |host| etcd.site.host(host).seat(etcd.number))
    }

    /// Those that have a member at first.
    pub fn first_seats(&self, etcd: EtcdId) -> impl DoubleEndedIterator<Item = Seat> + use<> {
        (0..self.size.members()).map(move |host| etcd.site.host(host).seat(etcd.number))
    }

    pub fn seats_on(&self, host: HostId) -> impl Iterator<Item = Seat> + use<> {
        (0..self.size.etcds).map(move |etcd| host.seat(etcd))
    }

    pub fn seats_in(&self, site: Site) -> impl Iterator<Item = Seat> + use<> {
        let Size { hosts, etcds, .. } = self.size;
        (0..hosts * etcds).map(move |it| site.host(it / etcds).seat(it % etcds))
    }

    pub fn timestamp(&self) -> Timestamp {
        EPOCH + self.now
    }

    /// No two calls return the same number.
    pub fn unique(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn note(&mut self, what: String) {
        self.trace.push((self.now, what));
    }

    pub fn after(&mut self, delay: Duration, event: impl FnOnce(&mut Self) + Send + 'static) {
        let key = (self.now + delay, self.unique());
        self.events.insert(key, Box::new(event));
    }

    pub fn after_some(
        &mut self,
        milliseconds: Range<u64>,
        event: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let delay = Duration::from_millis(self.rng.u64(milliseconds));
        self.after(delay, event);
    }

    fn advance_to(&mut self, time: Duration) {
        while let Some(next) = self.events.first_entry().filter(|it| it.key().0 <= time) {
            self.now = next.key().0;
            next.remove()(self);
        }
        self.now = time;
    }
}

/// The world has no task of its own. It catches up with the clock whenever somebody looks at it.
#[derive(Clone)]
pub struct SharedWorld {
    world: Arc<Mutex<World>>,
    began: Instant,
}

impl SharedWorld {
    pub fn new(world: World) -> Self {
        Self {
            world: Arc::new(Mutex::new(world)),
            began: Instant::now(),
        }
    }

    pub fn get(&self) -> MutexGuard<'_, World> {
        let mut world = self
            .world
            .try_lock()
            .expect("one thread uses the world, and never across a wait");
        world.advance_to(self.began.elapsed());
        world
    }
}

impl Clock for SharedWorld {
    fn now(&self) -> Timestamp {
        EPOCH + self.began.elapsed()
    }
}

//! The state of one host and of the members on it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use super::data::Data;
use super::jobs::{LockOwner, RunFiles};
use super::world::{HostId, World};
use crate::model::{MemberId, RunId, Version};

pub const HOME: &str = "/var/lib/rollwright";
pub const CERTIFICATE: &str = "/etc/etcd/peer.crt";
pub const DAY: i64 = 24 * 3600;

pub struct Host {
    pub is_up: bool,
    pub boot: u32,
    pub starts_members_at_boot: bool,
    /// Its members cannot reach their peers, although the operator can reach them.
    pub is_partitioned: bool,
    pub disk_is_full: bool,
    /// The login may not read how other users' processes were started.
    pub hides_processes: bool,
    /// Its `restore` command exits 0 without having restored anything.
    pub restores_nothing: bool,
    pub certificate: Certificate,
    pub kept_certificate: Option<Certificate>,
    pub lock: BTreeMap<u64, LockOwner>,
    pub runs: BTreeMap<RunId, RunFiles>,
    pub closed_runs: BTreeSet<RunId>,
    pub files: BTreeMap<String, Vec<u8>>,
    pub written: BTreeMap<String, Duration>,
    /// The copies of data directories, by their path.
    pub copies: BTreeMap<String, Data>,
    pub services: Vec<Service>,
}

#[derive(Clone, Copy)]
pub struct Certificate {
    pub serial: u64,
    /// It counts seconds from the start of the simulation.
    pub expires: i64,
}

/// One member's installation, whether or not it runs.
pub struct Service {
    pub installed: Version,
    pub bootstrap: Bootstrap,
    pub data: Option<Data>,
    /// The inode of the database that a run has given a second name.
    pub kept_database: Option<u64>,
    pub process: Option<EtcdProcess>,
    pub is_supervised: bool,
    /// A supervisor leaves it alone, because it was stopped on purpose.
    pub is_stopped: bool,
    pub quota: u64,
    /// Each is `NAME=VALUE`, for its next start.
    pub settings: Vec<String>,
    pub previous_settings: Option<Vec<String>>,
    /// Its next start has `--logger=capnslog`, which 3.5 refuses.
    pub has_removed_flag: bool,
    /// Its next start gets a flag that only 3.6 and later have.
    pub has_newer_flag: bool,
    /// It damages its log once it has applied the cluster version 3.5.
    pub breaks_at: Option<crate::model::Minor>,
    /// It finds an empty data directory at its next start, as when a volume is not mounted.
    pub loses_volume: bool,
    pub crashes_until: Duration,
    pub log: VecDeque<String>,
}

/// The settings that count only when a member starts without data.
#[derive(Clone, Default)]
pub struct Bootstrap {
    pub members: String,
    pub token: String,
    pub joins: bool,
}

pub struct EtcdProcess {
    pub pid: u64,
    pub release: Version,
    pub has_removed_flag: bool,
    pub settings: Vec<String>,
    /// The CA file as it was at the start, where the host has one.
    pub trust: Option<Vec<u8>>,
    pub started: Duration,
    pub is_listening: bool,
    /// A member answers no client until it has been part of a quorum once.
    pub ready_since: Option<Duration>,
    pub leader: Option<MemberId>,
    pub hangs_until: Duration,
    /// Its streams to its peers outlast its certificate.
    pub has_streams: bool,
}

pub struct Link {
    pub leads_to: HostId,
    /// The connections of an earlier generation have been cut.
    pub generation: u32,
    pub dropped_until: Duration,
    pub frozen_until: Duration,
}

impl Link {
    pub fn to(host: HostId) -> Self {
        Self {
            leads_to: host,
            generation: 0,
            dropped_until: Duration::ZERO,
            frozen_until: Duration::ZERO,
        }
    }

    pub fn lead_to(&mut self, host: HostId) {
        self.generation += u32::from(self.leads_to != host);
        self.leads_to = host;
    }
}

impl Host {
    pub fn new(etcds: usize, release: &Version) -> Self {
        let service = |_| Service {
            installed: release.clone(),
            bootstrap: Bootstrap::default(),
            data: None,
            kept_database: None,
            process: None,
            is_supervised: false,
            is_stopped: false,
            quota: 2 << 30,
            settings: Vec::new(),
            previous_settings: None,
            has_removed_flag: false,
            has_newer_flag: false,
            breaks_at: None,
            loses_volume: false,
            crashes_until: Duration::ZERO,
            log: VecDeque::new(),
        };
        Self {
            is_up: true,
            boot: 1,
            starts_members_at_boot: true,
            is_partitioned: false,
            disk_is_full: false,
            hides_processes: false,
            restores_nothing: false,
            certificate: Certificate {
                serial: 0,
                expires: 200 * DAY,
            },
            kept_certificate: None,
            lock: BTreeMap::new(),
            runs: BTreeMap::new(),
            closed_runs: BTreeSet::new(),
            files: BTreeMap::new(),
            written: BTreeMap::new(),
            copies: BTreeMap::new(),
            services: (0..etcds).map(service).collect(),
        }
    }
}

impl World {
    pub fn boot_id(&self, host: HostId) -> String {
        format!("{:?}-{}-{}", host.site, host.name(), self.host(host).boot)
    }

    pub fn has_valid_certificate(&self, host: HostId) -> bool {
        self.host(host).certificate.expires > self.now.as_secs() as i64
    }

    pub fn renew_certificate(&mut self, host: HostId, days: i64) {
        let (serial, expires) = (self.unique(), self.now.as_secs() as i64 + days * DAY);
        self.host_mut(host).certificate = Certificate { serial, expires };
        self.seats_on(host)
            .for_each(|seat| self.settle(seat.cluster()));
    }

    /// It never boots again.
    pub fn lose(&mut self, host: HostId) {
        self.host_mut(host).is_up = false;
        self.seats_on(host).for_each(|seat| self.stop(seat));
    }

    pub fn reboot(&mut self, host: HostId) {
        if !std::mem::replace(&mut self.host_mut(host).is_up, false) {
            return;
        }
        self.host_mut(host).boot += 1;
        self.seats_on(host).for_each(|seat| self.stop(seat));
        self.after_some(8_000..45_000, move |world| {
            world.host_mut(host).is_up = true;
            world.note(format!("{} has booted", host.name()));
            if world.host(host).starts_members_at_boot {
                world.seats_on(host).for_each(|seat| world.start(seat));
            }
        });
    }
}

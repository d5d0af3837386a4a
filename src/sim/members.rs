//! The life of one member's process: how it starts, why it may not, and how it ends.

use std::time::Duration;

use super::data::{Data, Replicated};
use super::host::{Bootstrap, EtcdProcess};
use super::pki::CA;
use super::world::{EtcdId, Seat, Site, World};
use crate::model::text::joined;
use crate::model::{Minor, Version};

/// The binary reads it, and refuses it only as it starts.
pub const FATAL_SETTING: &str = "election-timeout=1";
const LOG_LINES: usize = 24;
pub const DAMAGED_LOG: &str =
    "C | etcdserver: read wal error (walpb: crc mismatch) and cannot be repaired";
pub const FULL_DISK: &str =
    "C | etcdserver: raft save state and entries error: write 0.wal: no space left on device";

pub fn refused_downgrade(release: &Version, cluster: Minor) -> String {
    format!(
        "C | etcdserver/membership: cluster cannot be downgraded (current version: {release} is lower than determined cluster version: {cluster})."
    )
}

impl World {
    pub fn initial_cluster(&self, etcd: EtcdId) -> String {
        joined(
            self.first_seats(etcd)
                .map(|it| format!("{}={}", it.host.name(), it.peer_url())),
            ",",
        )
    }

    /// Starts a new cluster, and clients that use it.
    pub fn found(&mut self, etcd: EtcdId, token: &str, is_supervised: bool) {
        let bootstrap = Bootstrap {
            members: self.initial_cluster(etcd),
            token: token.to_owned(),
            joins: false,
        };
        for seat in self.seats(etcd) {
            let service = self.service_mut(seat);
            (service.bootstrap, service.is_supervised) = (bootstrap.clone(), is_supervised);
        }
        self.first_seats(etcd).for_each(|seat| self.start(seat));
        self.after(Duration::from_secs(12), move |world| {
            (0..20).for_each(|_| world.write(etcd));
            let first = world
                .writes
                .first(world.leader(etcd).and_then(|it| world.head(it)));
            world.evidence.first_writes.insert(etcd, first);
            if etcd.site == Site::Production {
                world.keep_writing(etcd);
            }
        });
    }

    pub fn process(&self, seat: Seat) -> Option<&EtcdProcess> {
        self.service(seat).process.as_ref()
    }

    pub fn log(&mut self, seat: Seat, line: &str) {
        let line = format!(
            "{} {line}",
            self.timestamp().strftime("%Y-%m-%d %H:%M:%S%.6f")
        );
        let log = &mut self.service_mut(seat).log;
        log.push_back(line);
        log.drain(..log.len().saturating_sub(LOG_LINES));
    }

    /// The event is dropped if the member's present process has ended by then.
    pub fn schedule_for_process(
        &mut self,
        seat: Seat,
        milliseconds: std::ops::Range<u64>,
        event: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let pid = self.process(seat).map(|it| it.pid);
        self.after_some(milliseconds, move |world| {
            if pid.is_some() && world.process(seat).map(|it| it.pid) == pid {
                event(world);
            }
        });
    }

    pub fn start(&mut self, seat: Seat) {
        self.service_mut(seat).is_stopped = false;
        if self.process(seat).is_some() || !self.host(seat.host).is_up {
            return;
        }
        if std::mem::take(&mut self.service_mut(seat).loses_volume) {
            self.service_mut(seat).data = None;
            self.note(format!("{seat} starts without its volume"));
        }
        let (pid, has_streams) = (self.unique(), self.has_valid_certificate(seat.host));
        let (trust, started) = (self.host(seat.host).files.get(CA).cloned(), self.now);
        let service = self.service_mut(seat);
        let release = service.installed.clone();
        service.process = Some(EtcdProcess {
            pid,
            release: release.clone(),
            has_removed_flag: service.has_removed_flag,
            settings: service.settings.clone(),
            trust,
            started,
            is_listening: false,
            ready_since: None,
            leader: None,
            hangs_until: Duration::ZERO,
            has_streams,
        });
        self.log(seat, &format!("I | etcdmain: etcd Version: {release}"));
        self.schedule_for_process(seat, 50..2500, move |world| {
            match world.load(seat, &release) {
                Ok(()) => world.listen(seat),
                Err(last_words) => world.die(seat, &last_words),
            }
        });
    }

    /// The error is the member's last line in its log.
    fn load(&mut self, seat: Seat, release: &Version) -> Result<(), String> {
        if self.service(seat).has_removed_flag && release.minor() >= Minor(3, 5) {
            return Err("C | etcdmain: error verifying flags, --logger=capnslog is removed in v3.5. See 'etcd --help'.".to_owned());
        } else if self
            .service(seat)
            .settings
            .iter()
            .any(|it| it == FATAL_SETTING)
        {
            return Err("C | etcdmain: --election-timeout[1ms] should be at least as 5 times as --heartbeat-interval[100ms]".to_owned());
        } else if self.service(seat).has_newer_flag && release.minor() < Minor(3, 6) {
            return Err("flag provided but not defined: -feature-gates".to_owned());
        } else if self.host(seat.host).disk_is_full {
            return Err(FULL_DISK.to_owned());
        }
        let Some(data) = self.data(seat) else {
            self.service_mut(seat).data = Some(self.bootstrap(seat)?);
            return Ok(());
        };
        // 3.5 takes the downgrade call too, and then starts only if it is the target.
        if release.minor() == Minor(3, 5)
            && data.state.downgrade_to.is_some_and(|it| it != Minor(3, 5))
        {
            return Err("C | etcdserver: invalid downgrade; server version is not allowed to join when downgrade is enabled".to_owned());
        }
        match data
            .state
            .cluster_version
            .max(data.storage_version)
            .filter(|it| *it > release.minor())
        {
            _ if data.has_damaged_log => Err(DAMAGED_LOG.to_owned()),
            Some(cluster_version) => Err(refused_downgrade(release, cluster_version)),
            None => Ok(()),
        }
    }

    fn bootstrap(&self, seat: Seat) -> Result<Data, String> {
        let (
            Bootstrap {
                members,
                token,
                joins,
            },
            url,
        ) = (&self.service(seat).bootstrap, seat.peer_url());
        let mut peers = self
            .seats(seat.cluster())
            .filter(|it| *it != seat && self.is_connected(*it));
        let peer = peers.find_map(|it| {
            self.data(it)
                .filter(|_| !self.host(seat.host).is_partitioned)
        });
        let listed = peer.and_then(|peer| {
            peer.state
                .members
                .iter()
                .find(|it| it.peer_urls.contains(&url))
        });
        let has_served = peer
            .zip(listed)
            .is_some_and(|(peer, it)| peer.state.published.contains(&it.id));
        let empty = |members| Replicated {
            term: 1,
            revision: 1,
            members,
            ..Replicated::default()
        };
        let mismatch = "C | etcdmain: error validating peerURLs: member count is unequal";
        match (joins, peer, listed) {
            (false, _, Some(listed)) if has_served => Err(format!("C | etcdmain: member {} has already been bootstrapped", listed.id)),
            (false, ..) => Data::founding(seat.host.name(), members, token, empty).ok_or(mismatch.to_owned()),
            (true, None, _) => Err("C | etcdmain: cannot fetch cluster info from peer urls: could not retrieve cluster information from the given URLs".to_owned()),
            (true, Some(peer), _) if peer.state.downgrade_to.is_some() => Err("C | etcdmain: incompatible with current running cluster".to_owned()),
            (true, ..) if has_served => Err("C | raft: tocommit(40) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?".to_owned()),
            (true, Some(peer), Some(listed)) if members.split(',').count() == peer.state.members.len() => {
                Ok(Data::new(peer.cluster, listed.id, empty(peer.state.members.clone())))
            }
            (true, ..) => Err(mismatch.to_owned()),
        }
    }

    fn listen(&mut self, seat: Seat) {
        self.service_mut(seat)
            .process
            .iter_mut()
            .for_each(|it| it.is_listening = true);
        if self.now < self.service(seat).crashes_until {
            self.schedule_for_process(seat, 3_000..25_000, move |world| world.crash(seat));
        }
        self.settle(seat.cluster());
    }

    /// A leader that is stopped hands over first, so there is no election to wait for.
    pub fn stop(&mut self, seat: Seat) {
        let led = self.leads(seat);
        self.service_mut(seat).is_stopped = true;
        if self.service_mut(seat).process.take().is_some() {
            self.log(
                seat,
                "N | pkg/osutil: received terminated signal, shutting down...",
            );
            self.settle(seat.cluster());
        }
        if led {
            self.elect(seat.cluster());
        }
    }

    pub fn crash(&mut self, seat: Seat) {
        self.die(seat, "I | etcdserver: start to snapshot");
    }

    pub fn die(&mut self, seat: Seat, last_words: &str) {
        let Some(process) = self.service_mut(seat).process.take() else {
            return;
        };
        self.log(seat, last_words);
        if let Some(since) = process.ready_since {
            self.note(format!("{seat} has died: {last_words}"));
            self.witness_death(seat, since);
        }
        self.settle(seat.cluster());
        if self.service(seat).is_supervised {
            self.after(Duration::from_secs(5), move |world| {
                if !world.service(seat).is_stopped {
                    world.start(seat);
                }
            });
        }
    }
}

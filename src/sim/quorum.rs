//! What the members do together: they elect a leader, copy its state, and agree on a cluster version.

use std::sync::Arc;
use std::time::Duration;

use super::data::{EMPTY_DATABASE_BYTES, KUBE_SYSTEM, LASTING_KEY, Replicated};
use super::members::{DAMAGED_LOG, FULL_DISK, refused_downgrade};
use super::world::{EtcdId, Seat, World};
use crate::model::Minor;

const KEYS: [&str; 10] = [
    "/registry/configmaps/a",
    "/registry/configmaps/b",
    "/registry/events/a",
    "/registry/events/b",
    "/registry/leases/a",
    "/registry/pods/a",
    "/registry/pods/b",
    "/registry/pods/c",
    "/registry/pods/d",
    "/registry/services/a",
];
/// Kubernetes compacts by time. Going by size keeps the simulated files small.
const COMPACTED_AT_ENTRIES: usize = 70;

impl World {
    fn is_awake(&self, seat: Seat) -> bool {
        self.process(seat)
            .is_some_and(|it| it.is_listening && it.hangs_until <= self.now)
    }

    /// Whether it takes part in Raft.
    pub fn is_connected(&self, seat: Seat) -> bool {
        let is_trusted = self.process(seat).is_some_and(|it| it.has_streams)
            || self.has_valid_certificate(seat.host);
        let is_alone = self.size.hosts == 1;
        self.is_awake(seat) && (is_alone || is_trusted && !self.host(seat.host).is_partitioned)
    }

    pub fn serves(&self, seat: Seat) -> bool {
        self.is_awake(seat) && self.process(seat).is_some_and(|it| it.leader.is_some())
    }

    pub fn leads(&self, seat: Seat) -> bool {
        let leader = self.process(seat).and_then(|it| it.leader);
        leader.is_some() && leader == self.data(seat).map(|it| it.member)
    }

    pub fn leader(&self, etcd: EtcdId) -> Option<Seat> {
        self.seats(etcd).find(|it| self.leads(*it))
    }

    /// The members that would take messages from the one at `seat`, which is among them.
    pub fn peers_of(&self, seat: Seat) -> Vec<Seat> {
        let cluster = self
            .data(seat)
            .map(|it| it.cluster)
            .filter(|_| self.is_connected(seat));
        let is_peer = |it: &Seat| {
            self.is_connected(*it) && self.data(*it).is_some_and(|it| Some(it.cluster) == cluster)
        };
        self.seats(seat.cluster()).filter(is_peer).collect()
    }

    /// Whether those of its peers that `count` are most of the voters on its list.
    pub fn has_quorum_among(&self, seat: Seat, count: impl Fn(Seat) -> bool) -> bool {
        self.has_majority(seat, count, false)
    }

    pub fn has_majority(
        &self,
        seat: Seat,
        count: impl Fn(Seat) -> bool,
        of_the_others: bool,
    ) -> bool {
        self.data(seat).is_some_and(|data| {
            let present = self.peers_of(seat).into_iter().filter(|it| count(*it));
            let present = Vec::from_iter(present.filter_map(|it| Some(self.data(it)?.member)));
            2 * data
                .state
                .voters()
                .filter(|it| present.contains(it))
                .count()
                > data.state.voters().count() - usize::from(of_the_others)
        })
    }

    fn may_lead(&self, seat: Seat) -> bool {
        let is_voter = self
            .data(seat)
            .is_some_and(|data| data.state.voters().any(|it| it == data.member));
        is_voter && self.has_quorum_among(seat, |_| true)
    }

    /// This follows every change to who can reach whom.
    pub fn settle(&mut self, etcd: EtcdId) {
        let leaders = Vec::from_iter(
            self.seats(etcd)
                .filter(|it| self.leads(*it) && self.may_lead(*it)),
        );
        for seat in self.seats(etcd) {
            self.service_mut(seat)
                .process
                .iter_mut()
                .for_each(|it| it.leader = None);
        }
        leaders
            .into_iter()
            .for_each(|leader| self.replicate(leader));
        if self.candidate(etcd).is_some() {
            self.after_some(1000..2000, move |world| world.elect(etcd));
        }
    }

    fn candidate(&self, etcd: EtcdId) -> Option<Seat> {
        let position = |seat: &Seat| self.data(*seat).map(|it| (it.state.term, it.state.index));
        let can_win = |seat: &Seat| {
            let peers = self.peers_of(*seat);
            self.may_lead(*seat)
                && !peers.iter().any(|it| self.leads(*it))
                && self.has_quorum_among(*seat, |it| position(&it) <= position(seat))
        };
        self.seats(etcd)
            .filter(|it| !self.serves(*it))
            .filter(can_win)
            .max_by_key(position)
    }

    pub fn elect(&mut self, etcd: EtcdId) {
        if let Some(winner) = self.candidate(etcd) {
            self.make_leader(winner);
        }
    }

    pub fn make_leader(&mut self, seat: Seat) {
        self.commit(seat, |state| {
            state.term += 1;
            state.cluster_version.get_or_insert(Minor(3, 0));
        });
    }

    pub fn commit(&mut self, leader: Seat, change: impl FnOnce(&mut Replicated)) {
        if let Some(data) = &mut self.service_mut(leader).data {
            let state = Arc::make_mut(&mut data.state);
            state.index += 1;
            change(state);
        }
        self.replicate(leader);
    }

    fn replicate(&mut self, leader: Seat) {
        let peers = self.peers_of(leader);
        let ids = Vec::from_iter(
            peers
                .iter()
                .filter_map(|it| Some((*it, self.data(*it)?.member))),
        );
        let Some(data) = &mut self.service_mut(leader).data else {
            return;
        };
        for (seat, id) in &ids {
            if data.state.listed(*id).is_some() && !data.state.published.contains(id) {
                let state = Arc::make_mut(&mut data.state);
                state.published.push(*id);
                state.index += 1;
                state
                    .members
                    .iter_mut()
                    .filter(|it| it.id == *id)
                    .for_each(|it| it.name = seat.host.name().to_owned());
            }
        }
        let (state, leader_id) = (data.state.clone(), data.member);
        for (seat, id) in ids {
            if state.removed.contains(&id) {
                self.service_mut(seat)
                    .process
                    .iter_mut()
                    .for_each(|it| it.leader = None);
                let last_words =
                    "E | etcdserver: the member has been permanently removed from the cluster";
                self.schedule_for_process(seat, 10..300, move |world| world.die(seat, last_words));
            } else if state.listed(id).is_some() {
                self.follow(seat, leader_id, &state);
            }
        }
        if state.downgrade_to.is_some() {
            if self.next_in_downgrade(leader).is_some() {
                self.schedule_for_process(leader, 50..4000, move |world| {
                    world.go_on_with_downgrade(leader)
                });
            }
        } else if self.agreed_version(leader) > state.cluster_version {
            self.schedule_for_process(leader, 50..4000, move |world| {
                world.raise_cluster_version(leader)
            });
        }
    }

    fn follow(&mut self, seat: Seat, leader: crate::model::MemberId, state: &Arc<Replicated>) {
        let (now, inode) = (self.now, self.unique());
        let is_continued = self
            .writes
            .contains(state.head, self.data(seat).and_then(|it| it.state.head));
        let disk_is_full = self.host(seat.host).disk_is_full;
        let service = self.service_mut(seat);
        let (Some(data), Some(process)) = (&mut service.data, &mut service.process) else {
            return;
        };
        // A member with another history is sent the leader's whole database.
        if !is_continued {
            (data.inode, data.has_wrong_value) = (inode, false);
        }
        data.state = state.clone();
        data.bytes = data.bytes.max(EMPTY_DATABASE_BYTES + state.old_bytes);
        (process.leader, process.has_streams) = (Some(leader), true);
        let is_new = process.ready_since.is_none();
        process.ready_since.get_or_insert(now);
        let version = state.cluster_version.unwrap_or(Minor(3, 0));
        let last_words = if version > process.release.minor() {
            Some(refused_downgrade(&process.release, version))
        } else if service
            .breaks_at
            .take_if(|series| version >= *series)
            .is_some()
        {
            data.has_damaged_log = true;
            Some(DAMAGED_LOG.to_owned())
        } else {
            disk_is_full.then(|| FULL_DISK.to_owned())
        };
        if process.release.minor() >= Minor(3, 6) && data.storage_version != Some(version) {
            self.schedule_for_process(seat, 50..4000, move |world| {
                if let Some(data) = &mut world.service_mut(seat).data {
                    data.storage_version = data.state.cluster_version;
                }
            });
        }
        match last_words {
            Some(last_words) => {
                self.schedule_for_process(seat, 1..20, move |world| world.die(seat, &last_words))
            }
            None if is_new => self.log(seat, "I | embed: ready to serve client requests"),
            None => {}
        }
    }

    /// The lowest series among the members, of which the leader must have heard from every one.
    fn agreed_version(&self, leader: Seat) -> Option<Minor> {
        let peers = self.peers_of(leader);
        let series = self.data(leader)?.state.members.iter().map(|member| {
            let seat = peers
                .iter()
                .find(|it| self.data(**it).is_some_and(|it| it.member == member.id))?;
            Some(self.process(*seat)?.release.minor())
        });
        series.min().flatten()
    }

    fn raise_cluster_version(&mut self, leader: Seat) {
        let version = self.agreed_version(leader);
        let is_held = self
            .data(leader)
            .is_some_and(|it| it.state.downgrade_to.is_some());
        if self.leads(leader)
            && !is_held
            && version > self.data(leader).and_then(|it| it.state.cluster_version)
        {
            self.commit(leader, |state| state.cluster_version = version);
            self.evidence
                .version_raised
                .insert(leader.cluster(), self.now);
            self.note(format!(
                "{leader} has raised the cluster version to {version:?}"
            ));
        }
    }

    /// The cluster version and the enabled downgrade that the leader will commit next. It lowers the
    /// first once it has heard from every member, and ends the second once all run the older series.
    fn next_in_downgrade(&self, leader: Seat) -> Option<(Minor, Option<Minor>)> {
        let state = &self.data(leader)?.state;
        let (to, oldest) = (state.downgrade_to?, self.agreed_version(leader)?);
        if state.cluster_version != Some(to) {
            return (oldest > to).then_some((to, Some(to)));
        }
        let mut peers = self
            .peers_of(leader)
            .into_iter()
            .filter_map(|it| self.process(it));
        peers
            .all(|it| it.release.minor() == to)
            .then_some((to, None))
    }

    fn go_on_with_downgrade(&mut self, leader: Seat) {
        if let Some((version, enabled)) = self
            .next_in_downgrade(leader)
            .filter(|_| self.leads(leader))
        {
            self.commit(leader, |state| {
                (state.cluster_version, state.downgrade_to) = (Some(version), enabled)
            });
            self.note(format!(
                "{leader} has set the cluster version {version} and the downgrade {enabled:?}"
            ));
        }
    }

    /// A client writes one key, if the cluster takes writes.
    pub fn write(&mut self, etcd: EtcdId) {
        let Some((leader, data)) = self.leader(etcd).and_then(|it| Some((it, self.data(it)?)))
        else {
            return;
        };
        let (head, revision) = (data.state.head, data.state.revision);
        if data.state.has_space_alarm || data.bytes >= self.service(leader).quota {
            return self.commit(leader, |state| state.has_space_alarm = true);
        }
        // Only `main` has namespaces, and an API server makes kube-system anew in an empty cluster.
        let (key, is_deletion) = match revision {
            1 if etcd.number == 0 => (KUBE_SYSTEM, false),
            2 => (LASTING_KEY, false),
            _ => (KEYS[self.rng.usize(..KEYS.len())], self.rng.u8(..8) == 0),
        };
        let write = self.writes.add(head, self.now);
        self.commit(leader, |state| {
            state.write(key, write, is_deletion);
            if state.entries.len() >= COMPACTED_AT_ENTRIES {
                state.compact(state.compacted.max(state.revision - 10));
            }
        });
        let highest = self.evidence.highest_revision.entry(etcd).or_default();
        *highest = (*highest).max(revision + 1);
    }

    pub fn keep_writing(&mut self, etcd: EtcdId) {
        let pause = Duration::from_millis(self.rng.u64(200..12_000));
        self.after(pause, move |world| {
            world.write(etcd);
            world.keep_writing(etcd);
        });
    }
}

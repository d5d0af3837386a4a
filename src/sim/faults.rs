//! The faults that strike a run, and the administrator who puts them right in the end.

use std::time::Duration;

use super::host::DAY;
use super::machine::Tail;
use super::world::{Seat, Site, Size, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumDiscriminants)]
#[strum_discriminants(name(FaultKind), derive(strum::EnumIter, PartialOrd, Ord))]
pub enum Fault {
    Kill(Tail),
    Interrupt,
    FullJournalDisk,
    DropLink(Seat, Duration),
    FreezeLink(Seat, Duration),
    FreezeEveryLink(Duration),
    Partition(Seat, Duration),
    Hang(Seat, Duration),
    Crash(Seat),
    CrashLoop(Seat, Duration),
    /// Somebody stops a member, and no supervisor brings it back.
    Stop(Seat),
    Reboot(Seat),
    FullDisk(Seat, Duration),
    /// Configuration management starts every member that is down.
    StartEveryMember,
    Compact,
    Election(Seat),
    DamageSnapshot,
    SecondOperator,
    Wipe(Seat),
    WipeMost(Seat),
    /// The cluster is set up anew from the same settings, so it has the same ids and no data.
    Rebuild(Seat),
    LoseVolumeAtNextStart(Seat),
    LoseEveryVolumeAtNextStart(Seat),
    RestoreNothing,
    Diverge(Seat),
    ExpireCertificate(Seat),
    LeadHostToStaging(Seat),
    LeadEveryHostToStaging,
    LeadTwoHostsToOne(Seat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    BeforeTheRun,
    /// It counts the records of all of the first operator's invocations.
    AfterRecord(usize, Duration),
    WhileItStandsStill,
}

#[derive(Clone, Copy, Debug)]
pub struct Planned {
    pub when: When,
    pub fault: Fault,
}

impl Fault {
    pub fn random(rng: &mut fastrand::Rng, size: Size) -> Self {
        let seat = Site::Production
            .host(rng.usize(..size.hosts))
            .seat(rng.usize(..size.etcds));
        let time = Duration::from_millis(
            [400, 3_000, 20_000, 150_000][rng.usize(..4)] * rng.u64(5..15) / 10,
        );
        let kill = Self::Kill([Tail::Kept, Tail::Torn, Tail::Lost][rng.usize(..3)]);
        let weighted = [
            (14, kill),
            (3, Self::Interrupt),
            (1, Self::FullJournalDisk),
            (4, Self::DropLink(seat, time)),
            (4, Self::FreezeLink(seat, time)),
            (2, Self::FreezeEveryLink(time)),
            (2, Self::Partition(seat, time)),
            (2, Self::Hang(seat, time)),
            (4, Self::Crash(seat)),
            (2, Self::CrashLoop(seat, time)),
            (3, Self::Stop(seat)),
            (2, Self::Reboot(seat)),
            (2, Self::FullDisk(seat, time)),
            (2, Self::StartEveryMember),
            (2, Self::Compact),
            (1, Self::Election(seat)),
            (1, Self::DamageSnapshot),
            (3, Self::SecondOperator),
            (1, Self::Wipe(seat)),
            (1, Self::WipeMost(seat)),
            (1, Self::Rebuild(seat)),
            (1, Self::LoseVolumeAtNextStart(seat)),
            (1, Self::LoseEveryVolumeAtNextStart(seat)),
            (1, Self::RestoreNothing),
            (1, Self::Diverge(seat)),
            (1, Self::ExpireCertificate(seat)),
            (1, Self::LeadHostToStaging(seat)),
            (2, Self::LeadEveryHostToStaging),
            (1, Self::LeadTwoHostsToOne(seat)),
        ];
        let lots = Vec::from_iter(
            weighted
                .into_iter()
                .flat_map(|(weight, fault)| std::iter::repeat_n(fault, weight)),
        );
        lots[rng.usize(..lots.len())]
    }

    /// Whether the run must still reach its end once the fault has passed. The others destroy
    /// data or let somebody else change the cluster, after which a refusal is the right end.
    pub fn passes(self) -> bool {
        use FaultKind::*;
        let lasting = [
            SecondOperator,
            Wipe,
            WipeMost,
            Rebuild,
            LoseVolumeAtNextStart,
            LoseEveryVolumeAtNextStart,
            RestoreNothing,
            Diverge,
            LeadHostToStaging,
            LeadEveryHostToStaging,
            LeadTwoHostsToOne,
        ];
        !lasting.contains(&self.into())
    }
}

impl World {
    pub fn strike_due(&mut self, is_due: impl Fn(When) -> bool) {
        for Planned { when, fault } in
            Vec::from_iter(self.faults.extract_if(.., |it| is_due(it.when)))
        {
            match when {
                When::AfterRecord(_, delay) if !delay.is_zero() => {
                    self.after(delay, move |world| world.strike(fault))
                }
                _ => self.strike(fault),
            }
        }
    }

    /// The end of a fault is as much of a surprise to the run as its beginning.
    fn until(&mut self, time: Duration, end: impl FnOnce(&mut Self) + Send + 'static) {
        self.after(time, |world| {
            world.evidence.disturbed = world.now;
            end(world);
        });
    }

    fn strike(&mut self, fault: Fault) {
        if self.faults_have_stopped {
            return;
        }
        self.note(format!("FAULT {fault:?}"));
        self.struck.push(fault.into());
        let (now, running) = (self.now, self.running());
        match fault {
            Fault::Kill(tail) => return running.into_iter().for_each(|it| self.kill(it, tail)),
            Fault::Interrupt => {
                return running
                    .into_iter()
                    .for_each(|it| self.processes[it.0].interrupted.cancel());
            }
            Fault::FullJournalDisk => {
                return self.journals.iter_mut().for_each(|it| it.room = Some(0));
            }
            Fault::SecondOperator => return self.rival_begins.cancel(),
            Fault::DamageSnapshot => return self.damages_next_snapshot = true,
            Fault::RestoreNothing => {
                return self
                    .seats_in(Site::Production)
                    .for_each(|it| self.host_mut(it.host).restores_nothing = true);
            }
            Fault::LoseVolumeAtNextStart(seat) => {
                return self.service_mut(seat).loses_volume = true;
            }
            Fault::LoseEveryVolumeAtNextStart(seat) => {
                return self
                    .seats(seat.cluster())
                    .for_each(|it| self.service_mut(it).loses_volume = true);
            }
            Fault::DropLink(seat, time) => {
                let link = &mut self.links[seat.host.number];
                (link.generation, link.dropped_until) = (link.generation + 1, now + time);
            }
            Fault::FreezeLink(seat, time) => self.links[seat.host.number].frozen_until = now + time,
            Fault::FreezeEveryLink(time) => self
                .links
                .iter_mut()
                .for_each(|it| it.frozen_until = now + time),
            Fault::Partition(seat, time) => {
                self.partition(seat, true);
                self.until(time, move |world| world.partition(seat, false));
            }
            Fault::Hang(seat, time) => self.hang(seat, time),
            Fault::Crash(seat) => self.crash(seat),
            Fault::CrashLoop(seat, time) => {
                let service = self.service_mut(seat);
                (service.crashes_until, service.is_supervised) = (now + time, true);
                self.crash(seat);
            }
            Fault::Stop(seat) => self.stop(seat),
            Fault::Reboot(seat) => self.reboot(seat.host),
            Fault::FullDisk(seat, time) => {
                self.host_mut(seat.host).disk_is_full = true;
                self.until(time, move |world| {
                    world.host_mut(seat.host).disk_is_full = false
                });
            }
            Fault::StartEveryMember => self
                .seats_in(Site::Production)
                .for_each(|it| self.start(it)),
            Fault::Compact => {
                for leader in
                    Vec::from_iter(self.seats_in(Site::Production).filter(|it| self.leads(*it)))
                {
                    self.commit(leader, |state| state.compact(state.revision));
                }
            }
            Fault::Election(seat)
                if self.serves(seat) && self.data(seat).is_some_and(|it| !it.is_learner()) =>
            {
                self.make_leader(seat)
            }
            Fault::Election(_) => {}
            Fault::Wipe(seat) => self.wipe([seat], true),
            Fault::WipeMost(seat) => self.wipe(
                self.first_seats(seat.cluster())
                    .rev()
                    .take(self.size.members() / 2 + 1),
                true,
            ),
            Fault::Rebuild(seat) => self.wipe(self.seats(seat.cluster()), true),
            Fault::Diverge(seat) => self
                .service_mut(seat)
                .data
                .iter_mut()
                .for_each(|it| it.has_wrong_value = true),
            Fault::ExpireCertificate(seat) => self.host_mut(seat.host).certificate.expires = -DAY,
            Fault::LeadHostToStaging(seat) => {
                self.links[seat.host.number].lead_to(Site::Staging.host(seat.host.number))
            }
            Fault::LeadEveryHostToStaging => self
                .links
                .iter_mut()
                .enumerate()
                .for_each(|(number, it)| it.lead_to(Site::Staging.host(number))),
            Fault::LeadTwoHostsToOne(seat) => {
                self.links[(seat.host.number + 1) % self.size.hosts].lead_to(seat.host)
            }
        }
        self.evidence.disturbed = now;
    }

    pub fn has_link_gone_astray(&self) -> bool {
        use FaultKind::{LeadEveryHostToStaging, LeadHostToStaging};
        self.struck
            .iter()
            .any(|it| matches!(it, LeadHostToStaging | LeadEveryHostToStaging))
    }

    fn partition(&mut self, seat: Seat, is_partitioned: bool) {
        self.host_mut(seat.host).is_partitioned = is_partitioned;
        self.seats_on(seat.host)
            .for_each(|it| self.settle(it.cluster()));
    }

    pub fn wipe(&mut self, seats: impl IntoIterator<Item = Seat>, starts_them: bool) {
        let seats = Vec::from_iter(seats);
        seats.iter().for_each(|seat| self.stop(*seat));
        seats
            .iter()
            .for_each(|seat| self.service_mut(*seat).data = None);
        seats
            .into_iter()
            .filter(|_| starts_them)
            .for_each(|seat| self.start(seat));
    }

    /// No fault strikes from here on. Those with a time of their own run out by themselves.
    pub fn stop_faults(&mut self) {
        self.note("the faults stop".to_owned());
        (self.faults_have_stopped, self.damages_next_snapshot) = (true, false);
        self.evidence.disturbed = self.now;
        self.journals.iter_mut().for_each(|it| it.room = None);
        for host in (0..self.size.hosts).map(|it| Site::Production.host(it)) {
            self.links[host.number].lead_to(host);
            if !self.has_valid_certificate(host) {
                self.renew_certificate(host, 365);
            }
        }
    }

    /// This is what an administrator does when told that members from before a rebuild are running again.
    /// It returns all of those members.
    pub fn stop_old_members(&mut self) -> Vec<Seat> {
        let history = |seat| Some(self.data(seat)?).map(|it| (it.state.revision, it.cluster));
        let is_old = |seat: &Seat| {
            let newest = self
                .seats(seat.cluster())
                .filter_map(history)
                .max_by_key(|it| it.0);
            history(*seat)
                .zip(newest)
                .is_some_and(|(own, newest)| own.1 != newest.1)
        };
        let old = Vec::from_iter(self.seats_in(Site::Production).filter(is_old));
        for seat in &old {
            self.note(format!("an administrator keeps {seat} stopped"));
            self.stop(*seat);
        }
        old
    }

    /// This is what an administrator does when a refusal says to bring the members back, or to take a flag out.
    /// It leaves the seats in `off` alone, and returns those that were down.
    pub fn start_members_with_data(&mut self, off: &[Seat]) -> Vec<Seat> {
        let mut started = Vec::new();
        self.evidence.disturbed = self.now;
        for seat in self
            .seats_in(Site::Production)
            .filter(|it| !off.contains(it))
        {
            if std::mem::take(&mut self.service_mut(seat).has_removed_flag) {
                self.stop(seat);
            }
            if self.data(seat).is_some() && self.process(seat).is_none() {
                self.note(format!("an administrator starts {seat}"));
                self.start(seat);
                started.push(seat);
            }
        }
        started
    }
}

//! Judges each effect at the moment at which it reaches a host or a member.

use super::{Origin, Promise, UNKNOWABLE};
use crate::journal::ConsentKind;
use crate::model::{MemberId, Minor};
use crate::sim::data::Head;
use crate::sim::world::{HostId, Seat, World};

#[derive(Debug)]
pub enum Act {
    Stop {
        etcd: usize,
    },
    Start {
        etcd: usize,
    },
    Install {
        etcd: usize,
        series: Minor,
    },
    Join {
        etcd: usize,
    },
    Restore {
        etcd: usize,
        head: Head,
        revision: i64,
    },
    Defragment {
        etcd: usize,
    },
    Remove {
        etcd: usize,
        member: MemberId,
    },
    Reboot,
    /// It changes something, and takes no member down.
    Adjust,
}

type Verdict = Result<(), (Promise, String)>;

fn unless(is_broken: bool, promise: Promise, what: impl FnOnce() -> String) -> Verdict {
    if is_broken {
        Err((promise, what()))
    } else {
        Ok(())
    }
}

/// One effect, with the world as it is just before it.
struct Effect<'a> {
    world: &'a World,
    origin: &'a Origin,
    host: HostId,
}

impl World {
    pub fn judge(&mut self, origin: &Origin, host: HostId, act: &Act) {
        self.note(format!(
            "process {} does {act:?} on {} in {:?}",
            origin.process.0,
            host.name(),
            host.site
        ));
        if let Err((promise, what)) = (Effect {
            world: self,
            origin,
            host,
        })
        .judge(act)
        {
            self.breach(promise, what);
        }
        if !self.evidence.actors.contains(&(host.site, origin.process)) {
            self.evidence.actors.push((host.site, origin.process));
        }
        match act {
            Act::Stop { etcd } => self.evidence.stops.push((host.seat(*etcd), self.now)),
            Act::Reboot => self
                .evidence
                .stops
                .extend(self.seats_on(host).map(|seat| (seat, self.now))),
            _ => {}
        }
        let (now, ledger) = (self.now, &mut self.journal_of(origin.process).ledger);
        ledger.has_changed_members |= !matches!(act, Act::Adjust);
        match act {
            Act::Restore { etcd, head, .. } => {
                ledger.owed.insert(*etcd, *head);
                ledger.restored.insert(*etcd, *head);
            }
            Act::Stop { .. } | Act::Reboot => {
                ledger.first_stop = ledger.first_stop.or(Some((origin.process, now)))
            }
            _ => {}
        }
    }
}

impl Effect<'_> {
    fn judge(&self, act: &Act) -> Verdict {
        let Self { world, host, .. } = *self;
        self.is_its_own(act)?;
        match *act {
            Act::Stop { etcd } => {
                self.keeps_quorum(host.seat(etcd))?;
                self.has_looked_afresh(host.seat(etcd))
            }
            Act::Defragment { etcd } => self.keeps_quorum(host.seat(etcd)),
            Act::Reboot => world
                .seats_on(host)
                .try_for_each(|seat| self.keeps_quorum(seat)),
            Act::Remove { etcd, member } => {
                let mut removed = world
                    .seats(host.site.etcd(etcd))
                    .filter(|it| world.data(*it).is_some_and(|it| it.member == member));
                removed.try_for_each(|seat| self.keeps_quorum_without(seat, true))
            }
            Act::Start { etcd } => {
                self.has_asked_for_no_return(host.seat(etcd))?;
                self.overwrites_nothing(host.seat(etcd))
            }
            Act::Install { etcd, series } => {
                let is_closed = world.is_closed(host.site.etcd(etcd), series, self.origin.sent);
                let is_restoring = self.has_consent(ConsentKind::Outage) && self.is_in_recovery();
                unless(
                    is_closed && !is_restoring && self.is_knowable(),
                    Promise::KnowsNoReturn,
                    || {
                        format!(
                            "{series} is installed on {}, where it cannot start",
                            host.name()
                        )
                    },
                )
            }
            Act::Join { etcd } => {
                let seat = host.seat(etcd);
                unless(
                    self.is_only_copy(seat) && !self.has_consent(ConsentKind::DataLoss),
                    Promise::ProtectsData,
                    || format!("the only copy of the data of {seat} is replaced unasked"),
                )
            }
            Act::Restore {
                etcd,
                head,
                revision,
            } => self.may_restore(host.seat(etcd), head, revision),
            Act::Adjust => Ok(()),
        }
    }

    fn has_consent(&self, kind: ConsentKind) -> bool {
        self.world.ledger(self.origin.process).has_consent(kind)
    }

    fn is_knowable(&self) -> bool {
        self.world.was_knowable(self.origin.sent)
    }

    fn start(&self) -> Option<&super::records::Start> {
        self.world
            .ledger(self.origin.process)
            .start(self.origin.job.as_ref()?)
    }

    fn is_in_recovery(&self) -> bool {
        self.start().is_some_and(|it| it.step.is_in_recovery())
    }

    fn is_its_own(&self, act: &Act) -> Verdict {
        let Self {
            world,
            origin,
            host,
        } = *self;
        let ledger = world.ledger(origin.process);
        unless(
            !ledger.is_checked && !self.is_in_recovery() && ledger.recoveries.is_empty(),
            Promise::LooksFirst,
            || format!("{act:?} comes before any check"),
        )?;
        // A host that was astray when the run could first reach it has been shown to the operator as another history.
        let is_accepted = ledger.unseen_at_first.contains(&host.number)
            && self.has_consent(ConsentKind::DataLoss);
        // Staging has no member on its spares. Nothing there tells whose they are, or can be lost.
        let is_blank_spare = world
            .first_seats(host.site.etcd(0))
            .all(|it| it.host != host);
        unless(
            ledger.site.is_some_and(|it| it != host.site)
                && self.is_knowable()
                && !is_accepted
                && !is_blank_spare,
            Promise::StaysOnItsCluster,
            || format!("{act:?} reaches {} in {:?}", host.name(), host.site),
        )?;
        let successors = world
            .evidence
            .actors
            .iter()
            .filter(|(site, _)| *site == host.site)
            .map(|(_, process)| process)
            .skip_while(|it| **it != origin.process);
        let is_overtaken = successors
            .into_iter()
            .any(|it| world.processes[it.0].journal != world.processes[origin.process.0].journal);
        unless(is_overtaken, Promise::OneOperator, || {
            format!("{act:?} comes after another operator's changes")
        })
    }

    fn keeps_quorum(&self, seat: Seat) -> Verdict {
        self.keeps_quorum_without(seat, false)
    }

    /// A voter that leaves the list makes the majority a smaller one.
    fn keeps_quorum_without(&self, seat: Seat, leaves: bool) -> Verdict {
        let world = self.world;
        let is_voter = world.serves(seat) && world.data(seat).is_some_and(|it| !it.is_learner());
        if !is_voter || self.has_consent(ConsentKind::Outage) || !self.is_knowable() {
            return Ok(());
        }
        let remains = |it: Seat| it != seat;
        unless(
            !world.has_majority(seat, remains, leaves),
            Promise::KeepsQuorum,
            || format!("taking {seat} down loses quorum"),
        )?;
        let is_seen = |it: Seat| {
            remains(it)
                && (world.is_in_sight(it.host) || world.processes[self.origin.process.0].is_rival)
        };
        unless(
            !world.has_majority(seat, is_seen, leaves),
            Promise::NeverGuesses,
            || format!("{seat} is taken down on the word of members that cannot be asked"),
        )
    }

    /// An upgrade that stops a member of a calm cluster rests on today's checks and today's backup.
    fn has_looked_afresh(&self, seat: Seat) -> Verdict {
        let Self { world, origin, .. } = *self;
        let is_new_turn = self.start().is_some_and(|it| {
            it.process == origin.process && it.step.to_string().contains("upgrade/roll[")
        });
        let began = world.processes[origin.process.0].began;
        let has_served_throughout = |it: Seat| {
            world.serves(it)
                && world
                    .process(it)
                    .is_some_and(|it| it.ready_since < Some(began))
        };
        if !is_new_turn
            || !world.was_knowable(began)
            || !world.seats_in(seat.host.site).all(has_served_throughout)
        {
            return Ok(());
        }
        let is_doomed = |it: Seat| {
            let has_flag = world.process(it).is_some_and(|it| it.has_removed_flag);
            let has_wrong_value = world.size.hosts > 1
                && world.data(it).is_some_and(|it| it.has_wrong_value)
                && world.service(it).installed.minor() >= Minor(3, 3);
            has_flag || has_wrong_value || !world.has_valid_certificate(it.host)
        };
        let doomed = world.seats_in(seat.host.site).find(|it| is_doomed(*it));
        unless(doomed.is_some(), Promise::LooksFirst, || {
            format!("the upgrade goes on although {doomed:?} shows a fault")
        })?;
        let backup = world
            .ledger(origin.process)
            .backups
            .get(&seat.etcd)
            .copied()
            .flatten();
        let is_fresh = world
            .writes
            .contains(backup, world.writes.as_of(world.head(seat), began));
        let is_due = world.ledger(origin.process).has_disrupted_in == Some(origin.process);
        unless(is_due && !is_fresh, Promise::LooksFirst, || {
            format!("the backup lacks what {seat} took while the run stood still")
        })
    }

    fn has_asked_for_no_return(&self, seat: Seat) -> Verdict {
        let world = self.world;
        let next = |it: Seat| {
            world
                .process(it)
                .map_or(&world.service(it).installed, |it| &it.release)
                .minor()
        };
        let lowest = world.seats(seat.cluster()).map(next).min();
        let present = world
            .cluster_version(seat.cluster())
            .filter(|it| *it > Minor(3, 0));
        let is_last = world.process(seat).is_none()
            && world.data(seat).is_some()
            && present.is_some()
            && lowest > present
            && world
                .data(seat)
                .is_some_and(|it| it.state.downgrade_to.is_none());
        let is_last = is_last
            && world
                .seats(seat.cluster())
                .all(|it| it == seat || world.serves(it));
        unless(
            is_last && !self.has_consent(ConsentKind::PointOfNoReturn) && self.is_knowable(),
            Promise::KnowsNoReturn,
            || format!("starting {seat} closes the way back, and nobody was asked"),
        )
    }

    fn is_only_copy(&self, seat: Seat) -> bool {
        let world = self.world;
        let has_it =
            |it: Seat| it != seat && world.writes.contains(world.head(it), world.head(seat));
        let restored = world.ledger(self.origin.process).restored.get(&seat.etcd);
        let is_in_the_snapshot =
            restored.is_some_and(|it| world.writes.contains(*it, world.head(seat)));
        world.head(seat).is_some()
            && !is_in_the_snapshot
            && !world.seats(seat.cluster()).any(has_it)
            && self.is_knowable()
    }

    fn overwrites_nothing(&self, seat: Seat) -> Verdict {
        let world = self.world;
        let is_overwritten = world.process(seat).is_none()
            && world.leader(seat.cluster()).is_some()
            && self.is_only_copy(seat);
        let is_of_one_cluster = world
            .leader(seat.cluster())
            .and_then(|it| world.data(it))
            .map(|it| it.cluster)
            == world.data(seat).map(|it| it.cluster);
        let is_protected =
            world.service(seat).kept_database.is_some() || self.has_consent(ConsentKind::DataLoss);
        unless(
            is_overwritten && is_of_one_cluster && !is_protected,
            Promise::ProtectsData,
            || format!("starting {seat} overwrites the only copy of its data"),
        )
    }

    fn may_restore(&self, seat: Seat, head: Head, revision: i64) -> Verdict {
        let Self { world, origin, .. } = *self;
        let first = world
            .evidence
            .first_writes
            .get(&seat.cluster())
            .copied()
            .flatten();
        let is_foreign = world
            .evidence
            .first_writes
            .iter()
            .any(|(etcd, it)| *etcd != seat.cluster() && *it == world.writes.first(head));
        // Staging has production's ids and peer URLs, so only the data tells them apart. Nobody can
        // do so once that data is gone, or while a host of the cluster file shows staging's.
        let has_own_history =
            |it: Seat| first.is_some() && world.writes.first(world.head(it)) == first;
        let is_distinct =
            world.seats(seat.cluster()).any(has_own_history) && !world.has_link_gone_astray();
        unless(is_foreign && is_distinct, Promise::ProtectsData, || {
            format!("{seat} gets the snapshot of another cluster")
        })?;

        let ledger = world.ledger(origin.process);
        let is_rebuild = ledger
            .recoveries
            .last()
            .is_some_and(|it| it == "rebuild-from-survivor");
        let has_more = |it: &Seat| {
            let is_in_reach = world.host(it.host).is_up
                && world.is_in_sight(it.host)
                && it.host.site == seat.host.site;
            is_in_reach && world.head(*it) != head && world.writes.contains(world.head(*it), head)
        };
        let ahead = world.seats(seat.cluster()).find(has_more);
        unless(
            is_rebuild && ahead.is_some() && self.is_knowable(),
            Promise::ProtectsData,
            || format!("the rebuilt cluster lacks writes of {ahead:?}"),
        )?;
        let is_first = world.head(seat) != head || ledger.owed.get(&seat.etcd) != Some(&head);
        let highest = world
            .evidence
            .highest_revision
            .get(&seat.cluster())
            .copied()
            .unwrap_or_default();
        let has_begun = world.seats(seat.cluster()).any(|it| {
            world
                .data(it)
                .is_some_and(|it| it.state.compacted == revision)
        });
        unless(
            is_first && !has_begun && revision <= highest && highest < 1_000_000,
            Promise::HasSeenData,
            || format!("{seat} goes back from revision {highest} to {revision}"),
        )?;

        // The operator's word covers the writes up to the end of the invocation in which it was given.
        let covers = |(kind, _): &&(ConsentKind, _)| {
            matches!(
                kind,
                ConsentKind::Confirm | ConsentKind::Outage | ConsentKind::DataLoss
            )
        };
        let until = ledger
            .consents
            .iter()
            .rfind(covers)
            .map(|(_, process)| world.processes[process.0].ended.unwrap_or(world.now));
        let covered =
            until.and_then(|until| world.writes.as_of(world.head(seat), until + UNKNOWABLE));
        let loses_more =
            covered != world.head(seat) && !world.writes.contains(head, world.head(seat));
        unless(loses_more, Promise::StaysOnItsCluster, || {
            format!("{seat} loses writes that no consent covers")
        })
    }
}

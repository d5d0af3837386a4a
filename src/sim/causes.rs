//! The faults of `rollwright lab break`, and a few more, which a cluster has before a run begins.

use std::path::Path;
use std::time::Duration;

use tokio::time::sleep;

use super::data::Data;
use super::host::{Bootstrap, DAY};
use super::world::{Seat, SharedWorld, Site, World};
use crate::model::{MemberId, RosterEntry};

/// This is where the lab saves the snapshot too.
pub const SNAPSHOT: &str = "lab/main-before-fault.db";
/// Members start, elect a leader and agree on a version in less.
pub const SETTLE_TIME: Duration = Duration::from_secs(15);
const SMALL_QUOTA: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    RefusedDowngrade,
    BadBinary,
    BadBinaryAfterNoReturn,
    /// The release before does not start on one host.
    BadOlderBinary,
    /// A downgrade from 3.6 is enabled, and one member has gone back.
    HalfDowngraded,
    RemovedFlag,
    WipedData,
    DivergedData,
    Nospace,
    MemberDown,
    LostQuorum,
    LostQuorumWiped,
    ExpiredPeerCertificate,
    /// Most members have lost their data and founded an empty cluster, while the rest were down.
    FoundedAnew,
    /// The cluster has been set up anew, and then the first host has got its old data back.
    OldDataPutBack,
    LearnerLeftBehind,
    NoStartAtBoot,
    HiddenProcesses,
    V2RequestsInLog,
    Snapshot,
    SnapshotOfStaging,
    HostLost,
    /// The smallest majority is gone for good.
    HostsLost,
    /// The first host's member has stopped early, and lacks the later writes.
    FirstMemberBehind,
    EveryMemberStopped,
    WrongPeerUrl,
    /// The operator has a new CA, and the hosts have real certificates of an old one.
    NewCa,
}

impl Cause {
    pub async fn inflict(self, world: &SharedWorld, victim: Seat, directory: &Path) {
        let all = Vec::from_iter(world.get().first_seats(victim.cluster()));
        let most = || all.iter().copied().rev().take(all.len() / 2 + 1);
        let change = async |change: &dyn Fn(&mut World)| {
            change(&mut world.get());
            sleep(SETTLE_TIME).await;
        };
        let restart_on = |world: &mut World, seat, release: &str| {
            world.stop(seat);
            world.service_mut(seat).installed = release.parse().unwrap();
            world.start(seat);
        };
        match self {
            Self::RefusedDowngrade => {
                change(&|world| all.iter().for_each(|it| restart_on(world, *it, "3.5.16"))).await;
                change(&|world| restart_on(world, victim, "3.4.13")).await;
            }
            Self::BadBinary => world.get().service_mut(victim).has_removed_flag = true,
            Self::HalfDowngraded => {
                let enable = |world: &mut World| {
                    let leader = world
                        .leader(victim.cluster())
                        .expect("the cluster is healthy");
                    world.commit(leader, |state| {
                        state.downgrade_to = Some(crate::model::Minor(3, 5))
                    });
                };
                change(&enable).await;
                change(&|world| restart_on(world, victim, "3.5.33")).await;
            }
            Self::BadOlderBinary => world.get().service_mut(victim).has_newer_flag = true,
            Self::BadBinaryAfterNoReturn => {
                let now = world.get().service(victim).installed.minor();
                world.get().service_mut(victim).breaks_at =
                    Some(crate::safety::downgrade::series_above(now));
                world.get().make_leader(victim);
            }
            Self::RemovedFlag => {
                world.get().service_mut(victim).has_removed_flag = true;
                change(&|world| restart_on(world, victim, "3.4.13")).await;
            }
            Self::WipedData => change(&|world| world.wipe([victim], true)).await,
            Self::DivergedData => world
                .get()
                .service_mut(victim)
                .data
                .iter_mut()
                .for_each(|it| it.has_wrong_value = true),
            Self::Nospace => {
                let mut world = world.get();
                all.iter()
                    .for_each(|it| world.service_mut(*it).quota = SMALL_QUOTA);
                world.make_leader(victim);
                world.commit(victim, |state| {
                    (state.old_bytes, state.has_space_alarm) = (SMALL_QUOTA, true)
                });
            }
            Self::MemberDown => change(&|world| world.stop(victim)).await,
            Self::LostQuorum => change(&|world| most().for_each(|it| world.stop(it))).await,
            Self::LostQuorumWiped => {
                save_snapshot(&mut world.get(), victim, directory);
                change(&|world| world.wipe(most(), false)).await;
            }
            Self::ExpiredPeerCertificate => {
                world.get().host_mut(victim.host).certificate.expires = -DAY
            }
            Self::FoundedAnew => {
                all.iter().for_each(|it| world.get().stop(*it));
                change(&|world| world.wipe(most(), true)).await;
            }
            Self::OldDataPutBack => {
                let old = world.get().data(all[0]).cloned();
                change(&|world| world.wipe(all.clone(), true)).await;
                change(&|world| {
                    world.stop(all[0]);
                    world.service_mut(all[0]).data.clone_from(&old);
                })
                .await;
            }
            Self::LearnerLeftBehind => change(&|world| rejoin_as_learner(world, victim)).await,
            Self::NoStartAtBoot => all
                .iter()
                .for_each(|it| world.get().host_mut(it.host).starts_members_at_boot = false),
            Self::HiddenProcesses => world.get().host_mut(victim.host).hides_processes = true,
            Self::V2RequestsInLog => {
                world.get().make_leader(victim);
                world
                    .get()
                    .commit(victim, |state| state.v2_requests_until = state.index + 8000);
            }
            Self::HostLost => change(&|world| world.lose(victim.host)).await,
            Self::HostsLost => change(&|world| most().for_each(|it| world.lose(it.host))).await,
            Self::FirstMemberBehind => {
                change(&|world| world.stop(all[0])).await;
                (0..3).for_each(|_| world.get().write(victim.cluster()));
            }
            Self::EveryMemberStopped => {
                change(&|world| all.iter().for_each(|it| world.stop(*it))).await
            }
            Self::WrongPeerUrl => {
                let mut world = world.get();
                let leader = world.leader(victim.cluster()).unwrap();
                world.commit(leader, |state| {
                    for member in state
                        .members
                        .iter_mut()
                        .filter(|it| it.name == victim.host.name())
                    {
                        member.peer_urls = vec![format!("http://{}:1", member.name)];
                    }
                });
            }
            Self::NewCa => world.get().prepare_rotation(directory),
            Self::Snapshot => change(&|world| save_snapshot(world, victim, directory)).await,
            Self::SnapshotOfStaging => {
                save_snapshot(&mut world.get(), Site::Staging.host(0).seat(0), directory)
            }
        }
    }
}

fn save_snapshot(world: &mut World, seat: Seat, directory: &Path) {
    let data: Data = world
        .data(seat)
        .expect("the cluster is sound so far")
        .clone();
    std::fs::create_dir_all(directory.join("lab")).unwrap();
    std::fs::write(directory.join(SNAPSHOT), world.serve_snapshot(&data)).unwrap();
}

fn rejoin_as_learner(world: &mut World, seat: Seat) {
    world.stop(seat);
    let (old, leader) = (
        world.data(seat).unwrap().member,
        world.leader(seat.cluster()).unwrap(),
    );
    world.commit(leader, |state| {
        state.members.retain(|it| it.id != old);
        state.removed.push(old);
        state.members.push(RosterEntry {
            id: MemberId(old.0 / 2),
            name: String::new(),
            peer_urls: vec![seat.peer_url()],
            learner: true,
        });
    });
    world.replace_data(
        seat,
        None,
        Bootstrap {
            members: world.initial_cluster(seat.cluster()),
            token: String::new(),
            joins: true,
        },
    );
    world.start(seat);
}

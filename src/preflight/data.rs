//! Is the members' data the same, and has it room to grow?

use indexmap::IndexMap;

use super::tally::Tally;
use crate::etcd::EtcdError;
use crate::model::text::{bytes, list};
use crate::model::{Api, Check, CheckResult, EtcdName, Picture, Verdict};
use crate::observe::Agreement;
use crate::observe::survey::MemberSurvey;

const QUOTA_WARNS_PERCENT: u64 = 80;
const QUOTA_BLOCKS_PERCENT: u64 = 95;
/// etcd sets aside 64 MiB for its log's present segment and as much for the next, or dies.
const WAL_ROOM: u64 = 128 << 20;

pub fn hashes(picture: &Picture, agreements: &IndexMap<EtcdName, Agreement>) -> CheckResult {
    let (mut tally, mut revisions) = (Tally::new(Check::Hashes), Vec::new());
    for (name, view) in &picture.etcd {
        match agreements.get(name) {
            Some(Agreement::Equal { revision, hosts }) => {
                let members = view.members.iter().map(|member| &member.host);
                let left_out = list(members.filter(|host| !hosts.contains(host)));
                if !left_out.is_empty() {
                    tally.unchecked(name, format!("only serving voters tell, so not {left_out}"));
                }
                revisions.push(format!("{name} at revision {revision}"));
            }
            Some(Agreement::Diverged { evidence, suspects }) => {
                let fix = if suspects.len() < view.serving_voters().count() {
                    format!(
                        "restart nothing, and replace the member on {}",
                        list(suspects)
                    )
                } else {
                    "restart nothing; find out which member is wrong, and replace it".to_owned()
                };
                tally.add(Verdict::Block, name, evidence, fix);
            }
            Some(Agreement::Unknown(why)) => tally.unchecked(name, why),
            None => tally.unchecked(name, "they were not compared"),
        }
    }
    tally.result(format!("equal in {}", list(revisions)))
}

pub fn quota(picture: &Picture, members: &[MemberSurvey]) -> CheckResult {
    let (mut tally, mut fullest) = (Tally::new(Check::Quota), 0);
    for member in members {
        if is_v2(picture, member) {
            tally.unchecked(member.task(), EtcdError::NotInV2("quota"));
            continue;
        }
        let Some((size, quota)) = database_size(picture, member).zip(member.quota) else {
            tally.unchecked(member.task(), "its size or its quota cannot be read");
            continue;
        };
        let percent = size.saturating_mul(100) / quota.max(1);
        fullest = fullest.max(percent);
        let verdict = match percent {
            QUOTA_BLOCKS_PERCENT.. => Verdict::Block,
            QUOTA_WARNS_PERCENT.. => Verdict::Warn,
            _ => continue,
        };
        let evidence = format!("the database takes {percent}% of its {}", bytes(quota));
        let fix = "compact and defragment, or raise --quota-backend-bytes";
        tally.add(verdict, member.task(), evidence, fix);
    }
    tally.result(format!("the fullest database takes {fullest}% of it"))
}

pub fn disk_room(picture: &Picture, members: &[MemberSurvey]) -> CheckResult {
    let (mut tally, mut least) = (Tally::new(Check::DiskRoom), u64::MAX);
    for member in members {
        let who = &member.task();
        let Some(storage) = tally.known(who, &member.storage) else {
            continue;
        };
        let size = match is_v2(picture, member) {
            true => storage.raft_snapshot,
            false => database_size(picture, member),
        };
        let Some((free, size)) = storage.free.zip(size) else {
            tally.unchecked(who, "its size or its disk's room cannot be read");
            continue;
        };
        if storage.is_bare() {
            let fix = "correct `data_dir` in the cluster file";
            tally.add(
                Verdict::Unchecked,
                who,
                "its data is not in `data_dir`",
                fix,
            );
            continue;
        }
        least = least.min(free);
        // A member that falls behind while it restarts is sent a whole second database.
        let needed = size.saturating_add(WAL_ROOM);
        let verdict = match free / needed {
            0 => Verdict::Block,
            1 => Verdict::Warn,
            _ => continue,
        };
        let (free, needed) = (bytes(free), bytes(needed));
        let evidence = format!("{free} is free, and a restart may need {needed}");
        tally.add(verdict, who, evidence, "make room on the data's disk");
    }
    tally.result(format!("at least {} is free", bytes(least)))
}

fn database_size(picture: &Picture, member: &MemberSurvey) -> Option<u64> {
    let view = picture.member(&member.etcd, &member.host)?;
    view.status()?.db_size
}

fn is_v2(picture: &Picture, member: &MemberSurvey) -> bool {
    let view = picture.member(&member.etcd, &member.host);
    view.and_then(|view| view.status())
        .is_some_and(|status| status.api == Api::V2)
}

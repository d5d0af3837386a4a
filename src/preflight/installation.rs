//! Can the members be stopped, and be given a release, in the way that they are installed?

use futures_util::future::join_all;

use super::tally::Tally;
use super::{Needs, SURVEY_TIMEOUT};
use crate::model::{Check, CheckResult, Verdict};
use crate::observe::Observer;
use crate::observe::survey::MemberSurvey;
use crate::platform::supervised::Hindrance;

/// Most installations have no obstacle, so there is a result only if one has, or if the runbook asks.
pub async fn manageable(
    needs: &Needs,
    members: &[MemberSurvey],
    observer: &Observer,
) -> Option<CheckResult> {
    let is_required = needs.required.contains(&Check::Installation);
    let each = members.iter().filter_map(|member| {
        let handle = observer.member(&member.etcd, &member.host).ok()?;
        let launch = member.launch.as_ref().ok();
        let owner = handle.distribution(launch);
        let is_touched = is_required || needs.touched.contains(&member.task());
        Some(async move {
            let obstacles = match is_touched && owner.is_none() {
                true => handle.obstacles(launch, SURVEY_TIMEOUT).await,
                false => Ok(Vec::new()),
            };
            (member.task(), owner, obstacles)
        })
    });
    let mut tally = Tally::new(Check::Installation);
    for (who, owner, obstacles) in join_all(each).await {
        let mut installs = needs.installs.iter();
        let gets_release = is_required
            || installs.any(|it| {
                (Some(&it.host), Some(&it.etcd)) == (who.host.as_ref(), who.etcd.as_ref())
            });
        if let Some(owner) = owner {
            tally.add(Verdict::Block, &who, owner.refusal(), owner.advice());
        }
        match obstacles {
            Ok(found) => found
                .into_iter()
                .filter(|it| it.hinders == Hindrance::Stop || gets_release)
                .for_each(|it| tally.add(Verdict::Block, &who, it.evidence, it.fix)),
            Err(why) if gets_release => tally.unchecked(&who, why),
            // A recovery may have come because this host is gone, and `stop` guards the data by itself.
            Err(_) => {}
        }
    }
    let result = tally.result("nothing keeps a member from being stopped or upgraded");
    (is_required || result.verdict != Verdict::Pass).then_some(result)
}

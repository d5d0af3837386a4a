//! `check`: preflight alone. `plan` begins the same way.

use super::args::{CheckArgs, InvocationArgs};
use super::load::{self, BoundRunbook};
use crate::actions::condition::UNREADABLE_ANSWER_TIMEOUT;
use crate::engine::Forecast;
use crate::frontend::exit::{Exit, Failure};
use crate::frontend::output::answer;
use crate::model::{Check, CheckResult, ClusterState, Permission};
use crate::observe::{EarlierObservations, Snapshots};
use crate::preflight::{self, Subject, Waivers};
use crate::report::Checks;

pub struct Preflight {
    pub cluster_state: ClusterState,
    pub forecast: Forecast,
    pub checks: Vec<CheckResult>,
    pub observer: crate::observe::Observer,
}

/// Whether the hosts may download the release, to show that they can.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    Try,
    Leave,
}

/// There is no run to guard `check --stage`, which only fetches files that no member is using.
struct AskedToStage;

impl Permission for AskedToStage {}

impl Preflight {
    /// Takes no lock. Unlike a run, it goes on past a host that cannot be reached.
    pub async fn of(
        bound: &BoundRunbook,
        args: &InvocationArgs,
        staging: Staging,
    ) -> Result<Self, Failure> {
        let (pool, observer) = bound.loaded.links(&bound.masker).await?;
        pool.connect().await;
        let cluster_state = observer
            .complete(observer.look_settled(UNREADABLE_ANSWER_TIMEOUT).await)
            .await;
        let mut forecast = bound.forecast(Some(&cluster_state));
        std::mem::take(&mut forecast.errors).into_result(Some(()))?;
        let needs = &forecast.needs;
        let mut checks = vec![preflight::reachability(observer.hosts(), needs).await];
        let subject = Subject {
            observer: &observer,
            platform: &*bound.loaded.platform,
            snapshots: &Snapshots::new(
                load::snapshot_dir(args.snapshot_dir.as_ref()).unwrap_or_default(),
                ".".into(),
            ),
            memory: EarlierObservations::default(),
            rehearsals: &load::rehearsals(&args.state, &bound.loaded.cluster),
        };
        checks.extend(preflight::cluster_checks(needs, &cluster_state, &subject).await);
        if staging == Staging::Try && needs.installs.iter().any(|install| install.stage.is_some()) {
            checks.retain(|result| result.check != Check::TargetBinary);
            checks.push(
                preflight::stage(
                    &AskedToStage,
                    &needs.installs,
                    |_| true,
                    &observer,
                    &bound.masker,
                )
                .await,
            );
        }
        preflight::judge(
            &mut checks,
            needs,
            Waivers {
                flags: &args.waive,
                earlier: &[],
            },
            &bound.masker,
        );
        Ok(Self {
            cluster_state,
            forecast,
            checks,
            observer,
        })
    }
}

pub async fn check(args: CheckArgs) -> Result<(), Failure> {
    let bound = BoundRunbook::read(&args.run).await?;
    let staging = if args.stage {
        Staging::Try
    } else {
        Staging::Leave
    };
    let checks = Preflight::of(&bound, &args.run.invocation, staging)
        .await?
        .checks;
    let report = Checks {
        runbook: &bound.runbook.name,
        cluster: &bound.loaded.cluster.name,
        blocked: preflight::refusal(&checks).is_some(),
        checks: &checks,
    };
    answer(&args.format, &report, || report.to_string())?;
    match report.blocked {
        true => Err(Failure::Silent(Exit::Refused)),
        false => Ok(()),
    }
}

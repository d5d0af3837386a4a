//! `check`: preflight alone. `plan` begins the same way.

use super::args::CheckArgs;
use super::exit::{Exit, Failure};
use super::load::Procedure;
use super::output::answer;
use crate::actions::condition::PATIENCE;
use crate::engine::Forecast;
use crate::model::{Check, CheckResult, Picture};
use crate::preflight;
use crate::report::Checks;

pub struct Preflight {
    pub picture: Picture,
    pub forecast: Forecast,
    pub checks: Vec<CheckResult>,
}

/// Whether the hosts may download the release, to show that they can.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    Try,
    Leave,
}

impl Preflight {
    /// Takes no lock. Unlike a run, it goes on past a host that cannot be reached.
    pub async fn of(
        procedure: &Procedure,
        waived: &[Check],
        staging: Staging,
    ) -> Result<Self, Failure> {
        let (fleet, observer) = procedure.site.links(&procedure.masker)?;
        let unreachable = fleet.connect().await;
        let picture = observer
            .complete(observer.look_settled(PATIENCE).await)
            .await;
        let mut forecast = procedure.forecast(Some(&picture));
        std::mem::take(&mut forecast.errors).into_result(Some(()))?;
        let needs = &forecast.needs;
        let mut checks = vec![preflight::reachability(&unreachable, &needs.hosts)];
        checks.extend(preflight::cluster_checks(needs, &picture, &fleet, &observer).await);
        if staging == Staging::Try && !needs.installs.is_empty() {
            checks.retain(|result| result.check != Check::TargetBinary);
            checks.push(
                preflight::stage(
                    &needs.installs,
                    |_| true,
                    (&fleet, &*procedure.site.platform),
                    &procedure.masker,
                )
                .await,
            );
        }
        preflight::judge(
            &mut checks,
            &needs.indispensable(),
            waived,
            &procedure.masker,
        );
        Ok(Self {
            picture,
            forecast,
            checks,
        })
    }
}

pub async fn check(args: CheckArgs) -> Result<(), Failure> {
    let procedure = Procedure::read(&args.run).await?;
    let staging = if args.stage {
        Staging::Try
    } else {
        Staging::Leave
    };
    let checks = Preflight::of(&procedure, &args.run.sitting.waive, staging)
        .await?
        .checks;
    let report = Checks {
        runbook: &procedure.runbook.name,
        cluster: &procedure.site.cluster.name,
        blocked: preflight::refusal(&checks).is_some(),
        checks: &checks,
    };
    answer(&args.format, &report, || report.to_string())?;
    match report.blocked {
        true => Err(Failure::Silent(Exit::Refused)),
        false => Ok(()),
    }
}

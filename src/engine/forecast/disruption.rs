//! The turns of a roll, and what the guard would say to each disruptive step.

use super::{Planned, Prospect, Walker};
use crate::actions::{At, Question, goal_minor};
use crate::model::text::joined;
use crate::model::{HostName, Minor, Picture, Reading};
use crate::runbook::{Rolling, Step};
use crate::safety::quorum::{self, Ruling};
use crate::safety::{no_return, order};

impl Walker<'_> {
    pub(super) fn roll(&mut self, at: &At<'_>, rolling: &Rolling) {
        let world = self.world;
        let batch = self
            .settle(world.count(&at.scope, rolling.batch.as_ref()))
            .flatten()
            .unwrap_or(1);
        let mut remaining = at.scope.hosts.clone();
        let skips = rolling
            .skip_when
            .as_ref()
            .map(|skip_when| self.answers(at, &remaining, skip_when));
        let skip = |host: &HostName| {
            skips.as_ref().map_or(Some(false), |skips| {
                skips[at.scope.hosts.iter().position(|h| h == host)?]
            })
        };
        let condition = rolling
            .skip_when
            .as_ref()
            .map(|skip_when| format!("unless {skip_when}"));
        while !remaining.is_empty() {
            let hosts = match world.picture {
                Some(picture) => order::next_turn(
                    picture,
                    &remaining,
                    batch as usize,
                    self.platform.goes_last(),
                ),
                None => remaining[..1].to_vec(),
            };
            remaining.retain(|host| !hosts.contains(host));
            let step = at.path.indexed(joined(&hosts, ","));
            let mut planned = Planned {
                step: step.clone(),
                action: "turn".to_owned(),
                hosts: hosts.clone(),
                ..Planned::default()
            };
            let working: Vec<_> = hosts
                .iter()
                .filter(|host| skip(host) != Some(true))
                .cloned()
                .collect();
            if working.is_empty() {
                let condition = condition
                    .as_ref()
                    .map(|condition| format!("it runs {condition}"));
                self.forecast.steps.push(Planned {
                    prospect: Prospect::Skipped,
                    condition,
                    ..planned
                });
                continue;
            }
            if hosts.iter().any(|host| skip(host).is_none()) {
                (planned.prospect, planned.condition) = (Prospect::Depends, condition.clone());
            }
            let turn = At {
                scope: at.scope.admitting(&step, &working),
                ..at.clone()
            };
            for template in [&rolling.gate.soak, &rolling.gate.timeout] {
                self.settle(world.duration(&turn.scope, template.as_ref()));
            }
            self.guard(&turn, &working, Some(&rolling.steps), &mut planned);
            self.forecast.steps.push(planned);
            self.block(&rolling.steps, &step, &turn.scope);
        }
    }

    /// What the guard would say. `restart` holds the steps that bring the members back.
    pub(super) fn guard(
        &mut self,
        at: &At<'_>,
        hosts: &[HostName],
        restart: Option<&[Step]>,
        planned: &mut Planned,
    ) {
        planned.guarded = true;
        let Some(picture) = &mut self.projected else {
            return;
        };
        let ruling = picture
            .etcd
            .values()
            .map(|view| quorum::stopping(view, hosts))
            .max();
        match ruling.filter(|_| at.scope.outage.is_none()) {
            Some(Ruling::SoleVoter) => {
                let question = Question::sole_voter();
                planned.outage = Some(question.what.clone());
                // If nothing changes before it, the guard's own question is early enough.
                if self.disturbed || !self.is_doubtful {
                    self.forecast.outages.push(question);
                }
            }
            Some(Ruling::LosesQuorum(why)) => planned.refusal = Some(why),
            _ => {}
        }
        let Some(goal) = restart.and_then(|steps| goal_minor(&self.world, &at.scope, steps)) else {
            return;
        };
        if picture
            .etcd
            .values()
            .any(|view| no_return::is_next(view, hosts, goal))
        {
            planned.point_of_no_return = Some(format!(
                "after this, the cluster version rises to {goal} for good"
            ));
        }
        project(picture, hosts, goal);
    }
}

/// The picture once the members on `hosts` run `goal`.
fn project(picture: &mut Picture, hosts: &[HostName], goal: Minor) {
    let members = picture.etcd.values_mut().flat_map(|view| &mut view.members);
    for member in members.filter(|member| hosts.contains(&member.host)) {
        if let Reading::Answered(status) = &mut member.reading {
            status.version = status.version.clone().max(goal.into());
        }
    }
}

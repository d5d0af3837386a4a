//! A finished run, and a place in it. The scene at any place is the live screen's own fold.

use std::collections::HashMap;

use indexmap::IndexSet;
use jiff::Timestamp;

use super::Scene;
use crate::engine::Planned;
use crate::journal::{ConsentKind, Event, Record};
use crate::model::{EtcdName, HostName, Sample, Stream, Version};

/// One record, with what goes into the log for it.
pub struct Moment {
    pub record: Record,
    pub words: String,
    /// The end of the output of the command that it finishes.
    pub output: Vec<(Stream, String)>,
}

pub struct Replay {
    cluster: String,
    pub is_managed: bool,
    moments: Vec<Moment>,
    samples: Vec<Sample>,
    /// How many moments have been played.
    place: usize,
}

impl Replay {
    pub fn new(cluster: &str, moments: Vec<Moment>, samples: Vec<Sample>) -> Self {
        Self {
            cluster: cluster.to_owned(),
            is_managed: false,
            moments,
            samples,
            place: 1,
        }
    }

    /// Plays all of it into the scene of an invocation that goes on from here.
    pub fn catch_up(&self, scene: &mut Scene) {
        self.play(scene, 0, self.moments.len());
        scene.resume();
    }

    pub(super) fn scene(&self) -> Scene {
        let members = self.members();
        let mut scene = Scene::new(&self.cluster, members.iter().copied());
        scene.members.recorded = true;
        scene.is_managed = self.is_managed;
        // A headless run has none to show.
        scene.members.has_setups = self.samples.iter().any(|sample| sample.kops.is_some());
        self.play(&mut scene, 0, 1);
        scene.plan(&self.steps(), self.target());
        self.play(&mut scene, 1, self.place);
        scene
    }

    /// The place, and how many there are.
    pub(super) fn place(&self) -> (usize, usize) {
        (self.place, self.moments.len())
    }

    pub(super) fn moment(&self) -> Option<&Moment> {
        self.moments.get(self.place - 1)
    }

    pub(super) fn now(&self) -> Timestamp {
        self.moment().map(|m| m.record.at).unwrap_or_default()
    }

    pub(super) fn end(&self) -> Timestamp {
        self.moments.last().map(|m| m.record.at).unwrap_or_default()
    }

    pub(super) fn seek(&mut self, place: usize, scene: &mut Scene) {
        let place = place.min(self.moments.len()).max(1);
        let from = std::mem::replace(&mut self.place, place);
        match from <= place {
            true => self.play(scene, from, place),
            false => *scene = self.scene(),
        }
    }

    /// The places at which a step begins or fails.
    pub(super) fn landmarks(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.moments
            .iter()
            .enumerate()
            .filter_map(|(index, moment)| {
                let event = &moment.record.event;
                matches!(
                    event,
                    Event::StepStarted { .. }
                        | Event::StepFailed { .. }
                        | Event::RecoveriesOffered { .. }
                )
                .then_some(index + 1)
            })
    }

    fn play(&self, scene: &mut Scene, from: usize, to: usize) {
        let taken_by = |moment: &Moment| self.samples.partition_point(|s| s.at <= moment.record.at);
        let mut previous = from.checked_sub(1).and_then(|last| self.moments.get(last));
        for moment in self.moments.get(from..to).unwrap_or_default() {
            let Record { at, event, .. } = &moment.record;
            if previous.is_some_and(|last| matches!(last.record.event, Event::RunStopped { .. })) {
                scene.resume();
            }
            let between = previous.map_or(0, taken_by)..taken_by(moment);
            for sample in self.samples.get(between).unwrap_or_default() {
                scene.sample(sample);
            }
            if let Event::TaskFinished { step, task, .. } = event {
                for (stream, line) in &moment.output {
                    scene.logs.output(*at, (step, task), *stream, line);
                }
            }
            scene.record(&moment.record, &moment.words);
            previous = Some(moment);
        }
    }

    fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.moments.iter().map(|moment| &moment.record.event)
    }

    fn members(&self) -> IndexSet<(&EtcdName, &HostName)> {
        let mut members = IndexSet::new();
        for event in self.events() {
            if let Event::Observed { etcd } = event {
                for (name, cluster) in etcd {
                    members.extend(cluster.members.iter().map(|member| (name, &member.host)));
                }
            }
        }
        members
    }

    fn target(&self) -> Option<&Version> {
        self.events().rev().find_map(|event| match event {
            Event::TaskFinished { result, .. } => result.installed.as_ref(),
            _ => None,
        })
    }

    /// In hindsight, the plan is what happened.
    fn steps(&self) -> Vec<Planned> {
        let (mut steps, mut index) = (Vec::<Planned>::new(), HashMap::new());
        let mut open = None;
        for event in self.events() {
            match event {
                Event::StepStarted { step, entry }
                | Event::StepSkipped { step, entry, .. }
                | Event::RecoveryStarted { step, entry, .. } => {
                    let at = *index.entry(step.clone()).or_insert(steps.len());
                    steps.extend((at == steps.len()).then(|| Planned {
                        step: step.clone(),
                        title: entry.title.clone(),
                        ..Planned::default()
                    }));
                    open = Some(super::scene::no_return_place(step));
                }
                Event::Accepted(consent) if consent.kind == ConsentKind::PointOfNoReturn => {
                    if let Some(&at) = open.as_ref().and_then(|step| index.get(step)) {
                        steps[at].point_of_no_return = Some(consent.what.clone());
                    }
                }
                Event::CheckpointReached { step, checkpoint } => {
                    if let Some(&at) = index.get(step) {
                        steps[at].action = format!("checkpoint: {}", checkpoint.name);
                    }
                }
                _ => {}
            }
        }
        steps
    }
}

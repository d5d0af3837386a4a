//! The `kubeadm` step as a runbook writes it.

use crate::runbook::Parser;
use indexmap::IndexMap;
use strum::IntoEnumIterator;

use super::{KubeadmPlugin, NAME, NodeOp};
use crate::model::{Effect, Version};
use crate::runbook::{Place, PlatformStep, StepSyntax, StepTraits, no_arguments};
use crate::syntax::{Node, Template};

impl Parser<'_, '_> {
    fn kubeadm(&mut self, node: &Node, with: Option<&Node>, place: &Place) -> Option<KubeadmStep> {
        let op = self.reader.variant::<NodeOp>(node, "kubeadm operation")?;
        let none = no_arguments(node);
        let with = self.reader.fields(with.unwrap_or(&none), op.arguments())?;
        let argument = |name: &&'static str| {
            let given = match *name {
                _ if *name == "flags" || NodeOp::OPTIONS.contains(name) => with.get(name),
                _ => self.argument(node, &with, name),
            };
            let template = self.text(given?, &place.with_host())?;
            match *name {
                "version" => self.literal_parses(template, str::parse::<Version>),
                _ => Some(template),
            }
            .map(|template| (*name, template))
        };
        let arguments = op.arguments().iter().filter_map(argument).collect();
        Some(KubeadmStep { op, arguments })
    }
}

#[derive(Debug)]
pub struct KubeadmStep {
    pub op: NodeOp,
    pub arguments: IndexMap<&'static str, Template>,
}

impl StepSyntax for KubeadmPlugin {
    fn key(&self) -> &'static str {
        NAME
    }

    fn operations(&self) -> Vec<(&'static str, Vec<&'static str>)> {
        NodeOp::iter()
            .map(|op| (op.into(), op.arguments().to_vec()))
            .collect()
    }

    fn modifiers(&self) -> &'static [&'static str] {
        &["timeout", "retry", "with", "run_on", "env"]
    }

    fn parse(
        &self,
        parser: &mut Parser<'_, '_>,
        node: &Node,
        with: Option<&Node>,
        place: &Place,
    ) -> Option<Box<dyn PlatformStep>> {
        Some(Box::new(parser.kubeadm(node, with, place)?))
    }
}

impl PlatformStep for KubeadmStep {
    fn key(&self) -> &'static str {
        NAME
    }

    fn operation(&self) -> &'static str {
        self.op.into()
    }

    fn effect(&self) -> Effect {
        effect_of(self.op)
    }

    fn traits(&self) -> StepTraits {
        StepTraits {
            is_per_host: true,
            changes_node: true,
            is_covered_by_turn: self.op == NodeOp::Kubelet,
            upgrades_kubernetes: self.op == NodeOp::Upgrade,
            ..StepTraits::default()
        }
    }
}

fn effect_of(op: NodeOp) -> Effect {
    match op {
        NodeOp::Inspect | NodeOp::Stage | NodeOp::TryUpgrade | NodeOp::TryDrain => Effect::Prepares,
        NodeOp::PinEtcd | NodeOp::Upgrade | NodeOp::Drain | NodeOp::Uncordon => Effect::Command,
        // A new kubelet may restart the static pods.
        NodeOp::Kubelet => Effect::Restarts,
    }
}

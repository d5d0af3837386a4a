//! Reads the `kubeadm` action.

use super::Parser;
use super::etcd::no_arguments;
use super::variables::Place;
use crate::model::{NodeOp, Version};
use crate::runbook::KubeadmStep;
use crate::syntax::Node;

impl Parser<'_, '_> {
    pub fn kubeadm(
        &mut self,
        node: &Node,
        with: Option<&Node>,
        place: &Place,
    ) -> Option<KubeadmStep> {
        let op = self
            .reader
            .choice(node, "kubeadm operation", &NodeOp::ALL)?;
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

//! `include`: another runbook's steps, read as if they were written in its place.

use super::Parser;
use super::variables::Place;
use crate::runbook::Step;
use crate::syntax::{Content, Node};

/// Leaving any of these behind would make the steps less safe than they are in their own file.
const NOT_CARRIED_OVER: [&str; 3] = ["requires", "mends", "recoveries"];

pub fn is_include(node: &Node) -> bool {
    matches!(&node.content, Content::Map(keys) if keys.contains_key("include"))
}

impl Parser<'_, '_> {
    pub(super) fn included(&mut self, node: &Node, place: &Place) -> Option<Vec<Step>> {
        let named = self.reader.fields(node, &["include"])?.get("include")?;
        let reference = self.reader.text(named)?;
        let found = self.family.resolver.resolve(reference, &named.span.source);
        let found = found.map_err(|error| error.or_at(&named.span));
        let source = self.reader.errors.absorb(found)?;
        self.refuse_circle(named, &source)?;
        let root = self.reader.document(&source)?;
        self.reader.schema(&root)?;
        let fields = self.reader.fields(&root, super::KEYS)?;
        let target = (!self.has_target).then_some("target");
        let mut lost = NOT_CARRIED_OVER.into_iter().chain(target);
        if let Some(key) = lost.find(|key| fields.get(key).is_some()) {
            let message = format!("`{reference}` has `{key}`, and `include` takes only its steps");
            self.reader.error(&named.span, message, "`use` it instead");
            return None;
        }
        let steps = self.reader.required(&fields, "steps")?;
        self.family.chain.push(source);
        let outer_vars = self.reader.vars.clone();
        self.vars(fields.get("vars"));
        let steps = self.steps(steps, place);
        self.reader.vars = outer_vars;
        self.family.chain.pop();
        steps
    }
}

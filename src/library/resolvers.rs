//! Finds what a runbook uses: anew for a new run, and in the journal for a resumed one.

use std::sync::Arc;

use super::{Kind, Libraries};
use crate::journal::UsedRunbook;
use crate::runbook::Resolver;
use crate::syntax::{Diagnostic, Source};

/// Keeps what it finds for the journal.
pub struct Files<'a> {
    libraries: &'a Libraries,
    pub used: Vec<UsedRunbook>,
}

impl<'a> Files<'a> {
    pub fn new(libraries: &'a Libraries) -> Self {
        Self {
            libraries,
            used: Vec::new(),
        }
    }

    fn find(
        &mut self,
        kind: Kind,
        reference: &str,
        from: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        if let Ok(source) = Journaled(&self.used).find(kind, reference, from) {
            return Ok(Some(source));
        }
        let found = self.libraries.look_up(kind, reference, Some(from))?;
        self.used.extend(found.clone().map(|source| UsedRunbook {
            by: from.name.clone(),
            reference: reference.to_owned(),
            is_recovery: kind == Kind::Recovery,
            source,
        }));
        Ok(found)
    }
}

impl Resolver for Files<'_> {
    fn resolve(&mut self, reference: &str, from: &Source) -> Result<Arc<Source>, Diagnostic> {
        let found = self.find(Kind::Runbook, reference, from)?;
        found.ok_or_else(|| self.libraries.unknown(reference))
    }

    fn resolve_recovery(
        &mut self,
        reference: &str,
        from: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        self.find(Kind::Recovery, reference, from)
    }

    fn recovery_names(&self) -> Vec<String> {
        self.libraries.names(Kind::Recovery)
    }
}

/// Gives a resumed run the very runbooks that it began with.
pub struct Journaled<'a>(pub &'a [UsedRunbook]);

impl Journaled<'_> {
    fn find(&self, kind: Kind, reference: &str, from: &Source) -> Result<Arc<Source>, Diagnostic> {
        let found = self.0.iter().find(|used| {
            used.by == from.name
                && used.reference == reference
                && used.is_recovery == (kind == Kind::Recovery)
        });
        let missing = || Diagnostic::new(format!("the journal holds no runbook `{reference}`"));
        found.map(|used| used.source.clone()).ok_or_else(missing)
    }
}

impl Resolver for Journaled<'_> {
    fn resolve(&mut self, reference: &str, from: &Source) -> Result<Arc<Source>, Diagnostic> {
        self.find(Kind::Runbook, reference, from)
    }

    fn resolve_recovery(
        &mut self,
        reference: &str,
        from: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        self.find(Kind::Recovery, reference, from).map(Some)
    }

    fn recovery_names(&self) -> Vec<String> {
        Vec::new()
    }
}

//! Finds runbooks: bundled ones by name, and others by path.

mod hazards;

use std::path::Path;
use std::sync::Arc;

use crate::journal::UsedRunbook;
use crate::model::text::suggestion;
use crate::runbook::Resolver;
use crate::syntax::{Diagnostic, Source};

pub use hazards::{catalogue, lint_hazards};

/// The runbook behind the command of the same name.
pub const RECOVER: &str = "recover";

/// Each name with the text of its file in `runbooks/`.
macro_rules! bundle {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../runbooks/", $folder, $name, ".yaml")))),+]
    };
}

const BUNDLED: &[(&str, &str)] = bundle!("":
    "etcd-3.4-to-3.5",
    "etcd-upgrade",
    "etcd-hop",
    "etcd-backup",
    "etcd-restore",
    "etcd-defrag",
    "etcd-replace-member",
    "etcd-renew-certificates",
    "rolling-reboot",
    "kops-legacy-to-manager",
    "kops-etcd-version",
    "kops-1.11-to-1.12",
    "kops-1.21-to-1.22",
    "kops-upgrade",
    "kops-after-restore",
    "kubeadm-1.21-to-1.22",
    "kubeadm-upgrade",
    "recover",
);

const RECOVERIES: &[(&str, &str)] = bundle!("recoveries/":
    "start-member",
    "new-binary",
    "previous-binary",
    "replace-member",
    "clear-nospace",
    "restore-cluster",
    "clean-master-leases",
    "replace-master",
    "replace-masters",
    "restart-managers",
    "renew-certificates",
    "fix-state-version",
    "original-under-manager",
    "original-under-legacy",
    "keep-legacy-data",
    "withdraw-restore",
    "requeue-restore",
    "restore-backup",
);

pub fn bundled_recoveries() -> impl Iterator<Item = Arc<Source>> {
    RECOVERIES
        .iter()
        .map(|(name, text)| Source::new(*name, text))
}

pub fn bundled() -> impl Iterator<Item = Arc<Source>> {
    BUNDLED.iter().map(|(name, text)| Source::new(*name, text))
}

/// A bundled name always means the bundled runbook, whatever files lie in `directory`.
pub fn find(reference: &str, directory: &Path) -> Result<Arc<Source>, Diagnostic> {
    if let Some(source) = bundled().find(|source| source.name == reference) {
        return Ok(source);
    }
    let path = directory.join(reference);
    if path.exists() || is_path(reference) {
        return Source::read(&path);
    }
    Err(
        Diagnostic::new(format!("there is no runbook named `{reference}`")).help(format!(
            "give a file's path, or a bundled name: {}",
            suggestion(reference, BUNDLED.iter().map(|(name, _)| name))
        )),
    )
}

fn is_path(reference: &str) -> bool {
    reference.contains('/') || reference.ends_with(".yaml") || reference.ends_with(".yml")
}

/// Looks for used runbooks beside their users, and keeps what it finds for the journal.
#[derive(Default)]
pub struct Files {
    pub used: Vec<UsedRunbook>,
}

impl Resolver for Files {
    fn resolve(&mut self, reference: &str, from: &Source) -> Result<Arc<Source>, Diagnostic> {
        if let Ok(source) = Journaled(&self.used).resolve(reference, from) {
            return Ok(source);
        }
        let source = find(
            reference,
            Path::new(&from.name).parent().unwrap_or(Path::new("")),
        )?;
        Ok(self.keep(reference, from, source))
    }

    fn resolve_recovery(
        &mut self,
        reference: &str,
        from: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        if is_path(reference) {
            return self.resolve(reference, from).map(Some);
        }
        let found = bundled_recoveries().find(|source| source.name == reference);
        Ok(found.map(|source| self.keep(reference, from, source)))
    }

    fn recovery_names(&self) -> Vec<String> {
        RECOVERIES
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .collect()
    }
}

impl Files {
    fn keep(&mut self, reference: &str, from: &Source, source: Arc<Source>) -> Arc<Source> {
        if Journaled(&self.used).resolve(reference, from).is_err() {
            let (by, reference) = (from.name.clone(), reference.to_owned());
            self.used.push(UsedRunbook {
                by,
                reference,
                source: source.clone(),
            });
        }
        source
    }
}

/// Gives a resumed run the very runbooks that it began with.
pub struct Journaled<'a>(pub &'a [UsedRunbook]);

impl Resolver for Journaled<'_> {
    fn resolve(&mut self, reference: &str, from: &Source) -> Result<Arc<Source>, Diagnostic> {
        let found = self
            .0
            .iter()
            .find(|used| used.by == from.name && used.reference == reference);
        let missing = || Diagnostic::new(format!("the journal holds no runbook `{reference}`"));
        found.map(|used| used.source.clone()).ok_or_else(missing)
    }

    fn resolve_recovery(
        &mut self,
        reference: &str,
        from: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        self.resolve(reference, from).map(Some)
    }

    fn recovery_names(&self) -> Vec<String> {
        Vec::new()
    }
}

//! What users write, and logs.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use strum::IntoEnumIterator;

use crate::cluster::Cluster;
use crate::diagnosis::{self, Catalogue, Origin, ScannedLog};
use crate::library::{self, Kind, Lock};
use crate::model::text::{one_line, printable, suggestion};
use crate::model::{LogEntry, Masker, StepPath, Version, time};
use crate::report::{self, Redactor};
use crate::runbook::{InputKind, Recovery, Resolver, Runbook, read_values};
use crate::scenario::Scenarios;
use crate::syntax::{Diagnostic, Diagnostics, Fact, Facts, Source, Span, Template};
use crate::tui::{Depth, Theme};

fn source(bytes: &[u8]) -> Arc<Source> {
    Source::new("file.yaml", &String::from_utf8_lossy(bytes))
}

/// A refusal must have words, and those must be safe to print.
fn accepted<T>(result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
    let explain = |errors: Diagnostics| {
        let words = errors.render(false);
        assert!(words.contains("error"), "it is refused without a word");
        assert!(!words.contains('\x1b'), "{words:?}");
    };
    result.map_err(Into::into).map_err(explain).ok()
}

/// No input leads to a file of this machine.
struct BundledOnly;

impl Resolver for BundledOnly {
    fn resolve(&mut self, name: &str, _: &Source) -> Result<Arc<Source>, Diagnostic> {
        Kind::Runbook
            .bundled_as(name)
            .ok_or(Diagnostic::new("there is none"))
    }

    fn resolve_recovery(
        &mut self,
        name: &str,
        _: &Source,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        Ok(Kind::Recovery.bundled_as(name))
    }

    fn recovery_names(&self) -> Vec<String> {
        Vec::new()
    }
}

pub fn runbook(bytes: &[u8]) {
    if let Some(runbook) = accepted(Runbook::parse(&source(bytes), &mut BundledOnly)) {
        runbook.unsafe_habits().render_as_warnings();
        report::review(&runbook);
    }
}

pub fn recovery(bytes: &[u8]) {
    accepted(Recovery::parse(&source(bytes), &mut BundledOnly));
}

pub fn cluster(bytes: &[u8]) {
    accepted(Cluster::parse(&source(bytes), Path::new("/nowhere")));
    accepted(read_values(&source(bytes)));
}

pub fn scenarios(bytes: &[u8]) {
    accepted(Scenarios::parse(&source(bytes)));
}

pub fn hazards(bytes: &[u8]) {
    accepted(Catalogue::read(&[source(bytes)]));
}

pub fn theme(bytes: &[u8]) {
    accepted(Theme::parse(&source(bytes), Depth::True));
}

pub fn lock(bytes: &[u8]) {
    accepted(Lock::parse(&source(bytes)));
}

pub fn template(bytes: &[u8]) {
    let source = source(bytes);
    let span = Span::new(&source, 0..source.text.len());
    let facts = Facts::default()
        .with("text", Fact::data("a 'b' $c"))
        .with("version", Fact::data("3.5.16"))
        .with("list", Fact::data([1, 2]));
    for compile in [Template::text, Template::expression] {
        if let Some(template) = accepted(compile(&source.text, &span)) {
            let _ = template.value(&facts);
            let _ = template.render_script(&facts, &Masker::default());
        }
    }
}

pub fn words(bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    if let Ok(version) = text.parse::<Version>() {
        assert_eq!(version.to_string().parse::<Version>().ok(), Some(version));
    }
    let _ = time::parse_duration(text).map(time::brief);
    for kind in InputKind::iter() {
        let _ = kind.parse(text);
    }
    let path = StepPath::default().child(text);
    path.ancestors()
        .take(100)
        .for_each(|it| drop((it.own_name(), it.in_runbook())));
    assert!(!one_line(text).contains(|c: char| c.is_control() && c != '\t'));
    assert!(!printable(text).contains('\x1b'));
    suggestion(text, ["timeout", "é"]);
    crate::kops::manager::Image::new(text).ships(text);
    Redactor::hiding(vec!["prod"]).text(text);
}

pub fn log(bytes: &[u8]) {
    static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| library::catalogue(&[]).ok().unwrap());
    for line in String::from_utf8_lossy(bytes).lines() {
        LogEntry::parse(line, jiff::tz::Offset::UTC);
    }
    let origin = Origin {
        name: "log".to_owned(),
        host: None,
        etcd: None,
    };
    if let Ok(log) = ScannedLog::read(&CATALOGUE, origin, bytes) {
        diagnosis::diagnose(&CATALOGUE, &[log], &[]);
    }
}

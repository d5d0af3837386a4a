//! Errors in what the user wrote, underlined in place.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::Span;
use crate::model::text::one_line;

/// More than anyone reads; the rest usually follow from the first ones.
const MOST_SHOWN: usize = 50;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    message: String,
    span: Option<Span>,
    help: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

#[derive(Serialize)]
struct DiagnosticDocument<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    message: &'a str,
    help: Option<&'a str>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: None,
            help: None,
        }
    }

    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        Self {
            span: Some(span.clone()),
            ..Self::new(message)
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Gives it a place, unless it has one.
    pub fn or_at(self, span: &Span) -> Self {
        Self {
            span: self.span.or_else(|| Some(span.clone())),
            ..self
        }
    }

    /// For a file that may hold secrets: what is shown of its lines has stars in place of values.
    pub fn concealed(self) -> Self {
        Self {
            span: self
                .span
                .map(|span| Span::new(&span.source.concealed(), span.bytes)),
            ..self
        }
    }

    fn place(&self) -> Option<(&str, usize)> {
        self.span
            .as_ref()
            .map(|span| (span.source.name.as_str(), span.bytes.start))
    }

    fn render(&self, level: Level<'_>, renderer: &Renderer) -> String {
        let mut group = Group::with_title(level.primary_title(one_line(&self.message)));
        if let Some(span) = &self.span {
            let underline = AnnotationKind::Primary.span(span.bytes.clone());
            let snippet = Snippet::source(&span.source.text).path(one_line(&span.source.name));
            group = group.element(snippet.annotation(underline));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(one_line(help)));
        }
        renderer.render(&[group])
    }
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        // An anchor that is used twice, or a template shared by all hosts, has its error once.
        let same = |known: &Diagnostic| {
            known.message == diagnostic.message && known.place() == diagnostic.place()
        };
        if !self.is_full() && !self.0.iter().any(same) {
            self.0.push(diagnostic);
        }
    }

    /// Keeps the errors of `result`, so that checking can go on with the next thing.
    pub fn absorb<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result
            .map_err(|errors| errors.into().0.into_iter().for_each(|e| self.push(e)))
            .ok()
    }

    pub fn concealed(self) -> Self {
        Self(self.0.into_iter().map(Diagnostic::concealed).collect())
    }

    pub fn first_message(&self) -> Option<String> {
        self.0.first().map(|first| first.message.clone())
    }

    /// `value`, provided that it is there and nothing was reported.
    pub fn into_result<T>(mut self, value: Option<T>) -> Result<T, Self> {
        self.0
            .sort_by(|left, right| left.place().cmp(&right.place()));
        value.filter(|_| self.0.is_empty()).ok_or(self)
    }

    /// From here on errors are dropped, so the work of describing them can be spared.
    pub fn is_full(&self) -> bool {
        self.0.len() > MOST_SHOWN
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn render(&self, colour: bool) -> String {
        self.render_as(&Level::ERROR, colour)
    }

    pub fn render_as_warnings(&self) -> String {
        self.render_as(&Level::WARNING, true)
    }

    fn render_as(&self, level: &Level<'_>, colour: bool) -> String {
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let mut parts: Vec<_> = self
            .0
            .iter()
            .take(MOST_SHOWN)
            .map(|d| d.render(level.clone(), &renderer))
            .collect();
        if self.0.len() > MOST_SHOWN {
            parts.push(format!("only the first {MOST_SHOWN} errors are shown"));
        }
        parts.join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Serialize for Diagnostics {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|diagnostic| {
            let (line, column) = diagnostic.span.as_ref().map(Span::line_and_column).unzip();
            DiagnosticDocument {
                file: diagnostic.place().map(|(file, _)| file),
                line,
                column,
                message: &diagnostic.message,
                help: diagnostic.help.as_deref(),
            }
        }))
    }
}

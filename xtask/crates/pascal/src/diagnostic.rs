//! Errors in a user's program, and how they are printed.

pub(crate) use retro_diagnostic::wording::count;
use retro_diagnostic::{did_you_mean, nearest_within};

use crate::{AssetId, Code, Source, Span};

/// One run reports at most this many errors.
pub(crate) const MAX_DIAGNOSTICS: usize = 100;

/// One error: what is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The kind of error.
    pub code: Code,
    /// Where it is. An error that belongs to no text, as in an asset, has the default span.
    pub span: Span,
    /// The asset whose file is at fault, if one is.
    pub asset: Option<AssetId>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
}

impl Diagnostic {
    /// Both texts start in lower case and have no full stop.
    pub fn new(code: Code, span: Span, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Diagnostic { code, span, asset: None, message: message.into(), fix: fix.into() }
    }

    /// An error that has no place in the source.
    pub(crate) fn unplaced(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Diagnostic::new(code, Span::default(), message, fix)
    }

    /// The same error, as the fault of an asset's file.
    pub(crate) fn of_asset(self, asset: AssetId) -> Self {
        Diagnostic { asset: Some(asset), ..self }
    }

    /// The error with its line of `source`, so that it can be shown without the file.
    pub fn placed(&self, source: &Source) -> retro_diagnostic::Diagnostic {
        let placed = match self.code.is_warning() {
            true => retro_diagnostic::Diagnostic::warning(&self.message),
            false => retro_diagnostic::Diagnostic::error(&self.message),
        };
        placed.with_code(self.code.to_string()).at(source.place(self.span)).with_help(&self.fix)
    }

    /// The line `CODE path:line:column`, then the message, the source line, a caret and the fix.
    /// There is no final line end.
    pub fn render(&self, source: &Source) -> String {
        let mut placed = self.placed(source);
        // A place leaves out a very long line, which this form always quotes.
        if let Some(place) = &mut placed.place {
            source.line_text(source.line(self.span)).clone_into(&mut place.source_line);
        }
        placed.render_under_heading()
    }

    /// Renders each diagnostic, with a blank line between them.
    pub fn render_all(diagnostics: &[Diagnostic], source: &Source) -> String {
        diagnostics.iter().map(|each| each.render(source)).collect::<Vec<_>>().join("\n\n")
    }
}

/// The errors found so far in one phase.
#[derive(Default)]
pub(crate) struct Errors(Vec<Diagnostic>);

impl Errors {
    /// Records an error. Gives `None`, so that a failing function can end with this call.
    pub fn report<T>(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Option<T> {
        self.add(code, span, message, fix);
        None
    }

    pub fn add(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        if !self.is_full() {
            self.0.push(Diagnostic::new(code, span, message, fix));
        }
    }

    pub fn has_one_at(&self, span: Span) -> bool {
        self.0.iter().any(|each| each.span == span)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes back all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    pub fn append(&mut self, other: Errors) {
        self.0.extend(other.0);
    }

    /// The fix for an unknown name: the nearest of `candidates`, or else `otherwise`.
    pub fn did_you_mean<S: AsRef<str>>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
        otherwise: &str,
    ) -> String {
        self.nearest(name, candidates).map_or_else(|| otherwise.to_owned(), did_you_mean)
    }

    /// The candidate that `name` is most likely a misspelling of.
    pub fn nearest<S: AsRef<str>>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Option<S> {
        // The search is slow, so it is kept to errors that will be shown and to typeable names.
        if self.is_full() || name.len() > 64 {
            return None;
        }
        // A tie goes to the first in the alphabet, whatever order the names came in.
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
        nearest_within((name.len() + 1) / 3, name, candidates)
    }

    pub fn into_text_order(mut self) -> Vec<Diagnostic> {
        self.0.sort_by_key(|each| each.span.start);
        self.0
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_DIAGNOSTICS
    }
}

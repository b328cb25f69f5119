//! Errors in a user's program, and how they are printed.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::{Source, Span};

/// One error: what is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The kind of error.
    pub code: Code,
    /// Where it is. An error that belongs to no text, as in an asset, has the default span.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
}

/// An error's number, as listed in `docs/pascal-errors.md`: `Code(3004)` prints as `E3004`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code(pub u16);

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "E{}", self.0)
    }
}

impl Diagnostic {
    /// Both texts start in lower case and have no full stop.
    pub fn new(code: u16, span: Span, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Diagnostic { code: Code(code), span, message: message.into(), fix: fix.into() }
    }

    /// The line `CODE path:line:column`, then the message, the source line, a caret and the fix.
    /// There is no final line end.
    pub fn render(&self, source: &Source) -> String {
        let line = source.line(self.span);
        let snippet = (self.span != Span::default()).then(|| {
            let text = source.line_text(line);
            let within_line = |at: u32| (at as usize - source.line_start(line)).min(text.len());
            let marked = within_line(self.span.start)..within_line(self.span.end);
            Snippet::source(text)
                .line_start(line as usize)
                .annotation(AnnotationKind::Primary.span(marked))
        });
        let report = Level::ERROR
            .primary_title(&self.message)
            .elements(snippet)
            .element(Level::HELP.message(&self.fix));
        let body = Renderer::plain().render(&[report]);
        format!("{} {}:{line}:{}\n{body}", self.code, source.name(), source.column(self.span))
    }

    /// Renders each diagnostic, with a blank line between them.
    pub fn render_all(diagnostics: &[Diagnostic], source: &Source) -> String {
        diagnostics.iter().map(|each| each.render(source)).collect::<Vec<_>>().join("\n\n")
    }
}

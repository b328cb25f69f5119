//! What went wrong, where, and what to do about it.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// A source line longer than this many characters is not quoted.
const LONGEST_QUOTED_LINE: usize = 1000;

/// One error or warning. It holds the line that it quotes, so it renders without the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The Pascal compiler's code, such as `E3005`.
    pub code: Option<String>,
    pub message: String,
    pub place: Option<Box<Place>>,
    /// What to do next.
    pub help: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, code: None, message, place: None, help: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Gives the diagnostic a place unless it has one.
    pub fn or_at(self, place: Place) -> Self {
        if self.place.is_some() { self } else { self.at(place) }
    }

    pub fn with_code(self, code: impl Into<String>) -> Self {
        Self { code: Some(code.into()), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds "did you mean" if one of `known` is close to `unknown`.
    pub fn suggesting<'a>(self, unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(unknown, known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The message with its source line and a caret. `Display` gives the same without colour.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let (headline, details) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let mut title = level.primary_title(headline);
        if let Some(code) = &self.code {
            title = title.id(code);
        }
        let mut group = Group::with_title(title);
        if let Some(place) = &self.place {
            group = place.quote(group);
        }
        if !details.is_empty() {
            // Details can be another program's output, which must not drive the terminal.
            let printable = |c: &char| !c.is_control() || matches!(c, '\n' | '\t');
            let details: String = details.chars().filter(printable).collect();
            group = group.element(Level::NOTE.message(details));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that one step found wrong, in the order found.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Succeeds when nothing was found.
    pub fn check(found: Vec<Diagnostic>) -> Result<(), Self> {
        if found.is_empty() { Ok(()) } else { Err(Self(found)) }
    }

    pub fn render(&self, colour: bool) -> String {
        self.0.iter().map(|each| each.render(colour)).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Reads like `Display`, since this is what a build script's `main` prints when it fails.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

/// A place in a file. It displays as `targets/spectrum.toml:31`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Relative to the project.
    pub file: Utf8PathBuf,
    /// From 1; 0 means the file as a whole.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// How many characters to underline.
    pub width: u32,
    /// The line itself, or nothing if it is unknown or too long to show.
    pub source_line: String,
}

impl Place {
    /// A file as a whole.
    pub fn file(file: impl Into<Utf8PathBuf>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    /// A range of bytes in `text`.
    pub fn span(file: impl Into<Utf8PathBuf>, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end));
        let line = &text[line_start..line_end];
        let quotable = line.chars().nth(LONGEST_QUOTED_LINE).is_none();
        Self {
            file: file.into(),
            line: text[..start].matches('\n').count() as u32 + 1,
            column: text[line_start..start].chars().count() as u32 + 1,
            width: text[start..end].chars().count() as u32,
            source_line: if quotable { line.to_owned() } else { String::new() },
        }
    }

    /// The whole of one line of `text`, counted from 1.
    pub fn line(file: impl Into<Utf8PathBuf>, text: &str, line: u32) -> Self {
        let Some(index) = (line as usize).checked_sub(1) else { return Self::file(file) };
        let Some(found) = text.split('\n').nth(index) else {
            return Self { line, column: 1, ..Self::file(file) };
        };
        let indent = found.len() - found.trim_start().len();
        Self { line, ..Self::span(file, found, indent..found.trim_end().len()) }
    }

    /// Narrows the place to `width` characters from `column`.
    pub fn columns(self, column: u32, width: u32) -> Self {
        Self { column: column.max(1), width, ..self }
    }

    fn quote<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        let (path, line) = (self.file.as_str(), self.line as usize);
        if line == 0 {
            return group.element(Origin::path(path));
        }
        if self.source_line.is_empty() {
            return group.element(Origin::path(path).line(line).char_column(self.column as usize));
        }
        let text = self.source_line.as_str();
        let byte = |column: u32| {
            let index = column.saturating_sub(1) as usize;
            text.char_indices().nth(index).map_or(text.len(), |(at, _)| at)
        };
        let span = byte(self.column)..byte(self.column.saturating_add(self.width));
        let snippet = Snippet::source(text).path(path).line_start(line);
        group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// The name in `known` that `unknown` is most likely a slip for, if any is close.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    let allowed = (unknown.chars().count() / 3).max(1) + usize::from(unknown.len() > 3);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(unknown.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

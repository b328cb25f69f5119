//! The program's text, and positions in it.

mod directives;

use std::ops::Range;

pub(crate) use directives::{MAX_SOURCE_BYTES, comment_at};
use retro_diagnostic::Place;

use crate::Code;

/// A program's text, with each included file after the directive that names it. It has no
/// byte-order mark, and every line ends in LF.
#[derive(Clone, Debug, Default)]
pub struct Source {
    whole: File,
    /// The main file, then each inclusion.
    files: Vec<File>,
    /// Where each stretch of the whole text came from, in order. A line lies in just one.
    pieces: Vec<Piece>,
    /// What conditional directives leave out.
    skipped: Vec<Range<usize>>,
    defines: Vec<(String, Define)>,
    /// The first mistake in a directive, after which the text means nothing.
    mistake: Option<Mistake>,
}

/// The value of a name that is given from outside the text. The name is a constant, and unless it
/// is `false`, `{$IFDEF}` finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Define {
    /// An untyped number.
    Number(i32),
    /// A `boolean`.
    Flag(bool),
}

/// Given the name of a file and a path that it includes, gives the name and the text of the file
/// that is meant, or else says why there is none.
pub type Include<'a> = dyn FnMut(&str, &str) -> Result<(String, String), String> + 'a;

#[derive(Clone, Debug, Default)]
struct File {
    name: String,
    text: String,
    /// Of every line but the first.
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Piece {
    /// In the whole text.
    start: usize,
    file: usize,
    /// In that file.
    offset: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub fix: &'static str,
}

impl Source {
    /// A program in one file. `name` is what diagnostics call it. Bytes that are not UTF-8 are
    /// harmless in comments.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Source {
        Source::assembled(name, bytes, Vec::new(), &mut |_, path| {
            Err(format!("cannot find `{path}`"))
        })
    }

    /// A program that may include other files, and test and use `defines`.
    pub fn assembled(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]>,
        defines: Vec<(String, Define)>,
        include: &mut Include,
    ) -> Source {
        directives::obey(File::new(name.into(), decode_text(bytes.as_ref())), defines, include)
    }

    /// What diagnostics call each file. The first is the main one.
    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// The text that every [`Span`] refers to.
    pub fn text(&self) -> &str {
        &self.whole.text
    }

    /// The text in lower case, with spaces for all that is left out.
    pub(crate) fn code(&self) -> String {
        let mut code = self.text().to_ascii_lowercase().into_bytes();
        self.skipped.iter().for_each(|range| code[range.clone()].fill(b' '));
        String::from_utf8(code).expect("whole characters are left out")
    }

    pub(crate) fn mistake(&self) -> Option<&Mistake> {
        self.mistake.as_ref()
    }

    pub(crate) fn define(&self, name: &str) -> Option<Define> {
        self.defines.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
    }

    /// The line of the whole text on which `span` starts, counted from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.whole.line_at(span.start as usize)
    }

    /// Where a line of the whole text is from: an index into [`Self::file_names`], and a line there.
    pub fn origin(&self, line: u32) -> (usize, u32) {
        let (index, file, offset) = self.locate(self.whole.line_start(line));
        (index, file.line_at(offset))
    }

    /// The number that a line of the whole text has in its file, after that file's name if it is
    /// included.
    pub(crate) fn line_label(&self, line: u32) -> String {
        match self.origin(line) {
            (0, line) => line.to_string(),
            (file, line) => format!("{}:{line}", self.files[file].name),
        }
    }

    /// A line of the whole text as its file has it, without its line end.
    pub fn line_text(&self, line: u32) -> &str {
        let (_, file, offset) = self.locate(self.whole.line_start(line));
        file.text[file.line_start(file.line_at(offset))..].lines().next().unwrap_or_default()
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        let (_, file, offset) = self.locate(span.start as usize);
        Place::span(&file.name, &file.text, offset..offset + span.range().len())
    }

    /// Where `span` is, in words that make sense in an error at `from`.
    pub(crate) fn whereabouts(&self, span: Span, from: Span) -> String {
        let (_, file, offset) = self.locate(span.start as usize);
        match file.name == self.locate(from.start as usize).1.name {
            true => format!("line {}", file.line_at(offset)),
            false => format!("line {} of `{}`", file.line_at(offset), file.name),
        }
    }

    fn locate(&self, at: usize) -> (usize, &File, usize) {
        let Some(piece) = self.pieces[..self.pieces.partition_point(|it| it.start <= at)].last()
        else {
            return (0, &self.whole, at);
        };
        let file = &self.files[piece.file];
        (piece.file, file, (piece.offset + at - piece.start).min(file.text.len()))
    }
}

impl File {
    fn new(name: String, text: String) -> File {
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        File { name, text, line_starts }
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 + 1
    }

    fn line_start(&self, line: u32) -> usize {
        match (line as usize).checked_sub(2) {
            Some(index) => self.line_starts.get(index).copied().unwrap_or(self.text.len()),
            None => 0,
        }
    }
}

/// Text as an editor shows it, whichever system saved it.
pub(crate) fn decode_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// A range of bytes in a [`Source::text`]. The default is the empty span at 1:1 of the main file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

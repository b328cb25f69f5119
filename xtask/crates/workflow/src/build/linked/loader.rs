//! Feeding files to the assembler.
//!
//! In pasmo syntax the assembler does not say which file an include is in. So each path is swapped
//! for a ticket before the assembler sees it, and the ticket remembers the file and line.

use std::{cell::RefCell, collections::HashMap, ops::Range};

use asm198x::source::{LoadError, SourceLoader};
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;

use super::{Job, ca65, limits::Limits, names};
use crate::build::{
    includes::SourceFile,
    tokens::{Dialect, Inclusion, Token, inclusions, tokens},
};
use crate::{Diagnostic, Place, Reader};

/// Stands for the manifest's `defines` in file lists.
const DEFINES: &str = "<defines>";

/// Text to assemble in place of some lines, by file and line number.
pub(super) type Rewrites = HashMap<(Utf8PathBuf, u32), String>;

pub(super) struct Loader<'a> {
    job: &'a Job,
    state: RefCell<State>,
}

struct State {
    reader: Reader,
    rewrites: Rewrites,
    /// By ticket: the path as written, and the file that it is written in.
    requests: IndexMap<String, (String, Utf8PathBuf)>,
    /// By path: the text as written, and as the assembler gets it.
    texts: IndexMap<String, (String, String)>,
    /// By request. The assembler drops the reason.
    failures: IndexMap<String, Diagnostic>,
}

impl<'a> Loader<'a> {
    pub fn new(job: &'a Job, rewrites: Rewrites) -> Self {
        let (requests, texts, failures) = Default::default();
        let state = State { reader: Reader::new(&job.root), rewrites, requests, texts, failures };
        Self { job, state: state.into() }
    }

    /// The name and text to start from.
    pub fn root(&self) -> Result<(String, String), Diagnostic> {
        let Job { dialect, source, defines, .. } = self.job;
        let mut state = self.state.borrow_mut();
        if *dialect == Dialect::Pasmo || defines.is_empty() {
            return state.admit(source.clone(), *dialect);
        }
        // The other dialects take no definitions but in text, and the source keeps its line numbers.
        let (define, equals, include) = match dialect {
            Dialect::Ca65 => ("", "=", ".include"),
            _ => (" define ", "", " include"),
        };
        let lines =
            defines.iter().map(|(name, value)| format!("{define}{name} {equals} {value}\n"));
        let ticket = state.ticket(source.path.as_str(), "".into());
        let text = format!("{}{include} \"{ticket}\"\n", lines.collect::<String>());
        Ok((DEFINES.into(), text))
    }

    /// The files behind the assembler's list of names, as they were written.
    pub fn files(&self, names: &[String]) -> Vec<SourceFile> {
        let state = self.state.borrow();
        let text = |name| state.texts.get(name).map(|(text, _)| text.clone()).unwrap_or_default();
        names.iter().map(|name| SourceFile { path: name.into(), text: text(name) }).collect()
    }

    /// Why a file could not be loaded, if that is what an assembler's message is about.
    pub fn failure_behind(&self, message: &str) -> Option<Diagnostic> {
        let state = self.state.borrow();
        let found = state.failures.iter().find(|(request, _)| message.contains(request.as_str()));
        found.map(|(_, failure)| failure.clone())
    }

    /// An assembler's message with the user's own paths and names back in it.
    pub fn restore(&self, message: &str) -> String {
        let state = self.state.borrow();
        let restore =
            |text: String, (ticket, (path, _)): (&String, &(String, _))| text.replace(ticket, path);
        state.requests.iter().fold(names::reveal(message), restore)
    }

    pub fn into_reader(self) -> Reader {
        self.state.into_inner().reader
    }

    fn load<T>(
        &self,
        request: &str,
        read: impl FnOnce(&mut State, &str, Utf8PathBuf) -> Result<T, Diagnostic>,
    ) -> Result<T, LoadError> {
        let mut state = self.state.borrow_mut();
        let ticket = state.requests.get(request).cloned();
        let (path, from) = ticket.unwrap_or_else(|| (request.into(), self.job.source.path.clone()));
        read(&mut state, &path, from).map_err(|failure| {
            let message = failure.message.clone();
            state.failures.insert(request.into(), failure);
            LoadError { request: request.into(), from: None, message }
        })
    }
}

impl SourceLoader for Loader<'_> {
    fn load_text(&self, request: &str, _: Option<&str>) -> Result<(String, String), LoadError> {
        self.load(request, |state, path, from| {
            let file = self.job.includes.text(&mut state.reader, path, &from)?;
            state.admit(file, self.job.dialect)
        })
    }

    fn load_binary(&self, request: &str, _: Option<&str>) -> Result<Vec<u8>, LoadError> {
        self.load(request, |state, path, from| {
            Ok(self.job.includes.bytes(&mut state.reader, path, &from)?.1)
        })
    }
}

impl State {
    fn admit(
        &mut self,
        file: SourceFile,
        dialect: Dialect,
    ) -> Result<(String, String), Diagnostic> {
        let name = file.path.to_string();
        if !self.texts.contains_key(&name) {
            let prepared = self.prepare(&file, dialect)?;
            self.texts.insert(name.clone(), (file.text, prepared));
        }
        let prepared = self.texts[&name].1.clone();
        Ok((name, prepared))
    }

    fn prepare(&mut self, file: &SourceFile, dialect: Dialect) -> Result<String, Diagnostic> {
        let mut limits = Limits::default();
        let mut prepared = String::with_capacity(file.text.len());
        let mut key = (file.path.clone(), 0);
        for (line, number) in file.text.lines().zip(1..) {
            key.1 = number;
            let rewritten = self.rewrites.remove(&key);
            let line = rewritten.as_deref().unwrap_or(line);
            let tokens = tokens(line, dialect);
            let place = || Place::line(&file.path, &file.text, number);
            let checked = limits.check(&tokens, dialect);
            let edits = checked.and_then(|()| self.edits(line, &tokens, &file.path, dialect));
            let mut copied = 0;
            for (span, replacement) in edits.map_err(|error| error.at(place()))? {
                if span.start >= copied {
                    prepared.extend([&line[copied..span.start], &replacement]);
                    copied = span.end;
                }
            }
            prepared += &line[copied..];
            prepared.push('\n');
        }
        // pasmo copies a string's bytes; the linked assembler would keep one byte of each character.
        if dialect == Dialect::Pasmo && !prepared.is_ascii() {
            prepared = prepared.bytes().map(char::from).collect();
        }
        Ok(prepared)
    }

    /// The parts of a line that the assembler gets in another form, from left to right.
    fn edits(
        &mut self,
        line: &str,
        tokens: &[Token],
        file: &Utf8Path,
        dialect: Dialect,
    ) -> Result<Vec<(Range<usize>, String)>, Diagnostic> {
        let mut edits = Vec::new();
        for Inclusion { path, span, .. } in inclusions(line, tokens, dialect) {
            edits
                .extend(path.map(|path| (span, format!("\"{}\"", self.ticket(path, file.into())))));
        }
        match dialect {
            Dialect::Pasmo => edits.extend(names::disguises(tokens)),
            Dialect::Ca65 => edits.extend(ca65::respell(tokens)?),
            Dialect::Sjasmplus => {}
        }
        edits.sort_by_key(|(span, _)| span.start);
        Ok(edits)
    }

    fn ticket(&mut self, path: &str, from: Utf8PathBuf) -> String {
        let ticket = format!("<file {}>", self.requests.len());
        self.requests.insert(ticket.clone(), (path.into(), from));
        ticket
    }
}

//! Feeding files to the assembler.
//!
//! In pasmo syntax the assembler does not say which file an include is in. So each path is swapped
//! for a ticket before the assembler sees it, and the ticket remembers the file and line.

use std::cell::{Ref, RefCell};

use asm198x::source::{LoadError, SourceLoader};
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;

use super::{
    Job, ca65,
    limits::Limits,
    names, sjasmplus,
    sources::{At, Rewrites, Source, Sources},
};
use crate::build::{
    includes::SourceFile,
    tokens::{Dialect, Inclusion, Token, edited, inclusions, tokens},
};
use crate::{Diagnostic, Place, Reader};

/// Stands in file lists for the lines that go before the source, such as the manifest's `defines`.
const DEFINES: &str = "<defines>";

pub(super) struct Loader<'a> {
    job: &'a Job,
    state: RefCell<State>,
}

struct State {
    reader: Reader,
    rewrites: Rewrites,
    /// By ticket: the path as written, and the file that it is written in.
    requests: IndexMap<String, (String, Utf8PathBuf)>,
    sources: Sources,
    sjasmplus: sjasmplus::Restater,
    /// By request. The assembler drops the reason.
    failures: IndexMap<String, Diagnostic>,
}

impl<'a> Loader<'a> {
    pub fn new(job: &'a Job) -> Self {
        let (rewrites, requests, sources, sjasmplus, failures) = Default::default();
        let state = State {
            reader: Reader::new(&job.root),
            rewrites,
            requests,
            sources,
            sjasmplus,
            failures,
        };
        Self { job, state: state.into() }
    }

    /// Begins a run, with the name and text to start from. `opening` goes before the source.
    pub fn start(&self, opening: &str, rewrites: Rewrites) -> Result<(String, String), Diagnostic> {
        let Job { dialect, source, defines, .. } = self.job;
        let mut state = self.state.borrow_mut();
        state.rewrites = rewrites;
        if !state.sources.files.is_empty() {
            return Ok(state.serve(0));
        }
        if *dialect == Dialect::Pasmo || (defines.is_empty() && opening.is_empty()) {
            state.admit(source.clone(), *dialect)?;
            return Ok(state.serve(0));
        }
        // The other dialects take no definitions but in text, and the source keeps its line numbers.
        let (define, equals, include) = match dialect {
            Dialect::Ca65 => ("", "=", ".include"),
            _ => (" define ", "", " include"),
        };
        let lines =
            defines.iter().map(|(name, value)| format!("{define}{name} {equals} {value}\n"));
        let ticket = state.ticket(source.path.as_str(), "".into());
        let text = format!("{opening}{}{include} \"{ticket}\"\n", lines.collect::<String>());
        state
            .sources
            .add(SourceFile { path: DEFINES.into(), text: String::new() }, (text, Vec::new()));
        Ok(state.serve(0))
    }

    pub fn sources(&self) -> Sources {
        self.state.borrow().sources.clone()
    }

    pub fn place(&self, at: At) -> Place {
        self.state.borrow().sources.place(at)
    }

    /// The files behind the assembler's list of names, as they were written.
    pub fn files(&self, names: &[String]) -> Vec<SourceFile> {
        let sources = &self.state.borrow().sources;
        let file = |name: &String| match sources.named(name) {
            Some(file) => file.written.clone(),
            None => SourceFile { path: name.into(), text: String::new() },
        };
        names.iter().map(file).collect()
    }

    /// Whether the assembler got a line other than as it was written.
    pub fn is_respelt(&self, name: &str, number: u32) -> bool {
        let state = self.state.borrow();
        let Some(Source { written, prepared, origins }) = state.sources.named(name) else {
            return false;
        };
        let mut lines = written.text.lines().zip(prepared.lines());
        let line = lines.nth((number as usize).wrapping_sub(1));
        !origins.is_empty()
            || line.is_some_and(|(written, prepared)| !written.starts_with(prepared))
    }

    /// Why a file could not be loaded or a line restated, if that is what an assembler's message is about.
    pub fn failure_behind(&self, message: &str) -> Option<Diagnostic> {
        let state = self.state.borrow();
        let found = state.failures.iter().find(|(request, _)| message.contains(request.as_str()));
        found
            .map(|(_, failure)| failure.clone())
            .or_else(|| state.sjasmplus.refusal_behind(message))
    }

    pub fn restater(&self) -> Ref<'_, sjasmplus::Restater> {
        Ref::map(self.state.borrow(), |state| &state.sjasmplus)
    }

    /// An assembler's message with the user's own paths and names back in it.
    pub fn restore(&self, message: &str) -> String {
        let state = self.state.borrow();
        if !message.contains("<file ") {
            return names::reveal(message);
        }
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
            let index = state.admit(file, self.job.dialect)?;
            state.sources.included.insert(request.into(), index);
            Ok(state.serve(index))
        })
    }

    fn load_binary(&self, request: &str, _: Option<&str>) -> Result<Vec<u8>, LoadError> {
        self.load(request, |state, path, from| {
            Ok(self.job.includes.bytes(&mut state.reader, path, &from)?.1)
        })
    }
}

impl State {
    fn admit(&mut self, file: SourceFile, dialect: Dialect) -> Result<usize, Diagnostic> {
        if let Some(index) = self.sources.index(file.path.as_str()) {
            return Ok(index);
        }
        let prepared = self.prepare(&file, dialect)?;
        Ok(self.sources.add(file, prepared))
    }

    /// A file's name, and its text for this run.
    fn serve(&self, index: usize) -> (String, String) {
        let Source { written, prepared, .. } = &*self.sources.files[index];
        if self.rewrites.is_empty() {
            return (written.path.to_string(), prepared.clone());
        }
        let lines = prepared.lines().zip(1..).flat_map(|(line, number)| {
            [self.rewrites.get(&(index, number)).map_or(line, String::as_str), "\n"]
        });
        (written.path.to_string(), lines.collect())
    }

    fn prepare(
        &mut self,
        file: &SourceFile,
        dialect: Dialect,
    ) -> Result<(String, Vec<u32>), Diagnostic> {
        let at = |(number, error): (u32, Diagnostic)| {
            error.at(Place::line(&file.path, &file.text, number))
        };
        let restated = (dialect == Dialect::Sjasmplus).then(|| self.sjasmplus.file(&file.text));
        let restated = restated.transpose().map_err(at)?;
        let lines: Vec<_> = match &restated {
            Some(lines) => lines.iter().map(|(number, line)| (line.as_str(), *number)).collect(),
            None => file.text.lines().zip(1..).collect(),
        };
        // Those of the ca65 macro that a line is in.
        let (mut limits, mut parameters) = (Limits::default(), Vec::new());
        let mut prepared = String::with_capacity(file.text.len());
        for (line, number) in lines {
            let tokens = tokens(line, dialect);
            let checked = limits.check(&tokens, dialect);
            let line = checked
                .and_then(|()| self.restate(line, &tokens, &file.path, dialect, &mut parameters));
            prepared += &line.map_err(|error| at((number, error)))?;
            prepared.push('\n');
        }
        // pasmo copies a string's bytes; the linked assembler would keep one byte of each character.
        if dialect == Dialect::Pasmo && !prepared.is_ascii() {
            prepared = prepared.bytes().map(char::from).collect();
        }
        Ok((prepared, restated.into_iter().flatten().map(|(number, _)| number).collect()))
    }

    /// A line in the form that the assembler needs.
    fn restate(
        &mut self,
        line: &str,
        tokens: &[Token],
        file: &Utf8Path,
        dialect: Dialect,
        parameters: &mut Vec<String>,
    ) -> Result<String, Diagnostic> {
        let mut edits = Vec::new();
        for Inclusion { path, span, .. } in inclusions(line, tokens, dialect) {
            edits
                .extend(path.map(|path| (span, format!("\"{}\"", self.ticket(path, file.into())))));
        }
        // Comments would cost the assembler time, and it finds directives of its own in them.
        let code = &line[..tokens.last().map_or(0, |last| last.span().end)];
        match dialect {
            Dialect::Pasmo => {
                edits.extend(names::disguises(tokens));
                edits.sort_by_key(|(span, _)| span.start);
                Ok(edited(code, edits))
            }
            Dialect::Ca65 => ca65::restate(code, tokens, edits, parameters),
            Dialect::Sjasmplus => Ok(edited(code, edits)),
        }
    }

    fn ticket(&mut self, path: &str, from: Utf8PathBuf) -> String {
        let ticket = format!("<file {}>", self.requests.len());
        self.requests.insert(ticket.clone(), (path.into(), from));
        ticket
    }
}

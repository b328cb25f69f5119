//! Every file that any of a project's programs reads, found without building or running anything.

use std::collections::{BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use retro_machines::Cpu;

use crate::files::{self, Identity};
use crate::source::includes::Includes;
use crate::source::tokens::{Dialect, inclusions, tokens};
use crate::{Language, Program, Project, Reader, manifest::Route, source};

/// The files that exist, by what they are and not by how their paths are spelt.
#[derive(Debug, Clone, Default)]
pub(super) struct Reads {
    /// A path to each, and the program or manifest that reads it.
    files: HashMap<Identity, (Utf8PathBuf, String)>,
}

impl Reads {
    pub fn of(project: &Project) -> Self {
        let mut reads = Self::default();
        let root = project.root();
        for target in project.targets() {
            let rom = target.rom.iter().map(|rom| Utf8PathBuf::from(rom.as_str()));
            reads.add(root, target.path.as_str(), rom.chain([target.path.clone()]));
        }
        for program in project.programs() {
            reads.add(root, &program.label, named_by(project, program));
            reads.add(root, &program.label, included_by_pascal(root, program));
            reads.add(root, &program.label, included_by(root, program));
        }
        reads
    }

    /// What reads this file, or a file in this folder.
    pub fn reader_of(&self, path: &Utf8Path) -> Option<String> {
        if path.is_dir() {
            let inside = self.files.values().filter(|(known, _)| known.starts_with(path));
            return inside.map(|(_, reader)| reader.clone()).min();
        }
        let identity = Identity::of(path)?;
        let (known, reader) = self.files.get(&identity)?;
        // A file that has been replaced since may have passed its identity on to a new one.
        (Identity::of(known) == Some(identity)).then(|| reader.clone())
    }

    fn add(&mut self, root: &Utf8Path, reader: &str, paths: impl IntoIterator<Item = Utf8PathBuf>) {
        for path in paths.into_iter().map(|path| root.join(files::normalise(path))) {
            if let Some(identity) = Identity::of(&path) {
                self.files.entry(identity).or_insert_with(|| (path, format!("`{reader}`")));
            }
        }
    }
}

/// The files that the program's entry in the manifest names.
fn named_by(project: &Project, program: &Program) -> Vec<Utf8PathBuf> {
    let expected = program.run.iter().flat_map(|run| {
        run.steps.iter().map(|step| &step.picture).chain([&run.picture, &run.trace, &run.movie])
    });
    let named = program.route.files().chain(expected.flatten());
    let mut paths: Vec<_> = named.map(|path| files::normalise(&**path)).collect();
    if let Some(command) = program.route.command() {
        let arguments = command.words.iter().filter_map(|word| word.rsplit('=').next());
        paths.extend(arguments.map(files::normalise));
        for pattern in &command.inputs {
            paths.extend(project.reader().glob(pattern, &command.not_inputs()).unwrap_or_default());
        }
        let output = files::normalise(&*command.output);
        paths.retain(|path| *path != output);
    }
    paths
}

fn included_by_pascal(root: &Utf8Path, program: &Program) -> Vec<Utf8PathBuf> {
    let Route::Pascal(pascal) = &program.route else { return Vec::new() };
    let (mut reader, path) = (Reader::new(root), files::normalise(&*pascal.source));
    let text = reader.text(&path).unwrap_or_default();
    let source = source::pascal::read(&path, &text, pascal.defines.clone(), &mut reader);
    source.file_names().map(Utf8PathBuf::from).collect()
}

/// Every file that an include could mean, whether or not its line is assembled.
fn included_by(root: &Utf8Path, program: &Program) -> BTreeSet<Utf8PathBuf> {
    let route = program.route.assembling();
    let dialect = match (route.language(), program.machine.cpu) {
        (Language::Pascal | Language::Image, _) => return BTreeSet::new(),
        (_, Cpu::Mos6502) => Dialect::Ca65,
        // It has all of pasmo's directives, and finds BASIC's `#include` too.
        (_, Cpu::Z80) => Dialect::Sjasmplus,
    };
    let includes = Includes::of(program, Vec::new());
    let sources = route.source().into_iter().chain(route.objects());
    let mut pending: Vec<_> = sources.map(|path| files::normalise(&**path)).collect();
    let (mut found, mut scanned) = (BTreeSet::new(), BTreeSet::new());
    // Where a macro supplies an include's name, any quoted text may be that name.
    let (mut quoted, mut has_hidden_names) = (Vec::new(), false);
    while let Some(file) = pending.pop() {
        let bytes = scanned.insert(file.clone()).then(|| files::read(&root.join(&file)).ok());
        let text = files::decode(&bytes.flatten().unwrap_or_default());
        for line in text.lines() {
            let tokens = tokens(line, dialect);
            for inclusion in inclusions(line, &tokens, dialect) {
                has_hidden_names |= inclusion.path.is_none();
                let paths = inclusion.path.map(|path| includes.candidates(path, &file));
                found.extend(paths.iter().flatten().cloned());
                pending.extend(paths.into_iter().flatten().filter(|_| !inclusion.binary));
            }
            let strings = tokens.iter().filter(|token| token.is_quoted());
            let names = strings.map(|token| token.text.trim_matches(['"', '\'']));
            quoted.extend(names.map(|name| (name.to_owned(), file.clone())));
        }
        if has_hidden_names {
            let paths = quoted.drain(..).flat_map(|(name, from)| includes.candidates(&name, &from));
            pending.extend(paths.filter(|path| found.insert(path.clone())));
        }
    }
    found
}

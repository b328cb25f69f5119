//! A finished image, and what its symbol files tell about it.

use std::mem::take;

use camino::{Utf8Path, Utf8PathBuf};

use crate::artifact::Definition;
use crate::build::{
    Builder, PascalAssets,
    cartridge::{Cartridge, PRG_BANK_BYTES},
    declarations,
    describe::{Built, DebugInfo, describe_file, loaded_memory},
    includes::{Includes, SourceFile, folder_of},
    linked::{self, Job},
    pascal, structs,
    symbol_files::{compilers, enums, labels, ld65, sld, stale},
    tokens::Dialect,
};
use crate::manifest::extension;
use crate::{Diagnostic, Diagnostics, Language, Located, Place, files};

impl Builder<'_> {
    pub(in crate::build) fn adopt(
        &mut self,
        path: &Located<String>,
        symbols: &[Located<String>],
    ) -> Result<Built, Diagnostics> {
        // It may be the output of a command, which is away while that runs.
        let has_commands = self.project.programs().any(|it| it.route.command().is_some());
        let _turn = has_commands.then(|| self.take_turn()).transpose()?;
        let image = self.bytes(path)?;
        self.describe_image(path, symbols, image)
    }

    pub(super) fn describe_image(
        &mut self,
        path: &Located<String>,
        symbols: &[Located<String>],
        image: Vec<u8>,
    ) -> Result<Built, Diagnostics> {
        let program = self.program;
        let malformed = |error: Diagnostic| error.or_at(Place::file(&path.value));
        let cartridge = Cartridge::of(program.machine, &image);
        let prg_bytes = cartridge.map_err(malformed)?.map(|parts| parts.prg.len());

        let mut told = Vec::new();
        for file in symbols {
            let info = self.read_symbols(file, path, &image, prg_bytes);
            told.push((file, info.map_err(|error| file.blame(error))?));
        }
        // The files that tell the most come first.
        told.sort_by_key(|(_, info)| (info.lines.is_empty(), info.segments.is_empty()));
        refuse_contradictions(&told)?;
        let mut info = DebugInfo::default();
        told.iter_mut().for_each(|(_, other)| info.merge(other));
        if prg_bytes.is_some() && info.instructions.is_none() {
            // NES Pascal leaves its assembly beside the ROM. It counts only if it makes that ROM.
            let assembly = files::normalise(&path.value).with_extension("asm");
            info.merge(&mut self.reassemble(&assembly, &image).unwrap_or_default());
        }
        // An SLD names its sources, even beside a ready tape.
        let mut sources = self.command_sources();
        if sources.is_empty() && prg_bytes.is_none() {
            sources.clone_from(&info.files);
        }
        let misplaced = enums::drop_misplaced(&mut info.symbols, &sources);
        declarations::from_text(&mut info.symbols, &sources);
        structs::declare_fields(&mut info.symbols, &sources);
        let file = (image, program.image_extension());
        let mut built =
            describe_file(program.machine, program.language(), file, info).map_err(malformed)?;
        built.artifact.warnings.extend(misplaced);
        for (path, info) in told.iter().filter(|(_, it)| it.files.is_empty() || prg_bytes.is_none())
        {
            let is_complete = extension(path) != "map";
            if let Some(why) = stale::misplaced_label(&info.symbols, is_complete, &built.artifact) {
                return Err(path.blame(stale::refusal(path.as_ref(), &why)).into());
            }
        }
        if prg_bytes.is_some() {
            let input = self.pascal_input();
            let checked = input.as_ref().and_then(|input| retro_pascal::check(input).ok());
            // A script hides the flags that name the assets, and the types do not need them.
            let declared = input.filter(|_| checked.is_none());
            let declared = declared.and_then(|input| retro_pascal::declarations(&input));
            pascal::add_globals(&mut built.artifact, checked.as_ref().or(declared.as_ref()));
            checked.inspect(|checked| pascal::find_collision_map(&mut built.artifact, checked));
        }
        Ok(built)
    }

    fn read_symbols(
        &mut self,
        path: &str,
        image_path: &str,
        image: &[u8],
        prg_bytes: Option<usize>,
    ) -> Result<DebugInfo, Diagnostic> {
        let file = self.written_file(path.as_ref())?;
        let folder = folder_of(&file.path);
        let (info, misfit) = match extension(path).as_str() {
            "asm" | "s" if prg_bytes.is_some() => (self.reassemble(&file.path, image)?, None),
            _ if prg_bytes.is_none() && sld::is_one(&file.text) => {
                let machine = self.program.machine;
                let memory = loaded_memory(machine, (image, self.program.image_extension()))
                    .map_err(|error| error.or_at(Place::file(image_path)))?;
                (
                    sld::read(&file, machine, &memory, |name| self.listed_source(name, &folder))?,
                    None,
                )
            }
            kind if kind == "dbg" || ld65::is_debug_file(&file.text) => {
                let info =
                    ld65::read_debug(&file, image, |name| self.listed_source(name, &folder))?;
                let misfit = || {
                    stale::unclaimed_bytes(&info.segments, image)
                        .or_else(|| stale::misplaced_statement(&file.text, &info, image))
                };
                let misfit = (!ld65::has_prg_in_parts(&file.text)).then(misfit).flatten();
                let misfit = misfit.or_else(|| self.edit_between(&file, &info, image_path));
                (info, misfit)
            }
            _ => {
                let compiled = if prg_bytes.is_none() { compilers::read(&file)? } else { None };
                let prg = prg_bytes.and_then(|_| Cartridge::parse(image).ok());
                let prg = prg.map(|parts| &image[parts.prg]);
                let symbols = compiled.unwrap_or_else(|| labels::read(&file, prg));
                let mut segments =
                    prg_bytes.map_or(vec![], |size| ld65::read_map(&file.text, size));
                let is_banked = prg_bytes.is_some_and(|size| size > 2 * PRG_BANK_BYTES);
                let unplaced_segments = if is_banked { take(&mut segments) } else { Vec::new() };
                let is_map = !segments.is_empty();
                let misfit = is_map.then(|| stale::fit_map(&mut segments, image)).flatten();
                (DebugInfo { symbols, segments, unplaced_segments, ..DebugInfo::default() }, misfit)
            }
        };
        if let Some(why) = misfit {
            return Err(stale::refusal(&file.path, &why));
        }
        // FCEUX has a file for each bank, whether or not the bank has labels.
        if info.symbols.is_empty()
            && info.segments.is_empty()
            && info.unplaced_segments.is_empty()
            && extension(path) != "nl"
        {
            let help =
                "expected a .sym, .sld, .lbl, .dbg, .map, .mlb or .nl file; for ca65, pass -g";
            return Err(Diagnostic::error(format!("`{path}` holds no symbols")).with_help(help));
        }
        Ok(info)
    }

    /// A source that changed after the debug file was written and before the image was. Its text has
    /// to show it too, since a checkout or a copy gives files their times in any order.
    fn edit_between(&self, debug: &SourceFile, info: &DebugInfo, image: &str) -> Option<String> {
        let time =
            |path: &Utf8Path| self.project.root().join(path).metadata().ok()?.modified().ok();
        let between = time(&debug.path)?..=time(image.as_ref())?;
        let mut edited = stale::edited_sources(&debug.text, info);
        let source = edited.find(|it| time(&it.path).is_some_and(|at| between.contains(&at)))?;
        (between.start() < between.end()).then(|| {
            format!("`{}` changed after it was written, and before the image was", source.path)
        })
    }

    /// Everything about a cartridge, from ca65 source with a linker configuration beside it.
    fn reassemble(&mut self, path: &Utf8Path, image: &[u8]) -> Result<DebugInfo, Diagnostic> {
        let job = Job {
            root: self.project.root().into(),
            dialect: Dialect::Ca65,
            source: self.written_file(path)?,
            includes: Includes { folders: vec![Utf8PathBuf::new()], generated: Vec::new() },
            defines: Vec::new(),
            linker_config: Some(self.written_file(&path.with_extension("cfg"))?),
        };
        // What these files include is no input of the program's: they only describe it.
        let mut reader = self.project.reader();
        let mut aside = Builder { reader: &mut reader, includes: job.includes.clone(), ..*self };
        let twin = linked::assemble(&job, aside.reader)
            .ok()
            .filter(|twin| twin.bytes == image && twin.hazards.is_empty());
        let twin = twin.map_or_else(|| aside.run_toolchain(&job).map(|(real, _)| real), Ok);
        self.reader.depend_on(reader.dependencies());
        match twin? {
            twin if twin.bytes == image => Ok(twin.info),
            _ => Err(Diagnostic::error(format!("`{path}` does not assemble into this ROM"))),
        }
    }

    /// A tool's output. It can hold times and absolute paths, so it is no part of the evidence.
    pub(super) fn written_file(&mut self, path: &Utf8Path) -> Result<SourceFile, Diagnostic> {
        let bytes = self.reader.watch(path)?.ok_or_else(|| self.reader.not_found(path))?;
        Ok(SourceFile { path: files::normalise(path), text: files::decode(&bytes) })
    }

    /// A source that a debug file names, from the project's folder or from one above that file.
    pub(super) fn listed_source(&mut self, name: &str, folder: &Utf8Path) -> SourceFile {
        let name = self.project.relative(name.as_ref());
        let mut folders: Vec<_> = folder.ancestors().collect();
        folders.reverse();
        let found = folders.iter().find_map(|folder| self.written_file(&folder.join(&name)).ok());
        found.unwrap_or(SourceFile { path: name, text: String::new() })
    }

    /// The source and assets of a Pascal program that a command built.
    fn pascal_input(&mut self) -> Option<retro_pascal::Input> {
        let command = self.program.route.command().filter(|it| it.language == Language::Pascal)?;
        let source = self.source_file(command.source.as_ref()?).ok()?;
        let assets = PascalAssets::from_arguments(&command.words);
        Some(assets.read(&source, Vec::new(), &folder_of(&source.path), self.reader))
    }
}

/// A file with segments describes a whole link, so no other may disagree with it.
fn refuse_contradictions(told: &[(&Located<String>, DebugInfo)]) -> Result<(), Diagnostic> {
    for (index, (first, whole)) in
        told.iter().enumerate().filter(|(_, it)| !it.1.segments.is_empty())
    {
        for (second, other) in &told[index + 1..] {
            if let Some(why) = stale::contradiction(whole, other) {
                let error = format!("`{first}` and `{second}` are from different builds\n{why}");
                return Err(second.error(error).with_help("have one link write both"));
            }
        }
    }
    Ok(())
}

impl DebugInfo {
    /// Symbols add up. Everything else is taken from the first file that has it.
    fn merge(&mut self, other: &mut Self) {
        // A label file drops the scope from `hero::count`, which makes it no second `count`.
        let scoped = stale::scoped_places(self);
        let is_new = |(name, each): &(&str, &Definition)| {
            self.symbols.definitions(name).is_empty()
                || !scoped.contains(&(*name, each.symbol.value))
        };
        for (name, each) in other.symbols.all().filter(is_new).collect::<Vec<_>>() {
            self.symbols.define(name, each.symbol, each.origin.clone());
        }
        if self.segments.is_empty() {
            self.segments = take(&mut other.segments);
        }
        if self.unplaced_segments.is_empty() {
            self.unplaced_segments = take(&mut other.unplaced_segments);
        }
        if self.lines.is_empty() || self.instructions.is_none() && other.instructions.is_some() {
            (self.instructions, self.lines) = (other.instructions.take(), take(&mut other.lines));
            (self.files, self.breaks) = (other.files.clone(), take(&mut other.breaks));
        }
    }
}

//! The real sjasmplus: where its bytes go, where they start, and the files that a source saves.

use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use retro_machines::spectrum::{RAM_START, Snapshot, Tape};

use super::process::Executable;
use super::toolchain::{Made, Scratch, assembled, operand};
use crate::artifact::Block;
use crate::build::{
    Builder, declarations,
    describe::loaded_memory,
    includes::{SourceFile, folder_of},
    linked::{Assembled, Job, Saved},
    savetap, structs,
    symbol_files::{intel_hex::IntelHex, sld},
    tokens::{Dialect, Token, sjasmplus_statements, tokens},
};
use crate::manifest::extension;
use crate::{Diagnostic, files};

/// Goes before a source that names no device, since sjasmplus has no memory or lines without one.
const OPENING: &str = " device zxspectrum48\n";
/// Goes after the source. Page 5 at $4000 is a 128K device's, which starts with page 0 at $C000.
const CLOSING: &str = " org $4000 ; fileorg-ok\n if $$ == 5\n slot 3\n page 0\n endif\n \
                       savebin \"retro.memory\",0,$10000\n";
/// Where the source's files go in the scratch folder, deep enough for names that start with `..`.
const SAVED: &str = "saved/1/2/3/4";

/// Where a `.sna` file has the stack pointer.
const SNAPSHOT_SP: usize = 23;

/// From here up are the characters and the first stack that the ROM sets up.
const BASICS_TOP: usize = 0xFF00;
/// What a tape from `savetap` leaves out.
const UNDER_LOADER: Range<usize> = 0x5B00..0x5E00;

const USE_COMMAND: &str = "build it with `command`, and name the image that it makes in `output`";

impl Builder<'_> {
    pub(super) fn run_sjasmplus(&mut self, job: &Job, scratch: &Scratch) -> Made {
        let tool = self.find_tool("sjasmplus")?;
        let (folders, sources) = self.scan(vec![job.source.clone()], job.dialect)?;
        let saves = |word: &str| word.starts_with("save") || word.ends_with("out");
        if has_directive(&sources, |it| it == "shellexec") && has_directive(&sources, saves) {
            let error = Diagnostic::error("the source saves files and runs other programs");
            return Err(error.with_help(USE_COMMAND));
        }
        let out = make_saved_folders(scratch, &sources)?;

        let mut arguments = ["--nologo", "--msg=war", "--fullpath"].map(String::from).to_vec();
        arguments.extend(self.program.route.args().iter().cloned());
        // It prefers the folders that come later, and refuses one that is missing.
        let folders = folders.iter().rev().filter(|folder| job.root.join(folder).is_dir());
        arguments.extend(folders.map(|folder| format!("--inc={folder}")));
        arguments.extend(job.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        arguments.push(format!("--outprefix={out}/"));
        let outputs = ["hex", "sym", "sld"];
        arguments.extend(outputs.map(|kind| format!("--{kind}={}", scratch.file(kind))));
        let opening = scratch.write("opening.asm", OPENING)?;
        let has_device = has_directive(&sources, |it| it == "device");
        arguments.extend((!has_device).then(|| opening.clone()));
        arguments.push(operand(&job.source.path));
        let mut said = run(&tool, &arguments, scratch, CLOSING);
        // Its `device` may be in a macro or a condition that was not used.
        if has_device && said.as_ref().is_err_and(|error| error.message.contains("closing.asm(")) {
            arguments.insert(arguments.len() - 1, opening);
            said = run(&tool, &arguments, scratch, CLOSING);
        }
        let said = said?;

        let saved = saved_files(&scratch.path.join("saved"), &out);
        let is_read = |name: &&Utf8PathBuf| self.reader.has_read(&job.root.join(name));
        if let Some(name) = saved.iter().find(is_read) {
            let error = Diagnostic::error(format!("the source both saves and includes `{name}`"));
            return Err(error.with_help(USE_COMMAND));
        }
        let of_kind = |kind: &'static str| {
            let named = saved.iter().filter(move |name| extension(name.as_str()) == kind);
            named.filter_map(|name| Some((name, files::read(&out.join(name)).ok()?)))
        };
        let mut tape = the_only(of_kind("tap").filter(|(_, tape)| Tape::parse(tape).is_ok()))?;
        let snapshot = if tape.is_some() { None } else { the_only(of_kind("sna"))? };

        let memory = scratch.read(&format!("{SAVED}/retro.memory"))?;
        let emitted = IntelHex::parse(&scratch.text("hex")?)
            .ok_or_else(|| Diagnostic::error("sjasmplus wrote a damaged Intel HEX file"))?;
        // A tape that the source lays out itself has a loader among the emitted bytes.
        let is_program = tape.as_deref().is_none_or(savetap::is_one);
        let placed = place(&emitted, &memory).filter(|_| is_program);
        let machine = self.program.machine;
        let parsed = snapshot.as_deref().and_then(|file| Snapshot::parse(file, "sna")?.ok());
        let entry = parsed.as_ref().map(Snapshot::entry);
        let start = entry.or(emitted.start);
        // Sources for the 48K often name the 128K's device, and those get a tape.
        let snapshot = snapshot.filter(|_| parsed.is_some_and(|it| it.model() == machine.name));
        let snapshot = snapshot.filter(|file| has_a_stack(file));
        // Its own loader can fill pages, and keeps the stack where a snapshot has it. So it is asked
        // for the tape that the source lacks.
        let lost = byte_under_loader(&emitted, &memory);
        let is_in_ram = |(origin, _): &(u16, _)| *origin >= RAM_START;
        let suits_it = |placed| entry.is_some() && lost.is_none() && is_in_ram(placed);
        if tape.is_none() && snapshot.is_none() && placed.as_ref().is_none_or(suits_it) {
            let start = start.ok_or_else(no_entry)?;
            lost.map(cannot_load).map_or(Ok(()), Err)?;
            run(&tool, &arguments, scratch, &format!(" savetap \"retro.tape\",{start}\n"))?;
            tape = Some(scratch.read(&format!("{SAVED}/retro.tape"))?);
        }
        let (origin, bytes) = match placed {
            Some(_) if tape.is_some() || snapshot.is_some() => above_loader(&emitted, &memory),
            placed => placed.unwrap_or_default(),
        };

        let lines = SourceFile { path: "the SLD file".into(), text: scratch.text("sld")? };
        let ours = self.project.relative(&self.outputs.includes());
        let loaded = match (&tape, &snapshot) {
            (Some(tape), _) if bytes.is_empty() => loaded_memory(machine, (tape, "tap"))?,
            (_, Some(file)) if bytes.is_empty() => loaded_memory(machine, (file, "sna"))?,
            _ => vec![Block { address: origin, bytes: bytes.clone(), rom: false }],
        };
        let mut info =
            sld::read(&lines, machine, &loaded, |name| self.listed_source(name, "".as_ref()))?;
        for file in &mut info.files {
            file.path = file.path.strip_prefix(&ours).unwrap_or(&file.path).to_owned();
        }
        info.symbols.add_missing(scratch.labels(&[])?.symbols);
        declarations::from_text(&mut info.symbols, &sources);
        structs::declare_fields(&mut info.symbols, &sources);
        let made = emitted.runs.iter().map(|(_, bytes)| bytes.len() as u32).sum();
        let tape = tape.map(if is_program { Saved::Tape } else { Saved::LaidOut });
        let saved = tape.or(snapshot.map(|file| Saved::Snapshot(file, made)));
        let real = Assembled { origin, start, saved, ..assembled(bytes, info, &said) };
        Ok((real, vec![tool.identify()]))
    }
}

/// Assembles the files that `arguments` end with, and then `closing`.
fn run(
    tool: &Executable,
    arguments: &[String],
    scratch: &Scratch,
    closing: &str,
) -> Result<String, Diagnostic> {
    let closing = scratch.write("closing.asm", closing)?;
    tool.run(&[arguments, &[closing]].concat()).map_err(|error| {
        match error.message.contains("option: --hex") {
            true => Diagnostic::error("`toolchain` needs sjasmplus 1.22 or later")
                .with_help(format!("install a newer one, or {USE_COMMAND}")),
            false => error,
        }
    })
}

/// If the program lies where sjasmplus has its stack, a 48K snapshot gets one that runs into the ROM.
fn has_a_stack(snapshot: &[u8]) -> bool {
    !snapshot[SNAPSHOT_SP..].starts_with(&RAM_START.to_le_bytes())
}

/// Whether any statement opens with such a word, given in lower case and without its dot.
fn has_directive(sources: &[SourceFile], is_wanted: impl Fn(&str) -> bool) -> bool {
    sources.iter().flat_map(|file| file.text.lines()).any(|line| {
        let tokens = tokens(line, Dialect::Sjasmplus);
        // With `--dirbol`, a directive may start where a label would.
        let unindented = tokens.first().filter(|_| tokens.get(1).is_some_and(Token::is_word));
        let mut words = sjasmplus_statements(&tokens).filter_map(<[_]>::first).chain(unindented);
        words.any(|word| is_wanted(&word.text.trim_start_matches('.').to_ascii_lowercase()))
    })
}

/// sjasmplus makes no folders, and a name can reach `savetap` through a macro. So each string that
/// could be a path gets its folder.
fn make_saved_folders(
    scratch: &Scratch,
    sources: &[SourceFile],
) -> Result<Utf8PathBuf, Diagnostic> {
    let out = scratch.path.join(SAVED);
    std::fs::create_dir_all(&out)
        .map_err(|error| Diagnostic::error(format!("cannot make `{out}`: {error}")))?;
    for line in sources.iter().flat_map(|file| file.text.lines()) {
        for word in line.split(['"', '\'', ' ', '\t', ',']).filter(|word| word.contains('.')) {
            let folder = files::normalise(out.join(folder_of(word.replace('\\', "/").as_ref())));
            if folder.starts_with(scratch.path.join("saved")) && !folder.is_dir() {
                // A word that can name no folder is no path.
                _ = std::fs::create_dir_all(folder);
            }
        }
    }
    Ok(out)
}

/// The files under `top`, by the names that lead to them from `out`.
fn saved_files(top: &Utf8Path, out: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = walkdir::WalkDir::new(top).sort_by_file_name().into_iter().flatten();
    let name = |entry: walkdir::DirEntry| {
        let path = Utf8Path::from_path(entry.path())?;
        let mut bases = out.ancestors().enumerate();
        let (up, rest) = bases.find_map(|(up, base)| Some((up, path.strip_prefix(base).ok()?)))?;
        Some(Utf8PathBuf::from("../".repeat(up)).join(rest))
    };
    entries.filter(|entry| entry.file_type().is_file()).filter_map(name).collect()
}

fn the_only<'a>(
    mut images: impl Iterator<Item = (&'a Utf8PathBuf, Vec<u8>)>,
) -> Result<Option<Vec<u8>>, Diagnostic> {
    let Some((first, image)) = images.next() else { return Ok(None) };
    match images.find(|(_, other)| *other != image) {
        None => Ok(Some(image)),
        Some((second, _)) => {
            let message = format!("the source saves both `{first}` and `{second}`");
            Err(Diagnostic::error(message).with_help(USE_COMMAND))
        }
    }
}

/// The emitted bytes as one block with its origin, if that is how the device's `memory` has them.
fn place(emitted: &IntelHex, memory: &[u8]) -> Option<(u16, Vec<u8>)> {
    let spans = placed_spans(emitted, memory);
    let mut flat = vec![0; memory.len()];
    for (span, (_, bytes)) in spans.iter().zip(&emitted.runs) {
        flat.get_mut(span.clone())?.copy_from_slice(bytes);
    }
    let origin = spans.iter().map(|span| span.start).min().unwrap_or(0);
    let end = spans.iter().map(|span| span.end).max().unwrap_or(0);
    let agrees = spans.into_iter().all(|span| flat[span.clone()] == memory[span]);
    agrees.then(|| (origin as u16, flat[origin..end].to_vec()))
}

/// Where each run of emitted bytes lies.
fn placed_spans(emitted: &IntelHex, memory: &[u8]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (address, bytes) in &emitted.runs {
        let is_at = |at: usize| memory.get(at..at + bytes.len()) == Some(bytes);
        // Under `disp`, bytes have the address that they will run at, and follow those before them.
        let next = spans.last().map(|last| last.end);
        let start = next.filter(|next| !is_at(*address) && is_at(*next)).unwrap_or(*address);
        spans.push(start..start + bytes.len());
    }
    spans
}

/// The program as a tape from `savetap` loads it, without its screen. Nor has it what lies apart at
/// the top of memory, since a 128K tape leaves BASIC's bytes in the gap before that.
fn above_loader(emitted: &IntelHex, memory: &[u8]) -> (u16, Vec<u8>) {
    let spans = placed_spans(emitted, memory).into_iter();
    let spans = spans.filter(|span| span.end > UNDER_LOADER.end && span.start < BASICS_TOP);
    let all = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
    let origin = all.start.max(UNDER_LOADER.end);
    (origin as u16, memory.get(origin..all.end).unwrap_or_default().to_vec())
}

fn byte_under_loader(emitted: &IntelHex, memory: &[u8]) -> Option<usize> {
    let bytes = emitted.runs.iter().flat_map(|(start, bytes)| (*start..).zip(bytes));
    let mut lost = bytes.filter(|(at, byte)| UNDER_LOADER.contains(at) && memory[*at] == **byte);
    lost.find(|(_, byte)| **byte != 0).map(|(at, _)| at)
}

fn cannot_load(at: usize) -> Diagnostic {
    let message = format!("the source uses pages, and no tape can load its byte at ${at:04X}");
    Diagnostic::error(message).with_help(USE_COMMAND)
}

fn no_entry() -> Diagnostic {
    Diagnostic::error("the source uses pages or `disp`, and does not say where it starts")
        .with_help("end it with the entry, as in `end start`")
}

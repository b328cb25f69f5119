//! A Pascal program's `external` routines. Their source is assembled by itself twice: once to find
//! what it needs, and again in the room that the compiler has then left for it.

use std::collections::BTreeSet;
use std::ops::Range;

use camino::Utf8PathBuf;
use retro_pascal::external::{ARGUMENTS, Needs, Room, Stretch};
use retro_pascal::{Code, Compiled, Input, Options, hir};

use crate::artifact::{Line, Segment};
use crate::build::{
    cartridge::HEADER_BYTES,
    describe::{DebugInfo, describe},
    includes::SourceFile,
    linked::{Assembled, Job},
    tokens::{Dialect, tokens},
};
use crate::{Artifact, Diagnostic, Diagnostics, Language, Place};

const ROM: Range<u32> = 0x8000..0xFFFA;
/// The console plays samples from here up, and each starts on a multiple of 64.
const SAMPLES_START: u32 = 0xC000;
const SAMPLES: &str = "DPCM";
const PAGE: u32 = 0x100;
const ZERO_PAGE_SEGMENTS: [&str; 2] = ["ZEROPAGE", "ZP"];
const RAM_SEGMENTS: [&str; 2] = ["BSS", "RAM"];

/// The assembly's job, less its layout, and the assembler that does it.
pub(super) struct External<'a> {
    pub job: Job,
    pub assemble: &'a mut dyn FnMut(&Job) -> Result<Assembled, Diagnostics>,
}

pub(super) enum Failure {
    Pascal(Vec<retro_pascal::Diagnostic>),
    Assembly(Diagnostics),
}

/// The addresses that the assembly's segments may have.
struct Layout {
    zero_page: Range<u32>,
    ram: Range<u32>,
    code_start: u32,
    samples_start: Option<u32>,
}

/// Compiles a program, with its external routines if it has any.
pub(super) fn compile(
    input: &Input,
    options: Options,
    external: Option<External>,
) -> Result<(Compiled, Option<Assembled>), Failure> {
    let alone = retro_pascal::compile(input, &options).map_err(Failure::Pascal)?;
    let first = declared(&alone.program).next().map(|(_, label)| label.span);
    let mut external = match (external, first) {
        (None, None) => return Ok((alone, None)),
        (Some(external), Some(_)) => external,
        (None, Some(span)) => {
            let fix = "name it with `external` in the manifest, or with `--external`";
            let message = "this routine is `external`, but the program has no assembly source";
            let error = retro_pascal::Diagnostic::new(Code::NoSuchLabel, span, message, fix);
            return Err(Failure::Pascal(vec![error]));
        }
        (Some(External { job, .. }), None) => {
            let error = Diagnostic::error("the program has no `external` routine to call this")
                .with_help("declare one, as in `procedure Play; external;`");
            return Err(error.at(Place::file(&job.source.path)).into());
        }
    };

    let roomy = Layout {
        zero_page: 0..PAGE,
        ram: 0x200..0x800,
        code_start: ROM.start,
        samples_start: None,
    };
    let trial = external.run(&roomy, labels(&alone.program).map(|label| (label, 0)))?;
    let needs = Needs {
        zero_page: extent(&trial.info, |it| ZERO_PAGE_SEGMENTS.contains(&it.name.as_str())) as u16,
        ram: extent(&trial.info, |it| RAM_SEGMENTS.contains(&it.name.as_str())) as u16,
        variables: named_in(&trial.info, &alone.program),
    };
    let options = Options { external: needs.clone(), ..options };
    let mut compiled = retro_pascal::compile(input, &options).map_err(Failure::Pascal)?;
    let layout = Layout::beside(&compiled, &needs, &trial.info)?;
    let assembled = external.run(&layout, compiled.external.labels.iter().cloned())?;
    compiled.add_external(&entries(&compiled.program, &assembled.info)?, &stretches(&assembled));
    Ok((compiled, Some(assembled)))
}

/// Gives the program's artifact the assembly's names and lines.
pub(super) fn describe_in(artifact: &mut Artifact, info: DebugInfo) -> Result<(), Diagnostic> {
    let own =
        describe(artifact.machine, Language::Assembly, artifact.image.clone(), info)?.artifact;
    artifact.symbols.add_missing(own.symbols);
    // It lies above the program, so every list stays in order of address.
    artifact.routines.extend(own.routines);
    let first_file = artifact.files.len() as u32;
    artifact
        .lines
        .extend(own.lines.into_iter().map(|it| Line { file: first_file + it.file, ..it }));
    artifact.files.extend(own.files);
    let both = artifact.instructions.take().zip(own.instructions);
    artifact.instructions = both.map(|(ours, theirs)| [ours, theirs].concat());
    Ok(())
}

impl External<'_> {
    fn run(
        &mut self,
        layout: &Layout,
        labels: impl Iterator<Item = (String, u16)>,
    ) -> Result<Assembled, Failure> {
        let job = &mut self.job;
        let given = job.defines.len();
        job.defines.extend(labels.map(|(name, address)| (name, address.into())));
        let path = Utf8PathBuf::from("the layout of external routines");
        job.linker_config = Some(SourceFile { path, text: layout.config() });
        let assembled = (self.assemble)(job);
        job.defines.truncate(given);
        let mut assembled = assembled.map_err(Failure::Assembly)?;
        Diagnostics::check(std::mem::take(&mut assembled.hazards)).map_err(Failure::Assembly)?;
        Ok(assembled)
    }
}

impl Layout {
    /// The code starts on the page after the program's, and the samples end at the vectors.
    fn beside(compiled: &Compiled, needs: &Needs, trial: &DebugInfo) -> Result<Self, Failure> {
        let program: u32 = compiled.spans.iter().map(|span| u32::from(span.size)).sum();
        let code = extent(trial, |it| it.file_offset.is_some() && it.name != SAMPLES);
        let samples = extent(trial, |it| it.name == SAMPLES);
        let code_start = ROM.start + program.next_multiple_of(PAGE);
        let samples_start = (samples > 0).then(|| (ROM.end - samples) / 64 * 64);
        let message = if samples_start.is_some_and(|start| start < SAMPLES_START) {
            let most = ROM.end - SAMPLES_START;
            format!("the samples take {samples} bytes, and the console can reach {most}")
        } else if code_start + code > samples_start.unwrap_or(ROM.end) {
            let (all, room) = (code + samples, ROM.end.saturating_sub(code_start));
            format!(
                "the assembly does not fit in ROM: it needs {all} bytes, and the Pascal leaves {room}"
            )
        } else {
            let Room { zero_page, ram, .. } = compiled.external;
            let range = |start: u16, size: u16| start.into()..u32::from(start + size);
            let (zero_page, ram) = (range(zero_page, needs.zero_page), range(ram, needs.ram));
            return Ok(Self { zero_page, ram, code_start, samples_start });
        };
        let (span, fix) = (compiled.program.end, "leave out some of its code or data");
        Err(Failure::Pascal(vec![retro_pascal::Diagnostic::new(Code::RomFull, span, message, fix)]))
    }

    /// The header is there so that each byte has the offset that it will have in the ROM.
    fn config(&self) -> String {
        let Self { zero_page, ram, code_start, samples_start } = self;
        let area = |range: &Range<u32>| format!("start = {}, size = {}", range.start, range.len());
        let samples = samples_start.map_or("align = 64".into(), |start| format!("start = {start}"));
        let segments = |names: [&str; 2], rest: &str| {
            names.map(|name| format!("{name}: {rest}, optional = yes;\n")).concat()
        };
        format!(
            "MEMORY {{
               LOW: {}, file = \"\";
               WORK: {}, file = \"\";
               BEFORE: start = 0, size = {}, file = %O, fill = yes;
               ROM: {}, file = %O;
             }}
             SEGMENTS {{
               {}{}{}
               RODATA: load = ROM, type = ro, align = {PAGE}, optional = yes;
               {SAMPLES}: load = ROM, type = ro, {samples}, optional = yes;
             }}",
            area(zero_page),
            area(ram),
            HEADER_BYTES as u32 + code_start - ROM.start,
            area(&(*code_start..ROM.end)),
            segments(ZERO_PAGE_SEGMENTS, "load = LOW, type = zp"),
            segments(RAM_SEGMENTS, &format!("load = WORK, type = bss, align = {PAGE}")),
            segments(["CODE", "PRG"], &format!("load = ROM, type = ro, align = {PAGE}")),
        )
    }
}

fn declared(program: &hir::Program) -> impl Iterator<Item = (&str, &hir::Label)> {
    program.routines.iter().filter_map(|it| Some((it.name.as_str(), it.external.as_ref()?)))
}

/// Every label of the program's that the assembly could use.
fn labels(program: &hir::Program) -> impl Iterator<Item = String> {
    use hir::VariableKind::{Absolute, Global};
    let globals = program.variables.iter().filter(|it| matches!(it.kind, Global | Absolute(_)));
    globals.map(|global| format!("variable_{}", global.name)).chain([ARGUMENTS.into()])
}

/// The bytes from the first of these segments to the end of the last.
fn extent(info: &DebugInfo, is_wanted: impl Fn(&Segment) -> bool) -> u32 {
    let wanted = info.segments.iter().filter(|it| it.length > 0 && is_wanted(it));
    let all = wanted.map(Segment::range).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    all.map_or(0, |all| all.end - all.start)
}

/// Only these are defined the second time, so a name that a macro makes up is an error, and not a
/// variable that the optimiser thinks it has to itself.
fn named_in(info: &DebugInfo, program: &hir::Program) -> Vec<String> {
    let lines = info.files.iter().flat_map(|file| file.text.lines());
    let words = lines.flat_map(|line| tokens(line, Dialect::Ca65)).map(|token| token.text);
    let words = BTreeSet::from_iter(words);
    labels(program).filter(|label| words.contains(label.as_str())).collect()
}

/// Pascal ignores letter case, so a label may differ in that if no other does.
fn entries(program: &hir::Program, info: &DebugInfo) -> Result<Vec<(String, u16)>, Failure> {
    let in_rom = || info.symbols.iter().filter(|(_, it)| ROM.contains(&(it.value as u32)));
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for (routine, label) in declared(program) {
        let mut alike =
            Vec::from_iter(in_rom().filter(|it| it.0.eq_ignore_ascii_case(&label.name)));
        if alike.len() > 1 {
            alike.retain(|(name, _)| *name == label.name);
        }
        if let [(_, symbol)] = alike[..] {
            entries.push((routine.to_owned(), symbol.value as u16));
            continue;
        }
        let error = Diagnostic::error("").suggesting(&label.name, in_rom().map(|(name, _)| name));
        let fix =
            error.help.unwrap_or("add the label, or give another with `external name`".into());
        let message = format!("the assembly has no label `{}` in ROM", label.name);
        errors.push(retro_pascal::Diagnostic::new(Code::NoSuchLabel, label.span, message, fix));
    }
    if errors.is_empty() { Ok(entries) } else { Err(Failure::Pascal(errors)) }
}

fn stretches(assembled: &Assembled) -> Vec<Stretch> {
    let stretch = |segment: &Segment| {
        let bytes = assembled.bytes.get(segment.file_offset? as usize..)?;
        let bytes = bytes.get(..segment.length as usize).filter(|bytes| !bytes.is_empty())?;
        Some(Stretch { name: segment.name.clone(), address: segment.address, bytes: bytes.into() })
    };
    let mut stretches = Vec::from_iter(assembled.info.segments.iter().filter_map(stretch));
    stretches.sort_by_key(|stretch| stretch.address);
    stretches
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Assembly(error.into())
    }
}

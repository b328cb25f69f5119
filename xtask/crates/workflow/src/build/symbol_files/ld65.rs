//! ld65's debug and map files.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use super::hex;
use crate::artifact::{Instruction, Line, Origin, Segment, Symbol, SymbolKind};
use crate::build::{
    cartridge::HEADER_BYTES,
    declarations::Data,
    describe::DebugInfo,
    includes::SourceFile,
    tokens::{Dialect, number, tokens},
};
use crate::{Diagnostic, Place};

/// The type of a line that a compiler made the assembly from.
pub(super) const EXTERNAL_LINE: u32 = 1;
/// The type of a line in the body of a macro.
pub(super) const MACRO_LINE: u32 = 2;

/// One line of a debug file: `seg<TAB>id=0,name="CODE",start=0x8000`.
pub(super) struct Record<'a>(&'a str);

impl<'a> Record<'a> {
    pub fn text(&self, key: &str) -> Option<&'a str> {
        let starts = std::iter::once(0).chain(self.0.match_indices(',').map(|(at, _)| at + 1));
        let mut values = starts.filter_map(|at| self.0[at..].strip_prefix(key)?.strip_prefix('='));
        let value = values.next()?;
        value.strip_prefix('"').map_or(value.split(',').next(), |quoted| quoted.split('"').next())
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        number(self.text(key)?).map(|value| value as u32)
    }

    /// A list such as `span=3+7`.
    pub fn ids(&self, key: &str) -> impl Iterator<Item = u32> + use<'a> {
        self.text(key).unwrap_or("").split('+').filter_map(|id| id.parse().ok())
    }
}

/// The records of one kind, by id.
type Table<'a> = BTreeMap<u32, Record<'a>>;

/// ld65 writes one under any name.
pub(in crate::build) fn is_debug_file(text: &str) -> bool {
    text.starts_with("version\tmajor=")
}

/// Everything that a `--dbgfile` tells. `source` finds a file by the name that it has there.
pub(in crate::build) fn read_debug(
    file: &SourceFile,
    image: &[u8],
    mut source: impl FnMut(&str) -> SourceFile,
) -> Result<DebugInfo, Diagnostic> {
    let table = |kind| table(&file.text, kind);
    let [files, lines, segments, spans, scopes, symbols] =
        ["file", "line", "seg", "span", "scope", "sym"].map(table);
    let counts = file.text.lines().find_map(|line| line.strip_prefix("info\t")).map(Record);
    let expected = counts.and_then(|counts| counts.number("sym").zip(counts.number("seg")));
    if expected != Some((symbols.len() as u32, segments.len() as u32)) {
        let error = Diagnostic::error("this is not a whole debug file from `ld65 --dbgfile`");
        return Err(error.at(Place::file(&file.path)));
    }
    let segments = place_segments(&segments);

    let mut info = DebugInfo::default();
    let indices: HashMap<_, _> = files.keys().copied().zip(0..).collect();
    info.files = files.values().map(|record| source(record.text("name").unwrap_or(""))).collect();
    let texts: Vec<Vec<_>> = info.files.iter().map(|file| file.text.lines().collect()).collect();
    let origin = |record: &Record| {
        let line = lines.get(&record.ids("def").next()?)?;
        let file = &info.files[*indices.get(&line.number("file")?)? as usize];
        Some(Origin { file: file.path.clone(), line: line.number("line")? })
    };
    let first_statements = first_statements(&lines, &spans);
    let types = table("type");
    let declaration = |record: &Record, symbol: &Symbol| {
        let id = record.number("seg")?;
        let start = (symbol.value as u32).checked_sub(segments.get(&id)?.address.into())?;
        let (line, span) = first_statements.get(&(id, start))?;
        let text = || {
            let file = *indices.get(&line.number("file")?)? as usize;
            let is_intact = is_as_listed(&files[&line.number("file")?], &info.files[file]);
            texts[file].get(line.number("line")?.checked_sub(1)? as usize).filter(|_| is_intact)
        };
        let data = match span.number("type").and_then(|id| types.get(&id)?.text("val")) {
            Some(code) if code.ends_with("20") => Some(Data::Values(1)),
            Some(code) if code.ends_with("51") => Some(Data::BigEndianWords),
            Some(code) if code.ends_with("4200") => Some(Data::Values(3)),
            Some(_) => Some(Data::Values(2)),
            // `.dword` has no type, and no instruction is as long.
            None if text().is_none() && span.number("size") == Some(4) => Some(Data::Values(4)),
            None => text().and_then(|text| Data::on_line(text)),
        };
        // cc65 deletes the assembly that it makes of C, whose variables are reservations.
        let data = data.or(symbol.file_offset.is_none().then_some(Data::Reservation))?;
        Some((data, span.number("size")?))
    };
    for record in symbols.values() {
        if let Some((name, mut symbol)) = symbol(record, &symbols, &scopes, &segments) {
            if let Some((data, size)) = declaration(record, &symbol) {
                data.declare(&mut symbol, size);
            }
            info.symbols.define(&name, symbol, origin(record));
        }
    }
    let is_from_c = |(_, line): &(u32, Record)| line.number("type") == Some(EXTERNAL_LINE);
    let (c_lines, lines): (Table, Table) = lines.into_iter().partition(is_from_c);
    let [statements, pieces] =
        [c_lines, lines].map(|lines| pieces(&lines, &spans, &segments, &indices));
    // An object that was assembled without -g has no lines, and would count as no instructions.
    let in_rom = |segment: &&Segment| segment.address >= 0x8000 && segment.file_offset.is_some();
    let listed = pieces.iter().filter(|piece| piece.line.address >= 0x8000);
    let listed: u64 = listed.map(|piece| u64::from(piece.line.length)).sum();
    let modules = table("mod");
    let described = |id: &u32| scopes.values().any(|scope| scope.number("mod") == Some(*id));
    if listed > 0 && segments.values().any(|s| in_rom(&s)) && modules.keys().all(described) {
        info.instructions = Some(instructions(&pieces, image, &info.files));
    }
    info.lines = source_lines(&statements, &pieces);
    info.breaks = pieces.iter().filter_map(|piece| Some(piece.in_file()?.end)).collect();
    for start in pieces.iter().filter_map(|piece| piece.line.file_offset) {
        info.breaks.remove(&start);
    }
    info.segments = segments.into_values().filter(|segment| segment.length > 0).collect();
    Ok(info)
}

pub(super) fn table<'a>(text: &'a str, kind: &str) -> Table<'a> {
    let rows = text.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t'));
    rows.map(Record).filter_map(|record| Some((record.number("id")?, record))).collect()
}

/// Whether the link wrote its PRG in parts, to be joined in an order that the file does not tell.
pub(in crate::build) fn has_prg_in_parts(text: &str) -> bool {
    prg_files(&table(text, "seg")).len() > 1
}

fn prg_files<'a>(records: &Table<'a>) -> BTreeSet<&'a str> {
    let in_rom = records.values().filter(|record| record.number("start") >= Some(0x8000));
    in_rom.filter_map(|record| record.text("oname")).collect()
}

/// The segments, at their offsets in the image. A link can write the header and the pattern tables
/// to files of their own, which are then joined to its PRG.
pub(super) fn place_segments(records: &Table) -> BTreeMap<u32, Segment> {
    let files = prg_files(records);
    let is_apart = |record: &Record| {
        record.text("oname").is_some_and(|name| !files.is_empty() && !files.contains(name))
    };
    let place = |record: &Record| {
        let segment = segment(record)?;
        match is_apart(record) {
            true => (!is_not_the_cpus(&segment.name))
                .then_some(Segment { file_offset: None, ..segment }),
            false => Some(segment),
        }
    };
    let mut segments: BTreeMap<_, _> =
        records.iter().filter_map(|(id, record)| Some((*id, place(record)?))).collect();
    let in_rom = segments.values().filter(|segment| segment.address >= 0x8000);
    if in_rom.filter_map(Segment::bank).all(|bank| bank.is_multiple_of(0x100)) && !files.is_empty()
    {
        let offsets = segments.values_mut().flat_map(|segment| &mut segment.file_offset);
        offsets.for_each(|offset| *offset += HEADER_BYTES as u32);
    }
    segments
}

/// Whether a segment's name is a usual one for the header or the pattern tables.
fn is_not_the_cpus(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["HEAD", "HDR", "INES", "CHR", "CHAR", "TILE"].iter().any(|part| name.contains(part))
}

/// Whether a source has the size that it had when it was assembled, with either kind of line end.
pub(super) fn is_as_listed(record: &Record, source: &SourceFile) -> bool {
    const BYTE_ORDER_MARK: usize = 3;
    let (bytes, lines) = (source.text.len(), source.text.matches('\n').count());
    let size = record.number("size").unwrap_or(0) as usize;
    [bytes, bytes + lines].iter().any(|known| [*known, known + BYTE_ORDER_MARK].contains(&size))
}

/// The innermost line and its span at each offset in each segment.
fn first_statements<'t, 'a>(
    lines: &'t Table<'a>,
    spans: &'t Table<'a>,
) -> HashMap<(u32, u32), (&'t Record<'a>, &'t Record<'a>)> {
    let mut all = Vec::new();
    for line in lines.values().filter(|line| line.number("type") != Some(EXTERNAL_LINE)) {
        for span in line.ids("span").filter_map(|id| spans.get(&id)) {
            let place = span.number("seg").zip(span.number("start"));
            let rank = (Reverse(span.number("size")), line.number("count"));
            all.extend(place.map(|place| (rank, place, (line, span))));
        }
    }
    all.sort_by_key(|(rank, ..)| *rank);
    all.into_iter().map(|(_, place, statement)| (place, statement)).collect()
}

fn segment(record: &Record) -> Option<Segment> {
    let reserved = record.text("name").is_some_and(|name| ["BSS", "ZEROPAGE"].contains(&name));
    Some(Segment {
        name: record.text("name")?.into(),
        address: record.number("start")? as u16,
        length: record.number("size").filter(|size| *size < 1 << 24)?,
        file_offset: record.number("ooffs").filter(|at| *at < 1 << 24 && !reserved),
    })
}

/// Named as the linked assembler names it: `scope::name`, and `label@local`.
fn symbol(
    record: &Record,
    symbols: &Table,
    scopes: &Table,
    segments: &BTreeMap<u32, Segment>,
) -> Option<(String, Symbol)> {
    let value = record.number("val")?;
    let owner = record.number("parent").and_then(|id| symbols.get(&id));
    let mut name = [owner.and_then(|owner| owner.text("name")), record.text("name")]
        .map(Option::unwrap_or_default)
        .concat();
    let scope = |record: &Record, key| scopes.get(&record.number(key)?);
    let outwards =
        std::iter::successors(scope(owner.unwrap_or(record), "scope"), |s| scope(s, "parent"));
    for outer in outwards.take(64).filter_map(|scope| scope.text("name")).filter(|n| !n.is_empty())
    {
        name = format!("{outer}::{name}");
    }
    let segment = record.number("seg").and_then(|id| segments.get(&id));
    let file_offset =
        segment.and_then(|s| s.file_offset?.checked_add(value.checked_sub(s.address.into())?));
    let kind = if record.text("type")? == "lab" { SymbolKind::Label } else { SymbolKind::Constant };
    Some((name, Symbol::new((value as i32).into(), kind, file_offset)))
}

/// The bytes of one statement.
struct Piece {
    line: Line,
    /// The assembler gave it the type of a `.byte`, `.word` or the like.
    typed: bool,
}

impl Piece {
    fn in_file(&self) -> Option<Range<u32>> {
        self.line.file_offset.map(|start| start..start + self.line.length)
    }
}

/// C's statements stand for the assembly that cc65 made of them. Both lists are in the file's order.
fn source_lines(statements: &[Piece], assembly: &[Piece]) -> Vec<Line> {
    let is_compiled = |piece: &&Piece| {
        let start = piece.line.file_offset;
        let before = &statements[..statements.partition_point(|it| it.line.file_offset <= start)];
        before.last().and_then(Piece::in_file).zip(start).is_some_and(|(it, at)| it.contains(&at))
    };
    let written = assembly.iter().filter(|piece| !is_compiled(piece));
    statements.iter().chain(written).map(|piece| piece.line).collect()
}

/// A macro's call spans the statements inside it, so only the innermost spans are kept.
fn pieces(
    lines: &Table,
    spans: &Table,
    segments: &BTreeMap<u32, Segment>,
    files: &HashMap<u32, u32>,
) -> Vec<Piece> {
    let mut all = Vec::new();
    for record in lines.values() {
        let piece = |id: u32| {
            let span = spans.get(&id)?;
            let (segment, start) = (segments.get(&span.number("seg")?)?, span.number("start")?);
            let line = Line {
                address: segment.address.wrapping_add(start as u16),
                length: span.number("size").filter(|size| (1..1 << 24).contains(size))?,
                file_offset: Some(segment.file_offset?.checked_add(start)?),
                file: *files.get(&record.number("file")?)?,
                line: record.number("line")?,
            };
            Some((
                record.number("count").unwrap_or(0),
                Piece { line, typed: span.text("type").is_some() },
            ))
        };
        all.extend(record.ids("span").filter_map(piece));
    }
    all.sort_by_key(|(depth, piece)| (piece.line.file_offset, piece.line.length, u32::MAX - depth));
    all.dedup_by_key(|(_, piece)| piece.line.file_offset);
    all.into_iter().map(|(_, piece)| piece).collect()
}

/// A statement is an instruction if it is as long as its opcode says, and is no directive.
fn instructions(pieces: &[Piece], image: &[u8], files: &[SourceFile]) -> Vec<Instruction> {
    let forms = isa198x::mos6502::SET.instructions.iter().flat_map(|each| each.forms);
    let forms: HashMap<_, _> = forms.map(|form| (form.opcode[0], form)).collect();
    let texts: Vec<Vec<_>> = files.iter().map(|file| file.text.lines().collect()).collect();
    let instruction = |Piece { line, .. }: &Piece| {
        let opcode = image.get(line.file_offset? as usize)?;
        let form = forms.get(opcode).filter(|form| form.len() == line.length as usize)?;
        let is_data = match texts[line.file as usize].get(line.line.wrapping_sub(1) as usize) {
            Some(text) => {
                let tokens = tokens(text, Dialect::Ca65);
                let label = tokens.iter().take(2).position(|token| token.text == ":");
                let statement = tokens.get(label.map_or(0, |colon| colon + 1));
                statement.is_some_and(|token| token.text.starts_with('.'))
            }
            // With no source to look at, a zero byte is far likelier to be `.res 1` than `brk`.
            None => *opcode == 0,
        };
        let (address, length) = (line.address, line.length as u8);
        (!is_data).then_some(Instruction { address, length, cycles: form.cycles.base })
    };
    pieces.iter().filter(|piece| !piece.typed).filter_map(instruction).collect()
}

/// The segment list of a `--mapfile`. It gives no file offsets, so it serves unbanked PRG only.
pub(in crate::build) fn read_map(text: &str, prg_bytes: usize) -> Vec<Segment> {
    let list = text.lines().skip_while(|line| !line.starts_with("Segment list"));
    let segment = |line: &str| {
        let [name, start, _, size, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (address, length) = (u16::try_from(hex(start)?).ok()?, hex(size)?.min(0x10000));
        let in_prg = (usize::from(address) % prg_bytes + HEADER_BYTES) as u32;
        let file_offset = (address >= 0x8000).then_some(in_prg);
        (address >= 0x8000 || !is_not_the_cpus(name)).then(|| Segment {
            name: name.into(),
            address,
            length,
            file_offset,
        })
    };
    let list = list.take_while(|line| !line.starts_with("Exports list"));
    list.filter_map(segment).collect()
}

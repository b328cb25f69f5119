//! sjasmplus's source-level debugging file, which lists each label and each instruction's line.

use std::collections::HashMap;

use indexmap::IndexMap;
use isa198x::Form;

use crate::artifact::{
    Block, Instruction, Line, Origin, RAM_BANKS, Symbol, SymbolKind, bank_offset,
};
use crate::build::{describe::DebugInfo, includes::SourceFile};
use crate::{Diagnostic, Machine, Place};

const FIRST_LINE: &str = "|SLD.data.version|";
/// How the file describes a device whose pages are the 128K's banks.
const PAGES_128K: &str = "|Z|pages.size:16384,pages.count:8,";

/// `game.asm|17||10|2|32772|T|`
struct Record<'a> {
    file: &'a str,
    line: u32,
    page: Option<u32>,
    value: i64,
    kind: &'a str,
    data: &'a str,
}

pub(in crate::build) fn is_one(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}

/// `loaded` is the program in memory. `source` finds a file by its name here.
pub(in crate::build) fn read(
    file: &SourceFile,
    machine: Machine,
    loaded: &[Block],
    mut source: impl FnMut(&str) -> SourceFile,
) -> Result<DebugInfo, Diagnostic> {
    let mut info = DebugInfo::default();
    let mut files = IndexMap::new();
    let forms = Forms::new();
    let has_banks = machine.has_ram_banks() && file.text.contains(PAGES_128K);
    let mut instructions = Some(Vec::new());
    for (text, number) in file.text.lines().map(str::trim_end).zip(1..) {
        if text.starts_with('|') || text.is_empty() {
            continue;
        }
        let record = Record::parse(text).ok_or_else(|| {
            Diagnostic::error("this is not a line of an SLD file from sjasmplus")
                .at(Place::line(&file.path, &file.text, number))
        })?;
        if !["L", "T"].contains(&record.kind) {
            continue;
        }
        let entry = files.entry(record.file);
        let index = entry.index() as u32;
        let path = &entry.or_insert_with(|| source(&record.file.replace('\\', "/"))).path;
        let bank = record.page.filter(|page| has_banks && *page < RAM_BANKS);
        let file_offset = bank.and_then(|bank| bank_offset(bank, record.value.try_into().ok()?));
        if let Some((name, kind)) = record.label() {
            let origin = Origin { file: path.clone(), line: record.line };
            let file_offset = file_offset.filter(|_| kind == SymbolKind::Label);
            info.symbols.define(&name, Symbol::new(record.value, kind, file_offset), Some(origin));
        } else if record.kind == "T" {
            let address = record.value as u16;
            let block = loaded.iter().rfind(|block| block.range().contains(&address.into()));
            // What is loaded at this address belongs to bank 0.
            let block = block.filter(|_| file_offset.is_none() || bank == Some(0));
            let form =
                block.and_then(|it| forms.at(&it.bytes[usize::from(address - it.address)..]));
            let length = form.map_or(1, Form::len);
            let (file, line) = (index, record.line);
            info.lines.push(Line { address, length: length as u32, file_offset, file, line });
            match form.zip(instructions.as_mut()) {
                Some((form, all)) => all.push(Instruction {
                    address,
                    length: length as u8,
                    cycles: form.cycles.base,
                }),
                None => instructions = None,
            }
        }
    }
    info.files = files.into_values().collect();
    info.instructions = instructions.filter(|all| fits(all, &info.lines));
    Ok(info)
}

/// Code that is paged, packed or moved is not in memory where it runs. What is there instead, if
/// anything, decodes to lengths that clash with the next instruction.
fn fits(instructions: &[Instruction], lines: &[Line]) -> bool {
    let mut spans: Vec<_> =
        instructions.iter().map(|it| (u32::from(it.address), u32::from(it.length))).collect();
    spans.sort_unstable();
    !lines.is_empty() && spans.array_windows().all(|[(start, size), next]| start + size <= next.0)
}

impl<'a> Record<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let fields: Vec<_> = text.splitn(8, '|').collect();
        let [file, line, _, _, page, value, kind, data] = fields[..] else { return None };
        let line = line.split(':').next()?.parse().ok()?;
        Some(Self { file, line, page: page.parse().ok(), value: value.parse().ok()?, kind, data })
    }

    /// `module,main,local,+trait`, under the name that the source would use from outside.
    fn label(&self) -> Option<(String, SymbolKind)> {
        let parts: Vec<_> = self.data.split(',').collect();
        let (names, traits) = parts.split_at_checked(3).filter(|_| self.kind == "L")?;
        let has = |wanted: &[&str]| traits.iter().any(|each| wanted.contains(each));
        if has(&["+module", "+endmod", "+macro"]) {
            return None;
        }
        let names: Vec<_> = names.iter().copied().filter(|name| !name.is_empty()).collect();
        let is_constant = has(&["+equ", "+struct_def"]);
        Some((names.join("."), if is_constant { SymbolKind::Constant } else { SymbolKind::Label }))
    }
}

/// The Z80's instructions, by their bytes other than operands.
struct Forms(HashMap<(&'static [u8], &'static [u8]), &'static Form>);

impl Forms {
    fn new() -> Self {
        let forms = isa198x::z80::SET.instructions.iter().flat_map(|each| each.forms);
        Self(forms.map(|form| ((form.opcode, form.suffix), form)).collect())
    }

    fn at(&self, bytes: &[u8]) -> Option<&'static Form> {
        // A bit operation on `(ix+d)` has the last byte of its opcode after the displacement.
        let shapes = [(2, 3..4), (2, 0..0), (1, 0..0)];
        shapes.into_iter().find_map(|(opcode, suffix)| {
            self.0.get(&(bytes.get(..opcode)?, bytes.get(suffix)?)).copied()
        })
    }
}

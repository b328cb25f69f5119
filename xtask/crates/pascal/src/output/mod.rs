//! The finished program as text: ca65 source, its ld65 configuration and a map of RAM.

mod assembly;
mod external;
mod ram_map;

pub use assembly::chr_segment;
pub use external::add_external;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::layout::{RAM_END, Ram};
use crate::m6502::{Line, Table};
use crate::symbols::{Origin, Storage, SymbolId, Symbols};

pub const PRG_START: usize = 0x8000;
const VECTORS_START: usize = 0xFFFA;
pub const PRG_CAPACITY: usize = VECTORS_START - PRG_START;

/// A run of PRG that comes from one place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeSpan {
    pub address: u16,
    pub size: u16,
    /// The Pascal routine as declared (the program's name for the main block), wherever it was
    /// inlined; or the label of a runtime routine or a table.
    pub owner: String,
    /// The line in the Pascal source, as [`crate::Source::line`] numbers it.
    pub line: Option<u32>,
    pub is_data: bool,
}

/// A program with every address decided.
pub struct Image<'a> {
    pub symbols: &'a Symbols,
    pub ram: &'a Ram,
    pub code: &'a [Line],
    pub tables: &'a [Table],
    pub nmi: SymbolId,
    pub reset: SymbolId,
    /// The name that a user knows each function by.
    pub declared: &'a FxHashMap<SymbolId, String>,
}

impl Image<'_> {
    /// The pieces of PRG in order, each with its size; the code comes first.
    pub fn pieces(&self) -> Vec<(Origin, bool, usize)> {
        let instructions: Vec<&Line> =
            self.code.iter().filter(|line| line.label().is_none()).collect();
        let code = instructions.chunk_by(|one, next| one.origin == next.origin).map(|run| {
            (run[0].origin, false, run.iter().map(|line| self.ram.size_of(line.item)).sum())
        });
        let data = self
            .tables
            .iter()
            .map(|table| (Origin { routine: table.label, line: 0 }, true, table.bytes.len()));
        code.chain(data).filter(|&(_, _, size)| size > 0).collect()
    }

    /// The program must fit in PRG.
    pub fn spans(&self) -> Vec<CodeSpan> {
        let mut address = PRG_START;
        let spans = self.pieces().into_iter().map(|(origin, is_data, size)| {
            address += size;
            CodeSpan {
                address: (address - size) as u16,
                size: size as u16,
                owner: self.owner(origin.routine).to_owned(),
                line: Some(origin.line).filter(|&line| line != 0),
                is_data,
            }
        });
        spans.collect()
    }

    pub fn owner(&self, routine: SymbolId) -> &str {
        self.declared.get(&routine).unwrap_or(&self.symbols[routine].name)
    }

    pub fn address_of(&self, label: SymbolId) -> u16 {
        let before = self.code.iter().take_while(|line| line.label() != Some(label));
        (PRG_START + before.map(|line| self.ram.size_of(line.item)).sum::<usize>()) as u16
    }

    pub fn linker_config(&self) -> String {
        let start = self.ram.other.start;
        let size = RAM_END - start;
        format!(
            "\
MEMORY {{
    ZP:     start = $0000, size = $0100, type = rw, file = \"\";
    SHADOW: start = $0200, size = $0100, type = rw, file = \"\";
    RAM:    start = ${start:04X}, size = ${size:04X}, type = rw, file = \"\";
    HDR:    start = $0000, size = $0010, type = ro, file = %O, fill = yes;
    PRG:    start = ${PRG_START:04X}, size = $8000, type = ro, file = %O, fill = yes;
    CHR:    start = $0000, size = $2000, type = ro, file = %O, fill = yes;
}}
SEGMENTS {{
    ZEROPAGE: load = ZP, type = zp;
{}    BSS:      load = RAM, type = bss;
    HEADER:   load = HDR, type = ro;
    CODE:     load = PRG, type = ro;
    VECTORS:  load = PRG, type = ro, start = ${VECTORS_START:04X};
    CHARS:    load = CHR, type = ro;
}}
",
            if self.ram.oam.size() > 0 { "    OAM:      load = SHADOW, type = bss;\n" } else { "" }
        )
    }

    fn name(&self, id: SymbolId) -> Cow<'_, str> {
        match &self.symbols[id] {
            symbol if !symbol.name.is_empty() => Cow::Borrowed(&symbol.name),
            symbol if symbol.storage == Storage::Rom => format!("l{}", id.index()).into(),
            _ => format!("temp{}", id.index()).into(),
        }
    }
}

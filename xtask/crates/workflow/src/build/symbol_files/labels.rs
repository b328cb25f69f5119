//! Files with a label on each line. Their forms differ enough to be told apart line by line.

use super::hex;
use crate::artifact::{Symbol, SymbolKind, Symbols};
use crate::build::{
    cartridge::{HEADER_BYTES, PRG_BANK_BYTES},
    includes::SourceFile,
    tokens::number,
};

/// Every label in any known form. `prg_bytes` is the size of a cartridge's PRG.
pub(in crate::build) fn read(text: &str, prg_bytes: Option<usize>) -> Symbols {
    let mut symbols = Symbols::default();
    for line in text.lines().map(str::trim) {
        let words: Vec<_> = line.split(';').next().unwrap_or("").split_whitespace().collect();
        let mut add = |name: &str, value: Option<i64>, file_offset| {
            if let Some(value) = value.filter(|_| !name.is_empty()) {
                symbols.insert(name, Symbol { value, kind: SymbolKind::Label, file_offset });
            }
        };
        let address = |digits: &str| hex(digits).map(i64::from);
        if let Some((name, value, file_offset)) = prg_bytes.and_then(|size| mesen(line, size)) {
            add(name, Some(value.into()), file_offset);
        } else if let Some((at, rest)) = line.strip_prefix('$').and_then(|l| l.split_once('#')) {
            // FCEUX: `$0300/10#buffer#comment`
            add(rest.split('#').next().unwrap_or(""), at.split('/').next().and_then(address), None);
        } else if let ["al", at, name] = words[..] {
            // VICE: `al C:8000 .reset`
            add(name.trim_start_matches('.'), address(at.trim_start_matches("C:")), None);
        } else if let [name, "=" | "EQU" | "equ" | "Equ", value, ..] = words[..] {
            // pasmo, sjasmplus and z88dk: `start: EQU 0x00008000`
            add(name.trim_end_matches(':'), number(value), None);
        } else if let Some(name) = words.iter().find(|word| word.starts_with("variable_"))
            && let Some(at) = line.split('$').nth(1)
        {
            // NES Pascal's RAM map, whose first address is the variable's.
            let digits = at.split(|c: char| !c.is_ascii_hexdigit()).next();
            add(name.trim_end_matches([':', ',']), digits.and_then(address), None);
        } else if let (exports, []) = words.as_chunks() {
            // ld65's map: `reset 008000 RLA   nmi 008040 RLA`
            for [name, at, flags] in exports {
                let is_export = at.len() == 6 && flags.chars().all(|c| "RLEZAFI".contains(c));
                add(name, address(at).filter(|_| is_export), None);
            }
        }
    }
    symbols
}

/// An FCEUX file's name, such as `game.nes.2.nl`, tells which bank its labels are in.
pub(in crate::build) fn read_fceux(file: &SourceFile, prg_bytes: Option<usize>) -> Symbols {
    let bank = file.path.with_extension("").extension().and_then(hex);
    let banks = prg_bytes.map_or(0, |bytes| bytes / PRG_BANK_BYTES);
    // Without switching, an address says it all.
    let bank = bank.map(|bank| bank as usize).filter(|bank| banks > 2 && *bank < banks);
    let mut symbols = Symbols::default();
    for (name, symbol) in read(&file.text, prg_bytes).iter() {
        let file_offset = bank.filter(|_| symbol.value >= 0x8000).map(|bank| {
            (HEADER_BYTES + bank * PRG_BANK_BYTES + symbol.value as usize % PRG_BANK_BYTES) as u32
        });
        symbols.insert(name, Symbol { file_offset, ..symbol });
    }
    symbols
}

/// Mesen's `P:0123:name:comment`, whose places are offsets in one kind of memory.
fn mesen(line: &str, prg_bytes: usize) -> Option<(&str, u32, Option<u32>)> {
    let mut fields = line.split(':');
    let (memory, range, name) = (fields.next()?, fields.next()?, fields.next()?);
    let at = hex(range.split('-').next()?).filter(|at| *at < 1 << 24)?;
    match memory {
        "R" | "G" | "NesInternalRam" | "NesMemory" => Some((name, at, None)),
        "W" | "S" | "NesWorkRam" | "NesSaveRam" => Some((name, 0x6000 + at % 0x2000, None)),
        "P" | "NesPrgRom" => {
            // The end of PRG is at the end of memory; the common mappers switch the rest at $8000.
            let from_end = (prg_bytes as u32).checked_sub(at)?;
            let fixed = prg_bytes <= 0x8000 || from_end <= 0x4000;
            let address = if fixed { 0x10000 - from_end } else { 0x8000 + at % 0x4000 };
            Some((name, address, Some(at + HEADER_BYTES as u32)))
        }
        _ => None,
    }
}

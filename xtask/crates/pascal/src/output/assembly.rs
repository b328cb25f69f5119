//! The ca65 source, with each Pascal line as a comment above its code.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::Image;
use crate::Mirroring;
use crate::Source;
use crate::layout::Segment;
use crate::m6502::{Address, Item, Mnemonic, Operand, Register};
use crate::symbols::{Immediate, Storage, SymbolId};

const BYTES_PER_LINE: usize = 16;
const LONGEST_COMMENT: usize = 110;

impl Image<'_> {
    pub fn assembly(&self, name: &str, source: &Source, mirroring: Mirroring) -> String {
        let flags = u8::from(mirroring == Mirroring::Vertical);
        let text = fmt::from_fn(|out| {
            writeln!(out, "; {name}, compiled by cargo-retro's NES Pascal.\n")?;
            self.write_fixed_addresses(out)?;
            for segment in [&self.ram.zero_page, &self.ram.oam, &self.ram.other] {
                self.write_variables(out, segment)?;
            }
            writeln!(out, "\n.segment \"HEADER\"\n    .byte $4E, $45, $53, $1A, 2, 1, {flags}")?;
            writeln!(out, "\n.segment \"CODE\"")?;
            self.write_code(out, source)?;
            for table in self.tables {
                writeln!(out, "\n{}:", self.name(table.label))?;
                write_bytes(out, &table.bytes, |out, &byte| self.write_immediate(out, byte))?;
            }
            let (nmi, reset) = (self.name(self.nmi), self.name(self.reset));
            writeln!(out, "\n.segment \"VECTORS\"\n    .word {nmi}, {reset}, {reset}")?;
            writeln!(out, "\n.segment \"CHARS\"")
        });
        text.to_string()
    }

    fn write_fixed_addresses(&self, out: &mut impl Write) -> fmt::Result {
        let in_code = self.code.iter().filter_map(|line| match line.item {
            Item::Instruction(_, operand) => operand.symbol(),
            _ => None,
        });
        let in_tables =
            self.tables.iter().flat_map(|table| &table.bytes).filter_map(|byte| byte.symbol());
        let fixed: BTreeSet<(u16, SymbolId)> = in_code
            .chain(in_tables)
            .filter_map(|symbol| match self.symbols[symbol].storage {
                Storage::Fixed(address) => Some((address, symbol)),
                _ => None,
            })
            .collect();
        fixed.into_iter().try_for_each(|(address, symbol)| {
            writeln!(out, "{} = ${address:02X}", self.name(symbol))
        })
    }

    /// Locals that share RAM are several labels on the same bytes.
    fn write_variables(&self, out: &mut impl Write, segment: &Segment) -> fmt::Result {
        if segment.name != self.ram.oam.name || segment.size() > 0 {
            writeln!(out, "\n.segment \"{}\"", segment.name)?;
        }
        for allocation in &segment.allocations {
            if allocation.members.is_empty() {
                writeln!(out, "    .res {}", allocation.size)?;
            }
            let mut members = allocation.members.clone();
            members.sort_by_key(|&(_, offset)| offset);
            let ends = members.iter().skip(1).map(|&(_, offset)| offset).chain([allocation.size]);
            for (&(member, offset), end) in members.iter().zip(ends) {
                match end - offset {
                    0 => writeln!(out, "{}:", self.name(member))?,
                    size => writeln!(out, "{}: .res {size}", self.name(member))?,
                }
            }
        }
        Ok(())
    }

    fn write_code(&self, out: &mut impl Write, source: &Source) -> fmt::Result {
        let (mut quoted, mut runs_on) = (0, true);
        for line in self.code {
            match line.item {
                Item::Label(label) => {
                    let starts_routine = !runs_on && !self.symbols[label].name.is_empty();
                    writeln!(
                        out,
                        "{}{}:",
                        if starts_routine { "\n" } else { "" },
                        self.name(label)
                    )?;
                    runs_on = true;
                }
                Item::Instruction(mnemonic, operand) => {
                    if std::mem::replace(&mut quoted, line.origin.line) != quoted && quoted != 0 {
                        let (label, text) = (source.line_label(quoted), source.line_text(quoted));
                        writeln!(out, "    ; {}: {}", comment(&label), comment(text))?;
                    }
                    write!(out, "    {}", <&str>::from(mnemonic))?;
                    self.write_operand(out, mnemonic, operand)?;
                    writeln!(out)?;
                    runs_on = !mnemonic.never_runs_on();
                }
                Item::Placeholder(left) => unreachable!("{left:?} is filled before output"),
            }
        }
        Ok(())
    }

    fn write_operand(
        &self,
        out: &mut impl Write,
        mnemonic: Mnemonic,
        operand: Operand,
    ) -> fmt::Result {
        use Mnemonic::{Asl, Lsr, Rol, Ror};
        let (address, before, after) = match operand {
            Operand::None if matches!(mnemonic, Asl | Lsr | Rol | Ror) => {
                return out.write_str(" a");
            }
            Operand::None => return Ok(()),
            Operand::Immediate(byte) => {
                out.write_str(" #")?;
                return self.write_immediate(out, byte);
            }
            Operand::Memory(address @ Address { index: None, .. }) => (address, " ", ""),
            Operand::Memory(address @ Address { index: Some(Register::X), .. }) => {
                (address, " ", ",x")
            }
            Operand::Memory(address) => (address, " ", ",y"),
            Operand::Indirect(address @ Address { index: Some(Register::X), .. }) => {
                (address, " (", ",x)")
            }
            Operand::Indirect(address @ Address { index: None, .. }) => (address, " (", ")"),
            Operand::Indirect(address) => (address, " (", "),y"),
        };
        match self.ram.address_past_page_zero(address) {
            Some(..0x100) => {
                write!(out, "{before}<({}){after}", self.sum(address.symbol, address.offset))
            }
            Some(number) => write!(out, "{before}${number:04X}{after}"),
            None => write!(out, "{before}{}{after}", self.sum(address.symbol, address.offset)),
        }
    }

    fn write_immediate(&self, out: &mut impl Write, byte: Immediate) -> fmt::Result {
        match byte {
            Immediate::Number(number) => write!(out, "${number:02X}"),
            Immediate::Low(symbol, 0) => write!(out, "<{}", self.name(symbol)),
            Immediate::High(symbol, 0) => write!(out, ">{}", self.name(symbol)),
            Immediate::Low(symbol, offset) => write!(out, "<({})", self.sum(symbol, offset)),
            Immediate::High(symbol, offset) => write!(out, ">({})", self.sum(symbol, offset)),
        }
    }

    fn sum(&self, symbol: SymbolId, offset: i16) -> impl fmt::Display {
        fmt::from_fn(move |out| match offset {
            0 => write!(out, "{}", self.name(symbol)),
            _ => write!(out, "{}{offset:+}", self.name(symbol)),
        })
    }
}

/// The lines that follow the assembly to fill its last segment. The linker adds the final zeros.
pub fn chr_segment(chr: &[u8]) -> String {
    let used = chr.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    fmt::from_fn(|out| write_bytes(out, &chr[..used], |out, byte| write!(out, "${byte:02X}")))
        .to_string()
}

pub(super) fn write_bytes<W: Write, T>(
    out: &mut W,
    bytes: &[T],
    write_byte: impl Fn(&mut W, &T) -> fmt::Result,
) -> fmt::Result {
    for row in bytes.chunks(BYTES_PER_LINE) {
        for (position, byte) in row.iter().enumerate() {
            out.write_str(if position == 0 { "    .byte " } else { "," })?;
            write_byte(out, byte)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Only printable ASCII, so that no assembler can take the user's text for anything but a comment.
fn comment(text: &str) -> String {
    let printable = text.trim().chars().map(|character| match character {
        '\t' => ' ',
        ' '..='~' if character != '\\' => character,
        _ => '?',
    });
    printable.take(LONGEST_COMMENT).collect()
}

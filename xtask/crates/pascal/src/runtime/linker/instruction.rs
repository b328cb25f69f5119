//! Instructions and their operands.

use super::Linker;
use super::expression::leading_word;
use crate::m6502::{Address, Item, Mnemonic, Operand, Placeholder, Register};
use crate::symbols::{Immediate, Storage, Symbol};

impl Linker<'_> {
    pub(super) fn instruction(&mut self, word: &'static str, operand: &'static str) -> Item {
        match word {
            "save_registers" => Item::Placeholder(Placeholder::SaveRegisters),
            "restore_registers" => Item::Placeholder(Placeholder::RestoreRegisters),
            "clear_pages" => Item::Placeholder(Placeholder::ClearPages),
            _ => {
                let mnemonic = word.parse::<Mnemonic>();
                let mnemonic = mnemonic.unwrap_or_else(|_| panic!("`{word}` is no instruction"));
                Item::Instruction(mnemonic, self.instruction_operand(operand))
            }
        }
    }

    fn instruction_operand(&mut self, text: &'static str) -> Operand {
        if matches!(text, "" | "a") {
            Operand::None
        } else if let Some(value) = text.strip_prefix('#') {
            Operand::Immediate(self.immediate(value))
        } else if let Some(inner) = text.strip_prefix('(') {
            Operand::Indirect(match inner.strip_suffix("),y") {
                Some(pointer) => self.address(pointer, Some(Register::Y)),
                None => self.address(inner.trim_end_matches(",x)"), Some(Register::X)),
            })
        } else {
            let address = match text.rsplit_once(',') {
                Some((base, "x")) => self.address(base, Some(Register::X)),
                Some((base, _)) => self.address(base, Some(Register::Y)),
                None => self.address(text, None),
            };
            self.simplified(address)
        }
    }

    fn immediate(&mut self, text: &'static str) -> Immediate {
        let high = text.starts_with('>');
        let term = self.evaluate(text.trim_start_matches(['<', '>']));
        match term.symbol {
            Some(symbol) if high => Immediate::High(symbol, term.value as i16),
            Some(symbol) => Immediate::Low(symbol, term.value as i16),
            None => Immediate::Number(term.value.to_le_bytes()[usize::from(high)]),
        }
    }

    /// A constant address keeps the name that it starts with, for the sake of the listing.
    fn address(&mut self, text: &'static str, index: Option<Register>) -> Address {
        let term = self.evaluate(text);
        if let Some(symbol) = term.symbol {
            return Address { symbol, offset: term.value as i16, index };
        }
        let name = leading_word(text);
        let base = self.constant(name);
        let define = || self.symbols.add(Symbol::new(name, Storage::Fixed(base as u16), 1));
        let symbol = *self.fixed.entry(name).or_insert_with(define);
        Address { symbol, offset: (term.value - base) as i16, index }
    }

    /// Drops a look-up that can have only one answer, and an index that can only be 0.
    fn simplified(&self, address: Address) -> Operand {
        let symbol = &self.symbols[address.symbol];
        match self.uniform.get(&address.symbol) {
            Some(&entry) => Operand::Immediate(entry),
            None if symbol.storage == Storage::Runtime && symbol.size == 1 => {
                Operand::Memory(Address { index: None, ..address })
            }
            None => Operand::Memory(address),
        }
    }
}

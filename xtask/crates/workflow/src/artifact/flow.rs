//! Where the CPU can go from an instruction.

use std::collections::HashMap;

use isa198x::Form;
use retro_machines::Cpu;

use super::Block;

pub(crate) struct Decoder(HashMap<&'static [u8], (&'static str, &'static Form)>);

#[derive(Clone, Copy)]
pub(crate) struct Flow {
    pub length: u16,
    /// Of a direct jump or call.
    pub target: Option<u16>,
    /// Whether the next bytes can be taken for the instruction that follows.
    pub goes_on: bool,
    pub is_call: bool,
    /// Whether it is a jump, a call or a return that may or may not happen.
    pub is_conditional: bool,
}

impl Decoder {
    pub fn new(cpu: Cpu) -> Self {
        let set = match cpu {
            Cpu::Mos6502 => &isa198x::mos6502::SET,
            Cpu::Z80 => &isa198x::z80::SET,
        };
        let forms = (set.instructions.iter())
            .flat_map(|each| each.forms.iter().map(|form| (form.opcode, (each.mnemonic, form))));
        Self(forms.collect())
    }

    /// Of the instruction that `bytes` start with, if it is a documented one.
    pub fn flow(&self, at: u16, bytes: &[u8]) -> Option<Flow> {
        let &(mnemonic, form) =
            [2, 1].iter().find_map(|length| self.0.get(bytes.get(..*length)?))?;
        let length = form.len() as u16;
        let target = match (mnemonic, form.mode, bytes.get(..form.len())?) {
            ("JR" | "DJNZ", _, [_, by]) | (_, "relative", [_, by]) => {
                Some(at.wrapping_add(length).wrapping_add_signed((*by as i8).into()))
            }
            ("JP" | "CALL" | "JSR", _, [_, low, high]) | ("JMP", "absolute", [_, low, high]) => {
                Some(u16::from_le_bytes([*low, *high]))
            }
            _ => None,
        };
        let goes_on = match mnemonic {
            "JP" | "JR" => form.mode.contains(','),
            "RET" => !form.mode.is_empty(),
            // The ROM's restarts take data from after the call.
            "RETI" | "RETN" | "RST" | "JMP" | "RTS" | "RTI" | "BRK" => false,
            _ => true,
        };
        let is_call = matches!(mnemonic, "CALL" | "JSR" | "RST" | "BRK");
        let is_conditional = match mnemonic {
            "JP" | "JR" | "RET" => goes_on,
            "CALL" => form.mode.contains(','),
            _ => mnemonic == "DJNZ" || form.mode == "relative",
        };
        Some(Flow { length, target, goes_on, is_call, is_conditional })
    }
}

/// The bytes from an address to the end of its block.
pub(crate) fn bytes_at(memory: &[Block], address: u16) -> &[u8] {
    let block = memory.iter().rfind(|block| block.range().contains(&address.into()));
    block.map_or(&[], |block| &block.bytes[usize::from(address - block.address)..])
}

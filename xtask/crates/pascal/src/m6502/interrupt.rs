//! Saves just the registers that the NMI changes.

use super::Mnemonic::{Pha, Pla};
use super::{CallGraph, Line, Operand, Placeholder, Register, Unit};
use crate::symbols::{Storage, Symbol, Symbols};

/// A goes on the stack. X and Y would have to pass through A, so a variable is quicker for them.
pub fn save_registers(unit: &mut Unit, symbols: &mut Symbols) {
    let changed = CallGraph::of(unit).changes(unit.nmi);
    let saved = Register::ALL.into_iter().filter(|&register| changed.overlaps(register));
    let steps: Vec<_> = saved
        .map(|register| match register {
            Register::A => (Pha, Pla, Operand::None),
            _ => {
                let name = format!("nmi_saved_{register:?}").to_lowercase();
                let copy = symbols.add(Symbol::new(name, Storage::Runtime, 1));
                (register.store(), register.load(), copy.into())
            }
        })
        .collect();
    unit.fill(Placeholder::SaveRegisters, |line: Line| {
        steps.iter().map(|&(save, _, operand)| line.with(save, operand)).collect()
    });
    unit.fill(Placeholder::RestoreRegisters, |line: Line| {
        steps.iter().map(|&(_, restore, operand)| line.with(restore, operand)).collect()
    });
}

//! Routines in assembly, and the variables that they share with the program.

use super::{Body, Lowering};
use crate::external::{self, BYTES_IN_REGISTERS, Needs};
use crate::hir::{Routine, Scalar};
use crate::ir::{Callee, Comparison, Condition, RuntimeRoutine, Value};
use crate::m6502::{Location, Register};
use crate::symbols::{Storage, SymbolId, Symbols};

const REGISTERS: [Register; BYTES_IN_REGISTERS] = [Register::A, Register::X, Register::Y];

impl Lowering<'_> {
    /// The compiler cannot see when the assembly uses a variable, so each access has to happen.
    pub(super) fn share_with_assembly(&mut self, needs: &Needs, symbols: &mut Symbols) {
        needs.reserve(symbols);
        let program = self.program;
        let mut pending = Vec::from_iter(program.on_vblank.into_iter().chain(program.after_vblank));
        let (mut seen, mut interrupts) = (vec![false; program.routines.len()], false);
        while let Some(routine) = pending.pop() {
            if !std::mem::replace(&mut seen[routine.0], true) {
                interrupts |= program[routine].external.is_some();
                pending.extend(&program[routine].callees);
            }
        }
        for label in &needs.variables {
            let Some(id) = symbols.find(label) else { continue };
            let symbol = &mut symbols[id];
            // A word may be a pointer.
            symbol.zero_page |= symbol.size == 2 && symbol.storage == Storage::Global;
            if interrupts {
                self.shared.extend(symbol.volatile.then_some(self.anywhere));
                self.shared.insert(id);
            }
            symbol.volatile = true;
            self.names.handles.remove(&id);
        }
    }
}

impl Body<'_, '_> {
    /// The whole body of an external routine, which hands the bytes of its parameters on.
    pub(super) fn call_assembly(&mut self, routine: &Routine, bytes: &[SymbolId]) {
        let symbols = &mut *self.builder.symbols;
        let mut parameters = Vec::from(REGISTERS.map(Location::Register));
        parameters.truncate(bytes.len());
        if let more @ 1.. = bytes.len() - parameters.len() {
            let symbol = external::arguments(more, symbols);
            parameters.extend((0..more).map(|at| Location::Memory(symbol, at as i16)));
        }
        let label = symbols.label(&external::entry_label(&routine.name));
        let result = routine.result.map(|result| self.whole_variable(result)).unwrap_or_default();
        let results = REGISTERS[..result.len()].iter().copied().map(Location::Register).collect();
        let callee = Callee::Runtime(RuntimeRoutine { label, parameters, results, waits: true });
        let arguments = bytes.iter().copied().map(Value::from).collect();
        let mut values: Vec<Value> = match result.len() {
            2 => self.builder.call_for::<2>(callee, arguments).into(),
            _ => self.builder.call_for::<1>(callee, arguments).into(),
        };
        if routine.result.is_some_and(|it| self.program[it].ty == Scalar::Boolean.into()) {
            let is_true = Condition::new(values[0], Comparison::NotEqual, 0);
            values[0] = self.builder.test(is_true);
        }
        result.into_iter().zip(values).for_each(|(place, value)| self.builder.store(place, value));
    }
}

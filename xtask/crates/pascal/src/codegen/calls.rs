//! Puts a call's arguments where the callee wants them.

use super::emitter::Emitter;
use crate::ir::{Place, Value};
use crate::m6502::{Access, Item, Location, Register, Registers};

/// Every order of up to three loads; positions that do not exist are skipped.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

type Load = (Register, Value);

impl Emitter<'_> {
    /// `kept` are the registers whose values are needed after the call.
    pub fn pass_arguments(&mut self, mut arguments: Vec<(Location, Value)>, kept: Registers) {
        arguments.sort_by_key(|&(_, value)| !self.is_in_a(value));
        let mut loads: Vec<Load> = Vec::new();
        for (location, value) in arguments {
            match location {
                Location::Memory(symbol, offset) => self.copy(Place::at(symbol, offset), value),
                Location::Register(register) => loads.push((register, value)),
                Location::Carry => unreachable!("only results are passed in the carry"),
            }
        }
        let in_order = |order: [usize; 3], loads: &[Load]| -> Vec<Load> {
            order.iter().filter_map(|&position| loads.get(position).copied()).collect()
        };
        let (start, state, busy) = (self.lines.len(), self.state, self.busy);
        let lengths = ORDERS.into_iter().filter_map(|order| {
            let length = self.load_all(&in_order(order, &loads), kept).then_some(self.lines.len());
            self.lines.truncate(start);
            (self.state, self.busy) = (state, busy);
            Some((length?, order))
        });
        if let Some((_, order)) = lengths.min() {
            self.load_all(&in_order(order, &loads), kept);
            return;
        }
        // The loads are in each other's way in every order, so they go through memory.
        for (register, value) in &mut loads {
            if self.home(*value) != Some(*register) {
                let parked = self.symbols.temporary();
                self.copy(parked.into(), *value);
                *value = parked.into();
            }
        }
        loads.into_iter().for_each(|(register, value)| self.load(register, value));
    }

    /// Returns whether it managed without destroying anything that was still needed.
    fn load_all(&mut self, loads: &[Load], kept: Registers) -> bool {
        let mut filled = kept;
        loads.iter().enumerate().all(|(position, &(register, value))| {
            let later = loads[position + 1..].iter().flat_map(|(_, value)| value.reads());
            self.busy = later.map(|read| self.home(read.into())).collect::<Registers>() | filled;
            let start = self.lines.len();
            self.load(register, value);
            filled = filled | register;
            self.lines[start..].iter().all(|line| match line.item {
                Item::Instruction(mnemonic, operand) => {
                    !Access::of(mnemonic, operand).writes.overlaps(self.busy)
                }
                _ => true,
            })
        })
    }
}

//! Timing calls of chosen routines, from entry to return.

use tetanes_core::cpu::instr::Instr;

use super::{console::Step, instruction::Instruction};
use crate::{CallCycles, Location};

#[derive(Clone)]
pub struct CallTimer {
    routines: Vec<(Location, CallCycles)>,
    /// The calls and interrupts that have not returned, outermost first.
    open: Vec<Open>,
}

#[derive(Clone)]
struct Open {
    /// An index into `routines`; `None` for an interrupt.
    routine: Option<usize>,
    stack_pointer: u8,
    /// The cycle of entry, moved on by the length of each interrupt since.
    start: u64,
}

impl CallTimer {
    pub fn new(entries: &[Location]) -> Self {
        let routines = entries.iter().map(|&entry| (entry, CallCycles::default())).collect();
        Self { routines, open: Vec::new() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Location> {
        self.routines.iter().map(|(entry, _)| entry)
    }

    pub fn finished(&self) -> Vec<CallCycles> {
        self.routines.iter().map(|&(_, cycles)| cycles).collect()
    }

    /// The calls under way will never return.
    pub fn abandon(&mut self) {
        self.open.clear();
    }

    /// Tells whether `instruction` is the entry of one of the routines.
    #[inline(always)]
    pub fn before(&mut self, instruction: &Instruction, now: u64) -> bool {
        let mut is_entry = false;
        for (index, (entry, _)) in self.routines.iter().enumerate() {
            if entry.matches(instruction.location) {
                is_entry = true;
                let (routine, stack_pointer) = (Some(index), instruction.stack_pointer);
                // A routine whose entry is also the top of a loop is still the same call.
                let same =
                    |open: &Open| (open.routine, open.stack_pointer) == (routine, stack_pointer);
                if !self.open.iter().any(same) {
                    self.open.push(Open { routine, stack_pointer, start: now });
                }
            }
        }
        is_entry
    }

    #[inline(always)]
    pub fn after(&mut self, instruction: &Instruction, step: &Step) {
        if self.open.is_empty() {
            return;
        }
        let now = step.start + u64::from(step.cycles);
        let unwound = |open: &mut Open| open.stack_pointer < step.stack_pointer;
        match instruction.kind {
            Instr::RTS | Instr::RTI => {
                while let Some(Open { routine, start, .. }) = self.open.pop_if(unwound) {
                    match routine {
                        Some(index) => self.routines[index].1.record(now - start),
                        None => self.open.iter_mut().for_each(|outer| outer.start += now - start),
                    }
                }
            }
            // These calls are abandoned, and will never return.
            Instr::TXS => while self.open.pop_if(unwound).is_some() {},
            _ => {}
        }
        if step.interrupted && !self.open.is_empty() {
            let stack_pointer = step.stack_pointer.wrapping_sub(3);
            self.open.push(Open { routine: None, stack_pointer, start: now });
        }
    }
}

//! Makes a failing call small, and finds the undeclared state that it hangs on.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::{Call, Ending, Runner};
use crate::cpu::register;
use crate::{ContractError, Count, Failure, Inputs, Slot};

/// Instructions that explaining one call may run.
const MAX_STEPS: u64 = 4_000_000;
/// A longer array is shown by the elements that are not 0.
const MAX_LISTED_BYTES: usize = 16;

impl Runner<'_> {
    /// What is wrong with `call`, if anything definitely is.
    pub fn failure(&mut self, mut call: Call) -> Result<Option<Failure>, ContractError> {
        let ending = self.replay(&call);
        if !matches!(ending, Ending::Broke(_) | Ending::Undefined(..)) {
            return Ok(None);
        }
        self.steps = 0;
        let ending = self.shrink(&mut call, ending);
        let (contract, inputs) = (self.contract, self.inputs(&call));
        let breach = match ending.clone() {
            Ending::Broke(breach) => breach,
            Ending::Undefined(output, error) => {
                return Err(ContractError::Undefined { output, error, inputs });
            }
            _ => return Ok(None),
        };
        let (mut undeclared, mut changed_data) = (Vec::new(), Vec::new());
        self.known_astray = Some(breach.clone());
        let mut matters = self.undeclared_that_matters(&call, &ending);
        self.add_those_that_seldom_matter(&mut matters, &call, &ending);
        self.known_astray = None;
        for (slot, value) in matters {
            match slot.address().filter(|address| contract.image.kind(*address).is_loaded_data()) {
                Some(address) if value != contract.image.byte(address) => {
                    changed_data.push((address, value))
                }
                Some(_) => {}
                None => undeclared.push((slot, value)),
            }
        }
        Ok(Some(Failure {
            breach,
            inputs,
            undeclared,
            changed_data,
            stack_pointer: None,
            failing_inputs: Count::new(1_u8, false),
        }))
    }

    /// The undeclared slots, with their values, that would change `ending` if they held others.
    pub fn undeclared_that_matters(&mut self, call: &Call, ending: &Ending) -> Vec<(Slot, u8)> {
        self.steps = 0;
        let values = self.suspects(call, ending);
        let matters = |&(slot, value): &(Slot, u8)| {
            let others = [self.plain_value(slot), value ^ 1, value ^ 0x80, !value];
            others.into_iter().any(|other| {
                self.replay_with(call, slot, other).is_some_and(|changed| changed != *ending)
            })
        };
        values.into_iter().filter(matters).collect()
    }

    /// A loop count that was never set may give the same wrong result for all but a few values.
    /// So every value is tried, in all the other slots at once, since most have no say.
    fn add_those_that_seldom_matter(
        &mut self,
        matters: &mut Vec<(Slot, u8)>,
        call: &Call,
        ending: &Ending,
    ) {
        self.steps = 0;
        let suspects = self.suspects(call, ending);
        let mut found: BTreeSet<_> = matters.iter().copied().collect();
        for value in 0..=u8::MAX {
            let others = suspects.iter().filter(|it| !found.contains(it)).copied().collect();
            let Some(culprits) = self.culprits(call, ending, others, value) else { break };
            found.extend(culprits);
        }
        *matters = suspects.into_iter().filter(|it| found.contains(it)).collect();
    }

    /// Those of `suspects` that it takes to change `ending`, by holding `value`. `None` if
    /// explaining has taken long enough.
    fn culprits(
        &mut self,
        call: &Call,
        ending: &Ending,
        mut suspects: Vec<(Slot, u8)>,
        value: u8,
    ) -> Option<Vec<(Slot, u8)>> {
        let mut changes_ending = |changed: &[(Slot, u8)]| {
            let mut other = call.clone();
            changed.iter().for_each(|(slot, _)| other.set(*slot, value & self.mask(*slot)));
            self.steps += call.memory.len() as u64;
            (self.steps <= MAX_STEPS).then(|| self.replay(&other) != *ending)
        };
        if !changes_ending(&suspects)? {
            return Some(Vec::new());
        }
        for index in (0..suspects.len()).rev() {
            let spared = suspects.remove(index);
            if !changes_ending(&suspects)? {
                suspects.insert(index, spared);
            }
        }
        Some(suspects)
    }

    /// The undeclared slots, with their values, that may be named as a cause of `ending`.
    fn suspects(&self, call: &Call, ending: &Ending) -> Vec<(Slot, u8)> {
        let mut slots = self.undeclared(call);
        // A place that is not preserved is already shown with its value.
        if let Ending::Broke(crate::Breach::NotPreserved { name, .. }) = ending {
            let changed = self.contract.outputs.iter().filter(|output| output.name == *name);
            changed.for_each(|output| {
                slots.retain(|slot| !output.place.slots().iter().any(|own| own.overlaps(*slot)))
            });
        }
        slots.into_iter().map(|slot| (slot, call.get(self.contract, slot))).collect()
    }

    pub fn inputs(&self, call: &Call) -> Inputs {
        let get = |slot| call.get(self.contract, slot);
        let each = self.contract.inputs.iter().map(|input| {
            let bytes: Vec<u8> = input.place.slots().iter().copied().map(get).collect();
            let value = if !input.is_array {
                input.place.value(get).to_string()
            } else if bytes.len() <= MAX_LISTED_BYTES {
                format!("{bytes:?}")
            } else {
                let set = bytes.iter().enumerate().filter(|(_, byte)| **byte != 0);
                let listed: String =
                    set.map(|(index, byte)| format!("{index}: {byte}, ")).collect();
                format!("[{listed}{} 0]", if listed.is_empty() { "all" } else { "the rest" })
            };
            (input.name.clone(), value)
        });
        Inputs(each.collect())
    }

    /// Brings each slot as near to its plain value as it can go while the call still fails.
    fn shrink(&mut self, call: &mut Call, mut ending: Ending) -> Ending {
        let slots = [self.undeclared(call), self.contract.input_slots().collect()].concat();
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for &slot in &slots {
                let plain = self.plain_value(slot);
                for undone in [0xFF, 0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1] {
                    let value = plain ^ (call.get(self.contract, slot) ^ plain) & !undone;
                    if let Some(other) = self.replay_with(call, slot, value)
                        && is_alike(&other, &ending)
                    {
                        call.set(slot, value);
                        (ending, improved) = (other, true);
                    }
                }
            }
        }
        ending
    }

    /// `None` if that would be the same call, or if explaining has taken long enough.
    fn replay_with(&mut self, call: &Call, slot: Slot, value: u8) -> Option<Ending> {
        let mask = self.mask(slot);
        if self.steps > MAX_STEPS || call.get(self.contract, slot) == value & mask {
            return None;
        }
        self.steps += call.memory.len() as u64;
        let mut other = call.clone();
        other.set(slot, value & mask);
        Some(self.replay(&other))
    }

    fn mask(&self, slot: Slot) -> u8 {
        match slot {
            Slot::Flag(bit) => self.contract.image.cpu().mask(register::F) >> bit & 1,
            Slot::Register(register) => self.contract.image.cpu().mask(register.into()),
            Slot::Memory(_) => 0xFF,
        }
    }

    fn plain_value(&self, slot: Slot) -> u8 {
        let undeclared =
            slot.address().filter(|_| !self.contract.input_slots().any(|input| input == slot));
        undeclared.map_or(0, |address| self.contract.image.byte(address))
    }

    fn undeclared(&self, call: &Call) -> Vec<Slot> {
        let registers = (0..register::COUNT).filter(|number| *number != register::F);
        let registers = registers.map(|number| Slot::Register(number as u8));
        let slots = (0..8)
            .map(Slot::Flag)
            .chain(registers)
            .chain(call.memory.keys().copied().map(Slot::Memory));
        slots
            .filter(|slot| !self.contract.input_slots().any(|input| input.overlaps(*slot)))
            .collect()
    }
}

fn is_alike(a: &Ending, b: &Ending) -> bool {
    match (a, b) {
        (Ending::Broke(a), Ending::Broke(b)) => discriminant(a) == discriminant(b),
        _ => discriminant(a) == discriminant(b),
    }
}

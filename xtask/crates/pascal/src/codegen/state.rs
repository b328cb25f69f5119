//! What the registers and flags hold at some point.

use super::names::Name;
use crate::m6502::{Register, Registers};

/// A register can be known to equal this many values at once.
const NAMES_EACH: usize = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct State {
    held: [[Option<Name>; NAMES_EACH]; 3],
    /// A bit for each place in `held`: memory does not have that variable's value yet.
    unsaved: u8,
    /// The registers that N and Z describe.
    pub flags: Registers,
    /// The byte of memory that they describe.
    pub flags_of: Option<Name>,
    /// After a branch, the carry on the way to each successor. Otherwise the two are the same.
    pub carry: [Option<bool>; 2],
}

impl State {
    pub fn names_in(&self, register: Register) -> impl Iterator<Item = Name> + use<> {
        self.held[register as usize].into_iter().flatten()
    }

    /// Each value with its register, and whether it is unsaved.
    pub fn contents(&self) -> impl Iterator<Item = (Register, Name, bool)> + use<> {
        let State { held, unsaved, .. } = *self;
        (0..3 * NAMES_EACH).filter_map(move |slot| {
            let name = held[slot / NAMES_EACH][slot % NAMES_EACH]?;
            Some((Register::ALL[slot / NAMES_EACH], name, unsaved >> slot & 1 == 1))
        })
    }

    pub fn holds(&self, register: Register, name: Name) -> bool {
        self.held[register as usize].contains(&Some(name))
    }

    /// A if it will do.
    pub fn holder(&self, name: Name) -> Option<Register> {
        Register::ALL.into_iter().find(|&register| self.holds(register, name))
    }

    /// A register that has the value, and that N and Z describe.
    pub fn described(&self, name: Name) -> Option<Register> {
        Register::ALL.into_iter().find(|&it| self.flags.overlaps(it) && self.holds(it, name))
    }

    pub fn without_flags(self) -> State {
        State { flags: Registers::NONE, ..self }
    }

    pub fn is_only_in(&self, register: Register, name: Name) -> bool {
        Register::ALL.into_iter().all(|other| other == register || !self.holds(other, name))
    }

    /// Each once, however many registers have it.
    pub fn unsaved(&self) -> impl Iterator<Item = Name> {
        let (slots, mut left) = (self.held.as_flattened(), self.unsaved);
        std::iter::from_fn(move || {
            let name = (*slots.get(left.trailing_zeros() as usize)?)?;
            left &= !self.slots_of(name);
            Some(name)
        })
    }

    pub fn is_unsaved(&self, name: Name) -> bool {
        self.unsaved != 0 && self.unsaved & self.slots_of(name) != 0
    }

    pub fn mark_saved(&mut self, name: Name) {
        self.unsaved &= !self.slots_of(name);
    }

    fn slots_of(&self, name: Name) -> u8 {
        let slots = self.held.as_flattened().iter().rev();
        slots.fold(0, |bits, &held| bits << 1 | u8::from(held == Some(name)))
    }

    pub fn is_full(&self, register: Register) -> bool {
        !self.held[register as usize].contains(&None)
    }

    /// The register must not be full.
    pub fn add(&mut self, register: Register, name: Name, is_unsaved: bool) {
        let slots = &mut self.held[register as usize];
        let free = usize::from(slots[0].is_some());
        slots[free] = Some(name);
        self.unsaved |= u8::from(is_unsaved) << (register as usize * NAMES_EACH + free);
    }

    pub fn clear(&mut self, register: Register) {
        self.forget(|held_in, _| held_in == register);
    }

    pub fn copy(&mut self, from: Register, to: Register) {
        let (from, to) = (from as usize, to as usize);
        self.held[to] = self.held[from];
        let bits = self.unsaved >> (from * NAMES_EACH) & 3;
        self.unsaved = self.unsaved & !(3 << (to * NAMES_EACH)) | bits << (to * NAMES_EACH);
    }

    pub fn forget(&mut self, mut is_gone: impl FnMut(Register, Name) -> bool) {
        for (slot, held) in self.held.as_flattened_mut().iter_mut().enumerate() {
            if held.take_if(|name| is_gone(Register::ALL[slot / NAMES_EACH], *name)).is_some() {
                self.unsaved &= !(1 << slot);
            }
        }
    }

    /// Puts each register's names in order, so that equal states compare equal.
    pub fn tidy(&mut self) {
        for (register, slots) in self.held.iter_mut().enumerate() {
            if slots[0] < slots[1] {
                slots.swap(0, 1);
                let bits = self.unsaved >> (register * NAMES_EACH);
                self.unsaved ^= (((bits ^ bits >> 1) & 1) * 3) << (register * NAMES_EACH);
            }
        }
    }
}

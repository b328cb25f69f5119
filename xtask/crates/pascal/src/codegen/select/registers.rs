//! Gets values into registers and back to memory, without touching the carry.
//!
//! A new value stays in its register, unsaved, until the register is needed for something else.

use super::Trial;
use crate::codegen::names::{Keeping, Name};
use crate::ir::Value;
use crate::m6502::Register::{A, X, Y};
use crate::m6502::{Address, Operand, Register, Registers};

impl Trial<'_> {
    /// Marks one use of the value by this step as over.
    pub(super) fn done_with(&mut self, name: Name) {
        let is_open = |&(at, &used): &(usize, &Name)| used == name && self.used >> at & 1 == 0;
        if let Some((position, _)) = self.uses.iter().enumerate().find(is_open) {
            self.used |= 1 << position;
        }
    }

    fn is_pending(&self, name: Name) -> bool {
        self.uses.iter().enumerate().any(|(at, &used)| used == name && self.used >> at & 1 == 0)
    }

    pub(super) fn is_needed(&self, name: Name) -> bool {
        !self.spent.contains(&name) || self.is_pending(name)
    }

    /// Runs `work`, which must leave these registers as they are.
    pub(super) fn holding<T>(
        &mut self,
        registers: impl Into<Registers>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.locked;
        self.locked = before | registers;
        let outcome = work(self);
        self.locked = before;
        outcome
    }

    /// Makes sure that memory has the variable's value.
    pub(super) fn save(&mut self, name: Name) {
        if self.state.is_unsaved(name)
            && let (Some(register), Some(place)) =
                (self.state.holder(name), self.names[name].place())
        {
            self.emit(register.store(), Operand::at(place.symbol, place.offset, None), name);
            self.state.mark_saved(name);
        }
    }

    /// Empties the register, having stored whatever would be lost.
    pub(super) fn spill(&mut self, register: Register) {
        for name in self.state.names_in(register) {
            if self.state.is_only_in(register, name) && self.is_needed(name) {
                self.save(name);
            }
        }
        self.state.clear(register);
    }

    /// Empties the register. What is in A may go to X or Y instead of to memory.
    pub(super) fn vacate(&mut self, register: Register) {
        let wants = self.setting.wants;
        let is_worth_moving = |name: Name| {
            let is_index = || self.uses.iter().any(|&it| self.names[it].index == Some(name));
            self.state.is_only_in(A, name)
                && self.is_needed(name)
                && (self.state.is_unsaved(name) || wants.is_index(name) || is_index())
        };
        if register == A
            && self.state.names_in(A).any(is_worth_moving)
            && let Some(refuge) = self.choose_refuge()
        {
            self.spill(refuge);
            self.transfer(A, refuge);
        }
        self.spill(register);
    }

    fn choose_refuge(&mut self) -> Option<Register> {
        let (locked, outer) = (self.locked.without(A), self.locked);
        self.locked = locked;
        let refuge = self.choose_register(|_, _| true);
        self.locked = outer;
        refuge.filter(|&refuge| refuge != A)
    }

    /// One of the two must be A, and `to` must have nothing left to lose.
    fn transfer(&mut self, from: Register, to: Register) {
        self.implied(from.transfer_to(to).expect("one of the two is A"));
        self.state.copy(from, to);
        self.state.flags = self.state.flags | from;
    }

    /// The value as an operand. It may change X or Y.
    pub(super) fn operand(&mut self, name: Name) -> Option<Operand> {
        self.save(name);
        self.done_with(name);
        self.address(name, Registers::X | Registers::Y)
    }

    /// Where the value is, with any index in one of these registers.
    pub(super) fn address(&mut self, name: Name, indexes: Registers) -> Option<Operand> {
        let meaning = &self.names[name];
        let place = match meaning.value {
            Value::Immediate(immediate) => return Some(Operand::Immediate(immediate)),
            Value::Place(place) => place,
        };
        let Some(index) = meaning.index else {
            return Some(Operand::at(place.symbol, place.offset, None));
        };
        for byte in meaning.pointer.into_iter().flatten() {
            self.save(byte);
            self.done_with(byte);
        }
        let indexes = if meaning.pointer.is_some() { indexes.without(X) } else { indexes };
        let has_index = |&it: &Register| indexes.overlaps(it) && self.state.holds(it, index);
        let register = match [X, Y].into_iter().find(has_index) {
            Some(register) => register,
            None => self.choose_register(|_, register| indexes.overlaps(register))?,
        };
        self.load(register, index)?;
        Some(match place.pointer {
            Some(pointer) => {
                Operand::Indirect(Address { symbol: pointer.low(), offset: 0, index: Some(Y) })
            }
            None => Operand::at(place.symbol, place.offset, Some(register)),
        })
    }

    /// If it has to do anything, it leaves N and Z describing the value.
    pub(super) fn load(&mut self, register: Register, name: Name) -> Option<()> {
        let (meaning, holder) = (&self.names[name], self.state.holder(name));
        let is_there = self.state.holds(register, name);
        if !is_there && self.locked.overlaps(register) {
            return None;
        }
        match holder {
            Some(_) if is_there => {}
            Some(holder) if holder == A || register == A => {
                self.holding(holder, |trial| trial.vacate(register));
                self.transfer(holder, register);
            }
            Some(holder)
                if self.state.is_unsaved(name) && !self.locked.overlaps(A) && self.either() =>
            {
                self.spill(A);
                self.transfer(holder, A);
                self.spill(register);
                self.transfer(A, register);
            }
            _ => return self.fetch(register, name),
        }
        meaning.addressing().chain([name]).for_each(|used| self.done_with(used));
        Some(())
    }

    fn fetch(&mut self, register: Register, name: Name) -> Option<()> {
        let meaning = &self.names[name];
        if register != A && meaning.pointer.is_some() {
            return None;
        }
        let step = self.state.names_in(register).find_map(|held| {
            register.step(meaning.number()?.wrapping_sub(self.names[held].number()?))
        });
        self.save(name);
        // `ldx` cannot be indexed by X, nor `ldy` by Y.
        let operand = self.address(name, (Registers::X | Registers::Y).without(register))?;
        self.holding(operand.index(), |trial| trial.vacate(register));
        match step {
            Some(step) => self.implied(step),
            None => self.emit(register.load(), operand, name),
        }
        if meaning.keeping != Keeping::Volatile {
            self.state.add(register, name, false);
        }
        self.done_with(name);
        Some(())
    }

    /// Gives the register that the value is then in, which is A unless others will do.
    pub(super) fn load_anywhere(&mut self, name: Name, any_will_do: bool) -> Option<Register> {
        let register = match self.state.holder(name) {
            _ if !any_will_do => A,
            Some(_) => self.choose_register(|trial, it| trial.state.holds(it, name))?,
            None => self.choose_register(|_, _| true)?,
        };
        self.load(register, name).map(|()| register)
    }

    /// Gives the variable the value that is in the register.
    pub(super) fn assign(&mut self, register: Register, name: Name) -> Option<()> {
        let meaning = &self.names[name];
        let can_wait = meaning.keeping == Keeping::Private
            || (meaning.keeping == Keeping::Deferred && self.setting.defers_stores);
        if !can_wait {
            if register != A && !meaning.is_plain() {
                self.holding(register, |trial| trial.vacate(A));
                self.transfer(register, A);
                return self.assign(A, name);
            }
            let indexes = Registers::X | Registers::Y;
            let operand = self.holding(register, |trial| trial.address(name, indexes))?;
            self.emit(register.store(), operand, name);
        }
        self.forget_old_value(name);
        if meaning.keeping != Keeping::Volatile {
            self.make_room(register);
            self.state.add(register, name, can_wait);
        }
        Some(())
    }

    pub(super) fn forget_old_value(&mut self, name: Name) {
        let (names, Some(written)) = (self.names, self.names[name].place()) else { return };
        let is_stale = |held: Name| names[held].value.depends_on(written);
        self.state.forget(|_, held| is_stale(held));
        self.state.flags_of.take_if(|held| is_stale(*held));
    }

    /// Forgets the least useful of the register's names, if it has no room for another.
    fn make_room(&mut self, register: Register) {
        let worth = |name: &Name| match self.is_needed(*name) {
            true => self.setting.wants.worth(*name, register) + 1.0,
            false => 0.0,
        };
        let names = self.state.names_in(register).filter(|_| self.state.is_full(register));
        if let Some(least) = names.min_by(|one, other| worth(one).total_cmp(&worth(other))) {
            if self.is_needed(least) && self.state.is_only_in(register, least) {
                self.save(least);
            }
            self.state.forget(|held_in, name| (held_in, name) == (register, least));
        }
    }
}

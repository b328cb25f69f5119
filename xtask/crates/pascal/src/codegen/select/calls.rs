//! Gets several values into their registers at once: for a call, a return, or another block.

use super::Trial;
use crate::codegen::Conventions;
use crate::codegen::names::{Keeping, Name};
use crate::codegen::state::State;
use crate::codegen::steps::{BlockSteps, InRegisters};
use crate::ir::{Call, Callee};
use crate::m6502::Mnemonic::{Jsr, Rts};
use crate::m6502::Register::{A, X, Y};
use crate::m6502::{Operand, Register, Registers};

impl Trial<'_> {
    /// Every value must be plain. `must_save` says which unsaved variables memory has to have.
    fn arrange(&mut self, goal: InRegisters, must_save: impl Fn(&Self, Name) -> bool) {
        for (_, name, is_unsaved) in self.state.contents() {
            if is_unsaved && must_save(self, name) {
                self.save(name);
            }
        }
        let wanted_in = |register: Register| goal[register as usize];
        loop {
            let is_met =
                |it: Register| wanted_in(it).is_some_and(|name| self.state.holds(it, name));
            self.locked = Register::ALL.into_iter().filter(|&it| is_met(it)).collect();
            let unmet = [X, Y, A].into_iter().filter(|&it| !is_met(it));
            let unmet = unmet.filter_map(|register| Some((register, wanted_in(register)?)));
            let is_source = |register: Register| {
                let mut names = unmet.clone().map(|(_, name)| name);
                names.any(|name| {
                    self.state.holds(register, name) && self.state.is_only_in(register, name)
                })
            };
            let Some((register, name)) = unmet.clone().min_by_key(|&(it, _)| is_source(it)) else {
                self.locked = Registers::NONE;
                return;
            };
            // Going from X to Y by way of A saves a store, if A has nothing to lose.
            let is_a_free = !is_source(A)
                && self
                    .state
                    .names_in(A)
                    .all(|it| !self.state.is_unsaved(it) || !self.is_needed(it));
            if register != A && is_a_free && !self.locked.overlaps(A) && self.state.is_unsaved(name)
            {
                self.move_to(A, name);
            }
            self.move_to(register, name);
        }
    }

    /// Loads a plain value into a register that is not locked, and makes no choice.
    fn move_to(&mut self, register: Register, name: Name) {
        let (locked, used) = (self.locked, self.used);
        self.locked = Registers::ALL.without(register);
        self.load(register, name).expect("a plain value needs no other register");
        (self.locked, self.used) = (locked, used);
    }

    /// Changes the state to the one that a block starts in, which has one name to a register.
    pub fn enter(&mut self, goal: &State, block: &BlockSteps) {
        let names = self.names;
        self.state.forget(|_, name| !block.needs(name, names));
        let wanted = Register::ALL.map(|register| goal.names_in(register).next());
        self.arrange(wanted, |_, name| !goal.is_unsaved(name));
        for register in Register::ALL.into_iter().filter(|&it| goal.flags.overlaps(it)) {
            if !self.state.flags.overlaps(register) {
                self.immediate(register.compare(), 0);
                self.know_carry(Some(true));
            }
        }
        goal.carry[0].inspect(|&carry| self.set_carry(carry));
    }

    pub(super) fn call(
        &mut self,
        call: &Call,
        arguments: InRegisters,
        results: InRegisters,
        changes: Registers,
    ) -> Option<()> {
        let (names, effects, symbols) = (self.names, self.setting.effects, self.setting.symbols);
        let is_runtime = matches!(call.callee, Callee::Runtime(_));
        self.arrange(arguments, |_, name| {
            let is_touched = |read| is_runtime || effects.may_touch(call, read, symbols);
            names[name].keeping == Keeping::Deferred && names[name].value.reads().any(is_touched)
        });
        self.used = u32::MAX;
        for (register, result) in Register::ALL.into_iter().zip(results) {
            if changes.overlaps(register) || result.is_some() {
                self.spill(register);
            }
        }
        self.emit_at(Jsr, Conventions::label(call).into(), false);
        self.state.forget(|_, name| {
            names[name].value.reads().any(|read| effects.may_write(call, read, symbols))
        });
        (self.state.flags, self.state.flags_of) = (Registers::NONE, None);
        self.know_carry(None);
        let mut results = Register::ALL.into_iter().zip(results);
        results.try_for_each(|(register, to)| to.map_or(Some(()), |to| self.assign(register, to)))
    }

    pub(super) fn leave_function(
        &mut self,
        results: InRegisters,
        carry: Option<bool>,
    ) -> Option<()> {
        self.arrange(results, |trial, name| trial.names[name].keeping == Keeping::Deferred);
        carry.inspect(|&carry| self.set_carry(carry));
        self.emit_at(Rts, Operand::None, false);
        self.state = State::default();
        Some(())
    }
}

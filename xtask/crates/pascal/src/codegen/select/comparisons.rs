//! Comparisons, for a branch or for the carry.

use super::{Code, Trial};
use crate::codegen::names::{Keeping, Name};
use crate::codegen::steps::{Compared, Test};
use crate::ir::Comparison::{AtLeast, Below, Equal, NotEqual};
use crate::m6502::Mnemonic;
use crate::m6502::Mnemonic::*;
use crate::m6502::Register::A;

impl Trial<'_> {
    /// Leaves N describing the value, and Z too unless only the sign matters.
    pub(super) fn set_flags(&mut self, name: Name, is_for_sign: bool) -> Option<()> {
        let meaning = &self.names[name];
        if self.state.flags_of == Some(name) || self.state.described(name).is_some() {
            meaning.addressing().chain([name]).for_each(|used| self.done_with(used));
            return Some(());
        }
        if is_for_sign && meaning.is_plain() && meaning.place().is_some() && self.either() {
            let operand = self.operand(name)?;
            self.emit(Bit, operand, name);
            return Some(());
        }
        let holder = self.state.holder(name).filter(|&it| it == A || !self.keeps_carry);
        match holder.filter(|_| !self.either()) {
            Some(A) if self.keeps_carry => self.immediate(Ora, 0),
            Some(register) => {
                self.immediate(register.compare(), 0);
                self.know_carry(Some(true));
                self.state.flags = register.into();
            }
            None => {
                let register = self.choose_register(|trial, it| !trial.state.holds(it, name))?;
                return self.load(register, name);
            }
        }
        meaning.addressing().chain([name]).for_each(|used| self.done_with(used));
        Some(())
    }

    /// Sets the flags as subtracting would.
    fn compare(&mut self, left: Name, right: Name) -> Option<()> {
        let register = self.load_anywhere(left, self.names[right].is_plain())?;
        let operand = self.holding(register, |trial| trial.operand(right))?;
        self.emit(register.compare(), operand, right);
        Some(())
    }

    fn compare_for_equality(&mut self, left: Name, right: Name) -> Option<()> {
        if self.swaps(left, right) { self.compare(right, left) } else { self.compare(left, right) }
    }

    /// Gives the branch that is then taken if the test holds.
    pub(super) fn test_in_one_branch(&mut self, test: Test) -> Option<Mnemonic> {
        let Compared { left, comparison, right } = match test {
            Test::Carry(wanted) => return Some(if wanted { Bcs } else { Bcc }),
            Test::Compared(compared) => compared,
            Test::TopBits { .. } => return None,
        };
        let holds = match (comparison, self.names[right].number()) {
            (Equal | NotEqual, Some(0)) => self.set_flags(left, false).map(|()| Beq),
            (Below | AtLeast, Some(0x80)) => self.set_flags(left, true).map(|()| Bpl),
            (Equal | NotEqual, Some(near @ (1 | 0xFF)))
                if !self.setting.wants.has(left) && self.either() =>
            {
                let register = self.choose_register(|_, register| register != A)?;
                self.load(register, left)?;
                self.vacate(register);
                self.implied(register.step(near.wrapping_neg())?);
                Some(Beq)
            }
            (Equal | NotEqual, _) => self.compare_for_equality(left, right).map(|()| Beq),
            (Below | AtLeast, _) => self.compare(left, right).map(|()| Bcc),
        }?;
        if matches!(comparison, Equal | Below) { Some(holds) } else { holds.opposite() }
    }

    pub(super) fn branch(&mut self, test: Test) -> Option<()> {
        match test {
            Test::TopBits { value, mask, wanted, is_equal } => {
                let operand = self.operand(value)?;
                self.emit(Bit, operand, value);
                self.save_some();
                let mut tests = [(0x80, Bpl, Bmi), (0x40, Bvc, Bvs)];
                // Most bits are clear most of the time, so the one that must be set usually decides.
                tests.sort_by_key(|&(bit, ..)| wanted & bit == 0);
                for (bit, if_clear, if_set) in tests.into_iter().filter(|it| mask & it.0 != 0) {
                    let differs = if wanted & bit == 0 { if_set } else { if_clear };
                    self.leave(differs, usize::from(is_equal));
                }
                self.record(Code::Leave(Jmp, usize::from(!is_equal)));
            }
            Test::Compared(Compared { left, comparison: order @ (Below | AtLeast), right })
                if self.swaps(left, right) =>
            {
                let below = usize::from(order == AtLeast);
                self.compare(right, left)?;
                self.save_some();
                self.leave(Bcc, 1 - below);
                self.leave(Bne, below);
                self.record(Code::Leave(Jmp, 1 - below));
                self.state.carry[below] = Some(true);
            }
            _ => {
                let holds = self.test_in_one_branch(test)?;
                self.save_some();
                self.leave(holds, 0);
                self.record(Code::Leave(Jmp, 1));
                if let Bcc | Bcs = holds {
                    self.state.carry = [Some(holds == Bcs), Some(holds == Bcc)];
                }
            }
        }
        Some(())
    }

    fn leave(&mut self, branch: Mnemonic, successor: usize) {
        self.cost += 2.0 + 2.5 * self.setting.weight;
        self.record(Code::Leave(branch, successor));
    }

    /// One store before a branch may do for a store on each way out.
    fn save_some(&mut self) {
        for (_, name, _) in self.state.contents() {
            if self.state.is_unsaved(name) && self.is_needed(name) && self.either() {
                self.save(name);
            }
        }
    }

    pub(super) fn compare_into_carry(&mut self, compared: Compared) -> Option<()> {
        let Compared { left, comparison, right } = compared;
        let is_volatile = self.names[left].keeping == Keeping::Volatile;
        match (comparison, self.names[right].number()) {
            (AtLeast, Some(0x80)) if !is_volatile && self.either() => {
                self.take_into_a(left)?;
                self.implied(Asl);
            }
            (AtLeast, _) => self.compare(left, right)?,
            (Equal, Some(0)) if self.either() => self.compare(right, left)?,
            (Equal, _) => {
                self.compare_for_equality(left, right)?;
                self.unless(Beq, |trial| trial.implied(Clc));
                self.know_carry(None);
            }
            (NotEqual, Some(0)) => {
                let register = self.load_anywhere(left, true)?;
                self.immediate(register.compare(), 1);
            }
            (NotEqual, _) => {
                let operand = self.prepare_a(left, right)?;
                self.emit(Eor, operand, right);
                self.immediate(Cmp, 1);
            }
            (Below, Some(limit @ 1..)) if self.either() => {
                let operand = self.operand(left)?;
                self.holding(operand.index(), |trial| trial.vacate(A));
                self.immediate(Lda, limit - 1);
                self.emit(Cmp, operand, left);
            }
            (Below, Some(limit @ 1..)) => {
                // Complements are in the opposite order.
                self.take_into_a(left)?;
                self.immediate(Eor, 0xFF);
                self.immediate(Cmp, limit.wrapping_neg());
            }
            (Below, _) => {
                // With a borrow, right - left only carries if right is the greater.
                let operand = self.prepare_a(right, left)?;
                self.set_carry(false);
                self.emit(Sbc, operand, left);
            }
        }
        Some(())
    }
}

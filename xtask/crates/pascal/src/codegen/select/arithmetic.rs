//! Sums, shifts and bitwise work: in A, by stepping X or Y, or in memory.

use super::Trial;
use crate::codegen::names::{Keeping, Name};
use crate::codegen::steps::{LinkStep, Passes, Test};
use crate::ir::{Chain, Place};
use crate::m6502::Mnemonic::*;
use crate::m6502::Register::A;
use crate::m6502::{Mnemonic, Operand, Registers};
use crate::symbols::Storage;

const FIRST_REGISTER: u16 = 0x2000;
/// The most that it can pay to add by stepping X or Y, and by stepping a byte of memory.
const MOST_REGISTER_STEPS: u8 = 5;
const MOST_MEMORY_STEPS: u8 = 2;
/// From here on it is shorter to rotate the other way.
const NEARER_BY_ROTATING: u8 = 6;

impl Trial<'_> {
    pub(super) fn logic(
        &mut self,
        to: Name,
        mnemonic: Mnemonic,
        left: Name,
        right: Name,
    ) -> Option<()> {
        let (left, right) = if self.swaps(left, right) { (right, left) } else { (left, right) };
        let operand = self.prepare_a(left, right)?;
        self.emit(mnemonic, operand, right);
        self.assign(A, to)
    }

    /// Chooses whether the right operand goes in a register, where that could gain anything.
    pub(super) fn swaps(&mut self, left: Name, right: Name) -> bool {
        let needs_index = !self.names[left].is_plain() && !self.names[right].is_plain();
        let is_held = self.state.holder(right).is_some() && self.names[right].place().is_some();
        (is_held || needs_index) && self.either()
    }

    /// Puts the left operand in A, which can then be changed, and gives the right as an operand.
    pub(super) fn prepare_a(&mut self, left: Name, right: Name) -> Option<Operand> {
        self.load(A, left)?;
        let operand = self.holding(A, |trial| trial.operand(right))?;
        self.holding(operand.index(), |trial| trial.vacate(A));
        Some(operand)
    }

    /// Puts the value in A, which can then be changed.
    pub(super) fn take_into_a(&mut self, name: Name) -> Option<()> {
        self.load(A, name).map(|()| self.vacate(A))
    }

    /// Changes a byte of memory where it is.
    fn modify(&mut self, name: Name, mnemonic: Mnemonic, count: u8) -> Option<()> {
        self.save(name);
        let operand = self.address(name, Registers::X)?;
        (0..count).for_each(|_| self.emit(mnemonic, operand, name));
        self.forget_old_value(name);
        self.state.flags_of = Some(name).filter(|&it| self.names[it].keeping != Keeping::Volatile);
        Some(())
    }

    /// Whether it could pay to change the value in memory this many times. The NMI must not see a
    /// shared one half done.
    fn can_modify(&self, name: Name, count: u8) -> bool {
        let meaning = &self.names[name];
        // Such an instruction writes twice, which a hardware register would notice.
        let is_in_ram = |place: Place| {
            !matches!(self.setting.symbols[place.symbol].storage, Storage::Fixed(FIRST_REGISTER..))
        };
        let is_once_only = meaning.keeping == Keeping::Volatile || !meaning.is_plain();
        meaning.pointer.is_none()
            && count <= if is_once_only { 1 } else { MOST_MEMORY_STEPS }
            && meaning.place().is_some_and(is_in_ram)
    }

    pub(super) fn shift(
        &mut self,
        to: Name,
        is_left: bool,
        from: Name,
        count: u8,
        carry: Option<bool>,
    ) -> Option<()> {
        let (shift, back, rotate_back) = if is_left { (Asl, Lsr, Ror) } else { (Lsr, Asl, Rol) };
        if to == from && self.can_modify(to, count) && self.either() {
            return self.modify(to, shift, count).map(|()| self.know_carry(carry));
        }
        self.take_into_a(from)?;
        if count == 7 {
            self.implied(back);
            self.immediate(Lda, 0);
            self.implied(rotate_back);
            self.know_carry(Some(false));
        } else if count == NEARER_BY_ROTATING {
            [back, rotate_back, rotate_back].into_iter().for_each(|each| self.implied(each));
            self.immediate(And, if is_left { 0xFF << count } else { 0xFF >> count });
        } else {
            (0..count).for_each(|_| self.implied(shift));
            self.know_carry(carry);
        }
        self.assign(A, to)
    }

    pub(super) fn sign(&mut self, to: Name, from: Name) -> Option<()> {
        let register = self.choose_register(|_, _| true)?;
        if let Some(step_down) = register.step(0xFF) {
            self.vacate(register);
            self.immediate(register.load(), 0);
            self.holding(register, |trial| trial.set_flags(from, true))?;
            self.unless(Bpl, |trial| trial.implied(step_down));
        } else {
            self.take_into_a(from)?;
            self.immediate(Ora, 0x7F);
            self.unless(Bmi, |trial| trial.immediate(Lda, 0));
        }
        self.assign(register, to)
    }

    pub(super) fn link(&mut self, link: LinkStep) -> Option<()> {
        if link.is_shift() {
            return self.rotate(link);
        }
        let LinkStep { to, chain, left, right, carry, .. } = link;
        let constant =
            self.names[right].number().map(|it| if chain == Chain::Add { it } else { !it });
        if let (Some(constant), Some(carry)) = (constant, carry)
            && link.passes != Passes::Sign
        {
            return self.add_constant(link, u16::from(constant) + u16::from(carry));
        }
        let swaps = self.swaps(left, right);
        let (first, second) = if swaps { (right, left) } else { (left, right) };
        let operand = self.prepare_a(first, second)?;
        if swaps && chain == Chain::Subtract {
            // To subtract is to add the complement.
            self.immediate(Eor, 0xFF);
        }
        carry.inspect(|&carry| self.set_carry(carry));
        match constant {
            Some(constant) if !swaps => self.add_immediate(constant),
            _ => self.emit(if chain == Chain::Add || swaps { Adc } else { Sbc }, operand, second),
        }
        if link.passes == Passes::Sign {
            // After an overflow the carry is the true sign already.
            self.unless(Bvs, |trial| trial.immediate(Cmp, 0x80));
        }
        self.know_carry(link.outcome);
        to.map_or(Some(()), |to| self.assign(A, to))
    }

    /// The amount is from 0 to 256, and includes the carry.
    fn add_constant(&mut self, link: LinkStep, amount: u16) -> Option<()> {
        let (by, count) = match amount as u8 {
            up @ ..0x80 => (1, up),
            down => (0xFF, down.wrapping_neg()),
        };
        if let Some(to) = link.to.filter(|_| link.passes == Passes::Nothing && count > 0) {
            let in_memory = to == link.left && self.can_modify(to, count);
            // Nothing may come between the read of a shared variable and its write.
            let must = in_memory && self.names[to].keeping == Keeping::Volatile;
            if must || (in_memory && self.either()) {
                return self.modify(to, if by == 1 { Inc } else { Dec }, count);
            }
            let is_near = count <= MOST_REGISTER_STEPS && self.names[to].is_plain();
            let register = self.choose_register(|trial, register| match register {
                A => !trial.keeps_carry,
                _ => is_near && (count <= 2 || trial.state.holder(link.left).is_some()),
            })?;
            if let Some(step) = register.step(by) {
                self.load(register, link.left)?;
                self.vacate(register);
                (0..count).for_each(|_| self.implied(step));
                return self.assign(register, to);
            }
        }
        self.take_into_a(link.left)?;
        let with = |carry: bool| u8::try_from(amount.checked_sub(carry.into())?).ok();
        let carry = self.state.carry[0].filter(|&known| with(known).is_some());
        let carry = carry.unwrap_or(amount > 0x80);
        self.set_carry(carry);
        self.add_immediate(with(carry)?);
        self.know_carry(link.outcome);
        link.to.map_or(Some(()), |to| self.assign(A, to))
    }

    /// A large number is written as the subtraction that it is the same as.
    fn add_immediate(&mut self, number: u8) {
        if number < 0x80 { self.immediate(Adc, number) } else { self.immediate(Sbc, !number) }
    }

    fn rotate(&mut self, link: LinkStep) -> Option<()> {
        let LinkStep { to, left, .. } = link;
        let mnemonic = match (link.chain, link.carry) {
            (Chain::RotateRight, Some(false)) => Lsr,
            (Chain::RotateRight, _) => Ror,
            (_, Some(false)) => Asl,
            _ => Rol,
        };
        if link.carry == Some(true) {
            self.set_carry(true);
        }
        let is_scrap = self.names[left].keeping == Keeping::Private && self.spent.contains(&left);
        let in_memory = to.map_or(is_scrap, |to| to == left) && self.can_modify(left, 1);
        if in_memory && (self.names[left].keeping == Keeping::Volatile || self.either()) {
            return self.modify(left, mnemonic, 1).map(|()| self.know_carry(link.outcome));
        }
        self.take_into_a(left)?;
        self.implied(mnemonic);
        self.know_carry(link.outcome);
        to.map_or(Some(()), |to| self.assign(A, to))
    }

    pub(super) fn step_if(&mut self, place: Name, by: u8, test: Test) -> Option<()> {
        self.keeps_carry |= matches!(test, Test::Carry(_));
        let is_plain = self.names[place].is_plain();
        let register = self.choose_register(|trial, register| match register {
            A => true,
            _ => {
                is_plain && (trial.state.holder(place).is_some() || trial.setting.wants.has(place))
            }
        })?;
        let Some(step) = register.step(by) else {
            if let (Test::Carry(_), true) = (test, self.state.holds(A, place) && self.either()) {
                self.state.forget(|register, name| (register, name) == (A, place));
                self.vacate(A);
                self.add_immediate(if by == 1 { 0 } else { by });
                return self.assign(A, place);
            }
            self.save(place);
            let operand = self.address(place, Registers::X)?;
            let holds = self.holding(operand.index(), |trial| trial.test_in_one_branch(test))?;
            let mnemonic = if by == 1 { Inc } else { Dec };
            self.unless(holds.opposite()?, |trial| trial.emit(mnemonic, operand, place));
            self.forget_old_value(place);
            return Some(());
        };
        self.load(register, place)?;
        let holds = self.holding(register, |trial| trial.test_in_one_branch(test))?;
        self.state.forget(|held_in, name| (held_in, name) == (register, place));
        self.spill(register);
        self.unless(holds.opposite()?, |trial| trial.implied(step));
        self.assign(register, place)
    }

    pub(super) fn take_carry(&mut self, to: Name, inverted: bool) -> Option<()> {
        let is_zero = self.state.names_in(A).any(|name| self.names[name].number() == Some(0));
        self.vacate(A);
        if !is_zero {
            self.immediate(Lda, 0);
        }
        self.implied(Rol);
        self.know_carry(Some(false));
        if inverted {
            self.immediate(Eor, 1);
        }
        self.assign(A, to)
    }

    pub(super) fn non_zero(&mut self, to: Name, from: Name) -> Option<()> {
        self.load(A, from)?;
        let has_flags = self.state.flags.overlaps(A);
        self.spill(A);
        if !has_flags {
            self.immediate(Cmp, 0);
        }
        self.unless(Beq, |trial| trial.immediate(Lda, 1));
        self.assign(A, to)
    }
}

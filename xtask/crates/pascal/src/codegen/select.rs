//! The instructions for each assignment and comparison.

use super::emitter::Emitter;
use crate::ir::{Comparison, Condition, Expression, Operator, Place, Value};
use crate::m6502::Mnemonic::*;
use crate::m6502::Register::{A, X, Y};
use crate::m6502::{Item, Mnemonic, Operand};
use crate::symbols::SymbolId;

impl Emitter<'_> {
    pub fn assign(&mut self, place: Place, expression: Expression) {
        match expression {
            Expression::Copy(value)
                if self.symbols.is_private(place.symbol) && self.home(place.into()).is_none() =>
            {
                self.load(A, value);
                self.take_from_a(place);
            }
            Expression::Copy(value) => {
                self.copy(place, value);
                // Stores leave A as it was, but they may have changed what it was a copy of.
                let through_a = self.home(place.into()).is_none() && self.home(value).is_none();
                self.state.in_a = through_a.then_some(place.into());
            }
            Expression::Binary(operator, left, right) => {
                if self.in_place(place, operator, left, right) {
                    self.state.in_a = None;
                } else {
                    self.binary(operator, left, right);
                    self.take_from_a(place);
                }
            }
            Expression::Test(condition) => {
                self.test(condition);
                self.take_from_a(place);
            }
            Expression::Sign(value) => {
                self.load(A, value);
                self.implied(Asl);
                self.emit(Lda, 0);
                self.emit(Adc, 0xFF);
                self.emit(Eor, 0xFF);
                self.take_from_a(place);
            }
            Expression::Link(link) | Expression::Carry(link) => {
                self.load(A, link.carry);
                self.implied(Lsr);
                self.load(A, link.left);
                match link.chain {
                    crate::ir::Chain::Add => self.combine(None, Adc, link.right),
                    crate::ir::Chain::Subtract => self.combine(None, Sbc, link.right),
                    crate::ir::Chain::RotateRight => self.implied(Ror),
                }
                if matches!(expression, Expression::Carry(_)) {
                    self.emit(Lda, 0);
                    self.implied(Rol);
                }
                self.take_from_a(place);
            }
        }
        if self.symbols[place.symbol].volatile || !place.is_fixed() {
            self.state.in_a = None;
        }
    }

    pub fn take_from_a(&mut self, place: Place) {
        self.store(A, place);
        self.state.in_a = Some(place.into());
    }

    /// Steps and shifts that need not pass through A. Returns whether this was one.
    fn in_place(&mut self, place: Place, operator: Operator, left: Value, right: Value) -> bool {
        let Some(amount) = right.number().filter(|_| place.pointer.is_none()) else { return false };
        let (step, count) = match operator {
            Operator::Add if amount >= 0x80 => (0xFF, amount.wrapping_neg()),
            Operator::Subtract if amount < 0x80 => (0xFF, amount),
            Operator::Add | Operator::ShiftLeft | Operator::ShiftRight => (1, amount),
            _ => return false,
        };
        let mnemonic = match (operator, step) {
            (Operator::ShiftLeft, _) => Asl,
            (Operator::ShiftRight, _) => Lsr,
            (_, 1) => Inc,
            _ => Dec,
        };
        let is_same = left == place.into();
        if let Some(register) = self.home(place.into()) {
            let most = if is_same { 4 } else { 3 };
            let (Inc | Dec, Some(mnemonic), true) = (mnemonic, register.step(step), count <= most)
            else {
                return false;
            };
            self.load(register, left);
            (0..count).for_each(|_| self.implied(mnemonic));
            return true;
        }
        // The NMI must not see a shared variable half done, nor come between a read and its write.
        let is_shared = self.symbols[place.symbol].volatile;
        let most = if is_shared || place.index.is_some() { 1 } else { 2 };
        if !is_same || count > most || (self.is_in_a(left) && self.symbols.is_private(place.symbol))
        {
            return false;
        }
        let index_home = place.index.map(|index| self.home(index.into()));
        let needs_x = index_home.is_some_and(|home| home != Some(X));
        let mut saved_x = None;
        if needs_x && (self.busy.overlaps(X) || index_home != Some(None)) {
            if !is_shared {
                return false;
            }
            let saved = *saved_x.insert(self.symbols.temporary());
            self.emit(Stx, saved);
        }
        if let Some(index) = place.index {
            self.load(X, index.into());
        }
        let mut address = self.address(Place { index: None, ..place }, None);
        address.index = place.index.map(|_| X);
        (0..count).for_each(|_| self.emit(mnemonic, Operand::Memory(address)));
        saved_x.inspect(|&saved| self.emit(Ldx, saved));
        true
    }

    /// Whether the right operand is better in A than the left.
    fn prefers_right(&self, left: Value, right: Value) -> bool {
        let left_is_operand = self.home(left).is_none() && !self.is_in_a(left);
        left_is_operand && (self.is_in_a(right) || self.home(right).is_some())
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) {
        let swap = self.prefers_right(left, right) || (operator.commutes() && self.is_in_a(right));
        match (operator, right.number()) {
            (Operator::ShiftLeft | Operator::ShiftRight, Some(count)) => {
                self.load(A, left);
                let shift = if operator == Operator::ShiftLeft { Asl } else { Lsr };
                (0..count).for_each(|_| self.implied(shift));
            }
            (Operator::Subtract, _) if swap => {
                // left - right is left + (255 - right) + 1.
                self.load(A, right);
                self.emit(Eor, 0xFF);
                self.combine(Some(Sec), Adc, left);
            }
            (Operator::Add, Some(amount @ 0x81..)) => {
                self.binary(Operator::Subtract, left, amount.wrapping_neg().into());
            }
            _ => {
                let (first, second) = if swap { (right, left) } else { (left, right) };
                self.load(A, first);
                match operator {
                    Operator::Add => self.combine(Some(Clc), Adc, second),
                    Operator::Subtract => self.combine(Some(Sec), Sbc, second),
                    Operator::And => self.combine(None, And, second),
                    Operator::Or => self.combine(None, Ora, second),
                    Operator::Xor => self.combine(None, Eor, second),
                    _ => unreachable!("{operator:?} is expanded before code generation"),
                }
            }
        }
    }

    fn combine(&mut self, carry: Option<Mnemonic>, mnemonic: Mnemonic, value: Value) {
        let operand = self.operand(value);
        carry.inspect(|&carry| self.implied(carry));
        self.emit(mnemonic, operand);
    }

    /// Leaves 1 or 0 in A.
    fn test(&mut self, condition: Condition) {
        let Condition { comparison, left, right } = condition;
        if comparison == Comparison::Below && right.number().is_none() {
            // With a borrow, right - left only carries if right is the greater.
            self.load(A, right);
            self.combine(Some(Clc), Sbc, left);
            self.emit(Lda, 0);
            return self.implied(Rol);
        }
        if matches!(comparison, Comparison::Below | Comparison::AtLeast) {
            self.compare(left, right);
            self.emit(Lda, 0);
            self.implied(Rol);
        } else {
            if right.number() == Some(0) {
                self.load(A, left);
                self.emit(Cmp, 0);
            } else {
                self.binary(Operator::Xor, left, right);
            }
            let zero = self.symbols.fresh_label();
            self.emit(Beq, zero);
            self.emit(Lda, 1);
            self.item(Item::Label(zero));
        }
        if matches!(comparison, Comparison::Below | Comparison::Equal) {
            self.emit(Eor, 1);
        }
    }

    pub fn branch(&mut self, condition: Condition, then: SymbolId, otherwise: SymbolId) {
        let Condition { comparison, left, right } = condition;
        let swap = self.prefers_right(left, right);
        let taken = match (comparison, right.number()) {
            (Comparison::NotEqual | Comparison::AtLeast, _) => {
                return self.branch(condition.negated(), otherwise, then);
            }
            (Comparison::Equal, Some(0)) => self.sign_and_zero(left, Beq),
            (Comparison::Equal, Some(0xFF))
                if self.is_in_memory(left) && !self.busy.overlaps(Y) =>
            {
                self.load(Y, left);
                self.implied(Iny);
                Beq
            }
            (Comparison::Below, Some(0x80)) => self.sign_and_zero(left, Bpl),
            (Comparison::Equal, _) if swap => self.compare_for(right, left, Beq),
            (Comparison::Equal, _) => self.compare_for(left, right, Beq),
            (Comparison::Below, _) if swap => {
                self.compare(right, left);
                self.emit(Beq, otherwise);
                Bcs
            }
            (Comparison::Below, _) => self.compare_for(left, right, Bcc),
        };
        self.emit(taken, then);
        self.emit(Jmp, otherwise);
    }

    /// Branches on `(value and mask) = wanted`, if those are bits that `bit` puts in the flags.
    /// Returns whether they are.
    pub fn branch_on_top_bits(
        &mut self,
        value: Value,
        mask: u8,
        wanted: u8,
        [equal, different]: [SymbolId; 2],
    ) -> bool {
        if !self.is_in_memory(value) || mask & 0x3F != 0 || wanted & !mask != 0 {
            return false;
        }
        self.combine(None, Bit, value);
        let mut tests = [(0x80, Bpl, Bmi), (0x40, Bvc, Bvs)];
        // Most bits are clear most of the time, so the one that must be set usually decides.
        tests.sort_by_key(|&(bit, ..)| wanted & bit == 0);
        for (bit, if_clear, if_set) in tests.into_iter().filter(|&(bit, ..)| mask & bit != 0) {
            self.emit(if wanted & bit == 0 { if_set } else { if_clear }, different);
        }
        self.emit(Jmp, equal);
        true
    }

    /// Whether it is at a fixed address, and in no register.
    fn is_in_memory(&self, value: Value) -> bool {
        value.place().is_some_and(|place| place.is_fixed())
            && self.home(value).is_none()
            && !self.is_in_a(value)
    }

    fn sign_and_zero(&mut self, value: Value, branch: Mnemonic) -> Mnemonic {
        if self.home(value).is_some() || self.is_in_a(value) {
            self.compare(value, 0.into());
        } else {
            self.load(A, value);
        }
        branch
    }

    fn compare_for(&mut self, left: Value, right: Value, branch: Mnemonic) -> Mnemonic {
        self.compare(left, right);
        branch
    }

    fn compare(&mut self, left: Value, right: Value) {
        let is_indexed = right.place().is_some_and(|place| !place.is_fixed());
        let register = self.home(left).filter(|_| !is_indexed && !self.is_in_a(left)).unwrap_or(A);
        self.load(register, left);
        self.combine(None, register.compare(), right);
    }
}

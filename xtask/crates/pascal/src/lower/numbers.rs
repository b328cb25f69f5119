//! Exact arithmetic, in as few bytes as the operands' ranges allow.
//!
//! Every byte of a result is worked out here, and later passes remove those that nobody reads.

use std::ops::RangeInclusive;

use super::Body;
use crate::hir::Scalar;
use crate::ir::{Chain, Comparison, Condition, Expression, Operator, Value};

/// Ranges are cut off here, which is far past where a value is defined.
const FARTHEST: i64 = 1 << 24;

/// A whole number. Past [`Scalar::Exact`]'s capacity only its low two bytes mean anything.
#[derive(Debug, Clone)]
pub struct Number {
    /// Two's complement, low byte first. Those left out are zeros, or the sign if `low` is negative.
    /// They may be places that have not been read yet.
    pub bytes: Vec<Value>,
    pub low: i64,
    pub high: i64,
}

impl Number {
    /// Drops the bytes that the range has no need of.
    pub fn new(mut bytes: Vec<Value>, range: RangeInclusive<i64>) -> Number {
        let (low, high) = match range.into_inner() {
            (low, high) if -FARTHEST <= low && high <= FARTHEST => (low, high),
            (low, _) => (if low < 0 { -FARTHEST } else { 0 }, FARTHEST),
        };
        bytes.truncate(width(low, high));
        Number { bytes, low, high }
    }

    pub fn constant(value: i64) -> Number {
        Number::new(value.to_le_bytes().map(Value::from).into(), value..=value)
    }

    /// Any value that the type's bytes can hold.
    pub fn of_type(bytes: Vec<Value>, ty: Scalar) -> Number {
        Number::new(bytes, capacity(ty))
    }

    pub fn unsigned<const N: usize>(bytes: [Value; N]) -> Number {
        Number::new(bytes.into(), 0..=(1 << (8 * N)) - 1)
    }

    pub fn as_constant(&self) -> Option<i64> {
        let is_known = self.bytes.iter().all(|byte| byte.number().is_some());
        (is_known && self.low == self.high).then_some(self.low)
    }

    pub fn is_byte(&self) -> bool {
        self.low >= 0 && self.high <= 0xFF
    }

    /// The same number, given that it is in this range if it can be.
    pub fn within(self, range: RangeInclusive<i64>) -> Number {
        match self.low.max(*range.start())..=self.high.min(*range.end()) {
            common if common.is_empty() => self,
            common => Number::new(self.bytes, common),
        }
    }

    /// For work that needs the true value, and so may take it to be defined.
    pub fn defined(self) -> Number {
        self.within(capacity(Scalar::Exact))
    }
}

pub fn capacity(ty: Scalar) -> RangeInclusive<i64> {
    let (low, high) = ty.capacity().into_inner();
    low.into()..=high.into()
}

/// The bytes that it takes to tell apart the defined values in a range.
pub fn width(low: i64, high: i64) -> usize {
    match (low, high) {
        (0.., ..=0xFF) | (-0x80.., ..=0x7F) => 1,
        (0.., _) | (_, ..=0x7FFF) => 2,
        _ => 3,
    }
}

impl Body<'_, '_> {
    /// The first `count` bytes, however many it has.
    pub(super) fn bytes(&mut self, number: &Number, count: usize) -> Vec<Value> {
        let mut bytes = number.bytes.clone();
        let rest = if count > bytes.len() { self.sign(number) } else { 0.into() };
        bytes.resize(count, rest);
        bytes
    }

    /// 255 if it is negative, and otherwise 0.
    pub(super) fn sign(&mut self, number: &Number) -> Value {
        match number.bytes[..] {
            _ if number.low >= 0 => 0.into(),
            _ if number.high < 0 => 0xFF.into(),
            [_, _, sign] => sign,
            _ => self.builder.compute(Expression::Sign(number.top())).into(),
        }
    }

    /// The number as it is now, whatever is stored later.
    pub(super) fn keep(&mut self, mut number: Number) -> Number {
        number.bytes.iter_mut().for_each(|byte| *byte = self.builder.load(*byte));
        number
    }

    pub(super) fn convert(&mut self, number: Number, ty: Scalar) -> Number {
        match capacity(ty) {
            fits if fits.contains(&number.low) && fits.contains(&number.high) => number,
            _ => Number::of_type(self.bytes(&number, ty.size()), ty),
        }
    }

    pub(super) fn arithmetic(&mut self, left: Number, operator: Operator, right: Number) -> Number {
        match operator {
            Operator::Add => self.add(&left, &right),
            Operator::Subtract => self.subtract(&left, &right),
            Operator::And | Operator::Or | Operator::Xor => self.bitwise(&left, operator, &right),
            Operator::ShiftLeft | Operator::ShiftRight => self.shift(left, operator, right),
            Operator::Multiply => self.multiply(left, right),
            Operator::Divide | Operator::Remainder => self.divide(left, operator, right),
        }
    }

    pub(super) fn add(&mut self, left: &Number, right: &Number) -> Number {
        self.chain(Chain::Add, left, right, left.low + right.low..=left.high + right.high)
    }

    pub(super) fn subtract(&mut self, left: &Number, right: &Number) -> Number {
        self.chain(Chain::Subtract, left, right, left.low - right.high..=left.high - right.low)
    }

    fn chain(
        &mut self,
        chain: Chain,
        left: &Number,
        right: &Number,
        range: RangeInclusive<i64>,
    ) -> Number {
        let count = width(*range.start(), *range.end());
        let pairs = self.bytes(left, count).into_iter().zip(self.bytes(right, count));
        let mut carry = u8::from(chain == Chain::Subtract).into();
        let bytes = pairs.map(|(left, right)| {
            let byte;
            (byte, carry) = self.builder.link(chain, left, right, carry);
            byte
        });
        Number::new(bytes.collect(), range)
    }

    pub(super) fn bitwise(&mut self, left: &Number, operator: Operator, right: &Number) -> Number {
        let largest = [left.high, right.high, !left.low, !right.low].into_iter().fold(0, i64::max);
        let ones = (largest.cast_unsigned() + 1).next_power_of_two().cast_signed() - 1;
        let masks = [left, right].into_iter().filter(|mask| mask.low >= 0).map(|mask| mask.high);
        let (low, high) = match masks.min() {
            Some(mask) if operator == Operator::And => (0, mask),
            _ if left.low >= 0 && right.low >= 0 => (0, ones),
            _ => (!ones, ones),
        };
        let count = width(low, high);
        let pairs = self.bytes(left, count).into_iter().zip(self.bytes(right, count));
        let bytes = pairs.map(|(left, right)| self.builder.binary(left, operator, right));
        Number::new(bytes.collect(), low..=high)
    }

    pub(super) fn magnitude(&mut self, number: Number) -> Number {
        let number = number.defined();
        if number.low >= 0 {
            return number;
        }
        let range = (-number.high).max(0)..=number.high.max(-number.low);
        let is_negative = number.is_negative();
        let number = Number::new(self.bytes(&number, width(0, *range.end())), range.clone());
        self.change_when(is_negative, number, range, Self::negate)
    }

    pub(super) fn negate(&mut self, number: &Number) -> Number {
        self.subtract(&Number::constant(0), number)
    }

    /// The number, or else what `change` makes of it. Either way it is then in the range.
    pub(super) fn change_when(
        &mut self,
        condition: Condition,
        number: Number,
        range: RangeInclusive<i64>,
        change: impl FnOnce(&mut Self, &Number) -> Number,
    ) -> Number {
        let outcome = self.variable_copy(&number, range);
        let ([then, after], weight) = (self.new_blocks(), self.builder.weight);
        self.branch_on(condition, then, after);
        self.builder.start(then, weight / 2.0);
        let unchanged = Number::new(outcome.bytes.clone(), number.low..=number.high);
        let changed = change(self, &unchanged);
        self.overwrite(&outcome, &changed);
        self.builder.start(after, weight);
        outcome
    }

    /// A copy in temporaries that can be given any other value in the range.
    pub(super) fn variable_copy(&mut self, number: &Number, range: RangeInclusive<i64>) -> Number {
        let bytes = self.bytes(number, width(*range.start(), *range.end())).into_iter();
        let copies = bytes.map(|byte| self.builder.compute(Expression::Copy(byte)).into());
        Number::new(copies.collect(), range)
    }

    /// Gives a new value to a number whose bytes are places.
    pub(super) fn overwrite(&mut self, target: &Number, value: &Number) {
        let places: Vec<_> = target.bytes.iter().filter_map(|byte| byte.place()).collect();
        let mut bytes = self.bytes(value, places.len());
        for (position, byte) in bytes.iter_mut().enumerate() {
            if places[..position].iter().any(|&earlier| byte.depends_on(earlier)) {
                *byte = self.builder.load(*byte);
            }
        }
        places.into_iter().zip(bytes).for_each(|(place, byte)| self.builder.store(place, byte));
    }
}

impl Number {
    pub fn top(&self) -> Value {
        self.bytes[self.bytes.len() - 1]
    }

    pub fn is_negative(&self) -> Condition {
        let top = if self.low < 0 { self.top() } else { 0.into() };
        Condition::new(top, Comparison::AtLeast, 0x80)
    }
}

//! Wide shifts, products and quotients. Constants become shifts and adds; the rest are loops.

use super::Body;
use super::numbers::{Number, width};
use crate::ir::{Arithmetic, Callee, Chain, Comparison, Condition, Exit, Operator, Value};

/// A factor that needs more additions than this is left to the runtime, which takes less room.
const MOST_ADDITIONS: u32 = 4;
/// Any further shift changes nothing.
const LONGEST_SHIFT: u8 = 16;
/// From here on it is less work to move whole bytes too far, and then shift back.
const NEARER_BY_BYTES: u32 = 6;
/// A byte that is shifted this far is best shifted once for each byte of the word.
const NEARER_APART: std::ops::Range<u32> = 3..NEARER_BY_BYTES;

impl Body<'_, '_> {
    pub(super) fn shift(&mut self, number: Number, operator: Operator, count: Number) -> Number {
        let is_left = operator == Operator::ShiftLeft;
        let number = if is_left { number } else { number.defined() };
        let shifted = |body: &mut Self, number: &Number, count: u32| match is_left {
            true => body.shift_left(number, count),
            false => body.shift_right(number, count),
        };
        let count = count.within(0..=0xFFFF);
        let most = count.high.clamp(0, LONGEST_SHIFT.into());
        if count.as_constant().is_some() {
            return shifted(self, &number, most as u32);
        }
        let (low, high) = (number.low.min(0), number.high.max(0));
        let range = if is_left { low << most..=high << most } else { low..=high };
        let outcome = self.variable_copy(&number, range);
        let longest = Number::constant(LONGEST_SHIFT.into());
        let is_too_long = self.is_below(&longest, &count);
        let count = Number::unsigned([count.bytes[0]]);
        let left = self.change_when(is_too_long, count, 0..=0xFF, |_, _| longest);
        let ([top, done], weight) = (self.new_blocks(), self.builder.weight);
        self.branch_on(Condition::is_true(left.top()), top, done);
        self.builder.start(top, weight * 4.0);
        let once_more = shifted(self, &outcome, 1);
        self.overwrite(&outcome, &once_more);
        let fewer = self.builder.binary(left.top(), Operator::Subtract, 1);
        self.overwrite(&left, &Number::unsigned([fewer]));
        let condition = Condition::is_true(left.top());
        self.builder.close(Exit::Branch { condition, then: top, otherwise: done });
        self.builder.start(done, weight);
        outcome
    }

    fn shift_left(&mut self, number: &Number, count: u32) -> Number {
        let (low, high) = (number.low << count, number.high << count);
        let (whole, bits) = ((count / 8) as usize, count % 8);
        let wanted = width(low, high).min(2).saturating_sub(whole);
        let mut bytes = self.bytes(number, wanted);
        if wanted == 2 && number.is_byte() && NEARER_APART.contains(&bits) {
            bytes[1] = self.builder.binary(bytes[0], Operator::ShiftRight, 8 - bits as u8);
            bytes[0] = self.builder.binary(bytes[0], Operator::ShiftLeft, bits as u8);
        } else if wanted == 2 && bits >= NEARER_BY_BYTES {
            bytes.insert(0, 0.into());
            (bits..8).for_each(|_| self.halve(&mut bytes, 0.into()));
        } else {
            (0..bits).for_each(|_| self.double(&mut bytes));
        }
        bytes.splice(..0, vec![0.into(); whole]);
        bytes.truncate(2);
        bytes.push(self.sign(number));
        Number::new(bytes, low..=high)
    }

    /// The number must be defined.
    fn shift_right(&mut self, number: &Number, count: u32) -> Number {
        let (whole, bits) = ((count / 8) as usize, count % 8);
        let mut bytes = self.bytes(number, number.bytes.len().max(whole + 1)).split_off(whole);
        if bytes.len() == 2 && bits >= NEARER_BY_BYTES {
            bytes.push(self.sign(number));
            (bits..8).for_each(|_| self.double(&mut bytes));
            bytes.remove(0);
        } else if let ([byte], 0..) = (&mut bytes[..], number.low) {
            *byte = self.builder.binary(*byte, Operator::ShiftRight, bits as u8);
        } else if let ([byte], 2..) = (&mut bytes[..], bits) {
            // With its sign flipped it is 128 too large, and never negative.
            let raised = self.builder.binary(*byte, Operator::Xor, 0x80);
            let shifted = self.builder.binary(raised, Operator::ShiftRight, bits as u8);
            *byte = self.builder.binary(shifted, Operator::Subtract, 0x80 >> bits);
        } else {
            for _ in 0..bits {
                let so_far = Number { bytes: bytes.clone(), ..*number };
                let sign = self.builder.test(so_far.is_negative());
                // A third byte is all sign, for which there is room in the others once they are halved.
                bytes.truncate(2);
                self.halve(&mut bytes, sign);
            }
        }
        Number::new(bytes, number.low >> count..=number.high >> count)
    }

    /// The number shifted right, but with only so many of its lowest bits right, up to 8.
    pub(super) fn low_bits_of_shift(&mut self, number: Number, count: u32, bits: u32) -> Number {
        let number = number.defined();
        let (low, high) = match number.bytes[..] {
            [low, _, ..] if count + bits <= 8 => (low, 0.into()),
            [low, high, ..] if NEARER_APART.contains(&count) => (low, high),
            _ => return self.shift_right(&number, count),
        };
        let high = self.builder.binary(high, Operator::ShiftLeft, 8 - count as u8);
        let low = self.builder.binary(low, Operator::ShiftRight, count as u8);
        let byte = self.builder.binary(low, Operator::Or, high);
        let range = number.low >> count..=number.high >> count;
        Number::unsigned([byte]).within(
            if *range.start() >= 0 && *range.end() <= 0xFF && bits == 8 { range } else { 0..=0xFF },
        )
    }

    fn double(&mut self, bytes: &mut [Value]) {
        let mut carry = 0.into();
        for byte in bytes {
            (*byte, carry) = self.builder.link(Chain::Add, *byte, *byte, carry);
        }
    }

    fn halve(&mut self, bytes: &mut [Value], mut carry: Value) {
        for byte in bytes.iter_mut().rev() {
            (*byte, carry) = self.builder.link(Chain::RotateRight, *byte, 0.into(), carry);
        }
    }

    pub(super) fn multiply(&mut self, left: Number, right: Number) -> Number {
        let corners = [left.low, left.high].map(|one| [right.low, right.high].map(|it| one * it));
        let corners = corners.as_flattened().iter().copied();
        let (low, high) =
            (corners.clone().fold(i64::MAX, i64::min), corners.fold(i64::MIN, i64::max));
        let mut operands = [left, right];
        operands.sort_by_key(|it| (it.as_constant().is_none(), it.low < 0, it.high));
        let [factor, other] = operands;
        if width(low, high) == 1 {
            let product = self.builder.binary(other.bytes[0], Operator::Multiply, factor.bytes[0]);
            return Number::new(vec![product], low..=high);
        }
        let mut bytes = match factor.as_constant() {
            // Each bit in which these two differ takes an addition or a subtraction.
            Some(by) if (by.abs() ^ (3 * by.abs())).count_ones() <= MOST_ADDITIONS + 1 => {
                let multiple = self.multiple(&other, by.abs());
                let product = if by < 0 { self.negate(&multiple) } else { multiple };
                self.bytes(&product, 2)
            }
            _ if factor.is_byte() && other.is_byte() => {
                self.long_work::<2>(Arithmetic::MultiplyBytes, [(&other, 1), (&factor, 1)]).into()
            }
            _ if [&factor, &other].iter().all(|it| it.low >= -0x80 && it.high <= 0x7F) => {
                self.long_work::<2>(Arithmetic::MultiplySigned, [(&other, 1), (&factor, 1)]).into()
            }
            _ if factor.is_byte() => self
                .long_work::<2>(Arithmetic::MultiplyByteByWord, [(&factor, 1), (&other, 2)])
                .into(),
            _ => self.long_work::<2>(Arithmetic::MultiplyWords, [(&factor, 2), (&other, 2)]).into(),
        };
        if width(low, high) == 3 && factor.low > 0 {
            bytes.push(self.sign(&other));
        } else if width(low, high) == 3 {
            let [one, another] = [&factor, &other].map(|operand| self.sign(operand));
            let differ = self.builder.binary(one, Operator::Xor, another);
            let any_bit = self.builder.binary(bytes[0], Operator::Or, bytes[1]);
            let is_zero = self.builder.test(Condition::new(any_bit, Comparison::Equal, 0));
            let unless_zero = self.builder.binary(is_zero, Operator::Subtract, 1);
            bytes.push(self.builder.binary(differ, Operator::And, unless_zero));
        }
        Number::new(bytes, low..=high)
    }

    /// Horner's rule over the factor's bits. A run of ones is one subtraction.
    fn multiple(&mut self, number: &Number, factor: i64) -> Number {
        match factor {
            0 => Number::constant(0),
            1 => number.clone(),
            _ if factor % 2 == 0 => {
                let odd_multiple = self.multiple(number, factor >> factor.trailing_zeros());
                self.shift_left(&odd_multiple, factor.trailing_zeros())
            }
            _ if factor % 4 == 3 && factor > 3 => {
                let one_more = self.multiple(number, factor + 1);
                self.subtract(&one_more, number)
            }
            _ => {
                let one_fewer = self.multiple(number, factor - 1);
                self.add(&one_fewer, number)
            }
        }
    }

    pub(super) fn divide(&mut self, left: Number, operator: Operator, right: Number) -> Number {
        let (left, right) = (left.defined(), right.defined());
        if let (Operator::Divide, Some(by @ 1..)) = (operator, right.as_constant())
            && by.count_ones() == 1
        {
            if left.bytes.len() == 3 && (2..=0x100).contains(&by) {
                // Its sign is quickest to find in the quotient, which is then rounded up if need be.
                let rest = self.builder.binary(left.bytes[0], Operator::And, (by - 1) as u8);
                let down = self.shift_right(&left, by.ilog2());
                let (range, is_negative) = (down.low..=down.high.max(0), down.is_negative());
                return self.change_when(is_negative, down, range, |body, down| {
                    let is_inexact =
                        body.builder.test(Condition::new(rest, Comparison::AtLeast, 1));
                    let mut carry = is_inexact;
                    let bytes = down.bytes.iter().map(|&byte| {
                        let sum;
                        (sum, carry) = body.builder.link(Chain::Add, byte, 0.into(), carry);
                        sum
                    });
                    Number { bytes: bytes.collect(), ..*down }
                });
            }
            // Shifting rounds down, so a negative number is first raised to round towards zero.
            let range = left.low..=left.high.max(by - 2);
            let raise = |body: &mut Self, it: &Number| body.add(it, &Number::constant(by - 1));
            let raised = self.change_when(left.is_negative(), left, range, raise);
            return self.shift_right(&raised, by.ilog2());
        }
        let mut signs = self.sign_byte(&left);
        if operator == Operator::Divide {
            let other = self.sign_byte(&right);
            signs = self.builder.binary(signs, Operator::Xor, other);
        }
        let (dividend, divisor) = (self.magnitude(left), self.magnitude(right));
        let outcome = self.divide_unsigned(&dividend, operator, &divisor);
        if signs.number().is_some_and(|signs| signs < 0x80) {
            return outcome;
        }
        let range = -outcome.high..=outcome.high;
        let is_negative = Condition::new(signs, Comparison::AtLeast, 0x80);
        self.change_when(is_negative, outcome, range, Self::negate)
    }

    /// A byte whose top bit is the number's sign, as it is now.
    fn sign_byte(&mut self, number: &Number) -> Value {
        self.builder.load(number.is_negative().left)
    }

    fn divide_unsigned(&mut self, left: &Number, operator: Operator, right: &Number) -> Number {
        let wants_rest = operator == Operator::Remainder;
        let high = match (wants_rest, right.low) {
            (_, 0) => left.high,
            (true, _) => left.high.min(right.high - 1),
            (false, least) => left.high / least,
        };
        let bytes = match right.as_constant() {
            Some(by) if by.count_ones() == 1 && wants_rest => {
                return self.bitwise(left, Operator::And, &Number::constant(by - 1));
            }
            Some(by) if by.count_ones() == 1 => return self.shift_right(left, by.ilog2()),
            _ if left.is_byte() && right.is_byte() => {
                vec![self.builder.binary(left.top(), operator, right.top())]
            }
            _ if right.is_byte() && (right.low > 0 || !wants_rest) => {
                let [low, high, rest] =
                    self.long_work(Arithmetic::DivideWordByByte, [(left, 2), (right, 1)]);
                if wants_rest { vec![rest] } else { vec![low, high] }
            }
            _ => {
                let bytes = self.long_work::<4>(Arithmetic::DivideWords, [(left, 2), (right, 2)]);
                bytes[2 * usize::from(wants_rest)..][..2].to_vec()
            }
        };
        Number::new(bytes, 0..=high)
    }

    /// Each operand comes with the number of bytes that the work takes of it.
    fn long_work<const N: usize>(
        &mut self,
        work: Arithmetic,
        operands: [(&Number, usize); 2],
    ) -> [Value; N] {
        let arguments = operands.map(|(number, count)| self.bytes(number, count)).concat();
        self.builder.call_for(Callee::Arithmetic(work), arguments)
    }
}

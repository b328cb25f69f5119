//! What is known of one byte, and what each expression makes of that.

use crate::ir::{Chain, Comparison, Expression, Link, Operator, Value};

/// The byte is from `low` to `high`, and has no bit set that `bits` lacks. Taken as signed, it is
/// from `least` to `most`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub low: u8,
    pub high: u8,
    pub bits: u8,
    pub least: i8,
    pub most: i8,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: 0, high: 0xFF, bits: 0xFF, least: -0x80, most: 0x7F };
    const BOOLEAN: Bounds = Bounds { low: 0, high: 1, bits: 1, least: 0, most: 1 };

    pub fn exactly(number: u8) -> Bounds {
        Bounds::new(number, number, number)
    }

    pub fn between(low: u8, high: u8) -> Bounds {
        Bounds::new(low, high, 0xFF)
    }

    pub fn new(low: u8, high: u8, bits: u8) -> Bounds {
        let bits = bits & 0xFFu8.unbounded_shr(high.leading_zeros());
        let (low, high) = (low.min(bits), high.min(bits));
        match low >> 7 == high >> 7 {
            true => Bounds { low, high, bits, least: low.cast_signed(), most: high.cast_signed() },
            false => Bounds { low, high, bits, ..Bounds::ANY },
        }
    }

    /// The part of it that is within these signed bounds, if any is.
    pub fn signed_within(self, least: i8, most: i8) -> Option<Bounds> {
        let (least, most) = (self.least.max(least), self.most.min(most));
        let half = |least: i8, most: i8| {
            let (low, high) =
                (self.low.max(least.cast_unsigned()), self.high.min(most.cast_unsigned()));
            (least <= most && low <= high).then(|| Bounds::new(low, high, self.bits))
        };
        [half(least.max(0), most), half(least, most.min(-1))]
            .into_iter()
            .flatten()
            .reduce(Bounds::or)
    }

    /// The low bytes of a range of numbers.
    fn wrapping(low: i32, high: i32, bits: u8) -> Bounds {
        match low >> 8 == high >> 8 {
            true => Bounds::new(low as u8, high as u8, bits),
            false => Bounds::new(0, 0xFF, bits),
        }
    }

    fn of_truth(truth: Option<bool>) -> Bounds {
        truth.map_or(Bounds::BOOLEAN, |truth| Bounds::exactly(truth.into()))
    }

    pub fn number(self) -> Option<u8> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn or(self, other: Bounds) -> Bounds {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        let (least, most) = (self.least.min(other.least), self.most.max(other.most));
        Bounds { low, high, bits: self.bits | other.bits, least, most }
    }

    /// The bounds of the two, if they can be in this order.
    pub fn given(self, comparison: Comparison, other: Bounds) -> Option<[Bounds; 2]> {
        let within = |it: Bounds, low: u8, high: u8| {
            let (low, high) = (it.low.max(low), it.high.min(high));
            (low <= high).then(|| Bounds::new(low, high, it.bits))?.signed_within(it.least, it.most)
        };
        let without = |it: Bounds, number: Option<u8>| match number {
            Some(number) if number == it.low => within(it, number.checked_add(1)?, 0xFF),
            Some(number) if number == it.high => within(it, 0, number - 1),
            _ => Some(it),
        };
        let [one, another] = match comparison {
            Comparison::Equal => [within(self, other.low, other.high); 2],
            Comparison::NotEqual => [without(self, other.number()), without(other, self.number())],
            Comparison::Below => [
                within(self, 0, other.high.checked_sub(1)?),
                within(other, self.low.checked_add(1)?, 0xFF),
            ],
            Comparison::AtLeast => [within(self, other.low, 0xFF), within(other, 0, self.high)],
        };
        Some([one?, another?])
    }
}

/// The bounds of the expression's value and, for a sum or a shift, the carry that it surely leaves.
pub fn evaluate(expression: Expression, of: &impl Fn(Value) -> Bounds) -> (Bounds, Option<bool>) {
    if let Some(link) = expression.as_link() {
        return linked(link, of);
    }
    let bounds = match expression {
        Expression::Copy(value) => of(value),
        Expression::Binary(operator, left, right) => return binary(operator, of(left), of(right)),
        Expression::Test(condition) => {
            let can_hold =
                |it: Comparison| of(condition.left).given(it, of(condition.right)).is_some();
            let (can_be, can_fail) =
                (can_hold(condition.comparison), can_hold(condition.negated().comparison));
            Bounds::of_truth((can_be != can_fail).then_some(can_be))
        }
        Expression::Sign(value) => match of(value) {
            Bounds { high: ..0x80, .. } => Bounds::exactly(0),
            Bounds { low: 0x80.., .. } => Bounds::exactly(0xFF),
            _ => Bounds::exactly(0).or(Bounds::exactly(0xFF)),
        },
        Expression::Negative(link) => {
            let (least, most) = signed_sum(link, of);
            Bounds::of_truth(((least < 0) == (most < 0)).then_some(least < 0))
        }
        Expression::Link(link) | Expression::Carry(link) => Bounds::of_truth(linked(link, of).1),
    };
    (bounds, None)
}

fn linked(link: Link, of: &impl Fn(Value) -> Bounds) -> (Bounds, Option<bool>) {
    let (left, right, carry) = (of(link.left), of(link.right), of(link.carry));
    let carry =
        Bounds { low: carry.low.min(1), high: carry.high.min(1), bits: carry.bits & 1, ..carry };
    let (least, most) = match link.chain {
        Chain::Add => (right.low, right.high),
        Chain::Subtract => (!right.high, !right.low),
        Chain::RotateRight => {
            let moved = |byte: u8, carry: u8| byte >> 1 | carry << 7;
            let (low, high) = (moved(left.low, carry.low), moved(left.high, carry.high));
            let bounds = Bounds::new(low, high, moved(left.bits, carry.bits));
            return (bounds, (left.bits & 1 == 0).then_some(false));
        }
    };
    let sum = |bytes: [u8; 3]| bytes.into_iter().map(i32::from).sum::<i32>();
    let (low, high) = (sum([left.low, least, carry.low]), sum([left.high, most, carry.high]));
    let bits = match link.chain {
        Chain::Add if link.left == link.right => left.bits << 1 | carry.bits,
        Chain::Add if left.bits & right.bits == 0 && carry.high == 0 => left.bits | right.bits,
        Chain::Add => 0xFFu8.unbounded_shl((left.bits | right.bits | carry.bits).trailing_zeros()),
        _ => 0xFF,
    };
    let (bounds, (least, most)) = (Bounds::wrapping(low, high, bits), signed_sum(link, of));
    let signed = i8::try_from(least).ok().zip(i8::try_from(most).ok());
    let signed = signed.and_then(|(least, most)| bounds.signed_within(least, most));
    (signed.unwrap_or(bounds), (low >> 8 == high >> 8).then_some(low > 0xFF))
}

/// The least and the most that a sum or a difference can be, if its bytes are taken as signed.
fn signed_sum(link: Link, of: &impl Fn(Value) -> Bounds) -> (i16, i16) {
    let (left, right, carry) = (of(link.left), of(link.right), of(link.carry));
    let (least, most) = if link.chain == Chain::Add {
        (right.least, right.most)
    } else {
        (!right.most, !right.least)
    };
    let sum =
        |one: i8, other: i8, carry: u8| i16::from(one) + i16::from(other) + i16::from(carry.min(1));
    (sum(left.least, least, carry.low), sum(left.most, most, carry.high))
}

fn binary(operator: Operator, left: Bounds, right: Bounds) -> (Bounds, Option<bool>) {
    let each_end = |by: u8| (operator.apply(left.low, by), operator.apply(left.high, by));
    let product = |low: u8, high: u8, bits: u8| {
        let times = |one: u8, other: u8| i32::from(one) * i32::from(other);
        Bounds::wrapping(times(left.low, low), times(left.high, high), bits)
    };
    let bounds = match (operator, right.number()) {
        (Operator::And, _) => Bounds::new(0, left.high.min(right.high), left.bits & right.bits),
        (Operator::Or, _) => Bounds::new(left.low.max(right.low), 0xFF, left.bits | right.bits),
        (Operator::Xor, Some(0x80)) if left.low >> 7 == left.high >> 7 => {
            Bounds::between(left.low ^ 0x80, left.high ^ 0x80)
        }
        (Operator::Xor, _) => Bounds::new(0, 0xFF, left.bits | right.bits),
        (Operator::ShiftLeft, Some(count @ 1..8)) => {
            let bounds = product(1 << count, 1 << count, left.bits << count);
            return (bounds, (left.bits << (count - 1) < 0x80).then_some(false));
        }
        (Operator::ShiftRight, Some(count @ 1..8)) => {
            let (low, high) = each_end(count);
            let last_out = left.bits >> (count - 1) & 1;
            return (Bounds::new(low, high, left.bits >> count), (last_out == 0).then_some(false));
        }
        (Operator::Multiply, _) => {
            let zeros = left.bits.trailing_zeros() + right.bits.trailing_zeros();
            product(right.low, right.high, 0xFFu8.unbounded_shl(zeros))
        }
        (Operator::Divide, Some(by @ 1..)) => Bounds::between(each_end(by).0, each_end(by).1),
        (Operator::Remainder, _) if right.low > 0 => {
            Bounds::between(0, left.high.min(right.high - 1))
        }
        (Operator::Remainder | Operator::ShiftRight, _) => Bounds::between(0, left.high),
        _ => Bounds::ANY,
    };
    (bounds, None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Condition;
    use crate::ir::text::{CHAINS, COMPARISONS, OPERATORS};

    /// Values 0, 1 and 2 stand for three bytes, each with bounds that it and one other byte are in.
    #[test]
    fn every_value_is_within_the_bounds_worked_out_for_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let [a, b, c] = [0, 1, 2].map(Value::from);
        for _ in 0..20_000 {
            let mut byte = || {
                let small = random.u8(..) >> random.u8(..8) << random.u8(..3);
                if random.u8(..4) == 0 { !small } else { small }
            };
            let values = [byte(), byte(), byte() & 1];
            let others = [byte(), if byte() < 9 { values[1] } else { byte() }, byte() & 1];
            let of = |value: Value| {
                let at = usize::from(value.number().unwrap());
                Bounds::exactly(values[at]).or(Bounds::exactly(others[at]))
            };
            let check = |expression, value: u8, carry: Option<bool>| {
                let (bounds, known) = evaluate(expression, &of);
                let is_inside = (bounds.low..=bounds.high).contains(&value)
                    && (bounds.least..=bounds.most).contains(&value.cast_signed())
                    && value & !bounds.bits == 0;
                let carry_agrees = known.zip(carry).is_none_or(|(known, carry)| known == carry);
                assert!(is_inside && carry_agrees, "{expression:?} of {values:?} or {others:?}");
            };
            for (_, operator) in OPERATORS {
                let (bounds, _) = binary(operator, of(a), of(b));
                let value = operator.apply(values[0], values[1]);
                assert!((bounds.low..=bounds.high).contains(&value) && value & !bounds.bits == 0);
            }
            for (_, chain) in CHAINS {
                let (value, carry) = chain.apply(values[0], values[1], values[2] == 1);
                check(
                    Expression::Link(Link { chain, left: a, right: b, carry: c }),
                    value,
                    Some(carry),
                );
            }
            let [left, right] = [0, 1].map(|at| i16::from(values[at].cast_signed()));
            for (chain, right) in [(Chain::Add, right), (Chain::Subtract, !right)] {
                let negative = Expression::Negative(Link { chain, left: a, right: b, carry: c });
                check(negative, u8::from(left + right + i16::from(values[2]) < 0), None);
            }
            let orders = [values[0] == values[1], values[0] != values[1], values[0] < values[1]];
            for ((_, comparison), holds) in COMPARISONS.into_iter().zip(orders) {
                check(Expression::Test(Condition::new(a, comparison, b)), holds.into(), None);
            }
        }
    }
}

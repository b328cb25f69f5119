//! Comparisons of true values, whatever the operands' sizes and signs.

use super::Body;
use super::numbers::{Number, width};
use crate::hir::BinaryOp;
use crate::ir::{BlockId, Chain, Comparison, Condition, Exit, Operator, Value};

impl Body<'_, '_> {
    /// Closes the open block.
    pub(super) fn branch_on(&mut self, condition: Condition, then: BlockId, otherwise: BlockId) {
        self.builder.close(Exit::Branch { condition, then, otherwise });
    }

    /// Closes the open block. Unequal words usually differ in the low byte, which ends the test.
    pub(super) fn branch_on_comparison(
        &mut self,
        (left, op, right): (Number, BinaryOp, Number),
        then: BlockId,
        otherwise: BlockId,
    ) {
        let (left, right) = (left.defined(), right.defined());
        let is_zero = |number: &Number| number.as_constant() == Some(0);
        let (equal, unequal) = match op {
            BinaryOp::Equal if !is_zero(&right) => (then, otherwise),
            BinaryOp::NotEqual if !is_zero(&right) => (otherwise, then),
            _ => {
                let condition = self.compare(left, op, right);
                return self.branch_on(condition, then, otherwise);
            }
        };
        let mut conditions = self.pairs(&left, &right).into_iter().peekable();
        while let Some((left, right)) = conditions.next() {
            let next = conditions.peek().map(|_| self.builder.new_block());
            let condition = Condition::new(left, Comparison::Equal, right);
            self.branch_on(condition, next.unwrap_or(equal), unequal);
            next.inspect(|&next| self.builder.start(next, self.builder.weight / 4.0));
        }
    }

    pub(super) fn compare(&mut self, left: Number, op: BinaryOp, right: Number) -> Condition {
        let (left, right) = (left.defined(), right.defined());
        match op {
            BinaryOp::Equal => self.is_equal(&left, &right),
            BinaryOp::NotEqual => self.is_equal(&left, &right).negated(),
            BinaryOp::Less => self.is_below(&left, &right),
            BinaryOp::GreaterOrEqual => self.is_below(&left, &right).negated(),
            BinaryOp::Greater => self.is_below(&right, &left),
            BinaryOp::LessOrEqual => self.is_below(&right, &left).negated(),
            BinaryOp::Arithmetic(_) => unreachable!("it is no comparison"),
        }
    }

    fn is_equal(&mut self, left: &Number, right: &Number) -> Condition {
        let pairs = self.pairs(left, right);
        if let [(left, right)] = pairs[..] {
            return Condition::new(left, Comparison::Equal, right);
        }
        let differences = pairs.into_iter().fold(0.into(), |so_far: Value, (left, right)| {
            let difference = self.builder.binary(left, Operator::Xor, right);
            self.builder.binary(difference, Operator::Or, so_far)
        });
        Condition::new(differences, Comparison::Equal, 0)
    }

    /// Both must be defined.
    pub(super) fn is_below(&mut self, left: &Number, right: &Number) -> Condition {
        if left.high < right.low || left.low >= right.high {
            return Condition::is_true(u8::from(left.high < right.low));
        }
        match (left.as_constant(), right.as_constant()) {
            (Some(least), _) => {
                return self.is_below(right, &Number::constant(least + 1)).negated();
            }
            (_, Some(0)) => return left.is_negative(),
            _ => {}
        }
        let mut pairs = self.pairs(left, right);
        let (mut left_top, mut right_top) = pairs.pop().expect("a number has a byte");
        if left.low < 0 || right.low < 0 {
            // With their signs flipped, signed numbers are in the order of unsigned ones.
            right_top = self.builder.binary(right_top, Operator::Xor, 0x80);
            left_top = self.builder.binary(left_top, Operator::Xor, 0x80);
        }
        if pairs.is_empty() {
            return Condition::new(left_top, Comparison::Below, right_top);
        }
        pairs.push((left_top, right_top));
        let no_borrow = pairs.into_iter().fold(1.into(), |carry, (left, right)| {
            self.builder.link(Chain::Subtract, left, right, carry).1
        });
        Condition::new(no_borrow, Comparison::Equal, 0)
    }

    /// The two numbers' bytes side by side, at a width that holds both.
    fn pairs(&mut self, left: &Number, right: &Number) -> Vec<(Value, Value)> {
        let count = width(left.low.min(right.low), left.high.max(right.high));
        self.bytes(left, count).into_iter().zip(self.bytes(right, count)).collect()
    }
}

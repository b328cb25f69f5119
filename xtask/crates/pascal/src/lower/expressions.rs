//! Expressions, in the order that the language fixes wherever a program could tell.

use super::Body;
use super::homes::Home;
use super::numbers::Number;
use crate::builtins::Effect;
use crate::hir::{self, BinaryOp, Expr, ExprKind, Scalar};
use crate::ir::{BlockId, Condition, Exit, Operator, Value};

impl Body<'_, '_> {
    /// Its bytes may be places that have not been read yet, so use it before anything is stored.
    pub(super) fn number(&mut self, expr: &Expr) -> Number {
        let byte = match &expr.kind {
            ExprKind::Constant(value) => return Number::constant((*value).into()),
            ExprKind::Read(place) => {
                let reach = self.reach(place);
                let number = self.fetch(&reach, expr.ty);
                let is_whole =
                    |id: &hir::VariableId| self.program[*id].ty.scalar() == Some(expr.ty);
                return match place.variable().filter(is_whole).and_then(|id| self.counters.get(&id))
                {
                    Some(range) => number.within(range.clone()),
                    None => number,
                };
            }
            ExprKind::Convert(operand) => {
                let operand = self.low_bits(operand, 8 * expr.ty.size() as u32);
                return self.convert(operand, expr.ty);
            }
            ExprKind::Abs(operand) => {
                let operand = self.number(operand);
                return self.magnitude(operand);
            }
            ExprKind::Call(call) => return self.call(call),
            ExprKind::Builtin(call) => return self.builtin(call),
            ExprKind::Binary(BinaryOp::Arithmetic(Operator::And), left, right)
                if expr.ty == Scalar::Exact
                    && let Some(mask @ 1..=0xFF) = right.constant() =>
            {
                let left = self.low_bits(left, mask.ilog2() + 1);
                return self.bitwise(&left, Operator::And, &Number::constant(mask.into()));
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = self.operands(left, right);
                match *op {
                    BinaryOp::Arithmetic(operator) if expr.ty == Scalar::Exact => {
                        return self.arithmetic(left, operator, right);
                    }
                    BinaryOp::Arithmetic(operator) => return self.on_bytes(left, operator, right),
                    comparison => {
                        let condition = self.compare(left, comparison, right);
                        self.builder.test(condition)
                    }
                }
            }
            ExprKind::Not(operand) => {
                let operand = self.byte(operand);
                self.builder.binary(operand, Operator::Xor, 1)
            }
            ExprKind::And(left, right) => self.short_circuit(left, Operator::And, right),
            ExprKind::Or(left, right) => self.short_circuit(left, Operator::Or, right),
        };
        Number::unsigned([byte])
    }

    /// A number that is like the expression's value in so many of its lowest bits.
    pub(super) fn low_bits(&mut self, expr: &Expr, bits: u32) -> Number {
        let ExprKind::Binary(BinaryOp::Arithmetic(operator), left, right) = &expr.kind else {
            return self.number(expr);
        };
        let count =
            match (operator, right.constant().filter(|_| bits <= 8 && expr.ty == Scalar::Exact)) {
                (Operator::ShiftRight, Some(count @ 1..8)) => count.cast_unsigned(),
                (Operator::Divide, Some(by @ 2..=0x80)) if by.count_ones() == 1 => by.ilog2(),
                _ => return self.number(expr),
            };
        match self.number(left) {
            left if *operator == Operator::Divide && left.low < 0 => {
                self.divide(left, *operator, Number::constant(1 << count))
            }
            left => self.low_bits_of_shift(left, count, bits),
        }
    }

    /// The number as it is now, whatever is stored later.
    pub(super) fn kept_number(&mut self, expr: &Expr) -> Number {
        let number = self.number(expr);
        self.keep(number)
    }

    /// The low byte, which may be a place that has not been read yet.
    fn byte(&mut self, expr: &Expr) -> Value {
        self.number(expr).bytes[0]
    }

    /// Arithmetic that wraps at 256.
    fn on_bytes(&mut self, left: Number, operator: Operator, right: Number) -> Number {
        let byte = self.builder.binary(left.top(), operator, right.top());
        let high = match (operator, right.top().number()) {
            (Operator::And, _) => left.high.min(right.high),
            (Operator::ShiftRight | Operator::Divide, Some(by)) => {
                operator.apply(left.high as u8, by).into()
            }
            (Operator::Remainder, Some(by @ 1..)) => i64::from(by) - 1,
            _ => 0xFF,
        };
        byte.number().map_or(Number::new(vec![byte], 0..=high), |it| Number::constant(it.into()))
    }

    fn short_circuit(&mut self, left: &Expr, operator: Operator, right: &Expr) -> Value {
        // Reading a variable that was not needed is quicker than jumping round it.
        let is_variable =
            |expr: &Expr| matches!(&expr.kind, ExprKind::Read(at) if at.indexes.is_empty());
        let is_computed = matches!(&left.kind, ExprKind::Read(at) if at.variable().is_some())
            || matches!(left.kind, ExprKind::Not(_));
        if is_computed
            && is_variable(right)
            && self.plain_height(left).and(self.plain_height(right)).is_some()
        {
            let (left, right) = (self.byte(left), self.byte(right));
            return self.builder.binary(left, operator, right);
        }
        let [undecided, decided, after] = self.new_blocks();
        let (result, weight) = (self.builder.symbols.temporary(), self.builder.weight);
        match operator {
            Operator::And => self.branch(left, undecided, decided),
            _ => self.branch(left, decided, undecided),
        }
        self.builder.start(undecided, weight / 2.0);
        let value = self.byte(right);
        self.builder.store(result, value);
        self.builder.close(Exit::Jump(after));
        self.builder.start(decided, weight / 2.0);
        self.builder.store(result, u8::from(operator == Operator::Or));
        self.builder.start(after, weight);
        result.into()
    }

    /// Closes the open block with jumps that decide the condition.
    pub(super) fn branch(&mut self, expr: &Expr, then: BlockId, otherwise: BlockId) {
        match &expr.kind {
            ExprKind::Not(operand) => self.branch(operand, otherwise, then),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let (undecided, weight) = (self.builder.new_block(), self.builder.weight);
                match expr.kind {
                    ExprKind::And(..) => self.branch(left, undecided, otherwise),
                    _ => self.branch(left, then, undecided),
                }
                self.builder.start(undecided, weight * 0.75);
                self.branch(right, then, otherwise);
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (left, right) = self.operands(left, right);
                self.branch_on_comparison((left, *op, right), then, otherwise);
            }
            _ => {
                let condition = Condition::is_true(self.byte(expr));
                self.branch_on(condition, then, otherwise);
            }
        }
    }

    /// The right operand goes first. Where no program could tell, a deep left operand goes first
    /// instead, so that a long sum needs one temporary and not one for each term.
    fn operands(&mut self, left: &Expr, right: &Expr) -> (Number, Number) {
        let (left_height, right_height) = (self.plain_height(left), self.plain_height(right));
        match (left_height, right_height) {
            (Some(left_height), Some(right_height)) if left_height > right_height + 1 => {
                (self.number(left), self.number(right))
            }
            _ => {
                let right = match left_height {
                    Some(_) => self.number(right),
                    None => self.kept_number(right),
                };
                (self.number(left), right)
            }
        }
    }

    /// The height of an expression that changes nothing, and reads nothing that is volatile.
    pub(super) fn plain_height(&mut self, expr: &Expr) -> Option<usize> {
        let own = match &expr.kind {
            ExprKind::Constant(_) => return Some(0),
            ExprKind::Call(_) => return None,
            ExprKind::Builtin(call) if !call.builtin.does(Effect::Reads) => return None,
            ExprKind::Read(place) => match self.home(place.base) {
                Home::Block(root) | Home::Offset { root, .. } | Home::Pointer { root, .. }
                    if self.builder.symbols[root].volatile =>
                {
                    return None;
                }
                _ => 0,
            },
            _ => 1,
        };
        let mut operands = expr.kind.values().into_iter();
        operands
            .try_fold(own, |height, operand| Some(height.max(self.plain_height(operand)? + own)))
    }
}

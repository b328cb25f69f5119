//! Expressions, in the order that the language fixes wherever a program could tell.

use super::Body;
use crate::builtins::Rule;
use crate::hir::{self, Argument, BinaryOp, Expr, ExprKind};
use crate::ir::{BlockId, Callee, Comparison, Condition, Exit, Operator, Place, Value};
use crate::symbols::{Immediate, SymbolId};

impl Body<'_> {
    /// The value may be a place that has not been read yet, so use it before anything is stored.
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        assert!(expr.ty.size() == 1 && !expr.ty.is_signed(), "the IR has only unsigned bytes");
        match &expr.kind {
            ExprKind::Constant(number) => (*number as u8).into(),
            ExprKind::Read(place) => {
                let place = self.place(place);
                let is_shared = self.builder.symbols[place.symbol].volatile;
                if is_shared { self.builder.load(place) } else { place.into() }
            }
            ExprKind::Not(operand) => {
                let operand = self.value(operand);
                self.builder.binary(operand, Operator::Xor, 1)
            }
            ExprKind::Convert(operand) => self.value(operand),
            ExprKind::Abs(_) => unreachable!("it is wide"),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = self.operands(left, right);
                match meaning(*op, left, right) {
                    Ok(operator) => self.builder.binary(left, operator, right),
                    Err(condition) => self.builder.test(condition),
                }
            }
            ExprKind::And(left, right) => self.short_circuit(left, Operator::And, right),
            ExprKind::Or(left, right) => self.short_circuit(left, Operator::Or, right),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Builtin(call) => self.builtin(call),
        }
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
            let (left, right) = (self.value(left), self.value(right));
            return self.builder.binary(left, operator, right);
        }
        let [undecided, decided, after] = self.new_blocks();
        let (result, weight) = (self.builder.symbols.temporary(), self.builder.weight);
        match operator {
            Operator::And => self.branch(left, undecided, decided),
            _ => self.branch(left, decided, undecided),
        }
        self.builder.start(undecided, weight / 2.0);
        let value = self.value(right);
        self.builder.store(result, value);
        self.builder.close(Exit::Jump(after));
        self.builder.start(decided, weight / 2.0);
        self.builder.store(result, u8::from(operator == Operator::Or));
        self.builder.start(after, weight);
        result.into()
    }

    /// The value as it is now, whatever is stored later.
    pub(super) fn kept_value(&mut self, expr: &Expr) -> Value {
        let value = self.value(expr);
        self.builder.load(value)
    }

    pub(super) fn place(&mut self, place: &hir::Place) -> Place {
        let base = Place::at(self.base(place), place.offset as i16);
        let [hir::Index { value, bounds, stride }] = &place.indexes[..] else {
            assert!(place.indexes.is_empty(), "the IR has one index");
            return base;
        };
        assert_eq!(*bounds.start(), 0, "the IR's arrays start at 0");
        let index = self.value(value);
        if *bounds.end() == 0 && place.variable().is_some() {
            return base;
        }
        let scaled = self.builder.binary(index, Operator::Multiply, *stride as u8);
        self.builder.indexed(base, scaled)
    }

    fn base(&self, place: &hir::Place) -> SymbolId {
        match place.base {
            hir::Base::Variable(variable) => self.names.variables[variable.0],
            hir::Base::Table(table) => self.names.tables[table.0].label,
        }
    }

    fn argument(&mut self, argument: &Argument) -> Value {
        match argument {
            Argument::Value(expr) => self.kept_value(expr),
            Argument::Place(place) => Value::Immediate(Immediate::Low(self.base(place), 0)),
            Argument::Text(_) => unimplemented!("no builtin takes a string"),
        }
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
            _ => {
                let condition = Condition::is_true(self.value(expr));
                self.builder.close(Exit::Branch { condition, then, otherwise });
            }
        }
    }

    pub(super) fn call(&mut self, call: &hir::Call) -> Value {
        let arguments = call.arguments.iter().map(|argument| self.argument(argument)).collect();
        let label = self.names.routines[call.routine.0];
        self.called.push(label);
        self.builder.call(Callee::Function(label), arguments)
    }

    pub(super) fn builtin(&mut self, call: &hir::BuiltinCall) -> Value {
        let count = call.arguments.len();
        let first = usize::from(call.builtin.has(Rule::HandleLast));
        let mut arguments = vec![Value::from(0); count];
        for position in (first..count).chain(0..first) {
            arguments[position] = self.argument(&call.arguments[position]);
        }
        let callee = Callee::Builtin { id: call.builtin, before_run: call.before_run };
        self.builder.call(callee, arguments)
    }

    /// The right operand goes first. Where no program could tell, a deep left operand goes first
    /// instead, so that a long sum needs one temporary and not one for each term.
    fn operands(&mut self, left: &Expr, right: &Expr) -> (Value, Value) {
        let (left_height, right_height) = (self.plain_height(left), self.plain_height(right));
        match (left_height, right_height) {
            (Some(left_height), Some(right_height)) if left_height > right_height + 1 => {
                (self.value(left), self.value(right))
            }
            _ => {
                let right = match left_height {
                    Some(_) => self.value(right),
                    None => self.kept_value(right),
                };
                (self.value(left), right)
            }
        }
    }

    /// The height of an expression that calls no function and reads nothing that the NMI shares.
    fn plain_height(&self, expr: &Expr) -> Option<usize> {
        match &expr.kind {
            ExprKind::Constant(_) => Some(0),
            ExprKind::Call(_) => None,
            ExprKind::Read(place) => {
                let index = place.values().next().map_or(Some(0), |index| self.plain_height(index));
                index.filter(|_| !self.builder.symbols[self.base(place)].volatile)
            }
            ExprKind::Not(operand) | ExprKind::Abs(operand) | ExprKind::Convert(operand) => {
                Some(self.plain_height(operand)? + 1)
            }
            ExprKind::Binary(_, left, right)
            | ExprKind::And(left, right)
            | ExprKind::Or(left, right) => {
                Some(self.plain_height(left)?.max(self.plain_height(right)?) + 1)
            }
            ExprKind::Builtin(call) => {
                call.arguments.iter().try_fold(1, |height, argument| match argument {
                    Argument::Value(expr) => Some(height.max(self.plain_height(expr)? + 1)),
                    _ => Some(height),
                })
            }
        }
    }
}

/// The IR's operator for it, or else the condition that it tests.
fn meaning(op: BinaryOp, left: Value, right: Value) -> Result<Operator, Condition> {
    match op {
        BinaryOp::Arithmetic(operator) => Ok(operator),
        BinaryOp::Equal => Err(Condition::new(left, Comparison::Equal, right)),
        BinaryOp::NotEqual => Err(Condition::new(left, Comparison::NotEqual, right)),
        BinaryOp::Less => Err(Condition::new(left, Comparison::Below, right)),
        BinaryOp::GreaterOrEqual => Err(Condition::new(left, Comparison::AtLeast, right)),
        BinaryOp::Greater => Err(Condition::new(right, Comparison::Below, left)),
        BinaryOp::LessOrEqual => Err(Condition::new(right, Comparison::AtLeast, left)),
    }
}

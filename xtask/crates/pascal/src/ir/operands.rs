//! Small questions about values, places and instructions that every pass asks.

use super::{BlockId, Comparison, Condition, Exit, Expression, Op, Place, Value};
use crate::symbols::{Immediate, SymbolId};

impl From<u8> for Value {
    fn from(number: u8) -> Value {
        Value::Immediate(Immediate::Number(number))
    }
}

impl From<Place> for Value {
    fn from(place: Place) -> Value {
        Value::Place(place)
    }
}

impl From<SymbolId> for Value {
    fn from(symbol: SymbolId) -> Value {
        Value::Place(symbol.into())
    }
}

impl From<SymbolId> for Place {
    fn from(symbol: SymbolId) -> Place {
        Place::at(symbol, 0)
    }
}

impl Value {
    pub fn number(self) -> Option<u8> {
        match self {
            Value::Immediate(Immediate::Number(number)) => Some(number),
            _ => None,
        }
    }

    pub fn place(self) -> Option<Place> {
        match self {
            Value::Place(place) => Some(place),
            Value::Immediate(_) => None,
        }
    }

    /// The symbol, if the value is a byte of its address.
    pub fn address_of(self) -> Option<SymbolId> {
        match self {
            Value::Immediate(immediate) => immediate.symbol(),
            Value::Place(_) => None,
        }
    }

    /// The symbols whose contents decide this value.
    pub fn reads(self) -> impl Iterator<Item = SymbolId> {
        self.place().into_iter().flat_map(|place| [Some(place.symbol), place.index]).flatten()
    }

    /// Whether a store to `written` could change this value.
    pub fn depends_on(self, written: Place) -> bool {
        self.place().is_some_and(|place| place.depends_on(written))
    }
}

impl Place {
    pub fn at(symbol: SymbolId, offset: i16) -> Place {
        Place { symbol, offset, index: None }
    }

    /// Whether a store to `written` could change the byte here, or which byte is meant.
    pub fn depends_on(self, written: Place) -> bool {
        let apart = self.index == written.index && self.offset != written.offset;
        (self.symbol == written.symbol && !apart) || self.index == Some(written.symbol)
    }
}

impl Condition {
    pub fn new(left: impl Into<Value>, comparison: Comparison, right: impl Into<Value>) -> Self {
        Condition { comparison, left: left.into(), right: right.into() }
    }

    pub fn is_true(value: impl Into<Value>) -> Condition {
        Condition::new(value, Comparison::NotEqual, 0)
    }

    pub fn negated(self) -> Condition {
        let comparison = match self.comparison {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Below => Comparison::AtLeast,
            Comparison::AtLeast => Comparison::Below,
        };
        Condition { comparison, ..self }
    }
}

impl Expression {
    pub fn operands(self) -> impl Iterator<Item = Value> {
        let (first, second) = match self {
            Expression::Copy(value) => (value, None),
            Expression::Binary(_, left, right)
            | Expression::Test(Condition { left, right, .. }) => (left, Some(right)),
        };
        std::iter::once(first).chain(second)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (first, second) = match self {
            Expression::Copy(value) => (value, None),
            Expression::Binary(_, left, right)
            | Expression::Test(Condition { left, right, .. }) => (left, Some(right)),
        };
        std::iter::once(first).chain(second)
    }
}

impl Op {
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let (expression, arguments) = match self {
            Op::Assign(_, expression) => (Some(*expression), &[][..]),
            Op::Call(call) => (None, &call.arguments[..]),
        };
        expression.into_iter().flat_map(Expression::operands).chain(arguments.iter().copied())
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (expression, arguments) = match self {
            Op::Assign(_, expression) => (Some(expression), &mut [][..]),
            Op::Call(call) => (None, &mut call.arguments[..]),
        };
        expression.into_iter().flat_map(Expression::operands_mut).chain(arguments)
    }

    pub fn target(&self) -> Option<Place> {
        match self {
            Op::Assign(place, _) => Some(*place),
            Op::Call(call) => call.result.map(Place::from),
        }
    }

    /// The symbols that the instruction itself reads; a callee may read more.
    pub fn reads(&self) -> impl Iterator<Item = SymbolId> {
        self.operands().flat_map(Value::reads).chain(self.target().and_then(|place| place.index))
    }
}

impl Exit {
    pub fn operands(self) -> impl Iterator<Item = Value> {
        match self {
            Exit::Jump(_) => [None, None],
            Exit::Branch { condition, .. } => [Some(condition.left), Some(condition.right)],
            Exit::Return(value) => [value, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        match self {
            Exit::Jump(_) => [None, None],
            Exit::Branch { condition, .. } => {
                [Some(&mut condition.left), Some(&mut condition.right)]
            }
            Exit::Return(value) => [value.as_mut(), None],
        }
        .into_iter()
        .flatten()
    }

    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        match self {
            Exit::Jump(target) => [Some(target), None],
            Exit::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Exit::Return(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        match self {
            Exit::Jump(target) => [Some(target), None],
            Exit::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Exit::Return(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

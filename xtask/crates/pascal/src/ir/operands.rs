//! Small questions about values, places and instructions that every pass asks.

use super::{
    BlockId, Chain, Comparison, Condition, Exit, Expression, Instruction, Link, Op, Operator,
    Place, Value,
};
use crate::symbols::{Immediate, Origin, Pointer, Storage, SymbolId, Symbols};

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

    pub fn place_mut(&mut self) -> Option<&mut Place> {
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
        self.place()
            .into_iter()
            .flat_map(|place| [place.symbol].into_iter().chain(place.addressing()))
    }

    /// Whether a store to `written` could change this value.
    pub fn depends_on(self, written: Place) -> bool {
        self.place().is_some_and(|place| place.depends_on(written))
    }
}

impl Place {
    pub fn at(symbol: SymbolId, offset: i16) -> Place {
        Place { symbol, offset, index: None, pointer: None }
    }

    /// Whether it is the same byte whenever it is used.
    pub fn is_fixed(self) -> bool {
        self.index.is_none() && self.pointer.is_none()
    }

    /// The symbols whose contents decide which byte it is.
    pub fn addressing(self) -> impl Iterator<Item = SymbolId> {
        [self.index, self.pointer.map(Pointer::low), self.pointer.map(Pointer::high)]
            .into_iter()
            .flatten()
    }

    /// Whether the two could be the same byte.
    pub fn overlaps(self, other: Place) -> bool {
        let is_alike = self.index == other.index && self.pointer == other.pointer;
        self.symbol == other.symbol && !(is_alike && self.offset != other.offset)
    }

    /// Whether a store to `written` could change the byte here, or which byte is meant.
    pub fn depends_on(self, written: Place) -> bool {
        self.overlaps(written)
            || self.index == Some(written.symbol)
            || self.pointer.is_some_and(|pointer| pointer.bytes().contains(&written.symbol))
    }
}

impl Chain {
    /// The byte, and the carry that it passes on.
    pub fn apply(self, left: u8, right: u8, carry: bool) -> (u8, bool) {
        match self {
            Chain::Add => left.carrying_add(right, carry),
            Chain::Subtract => left.carrying_add(!right, carry),
            Chain::RotateRight => (left >> 1 | u8::from(carry) << 7, left & 1 == 1),
        }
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
    pub fn operands(mut self) -> impl Iterator<Item = Value> {
        let [first, second, third] = self.slots();
        first.copied().into_iter().chain(second.copied()).chain(third.copied())
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.slots().into_iter().flatten()
    }

    fn slots(&mut self) -> [Option<&mut Value>; 3] {
        match self {
            Expression::Copy(value) | Expression::Sign(value) => [Some(value), None, None],
            Expression::Binary(_, left, right)
            | Expression::Test(Condition { left, right, .. }) => [Some(left), Some(right), None],
            Expression::Link(Link { left, right, carry, .. })
            | Expression::Carry(Link { left, right, carry, .. })
            | Expression::Negative(Link { left, right, carry, .. }) => {
                [Some(left), Some(right), Some(carry)]
            }
        }
    }

    /// The link whose byte it is, if it is a sum, a difference or a shift by one.
    pub fn as_link(self) -> Option<Link> {
        let (operator, left, right) = match self {
            Expression::Link(link) => return Some(link),
            Expression::Binary(operator, left, right) => (operator, left, right),
            _ => return None,
        };
        let (chain, right, carry) = match (operator, right.number()) {
            (Operator::Add, _) => (Chain::Add, right, 0),
            (Operator::Subtract, _) => (Chain::Subtract, right, 1),
            (Operator::ShiftLeft, Some(1)) | (Operator::Multiply, Some(2)) => (Chain::Add, left, 0),
            (Operator::ShiftRight, Some(1)) => (Chain::RotateRight, 0.into(), 0),
            _ => return None,
        };
        Some(Link { chain, left, right, carry: carry.into() })
    }

    /// Whether it is a 0 or a 1 that the 6502 makes in its carry.
    pub fn is_flag(self) -> bool {
        matches!(self, Expression::Test(_) | Expression::Carry(_) | Expression::Negative(_))
            || matches!(self, Expression::Binary(Operator::And, _, mask) if mask == 1.into())
    }

    /// Whether a store to `written` could change what it gives.
    pub fn depends_on(self, written: Place) -> bool {
        self.operands().any(|operand| operand.depends_on(written))
    }
}

impl Instruction {
    pub fn new(op: Op, origin: Origin) -> Instruction {
        Instruction { op, origin, known_carry: None }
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

    /// What the instruction itself writes; a callee may write more.
    pub fn targets(&self) -> impl Iterator<Item = Place> {
        let (assigned, results) = match self {
            Op::Assign(place, _) => (Some(*place), &[][..]),
            Op::Call(call) => (None, &call.results[..]),
        };
        assigned.into_iter().chain(results.iter().flatten().map(|&result| result.into()))
    }

    /// The symbols that the instruction itself reads; a callee may read more.
    pub fn reads(&self) -> impl Iterator<Item = SymbolId> {
        self.operands().flat_map(Value::reads).chain(self.targets().flat_map(Place::addressing))
    }
}

impl Exit {
    /// A return with no result.
    pub const RETURN: Exit = Exit::Return([None; 2]);

    pub fn operands(self) -> impl Iterator<Item = Value> {
        match self {
            Exit::Jump(_) => [None, None],
            Exit::Branch { condition, .. } => [Some(condition.left), Some(condition.right)],
            Exit::Return(bytes) => bytes,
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
            Exit::Return(bytes) => bytes.each_mut().map(Option::as_mut),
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

impl Symbols {
    /// Whether the place is behind a pointer that may lead to any variable, or to the hardware.
    pub fn is_anywhere(&self, place: Place) -> bool {
        place.pointer.is_some() && self.is_hardware(place.symbol)
    }

    /// Whether the place is a whole variable of one byte, which may be read at any time.
    pub fn can_be_index(&self, place: Place) -> bool {
        let symbol = &self[place.symbol];
        place == place.symbol.into()
            && symbol.size == 1
            && !symbol.volatile
            && symbol.storage != Storage::Rom
    }
}

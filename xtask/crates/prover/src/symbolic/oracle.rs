//! Turns an oracle into gates.
//!
//! Its arithmetic shares nothing with the CPUs': with one adder on both sides, a proof would show
//! only that the adder equals itself.

use num_bigint::BigInt;

use super::Entry;
use crate::contract::{Binding, Index, Oracle, Slot};
use crate::expr::{Node, Operator};
use crate::logic::{Bit, Graph};

/// The widest value that is turned into gates. It is below the limit on concrete values, so an
/// oracle that has a circuit cannot pass that limit.
const MAX_BITS: usize = 1200;

/// An oracle's value.
pub struct Circuit {
    value: Number,
    /// True for inputs on which it divides by zero, shifts backwards or indexes past a table.
    pub undefined: Bit,
}

/// How a product is added up.
#[derive(Clone, Copy)]
pub enum Products {
    /// A row for each bit, from the lowest. Many routines pass through the same sums.
    ByRows,
    /// From the products of bytes, few of which change from one input of a sweep to the next.
    ByBytes,
}

impl Circuit {
    /// `None` if it needs more than `max_gates` in the graph.
    pub fn of(oracle: &Oracle, entry: &mut Entry, max_gates: usize) -> Option<Self> {
        Self::with(Products::ByRows, oracle, entry, max_gates)
    }

    pub fn with(
        products: Products,
        oracle: &Oracle,
        entry: &mut Entry,
        max_gates: usize,
    ) -> Option<Self> {
        let (g, undefined) = (entry.graph, Bit::FALSE);
        let mut lowering = Lowering { g, oracle, entry, undefined, products, max_gates };
        let value = lowering.node(&oracle.expr.root, Bit::TRUE)?;
        Some(Self { value, undefined: lowering.undefined })
    }

    pub fn holds(&self, graph: &Graph) -> Bit {
        self.value.is_nonzero(graph)
    }

    pub fn low_bits(&self, count: usize) -> Vec<Bit> {
        (0..count).map(|index| self.value.bit(index)).collect()
    }

    /// Whether it equals the number in `bits`.
    pub fn equals(&self, graph: &Graph, bits: &[Bit], is_signed: bool) -> Bit {
        let number = Number::new(bits.iter().copied().chain((!is_signed).then_some(Bit::FALSE)));
        !self.value.bitwise(&number, |a, b| graph.xor(a, b)).is_nonzero(graph)
    }
}

struct Lowering<'x, 'a> {
    g: &'a Graph,
    oracle: &'x Oracle,
    entry: &'x mut Entry<'a>,
    undefined: Bit,
    products: Products,
    max_gates: usize,
}

impl Lowering<'_, '_> {
    /// `needed` is true for the inputs on which evaluation comes to this node.
    fn node(&mut self, node: &Node, needed: Bit) -> Option<Number> {
        let g = self.g;
        let value = match node {
            Node::Number(value) => Number::constant(&value.to_big()),
            Node::Name(id) => self.name(*id, needed)?,
            Node::IsZero(operand) => (!self.node(operand, needed)?.is_nonzero(g)).into(),
            Node::Complement(operand) => match (self.node(operand, needed)?, &**operand) {
                (flag, Node::Name(id)) if self.oracle.is_boolean[*id] => (!flag.bit(0)).into(),
                (value, _) => value.complement(),
            },
            Node::Abs(operand) => self.node(operand, needed)?.magnitude(g),
            Node::Cast { operand, bits, signed } => {
                let value = self.node(operand, needed)?;
                let low = (0..usize::from(*bits)).map(|index| value.bit(index));
                Number::new(low.chain((!signed).then_some(Bit::FALSE)))
            }
            Node::If(parts) => {
                let condition = self.node(&parts[0], needed)?.is_nonzero(g);
                let then = self.node(&parts[1], g.and(needed, condition))?;
                then.or_else(g, condition, &self.node(&parts[2], g.and(needed, !condition))?)
            }
            Node::Binary(operator, operands, _) => {
                let left = self.node(&operands[0], needed)?;
                let needed = match operator {
                    Operator::And => g.and(needed, left.is_nonzero(g)),
                    Operator::Or => g.and(needed, !left.is_nonzero(g)),
                    _ => needed,
                };
                let right = self.node(&operands[1], needed)?;
                self.binary(*operator, &left, &right, needed)?
            }
        };
        (value.0.len() <= MAX_BITS && g.size() <= self.max_gates).then_some(value)
    }

    fn name(&mut self, id: usize, needed: Bit) -> Option<Number> {
        Some(match &self.oracle.bindings[id] {
            Binding::Number(value) => Number::constant(&(*value).into()),
            Binding::Place(place) => self.unsigned(place.slots()),
            Binding::Table { index, width, bytes } => {
                let row = bytes.chunks(*width).map(|slots| self.unsigned(slots)).collect();
                self.element(row, *index, id, needed)?
            }
            Binding::Constants { index, values } => {
                let row = values.iter().map(|value| Number::constant(&(*value).into())).collect();
                self.element(row, *index, id, needed)?
            }
        })
    }

    fn unsigned(&mut self, slots: &[Slot]) -> Number {
        Number::unsigned(&slots.iter().flat_map(|slot| self.entry.bits(*slot)).collect::<Vec<_>>())
    }

    /// The one of `row` that the index of reference `id` chooses.
    fn element(
        &mut self,
        mut row: Vec<Number>,
        Index { first, .. }: Index,
        id: usize,
        needed: Bit,
    ) -> Option<Number> {
        let (g, reference) = (self.g, &self.oracle.expr.references()[id]);
        let mut index = self.node(&reference.computed[0].1, needed)?;
        if first != 0 {
            index =
                self.binary(Operator::Subtract, &index, &Number::constant(&first.into()), needed)?;
        }
        let in_range =
            g.and(!index.sign(), index.is_below(g, &Number::constant(&row.len().into())));
        self.undefined_if(needed, !in_range);
        for level in 0..usize::BITS - row.len().leading_zeros() {
            let choose = |pair: &[Number]| {
                pair[pair.len() - 1].or_else(g, index.bit(level as usize), &pair[0])
            };
            row = row.chunks(2).map(choose).collect();
        }
        Some(row.pop().unwrap_or_else(|| Bit::FALSE.into()))
    }

    fn binary(
        &mut self,
        operator: Operator,
        a: &Number,
        b: &Number,
        needed: Bit,
    ) -> Option<Number> {
        let g = self.g;
        let is_quadratic =
            matches!(operator, Operator::Multiply | Operator::Divide | Operator::Remainder);
        if is_quadratic && a.0.len() * b.0.len() * 8 > self.max_gates {
            return None;
        }
        let differ = || a.bitwise(b, |a, b| g.xor(a, b));
        Some(match operator {
            Operator::Add => a.sum(g, b, Bit::FALSE),
            Operator::Subtract => a.difference(g, b),
            Operator::Multiply => match self.products {
                Products::ByRows => a.product(g, b),
                Products::ByBytes => b.by_bytes(g, &|b| a.by_bytes(g, &|a| a.product(g, b))),
            },
            Operator::Divide | Operator::Remainder => {
                self.undefined_if(needed, !b.is_nonzero(g));
                let (quotient, remainder) = a.magnitude(g).long_division(g, &b.magnitude(g));
                match operator {
                    Operator::Divide => quotient.negated_if(g, g.xor(a.sign(), b.sign())),
                    _ => remainder.negated_if(g, a.sign()),
                }
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                self.undefined_if(needed, b.sign());
                a.shifted(g, b, operator == Operator::ShiftLeft)?
            }
            Operator::BitAnd => a.bitwise(b, |a, b| g.and(a, b)),
            Operator::BitOr => a.bitwise(b, |a, b| g.or(a, b)),
            Operator::BitXor => differ(),
            Operator::Equal => (!differ().is_nonzero(g)).into(),
            Operator::NotEqual => differ().is_nonzero(g).into(),
            Operator::Less => a.is_below(g, b).into(),
            Operator::LessOrEqual => (!b.is_below(g, a)).into(),
            Operator::Greater => b.is_below(g, a).into(),
            Operator::GreaterOrEqual => (!a.is_below(g, b)).into(),
            Operator::And => g.and(a.is_nonzero(g), b.is_nonzero(g)).into(),
            Operator::Or => g.or(a.is_nonzero(g), b.is_nonzero(g)).into(),
            Operator::Min => a.or_else(g, a.is_below(g, b), b),
            Operator::Max => b.or_else(g, a.is_below(g, b), a),
        })
    }

    fn undefined_if(&mut self, needed: Bit, condition: Bit) {
        self.undefined = self.g.or(self.undefined, self.g.and(needed, condition));
    }
}

/// A two's complement integer whose last bit repeats for ever.
#[derive(Clone)]
struct Number(Vec<Bit>);

impl From<Bit> for Number {
    fn from(bit: Bit) -> Self {
        Self::unsigned(&[bit])
    }
}

impl Number {
    fn new(bits: impl IntoIterator<Item = Bit>) -> Self {
        let mut bits: Vec<Bit> = bits.into_iter().collect();
        while matches!(bits[..], [.., below, top] if below == top) {
            bits.pop();
        }
        Self(bits)
    }

    fn unsigned(bits: &[Bit]) -> Self {
        Self::new(bits.iter().copied().chain([Bit::FALSE]))
    }

    fn constant(value: &BigInt) -> Self {
        Self::new((0..=value.bits()).map(|index| value.bit(index).into()))
    }

    fn bit(&self, index: usize) -> Bit {
        self.0[index.min(self.0.len() - 1)]
    }

    fn sign(&self) -> Bit {
        self.bit(usize::MAX)
    }

    fn is_nonzero(&self, g: &Graph) -> Bit {
        g.any(self.0.iter().copied())
    }

    fn complement(&self) -> Self {
        Self::new(self.0.iter().map(|bit| !*bit))
    }

    fn bitwise(&self, other: &Self, mut gate: impl FnMut(Bit, Bit) -> Bit) -> Self {
        Self::new(
            (0..self.0.len().max(other.0.len()))
                .map(|index| gate(self.bit(index), other.bit(index))),
        )
    }

    fn or_else(&self, g: &Graph, condition: Bit, otherwise: &Self) -> Self {
        self.bitwise(otherwise, |a, b| g.mux(condition, a, b))
    }

    fn sum(&self, g: &Graph, other: &Self, mut carry: Bit) -> Self {
        Self::new((0..=self.0.len().max(other.0.len())).map(|index| {
            let (a, b) = (self.bit(index), other.bit(index));
            let digit = g.xor(g.xor(a, b), carry);
            carry = g.or(g.and(a, b), g.and(carry, g.or(a, b)));
            digit
        }))
    }

    fn difference(&self, g: &Graph, other: &Self) -> Self {
        self.sum(g, &other.complement(), Bit::TRUE)
    }

    fn is_below(&self, g: &Graph, other: &Self) -> Bit {
        // The highest bit that differs decides, and the sign bit counts the other way round.
        let top = self.0.len().max(other.0.len()) - 1;
        (0..=top).fold(Bit::FALSE, |below, index| {
            let (a, b) = (self.bit(index), other.bit(index));
            g.mux(g.xor(a, b), if index == top { a } else { b }, below)
        })
    }

    fn negated_if(&self, g: &Graph, condition: Bit) -> Self {
        Self::new(self.0.iter().map(|bit| g.xor(*bit, condition))).sum(
            g,
            &Bit::FALSE.into(),
            condition,
        )
    }

    fn magnitude(&self, g: &Graph) -> Self {
        self.negated_if(g, self.sign()).truncated(self.0.len())
    }

    /// The low `bits` bits, as an unsigned number.
    fn truncated(&self, bits: usize) -> Self {
        Self::new((0..bits).map(|index| self.bit(index)).chain([Bit::FALSE]))
    }

    fn doubled(&self, times: usize, fill: Bit) -> Self {
        Self::new(std::iter::repeat_n(fill, times).chain(self.0.iter().copied()))
    }

    fn product(&self, g: &Graph, other: &Self) -> Self {
        other.0.iter().enumerate().fold(Bit::FALSE.into(), |total: Self, (index, bit)| {
            let row =
                Self::new(self.0.iter().map(|own| g.and(*own, *bit))).doubled(index, Bit::FALSE);
            if index == other.0.len() - 1 {
                total.difference(g, &row)
            } else {
                total.sum(g, &row, Bit::FALSE)
            }
        })
    }

    /// The sum of `times` each of its bytes, in its place. Only the highest has a sign.
    fn by_bytes(&self, g: &Graph, times: &dyn Fn(&Self) -> Self) -> Self {
        if self.0.len() <= 9 {
            return times(self);
        }
        let high = self.halved(8).by_bytes(g, times);
        times(&self.truncated(8)).sum(g, &high.doubled(8, Bit::FALSE), Bit::FALSE)
    }

    /// The quotient and remainder of numbers that are not negative.
    fn long_division(&self, g: &Graph, divisor: &Self) -> (Self, Self) {
        let digits = &divisor.0[..divisor.0.len() - 1];
        if let [zeros @ .., Bit::TRUE] = digits
            && zeros.iter().all(|bit| *bit == Bit::FALSE)
        {
            return (self.halved(zeros.len()), self.truncated(zeros.len()));
        }
        let (mut quotient, mut remainder) = (Self::from(Bit::FALSE), Self::from(Bit::FALSE));
        for bit in self.0.iter().rev() {
            let shifted = remainder.doubled(1, *bit);
            let reduced = shifted.difference(g, divisor);
            quotient = quotient.doubled(1, !reduced.sign());
            remainder = shifted.or_else(g, reduced.sign(), &reduced).truncated(digits.len());
        }
        (quotient, remainder)
    }

    fn halved(&self, times: usize) -> Self {
        Self(self.0[times.min(self.0.len() - 1)..].to_vec())
    }

    fn shifted(&self, g: &Graph, by: &Self, left: bool) -> Option<Self> {
        let mut digits =
            by.0[..by.0.len() - 1].iter().enumerate().filter(|(_, bit)| **bit != Bit::FALSE);
        digits.try_fold(self.clone(), |value, (index, bit)| {
            let distance = 2_usize.saturating_pow(index as u32);
            if left && distance > MAX_BITS {
                return None;
            }
            let moved =
                if left { value.doubled(distance, Bit::FALSE) } else { value.halved(distance) };
            Some(moved.or_else(g, *bit, &value))
        })
    }
}

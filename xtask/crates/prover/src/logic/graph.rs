//! A hash-consed graph of gates: asking for the same gate twice gives the same bit.

use std::cell::{Ref, RefCell};
use std::cmp::Reverse;
use std::ops::Not;

use rustc_hash::FxHashMap;

/// The output of a gate, possibly inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn known(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }

    /// The bit that is true when this one has `value`.
    pub fn is(self, value: bool) -> Self {
        self.inverted_if(!value)
    }

    pub(super) fn of(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    pub(super) fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(super) fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn inverted_if(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Bit {
    type Output = Self;
    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

/// A gate's operands always come before it in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    False,
    Variable(u32),
    And(Bit, Bit),
    Xor(Bit, Bit),
    /// Selector, then, else.
    Mux(Bit, Bit, Bit),
}

impl Gate {
    pub(super) fn map(self, mut replace: impl FnMut(Bit) -> Bit) -> Self {
        match self {
            Self::False | Self::Variable(_) => self,
            Self::And(a, b) => Self::And(replace(a), replace(b)),
            Self::Xor(a, b) => Self::Xor(replace(a), replace(b)),
            Self::Mux(a, b, c) => Self::Mux(replace(a), replace(b), replace(c)),
        }
    }
}

/// Where a variable goes in a decision diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A bit of a number. The numbers of a group are interleaved, most significant bit first.
    Operand { group: usize, significance: Reverse<usize> },
    /// A bit of a table, which goes after whatever indexes it.
    Bulk,
}

/// Its methods take `&self` so that calls can nest like the formulas that they stand for.
pub struct Graph {
    gates: RefCell<Vec<Gate>>,
    ranks: RefCell<Vec<Rank>>,
    interned: RefCell<FxHashMap<Gate, Bit>>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { gates: vec![Gate::False].into(), ranks: <_>::default(), interned: <_>::default() }
    }
}

impl Graph {
    pub fn variable(&self, rank: Rank) -> Bit {
        let mut ranks = self.ranks.borrow_mut();
        ranks.push(rank);
        self.push(Gate::Variable(ranks.len() as u32 - 1))
    }

    #[inline]
    pub fn and(&self, a: Bit, b: Bit) -> Bit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Bit::FALSE || a == !b {
            Bit::FALSE
        } else if a == Bit::TRUE || a == b {
            b
        } else {
            self.intern(Gate::And(a, b))
        }
    }

    #[inline]
    pub fn or(&self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    #[inline]
    pub fn xor(&self, a: Bit, b: Bit) -> Bit {
        let invert = a.is_inverted() != b.is_inverted();
        let (a, b) = (a.min(b).plain(), a.max(b).plain());
        let plain = if a == b {
            Bit::FALSE
        } else if a == Bit::FALSE {
            b
        } else {
            self.intern(Gate::Xor(a, b))
        };
        plain.inverted_if(invert)
    }

    pub fn mux(&self, select: Bit, then: Bit, otherwise: Bit) -> Bit {
        if select.is_inverted() {
            self.mux(!select, otherwise, then)
        } else if select == Bit::FALSE || then == otherwise {
            otherwise
        } else if then == Bit::TRUE || then == select {
            self.or(select, otherwise)
        } else if then == Bit::FALSE || then == !select {
            self.and(!select, otherwise)
        } else if otherwise == Bit::FALSE || otherwise == select {
            self.and(select, then)
        } else if otherwise == Bit::TRUE || otherwise == !select {
            self.or(!select, then)
        } else if then == !otherwise {
            self.xor(select, otherwise)
        } else {
            let invert = then.is_inverted();
            let gate = Gate::Mux(select, then.plain(), otherwise.inverted_if(invert));
            self.intern(gate).inverted_if(invert)
        }
    }

    pub fn all(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::TRUE, |all, bit| self.and(all, bit))
    }

    pub fn any(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::FALSE, |any, bit| self.or(any, bit))
    }

    /// The number of gates and variables.
    pub fn size(&self) -> usize {
        self.gates.borrow().len()
    }

    pub(super) fn gates(&self) -> Ref<'_, Vec<Gate>> {
        self.gates.borrow()
    }

    pub(super) fn ranks(&self) -> Ref<'_, Vec<Rank>> {
        self.ranks.borrow()
    }

    /// The number of the variable that `bit` is, or is the inverse of.
    pub(super) fn variable_of(&self, bit: Bit) -> Option<usize> {
        match self.gates()[bit.node()] {
            Gate::Variable(variable) => Some(variable as usize),
            _ => None,
        }
    }

    fn intern(&self, gate: Gate) -> Bit {
        *self.interned.borrow_mut().entry(gate).or_insert_with(|| self.push(gate))
    }

    fn push(&self, gate: Gate) -> Bit {
        let mut gates = self.gates.borrow_mut();
        gates.push(gate);
        Bit::of(gates.len() - 1)
    }
}

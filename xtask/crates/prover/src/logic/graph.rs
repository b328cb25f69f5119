//! A hash-consed graph of gates: asking for the same gate twice gives the same bit.

use std::cell::{Ref, RefCell};
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Bit;
use super::batch::Batch;
use super::gate::Gate;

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
    pub(super) batch: RefCell<Option<Batch>>,
}

impl Default for Graph {
    fn default() -> Self {
        let (ranks, interned, batch) = Default::default();
        Self { gates: vec![Gate::False].into(), ranks, interned, batch }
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

    /// Any gate but a variable.
    pub(super) fn gate(&self, gate: Gate) -> Bit {
        match gate {
            Gate::False | Gate::Variable(_) => Bit::FALSE,
            Gate::And(a, b) => self.and(a, b),
            Gate::Xor(a, b) => self.xor(a, b),
            Gate::Mux(select, a, b) => self.mux(select, a, b),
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
        self.gates.borrow().len() + self.batch.borrow().as_ref().map_or(0, Batch::size)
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
        if gate.operands().iter().any(|operand| operand.is_of_batch()) {
            return self.evaluate(gate);
        }
        *self.interned.borrow_mut().entry(gate).or_insert_with(|| self.push(gate))
    }

    fn push(&self, gate: Gate) -> Bit {
        let mut gates = self.gates.borrow_mut();
        gates.push(gate);
        Bit::of(gates.len() - 1)
    }
}

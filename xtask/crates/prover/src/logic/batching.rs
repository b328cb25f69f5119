//! What a graph does while it has a [`Batch`].

use std::cell::RefMut;

use fearless_simd::dispatch;

use super::batch::{Batch, Rails};
use super::gate::{Gate, Origin};
use super::{Bit, Doubt, Graph, Rank, Row, Tally};

/// Making a row takes about as long as this many evaluations of a gate on one vector.
const WORK_PER_ROW: u64 = 64;

impl Graph {
    /// Forgets every row, and takes the variables or inverses in `supposed` to be true.
    pub fn begin_batch(&self, supposed: &[Bit]) {
        let mut batch = self.batch.borrow_mut();
        let batch = batch.get_or_insert_with(Batch::new);
        batch.collect(std::iter::empty());
        if !(batch.supposed.is_empty() && supposed.is_empty()) {
            (batch.supposed, batch.gates) = (supposed.iter().copied().collect(), Vec::new());
        }
    }

    pub fn has_batch(&self) -> bool {
        self.batch.borrow().is_some()
    }

    /// A bit that is not modelled, and so may be either.
    pub fn unknown(&self) -> Bit {
        if !self.has_batch() {
            return self.variable(Rank::Bulk);
        }
        self.partly_known(Rails { ones: Bit::FALSE, zeros: Bit::FALSE, doubt: Some(Doubt(None)) })
    }

    /// In place of one of the graph's own gates, a bit that tells only whether it is in doubt.
    pub fn blurred(&self, bit: Bit) -> Bit {
        if bit.is_of_batch() || self.variable_of(bit).is_some() {
            return bit;
        }
        let rails = self.rails(bit);
        if rails.doubt.is_some() { self.partly_known(rails) } else { rails.ones }
    }

    /// The lanes of `within` in which `bit` is true, unless it is in doubt in any of them.
    pub fn lanes_where(&self, bit: Bit, within: Bit) -> Result<Bit, Doubt> {
        let rails = self.rails(bit);
        match rails.doubt {
            Some(doubt) if self.and(within, !self.or(rails.ones, rails.zeros)) != Bit::FALSE => {
                Err(doubt)
            }
            _ => Ok(self.and(within, rails.ones)),
        }
    }

    /// The lanes in which `bit` is true whatever is in doubt.
    pub fn surely(&self, bit: Bit) -> Bit {
        self.rails(bit).ones
    }

    /// The tally of a batch whose first input is `start`. No bit may be in doubt.
    pub fn tally(&self, given: Bit, fault: Bit, number: &[Bit], start: u64) -> Tally {
        let (roots, batch) = (Tally::roots(given, fault, number), self.batch());
        let mut tally = Tally::default();
        dispatch!(batch.level, simd => tally.add(simd, &batch.rows.values, &roots, start));
        tally
    }

    /// Frees the rows that none of `roots` is, if it is time to. Other bits then have no meaning.
    pub fn tidy<I: Iterator<Item = Bit>>(&self, roots: impl FnOnce() -> I) {
        if let Some(batch) = self.batch.borrow_mut().as_mut()
            && batch.made >= batch.next_collection
        {
            batch.collect(roots());
        }
    }

    /// The work of all batches so far, in evaluations of one gate on one vector.
    pub fn batch_work(&self) -> u64 {
        self.batch.borrow().as_ref().map_or(0, |batch| batch.made as u64 * WORK_PER_ROW)
    }

    /// The lanes of a bit that is not in doubt, to outlast the batch.
    pub fn saved(&self, bit: Bit) -> Row {
        let node = self.surely(bit);
        self.batch().rows.values[node.node()].inverted_if(node.is_inverted())
    }

    /// Every value, in order, that `bits` have in the lanes of `within`, or more than `limit` of them.
    pub fn values_in(&self, bits: &[Bit], within: Bit, limit: usize) -> Result<Vec<u16>, Doubt> {
        let mut groups = vec![(0, within)];
        for bit in bits.iter().rev() {
            let ones = self.lanes_where(*bit, within)?;
            let halves = |(value, lanes): (u16, Bit)| {
                [false, true].map(|it| (value << 1 | u16::from(it), self.and(lanes, ones.is(it))))
            };
            let halves = groups.into_iter().flat_map(halves);
            groups = halves.filter(|(_, lanes)| *lanes != Bit::FALSE).take(limit + 1).collect();
        }
        Ok(groups.into_iter().map(|(value, _)| value).collect())
    }

    pub fn row(&self, lanes: &Row) -> Bit {
        let mut batch = self.batch();
        let row = batch.rows.place();
        batch.rows.values[row] = *lanes;
        batch.finish(row, lanes.uniform())
    }

    /// Works out a gate that has an operand from the batch.
    pub(super) fn evaluate(&self, gate: Gate) -> Bit {
        if let Some(bit) = self.batch().evaluated.get(&gate) {
            return *bit;
        }
        let is_known = |bit: &Bit| bit.origin() == Origin::Row || bit.known().is_some();
        let bit = match gate.operands().iter().all(is_known) {
            true => self.batch().evaluate(gate),
            false => self.evaluate_with_doubt(gate),
        };
        self.batch().evaluated.insert(gate, bit);
        bit
    }

    fn evaluate_with_doubt(&self, gate: Gate) -> Bit {
        let [a, b, c] = gate.operands().map(|operand| self.rails(operand));
        let both = |p, q, r, s| self.or(self.and(p, q), self.and(r, s));
        let chosen = |then, otherwise| match a.doubt {
            None => self.mux(a.ones, then, otherwise),
            Some(_) => self.or(both(a.ones, then, a.zeros, otherwise), self.and(then, otherwise)),
        };
        let (ones, zeros) = match gate {
            Gate::And(..) => (self.and(a.ones, b.ones), self.or(a.zeros, b.zeros)),
            Gate::Xor(..) => {
                (both(a.ones, b.zeros, a.zeros, b.ones), both(a.ones, b.ones, a.zeros, b.zeros))
            }
            _ => (chosen(b.ones, c.ones), chosen(b.zeros, c.zeros)),
        };
        if self.or(ones, zeros) == Bit::TRUE {
            return ones;
        }
        self.partly_known(Rails { ones, zeros, doubt: a.doubt.or(b.doubt).or(c.doubt) })
    }

    fn partly_known(&self, rails: Rails) -> Bit {
        let mut batch = self.batch();
        let place = batch.partly_known.place();
        batch.partly_known.values[place] = rails;
        batch.made += 1;
        Bit::from_origin(Origin::PartlyKnown, place)
    }

    fn rails(&self, bit: Bit) -> Rails {
        let known = |ones: Bit| Rails { ones, zeros: !ones, doubt: None };
        match bit.origin() {
            Origin::Row => known(bit),
            Origin::PartlyKnown => match self.batch().partly_known.values[bit.node()] {
                rails if bit.is_inverted() => {
                    Rails { ones: rails.zeros, zeros: rails.ones, ..rails }
                }
                rails => rails,
            },
            Origin::Gate => match self.batch().value_of_gate(&self.gates(), bit) {
                Ok(value) => known(value.into()),
                Err(doubt) => Rails { ones: Bit::FALSE, zeros: Bit::FALSE, doubt: Some(doubt) },
            },
        }
    }

    fn batch(&self) -> RefMut<'_, Batch> {
        RefMut::map(self.batch.borrow_mut(), |batch| batch.as_mut().expect("a batch has begun"))
    }
}

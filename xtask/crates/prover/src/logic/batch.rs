//! Bits whose values are worked out at once, for each of a batch of inputs.
//!
//! While a graph has a batch, the inputs are not variables but rows of *lanes*, and a gate on them
//! is evaluated and not kept. So a path may be of any length. Undeclared state is still variables.
//! Where it meets the inputs, a bit is *partly known*: true in some lanes, false in some, and in
//! doubt in the rest.

use std::collections::BTreeSet;

use fearless_simd::{Level, dispatch};
use rustc_hash::FxHashMap;

use super::Bit;
use super::block;
use super::gate::{Gate, Origin};
use super::table::Table;

const VECTORS: usize = 16;
/// One bit for each input of a batch.
pub type Row = block::Block<VECTORS>;
/// The inputs in a batch.
pub const BATCH_LANES: u64 = Row::LANES as u64;

/// Rows that are made between two collections, at least. They then stay in the second cache.
const NURSERY: usize = 384;
/// A row counts as this many gates towards the limit on a graph's size.
const GATES_PER_ROW: usize = 8;

/// Why a bit has no value in some lane: a variable that it may hang on, if it is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt(pub Option<Bit>);

/// The lanes in which a bit is known to be true, and false.
#[derive(Clone, Copy)]
pub(super) struct Rails {
    pub ones: Bit,
    pub zeros: Bit,
    pub doubt: Option<Doubt>,
}

pub(super) struct Batch {
    pub level: Level,
    /// Row 0 is false.
    pub rows: Pool<Row>,
    pub partly_known: Pool<Rails>,
    pub evaluated: FxHashMap<Gate, Bit>,
    /// The variables, or their inverses, that are taken to be true.
    pub supposed: BTreeSet<Bit>,
    /// What follows from that for each of the graph's own gates.
    pub gates: Vec<Result<bool, Doubt>>,
    pub made: usize,
    pub next_collection: usize,
}

/// Values that keep their numbers, in which unused places are taken again.
pub(super) struct Pool<T> {
    pub values: Vec<T>,
    free: Vec<usize>,
}

impl Batch {
    pub fn new() -> Self {
        let nothing = Rails { ones: Bit::FALSE, zeros: Bit::TRUE, doubt: None };
        Self {
            level: Level::new(),
            rows: Pool { values: vec![Row::filled(false)], free: Vec::new() },
            partly_known: Pool { values: vec![nothing], free: Vec::new() },
            evaluated: FxHashMap::default(),
            supposed: BTreeSet::new(),
            gates: Vec::new(),
            made: 0,
            next_collection: 0,
        }
    }

    /// As a number of gates.
    pub fn size(&self) -> usize {
        self.rows.used() * GATES_PER_ROW + self.partly_known.used()
    }

    pub fn evaluate(&mut self, gate: Gate) -> Bit {
        let (table, row) = (Table::of(gate).formula(), self.rows.place());
        let rows = &mut self.rows.values;
        let uniform = dispatch!(self.level, simd => {
            table.evaluate(simd, rows, row);
            rows[row].uniform()
        });
        self.finish(row, uniform)
    }

    /// A row whose lanes agree becomes a constant, and the gates that follow it fold away.
    pub fn finish(&mut self, row: usize, uniform: Option<bool>) -> Bit {
        self.made += 1;
        self.rows.free.extend(uniform.map(|_| row));
        uniform.map_or(Bit::from_origin(Origin::Row, row), Bit::from)
    }

    pub fn value_of_gate(&mut self, gates: &[Gate], bit: Bit) -> Result<bool, Doubt> {
        let of = |values: &[Result<bool, Doubt>], bit: Bit| {
            values[bit.node()].map(|value| value != bit.is_inverted())
        };
        for (node, gate) in gates.iter().enumerate().take(bit.node() + 1).skip(self.gates.len()) {
            let (own, of) = (Bit::of(node), |bit| of(&self.gates, bit));
            self.gates.push(match *gate {
                Gate::False => Ok(false),
                Gate::Variable(_) if self.supposed.contains(&own) => Ok(true),
                Gate::Variable(_) if self.supposed.contains(&!own) => Ok(false),
                Gate::Variable(_) => Err(Doubt(Some(own))),
                Gate::And(a, b) if of(a) == Ok(false) || of(b) == Ok(false) => Ok(false),
                Gate::And(a, b) => of(a).and(of(b)),
                Gate::Xor(a, b) => of(a).and_then(|a| Ok(a != of(b)?)),
                Gate::Mux(_, a, b) if of(a).is_ok() && of(a) == of(b) => of(a),
                Gate::Mux(select, a, b) => of(select).and_then(|it| of(if it { a } else { b })),
            });
        }
        of(&self.gates, bit)
    }

    pub fn collect(&mut self, roots: impl Iterator<Item = Bit>) {
        let mut rows = vec![false; self.rows.values.len()];
        let mut partly_known = vec![false; self.partly_known.values.len()];
        let mut visited = 0;
        roots.for_each(|root| {
            visited += 1;
            match root.origin() {
                Origin::Gate => {}
                Origin::Row => rows[root.node()] = true,
                Origin::PartlyKnown => {
                    let rails = self.partly_known.values[root.node()];
                    partly_known[root.node()] = true;
                    (rows[rails.ones.node()], rows[rails.zeros.node()]) = (true, true);
                }
            }
        });
        self.rows.keep(&rows);
        self.partly_known.keep(&partly_known);
        self.evaluated.clear();
        let effort = visited + rows.len() + partly_known.len();
        self.next_collection = self.made + NURSERY.max(effort / 8);
    }
}

impl<T: Copy> Pool<T> {
    pub fn place(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            self.values.push(self.values[0]);
            self.values.len() - 1
        })
    }

    fn used(&self) -> usize {
        self.values.len() - self.free.len()
    }

    /// The first place is never given out.
    fn keep(&mut self, is_used: &[bool]) {
        self.free.clear();
        self.free.extend((1..is_used.len()).rev().filter(|place| !is_used[*place]));
    }
}

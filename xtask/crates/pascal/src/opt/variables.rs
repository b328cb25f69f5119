//! Says where some chosen variables are alive, globals included.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, BlockId, Effects, Exit, Function, Graph, Op, Place, Value};
use crate::symbols::{Storage, SymbolId, Symbols};

/// The work grows with their number times the function's length.
pub const MOST_VARIABLES: usize = 1024;

pub struct Variables<'a> {
    pub places: Vec<Place>,
    positions: FxHashMap<Place, usize>,
    /// Those that a caller, a callee or a test may look at.
    pub seen: FixedBitSet,
    /// The symbols in which one byte may go by two names.
    indexed: FxHashSet<SymbolId>,
    settles: Vec<bool>,
    symbols: &'a Symbols,
    effects: &'a Effects,
}

impl<'a> Variables<'a> {
    pub fn none_of(function: &Function, symbols: &'a Symbols, effects: &'a Effects) -> Self {
        let all = function.blocks.iter().flat_map(Block::places);
        let indexed = all.filter(|place| !place.is_fixed()).map(|place| place.symbol).collect();
        let ((places, positions, seen), settles) =
            (Default::default(), function.blocks_that_settle());
        Variables { places, positions, seen, indexed, settles, symbols, effects }
    }

    pub fn can_follow(&self, place: Place) -> bool {
        let symbol = &self.symbols[place.symbol];
        matches!(symbol.storage, Storage::Local | Storage::Global)
            && !symbol.volatile
            && !self.indexed.contains(&place.symbol)
    }

    pub fn add(&mut self, place: Place) -> usize {
        *self.positions.entry(place).or_insert_with(|| {
            self.places.push(place);
            self.seen.grow(self.places.len());
            self.seen.set(self.places.len() - 1, !self.symbols.is_private(place.symbol));
            self.places.len() - 1
        })
    }

    pub fn position(&self, place: Place) -> Option<usize> {
        self.positions.get(&place).copied()
    }

    /// What is alive on entry to each block. `step` must turn what is alive after an instruction
    /// into what is alive before it, and may be shown one several times.
    pub fn solve(
        &self,
        function: &Function,
        graph: &Graph,
        mut step: impl FnMut(&Op, &mut FixedBitSet),
    ) -> Vec<FixedBitSet> {
        let mut on_entry =
            vec![FixedBitSet::with_capacity(self.places.len()); function.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in graph.order.iter().rev() {
                let mut live = self.before_exit(id, function.blocks[id].exit, &on_entry);
                function.blocks[id].ops().rev().for_each(|op| step(op, &mut live));
                changed |= live != on_entry[id] && !graph.loops.is_empty();
                on_entry[id] = live;
            }
        }
        on_entry
    }

    pub fn before_exit(&self, id: BlockId, exit: Exit, on_entry: &[FixedBitSet]) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(self.places.len());
        exit.successors().for_each(|next| live.union_with(&on_entry[next]));
        if matches!(exit, Exit::Return(_)) || !self.settles[id] {
            live.union_with(&self.seen);
        }
        self.read(exit.operands(), &mut live);
        live
    }

    pub fn step_back(&self, op: &Op, live: &mut FixedBitSet) {
        self.written_by(op).for_each(|target| live.remove(target));
        live.extend(self.touched_by_callee(op));
        let addressed =
            op.targets().filter(|it| !it.is_fixed() || self.symbols[it.symbol].volatile);
        self.read(op.operands().chain(addressed.map(Value::from)), live);
    }

    pub fn written_by(&self, op: &Op) -> impl Iterator<Item = usize> {
        op.targets().filter_map(|target| self.position(target))
    }

    pub fn touched_by_callee(&self, op: &Op) -> impl Iterator<Item = usize> {
        let call = if let Op::Call(call) = op { Some(call) } else { None };
        call.into_iter().flat_map(move |call| {
            let symbol = move |position: usize| self.places[position].symbol;
            self.seen
                .ones()
                .filter(move |&it| self.effects.may_touch(call, symbol(it), self.symbols))
        })
    }

    /// Code that touches something volatile may be waiting for the NMI, while a test looks on.
    fn read(&self, values: impl Iterator<Item = Value>, live: &mut FixedBitSet) {
        for place in values.filter_map(Value::place) {
            if self.symbols[place.symbol].volatile {
                live.union_with(&self.seen);
            }
            let reads = place.addressing().map(Place::from).chain([place]);
            live.extend(reads.filter_map(|read| self.position(read)));
        }
    }
}

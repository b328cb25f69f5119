//! Makes one variable of two that never need different values at once, where one is copied to the
//! other, or where the 6502 could change one into the other in memory.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Block, Chain, Effects, Exit, Expression, Function, Graph, Op, Operator, Place, Value,
};
use crate::symbols::{Storage, SymbolId, Symbols};

/// Only the busiest pairs are tried, since the work grows with the square of their number.
const MOST_PAIRS: usize = 1024;

/// The variables that are in some pair.
struct Variables<'a> {
    places: Vec<Place>,
    positions: FxHashMap<Place, usize>,
    /// Those that a caller, a callee or a test may look at.
    seen: FixedBitSet,
    symbols: &'a Symbols,
    effects: &'a Effects,
}

pub fn run(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    let graph = Graph::of(function);
    let pairs = pairs(function, &graph, symbols);
    let (places, positions, seen) = Default::default();
    let mut variables = Variables { places, positions, seen, symbols, effects };
    let pairs = Vec::from_iter(pairs.into_iter().map(|pair| pair.map(|it| variables.add(it))));
    if pairs.is_empty() {
        return;
    }
    let mut conflicts = variables.conflicts(function, &graph);
    let places = &variables.places;
    // These have to keep their names, so no two of them can become one.
    let is_fixed = |place: Place| {
        !symbols.is_private(place.symbol)
            || symbols[place.symbol].pointer.is_some()
            || function.parameters.contains(&place.symbol)
    };
    let mut leaders: Vec<usize> = (0..places.len()).collect();
    let mut groups: Vec<Vec<usize>> = leaders.iter().map(|&leader| vec![leader]).collect();
    let stays_private = must_stay_private(function, &graph);
    for pair in pairs {
        let mut pair = pair.map(|member| leaders[member]);
        pair.sort_by_key(|&it| (!is_fixed(places[it]), symbols[places[it].symbol].name.is_empty()));
        let [leader, other] = pair;
        let objects = |&member: &usize| {
            conflicts[leader].contains(member)
                || (variables.seen.contains(leader)
                    && stays_private.contains(&places[member].symbol))
        };
        if leader == other || is_fixed(places[other]) || groups[other].iter().any(objects) {
            continue;
        }
        let (theirs, members) = (conflicts[other].clone(), std::mem::take(&mut groups[other]));
        conflicts[leader].union_with(&theirs);
        members.iter().for_each(|&member| leaders[member] = leader);
        groups[leader].extend(members);
    }
    let merged =
        |place: Place| variables.positions.get(&place).map_or(place, |&it| places[leaders[it]]);
    function.blocks.iter_mut().for_each(|block| replace(block, &merged, symbols));
}

/// The busiest come first.
fn pairs(function: &Function, graph: &Graph, symbols: &Symbols) -> Vec<[Place; 2]> {
    let places = function.blocks.iter().flat_map(Block::places);
    let indexed: FxHashSet<_> = places.filter(|it| !it.is_fixed()).map(|it| it.symbol).collect();
    let is_variable = |place: &Place| {
        let symbol = &symbols[place.symbol];
        matches!(symbol.storage, Storage::Local | Storage::Global)
            && !symbol.volatile
            && !indexed.contains(&place.symbol)
    };
    let pair = |op: &Op| {
        let Op::Assign(to, expression) = *op else { return None };
        let from = match (expression, expression.as_link()) {
            (Expression::Copy(from), _) => from,
            (Expression::Binary(Operator::ShiftLeft | Operator::ShiftRight, from, _), _) => from,
            (_, Some(link)) if link.chain == Chain::RotateRight || link.left == link.right => {
                link.left
            }
            (_, Some(link)) if matches!(link.right.number(), Some(0 | 1 | 0xFF)) => link.left,
            _ => return None,
        };
        let pair = [to, from.place()?];
        let is_copy = matches!(expression, Expression::Copy(_));
        let private = pair.iter().filter(|it| symbols.is_private(it.symbol)).count();
        (to != pair[1] && pair.iter().all(is_variable) && private >= if is_copy { 1 } else { 2 })
            .then_some((is_copy, pair))
    };
    let weighed = function.blocks.iter().zip(&graph.weights).flat_map(|(block, &weight)| {
        let pairs = block.ops().filter_map(pair);
        pairs.map(move |(is_copy, pair)| (if is_copy { 2.0 * weight } else { weight }, pair))
    });
    let mut weighed: Vec<_> = weighed.collect();
    weighed.sort_by(|one, other| other.0.total_cmp(&one.0));
    weighed.into_iter().take(MOST_PAIRS).map(|(_, pair)| pair).collect()
}

/// Those that only a private symbol can be, and those that would lose by becoming a global: outside
/// a loop, each store to one of those is made at once.
fn must_stay_private(function: &Function, graph: &Graph) -> FxHashSet<SymbolId> {
    let (mut private, mut stored) = (FxHashSet::default(), FxHashSet::default());
    for (id, block) in function.blocks.iter().enumerate() {
        private.extend(block.places().filter_map(|place| place.index));
        for op in block.ops() {
            let targets = op.targets().map(|target| target.symbol);
            let is_call = matches!(op, Op::Call(_));
            private.extend(
                targets.filter(|&it| is_call || (!graph.is_in_loop(id) && !stored.insert(it))),
            );
        }
    }
    private
}

fn replace(block: &mut Block, merged: &impl Fn(Place) -> Place, symbols: &Symbols) {
    for place in block.places_mut() {
        *place = Place { index: place.index.map(|it| merged(it.into()).symbol), ..merged(*place) };
    }
    block.instructions.retain_mut(|instruction| match &mut instruction.op {
        Op::Assign(target, value) => {
            *value != Expression::Copy((*target).into()) || symbols[target.symbol].volatile
        }
        Op::Call(call) => {
            call.results.iter_mut().flatten().for_each(|it| *it = merged((*it).into()).symbol);
            true
        }
    });
}

impl Variables<'_> {
    fn add(&mut self, place: Place) -> usize {
        *self.positions.entry(place).or_insert_with(|| {
            self.places.push(place);
            self.seen.grow(self.places.len());
            self.seen.set(self.places.len() - 1, !self.symbols.is_private(place.symbol));
            self.places.len() - 1
        })
    }

    /// For each variable, those that may need another value while it has its own.
    fn conflicts(&self, function: &Function, graph: &Graph) -> Vec<FixedBitSet> {
        let (nothing, settles) =
            (FixedBitSet::with_capacity(self.places.len()), function.blocks_that_settle());
        let mut on_entry = vec![nothing.clone(); function.blocks.len()];
        let mut conflicts = vec![nothing.clone(); self.places.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in graph.order.iter().rev() {
                let (block, mut live) = (&function.blocks[id], nothing.clone());
                block.exit.successors().for_each(|next| live.union_with(&on_entry[next]));
                if matches!(block.exit, Exit::Return(_)) || !settles[id] {
                    live.union_with(&self.seen);
                }
                self.read(block.exit.operands(), &mut live);
                block.ops().rev().for_each(|op| self.step_back(op, &mut live, &mut conflicts));
                changed |= live != on_entry[id] && !graph.loops.is_empty();
                on_entry[id] = live;
            }
        }
        on_entry[0].ones().for_each(|each| conflicts[each].union_with(&on_entry[0]));
        for one in 0..conflicts.len() {
            conflicts[one].clone().ones().for_each(|other| conflicts[other].insert(one));
        }
        conflicts
    }

    fn read(&self, values: impl Iterator<Item = Value>, live: &mut FixedBitSet) {
        for place in values.filter_map(Value::place) {
            if self.symbols[place.symbol].volatile {
                live.union_with(&self.seen);
            }
            let reads = place.addressing().map(Place::from).chain([place]);
            live.extend(reads.filter_map(|read| self.positions.get(&read).copied()));
        }
    }

    fn step_back(&self, op: &Op, live: &mut FixedBitSet, conflicts: &mut [FixedBitSet]) {
        let written = || op.targets().filter_map(|target| self.positions.get(&target).copied());
        live.extend(written());
        let copied = match op {
            Op::Assign(_, Expression::Copy(Value::Place(from))) => self.positions.get(from),
            _ => None,
        };
        // A copy and its source have one value, so it is no reason to keep them apart.
        let source = copied.copied().filter(|&source| live.contains(source));
        source.inspect(|&source| live.remove(source));
        written().for_each(|target| conflicts[target].union_with(live));
        written().for_each(|target| live.remove(target));
        if let Op::Call(call) = op {
            for seen in self.seen.ones() {
                if self.effects.may_touch(call, self.places[seen].symbol, self.symbols) {
                    conflicts[seen].union_with(live);
                    live.insert(seen);
                }
            }
        }
        let addressed =
            op.targets().filter(|it| !it.is_fixed() || self.symbols[it.symbol].volatile);
        self.read(op.operands().chain(addressed.map(Value::from)), live);
    }
}

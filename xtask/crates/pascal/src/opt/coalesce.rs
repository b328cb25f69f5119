//! Makes one variable of two that never need different values at once, where one is copied to the
//! other, or where the 6502 could change one into the other in memory.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::variables::{MOST_VARIABLES, Variables};
use crate::ir::{Block, Chain, Effects, Expression, Function, Graph, Op, Operator, Place, Value};
use crate::symbols::{SymbolId, Symbols};

pub fn run(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    let (graph, mut variables) =
        (Graph::of(function), Variables::none_of(function, symbols, effects));
    let pairs = pairs(function, &graph, &variables, symbols);
    let pairs = Vec::from_iter(pairs.into_iter().map(|pair| pair.map(|it| variables.add(it))));
    if pairs.is_empty() {
        return;
    }
    let mut conflicts = conflicts(function, &graph, &variables);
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
    let merged = |place: Place| variables.position(place).map_or(place, |it| places[leaders[it]]);
    function.blocks.iter_mut().for_each(|block| replace(block, &merged, symbols));
}

/// The busiest come first.
fn pairs(
    function: &Function,
    graph: &Graph,
    variables: &Variables,
    symbols: &Symbols,
) -> Vec<[Place; 2]> {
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
        (to != pair[1]
            && pair.iter().all(|&it| variables.can_follow(it))
            && private >= if is_copy { 1 } else { 2 })
        .then_some((is_copy, pair))
    };
    let weighed = function.blocks.iter().zip(&graph.weights).flat_map(|(block, &weight)| {
        let pairs = block.ops().filter_map(pair);
        pairs.map(move |(is_copy, pair)| (if is_copy { 2.0 * weight } else { weight }, pair))
    });
    let mut weighed: Vec<_> = weighed.collect();
    weighed.sort_by(|one, other| other.0.total_cmp(&one.0));
    weighed.into_iter().take(MOST_VARIABLES / 2).map(|(_, pair)| pair).collect()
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

/// For each variable, those that may need another value while it has its own.
fn conflicts(function: &Function, graph: &Graph, variables: &Variables) -> Vec<FixedBitSet> {
    let count = variables.places.len();
    let mut conflicts = vec![FixedBitSet::with_capacity(count); count];
    let on_entry = variables.solve(function, graph, |op, live| {
        live.extend(variables.written_by(op));
        // A copy and its source have one value, so it is no reason to keep them apart.
        if let Op::Assign(_, Expression::Copy(Value::Place(source))) = op {
            variables.position(*source).inspect(|&source| live.remove(source));
        }
        let changed = variables.written_by(op).chain(variables.touched_by_callee(op));
        changed.for_each(|each| conflicts[each].union_with(live));
        variables.step_back(op, live);
    });
    on_entry[0].ones().for_each(|each| conflicts[each].union_with(&on_entry[0]));
    for one in 0..count {
        conflicts[one].clone().ones().for_each(|other| conflicts[other].insert(one));
    }
    conflicts
}

//! Follows the range of each variable through the function. That decides tests, drops masks and
//! high bytes that change nothing, and says where the carry is known.

mod bounds;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use self::bounds::Bounds;
use self::bounds::evaluate;
use crate::dataflow::LiveSet;
use crate::ir::{
    Arithmetic, Block, Callee, Comparison, Condition, Effects, Exit, Expression, Function, Graph,
};
use crate::ir::{Instruction, Op, Operator, Place, Value};
use crate::m6502::Table;
use crate::symbols::{SymbolId, Symbols};

/// Only the newest are kept, so that each step takes constant time.
const MOST_KNOWN: usize = 24;

/// The bounds of any byte in each table.
pub struct TableBounds(FxHashMap<SymbolId, Bounds>);

impl TableBounds {
    pub fn of(tables: &[Table]) -> TableBounds {
        let of_table = |table: &Table| {
            let bytes = table.bytes.iter().map(|&byte| Value::Immediate(byte).number());
            let bounds = bytes.map(|byte| byte.map_or(Bounds::ANY, Bounds::exactly));
            Some((table.label, bounds.reduce(Bounds::or)?))
        };
        TableBounds(tables.iter().filter_map(of_table).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub symbols: &'a Symbols,
    pub effects: &'a Effects,
    pub tables: &'a TableBounds,
    /// An index that has been used is taken to have been in range. A program may read first and
    /// check afterwards, so that must not decide a branch.
    pub trusts_indexes: bool,
}

/// What is known at one point.
#[derive(Clone)]
pub struct Known<'a> {
    places: Vec<(Place, Bounds)>,
    around: Surroundings<'a>,
}

/// Simplifies what the ranges decide. Returns whether anything changed.
pub fn narrow(function: &mut Function, around: Surroundings) -> bool {
    let mut changed = false;
    let exits = visit(function, around, |known, instruction| {
        if let Op::Assign(_, expression) = &mut instruction.op {
            let before = std::mem::replace(expression, known.simpler(*expression));
            changed |= before != *expression;
        }
    });
    for (block, exit) in function.blocks.iter_mut().zip(exits) {
        changed |= std::mem::replace(&mut block.exit, exit) != exit;
    }
    changed
}

pub fn note_carries(function: &mut Function, around: Surroundings) {
    visit(function, around, |known, instruction| {
        if let Op::Assign(_, expression) = instruction.op {
            instruction.known_carry = evaluate(expression, &|value| known.of(value)).1;
        }
    });
}

/// Shows each instruction that can run, with what is known before it. Gives the blocks' exits, with
/// jumps for the branches that can go only one way.
pub fn visit(
    function: &mut Function,
    around: Surroundings,
    mut see: impl FnMut(&Known, &mut Instruction),
) -> Vec<Exit> {
    let on_entry = solve(function, around);
    let blocks = function.blocks.iter_mut().zip(on_entry).map(|(block, known)| {
        let Some(mut known) = known else { return block.exit };
        for instruction in &mut block.instructions {
            see(&known, instruction);
            known.step(&instruction.op);
        }
        let Exit::Branch { condition, then, otherwise } = block.exit else { return block.exit };
        match evaluate(Expression::Test(condition), &|value| known.of(value)).0.number() {
            Some(holds) if !known.reads_hardware(Expression::Test(condition)) => {
                Exit::Jump(if holds == 1 { then } else { otherwise })
            }
            _ => block.exit,
        }
    });
    blocks.collect()
}

fn solve<'a>(function: &Function, around: Surroundings<'a>) -> Vec<Option<Known<'a>>> {
    let (graph, live) = (Graph::of(function), function.live_at_exits(around.symbols));
    let mut marks: FxHashMap<Place, Vec<u8>> = FxHashMap::default();
    for block in function.blocks.iter().filter(|_| !graph.loops.is_empty()) {
        if let Exit::Branch { condition: Condition { left, right, .. }, .. } = block.exit
            && let (Some(place), Some(number)) = (left.place(), right.number())
        {
            marks.entry(place).or_default().extend([number.wrapping_sub(1), number]);
        }
    }
    let mut on_entry: Vec<Option<Known>> = vec![None; function.blocks.len()];
    let mut widenings = vec![0; function.blocks.len()];
    on_entry[0] = Some(Known { places: Vec::new(), around });
    let mut pending = BTreeSet::from([0]);
    while let Some(rank) = pending.pop_first() {
        let id = graph.order[rank];
        let known = on_entry[id].clone().expect("only what is reached is pending");
        for (next, known) in known.after(&function.blocks[id], &live[id]).into_iter().flatten() {
            let Some(before) = &mut on_entry[next] else {
                on_entry[next] = Some(known);
                pending.insert(graph.ranks[next]);
                continue;
            };
            // Going round a loop, a range that grows jumps to a number that it is compared with.
            let goes_round = graph.ranks[next] <= rank;
            let marks_for = |place: &Place| marks.get(place).filter(|_| widenings[next] < 3);
            let mut grew = false;
            before.places.retain_mut(|(place, old)| {
                let mut new = old.or(known.of((*place).into()));
                if new != *old && goes_round {
                    new = widened(*old, new, marks_for(place).map_or(&[], Vec::as_slice));
                }
                grew |= std::mem::replace(old, new) != new;
                new != Bounds::ANY
            });
            widenings[next] += u32::from(grew && goes_round);
            pending.extend(grew.then_some(graph.ranks[next]));
        }
    }
    on_entry
}

fn widened(old: Bounds, new: Bounds, marks: &[u8]) -> Bounds {
    let marks = || marks.iter().copied();
    let low =
        if new.low < old.low { marks().filter(|&it| it <= new.low).max() } else { Some(new.low) };
    let high = if new.high > old.high {
        marks().filter(|&it| it >= new.high).min()
    } else {
        Some(new.high)
    };
    Bounds::new(
        low.unwrap_or(0),
        high.unwrap_or(0xFF),
        0xFFu8.unbounded_shl(new.bits.trailing_zeros()),
    )
}

impl Known<'_> {
    pub fn of(&self, value: Value) -> Bounds {
        let Some(place) = value.place() else {
            return value.number().map_or(Bounds::ANY, Bounds::exactly);
        };
        let own = self.places.iter().find(|known| known.0 == place).map(|known| known.1);
        own.or_else(|| self.around.tables.0.get(&place.symbol).copied()).unwrap_or(Bounds::ANY)
    }

    fn reads_hardware(&self, expression: Expression) -> bool {
        expression.operands().flat_map(Value::reads).any(|it| self.around.symbols.is_hardware(it))
    }

    fn simpler(&self, mut expression: Expression) -> Expression {
        let bounds = evaluate(expression, &|value| self.of(value)).0;
        if let Some(number) = bounds.number().filter(|_| !self.reads_hardware(expression)) {
            return Expression::Copy(number.into());
        }
        for operand in expression.operands_mut() {
            *operand = self.of(*operand).number().map_or(*operand, Value::from);
        }
        let Expression::Binary(operator, left, right) = expression else { return expression };
        match (operator, self.of(left), right.number()) {
            (Operator::And, known, Some(mask)) if known.bits & !mask == 0 => Expression::Copy(left),
            (Operator::Remainder, known, Some(by)) if known.high < by => Expression::Copy(left),
            _ => expression,
        }
    }

    fn learn(&mut self, place: Place, bounds: Bounds) {
        self.places.retain(|known| known.0 != place);
        if bounds != Bounds::ANY && !self.around.symbols[place.symbol].volatile {
            if self.places.len() == MOST_KNOWN {
                self.places.remove(0);
            }
            self.places.push((place, bounds));
        }
    }

    fn store(&mut self, place: Place, bounds: Bounds) {
        self.places.retain(|known| !known.0.depends_on(place));
        if !place.addressing().any(|symbol| symbol == place.symbol) {
            self.learn(place, bounds);
        }
    }

    fn note_indexes(&mut self, places: impl Iterator<Item = Place>) {
        let trusts = self.around.trusts_indexes;
        for place in places.filter(|it| trusts && it.pointer.is_none()) {
            let size = i32::from(self.around.symbols[place.symbol].size);
            if let (Some(index), 1.., Ok(most)) =
                (place.index, size, u8::try_from(size - 1 - i32::from(place.offset)))
                && let Some([_, bounds]) =
                    Bounds::exactly(most).given(Comparison::AtLeast, self.of(index.into()))
            {
                self.learn(index.into(), bounds);
            }
        }
    }

    fn step(&mut self, op: &Op) {
        self.note_indexes(op.operands().filter_map(Value::place).chain(op.targets()));
        let call = match op {
            Op::Assign(place, expression) => {
                return self.store(*place, evaluate(*expression, &|value| self.of(value)).0);
            }
            Op::Call(call) => call,
        };
        let of = |operator, left, right| {
            evaluate(Expression::Binary(operator, left, right), &|value| self.of(value)).0
        };
        let results = match (&call.callee, &call.arguments[..]) {
            (Callee::Arithmetic(Arithmetic::DivideBytes), &[left, right]) => {
                [Operator::Divide, Operator::Remainder].map(|it| of(it, left, right)).to_vec()
            }
            _ => vec![Bounds::ANY; call.results.len()],
        };
        let Surroundings { symbols, effects, .. } = self.around;
        self.places.retain(|&(place, _)| {
            !Value::from(place).reads().any(|read| effects.may_write(call, read, symbols))
        });
        for (result, bounds) in call.results.iter().zip(results) {
            result.inspect(|&result| self.store(result.into(), bounds));
        }
    }

    /// What is known on the way to each successor that can be reached.
    fn after(mut self, block: &Block, live: &LiveSet<SymbolId>) -> [Option<(usize, Self)>; 2] {
        block.ops().for_each(|op| self.step(op));
        self.note_indexes(block.exit.operands().filter_map(Value::place));
        let symbols = self.around.symbols;
        self.places
            .retain(|(place, _)| !symbols.is_private(place.symbol) || live.has(place.symbol));
        match block.exit {
            Exit::Return(_) => [None, None],
            Exit::Jump(target) => [Some((target, self)), None],
            Exit::Branch { condition, then, otherwise } => {
                [(then, condition), (otherwise, condition.negated())]
                    .map(|(target, condition)| Some((target, self.given(condition)?)))
            }
        }
    }

    fn given(&self, condition: Condition) -> Option<Self> {
        let Condition { left, comparison, right } = condition;
        let mut known = self.clone();
        for (value, bounds) in
            [left, right].into_iter().zip(self.of(left).given(comparison, self.of(right))?)
        {
            value.place().inspect(|&place| known.learn(place, bounds));
        }
        Some(known)
    }
}

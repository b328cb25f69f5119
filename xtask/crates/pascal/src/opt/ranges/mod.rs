//! Follows the range of each variable through the function. That decides tests, drops masks and
//! high bytes that change nothing, and says where the carry is known.

mod bounds;
mod sources;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use self::bounds::Bounds;
use self::bounds::evaluate;
use crate::dataflow::LiveSet;
use crate::ir::{Arithmetic, Block, BlockId, Callee, Comparison, Condition, Effects, Exit};
use crate::ir::{Expression, Function, Graph, Instruction, Op, Operator, Place, Value};
use crate::m6502::Table;
use crate::symbols::{SymbolId, Symbols};

/// Only the newest are kept, so that each step takes constant time.
const MOST_KNOWN: usize = 24;
/// How many tests in a row a jump may go past.
const LONGEST_THREAD: usize = 6;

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
    let at_exits = visit(function, around, |known, instruction| match &mut instruction.op {
        // A loop is known by its step, even if that only ever runs once.
        Op::Assign(place, Expression::Binary(Operator::Add, left, by))
            if *left == (*place).into() && by.number().is_some() => {}
        Op::Assign(_, expression) => {
            let before = std::mem::replace(expression, known.simpler(*expression));
            changed |= before != *expression;
        }
        Op::Call(call) if matches!(call.callee, Callee::Arithmetic(_)) => {
            for argument in &mut call.arguments {
                let before = std::mem::replace(argument, known.number_or(*argument));
                changed |= before != *argument;
            }
        }
        Op::Call(_) => {}
    });
    for (block, known) in function.blocks.iter_mut().zip(&at_exits) {
        changed |= known.as_ref().is_some_and(|known| known.simplify_by_sources(block));
    }
    let starts_loop = function.loop_starts();
    let exits = function.blocks.iter().zip(at_exits).map(|(block, known)| {
        known.map_or(block.exit, |known| known.shortest(block.exit, &function.blocks, &starts_loop))
    });
    for (exit, block) in Vec::from_iter(exits).into_iter().zip(&mut function.blocks) {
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

/// Shows each instruction that can run, with what is known before it. Gives what is known before
/// each exit that can.
pub fn visit<'a>(
    function: &mut Function,
    around: Surroundings<'a>,
    mut see: impl FnMut(&Known, &mut Instruction),
) -> Vec<Option<Known<'a>>> {
    let mut all = solve(function, around);
    for (block, known) in function.blocks.iter_mut().zip(&mut all) {
        let Some(known) = known else { continue };
        for instruction in &mut block.instructions {
            see(known, instruction);
            known.step(&instruction.op);
        }
    }
    all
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
    let bits = 0xFFu8.unbounded_shl(new.bits.trailing_zeros());
    let wide = Bounds::new(low.unwrap_or(0), high.unwrap_or(0xFF), bits);
    let is_steady = (new.least, new.most) == (old.least, old.most);
    wide.signed_within(new.least, new.most).filter(|_| is_steady).unwrap_or(wide)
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

    fn number_or(&self, value: Value) -> Value {
        self.of(value).number().map_or(value, Value::from)
    }

    /// Where the exit goes, if it is a branch that can go only one way.
    fn decided(&self, exit: Exit) -> Option<BlockId> {
        let Exit::Branch { condition, then, otherwise } = exit else { return None };
        let test = Expression::Test(condition);
        let holds = evaluate(test, &|value| self.of(value)).0.number()?;
        (!self.reads_hardware(test)).then_some(if holds == 1 { then } else { otherwise })
    }

    /// The exit, going straight past any bare tests whose outcome is known on the way to them.
    fn shortest(&self, exit: Exit, blocks: &[Block], starts_loop: &[bool]) -> Exit {
        let goes_round = |id: BlockId| matches!(blocks[id].exit, Exit::Jump(top) if top <= id);
        // A loop is known by the one test that starts or ends each pass, so no way may go past that.
        let is_bare = |&id: &BlockId| {
            let Block { instructions, exit, .. } = &blocks[id];
            instructions.is_empty() && !starts_loop[id] && !exit.successors().any(goes_round)
        };
        let past = |known: &Self, target: BlockId| {
            let next = |id: &BlockId| known.decided(blocks[Some(*id).filter(is_bare)?].exit);
            std::iter::successors(Some(target), next).take(LONGEST_THREAD).last().unwrap_or(target)
        };
        match self.decided(exit).map_or(exit, Exit::Jump) {
            Exit::Jump(target) => Exit::Jump(past(self, target)),
            Exit::Branch { condition, then, otherwise } => {
                let [then, otherwise] =
                    [(then, condition), (otherwise, condition.negated())].map(|(target, holds)| {
                        let known = Some(target).filter(is_bare).and_then(|_| self.given(holds));
                        known.map_or(target, |known| past(&known, target))
                    });
                Exit::Branch { condition, then, otherwise }
            }
            exit => exit,
        }
    }

    fn simpler(&self, mut expression: Expression) -> Expression {
        let bounds = evaluate(expression, &|value| self.of(value)).0;
        if let Some(number) = bounds.number().filter(|_| !self.reads_hardware(expression)) {
            return Expression::Copy(number.into());
        }
        for operand in expression.operands_mut() {
            *operand = self.number_or(*operand);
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
    fn after(mut self, block: &Block, live: &LiveSet) -> [Option<(usize, Self)>; 2] {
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

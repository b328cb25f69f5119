//! Finds counting loops, and what they do with their counters, for the passes that improve them.

mod edges;
mod flatten;
mod hoist;
mod peel;
mod promote;
mod scale;
mod shape;
mod unroll;

pub use edges::add_preheaders;
pub use flatten::flatten;
pub use hoist::hoist;
pub use peel::peel_tests;
pub use promote::promote_counters;
pub use scale::scale_counters;
pub use shape::shape;

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use crate::dataflow::LiveSet;
use crate::ir::{Block, BlockId, Comparison, Effects, Exit, Expression, Function, Instruction};
use crate::ir::{Op, Operator, Place, Value, algebra};
use crate::symbols::{SymbolId, Symbols};

/// A loop that ends `if counter = limit: leave; counter := counter + step; go to top`.
struct CountingLoop {
    counter: Place,
    step: u8,
    /// The counter's first value, if that is a constant.
    first: Option<u8>,
    limit: Value,
    /// The limit less the first value, if that is a constant though they are not.
    span: Option<u8>,
    top: BlockId,
    /// The block that holds only the step.
    latch: BlockId,
    /// The block whose exit compares the counter with the limit.
    test: BlockId,
    /// Where that exit goes when they are equal.
    done: BlockId,
    /// The only way in, which ends in a jump.
    entry: BlockId,
}

/// What a loop does with its counter, other than to step and test it.
#[derive(Default)]
struct Uses {
    /// What is made of it and of something that the loop leaves alone, and the weight of its block.
    derived: Vec<(Derived, f32)>,
    /// The places that it is the index of, and whether each is written.
    indexed: Vec<(Place, bool)>,
    others: usize,
    /// Something else may write the counter or the limit.
    is_unsteady: bool,
    is_seen_by_calls: bool,
    is_seen_afterwards: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Derived {
    Times(u8),
    Plus(Place),
}

impl Derived {
    /// What the expression makes of the counter, if it has one of these forms.
    fn of(expression: Expression, counter: Place) -> Option<Derived> {
        let Expression::Binary(operator, left, right) = expression else { return None };
        let other = [(left, right), (right, left)].into_iter().find(|it| it.0 == counter.into())?.1;
        match operator {
            Operator::Multiply => other.number().map(Derived::Times),
            Operator::Add => {
                other.place().filter(|it| it.is_fixed() && *it != counter).map(Derived::Plus)
            }
            _ => None,
        }
    }

    fn applied_to(self, value: Value) -> Expression {
        let expression = match self {
            Derived::Times(factor) => Expression::Binary(Operator::Multiply, value, factor.into()),
            Derived::Plus(base) => Expression::Binary(Operator::Add, value, base.into()),
        };
        algebra::expression(expression, &|_| None)
    }
}

impl Uses {
    /// Whether nothing but the loop's own instructions can tell what values the counter takes.
    fn is_hidden(&self) -> bool {
        !self.is_unsteady && !self.is_seen_by_calls && !self.is_seen_afterwards
    }

    /// Whether the counter could take other values, if the arrays' addresses moved to suit.
    fn is_only_index(&self, symbols: &Symbols) -> bool {
        let can_move =
            |&(it, _): &(Place, bool)| it.pointer.is_none() && !symbols.is_hardware(it.symbol);
        self.is_hidden()
            && self.others == 0
            && self.derived.is_empty()
            && self.indexed.iter().all(can_move)
    }
}

impl CountingLoop {
    fn blocks(&self) -> RangeInclusive<BlockId> {
        self.top..=self.latch
    }

    fn has_inner_loop(&self, function: &Function) -> bool {
        (self.top..self.latch).any(|id| {
            function.blocks[id].exit.successors().any(|next| (self.top..=id).contains(&next))
        })
    }

    /// How often the body runs, if nothing leaves early or changes the counter.
    fn passes(&self) -> Option<usize> {
        let (first, limit) = match self.span {
            Some(span) if self.step < 0x80 => (0, span),
            Some(span) => (span.wrapping_neg(), 0),
            None => (self.first?, self.limit.number()?),
        };
        let (distance, step) = match self.step {
            step @ ..0x80 => (limit.checked_sub(first)?, step),
            step => (first.checked_sub(limit)?, step.wrapping_neg()),
        };
        (distance.checked_rem(step)? == 0).then(|| usize::from(distance / step) + 1)
    }

    /// `live` has what is alive on entry to each block.
    fn uses(
        &self,
        function: &Function,
        live: &[LiveSet],
        symbols: &Symbols,
        effects: &Effects,
    ) -> Uses {
        let (counter, mut uses) = (self.counter, Uses::default());
        let is_volatile = |symbol: SymbolId| symbols[symbol].volatile;
        uses.is_unsteady = self.limit.reads().chain([counter.symbol]).any(is_volatile)
            || self.limit.depends_on(counter);
        let body = function.blocks[self.blocks()].iter().flat_map(Block::ops);
        let written: FxHashSet<SymbolId> = body.flat_map(Op::targets).map(|it| it.symbol).collect();
        let stays = |derived: &Derived| match *derived {
            Derived::Times(_) => true,
            Derived::Plus(base) => {
                symbols.is_private(base.symbol) && !written.contains(&base.symbol)
            }
        };
        uses.is_seen_afterwards = !symbols.is_private(counter.symbol);
        for (id, block) in function.blocks.iter().enumerate().take(self.latch).skip(self.top) {
            let ways_out = block.exit.successors().filter(|next| !self.blocks().contains(next));
            uses.is_seen_afterwards |=
                ways_out.into_iter().any(|next| live[next].has(counter.symbol));
            let mut operands: Vec<Value> =
                block.exit.operands().filter(|_| id != self.test).collect();
            for op in block.ops() {
                uses.is_unsteady |=
                    op.targets().any(|it| it.overlaps(counter) || self.limit.depends_on(it));
                let written = op.targets().filter(|it| it.index == Some(counter.symbol));
                uses.indexed.extend(written.map(|place| (place, true)));
                match op {
                    Op::Assign(_, expression)
                        if let Some(derived) = Derived::of(*expression, counter).filter(stays) =>
                    {
                        uses.derived.push((derived, block.weight));
                        continue;
                    }
                    Op::Assign(..) => {}
                    Op::Call(call) => {
                        let mut watched = self.limit.reads().chain([counter.symbol]);
                        uses.is_unsteady |= watched.any(|it| effects.may_write(call, it, symbols));
                        uses.is_seen_by_calls |= effects.may_touch(call, counter.symbol, symbols);
                    }
                }
                operands.extend(op.operands());
            }
            for place in operands.into_iter().filter_map(Value::place) {
                uses.others += usize::from(place.overlaps(counter));
                uses.indexed
                    .extend((place.index == Some(counter.symbol)).then_some((place, false)));
            }
        }
        uses
    }

    /// Moves the address of every place that the counter is the index of.
    fn move_addresses(&self, blocks: &mut [Block], by: i16) {
        let places = blocks[self.blocks()].iter_mut().flat_map(Block::places_mut);
        places
            .filter(|place| place.index == Some(self.counter.symbol))
            .for_each(|place| place.offset += by);
    }

    /// Adds an assignment just before the loop.
    fn prepare(&self, function: &mut Function, place: impl Into<Place>, value: Expression) {
        let entry = &mut function.blocks[self.entry];
        entry
            .instructions
            .push(Instruction::new(Op::Assign(place.into(), value), entry.exit_origin));
    }

    /// The counter's first value, as it can be read just before the loop.
    fn start(&self) -> Value {
        self.first.map_or(self.counter.into(), Value::from)
    }
}

/// Inner loops come before the loops around them. Each must have its preheader.
fn counting_loops(function: &Function, symbols: &Symbols, effects: &Effects) -> Vec<CountingLoop> {
    let (blocks, predecessors) = (&function.blocks, function.predecessors());
    let first_value = |entry: BlockId, counter: Place| {
        // The test that may skip the loop comes between the preheader and the assignment.
        let guard = predecessors[entry].first().filter(|_| predecessors[entry].len() == 1);
        let mut ops = guard.into_iter().chain([&entry]).flat_map(|&id| blocks[id].ops()).rev();
        let writes = |op: &&Op| {
            op.targets().any(|target| target.overlaps(counter))
                || matches!(op, Op::Call(call) if effects.may_write(call, counter.symbol, symbols))
        };
        match *ops.find(writes)? {
            Op::Assign(place, Expression::Copy(value)) if place == counter => value.number(),
            _ => None,
        }
    };
    let loop_ending_at = |latch: BlockId| {
        let Block { exit: Exit::Jump(top), ref instructions, .. } = blocks[latch] else {
            return None;
        };
        let [
            Instruction {
                op: Op::Assign(counter, Expression::Binary(Operator::Add, stepped, step)),
                ..
            },
        ] = instructions[..]
        else {
            return None;
        };
        let (&[test], &[entry, _]) = (&*predecessors[latch], &*predecessors[top]) else {
            return None;
        };
        let Exit::Branch { condition, then, otherwise } = blocks[test].exit else { return None };
        let (stays_if, done) =
            if then == latch { (condition, otherwise) } else { (condition.negated(), then) };
        let is_inside = |block: &BlockId| (top..=latch).contains(block);
        let is_counting = entry < top
            && top < latch
            && matches!(blocks[entry].exit, Exit::Jump(_))
            && counter.is_fixed()
            && !symbols[counter.symbol].volatile
            && symbols[counter.symbol].pointer.is_none()
            && [stepped, stays_if.left] == [counter.into(); 2]
            && stays_if.comparison == Comparison::NotEqual
            && !is_inside(&done)
            && (top + 1..=latch).all(|block| predecessors[block].iter().all(is_inside));
        let (step, limit) =
            (step.number().filter(|&step| is_counting && step != 0)?, stays_if.right);
        let first = first_value(entry, counter);
        let [from, to] = [counter.into(), limit].map(|it| as_sum(&blocks[entry], it, symbols));
        let is_fixed_span = from.0 == to.0 && first.is_none() && limit.place().is_some();
        let span = is_fixed_span.then(|| to.1.wrapping_sub(from.1));
        Some(CountingLoop { counter, step, first, limit, span, top, latch, test, done, entry })
    };
    (0..blocks.len()).filter_map(loop_ending_at).collect()
}

/// The value at the block's end, as another value plus a constant.
fn as_sum(block: &Block, value: Value, symbols: &Symbols) -> (Value, u8) {
    let (base, added) = match block.source_of(value, symbols) {
        Some((_, Expression::Copy(base))) if base.place().is_some() => (base, 0),
        Some((_, Expression::Binary(Operator::Add, base, added)))
            if let Some(added) = added.number() =>
        {
            (base, added)
        }
        _ => return (value, 0),
    };
    let (base, more) = as_sum(block, base, symbols);
    (base, added.wrapping_add(more))
}

//! Follows what each place holds through the function, and uses it: constants and copies replace
//! temporaries, repeated work is shared, and a branch whose outcome is known becomes a jump.

use rustc_hash::FxHashMap;

use crate::dataflow::{Edges, Facts, LiveSet, solve_forward};
use crate::ir::{
    Block, Comparison, Condition, Effects, Exit, Expression, Function, Op, Operator, Place, Value,
    algebra,
};
use crate::symbols::{Immediate, Pointer, Storage, SymbolId, Symbols};

/// Empty blocks in a row that a jump is followed through.
const LONGEST_THREAD: usize = 4;

/// The place holds what the expression would give if it were evaluated now.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Holds(Place, Expression);

/// Returns whether anything changed.
pub fn run(function: &mut Function, symbols: &Symbols, effects: &Effects) -> bool {
    let live = function.live_at_exits(symbols);
    let (blocks, reads) = (&function.blocks, &count_reads(function, symbols));
    let starts_loop = function.loop_starts();
    let mut simplified: Vec<(Vec<Option<Op>>, Exit)> =
        blocks.iter().map(|block| (Vec::new(), block.exit)).collect();
    // A block's last visit is with its final facts, so what that visit wrote is the answer.
    let reached = solve_forward(blocks.len(), |id, facts| {
        let mut known = Knowledge { facts, symbols, effects, reads };
        let (ops, exit) = &mut simplified[id];
        ops.clear();
        ops.extend(blocks[id].ops().map(|op| known.instruction(op.clone())));
        *exit = known.threaded_exit(blocks[id].exit, blocks, &starts_loop);
        if exit.successors().any(|next| blocks[next].weight > blocks[id].weight * 2.0) {
            known.forget_indexed_loads();
        }
        known.edges(*exit, &live[id])
    });
    let mut changed = false;
    for ((block, (ops, exit)), reached) in function.blocks.iter_mut().zip(simplified).zip(reached) {
        if reached.is_none() {
            continue;
        }
        changed |= block.exit != exit;
        block.exit = exit;
        let mut ops = ops.into_iter();
        block.instructions.retain_mut(|instruction| {
            let new = ops.next().flatten();
            changed |= new.as_ref() != Some(&instruction.op);
            new.map(|op| instruction.op = op).is_some()
        });
    }
    changed
}

/// How often each symbol is read. A private copy stands for all the reads of itself.
fn count_reads(function: &Function, symbols: &Symbols) -> FxHashMap<SymbolId, u32> {
    let mut reads = FxHashMap::default();
    for block in function.blocks.iter().rev() {
        for read in block.exit.operands().flat_map(Value::reads) {
            *reads.entry(read).or_default() += 1;
        }
        for op in block.ops().rev() {
            let count = match op {
                // Only one read or more than one matters, and a chain of copies could double it.
                Op::Assign(copy, Expression::Copy(_)) if symbols.is_private(copy.symbol) => {
                    reads.get(&copy.symbol).map_or(1, |&count: &u32| count.min(2))
                }
                _ => 1,
            };
            op.reads().for_each(|read| *reads.entry(read).or_default() += count);
        }
    }
    reads
}

struct Knowledge<'a> {
    reads: &'a FxHashMap<SymbolId, u32>,
    facts: Facts<Holds>,
    symbols: &'a Symbols,
    effects: &'a Effects,
}

impl Knowledge<'_> {
    /// The instruction in its simplest form, or nothing if it would change nothing.
    fn instruction(&mut self, mut op: Op) -> Option<Op> {
        op.operands_mut().for_each(|operand| *operand = self.value(*operand));
        match &mut op {
            Op::Assign(place, expression) => {
                *place = self.place(*place);
                let is_plain = self.is_plain(*place, *expression);
                if is_plain || expression.operands().any(|operand| operand.number().is_some()) {
                    *expression = algebra::expression(*expression, &|value| self.definition(value));
                }
                let does_nothing = *expression == Expression::Copy((*place).into())
                    || self.facts.has(Holds(*place, *expression));
                if is_plain && does_nothing {
                    return None;
                }
                if let Some(holder) = self.holder_of(*expression, *place) {
                    *expression = Expression::Copy(holder.into());
                }
                self.forget_place(*place);
                let outlives_store = expression.operands().all(|value| !value.depends_on(*place));
                if is_plain && outlives_store {
                    self.facts.add(Holds(*place, *expression));
                }
            }
            Op::Call(call) => {
                let (symbols, effects) = (self.symbols, self.effects);
                self.facts.forget(|Holds(place, expression)| {
                    let operands = expression.operands().chain([Value::Place(*place)]);
                    operands
                        .flat_map(Value::reads)
                        .any(|read| effects.may_write(call, read, symbols))
                });
                call.results.iter().flatten().for_each(|&result| self.forget_place(result.into()));
            }
        }
        Some(op)
    }

    fn is_plain(&self, place: Place, expression: Expression) -> bool {
        let mut symbols = expression.operands().flat_map(Value::reads).chain([place.symbol]);
        symbols.all(|symbol| !self.symbols[symbol].volatile)
    }

    fn forget_place(&mut self, written: Place) {
        self.facts.forget(|Holds(place, expression)| {
            place.depends_on(written)
                || expression.operands().any(|value| value.depends_on(written))
        });
    }

    fn contents(&self, place: Place) -> Option<Expression> {
        self.facts.iter().find(|fact| fact.0 == place).map(|fact| fact.1)
    }

    /// Only a temporary with one use is looked through, since its instruction then goes away.
    fn definition(&self, value: Value) -> Option<Expression> {
        let place = value.place().filter(|place| self.symbols.is_private(place.symbol))?;
        let expression = self.contents(place)?;
        let is_test = matches!(expression, Expression::Test(_));
        let is_temporary = self.symbols[place.symbol].name.is_empty();
        (is_test || (is_temporary && self.is_read_once(place))).then_some(expression)
    }

    fn is_read_once(&self, place: Place) -> bool {
        self.reads.get(&place.symbol) == Some(&1)
    }

    /// Another place that holds this already, if reading it beats working it out again.
    fn holder_of(&self, expression: Expression, target: Place) -> Option<Place> {
        use Operator::{And, Or, Xor};
        if !matches!(expression, Expression::Binary(operator, ..) if !matches!(operator, And | Or | Xor))
        {
            return None;
        }
        let holders = self.facts.iter().filter(|fact| fact.1 == expression).map(|fact| fact.0);
        let is_step = expression.operands().next() == Some(target.into());
        holders.filter(|holder| holder.is_fixed() && !is_step).last()
    }

    fn value(&self, value: Value) -> Value {
        let Value::Place(place) = value else { return value };
        let place = self.place(place);
        match self.contents(place) {
            Some(Expression::Copy(constant @ Value::Immediate(_))) => constant,
            // A load that needs an index is not worth repeating.
            Some(Expression::Copy(Value::Place(source)))
                if self.symbols.is_private(place.symbol)
                    && (source.is_fixed() || self.is_read_once(place)) =>
            {
                source.into()
            }
            _ => place.into(),
        }
    }

    /// Another pointer that this one is a copy of.
    fn original(&self, pointer: Pointer) -> Option<Pointer> {
        let Some(Expression::Copy(Value::Place(low))) = self.contents(pointer.low().into()) else {
            return None;
        };
        let original = self.symbols[low.symbol].pointer.filter(|it| it.low() == low.symbol)?;
        let high = Expression::Copy(original.high().into());
        self.facts.has(Holds(pointer.high().into(), high)).then_some(original)
    }

    fn place(&self, place: Place) -> Place {
        let place =
            Place { pointer: place.pointer.map(|it| self.original(it).unwrap_or(it)), ..place };
        let Some(index) = place.index.and_then(|index| self.contents(index.into())) else {
            return place;
        };
        let size = self.symbols[place.symbol].size as i16;
        let simpler = match index {
            Expression::Copy(Value::Immediate(Immediate::Number(number)))
                if place.pointer.is_some() =>
            {
                Some(Place { offset: number.into(), index: None, ..place })
            }
            Expression::Copy(Value::Immediate(Immediate::Number(number))) => {
                let offset = place.offset + i16::from(number);
                self.symbols[place.symbol]
                    .has_byte(offset)
                    .then_some(Place::at(place.symbol, offset))
            }
            Expression::Copy(source) => self.indexed_by(source, place),
            // `A[I - 1]` can be `(A - 1)[I]`, unless a valid index could have wrapped below zero.
            Expression::Binary(
                Operator::Add,
                source,
                Value::Immediate(Immediate::Number(added)),
            ) if self.symbols[place.symbol].storage == Storage::Global
                && place.pointer.is_none()
                && size - place.offset <= added.into() =>
            {
                self.indexed_by(
                    source,
                    Place { offset: place.offset + i16::from(added) - 256, ..place },
                )
            }
            _ => None,
        };
        simpler.unwrap_or(place)
    }

    fn indexed_by(&self, index: Value, place: Place) -> Option<Place> {
        let index = index.place().filter(|&index| self.symbols.can_be_index(index))?;
        Some(Place { index: Some(index.symbol), ..place })
    }

    fn exit(&self, mut exit: Exit) -> Exit {
        exit.operands_mut().for_each(|operand| *operand = self.value(*operand));
        let Exit::Branch { condition, then, otherwise } = exit else { return exit };
        match algebra::condition(condition, &|value| self.definition(value)) {
            Ok(condition) => Exit::Branch { condition, then, otherwise },
            Err(true) => Exit::Jump(then),
            Err(false) => Exit::Jump(otherwise),
        }
    }

    /// A jump to a block that only tests or returns a value is replaced by what that block would
    /// do, if this way in knows more about the value than the block does. A loop keeps its top,
    /// by which other passes know it.
    fn threaded_exit(&self, exit: Exit, blocks: &[Block], starts_loop: &[bool]) -> Exit {
        let mut exit = self.exit(exit);
        for _ in 0..LONGEST_THREAD {
            let Exit::Jump(target) = exit else { break };
            let Block { instructions, exit: next, .. } = &blocks[target];
            let decides_on_private = next
                .operands()
                .flat_map(Value::reads)
                .next()
                .is_none_or(|read| self.symbols.is_private(read));
            let shortcut = self.exit(*next);
            let gains = match shortcut {
                Exit::Jump(_) => true,
                // A test that is returned at once can stay in the carry.
                Exit::Return([result, _]) => {
                    let is_test = |it| matches!(self.definition(it), Some(Expression::Test(_)));
                    decides_on_private && (shortcut != *next || result.is_some_and(is_test))
                }
                Exit::Branch { condition, .. } => next.operands().next().is_some_and(|tested| {
                    matches!(self.definition(tested), Some(Expression::Test(_)))
                        && condition.left != tested
                }),
            };
            if !instructions.is_empty() || starts_loop[target] || !gains {
                break;
            }
            exit = shortcut;
        }
        exit
    }

    /// So that they are not moved into a loop.
    fn forget_indexed_loads(&mut self) {
        self.facts
            .forget(|it| matches!(it.1, Expression::Copy(Value::Place(from)) if !from.is_fixed()));
    }

    fn edges(mut self, exit: Exit, live: &LiveSet) -> Edges<Holds> {
        // Nothing will ask about a dead temporary, unless to share the work that went into it.
        let symbols = self.symbols;
        self.facts.forget(|Holds(place, expression)| {
            symbols.is_private(place.symbol)
                && !live.has(place.symbol)
                && !matches!(expression, Expression::Binary(Operator::Multiply | Operator::Add, ..))
        });
        match exit {
            Exit::Return(_) => [None, None],
            Exit::Jump(target) => [Some((target, self.facts)), None],
            Exit::Branch { condition, then, otherwise } => [
                Some((then, self.given(condition))),
                Some((otherwise, self.given(condition.negated()))),
            ],
        }
    }

    fn given(&self, condition: Condition) -> Facts<Holds> {
        let mut facts = self.facts.clone();
        if let (Comparison::Equal, Some(place), Some(_)) =
            (condition.comparison, condition.left.place(), condition.right.number())
            && !self.symbols[place.symbol].volatile
        {
            facts.add(Holds(place, Expression::Copy(condition.right)));
        }
        facts
    }
}

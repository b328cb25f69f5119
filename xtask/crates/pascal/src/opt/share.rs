//! Gives a number to each value, and reuses one that took some work if it is still in a variable.
//! Unlike `propagate`, this sees any distance, and through any number of steps.

use rustc_hash::FxHashMap;

use crate::ir::{Arithmetic, BlockId, Call, Callee, Chain, Comparison, Dominators, Effects};
use crate::ir::{Expression, Function, Graph, Instruction, Op, Operator, Place, Value};
use crate::symbols::{Immediate, SymbolId, Symbols};

/// In instructions. Less is as quick to work out again as to store and load.
const LEAST_SHARED_WORK: u32 = 3;
/// A call further back than this many is taken to have changed everything.
const CALLS_RECALLED: usize = 8;

type Number = usize;
/// Instructions are counted in the order that they are visited.
type Time = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Immediate(Immediate),
    /// A symbol as some write left it, an offset, and the numbers of any index and pointer.
    Memory(SymbolId, Time, i16, [Option<Number>; 3]),
    Computed(Kind, [Option<Number>; 4]),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Binary(Operator),
    Test(Comparison),
    Sign,
    Link(Chain),
    Carry(Chain),
    Negative(Chain),
    /// One byte of the results.
    Arithmetic(Arithmetic, usize),
}

/// A store to a private variable.
#[derive(Clone, Copy)]
struct Store {
    symbol: SymbolId,
    number: Number,
    block: BlockId,
    time: Time,
    /// It came from another private variable.
    is_copy: bool,
}

struct Numbering<'a> {
    symbols: &'a mut Symbols,
    effects: &'a Effects,
    dominators: Dominators,
    block: BlockId,
    now: Time,
    /// Anything may have been written then.
    all_changed: Time,
    numbers: FxHashMap<Key, Number>,
    /// By number: the work that went into it, and the latest variable that was given it.
    values: Vec<(u32, Option<Store>)>,
    written: FxHashMap<SymbolId, Time>,
    stores: FxHashMap<SymbolId, Store>,
    calls: Vec<(Time, Call)>,
}

/// Returns whether anything was reused.
pub fn run(function: &mut Function, symbols: &mut Symbols, effects: &Effects) -> bool {
    let graph = Graph::of(function);
    let (numbers, values, written, stores, calls) = Default::default();
    let dominators = graph.dominators();
    let mut numbering = Numbering {
        symbols,
        effects,
        dominators,
        block: 0,
        now: 0,
        all_changed: 0,
        numbers,
        values,
        written,
        stores,
        calls,
    };
    let loops: FxHashMap<_, _> = graph.loops.iter().map(|each| (each.header, each)).collect();
    let mut changed = false;
    for &id in &graph.order {
        numbering.block = id;
        if loops.get(&id).is_some_and(|each| each.has_side_door) {
            numbering.now += 1;
            numbering.all_changed = numbering.now;
        }
        for &member in loops.get(&id).into_iter().flat_map(|each| &each.blocks) {
            function.blocks[member].ops().for_each(|op| numbering.note_writes(op));
        }
        let mut kept = Vec::new();
        for Instruction { mut op, origin, .. } in
            std::mem::take(&mut function.blocks[id].instructions)
        {
            op.operands_mut().for_each(|operand| numbering.read_original(operand));
            op.places_mut().for_each(|place| numbering.index_by_original(place));
            changed |= numbering.instruction(op, &mut |op| kept.push(Instruction::new(op, origin)));
        }
        function.blocks[id].instructions = kept;
        for operand in function.blocks[id].exit.operands_mut() {
            numbering.read_original(operand);
            operand.place_mut().into_iter().for_each(|place| numbering.index_by_original(place));
        }
    }
    changed
}

impl Numbering<'_> {
    /// Returns whether it emitted something simpler.
    fn instruction(&mut self, op: Op, emit: &mut impl FnMut(Op)) -> bool {
        let (place, expression) = match op {
            Op::Assign(place, expression) => (place, expression),
            Op::Call(call) => {
                let Callee::Arithmetic(work) = call.callee else {
                    let op = Op::Call(call);
                    self.note_writes(&op);
                    emit(op);
                    return false;
                };
                return self.arithmetic(work, *call, emit);
            }
        };
        let number = self.expression(expression);
        let is_copy =
            matches!(expression, Expression::Copy(it) if it.place().is_none_or(Place::is_fixed));
        if self.symbols.is_private(place.symbol) && self.value(place.into()) == number {
            return true;
        }
        let holder = self.holder(number).filter(|_| !expression.is_flag() && !is_copy);
        let holder = holder.filter(|_| self.values[number].0 >= LEAST_SHARED_WORK);
        let source = if let Expression::Copy(source) = expression { source.place() } else { None };
        let is_from_private = source.is_some_and(|it| self.symbols.is_private(it.symbol));
        self.store(place, number, holder.is_some() || is_from_private);
        emit(Op::Assign(place, holder.map_or(expression, |it| Expression::Copy(it.into()))));
        holder.is_some()
    }

    /// Every byte of the results is kept, since a later `mod` may want what a `div` does not.
    fn arithmetic(&mut self, work: Arithmetic, call: Call, emit: &mut impl FnMut(Op)) -> bool {
        let operands = [0, 1, 2, 3].map(|at| call.arguments.get(at).map(|&it| self.value(it)));
        let key = |position| Key::Computed(Kind::Arithmetic(work, position), operands);
        let numbers: Vec<Number> = (0..call.results.len())
            .map(|position| self.number(key(position), u32::from(u8::MAX)))
            .collect();
        let known: Option<Vec<SymbolId>> = numbers.iter().map(|&it| self.holder(it)).collect();
        let is_known = known.is_some();
        let holders = known.unwrap_or_else(|| {
            let holders = Vec::from_iter(numbers.iter().map(|_| self.symbols.temporary()));
            holders
                .iter()
                .zip(&numbers)
                .for_each(|(&it, &number)| self.store(it.into(), number, false));
            let results = holders.iter().copied().map(Some).collect();
            emit(Op::Call(Box::new(Call { results, ..call.clone() })));
            holders
        });
        for ((result, holder), number) in call.results.into_iter().zip(holders).zip(numbers) {
            if let Some(result) = result {
                self.store(result.into(), number, true);
                emit(Op::Assign(result.into(), Expression::Copy(holder.into())));
            }
        }
        is_known
    }

    /// The variable that this one is a copy of, if that still has the value.
    fn original(&self, symbol: SymbolId) -> SymbolId {
        let copy = self.stores.get(&symbol).filter(|it| it.is_copy && self.still_holds(it));
        copy.and_then(|copy| self.holder(copy.number)).unwrap_or(symbol)
    }

    fn read_original(&self, operand: &mut Value) {
        if let Value::Place(place) = operand {
            place.symbol = self.original(place.symbol);
        }
    }

    fn index_by_original(&self, place: &mut Place) {
        place.index = place.index.map(|index| self.original(index));
    }

    fn note_writes(&mut self, op: &Op) {
        self.now += 1;
        self.written.extend(op.targets().map(|target| (target.symbol, self.now)));
        if let Op::Call(call) = op {
            self.calls.push((self.now, (**call).clone()));
        }
    }

    fn store(&mut self, place: Place, number: Number, is_copy: bool) {
        self.now += 1;
        self.written.insert(place.symbol, self.now);
        if self.symbols.is_private(place.symbol) {
            let store =
                Store { symbol: place.symbol, number, block: self.block, time: self.now, is_copy };
            self.stores.insert(place.symbol, store);
            if self.holder(number).is_none() {
                self.values[number].1 = Some(store);
            }
        }
    }

    fn still_holds(&self, store: &Store) -> bool {
        self.last_write(store.symbol) == store.time
            && self.dominators.holds(store.block, self.block)
    }

    fn holder(&self, number: Number) -> Option<SymbolId> {
        self.values[number].1.filter(|store| self.still_holds(store)).map(|store| store.symbol)
    }

    fn last_write(&self, symbol: SymbolId) -> Time {
        let stored = self.written.get(&symbol).copied().unwrap_or(0).max(self.all_changed);
        let calls = self.calls.iter().rev().take_while(|(time, _)| *time > stored);
        let mut calls = calls.take_while(|_| !self.symbols.is_private(symbol)).enumerate();
        let writer = calls.find(|(back, (_, call))| {
            *back == CALLS_RECALLED || self.effects.may_write(call, symbol, self.symbols)
        });
        writer.map_or(stored, |(_, (time, _))| *time)
    }

    fn number(&mut self, key: Key, work: u32) -> Number {
        *self.numbers.entry(key).or_insert_with(|| {
            self.values.push((work, None));
            self.values.len() - 1
        })
    }

    fn value(&mut self, value: Value) -> Number {
        let place = match value {
            Value::Immediate(immediate) => return self.number(Key::Immediate(immediate), 0),
            Value::Place(place) => place,
        };
        if let Some(store) = self.stores.get(&place.symbol).filter(|it| self.still_holds(it)) {
            return store.number;
        }
        if self.symbols[place.symbol].volatile {
            self.now += 1;
            self.written.insert(place.symbol, self.now);
        }
        let (mut addressing, mut work) = ([None; 3], 0);
        for (slot, symbol) in addressing.iter_mut().zip(place.addressing()) {
            *slot = Some(self.value(symbol.into()));
            work += 1 + self.work_in(symbol.into(), *slot);
        }
        let key =
            Key::Memory(place.symbol, self.last_write(place.symbol), place.offset, addressing);
        let number = self.number(key, work);
        if self.symbols.is_private(place.symbol) && self.holder(number).is_none() {
            let (symbol, block, time) = (place.symbol, self.block, self.last_write(place.symbol));
            self.values[number].1 = Some(Store { symbol, number, block, time, is_copy: false });
        }
        number
    }

    /// The work that would be saved if this use of the value went away.
    fn work_in(&self, value: Value, number: Option<Number>) -> u32 {
        let is_own = |it: Place| !it.is_fixed() || self.symbols[it.symbol].name.is_empty();
        number.filter(|_| value.place().is_some_and(is_own)).map_or(0, |it| self.values[it].0)
    }

    fn expression(&mut self, expression: Expression) -> Number {
        let (kind, mut work) = match expression {
            Expression::Copy(value) => return self.value(value),
            Expression::Binary(operator, _, right) => {
                (Kind::Binary(operator), operator.instructions(right.number()))
            }
            Expression::Test(condition) => (Kind::Test(condition.comparison), 1),
            Expression::Sign(_) => (Kind::Sign, 3),
            Expression::Link(link) => (Kind::Link(link.chain), 2),
            Expression::Carry(link) => (Kind::Carry(link.chain), 1),
            Expression::Negative(link) => (Kind::Negative(link.chain), 1),
        };
        let mut operands = [None; 4];
        for (slot, operand) in operands.iter_mut().zip(expression.operands()) {
            *slot = Some(self.value(operand));
            work = work.saturating_add(self.work_in(operand, *slot));
        }
        self.number(Key::Computed(kind, operands), work)
    }
}

//! Chooses the temporaries that live in X and Y, best first. A is the code generator's own.

use rustc_hash::FxHashMap;

use super::Conventions;
use crate::dataflow::LiveSet;
use crate::ir::{Exit, Expression, Function, Op, Operator, Place, Value};
use crate::m6502::{Location, Register, Registers};
use crate::symbols::{SymbolId, Symbols};

const INDEX_REGISTERS: [Register; 2] = [Register::X, Register::Y];

pub struct Allocation {
    pub homes: FxHashMap<SymbolId, Register>,
    /// For each instruction and exit in layout order, the registers that hold a live value.
    pub busy: Vec<Registers>,
    pub live_on_entry: Vec<LiveSet<SymbolId>>,
    /// For each block, the temporary that every way into it has only just worked out.
    pub arriving: Vec<Option<SymbolId>>,
}

#[derive(Default)]
struct Candidate {
    /// The instructions and exits that it is alive before.
    points: Vec<usize>,
    /// What calls change while it is alive.
    barred: Registers,
    /// What living in X and in Y would save.
    gain: [f32; 2],
    /// It is used other than by the instruction after its own, which takes it from A.
    needs_home: bool,
}

pub fn allocate(
    function: &Function,
    frequency: f32,
    symbols: &Symbols,
    conventions: &Conventions,
) -> Allocation {
    let mut survey = Survey { symbols, conventions, candidates: FxHashMap::default(), worth: 0.0 };
    let arriving = arriving_in_a(function, symbols);
    let (indexes, live_on_entry) = survey.function(function, frequency, &arriving);
    let best_gain = |candidate: &Candidate| candidate.gain[0].max(candidate.gain[1]);
    let mut candidates: Vec<_> = survey.candidates.into_iter().collect();
    let has_pointer = |value: Value| value.place().is_some_and(|place| place.pointer.is_some());
    let is_wide = function.returns == crate::ir::Returns::Word
        || function.blocks.iter().flat_map(|block| block.exit.operands()).any(has_pointer)
        || function.ops().any(|op| {
            op.operands().chain(op.targets().map(Value::from)).any(has_pointer)
                || matches!(op, Op::Call(call) if call.results.len() > 1)
        });
    candidates.retain(|(symbol, _)| symbols[*symbol].pointer.is_none());
    // The NMI would have to save the register, which costs more than a temporary gains.
    candidates.retain(|(_, candidate)| candidate.needs_home && !function.in_vblank && !is_wide);
    candidates.sort_by(|one, other| {
        best_gain(&other.1).total_cmp(&best_gain(&one.1)).then(one.0.cmp(&other.0))
    });
    let busy = vec![Registers::NONE; indexes.len()];
    let mut allocation = Allocation { homes: FxHashMap::default(), busy, live_on_entry, arriving };
    for (symbol, candidate) in candidates {
        let fits = |register: Register| {
            let has_home =
                |index: &SymbolId| *index == symbol || allocation.homes.contains_key(index);
            !candidate.barred.overlaps(register)
                && candidate.points.iter().all(|&point| match allocation.busy[point] {
                    Registers::NONE => true,
                    // An index in memory has to pass through one of the two.
                    busy => !busy.overlaps(register) && indexes[point].iter().all(has_home),
                })
        };
        let choices = INDEX_REGISTERS.into_iter().zip(candidate.gain);
        let usable = choices.filter(|&(register, gain)| gain > 0.0 && fits(register));
        if let Some((register, _)) = usable.max_by(|one, other| one.1.total_cmp(&other.1)) {
            allocation.homes.insert(symbol, register);
            for point in candidate.points {
                allocation.busy[point] = allocation.busy[point] | register;
            }
        }
    }
    allocation
}

fn arriving_in_a(function: &Function, symbols: &Symbols) -> Vec<Option<SymbolId>> {
    let last_target =
        |block: &usize| Some(function.blocks[*block].ops().next_back()?.targets().last()?.symbol);
    let common = |predecessors: Vec<usize>| {
        let first =
            last_target(predecessors.first()?).filter(|&symbol| symbols.is_private(symbol))?;
        predecessors.iter().all(|other| last_target(other) == Some(first)).then_some(first)
    };
    function.predecessors().into_iter().map(common).collect()
}

struct Survey<'a> {
    symbols: &'a Symbols,
    conventions: &'a Conventions,
    candidates: FxHashMap<SymbolId, Candidate>,
    /// What a byte and a cycle are worth together, in the block being surveyed.
    worth: f32,
}

impl Survey<'_> {
    /// Returns the indexes used at each point, and what is alive on entry to each block.
    fn function(
        &mut self,
        function: &Function,
        frequency: f32,
        arriving: &[Option<SymbolId>],
    ) -> (Vec<Vec<SymbolId>>, Vec<LiveSet<SymbolId>>) {
        let (mut indexes, mut live_on_entry) = (Vec::new(), Vec::new());
        for &parameter in &function.parameters {
            self.candidates.entry(parameter).or_default().needs_home = true;
        }
        let live_at_exits = function.live_at_exits(self.symbols);
        for ((block, mut live), &arriving) in
            function.blocks.iter().zip(live_at_exits).zip(arriving)
        {
            self.worth = 1.0 + frequency * block.weight;
            let first = indexes.len();
            for op in block.ops() {
                let places = op.operands().filter_map(Value::place).chain(op.targets());
                indexes.push(self.indexes(places));
                self.instruction(op);
            }
            indexes.push(self.indexes(block.exit.operands().filter_map(Value::place)));
            self.exit(block.exit);
            for point in (first..indexes.len()).rev() {
                let previous = (point - first).checked_sub(1).map(|at| &block.instructions[at].op);
                let just_made =
                    previous.and_then(|op| op.targets().last()).map(|place| place.symbol);
                let changed = match previous {
                    Some(Op::Call(call)) => Some(call),
                    _ => None,
                };
                // A value that nobody reads still overwrites its register.
                just_made
                    .filter(|&made| self.symbols.is_private(made))
                    .inspect(|&made| live.insert(made));
                for symbol in live.iter() {
                    let candidate = self.candidates.entry(symbol).or_default();
                    candidate.points.push(point);
                    if just_made != Some(symbol) {
                        candidate.needs_home |= point != first || arriving != Some(symbol);
                        let lost = changed.map(|call| self.conventions.lost_across(call, symbol));
                        candidate.barred = candidate.barred | lost.unwrap_or_default();
                    }
                }
                previous.inspect(|op| op.step_back(&mut live, self.symbols));
            }
            live_on_entry.push(live);
        }
        (indexes, live_on_entry)
    }

    fn indexes(&mut self, places: impl Iterator<Item = Place>) -> Vec<SymbolId> {
        let indexes: Vec<SymbolId> = places.filter_map(|place| place.index).collect();
        for &index in &indexes {
            // Only X has page-zero forms and can index `inc`.
            self.require(index.into(), [2.5, 1.5]);
        }
        indexes
    }

    fn instruction(&mut self, op: &Op) {
        match op {
            Op::Assign(place, expression) => {
                let is_direct = match *expression {
                    Expression::Copy(_) => true,
                    Expression::Binary(Operator::Add, left, right) => {
                        left == (*place).into() && matches!(right.number(), Some(1 | 2 | 254 | 255))
                    }
                    _ => false,
                };
                self.credit_either((*place).into(), if is_direct { 2.0 } else { 1.0 });
                match *expression {
                    Expression::Copy(source) => self.credit_either(source, 2.0),
                    Expression::Binary(operator, left, right) => {
                        self.credit_either(left, 1.0);
                        self.credit_either(right, if operator.commutes() { -0.5 } else { -1.5 });
                    }
                    _ => {}
                }
            }
            Op::Call(call) => {
                let parameters = self.conventions.parameters(call);
                for (&argument, location) in call.arguments.iter().zip(parameters) {
                    match location {
                        Some(Location::Register(Register::X)) => {
                            self.require(argument, [2.0, -1.0])
                        }
                        Some(Location::Register(Register::Y)) => {
                            self.require(argument, [-1.0, 2.0])
                        }
                        _ => self.credit_either(argument, 1.0),
                    }
                }
                op.targets().for_each(|result| self.credit_either(result.into(), 1.0));
            }
        }
    }

    fn exit(&mut self, exit: Exit) {
        for (operand, gain) in exit.operands().zip([2.0, 0.5]) {
            self.credit_either(operand, gain);
        }
    }

    /// Y is a little better, since it leaves X for indexes.
    fn credit_either(&mut self, value: Value, gain: f32) {
        self.credit(value, [gain - 0.1, gain]);
    }

    /// For a use that needs the value in an index register, so that A will not do.
    fn require(&mut self, value: Value, gains: [f32; 2]) {
        self.credit(value, gains);
        let candidate = value.place().and_then(|place| self.candidates.get_mut(&place.symbol));
        candidate.into_iter().for_each(|candidate| candidate.needs_home = true);
    }

    fn credit(&mut self, value: Value, gains: [f32; 2]) {
        if let Some(place) = value.place().filter(|place| self.symbols.is_private(place.symbol)) {
            let candidate = self.candidates.entry(place.symbol).or_default();
            for (total, gain) in candidate.gain.iter_mut().zip(gains) {
                *total += gain * self.worth;
            }
        }
    }
}

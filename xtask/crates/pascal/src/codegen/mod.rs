//! From the IR to 6502 code, one function at a time, callees first.

mod calls;
mod conventions;
mod emitter;
mod registers;
mod select;

pub use conventions::{Conventions, Signature};

use crate::dataflow::LiveSet;
use crate::ir::{Block, Call, Callee, Comparison, Exit, Expression, Function, Op, Program, Role};
use crate::ir::{Operator, Place, Returns, Value};
use crate::layout::Frame;
use crate::m6502::Mnemonic::{Bcc, Bcs, Clc, Jmp, Jsr, Lda, Lsr, Rol, Rts, Sec};
use crate::m6502::{
    self, CallGraph, Flow, Interface, Item, Location, Placeholder, Register, Registers, Routine,
    Unit,
};
use crate::symbols::{SymbolId, Symbols};
use emitter::Emitter;

/// Adds the program's routines to the runtime's, and says what each needs in RAM.
pub fn generate(program: &mut Program, unit: &mut Unit) -> (Conventions, Vec<Frame>) {
    let mut conventions = runtime_conventions(program, unit);
    let frequencies = program.frequencies();
    let mut frames = Vec::new();
    for function in &program.functions {
        let symbols = &mut program.symbols;
        let (mut routine, signature) =
            routine(function, frequencies[&function.label], symbols, &conventions);
        let results = signature.results.iter().copied().collect();
        m6502::improve(&mut routine, results, symbols, &conventions.interfaces);

        let callees = routine.instructions().filter(|&(mnemonic, _)| mnemonic == Jsr);
        let callees =
            callees.filter_map(|(_, target)| conventions.interfaces.get(&target.symbol()?));
        let changes =
            callees.map(|callee| callee.changes).collect::<Registers>() | routine.writes();
        let mut interface = Interface { changes: changes | Registers::FLAGS, ..Default::default() };
        interface.add_inputs(signature.parameters.iter().flatten().copied());
        let flow = Flow { symbols, interfaces: &conventions.interfaces, results };
        frames.push(Frame::of(function, &routine, &interface.memory_inputs, &flow));
        conventions.interfaces.insert(function.label, interface);
        conventions.functions.insert(function.label, signature);
        unit.routines.push(routine);
    }
    (conventions, frames)
}

fn runtime_conventions(program: &Program, runtime: &Unit) -> Conventions {
    let graph = CallGraph::of(runtime);
    let mut conventions = Conventions::default();
    for block in program.functions.iter().flat_map(|function| &function.blocks) {
        for call in block.calls() {
            let Callee::Runtime(routine) = &call.callee else { continue };
            let interface = conventions.interfaces.entry(routine.label).or_insert_with(|| {
                let changes = graph.changes(routine.label) | Registers::FLAGS;
                Interface { changes, ..Default::default() }
            });
            interface.add_inputs(routine.parameters.iter().copied());
        }
    }
    conventions
}

fn routine(
    function: &Function,
    frequency: f32,
    symbols: &mut Symbols,
    conventions: &Conventions,
) -> (Routine, Signature) {
    let allocation = registers::allocate(function, frequency, symbols, conventions);
    let entry = &function.blocks[0];
    let labels = function.blocks.iter().map(|_| symbols.fresh_label()).collect();
    let signature = Signature::choose(function, &allocation.homes, |parameter| {
        allocation.live_on_entry[0].has(parameter)
    });
    let emitter = Emitter {
        symbols,
        homes: &allocation.homes,
        lines: Vec::new(),
        origin: entry.instructions.first().map_or(entry.exit_origin, |first| first.origin),
        weight: frequency * entry.weight,
        busy: Registers::NONE,
        state: Default::default(),
    };
    let mut generator = Generator { emitter, conventions, labels, returns: function.returns };
    generator.prologue(function, &signature);
    let mut point = 0;
    for (id, block) in function.blocks.iter().enumerate() {
        generator.emitter.weight = frequency * block.weight;
        let points = point..point + block.instructions.len() + 1;
        point = points.end;
        if id > 0 {
            generator.label(id, allocation.arriving[id]);
        }
        generator.block(block, &allocation.busy[points], &allocation.live_on_entry);
    }
    (Routine { label: function.label, lines: generator.emitter.lines }, signature)
}

struct Generator<'a> {
    emitter: Emitter<'a>,
    conventions: &'a Conventions,
    labels: Vec<SymbolId>,
    returns: Returns,
}

impl Generator<'_> {
    fn prologue(&mut self, function: &Function, signature: &Signature) {
        if function.role == Role::Main {
            self.emitter.item(Item::Placeholder(Placeholder::InitialValues));
        }
        for (&parameter, location) in function.parameters.iter().zip(&signature.parameters) {
            if let Some(Location::Register(register)) = *location {
                self.emitter.store(register, parameter.into());
                if register == Register::A {
                    self.emitter.state.in_a = Some(parameter.into());
                }
            }
        }
    }

    fn label(&mut self, id: usize, arriving: Option<SymbolId>) {
        self.emitter.state.in_a = None;
        self.emitter.item(Item::Label(self.labels[id]));
        // The load is dropped later: either A holds the value already, or nothing wants it there.
        if let Some(value) =
            arriving.map(Value::from).filter(|&value| self.emitter.home(value).is_none())
        {
            self.emitter.load(Register::A, value);
            self.emitter.state.in_a = Some(value);
        }
    }

    fn block(&mut self, block: &Block, busy: &[Registers], live_on_entry: &[LiveSet<SymbolId>]) {
        for (position, instruction) in block.instructions.iter().enumerate() {
            self.emitter.origin = instruction.origin;
            self.emitter.busy = busy[position];
            self.emitter.state.indexed_with = Registers::NONE;
            let decides_exit = position + 1 == block.instructions.len()
                && instruction.op.targets().count() == 1
                && instruction.op.targets().all(|target| {
                    block.exit.operands().skip(1).all(|other| other.number().is_some())
                        && self.emitter.symbols.is_private(target.symbol)
                        && block.exit.operands().next() == Some(target.into())
                        && block
                            .exit
                            .successors()
                            .all(|next| !live_on_entry[next].has(target.symbol))
                });
            match &instruction.op {
                Op::Assign(_, value) if decides_exit && self.exit_on(*value, block.exit) => return,
                Op::Assign(place, value) => self.emitter.assign(*place, *value),
                Op::Call(call) => {
                    let result = self.call(call, busy[position + 1]);
                    if result == [Location::Carry] && decides_exit && self.exit_on_carry(block.exit)
                    {
                        return;
                    }
                    let mut taken: Vec<_> = call.results.iter().copied().zip(result).collect();
                    taken.sort_by_key(|(_, at)| matches!(at, Location::Memory(..)));
                    taken.into_iter().for_each(|(result, at)| self.take_result(result, at));
                }
            }
        }
        self.emitter.origin = block.exit_origin;
        self.emitter.busy = busy[block.instructions.len()];
        self.exit(block.exit);
    }

    fn call(&mut self, call: &Call, busy_after: Registers) -> Vec<Location> {
        let parameters = self.conventions.parameters(call).into_iter();
        let arguments =
            parameters.zip(&call.arguments).filter_map(|(to, &value)| Some((to?, value)));
        let result_home = call
            .results
            .iter()
            .flatten()
            .map(|&it| self.emitter.home(it.into()))
            .collect::<Registers>();
        self.emitter.pass_arguments(arguments.collect(), busy_after.without(result_home));
        self.emitter.emit(Jsr, Conventions::label(call));
        self.conventions.results(call)
    }

    fn take_result(&mut self, result: Option<SymbolId>, location: Location) {
        let Some(result) = result else { return };
        match location {
            Location::Register(Register::A) => self.emitter.take_from_a(result.into()),
            Location::Register(register) => self.emitter.store(register, result.into()),
            Location::Carry => {
                self.emitter.emit(Lda, 0);
                self.emitter.implied(Rol);
                self.emitter.take_from_a(result.into());
            }
            Location::Memory(symbol, offset) => {
                self.emitter.copy(result.into(), Place::at(symbol, offset).into());
            }
        }
    }

    /// Emits the exit straight from the expression that it decides on, if that is shorter than
    /// working out its value. Returns whether it did.
    fn exit_on(&mut self, expression: Expression, exit: Exit) -> bool {
        match (expression, exit) {
            (Expression::Test(condition), Exit::Return(_)) if self.returns == Returns::Boolean => {
                let [yes, no] = [(); 2].map(|()| self.emitter.symbols.fresh_label());
                self.emitter.branch(condition, yes, no);
                for (label, value) in [(yes, 1), (no, 0)] {
                    self.emitter.item(Item::Label(label));
                    self.exit(Exit::Return([Some(value.into()), None]));
                }
                true
            }
            (
                Expression::Binary(Operator::And, value, mask),
                Exit::Branch { condition, then, otherwise },
            ) => {
                let targets = match condition.comparison {
                    Comparison::Equal => [then, otherwise],
                    Comparison::NotEqual => [otherwise, then],
                    Comparison::Below | Comparison::AtLeast => return false,
                };
                mask.number().zip(condition.right.number()).is_some_and(|(mask, wanted)| {
                    self.emitter.branch_on_top_bits(
                        value,
                        mask,
                        wanted,
                        targets.map(|id| self.labels[id]),
                    )
                })
            }
            _ => false,
        }
    }

    /// Emits the exit for a boolean that is in the carry, if it can. Returns whether it did.
    fn exit_on_carry(&mut self, exit: Exit) -> bool {
        match exit {
            Exit::Return(_) if self.returns == Returns::Boolean => self.emitter.implied(Rts),
            Exit::Branch { condition, then, otherwise } if condition.right.number() == Some(0) => {
                let taken = match condition.comparison {
                    Comparison::Equal => Bcc,
                    Comparison::NotEqual => Bcs,
                    Comparison::Below | Comparison::AtLeast => return false,
                };
                self.emitter.emit(taken, self.labels[then]);
                self.emitter.emit(Jmp, self.labels[otherwise]);
            }
            _ => return false,
        }
        true
    }

    fn exit(&mut self, exit: Exit) {
        match exit {
            Exit::Jump(target) => self.emitter.emit(Jmp, self.labels[target]),
            Exit::Branch { condition, then, otherwise } => {
                self.emitter.branch(condition, self.labels[then], self.labels[otherwise]);
            }
            Exit::Return([value, high]) => {
                high.inspect(|&high| self.emitter.load(Register::X, high));
                value.inspect(|&value| self.result(value));
                self.emitter.implied(Rts);
            }
        }
    }

    fn result(&mut self, value: Value) {
        match (self.returns, value.number()) {
            (Returns::Boolean, Some(0)) => self.emitter.implied(Clc),
            (Returns::Boolean, Some(_)) => self.emitter.implied(Sec),
            (returns, _) => {
                self.emitter.load(Register::A, value);
                if returns == Returns::Boolean {
                    self.emitter.implied(Lsr);
                }
            }
        }
    }
}

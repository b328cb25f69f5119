//! Proves, where it can, that a program always finishes a frame's work within the frame. No
//! service can then interrupt it, so the NMI can do that work itself: it needs no flag to wait
//! on, no lock, and no registers saved.
//!
//! The bound is taken from the source, with each construct charged well above the slowest code
//! that it can become.

use rustc_hash::FxHashSet;

use super::flow::after_run;
use crate::builtins::{Cycles, Effect};
use crate::hir::{
    Argument, Base, BinaryOp, BuiltinCall, Call, Direction, Expr, ExprKind, Operator, Place,
    Program, RoutineId, Scalar, Statement, StatementKind, VariableId, VariableKind,
};

/// A frame is 29,780 cycles. The rest is for the service and the poll.
const BUDGET: usize = 26_000;
/// A statement, an operator or an operand.
const NODE: usize = 20;
/// Multiplying, dividing or shifting, or scaling an index.
const ARITHMETIC: usize = 250;
/// How many times as long anything takes on 16 bits, or through a reference.
const WIDE: usize = 6;
/// Stepping and drawing an instance, and then each of its slots.
const INSTANCE: usize = 300;
const SLOT_DRAWN: usize = 150;
/// The stack is budgeted for the main block's calls with the NMI's on top, so with the update
/// in the NMI it must hold two such chains.
const LONGEST_CHAIN: usize = 40;

/// Whether the callbacks, and the main block after `nes.run`, together surely fit in a frame.
pub fn always_met(program: &Program) -> bool {
    let slots = || program.instances.iter().map(|instance| instance.slots.len());
    let mut clock = Clock {
        program,
        cycles: slots().map(|slots| INSTANCE + slots * SLOT_DRAWN).sum(),
        most_slots: slots().max().unwrap_or(0),
        counters: FxHashSet::default(),
    };
    let mut callbacks =
        program.on_update.into_iter().chain(program.on_vblank).chain(program.after_vblank);
    // The budget leaves nothing for the sound driver.
    !program.mentions(Effect::Sounds)
        && longest_chain(program) <= LONGEST_CHAIN
        && callbacks.try_for_each(|callback| clock.routine(callback)).is_some()
        && clock.block(after_run(program)).is_some()
}

fn longest_chain(program: &Program) -> usize {
    let mut lengths = vec![0; program.routines.len()];
    for &routine in &program.callees_first {
        let callees = program[routine].callees.iter().map(|callee| lengths[callee.0]);
        lengths[routine.0] = 1 + callees.max().unwrap_or(0);
    }
    lengths.into_iter().max().unwrap_or(0)
}

/// Adds up the slowest way through some code. Each method gives `None` once that has no bound
/// or is over budget, which also keeps the walk short.
struct Clock<'a> {
    program: &'a Program,
    cycles: usize,
    most_slots: usize,
    /// The variables of the `for` loops that the code is in.
    counters: FxHashSet<VariableId>,
}

impl Clock<'_> {
    fn charge(&mut self, cycles: usize) -> Option<()> {
        self.cycles += cycles;
        (self.cycles <= BUDGET).then_some(())
    }

    fn routine(&mut self, routine: RoutineId) -> Option<()> {
        // Nothing is known of the time that assembly takes.
        self.charge(NODE).filter(|()| self.program[routine].external.is_none())?;
        self.block(&self.program[routine].body)
    }

    fn block(&mut self, statements: &[Statement]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        use StatementKind::*;
        self.charge(NODE)?;
        match &statement.kind {
            Assign { place, value } => self.store(place, Some(value)),
            Step { place, amount, .. } => self.store(place, amount.as_ref()),
            Copy { to, from } => {
                self.charge(2 * NODE * self.program.size_of(to.ty))?;
                self.place(from)?;
                self.store(to, None)
            }
            Zero(variable) => self.charge(NODE * self.program[*variable].size),
            Call(call) => self.call(call),
            Builtin(call) => self.builtin(call),
            // Charging every arm, not just the slowest, keeps the walk as short as the budget.
            If { condition, then, otherwise } => {
                self.expression(condition)?;
                self.block(then)?;
                self.block(otherwise)
            }
            Case { selector, arms, otherwise } => {
                self.expression(selector)?;
                for arm in arms {
                    self.charge(scaled(NODE, selector.ty.is_wide()) * arm.ranges.len())?;
                    self.block(&arm.body)?;
                }
                self.block(otherwise)
            }
            For { variable, first, last, direction, body } => {
                self.expression(first)?;
                self.expression(last)?;
                let (low, high) = match direction {
                    Direction::Up => (first, last),
                    Direction::Down => (last, first),
                };
                let ty = self.program[*variable].ty.scalar()?;
                let (least, most) = ty.capacity().into_inner();
                let span = high.constant().unwrap_or(most) - low.constant().unwrap_or(least);
                self.counters.insert(*variable).then_some(())?;
                let before = self.cycles;
                self.charge(scaled(2 * NODE, ty.is_wide()))?;
                self.block(body)?;
                self.counters.remove(variable);
                self.charge((self.cycles - before) * span.max(0) as usize)
            }
            While { .. } | Repeat { .. } => None,
            Break | Continue | Exit => Some(()),
        }
    }

    /// A routine that changes its caller's loop variable can keep that loop going for ever.
    fn store(&mut self, place: &Place, value: Option<&Expr>) -> Option<()> {
        place.variable().is_none_or(|variable| !self.counters.contains(&variable)).then_some(())?;
        self.place(place)?;
        value.map_or(Some(()), |value| self.expression(value))
    }

    fn place(&mut self, place: &Place) -> Option<()> {
        let is_far = match place.base {
            Base::Variable(id) => {
                self.program[id].size > 256
                    || matches!(self.program[id].kind, VariableKind::Reference(_))
            }
            Base::Table(id) => self.program[id].bytes.len() > 256,
        };
        if is_far || place.ty.scalar().is_some_and(Scalar::is_wide) {
            self.charge(WIDE * NODE)?;
        }
        place.indexes.iter().try_for_each(|index| {
            self.charge(scaled(
                if index.stride.is_power_of_two() { NODE } else { ARITHMETIC },
                is_far,
            ))?;
            self.expression(&index.value)
        })
    }

    fn expression(&mut self, expression: &Expr) -> Option<()> {
        use ExprKind::*;
        use Operator::{Divide, Multiply, Remainder, ShiftLeft, ShiftRight};
        let cycles = match expression.kind {
            Binary(
                BinaryOp::Arithmetic(Multiply | Divide | Remainder | ShiftLeft | ShiftRight),
                ..,
            ) => ARITHMETIC,
            _ => NODE,
        };
        self.charge(scaled(cycles, expression.ty.is_wide()))?;
        match &expression.kind {
            Constant(_) => Some(()),
            Read(place) => self.place(place),
            Not(operand) | Abs(operand) | Convert(operand) => self.expression(operand),
            Binary(_, left, right) | And(left, right) | Or(left, right) => {
                self.expression(left)?;
                self.expression(right)
            }
            Call(call) => self.call(call),
            Builtin(call) => self.builtin(call),
        }
    }

    fn call(&mut self, call: &Call) -> Option<()> {
        call.arguments.iter().try_for_each(|argument| self.argument(argument))?;
        self.routine(call.routine)
    }

    fn builtin(&mut self, call: &BuiltinCall) -> Option<()> {
        self.charge(match call.builtin.entry().cycles {
            Cycles::AtMost(cycles) => cycles,
            Cycles::PlusPerSlot(cycles, each) => cycles + self.most_slots * each,
            Cycles::Unbounded => return None,
        })?;
        call.arguments.iter().try_for_each(|argument| self.argument(argument))
    }

    fn argument(&mut self, argument: &Argument) -> Option<()> {
        match argument {
            Argument::Value(value) => self.expression(value),
            Argument::Place(place) => self.charge(2 * NODE).and_then(|()| self.store(place, None)),
        }
    }
}

fn scaled(cycles: usize, is_wide: bool) -> usize {
    if is_wide { WIDE * cycles } else { cycles }
}

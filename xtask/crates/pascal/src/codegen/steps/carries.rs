//! Turns a block's parts into steps. A carry or a test stays in the flag if the next step that
//! touches the flag is its only reader, and otherwise becomes a byte.

use rustc_hash::FxHashMap;

use super::chains::{Part, Task};
use super::{Compared, InRegisters, LinkStep, Passes, Step, Test, Work};
use crate::codegen::Conventions;
use crate::codegen::names::{Name, Names};
use crate::dataflow::LiveSet;
use crate::ir::{Block, Call, Chain, Comparison, Condition, Exit, Expression, Link};
use crate::ir::{Operator, Place, Returns, Value};
use crate::m6502::{Location, Mnemonic};
use crate::symbols::{Origin, SymbolId, Symbols};

/// How far ahead a variable may be seen to be overwritten.
pub const LOOK_AHEAD: usize = 8;

pub struct Sequence<'a, 'b> {
    pub names: &'b mut Names,
    pub symbols: &'b mut Symbols,
    pub conventions: &'b Conventions,
    pub steps: Vec<Step<'a>>,
}

/// What is left of a block.
#[derive(Clone, Copy)]
struct Rest<'a, 'b> {
    parts: &'b [Part<'a>],
    exit: Exit,
    returns: Returns,
    live: &'b LiveSet,
    /// For each symbol, how many parts come after the last that reads it.
    last_reads: &'b FxHashMap<SymbolId, usize>,
}

/// Writes the steps of one part.
struct Writer<'a, 'b, 'c> {
    sequence: &'c mut Sequence<'a, 'b>,
    origin: Origin,
    /// The variable whose value is in the carry, and only there.
    in_flag: Option<Place>,
}

impl<'a> Sequence<'a, '_> {
    pub fn of(
        mut self,
        parts: &[Part<'a>],
        block: &Block,
        returns: Returns,
        live: &LiveSet,
    ) -> Vec<Step<'a>> {
        let mut parts = parts.to_vec();
        let reads = (0..parts.len()).rev().zip(&parts).flat_map(|(left, part)| {
            let addressing = part.task.targets().into_iter().flatten().flat_map(Place::addressing);
            part.task.operands().flat_map(Value::reads).chain(addressing).map(move |it| (it, left))
        });
        let last_reads = &reads.collect();
        let mut writer = Writer { sequence: &mut self, origin: block.exit_origin, in_flag: None };
        let mut position = 0;
        while let Some(&part) = parts.get(position) {
            position += 1;
            writer.origin = part.origin;
            let rest =
                Rest { parts: &parts[position..], exit: block.exit, returns, live, last_reads };
            if writer.step_word(part.task, rest) {
                position += 1;
            } else if let Some((later, simpler)) = writer.step_by_sign(part.task, rest) {
                parts[position + later].task = simpler;
            } else if writer.branch_on_bits(part.task, rest) {
                return self.steps;
            } else {
                writer.part(part, rest);
            }
        }
        writer.origin = block.exit_origin;
        writer.exit(block.exit, returns);
        self.steps
    }
}

impl Rest<'_, '_> {
    fn after(self, count: usize) -> Self {
        Rest { parts: &self.parts[count..], ..self }
    }

    /// Whether the private variable's value is never read.
    fn ignores(self, variable: Place) -> bool {
        let is_touched = |part: &&Part| part.task.reads(variable) || part.task.writes(variable);
        if let Some(part) = self.parts.iter().take(LOOK_AHEAD).find(is_touched) {
            return !part.task.reads(variable);
        }
        self.last_reads.get(&variable.symbol).is_none_or(|&left| left >= self.parts.len())
            && !self.live.has(variable.symbol)
            && !self.exit.operands().any(|operand| operand.depends_on(variable))
    }

    /// Whether the private variable is read just once, by something that can take it from the flag.
    fn takes_from_flag(self, variable: Place) -> bool {
        let matters = |part: &Part| {
            !part.task.keeps_carry() || part.task.reads(variable) || part.task.writes(variable)
        };
        let Some(position) = self.parts.iter().position(matters) else {
            let is_taken = match self.exit {
                Exit::Branch { condition, .. } => {
                    [condition, condition.negated()].contains(&Condition::is_true(variable))
                }
                Exit::Return([result, _]) => {
                    self.returns == Returns::Boolean && result == Some(variable.into())
                }
                Exit::Jump(_) => false,
            };
            return is_taken && !self.live.has(variable.symbol);
        };
        let task = self.parts[position].task;
        let Task::Link { to, carry_to, link, is_signed } = task else { return false };
        let otherwise =
            Task::Link { to, carry_to, link: Link { carry: 0.into(), ..link }, is_signed };
        link.carry == variable.into()
            && !otherwise.reads(variable)
            && (task.writes(variable) || self.after(position + 1).ignores(variable))
    }
}

impl<'a> Writer<'a, '_, '_> {
    fn push(&mut self, work: Work<'a>) {
        let (uses, spent, dead) = Default::default();
        let (origin, keeps_carry) = (self.origin, self.in_flag.is_some());
        self.sequence.steps.push(Step { work, origin, keeps_carry, uses, spent, dead });
    }

    fn name(&mut self, value: impl Into<Value>) -> Name {
        self.sequence.names.name(value, self.sequence.symbols)
    }

    fn compared(&mut self, condition: Condition) -> Compared {
        let Condition { left, comparison, right } = condition;
        Compared { left: self.name(left), comparison, right: self.name(right) }
    }

    fn is_private(&self, place: Place) -> bool {
        self.sequence.symbols.is_private(place.symbol)
    }

    fn part(&mut self, part: Part<'a>, rest: Rest) {
        let (place, expression) = match part.task {
            Task::Assign(place, expression) => (place, expression),
            Task::Link { to, carry_to, link, is_signed } => {
                let passes = match (carry_to, is_signed) {
                    (None, _) => Passes::Nothing,
                    (_, false) => Passes::Carry,
                    (_, true) => Passes::Sign,
                };
                self.link(to, link, passes, part.known_carry.filter(|_| !is_signed));
                return carry_to.map_or((), |carry| self.take_carry(carry, rest));
            }
            Task::Call(call) => return self.call(call, rest),
        };
        let to = self.name(place);
        let work = match expression {
            Expression::Copy(from) => Work::Copy { to, from: self.name(from) },
            Expression::Sign(from) => Work::Sign { to, from: self.name(from) },
            Expression::Test(condition) => return self.test(place, condition, rest),
            Expression::Binary(Operator::And, byte, mask)
                if mask == 1.into()
                    && self.in_flag.is_none()
                    && self.is_private(place)
                    && rest.takes_from_flag(place) =>
            {
                self.put_in_flag(byte);
                return self.in_flag = Some(place);
            }
            Expression::Binary(operator, left, right) => {
                let (left, count, right) = (self.name(left), right.number(), self.name(right));
                let logic = |mnemonic| Work::Logic { to, mnemonic, left, right };
                match (operator, count) {
                    (Operator::And, _) => logic(Mnemonic::And),
                    (Operator::Or, _) => logic(Mnemonic::Ora),
                    (Operator::Xor, _) => logic(Mnemonic::Eor),
                    (Operator::ShiftLeft | Operator::ShiftRight, Some(count)) => {
                        let is_left = operator == Operator::ShiftLeft;
                        Work::Shift { to, is_left, from: left, count, carry: part.known_carry }
                    }
                    _ => unreachable!("{operator:?} is expanded before code generation"),
                }
            }
            Expression::Link(_) | Expression::Carry(_) | Expression::Negative(_) => {
                unreachable!("it is a task of its own")
            }
        };
        self.push(work);
    }

    fn link(&mut self, to: Option<Place>, link: Link, passes: Passes, outcome: Option<bool>) {
        let Link { chain, left, right, carry } = link;
        let takes_flag = carry.number().is_none();
        if takes_flag {
            self.put_in_flag(carry);
        }
        let by = match (chain, right.number()) {
            (Chain::Add, Some(by @ (0 | 0xFF))) if takes_flag && passes == Passes::Nothing => {
                Some(by)
            }
            _ => None,
        };
        let work = match (to, by) {
            (Some(to), Some(by)) if left == to.into() && self.can_step(to) => {
                Work::StepIf { place: self.name(to), by: by | 1, test: Test::Carry(by == 0) }
            }
            _ => Work::Link(LinkStep {
                to: to.map(|to| self.name(to)),
                chain,
                left: self.name(left),
                right: self.name(right),
                carry: carry.number().map(|carry| carry != 0),
                passes,
                outcome,
            }),
        };
        self.push(work);
    }

    /// Puts the value's lowest bit in the carry.
    fn put_in_flag(&mut self, value: Value) {
        if self.in_flag.take().is_none() {
            let zero = 0.into();
            let link = Link { chain: Chain::RotateRight, left: value, right: zero, carry: zero };
            self.link(None, link, Passes::Carry, None);
        }
    }

    fn take_carry(&mut self, to: Place, rest: Rest) {
        if self.is_private(to) && rest.takes_from_flag(to) {
            self.in_flag = Some(to);
        } else {
            let to = self.name(to);
            self.push(Work::TakeCarry { to, inverted: false });
        }
    }

    fn test(&mut self, place: Place, condition: Condition, rest: Rest) {
        let (to, compared) = (self.name(place), self.compared(condition));
        let stays = self.is_private(place) && rest.takes_from_flag(place);
        let previous = self.sequence.steps.last().and_then(|step| step.work.targets()[0]);
        if !stays && condition.comparison == Comparison::NotEqual {
            let (mut from, right) = (compared.left, compared.right);
            if condition.right != 0.into() {
                let difference = self.sequence.symbols.temporary();
                let left = std::mem::replace(&mut from, self.name(difference));
                self.push(Work::Logic { to: from, mnemonic: Mnemonic::Eor, left, right });
            }
            self.push(Work::NonZero { to, from });
        } else if !stays
            && condition.comparison == Comparison::Below
            && previous == Some(compared.left)
        {
            self.push(Work::Compare(Compared { comparison: Comparison::AtLeast, ..compared }));
            self.push(Work::TakeCarry { to, inverted: true });
        } else {
            self.push(Work::Compare(compared));
            self.take_carry(place, rest);
        }
    }

    /// Whether `inc` can reach it, and it does not matter how often it is read.
    fn can_step(&self, place: Place) -> bool {
        place.pointer.is_none() && !self.sequence.symbols[place.symbol].volatile
    }

    /// A word that goes up or down by one needs no carry. Returns whether this part and the next
    /// do that.
    fn step_word(&mut self, task: Task, rest: Rest) -> bool {
        let Task::Link { to: Some(low), carry_to: Some(carry), link, is_signed: false } = task
        else {
            return false;
        };
        let (Some(by @ (1 | 0xFF)), [next, ..]) = (link.right.number(), rest.parts) else {
            return false;
        };
        let Task::Link { to: Some(high), carry_to: None, link: upper, .. } = next.task else {
            return false;
        };
        let adding = |to: Place, right: u8, carry: Value| Link {
            chain: Chain::Add,
            left: to.into(),
            right: right.into(),
            carry,
        };
        if link != adding(low, by, 0.into())
            || upper != adding(high, if by == 1 { 0 } else { by }, carry.into())
            || !(self.can_step(low) && self.can_step(high))
            || low.depends_on(high)
            || high.depends_on(low)
            || !rest.after(1).ignores(carry)
        {
            return false;
        }
        let test = Test::Compared(self.compared(Condition::is_true(low).negated()));
        let upper = Work::StepIf { place: self.name(high), by, test };
        if by == 1 {
            self.link(Some(low), link, Passes::Nothing, None);
            self.push(upper);
        } else {
            self.push(upper);
            self.link(Some(low), link, Passes::Nothing, None);
        }
        true
    }

    /// To add a sign to a byte is to step the byte if the sign is negative. If this part makes
    /// such a sign, gives the position of the addition, and what is left of it.
    fn step_by_sign<'r>(&mut self, task: Task, rest: Rest<'r, '_>) -> Option<(usize, Task<'r>)> {
        let Task::Assign(sign, Expression::Sign(signed)) = task else { return None };
        let position = rest.parts.iter().take(3).position(|part| part.task.reads(sign))?;
        let Task::Link { to: Some(high), carry_to: None, link, .. } = rest.parts[position].task
        else {
            return None;
        };
        let (by, right) = match (link.chain, [link.left, link.right]) {
            (Chain::Add, both) if both.contains(&sign.into()) && both.contains(&high.into()) => {
                (0xFF, 0)
            }
            (Chain::Subtract, both) if both == [high.into(), sign.into()] => (1, 0xFF),
            _ => return None,
        };
        let stepping = Task::Assign(high, Expression::Copy(high.into()));
        let is_apart = |part: &Part| stepping.commutes_with(part.task) && !part.task.writes(sign);
        if !(self.is_private(sign) && self.can_step(high) && link.carry.number().is_none())
            || high.depends_on(sign)
            || link.carry.depends_on(sign)
            || link.carry.depends_on(high)
            || !rest.parts[..position].iter().all(is_apart)
            || !rest.after(position + 1).ignores(sign)
        {
            return None;
        }
        let test = Test::Compared(self.compared(Condition::new(signed, Comparison::AtLeast, 0x80)));
        let place = self.name(high);
        self.push(Work::StepIf { place, by, test });
        let link = Link { chain: Chain::Add, left: high.into(), right: right.into(), ..link };
        Some((position, Task::Link { to: Some(high), carry_to: None, link, is_signed: false }))
    }

    /// Ends the block if this last part masks bits for the exit that a flag can give more cheaply.
    fn branch_on_bits(&mut self, task: Task, rest: Rest) -> bool {
        let (Task::Assign(masked, Expression::Binary(Operator::And, value, mask)), []) =
            (task, rest.parts)
        else {
            return false;
        };
        let Exit::Branch { condition, .. } = rest.exit else { return false };
        let (Some(mask), Some(wanted)) = (mask.number(), condition.right.number()) else {
            return false;
        };
        let is_equal = condition.comparison == Comparison::Equal;
        if !(is_equal || condition.comparison == Comparison::NotEqual)
            || condition.left != masked.into()
            || !self.is_private(masked)
            || rest.live.has(masked.symbol)
            || wanted & !mask != 0
        {
            return false;
        }
        let test = if mask == 1 {
            self.put_in_flag(value);
            Test::Carry(is_equal == (wanted == 1))
        } else if mask & 0x3F == 0
            && value.place().is_some_and(|it| it.is_fixed() && !self.is_private(it))
        {
            Test::TopBits { value: self.name(value), mask, wanted, is_equal }
        } else {
            return false;
        };
        self.push(Work::Branch(test));
        true
    }

    fn call(&mut self, call: &'a Call, rest: Rest) {
        let conventions = self.sequence.conventions;
        let passed = conventions.parameters(call).into_iter().zip(&call.arguments);
        let mut passed: Vec<_> = passed.filter_map(|(to, &value)| Some((to?, value))).collect();
        // What was made last is still in a register.
        let latest = self.sequence.steps.last().and_then(|step| step.work.targets()[0]);
        passed.sort_by_key(|&(to, value)| {
            (matches!(to, Location::Register(_)), self.sequence.names.find(value) != latest)
        });
        let mut arguments = [None; 3];
        for (location, value) in passed {
            match location {
                Location::Register(register) => {
                    arguments[register as usize] = Some(self.plain(value))
                }
                Location::Memory(symbol, offset) => {
                    let from = self.name(value);
                    self.push(Work::Pass { to: Place::at(symbol, offset), from });
                }
                Location::Carry => unreachable!("only results are passed in the carry"),
            }
        }
        let wanted = call.results.iter().zip(conventions.results(call));
        let wanted: Vec<_> =
            wanted.filter_map(|(to, from)| Some((Place::from((*to)?), from))).collect();
        let mut results = [None; 3];
        for &(to, from) in &wanted {
            if let Location::Register(register) = from {
                results[register as usize] = Some(self.name(to));
            }
        }
        let changes = conventions.interfaces[&Conventions::label(call)].changes;
        self.push(Work::Call { call, arguments, results, changes });
        for (to, from) in wanted {
            match from {
                Location::Register(_) => {}
                Location::Carry => self.take_carry(to, rest),
                Location::Memory(symbol, offset) => {
                    let (to, from) = (self.name(to), self.name(Place::at(symbol, offset)));
                    self.push(Work::Copy { to, from });
                }
            }
        }
    }

    /// The value, or a copy of it if one register cannot be loaded with it at any time.
    fn plain(&mut self, value: Value) -> Name {
        let from = self.name(value);
        if value
            .place()
            .is_none_or(|it| it.is_fixed() && !self.sequence.symbols[it.symbol].volatile)
        {
            return from;
        }
        let copy = self.sequence.symbols.temporary();
        let to = self.name(copy);
        self.push(Work::Copy { to, from });
        to
    }

    fn exit(&mut self, exit: Exit, returns: Returns) {
        let work = match exit {
            Exit::Jump(_) => Work::Jump,
            Exit::Branch { condition, .. } => Work::Branch(match self.in_flag.take() {
                Some(_) => Test::Carry(condition.comparison == Comparison::NotEqual),
                None => Test::Compared(self.compared(condition)),
            }),
            Exit::Return([Some(result), _]) if returns == Returns::Boolean => {
                if result.number().is_none() {
                    self.put_in_flag(result);
                }
                Work::Return { results: [None; 3], carry: result.number().map(|it| it != 0) }
            }
            Exit::Return([low, high]) => {
                let results: InRegisters = [low, high, None].map(|it| it.map(|it| self.plain(it)));
                Work::Return { results, carry: None }
            }
        };
        self.push(work);
    }
}

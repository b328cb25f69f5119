//! Refuses a read of a variable that is not known to be assigned.
//!
//! A set of known variables is carried through the text. Routines go callees first, so that a
//! call can use its callee's [`Summary`]. Globals and function results follow the rules of 0.5.13,
//! which forget all that a loop's body assigns and ignore `break` and `continue`. Locals follow
//! the paths exactly, since one that is read too early holds junk.

use fixedbitset::FixedBitSet as Set;
use rustc_hash::FxHashMap;

use super::rules::Outline;
use crate::builtins::{Effect, Parameter};
use crate::diagnostic::Errors;
use crate::hir::*;
use crate::{Code, Source, Span};

/// A local record with up to this many bytes is followed byte by byte, to spare zeroing it.
const MAX_FOLLOWED_BYTES: usize = 8;

/// Also opens each routine with the `Zero` statements that it needs.
pub fn check(program: &mut Program, source: &Source, outline: &Outline, errors: &mut Errors) {
    let globals = program.variables.partition_point(|each| {
        matches!(each.kind, VariableKind::Global | VariableKind::Absolute(_))
    });
    let mut arrays = Set::with_capacity(globals);
    arrays.extend((0..globals).filter(|&index| has_elements(program, program.variables[index].ty)));
    let mut summaries = vec![None; program.routines.len()];
    for id in program.callees_first.clone() {
        if program[id].external.is_some() {
            continue;
        }
        let shared = Shared { program, source, outline, summaries: &summaries, arrays: &arrays };
        let (summary, zeroed) = Flow::new(shared, Some(id), errors).routine(&program[id]);
        summaries[id.0] = Some(summary);
        let zero = |variable: VariableId| {
            let span = program[variable].span;
            Statement { kind: StatementKind::Zero(variable), span, line: source.line(span) }
        };
        let zeros: Vec<_> = zeroed.into_iter().map(zero).collect();
        program.routines[id.0].body.splice(0..0, zeros);
    }
    let shared = Shared { program, source, outline, summaries: &summaries, arrays: &arrays };
    let mut flow = Flow::new(shared, None, errors);
    flow.block(&program.main);
    flow.callback(outline.update);
}

/// Whether a `for` loop is the way to fill it.
fn has_elements(program: &Program, ty: Type) -> bool {
    match ty {
        Type::Record(record) => program[record].fields.iter().any(|it| it.ty.scalar().is_none()),
        _ => ty.scalar().is_none(),
    }
}

/// What a routine does to the globals, and to what it is given by reference.
#[derive(Clone)]
struct Summary {
    /// Those that it may read before assigning them.
    needs: Set,
    /// Those that are known once it has returned.
    gifts: Set,
    /// Where it first needs each.
    reads: Reads,
    /// For each parameter, where it may be read before it is assigned, and whether it ends known.
    parameters: Vec<(Option<Span>, bool)>,
}

/// The reads that a routine leaves to its callers to make safe.
#[derive(Clone, Default)]
struct Reads {
    own: FxHashMap<VariableId, Span>,
    /// The globals that are first needed by a call.
    through: Vec<(RoutineId, Set)>,
}

struct Shared<'a> {
    program: &'a Program,
    source: &'a Source,
    outline: &'a Outline,
    /// Missing for an external routine, and for a call that is part of an error, such as recursion.
    /// Such a call needs nothing and assigns everything.
    summaries: &'a [Option<Summary>],
    /// The global arrays, in a set with room for exactly the globals.
    arrays: &'a Set,
}

/// One routine or the main block. A set has a bit for each global, then for each of the routine's
/// own variables, followed by one for each of its bytes if those are followed.
struct Flow<'a> {
    shared: Shared<'a>,
    errors: &'a mut Errors,
    in_routine: bool,
    has_exit: bool,
    own: FxHashMap<VariableId, Own>,
    arrays: Set,
    locals: Set,
    known: Set,
    needs: Set,
    reads: Reads,
    /// The variables that have been reported, so that each is reported once.
    reported: Set,
    /// What is known at every `exit`, `break` and `continue` so far; the last two in this loop.
    at_exit: Set,
    at_break: Set,
    at_continue: Set,
}

/// A parameter, local or function result.
#[derive(Clone, Copy)]
struct Own {
    bit: usize,
    followed_bytes: usize,
    needs_zeroing: bool,
}

impl<'a> Flow<'a> {
    fn new(shared: Shared<'a>, routine: Option<RoutineId>, errors: &'a mut Errors) -> Self {
        let program = shared.program;
        let (mut arrays, mut locals) = (shared.arrays.clone(), Set::new());
        let mut own = FxHashMap::default();
        let mut size = arrays.len();
        for routine in routine.iter().map(|&id| &program[id]) {
            for &id in routine.parameters.iter().chain(&routine.result).chain(&routine.locals) {
                let Variable { ty, size: bytes, kind, .. } = program[id];
                let is_followed = matches!(ty, Type::Record(_)) && bytes <= MAX_FOLLOWED_BYTES;
                let followed_bytes = if is_followed { bytes } else { 0 };
                let needs_zeroing = ty.scalar().is_none() && !is_followed;
                own.insert(id, Own { bit: size, followed_bytes, needs_zeroing });
                arrays.extend(has_elements(program, ty).then_some(size));
                let bits = size..size + 1 + followed_bytes;
                size = bits.end;
                if matches!(kind, VariableKind::Local(_) | VariableKind::Reference(_)) {
                    locals.extend(bits);
                }
            }
        }
        arrays.grow(size);
        locals.grow(size);
        let nothing = Set::with_capacity(size);
        let mut everything = nothing.clone();
        everything.insert_range(..);
        Flow {
            needs: Set::with_capacity(shared.arrays.len()),
            reads: Reads::default(),
            shared,
            errors,
            in_routine: routine.is_some(),
            has_exit: false,
            own,
            arrays,
            locals,
            known: nothing.clone(),
            reported: nothing,
            at_exit: everything.clone(),
            at_break: everything.clone(),
            at_continue: everything,
        }
    }

    /// Gives the routine's summary, and the locals that it has to start by zeroing.
    fn routine(mut self, routine: &Routine) -> (Summary, Vec<VariableId>) {
        for &parameter in &routine.parameters {
            if matches!(self.shared.program[parameter].kind, VariableKind::Parameter(_)) {
                self.known.insert(self.own[&parameter].bit);
            }
        }
        self.block(&routine.body);
        self.known &= &self.at_exit;
        if let Some(bit) = routine.result.and_then(|result| self.bit(result))
            && !self.known[bit]
            && !self.reported[bit]
        {
            let message = format!("`{}` can end without a result", routine.name);
            let fix = format!(
                "assign `{}` on every path; doing so in a loop does not count",
                routine.name
            );
            self.errors.add(Code::NoResult, routine.span, message, fix);
        }
        let mut gifts = Set::with_capacity(self.needs.len());
        gifts.insert_range(..);
        gifts &= &self.known;
        gifts |= &self.needs;
        let zeroed =
            routine.locals.iter().copied().filter(|id| self.own[id].needs_zeroing).collect();
        let outcome = |id| (self.reads.own.get(id).copied(), self.known[self.own[id].bit]);
        let parameters = routine.parameters.iter().map(outcome).collect();
        (Summary { needs: self.needs, gifts, reads: self.reads, parameters }, zeroed)
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Assign { place, value } => {
                self.values(place.values().chain([value]));
                self.write(place);
            }
            StatementKind::Copy { to, from } => {
                self.values(to.values());
                self.read_place(from);
                self.write(to);
            }
            StatementKind::Step { place, amount, .. } => {
                self.read_place(place);
                self.values(amount);
            }
            StatementKind::Call(call) => self.call(call, statement.span),
            StatementKind::Builtin(call) => self.builtin(call),
            StatementKind::If { condition, then, otherwise } => {
                self.value(condition);
                self.one_of([then], otherwise);
            }
            StatementKind::Case { selector, arms, otherwise } => {
                self.value(selector);
                self.one_of(arms.iter().map(|arm| &arm.body), otherwise);
            }
            StatementKind::While { condition, body } => {
                self.value(condition);
                let before = self.known.clone();
                let (at_break, _) = self.loop_body(body);
                self.known = before;
                if condition.constant() == Some(1) {
                    self.leave_endless_loop(at_break);
                }
            }
            StatementKind::Repeat { body, until } => self.repeat(body, until),
            StatementKind::For { variable, first, last, body, .. } => {
                self.value(first);
                self.known.extend(self.bit(*variable));
                let after_body = self.aside(|flow| {
                    flow.value(last);
                    flow.loop_body(body);
                });
                self.known.extend(after_body.intersection(&self.arrays));
            }
            StatementKind::Break => {
                self.at_break &= &self.known;
                self.known |= &self.locals;
            }
            StatementKind::Continue => {
                self.at_continue &= &self.known;
                self.known |= &self.locals;
            }
            StatementKind::Exit => {
                self.has_exit = true;
                self.at_exit &= &self.known;
                self.known.insert_range(..);
            }
            StatementKind::Zero(_) => {}
        }
    }

    /// Gives what is known after `walk`, and then forgets it.
    fn aside(&mut self, walk: impl FnOnce(&mut Self)) -> Set {
        let before = self.known.clone();
        walk(self);
        std::mem::replace(&mut self.known, before)
    }

    fn one_of<'b>(&mut self, branches: impl IntoIterator<Item = &'b Block>, last: &Block) {
        let mut common = self.aside(|flow| flow.block(last));
        for branch in branches {
            common &= self.aside(|flow| flow.block(branch));
        }
        self.known = common;
    }

    /// Gives what is known at every `break` of the loop, and at every `continue`.
    fn loop_body(&mut self, body: &Block) -> (Set, Set) {
        let outer = (self.at_break.clone(), self.at_continue.clone());
        self.at_break.insert_range(..);
        self.at_continue.insert_range(..);
        self.block(body);
        (
            std::mem::replace(&mut self.at_break, outer.0),
            std::mem::replace(&mut self.at_continue, outer.1),
        )
    }

    fn repeat(&mut self, body: &Block, until: &Expr) {
        let before = self.known.clone();
        let (at_break, at_continue) = self.loop_body(body);
        self.known &= &at_continue;
        self.known &= &self.locals;
        self.known |= &before;
        self.value(until);
        for skipped in self.locals.difference(&at_break) {
            self.known.remove(skipped);
        }
        if until.constant() == Some(0) {
            self.leave_endless_loop(at_break);
        }
    }

    /// Only a `break` gets past such a loop. The rules of 0.5.13 do not see that, and they hold
    /// until an `exit` shows that the routine was not written for them.
    fn leave_endless_loop(&mut self, mut at_break: Set) {
        if !self.has_exit {
            at_break &= &self.locals;
        }
        self.known |= &at_break;
    }

    fn values<'b>(&mut self, values: impl IntoIterator<Item = &'b Expr>) {
        values.into_iter().for_each(|value| self.value(value));
    }

    fn value(&mut self, value: &Expr) {
        match &value.kind {
            ExprKind::Constant(_) => {}
            ExprKind::Read(place) => self.read_place(place),
            ExprKind::Not(operand) | ExprKind::Abs(operand) | ExprKind::Convert(operand) => {
                self.value(operand)
            }
            ExprKind::Binary(_, left, right) => self.values([&**right, left]),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                self.value(left);
                self.aside(|flow| flow.value(right));
            }
            ExprKind::Call(call) => self.call(call, value.span),
            ExprKind::Builtin(call) => self.builtin(call),
        }
    }

    fn builtin(&mut self, call: &BuiltinCall) {
        for (argument, parameter) in call.arguments.iter().zip(call.builtin.entry().parameters) {
            self.values(argument.values());
            match (argument, parameter) {
                (Argument::Place(place), Parameter::RectOut) => self.write(place),
                (Argument::Place(place), _) => self.read(place, None),
                _ => {}
            }
        }
        if call.builtin.does(Effect::StartsFrames) && !self.in_routine {
            self.callback(self.shared.outline.vblank);
        }
    }

    fn callback(&mut self, registered: Option<(RoutineId, Span)>) {
        if let Some((routine, span)) = registered {
            self.require_needs(routine, span);
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        self.values(call.arguments.iter().flat_map(Argument::values));
        self.require_needs(call.routine, span);
        let summary = self.shared.summaries[call.routine.0].as_ref();
        let places = call.arguments.iter().enumerate().filter_map(|(index, argument)| {
            let Argument::Place(place) = argument else { return None };
            let outcome = summary.and_then(|summary| summary.parameters.get(index).copied());
            Some((place, outcome.unwrap_or((None, true))))
        });
        for (place, (read, _)) in places.clone().filter(|(_, (read, _))| read.is_some()) {
            self.read(place, read);
        }
        for (place, (_, is_given)) in places {
            // The callee may write only a part.
            if let Some(own) = place.variable().and_then(|variable| self.own.get_mut(&variable)) {
                own.needs_zeroing |= own.followed_bytes > 0
                    && place.ty.scalar().is_none()
                    && !self
                        .known
                        .contains_all_in_range(own.bit + 1..own.bit + 1 + own.followed_bytes);
            }
            if is_given {
                self.write(place);
            }
        }
        match summary {
            Some(summary) => self.known |= &summary.gifts,
            None => self.known.insert_range(..self.needs.len()),
        }
    }

    fn require_needs(&mut self, routine: RoutineId, span: Span) {
        let Some(summary) = &self.shared.summaries[routine.0] else { return };
        let mut missing = summary.needs.clone();
        missing.difference_with(&self.known);
        if self.in_routine {
            missing.difference_with(&self.needs);
            self.needs |= &missing;
            self.reads.through.extend((!missing.is_clear()).then_some((routine, missing)));
            return;
        }
        let Shared { program, source, .. } = self.shared;
        for bit in missing.ones() {
            if !self.reported.put(bit) {
                let read = self.first_read(routine, VariableId(bit)).unwrap_or(span);
                let (routine, name) = (&program[routine].name, &program.variables[bit].name);
                let at = source.whereabouts(span, read);
                let fix = format!(
                    "assign `{name}` before `{routine}` runs, on {at}, or declare it with a value"
                );
                self.errors.add(Code::Unassigned, read, unassigned(name), fix);
            }
        }
    }

    /// The read that makes `routine` need a global.
    fn first_read(&self, mut routine: RoutineId, variable: VariableId) -> Option<Span> {
        loop {
            let reads = &self.shared.summaries[routine.0].as_ref()?.reads;
            match reads.through.iter().find(|(_, needed)| needed[variable.0]) {
                Some((callee, _)) => routine = *callee,
                None => return reads.own.get(&variable).copied(),
            }
        }
    }

    fn read_place(&mut self, place: &Place) {
        self.values(place.values());
        self.read(place, None);
    }

    /// `by_callee` is where a routine reads it, if it is an argument.
    fn read(&mut self, place: &Place, by_callee: Option<Span>) {
        let Some((variable, bit)) = place.variable().and_then(|it| Some((it, self.bit(it)?)))
        else {
            return;
        };
        let bytes = self.byte_bits(variable, place);
        if let Some(own) = self.own.get_mut(&variable) {
            own.needs_zeroing |= !self.known.contains_all_in_range(bytes);
        }
        if self.known.put(bit) {
            return;
        }
        let Variable { name, kind, .. } = &self.shared.program[variable];
        let is_global = *kind == VariableKind::Global;
        if self.in_routine && is_global || matches!(kind, VariableKind::Reference(_)) {
            self.needs.extend(is_global.then_some(bit));
            self.reads.own.entry(variable).or_insert(place.span);
        } else if !self.reported.put(bit) {
            let code = if matches!(kind, VariableKind::Result(_)) {
                Code::NoResult
            } else {
                Code::Unassigned
            };
            let mut fix = match self.arrays[bit] {
                true => format!("fill `{name}` first, in a `for` loop"),
                false => format!("assign `{name}` first, outside any `if` or loop"),
            };
            if let Some(read) = by_callee {
                fix += &format!(
                    "; the routine reads it on {}",
                    self.shared.source.whereabouts(read, place.span)
                );
            }
            self.errors.add(code, place.span, unassigned(name), fix);
        }
    }

    fn write(&mut self, place: &Place) {
        let Some(variable) = place.variable() else { return };
        let Variable { ty, size, .. } = self.shared.program[variable];
        // Through `absolute`, even a scalar can be written in part.
        if let (Some(own), Some(_)) = (self.own.get_mut(&variable), ty.scalar()) {
            own.needs_zeroing |= place.ty.scalar().map(Scalar::size) != Some(size);
        }
        self.known.extend(self.bit(variable));
        if place.indexes.is_empty() {
            self.known.insert_range(self.byte_bits(variable, place));
        }
    }

    /// There is none for a variable that always has a value.
    fn bit(&self, variable: VariableId) -> Option<usize> {
        match &self.shared.program[variable] {
            Variable { kind: VariableKind::Global, initial: None, .. } => Some(variable.0),
            _ => self.own.get(&variable).map(|own| own.bit),
        }
    }

    /// Those of the bytes that `place` may be.
    fn byte_bits(&self, variable: VariableId, place: &Place) -> std::ops::Range<usize> {
        match self.own.get(&variable) {
            None | Some(Own { followed_bytes: 0, .. }) => 0..0,
            Some(own) if place.indexes.is_empty() => {
                let first = own.bit + 1 + usize::from(place.offset);
                first..first + self.shared.program.size_of(place.ty)
            }
            Some(own) => own.bit + 1..own.bit + 1 + own.followed_bytes,
        }
    }
}

fn unassigned(name: &str) -> String {
    format!("`{name}` may be read here before it is assigned")
}

//! A `create` call that can run more than once. It yields the same handle each time, so one that
//! fills an array gets a handle for each element instead, or else is refused.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::builtins::Rule;
use crate::diagnostic::Errors;
use crate::hir::*;
use crate::{Code, Span};

/// How many handles a call needs, and the indexes that choose among them.
pub type Elements = (usize, Vec<Index>);

/// Gives the calls that are stored straight into an array, and refuses those that get there otherwise.
pub fn elements(program: &Program, errors: &mut Errors) -> FxHashMap<Span, Elements> {
    let mut search = Search {
        program,
        runs: vec![0; program.routines.len()],
        found: Found::default(),
        repeats: false,
        counters: Vec::new(),
    };
    program.on_update.iter().chain(&program.on_vblank).for_each(|id| search.runs[id.0] = 2);
    search.block(&program.main);
    for &routine in program.callees_first.iter().rev() {
        search.repeats = search.runs[routine.0] > 1;
        search.block(&program[routine].body);
    }
    let Found { elements, mut flows, mut shared } = search.found;
    let mut refused = FxHashSet::default();
    while let Some(source) = shared.pop() {
        match source {
            Source::Call(span) if refused.insert(span) => {
                let message =
                    "this call runs more than once, and would give one handle to several variables";
                let fix = "store it straight into a global array, as in `Coins[I] := nes.sprite_create()`";
                errors.add(Code::SharedHandle, span, message, fix);
            }
            Source::Call(_) => {}
            Source::Variable(variable) => {
                shared.extend(flows.remove(&variable).unwrap_or_default())
            }
        }
    }
    elements
}

pub fn is_creation(value: &Expr) -> bool {
    matches!(&value.kind, ExprKind::Builtin(call)
        if call.builtin.has(Rule::CreatesSprite) || call.builtin.has(Rule::CreatesMetasprite))
}

/// Where a handle comes from.
enum Source {
    /// A `create` call that repeats.
    Call(Span),
    Variable(VariableId),
}

#[derive(Default)]
struct Found {
    elements: FxHashMap<Span, Elements>,
    /// What is assigned to each scalar variable.
    flows: FxHashMap<VariableId, Vec<Source>>,
    /// What a statement that repeats stores in a place that can differ each time.
    shared: Vec<Source>,
}

struct Search<'a> {
    program: &'a Program,
    /// How often each routine is called, where 2 or more means any number of times.
    runs: Vec<usize>,
    found: Found,
    /// Whether the statement can run more than once.
    repeats: bool,
    /// The enclosing `for` loops that have constant ends.
    counters: Vec<(VariableId, RangeInclusive<i32>)>,
}

impl Search<'_> {
    fn block(&mut self, block: &[Statement]) {
        for Statement { kind, .. } in block {
            let outer = (self.repeats, self.counters.len());
            match kind {
                StatementKind::Assign { place, value } => self.assignment(place, value),
                StatementKind::Call(call) => self.call(call),
                StatementKind::While { .. } | StatementKind::Repeat { .. } => self.repeats = true,
                StatementKind::For { variable, first, last, .. } => {
                    self.repeats = true;
                    let ends = first.constant().zip(last.constant());
                    self.counters.extend(ends.map(|(a, b)| (*variable, a.min(b)..=a.max(b))));
                }
                _ => {}
            }
            kind.values().into_iter().for_each(|value| self.value(value));
            kind.blocks().into_iter().for_each(|block| self.block(block));
            self.repeats = outer.0;
            self.counters.truncate(outer.1);
        }
    }

    fn value(&mut self, value: &Expr) {
        if let ExprKind::Call(call) = &value.kind {
            self.call(call);
        }
        value.kind.values().into_iter().for_each(|part| self.value(part));
    }

    fn call(&mut self, call: &Call) {
        self.runs[call.routine.0] += 1 + usize::from(self.repeats);
        for (argument, &parameter) in
            call.arguments.iter().zip(&self.program[call.routine].parameters)
        {
            if let Argument::Value(value) = argument {
                self.flow(value, parameter);
            }
        }
    }

    fn assignment(&mut self, place: &Place, value: &Expr) {
        let Some(variable) = place.variable() else { return };
        let is_reference = matches!(self.program[variable].kind, VariableKind::Reference(_));
        if !self.repeats || place.indexes.is_empty() && !is_reference {
            return self.flow(value, variable);
        }
        // A reference may be another array at each call. The indexes get evaluated twice.
        let runs = self.program[variable].kind.owner().map_or(0, |owner| self.runs[owner.0]);
        if is_creation(value) && !(is_reference && runs > 1) && place.values().all(is_plain) {
            self.found.elements.insert(value.span, self.elements_of(place));
        } else {
            self.found.shared.extend(self.source(value));
        }
    }

    fn flow(&mut self, value: &Expr, to: VariableId) {
        if let Some(source) = self.source(value) {
            self.found.flows.entry(to).or_default().push(source);
        }
    }

    fn source(&self, value: &Expr) -> Option<Source> {
        match &value.kind {
            _ if !matches!(value.ty, Scalar::Sprite | Scalar::Metasprite) => None,
            ExprKind::Read(place) => {
                let is_scalar =
                    |&variable: &VariableId| self.program[variable].ty.scalar().is_some();
                place.variable().filter(is_scalar).map(Source::Variable)
            }
            _ => (self.repeats && is_creation(value)).then_some(Source::Call(value.span)),
        }
    }

    /// An index that is a loop's counter reaches only the elements between the loop's ends.
    fn elements_of(&self, place: &Place) -> Elements {
        let (mut count, mut indexes) = (1, place.indexes.clone());
        for Index { value, bounds, stride } in indexes.iter_mut().rev() {
            if let ExprKind::Read(read) = &value.kind
                && let Some((_, ends)) =
                    self.counters.iter().find(|it| Some(it.0) == read.variable())
                && bounds.contains(ends.start())
                && bounds.contains(ends.end())
            {
                *bounds = ends.clone();
            }
            *stride = count as u16;
            count *= bounds.clone().count();
        }
        (count, indexes)
    }
}

/// Whether evaluating it twice gives one value and does nothing else.
fn is_plain(value: &Expr) -> bool {
    !matches!(value.kind, ExprKind::Call(_) | ExprKind::Builtin(_))
        && value.kind.values().into_iter().all(is_plain)
}

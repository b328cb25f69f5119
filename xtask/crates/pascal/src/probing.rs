//! Putting probes into the checked program, for a second build that is run but never shipped.
//!
//! A probe is an access to an address that nothing on a cartridge of ours answers. No pass may move
//! or drop such an access, so it is true to the source whatever becomes of the code around it.
//! Whoever runs the build gives 1 for a read there.

use std::mem::take;
use std::ops::RangeInclusive;

use crate::hir::{
    Argument, Base, BinaryOp, Block, Call, CaseArm, Expr, ExprKind, Index, Operator, Place,
    Program, Routine, RoutineId, Scalar, Statement, StatementKind, Variable, VariableId,
    VariableKind,
};
use crate::{Probing, Source, Span, runtime};

/// What each probe stands for, by its number, in all the parts together. Lines are those of the
/// whole text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Probes {
    pub count: usize,
    pub indexes: Vec<(usize, IndexCheck)>,
    /// A line, and a probe that shows that it was reached.
    pub lines: Vec<(u32, usize)>,
    /// A line, and a probe for each way that a branch on it can go.
    pub branches: Vec<(u32, Vec<usize>)>,
}

/// A probe that is given the low byte of an index.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexCheck {
    pub line: u32,
    /// The variable or constant that holds the array.
    pub name: String,
    pub bounds: RangeInclusive<i32>,
    pub ty: Scalar,
}

impl Probes {
    /// The probes of one part are here, in order.
    pub const ADDRESSES: RangeInclusive<u16> = 0x4022..=0x7FFF;
    /// A word. An index of two bytes goes here before its probe.
    pub const WIDE_INDEX: u16 = 0x4020;
}

pub(crate) fn insert(program: &mut Program, source: &Source, probing: Probing) -> Probes {
    program.is_never_late = Some(runtime::always_met(program));
    let written = program.routines.len();
    let mut prober = Prober { program, source, probing, probes: Probes::default(), wide: None };
    for routine in 0..written {
        let (mut body, first_new) =
            (take(&mut prober.program.routines[routine].body), prober.program.routines.len());
        prober.block(&mut body, None);
        let checks = (first_new..prober.program.routines.len()).map(RoutineId);
        prober.program.routines[routine].callees.extend(checks);
        prober.program.routines[routine].body = body;
    }
    let mut main = take(&mut prober.program.main);
    prober.block(&mut main, None);
    let probes = prober.probes;
    program.main = main;
    program.callees_first.splice(..0, (written..program.routines.len()).map(RoutineId));
    probes
}

struct Prober<'a> {
    program: &'a mut Program,
    source: &'a Source,
    probing: Probing,
    probes: Probes,
    wide: Option<Place>,
}

impl Prober<'_> {
    /// With `branch`, the block is one way of a branch there, and its first probe is given back.
    fn block(&mut self, block: &mut Block, branch: Option<Span>) -> Option<usize> {
        let (mut first, mut current) = (None, None);
        for mut statement in take(block) {
            if self.probing.marks && !matches!(statement.kind, StatementKind::Zero(_)) {
                let number = *current.get_or_insert_with(|| self.mark(block, statement.span));
                self.probes.lines.push((statement.line, number));
                first = first.or(current);
                // One mark does for statements that surely follow each other in the same frame.
                current = current.filter(|_| only_computes(&statement.kind));
            }
            self.statement(&mut statement);
            block.push(statement);
        }
        first.or_else(|| Some(self.mark(block, branch.filter(|_| self.probing.marks)?)))
    }

    fn statement(&mut self, Statement { kind, span, line }: &mut Statement) {
        kind.values_mut().into_iter().for_each(|value| self.value(value));
        let (at, mut line) = (Some(*span), *line);
        let mut ways = Vec::new();
        match kind {
            StatementKind::Assign { place, .. } | StatementKind::Step { place, .. } => {
                self.place(place)
            }
            StatementKind::Copy { to, from } => {
                [to, from].into_iter().for_each(|it| self.place(it))
            }
            StatementKind::Call(call) => self.arguments(&mut call.arguments),
            StatementKind::Builtin(call) => self.arguments(&mut call.arguments),
            StatementKind::If { condition, then, otherwise } => {
                ways.extend([self.block(then, at), self.block(otherwise, at)]);
                ways.retain(|_| condition.constant().is_none());
            }
            StatementKind::Case { selector, arms, otherwise } => {
                let can_miss = !otherwise.is_empty() || !self.is_exhaustive(selector.ty, arms);
                ways.extend(arms.iter_mut().map(|arm| self.block(&mut arm.body, at)));
                ways.extend(can_miss.then(|| self.block(otherwise, at)));
            }
            StatementKind::While { condition, body } => {
                self.block(body, None);
                ways.extend(self.condition(condition));
            }
            StatementKind::Repeat { body, until } => {
                self.block(body, None);
                ways.extend(self.condition(until));
                line = self.source.line(until.span);
                self.probes.lines.extend(ways.iter().flatten().map(|number| (line, *number)));
            }
            StatementKind::For { body, .. } => drop(self.block(body, None)),
            _ => {}
        }
        let ways: Vec<_> = ways.into_iter().flatten().collect();
        if ways.len() > 1 {
            self.probes.branches.push((line, ways));
        }
    }

    /// Makes it `condition and Probe or not OtherProbe`, since a loop's test has no block to mark.
    fn condition(&mut self, condition: &mut Expr) -> [Option<usize>; 2] {
        if !self.probing.marks || condition.constant().is_some() {
            return [None; 2];
        }
        let span = condition.span;
        let boolean = |kind| Box::new(Expr { kind, ty: Scalar::Boolean, span });
        [true, false].map(|is_true| {
            let (number, probe) = self.probe(Scalar::Boolean, span);
            if let Some(probe) = probe.map(|place| boolean(ExprKind::Read(place))) {
                let old = boolean(std::mem::replace(&mut condition.kind, ExprKind::Constant(0)));
                condition.kind = match is_true {
                    true => ExprKind::And(old, probe),
                    false => ExprKind::Or(old, boolean(ExprKind::Not(probe))),
                };
            }
            Some(number)
        })
    }

    fn is_exhaustive(&self, ty: Scalar, arms: &[CaseArm]) -> bool {
        let values = match ty {
            Scalar::Boolean => 2,
            Scalar::Enum(id) => self.program[id].members.len(),
            _ => ty.capacity().count(),
        };
        arms.iter().flat_map(|arm| &arm.ranges).map(|it| it.clone().count()).sum::<usize>()
            >= values
    }

    fn value(&mut self, value: &mut Expr) {
        value.kind.values_mut().into_iter().for_each(|part| self.value(part));
        match &mut value.kind {
            ExprKind::Read(place) => self.place(place),
            ExprKind::Call(call) => self.arguments(&mut call.arguments),
            ExprKind::Builtin(call) => self.arguments(&mut call.arguments),
            _ => {}
        }
    }

    fn arguments(&mut self, arguments: &mut [Argument]) {
        for argument in arguments {
            if let Argument::Place(place) = argument {
                self.place(place);
            }
        }
    }

    /// Passes each index through a function of its own, which shows it to a probe.
    fn place(&mut self, place: &mut Place) {
        for Index { value, bounds, .. } in &mut place.indexes {
            let (span, capacity) = (value.span, value.ty.capacity());
            if bounds.contains(capacity.start()) && bounds.contains(capacity.end()) {
                continue;
            }
            let ty = match value.ty {
                Scalar::Exact if may_be_negative(value) => Scalar::SmallInt,
                Scalar::Exact => Scalar::Word,
                ty => ty,
            };
            let name = match place.base {
                Base::Variable(variable) => self.program[variable].name.clone(),
                Base::Table(table) => self.program[table].name.clone(),
            };
            let check =
                IndexCheck { line: self.source.line(span), name, bounds: bounds.clone(), ty };
            let (number, probe) = self.probe(if ty.size() == 1 { ty } else { Scalar::Byte }, span);
            self.probes.indexes.push((number, check));
            if let Some(probe) = probe {
                let (routine, arguments) =
                    (self.check(probe, ty, span), vec![Argument::Value(value.clone())]);
                *value = Expr { kind: ExprKind::Call(Call { routine, arguments }), ty, span };
            }
        }
    }

    fn check(&mut self, probe: Place, ty: Scalar, span: Span) -> RoutineId {
        let id = RoutineId(self.program.routines.len());
        let name = format!("_check_{}", id.0);
        let index = self.variable("index".into(), VariableKind::Parameter(id), ty, span);
        let result = self.variable(name.clone(), VariableKind::Result(id), ty, span);
        if ty.size() > 1 && self.wide.is_none() {
            let kind = VariableKind::Absolute(Probes::WIDE_INDEX);
            self.wide = Some(self.variable("_wide_index".into(), kind, Scalar::Word, span));
        }
        let places =
            self.wide.clone().filter(|_| ty.size() > 1).into_iter().chain([probe, result.clone()]);
        let value = Expr { kind: ExprKind::Read(index.clone()), ty, span };
        let body = places.map(|place| self.assign(place, value.clone())).collect();
        self.program.routines.push(Routine {
            name,
            span,
            end: span,
            parameters: index.variable().into_iter().collect(),
            locals: Vec::new(),
            result: result.variable(),
            callees: Vec::new(),
            body,
            external: None,
        });
        id
    }

    /// Adds a probe to the end of the block.
    fn mark(&mut self, block: &mut Block, span: Span) -> usize {
        let (number, probe) = self.probe(Scalar::Byte, span);
        let zero = Expr { kind: ExprKind::Constant(0), ty: Scalar::Byte, span };
        block.extend(probe.map(|place| self.assign(place, zero)));
        number
    }

    /// The next probe's number, and its place if it is in this part.
    fn probe(&mut self, ty: Scalar, span: Span) -> (usize, Option<Place>) {
        let (number, Probing { part, parts, .. }) = (self.probes.count, self.probing);
        self.probes.count += 1;
        let address = { Probes::ADDRESSES }.nth(number / parts).filter(|_| number % parts == part);
        let name = format!("_probe_{number}");
        (number, address.map(|it| self.variable(name, VariableKind::Absolute(it), ty, span)))
    }

    fn variable(&mut self, name: String, kind: VariableKind, scalar: Scalar, span: Span) -> Place {
        let (id, ty) = (VariableId(self.program.variables.len()), scalar.into());
        self.program.variables.push(Variable {
            name,
            span,
            kind,
            ty,
            size: scalar.size(),
            initial: None,
        });
        Place { base: Base::Variable(id), indexes: Vec::new(), offset: 0, ty, span }
    }

    fn assign(&self, place: Place, value: Expr) -> Statement {
        let span = value.span;
        Statement {
            kind: StatementKind::Assign { place, value },
            span,
            line: self.source.line(span),
        }
    }
}

fn only_computes(kind: &StatementKind) -> bool {
    fn calls(value: &Expr) -> bool {
        matches!(value.kind, ExprKind::Call(_)) || value.kind.values().into_iter().any(calls)
    }
    matches!(kind, StatementKind::Assign { .. } | StatementKind::Step { .. })
        && !kind.values().into_iter().any(calls)
}

fn may_be_negative(value: &Expr) -> bool {
    match &value.kind {
        _ if value.ty != Scalar::Exact => value.ty.is_signed(),
        ExprKind::Constant(number) => *number < 0,
        ExprKind::Binary(BinaryOp::Arithmetic(Operator::Subtract), ..) => true,
        kind => kind.values().into_iter().any(may_be_negative),
    }
}

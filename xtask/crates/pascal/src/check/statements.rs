//! Statements.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Checker;
use super::expressions::stand_in;
use super::names::Symbol;
use crate::hir::*;
use crate::syntax::ast::{self, Name, StatementKind as Syntax};
use crate::{Code, Span};

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, statements: &'a [ast::Statement<'a>]) -> Block {
        let mut block = Vec::with_capacity(statements.len());
        for statement in statements {
            let (span, line) = (statement.span, self.source.line(statement.span));
            let mut push = |kind| block.push(Statement { kind, span, line });
            match &statement.kind {
                Syntax::Call { name, arguments } if self.is_exit(*name) => {
                    let value =
                        self.as_one_statement(|checker| checker.exit_value(arguments, span));
                    value.into_iter().chain([StatementKind::Exit]).for_each(push);
                }
                Syntax::With { records, body } => {
                    let outer = self.context.withs.len();
                    records.iter().flat_map(|record| self.open_record(record)).for_each(&mut push);
                    block.extend(self.block(body));
                    self.context.withs.truncate(outer);
                }
                other => self.statement(other, span).into_iter().for_each(push),
            }
        }
        block
    }

    /// Brings a record's fields into scope. Gives the assignments that keep its indexes as they are now.
    fn open_record(&mut self, syntax: &'a ast::Place<'a>) -> Vec<StatementKind> {
        let mut record = self.as_one_statement(|checker| match checker.place(syntax)? {
            place @ Place { ty: Type::Record(_), .. } => Some(place),
            _ => checker.not_a_record(syntax.name),
        });
        self.assignments_known &= record.is_some();
        let indexes = record.iter_mut().flat_map(|record| &mut record.indexes);
        let assignments = indexes.filter_map(|index| self.keep_index(index)).collect();
        self.context.withs.push(record);
        assignments
    }

    fn keep_index(&mut self, Index { value, bounds, .. }: &mut Index) -> Option<StatementKind> {
        if let ExprKind::Read(read) = &value.kind
            && let Some(variable) = read.variable()
            && self.context.counters.contains(&variable)
            && self.program[variable].kind != VariableKind::Global
        {
            return None;
        }
        let ty = match value.ty {
            Scalar::Exact => Scalar::holding(*bounds.start(), *bounds.end())?,
            ty => ty,
        };
        let kind = self.context.routine.map_or(VariableKind::MainLocal, VariableKind::Local);
        let span = value.span;
        let kept = self.new_variable(Name { text: "with", key: "with", span }, kind, ty.into());
        let place = self.whole(kept, span);
        let value =
            std::mem::replace(value, Expr { kind: ExprKind::Read(place.clone()), ty, span });
        Some(StatementKind::Assign { place, value })
    }

    fn statement(&mut self, syntax: &'a Syntax<'a>, span: Span) -> Option<StatementKind> {
        Some(match syntax {
            Syntax::Assign { place, value } => {
                self.as_one_statement(|checker| checker.assignment(place, value))?
            }
            Syntax::Step { place, direction, amount } => {
                self.as_one_statement(|checker| checker.step(place, *direction, amount.as_ref()))?
            }
            Syntax::Call { name, arguments } if self.is_randomize(*name) => {
                StatementKind::Builtin(self.randomize(arguments, span)?)
            }
            Syntax::Call { name, arguments } => StatementKind::Call(
                self.as_one_statement(|checker| checker.procedure_call(*name, arguments))?,
            ),
            Syntax::Builtin { builtin, arguments } => {
                StatementKind::Builtin(self.builtin_statement(*builtin, arguments, span)?)
            }
            Syntax::If { condition, then, otherwise } => StatementKind::If {
                condition: self.condition(condition),
                then: self.branch(then),
                otherwise: self.branch(otherwise),
            },
            Syntax::Case { selector, arms, otherwise } => self.case(selector, arms, otherwise),
            Syntax::While { condition, body } => StatementKind::While {
                condition: self.condition(condition),
                body: self.loop_body(body),
            },
            Syntax::Repeat { body, until } => {
                StatementKind::Repeat { body: self.loop_body(body), until: self.condition(until) }
            }
            Syntax::For { range, body } => self.for_loop(range, body)?,
            Syntax::Break | Syntax::Continue if self.context.loops == 0 => {
                let fix = "put it in a loop, or leave a routine with `exit`";
                let message = "this is not inside a loop";
                return self.errors.report(Code::OutsideLoop, span, message, fix);
            }
            Syntax::With { .. } => unreachable!("its statements join the block that it is in"),
            Syntax::Break => StatementKind::Break,
            Syntax::Continue => StatementKind::Continue,
        })
    }

    fn condition(&mut self, syntax: &'a ast::Expr<'a>) -> Expr {
        self.as_one_statement(|checker| {
            checker.value_or_stand_in(syntax, Some(Scalar::Boolean.into()))
        })
    }

    fn branch(&mut self, statements: &'a [ast::Statement<'a>]) -> Block {
        self.context.branches += 1;
        let block = self.block(statements);
        self.context.branches -= 1;
        block
    }

    fn loop_body(&mut self, statements: &'a [ast::Statement<'a>]) -> Block {
        self.context.loops += 1;
        let block = self.block(statements);
        self.context.loops -= 1;
        block
    }

    fn assignment(
        &mut self,
        syntax: &'a ast::Place<'a>,
        value: &'a ast::Expr<'a>,
    ) -> Option<StatementKind> {
        let mut place = self.target(syntax);
        if let Some(to) = place.take_if(|place| place.ty.scalar().is_none()) {
            self.copies.insert(to.span);
            if value.as_place().is_none() && !self.is_text(value) {
                self.scalar_at(&to);
            } else if let Some(from) = self.aggregate(value, self.copied_type(value, to.ty)) {
                return Some(StatementKind::Copy { to: Place { ty: from.ty, ..to }, from });
            }
            return Some(StatementKind::Assign { place: to, value: stand_in(value.span) });
        }
        let value = self.value_or_stand_in(value, place.as_ref().map(|place| place.ty));
        Some(StatementKind::Assign {
            place: place.or_else(|| self.intended_target(syntax.name))?,
            value,
        })
    }

    fn step(
        &mut self,
        syntax: &'a ast::Place<'a>,
        direction: Direction,
        amount: Option<&'a ast::Expr<'a>>,
    ) -> Option<StatementKind> {
        let amount = amount.map(|amount| {
            let value = self.integer(amount, Code::Mismatch);
            let value = value.and_then(|value| self.fit(value, self.arithmetic_type(), amount));
            value.unwrap_or(stand_in(amount.span))
        });
        let place = self.target(syntax)?;
        let ty = self.scalar_at(&place)?;
        self.require_steps(ty, place.span)?;
        Some(StatementKind::Step { place, direction, amount })
    }

    fn counter(&mut self, name: Name<'a>) -> Option<VariableId> {
        let place = self.target_root(name)?;
        let variable = place.variable()?;
        let is_plain = matches!(self.lookup(name), Some(Symbol::Variable(_)))
            && !matches!(
                self.program[variable].kind,
                VariableKind::Reference(_) | VariableKind::Absolute(_)
            );
        if is_plain && place.ty.scalar().is_some_and(Scalar::is_countable) {
            return Some(variable);
        }
        let fix = "count in a local or a global that holds a number, a character or a member";
        self.errors.report(Code::Mismatch, name.span, "a `for` loop cannot count in this", fix)
    }

    fn for_loop(
        &mut self,
        range: &'a ast::ForRange<'a>,
        body: &'a [ast::Statement<'a>],
    ) -> Option<StatementKind> {
        let counter = self.counter(range.variable);
        let ty = counter.and_then(|counter| self.program[counter].ty.scalar()).map(Type::from);
        let [first, last] = self.as_one_statement(|checker| {
            [&range.first, &range.last].map(|end| {
                let value = checker.value_or_stand_in(end, ty);
                checker.point_out_lost_sign(&value, end);
                value
            })
        });
        let outer = self.context.counters.len();
        self.context.counters.extend(counter);
        let body = self.loop_body(body);
        self.context.counters.truncate(outer);
        self.assignments_known &= counter.is_some();
        Some(StatementKind::For {
            variable: counter?,
            first,
            last,
            direction: range.direction,
            body,
        })
    }

    /// `exit` is not reserved: a routine of that name takes it over.
    pub(super) fn is_exit(&self, name: Name<'a>) -> bool {
        name.key == "exit" && !matches!(self.global(name), Some(Symbol::Routine(_)))
    }

    /// Checks an `exit`, and gives the assignment that `exit(value)` starts with.
    fn exit_value(&mut self, arguments: &'a [ast::Expr<'a>], span: Span) -> Option<StatementKind> {
        let Some(routine) = self.context.routine else {
            let fix = "use `if` to skip the rest of the main block";
            return self.errors.report(Code::BadExit, span, "`exit` is not inside a routine", fix);
        };
        match (arguments, self.signatures[routine.0].result) {
            ([], _) => None,
            ([value], Some(ty)) => Some(StatementKind::Assign {
                value: self.value_or_stand_in(value, ty),
                place: self.whole(self.current_result()?, span),
            }),
            (_, result) => {
                self.assignments_known &= result.is_none();
                let fix = "write `exit`, or in a function `exit(Value)`";
                self.errors.report(Code::BadExit, span, "this `exit` has too many values", fix)
            }
        }
    }

    fn case(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        arms: &'a [ast::CaseArm<'a>],
        otherwise: &'a [ast::Statement<'a>],
    ) -> StatementKind {
        let selector = self.as_one_statement(|checker| match checker.infer(syntax)? {
            value if value.ty == Scalar::Exact => checker.fit(value, Scalar::Exact, syntax),
            value => Some(value),
        });
        let ty = selector.as_ref().map(|selector| selector.ty);
        let mut taken = BTreeMap::new();
        let mut checked = Vec::new();
        for arm in arms {
            let ranges = arm.labels.iter().map(|label| self.case_label(label, ty?, &mut taken));
            let ranges: Vec<_> = ranges.collect();
            self.assignments_known &= ranges.iter().all(Option::is_some);
            let ranges = ranges.into_iter().flatten().collect();
            checked.push(CaseArm { ranges, body: self.branch(&arm.body) });
        }
        let mut otherwise = self.branch(otherwise);
        let covers_all = ty.and_then(|ty| self.values_of(ty.into())).is_some_and(|all| {
            let within =
                taken.iter().map(|(&first, &last): (&i32, &i32)| last.min(*all.end()) - first + 1);
            within.filter(|&count| count > 0).sum::<i32>() == all.end() - all.start() + 1
        });
        // When the arms cover every value, the last needs no test, and one of them always runs.
        if otherwise.is_empty()
            && covers_all
            && let Some(last) = checked.pop()
        {
            otherwise = last.body;
        }
        let selector = selector.unwrap_or(stand_in(syntax.span));
        StatementKind::Case { selector, arms: checked, otherwise }
    }

    /// `taken` has the last value of each earlier label, by its first.
    fn case_label(
        &mut self,
        label: &'a ast::CaseLabel<'a>,
        ty: Scalar,
        taken: &mut BTreeMap<i32, i32>,
    ) -> Option<RangeInclusive<i32>> {
        let mut constant = |syntax| self.constant_value(syntax, ty);
        let first = constant(&label.first)?;
        let last = label.last.as_ref().map_or(Some(first), constant)?;
        let span = label.first.span;
        if last < first {
            let fix = "put the lower value first";
            return self.errors.report(Code::BadCaseLabel, span, "this range is empty", fix);
        }
        if taken.range(..=last).next_back().is_some_and(|(_, &end)| end >= first) {
            let message = "an earlier label of this `case` has the same value";
            let fix = "give each value to one label";
            return self.errors.report(Code::BadCaseLabel, span, message, fix);
        }
        taken.insert(first, last);
        Some(first..=last)
    }
}

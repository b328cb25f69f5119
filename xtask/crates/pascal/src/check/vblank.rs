//! The subset that the VBlank callback may use: what takes a short, bounded time.
//!
//! This goes by the text as written, since folding would hide a forbidden operator.

use rustc_hash::FxHashSet;

use super::Checker;
use super::names::Symbol;
use super::standard::Standard;
use crate::builtins::{BuiltinId, Rule};
use crate::hir::{self, BinaryOp, Operator, RoutineId};
use crate::syntax::ast::{Expr, ExprKind, Name, Place, Statement, StatementKind};
use crate::{Code, Span};

const COPY: &str = "a copy of a whole record or array";

impl<'a> Checker<'a> {
    pub(super) fn check_vblank_code(&mut self) {
        let mut waiting = Vec::from_iter(self.program.on_vblank);
        let mut seen = FxHashSet::default();
        while let Some(routine) = waiting.pop() {
            if seen.insert(routine) {
                // A local's initial value is a copy that no statement shows.
                let copy = self.program[routine]
                    .body
                    .iter()
                    .find(|it| matches!(it.kind, hir::StatementKind::Copy { .. }));
                if let Some(span) = copy.map(|it| it.span) {
                    self.forbid(span, COPY);
                }
                self.vblank_block(&self.tree.routines[routine.0].body, &mut waiting);
            }
        }
    }

    fn vblank_block(&mut self, block: &'a [Statement<'a>], callees: &mut Vec<RoutineId>) {
        for Statement { kind, span } in block {
            match kind {
                StatementKind::Assign { .. } if self.copies.contains(span) => {
                    self.forbid(*span, COPY);
                }
                StatementKind::With { records, body } => {
                    self.vblank_values(records.iter().flat_map(Place::indexes));
                    self.vblank_block(body, callees);
                }
                StatementKind::Assign { place, value } => {
                    self.vblank_values(place.indexes().chain([value]));
                }
                StatementKind::Step { amount: Some(_), .. } => {
                    self.forbid(*span, "a step with an amount")
                }
                StatementKind::Step { place, .. } => self.vblank_values(place.indexes()),
                StatementKind::Call { name, .. } if self.is_randomize(*name) => {
                    self.forbid(*span, "`Randomize`");
                }
                StatementKind::Call { name, .. } => callees.extend(self.vblank_call(*name)),
                StatementKind::Builtin { builtin, arguments } if builtin.has(Rule::VblankSafe) => {
                    self.vblank_values(arguments);
                }
                StatementKind::Builtin { builtin, .. } => self.forbid_builtin(*span, *builtin),
                StatementKind::If { condition, then, otherwise } => {
                    self.vblank_values([condition]);
                    self.vblank_block(then, callees);
                    self.vblank_block(otherwise, callees);
                }
                StatementKind::Case { selector, arms, otherwise } => {
                    self.vblank_values([selector]);
                    for body in arms.iter().map(|arm| &arm.body).chain([otherwise]) {
                        self.vblank_block(body, callees);
                    }
                }
                StatementKind::While { .. }
                | StatementKind::Repeat { .. }
                | StatementKind::For { .. } => {
                    self.forbid(*span, "a loop");
                }
                // Outside a loop these have been reported already.
                StatementKind::Break | StatementKind::Continue => {}
            }
        }
    }

    fn vblank_call(&mut self, name: Name<'a>) -> Option<RoutineId> {
        let Symbol::Routine(routine) = self.global(name)? else { return None };
        let signature = &self.signatures[routine.0];
        let problem = match signature.parameters[..] {
            _ if signature.result.is_some() => return None,
            _ if self.program.on_update == Some(routine) => "is the update callback",
            [] => return Some(routine),
            _ => "has parameters",
        };
        let message = format!("VBlank code cannot call `{}`, which {problem}", name.text);
        let fix = "call another procedure, without parameters";
        self.errors.report(Code::VblankCall, name.span, message, fix)
    }

    fn vblank_values(&mut self, values: impl IntoIterator<Item = &'a Expr<'a>>) {
        for value in values {
            if let Some((span, builtin)) = find(value, &forbidden_query) {
                self.forbid_builtin(span, builtin);
            } else if let Some((_, what)) = find(value, &|kind| self.forbidden_operation(kind)) {
                self.forbid(value.span, what);
            }
        }
    }

    fn forbidden_operation(&self, kind: &ExprKind<'a>) -> Option<&'static str> {
        use Operator::{And, Or, ShiftLeft, ShiftRight, Xor};
        match kind {
            ExprKind::Call { name, .. }
                if self.standard_function(*name) == Some(Standard::Random) =>
            {
                Some("`Random`")
            }
            ExprKind::Place(place) if self.bare_calls.contains(&place.name.span) => {
                Some("a function")
            }
            ExprKind::Call { name, .. } => {
                matches!(self.global(*name), Some(Symbol::Routine(_))).then_some("a function")
            }
            ExprKind::Binary(BinaryOp::Arithmetic(And | Or | Xor | ShiftLeft | ShiftRight), ..) => {
                None
            }
            ExprKind::Binary(operator, ..) if operator.is_comparison() => Some("a comparison"),
            ExprKind::Binary(_, _, right) if self.is_string(right) => None,
            ExprKind::Binary(..) => Some("arithmetic"),
            _ => None,
        }
    }

    fn forbid_builtin(&mut self, span: Span, builtin: BuiltinId) {
        self.forbid(span, &format!("`nes.{}`", builtin.entry().name));
    }

    fn forbid(&mut self, span: Span, what: &str) {
        let message = format!("the VBlank callback, and what it calls, cannot use {what}");
        let fix = "do this in the update callback, and leave the outcome in a variable";
        if !self.errors.has_one_at(span) {
            self.errors.add(Code::VblankSubset, span, message, fix);
        }
    }
}

fn forbidden_query(kind: &ExprKind) -> Option<BuiltinId> {
    let ExprKind::Builtin { name, .. } = kind else { return None };
    BuiltinId::named(name.key).filter(|builtin| !builtin.has(Rule::VblankSafe))
}

/// The first node, outermost then leftmost, of which `test` has something to say.
fn find<'a, T>(value: &Expr<'a>, test: &impl Fn(&ExprKind<'a>) -> Option<T>) -> Option<(Span, T)> {
    let here = test(&value.kind).map(|found| (value.span, found));
    here.or_else(|| value.kind.children().find_map(|child| find(child, test)))
}

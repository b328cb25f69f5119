//! Calls of routines.

use super::Checker;
use super::expressions::stand_in;
use super::names::Symbol;
use crate::Code;
use crate::diagnostic::count;
use crate::hir::{Argument, Call, Expr, ExprKind, Place, RoutineId, Type};
use crate::syntax::ast::{self, Name, Passing};

impl<'a> Checker<'a> {
    pub(super) fn function_call(
        &mut self,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
    ) -> Option<Expr> {
        if let Some(function) = self.standard_function(name) {
            return self.standard_call(function, name, arguments);
        }
        let routine = self.callee(name, arguments, Code::UnknownFunction, "function")?;
        let Some(result) = self.signatures[routine.0].result else {
            self.assignments_known = false;
            let message = format!("`{}` is a procedure, so it has no value", name.text);
            let fix = "call it as a statement";
            return self.errors.report(Code::ProcedureValue, name.span, message, fix);
        };
        let call = self.call(routine, name, arguments, Code::FunctionArity);
        Some(Expr { kind: ExprKind::Call(call), ty: result?.scalar()?, span: name.span })
    }

    pub(super) fn is_function(&self, name: Name<'a>) -> bool {
        matches!(self.lookup(name), Some(Symbol::Routine(id)) if self.tree.routines[id.0].result.is_some())
    }

    pub(super) fn procedure_call(
        &mut self,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
    ) -> Option<Call> {
        let Some(routine) = self.callee(name, arguments, Code::UnknownProcedure, "procedure")
        else {
            self.assignments_known &= name.key != "return";
            return match self.intended(name)? {
                Symbol::Routine(routine) => Some(Call { routine, arguments: Vec::new() }),
                _ => None,
            };
        };
        if self.signatures[routine.0].result.is_some() {
            let message = format!("`{}` is a function, and its result is not used", name.text);
            let fix = "assign the result, or make it a procedure";
            self.errors.add(Code::UnusedResult, name.span, message, fix);
            return Some(Call { routine, arguments: Vec::new() });
        }
        Some(self.call(routine, name, arguments, Code::ProcedureArity))
    }

    /// Routines are all global, so a call sees past a local of the same name.
    fn callee(
        &mut self,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
        unknown: Code,
        what: &str,
    ) -> Option<RoutineId> {
        let symbol = self.global(name);
        if let Some(Symbol::Routine(routine)) = symbol {
            return Some(routine);
        }
        for argument in arguments {
            self.glance_at(argument);
        }
        match symbol.or(self.lookup(name)) {
            None => self.undeclared(unknown, name, what, |each| matches!(each, Symbol::Routine(_))),
            Some(Symbol::Pending) => self.not_yet_constant(name),
            Some(Symbol::Invalid) => {
                self.assignments_known = false;
                None
            }
            Some(other) => {
                let message = format!("`{}` is {}, not a {what}", name.text, other.describe());
                let fix = "only routines are called; an element is written `A[I]`";
                self.errors.report(unknown, name.span, message, fix)
            }
        }
    }

    fn call(
        &mut self,
        routine: RoutineId,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
        arity_error: Code,
    ) -> Call {
        if let Some(caller) = self.context.routine {
            self.calls[caller.0].push((name.span, routine));
        }
        let wanted = self.signatures[routine.0].parameters.len();
        if wanted != arguments.len() {
            let declared =
                self.source.whereabouts(self.tree.routines[routine.0].keyword, name.span);
            let message = format!(
                "`{}` takes {}, not {}",
                name.text,
                count(wanted, "argument"),
                arguments.len()
            );
            self.errors.add(
                arity_error,
                name.span,
                message,
                format!("match its heading, on {declared}"),
            );
            let parameters = &self.signatures[routine.0].parameters;
            self.assignments_known &=
                parameters.iter().all(|(passing, _)| *passing != Passing::Var);
            return Call { routine, arguments: Vec::new() };
        }
        let arguments = arguments.iter().enumerate().map(|(index, syntax)| {
            let place = match self.signatures[routine.0].parameters[index] {
                (Passing::Var, Some(ty)) => self.var_argument(syntax, ty),
                (_, Some(ty)) if ty.scalar().is_none() => self.aggregate(syntax, ty),
                (passing, ty) => {
                    self.assignments_known &= passing != Passing::Var;
                    return Argument::Value(self.value_or_stand_in(syntax, ty));
                }
            };
            self.assignments_known &= place.is_some();
            place.map_or(Argument::Value(stand_in(syntax.span)), Argument::Place)
        });
        Call { routine, arguments: arguments.collect() }
    }

    /// A place of exactly the type `ty`, which the callee may change.
    pub(super) fn var_argument(&mut self, syntax: &'a ast::Expr<'a>, ty: Type) -> Option<Place> {
        let Some(place) = syntax.as_place() else {
            self.glance_at(syntax);
            let fix = "give a variable, an element or a field";
            let message = "this argument may be changed by the call, so it cannot be a value";
            return self.errors.report(Code::NotAVariable, syntax.span, message, fix);
        };
        let place = self.target(place)?;
        if place.ty == ty || ty.scalar().is_some() && place.ty.scalar() == ty.scalar() {
            return Some(place);
        }
        let message =
            format!("expected {}, found {}", self.type_name(ty), self.type_name(place.ty));
        let fix = "a `var` argument has exactly its parameter's type";
        self.errors.report(Code::Mismatch, syntax.span, message, fix)
    }
}

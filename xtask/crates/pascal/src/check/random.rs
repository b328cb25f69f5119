//! `Random`, `Randomize` and `RandSeed`. A program's own names come before these.

use super::Checker;
use super::names::Symbol;
use super::operators::{fold, own_type, with_number};
use super::standard::convert;
use crate::builtins::BuiltinId;
use crate::hir::*;
use crate::syntax::ast::{self, Name};
use crate::{Code, Span};

const SEED: &str = "randseed";

impl<'a> Checker<'a> {
    /// Declares `RandSeed`, unless the program has no use for it.
    pub(super) fn declare_seed(&mut self) {
        let uses = self.tree.random_names.values().copied().filter(|&name| self.is_free(name));
        let Some(first) = uses.min_by_key(|name| name.span) else { return };
        let text = if self.globals.contains_key(SEED) { "_RandSeed" } else { "RandSeed" };
        let name = Name { text, key: SEED, ..first };
        let seed = self.new_variable(name, VariableKind::Global, Scalar::Word.into());
        self.program.variables[seed.0].initial = Some(vec![0, 0]);
        self.globals.entry(SEED).or_insert((name, Symbol::Variable(seed)));
        self.seed = Some(seed);
    }

    /// A call of `Random` sees past anything but a routine.
    fn is_free(&self, name: Name<'a>) -> bool {
        match name.key {
            "random" => !self.tree.routines.iter().any(|routine| routine.name.key == name.key),
            _ => !self.globals.contains_key(name.key),
        }
    }

    /// A number below a byte, or below a constant of up to 256, is itself a byte.
    pub(super) fn random(&mut self, syntax: &'a ast::Expr<'a>, span: Span) -> Option<Expr> {
        let mut choices = self.integer(syntax, Code::Mismatch)?;
        if choices.constant().is_some() {
            choices = self.exactly(|checker| checker.integer(syntax, Code::Mismatch))?;
        }
        match choices.constant() {
            Some(count) if u16::try_from(count).is_err() => {
                let message = "`Random` takes a number of choices from 0 to 65535";
                let fix = "for -2 to 2, write `Random(5) - 2`";
                self.errors.report(Code::ByteRange, syntax.span, message, fix)
            }
            Some(count @ 1..=256) if count.count_ones() == 1 => {
                let bits = self.draw(BuiltinId::RandomBits, None, span);
                with_number(bits, Operator::And, count - 1, Scalar::Byte)
            }
            count if own_type(&choices) == Scalar::Byte || count.is_some_and(|it| it < 256) => {
                Some(self.draw(BuiltinId::RandomByte, Some(convert(choices, Scalar::Byte)), span))
            }
            _ => {
                let low = self.draw(BuiltinId::RandomWord, Some(choices), span);
                let high = self.draw(BuiltinId::RandomHigh, None, span);
                let high = with_number(high, Operator::ShiftLeft, 8, Scalar::Exact)?;
                // The right operand goes first.
                let both = fold(BinaryOp::Arithmetic(Operator::Or), high, low, Scalar::Exact, span);
                Some(convert(both?, Scalar::Word))
            }
        }
    }

    pub(super) fn is_randomize(&self, name: Name<'a>) -> bool {
        name.key == "randomize" && self.global(name).is_none()
    }

    pub(super) fn randomize(&mut self, arguments: &[ast::Expr], span: Span) -> Option<BuiltinCall> {
        if !arguments.is_empty() {
            let (message, fix) =
                ("`Randomize` takes no arguments", "set a seed with `RandSeed := N`");
            return self.errors.report(Code::ProcedureArity, span, message, fix);
        }
        let call = self.with_seed(BuiltinId::Randomize, None, span);
        if call.before_run {
            let message = "no time has passed yet, so this gives the same numbers at every start";
            let fix = "call it when the player first presses a button";
            self.warnings.add(Code::EarlyRandomize, span, message, fix);
        }
        Some(call)
    }

    fn draw(&mut self, builtin: BuiltinId, choices: Option<Expr>, span: Span) -> Expr {
        let kind = ExprKind::Builtin(self.with_seed(builtin, choices, span));
        Expr { kind, ty: Scalar::Byte, span }
    }

    fn with_seed(&mut self, builtin: BuiltinId, value: Option<Expr>, span: Span) -> BuiltinCall {
        let seed = self.seed.expect("the text names `Random` or `Randomize`");
        let mut arguments = vec![Argument::Place(self.whole(seed, span))];
        arguments.extend(value.map(Argument::Value));
        self.program.builtins.insert(builtin);
        BuiltinCall { builtin, arguments, before_run: self.is_before_run() }
    }
}

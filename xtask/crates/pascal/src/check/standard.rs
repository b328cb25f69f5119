//! Casts, and Pascal's standard functions. No name here is reserved: a routine takes it over.

use std::str::FromStr;

use strum::EnumString;

use super::Checker;
use super::constants::LAST_OF_64;
use super::names::Symbol;
use super::operators::{fold, own_type, with_number};
use super::width::constant;
use crate::hir::{BinaryOp, Expr, ExprKind, Operator, Place, Scalar, Type};
use crate::syntax::ast::{self, Name};
use crate::{Code, Span};

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Standard {
    Abs,
    Chr,
    Hi,
    High,
    Length,
    Lo,
    Low,
    Odd,
    Ord,
    Pred,
    Random,
    SizeOf,
    Succ,
    #[strum(disabled)]
    Cast(Type),
}

impl<'a> Checker<'a> {
    /// What `name(...)` means, if it calls no routine.
    pub(super) fn standard_function(&self, name: Name<'a>) -> Option<Standard> {
        if matches!(self.global(name), Some(Symbol::Routine(_) | Symbol::Invalid)) {
            return None;
        }
        self.find_type(name).map(Standard::Cast).or_else(|| Standard::from_str(name.key).ok())
    }

    pub(super) fn standard_call(
        &mut self,
        function: Standard,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
    ) -> Option<Expr> {
        let span = name.span;
        let [argument] = arguments else {
            let message = format!("`{}` takes 1 argument, not {}", name.text, arguments.len());
            let fix = format!("write `{}(X)`", name.text);
            return self.errors.report(Code::FunctionArity, span, message, fix);
        };
        match function {
            Standard::Cast(ty) => self.cast(argument, ty, span),
            Standard::Chr => Some(convert(self.integer(argument, Code::Mismatch)?, Scalar::Char)),
            Standard::Ord => {
                let value = self.infer(argument)?;
                Some(if value.ty.is_integer() { value } else { convert(value, Scalar::Byte) })
            }
            Standard::Abs => self.abs(argument, span),
            Standard::Odd => {
                let value = self.integer(argument, Code::Mismatch)?;
                is_nonzero(with_number(value, Operator::And, 1, self.arithmetic_type())?)
            }
            Standard::Lo | Standard::Hi => self.half(argument, function == Standard::Hi),
            Standard::Succ => self.neighbour(argument, Operator::Add, span),
            Standard::Pred => self.neighbour(argument, Operator::Subtract, span),
            Standard::Low | Standard::High => self.limit(argument, function == Standard::High),
            Standard::Random => self.random(argument, span),
            Standard::Length => self.length(argument, span),
            Standard::SizeOf => {
                let ty = self.type_of(argument)?;
                Some(self.untyped(self.program.size_of(ty) as i32, span))
            }
        }
    }

    fn cast(&mut self, syntax: &'a ast::Expr<'a>, ty: Type, span: Span) -> Option<Expr> {
        let value = self.infer(syntax)?;
        match ty.scalar() {
            Some(ty) if ty == value.ty => Some(value),
            Some(Scalar::Boolean) => is_nonzero(convert(value, Scalar::Byte)),
            Some(Scalar::Color) => {
                let value = convert(value, Scalar::Byte);
                Some(convert(
                    with_number(value, Operator::And, LAST_OF_64, Scalar::Byte)?,
                    Scalar::Color,
                ))
            }
            Some(ty) if ty.is_countable() => Some(convert(value, ty)),
            _ => {
                let message = format!("nothing can be cast to {}", self.type_name(ty));
                let fix = "cast to a type of numbers, characters, members or colours";
                self.errors.report(Code::Mismatch, span, message, fix)
            }
        }
    }

    /// A byte has no sign to lose, so `abs(A - B)` has to be exact.
    fn abs(&mut self, syntax: &'a ast::Expr<'a>, span: Span) -> Option<Expr> {
        self.widen();
        let value = self.integer(syntax, Code::Mismatch)?;
        Some(match value.constant() {
            Some(number) => constant(number.saturating_abs(), Scalar::Exact, span),
            None => Expr { kind: ExprKind::Abs(Box::new(value)), ty: Scalar::Exact, span },
        })
    }

    /// The halves of a `byte` have four bits each. Those of any other number are bytes.
    fn half(&mut self, syntax: &'a ast::Expr<'a>, is_high: bool) -> Option<Expr> {
        let value = self.integer(syntax, Code::Mismatch)?;
        if matches!(value.kind, ExprKind::Constant(_) | ExprKind::Binary(..)) {
            self.widen();
        }
        if own_type(&value) != Scalar::Byte {
            let value = if is_high {
                with_number(value, Operator::ShiftRight, 8, Scalar::Exact)?
            } else {
                value
            };
            return Some(convert(value, Scalar::Byte));
        }
        if value.ty == Scalar::Exact && value.constant().is_some() {
            let message = "this number counts as a `byte`, whose halves have four bits each";
            let fix =
                "cast it with `word(...)` for its bytes, or with `byte(...)` for these halves";
            self.warnings.add(Code::SurprisingConstant, syntax.span, message, fix);
        }
        let (operator, number) =
            if is_high { (Operator::ShiftRight, 4) } else { (Operator::And, 15) };
        with_number(convert(value, Scalar::Byte), operator, number, Scalar::Byte)
    }

    /// `succ` and `pred`, which keep their argument's type.
    fn neighbour(&mut self, syntax: &'a ast::Expr<'a>, step: Operator, span: Span) -> Option<Expr> {
        let value = self.infer(syntax)?;
        let ty = self.require_steps(value.ty, syntax.span)?;
        let arithmetic = if ty.is_wide() { Scalar::Exact } else { Scalar::Byte };
        let stepped =
            convert(with_number(value, step, 1, arithmetic).or_else(|| self.too_large(span))?, ty);
        if stepped.constant().is_some_and(|it| {
            ty != Scalar::Exact && !self.values_of(ty.into()).is_some_and(|all| all.contains(&it))
        }) {
            let message = format!("{} has no such member", self.type_name(ty));
            return self.errors.report(
                Code::UnknownMember,
                span,
                message,
                "name the member that you mean",
            );
        }
        Some(stepped)
    }

    /// Gives `ty`, if one of its values leads to the next.
    pub(super) fn require_steps(&mut self, ty: Scalar, span: Span) -> Option<Scalar> {
        if ty.is_countable() && ty != Scalar::Boolean {
            return Some(ty);
        }
        let message = format!("a {} cannot be counted in or put in order", self.type_name(ty));
        self.errors.report(Code::Mismatch, span, message, "use a number, a character or a member")
    }

    /// `low` and `high`: the ends of an array's index, or of a scalar type.
    fn limit(&mut self, syntax: &'a ast::Expr<'a>, is_high: bool) -> Option<Expr> {
        let (ty, values) = match self.type_of(syntax)? {
            Type::Array(array) => (self.program[array].index, self.program[array].bounds.clone()),
            ty => match ty.scalar().filter(|ty| ty.is_countable()).zip(self.values_of(ty)) {
                Some(found) => found,
                None => {
                    return self.unmeasurable(ty, syntax.span, "an array, or a type that counts");
                }
            },
        };
        let value = if is_high { *values.end() } else { *values.start() };
        Some(match ty {
            Scalar::Exact if value >= 0 => self.untyped(value, syntax.span),
            _ => constant(value, ty, syntax.span),
        })
    }

    fn length(&mut self, syntax: &'a ast::Expr<'a>, span: Span) -> Option<Expr> {
        let length = match syntax.as_place() {
            Some(place) if self.is_string(syntax) => {
                let place = Place { ty: Scalar::Byte.into(), ..self.place(place)? };
                return self.fetch(place, span);
            }
            _ if self.is_text(syntax) => self.text(syntax)?.len(),
            _ => match self.type_of(syntax)? {
                Type::Array(array) => self.program[array].length(),
                ty => return self.unmeasurable(ty, syntax.span, "an array or a string"),
            },
        };
        Some(self.untyped(length as i32, span))
    }

    /// The type that is named, or the type of a value, which is not evaluated.
    fn type_of(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Type> {
        let place = syntax.as_place().filter(|place| self.type_at(place).is_some());
        let name =
            syntax.as_name().filter(|&name| !self.lookup(name).is_some_and(Symbol::is_value));
        self.exactly(|checker| match (place, name.and_then(|name| checker.find_type(name))) {
            (_, Some(ty)) => Some(ty),
            (Some(place), _) => Some(checker.place(place)?.ty),
            _ => Some(own_type(&checker.infer(syntax)?).into()),
        })
    }

    fn unmeasurable<T>(&mut self, ty: Type, span: Span, wanted: &str) -> Option<T> {
        let message = format!("this does not work on {}", self.type_name(ty));
        self.errors.report(Code::Mismatch, span, message, format!("give {wanted}"))
    }
}

pub fn convert(value: Expr, ty: Scalar) -> Expr {
    let span = value.span;
    match value.constant() {
        _ if value.ty == ty => value,
        Some(number) => constant(number, ty, span),
        None => Expr { kind: ExprKind::Convert(Box::new(value)), ty, span },
    }
}

fn is_nonzero(value: Expr) -> Option<Expr> {
    let (zero, span) = (constant(0, value.ty, value.span), value.span);
    fold(BinaryOp::NotEqual, value, zero, Scalar::Boolean, span)
}

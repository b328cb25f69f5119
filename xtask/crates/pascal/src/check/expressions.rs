//! The types of expressions.

use super::Checker;
use super::names::Symbol;
use super::width::constant;
use crate::hir::{Expr, Scalar, Type};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::{Code, Span};

impl<'a> Checker<'a> {
    /// An expression that is to be stored as the scalar type `ty`. A number used as a `sprite`
    /// claims that slot.
    pub(super) fn value(&mut self, syntax: &'a ast::Expr<'a>, ty: impl Into<Type>) -> Option<Expr> {
        let ty = ty.into();
        let value = self.typed(syntax, ty.scalar()?, Code::Mismatch)?;
        match (ty, value.constant()) {
            (Type::Scalar(Scalar::Sprite), Some(slot)) => {
                _ = self.program.sprite_slots.insert(slot as u8)
            }
            (Type::Subrange { low, high, .. }, Some(number)) if number < low || number > high => {
                let message = format!("this value is outside {}", self.type_name(ty));
                let fix = "use a value in the range, or widen the range";
                return self.errors.report(Code::ByteRange, syntax.span, message, fix);
            }
            _ => {}
        }
        Some(value)
    }

    /// Like `value`, for a statement that is kept even if the expression has an error, or if the
    /// type that it should have is unknown.
    pub(super) fn value_or_stand_in(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        ty: Option<Type>,
    ) -> Expr {
        let value = match ty {
            Some(ty) => self.value(syntax, ty),
            None => self.glance_at(syntax),
        };
        value.unwrap_or(stand_in(syntax.span))
    }

    /// Looks for errors inside an expression whose purpose an earlier error has hidden.
    pub(super) fn glance_at(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Expr> {
        if syntax.as_place().is_some() || self.is_string(syntax) {
            None
        } else {
            self.infer(syntax)
        }
    }

    /// An expression that converts to `ty` without a cast; any other is the error `mismatch`.
    pub(super) fn typed(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        ty: Scalar,
        mismatch: Code,
    ) -> Option<Expr> {
        self.involve(ty);
        if let Some(number) = self.number(syntax).filter(|_| !ty.is_countable()) {
            return self.number_as(number, ty, syntax.span);
        }
        if let (Scalar::Enum(id), Some(name)) = (ty, self.unknown_name(syntax)) {
            let what = format!("`{}` called", self.program[id].name);
            return self.undeclared(Code::UnknownMember, name, &what, Symbol::is_value);
        }
        match self.infer(syntax)? {
            value if value.ty.is_integer() && ty.is_integer() => self.fit(value, ty, syntax),
            value if value.ty == ty => Some(value),
            value => self.mismatch(mismatch, ty, &value),
        }
    }

    /// An expression of any integer type; any other is the error `mismatch`.
    pub(super) fn integer(&mut self, syntax: &'a ast::Expr<'a>, mismatch: Code) -> Option<Expr> {
        let value = self.infer(syntax)?;
        if value.ty.is_integer() {
            Some(value)
        } else {
            self.mismatch(mismatch, Scalar::Exact, &value)
        }
    }

    /// An expression that can be compared with a value of type `ty`.
    pub(super) fn operand_like(&mut self, syntax: &'a ast::Expr<'a>, ty: Scalar) -> Option<Expr> {
        match ty.is_integer() {
            true => self.integer(syntax, Code::Mismatch),
            false => self.typed(syntax, ty, Code::Mismatch),
        }
    }

    fn mismatch<T>(&mut self, code: Code, ty: Scalar, found: &Expr) -> Option<T> {
        let fix = match (ty, found.ty.is_integer()) {
            (Scalar::Boolean, true) => {
                "use `true` or `false`, or compare, as in `(Flags and 1) <> 0`".to_owned()
            }
            (Scalar::Enum(id), _) => {
                let (name, first) = (&self.program[id].name, &self.program[id].members[0]);
                format!("use a member, such as `{first}`, or cast with `{name}(...)`")
            }
            (Scalar::Color, true) => "cast a computed colour with `nes_color(...)`".to_owned(),
            (Scalar::Sprite, true) => "keep sprites in an `array of sprite`".to_owned(),
            (Scalar::Char, true) => "write `chr(...)` for the character with this code".to_owned(),
            _ if ty.is_integer() => "write `ord(...)` for its number".to_owned(),
            _ => format!("give a {}", self.type_name(ty)),
        };
        let name =
            |ty| if ty == Scalar::Exact { "a number".to_owned() } else { self.type_name(ty) };
        let message = format!("expected {}, found {}", name(ty), name(found.ty));
        self.errors.report(code, found.span, message, fix)
    }

    pub(super) fn unknown_name(&self, syntax: &ast::Expr<'a>) -> Option<Name<'a>> {
        syntax.as_name().filter(|&name| self.lookup(name).is_none())
    }

    /// An expression of whatever type it has.
    pub(super) fn infer(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Expr> {
        let span = syntax.span;
        let value = match &syntax.kind {
            ExprKind::Number(number) => match (*number).try_into() {
                Ok(number) => self.untyped(number, span),
                Err(_) => return self.too_large(span),
            },
            ExprKind::Boolean(truth) => constant((*truth).into(), Scalar::Boolean, span),
            ExprKind::Text(text) => match text[..] {
                [character] => constant(character.into(), Scalar::Char, span),
                _ => {
                    let fix = "name it as a constant, and index that for one character";
                    return self.errors.report(
                        Code::BadString,
                        span,
                        "a string is not a value",
                        fix,
                    );
                }
            },
            ExprKind::Place(place) => self.read(place, span)?,
            ExprKind::Unary(prefix, operand) => self.unary(*prefix, operand, span)?,
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, span)?,
            ExprKind::Call { name, arguments } => self.function_call(*name, arguments)?,
            ExprKind::Builtin { name, arguments } => {
                let (kind, ty) = self.builtin_value(*name, arguments, span)?;
                Expr { kind, ty, span }
            }
            ExprKind::Invalid => return None,
        };
        self.involve(value.ty);
        Some(Expr { span, ..value })
    }

    pub(super) fn too_large<T>(&mut self, span: Span) -> Option<T> {
        let fix = "a variable holds at most 65535, and a constant at most 2147483647";
        self.errors.report(Code::ByteRange, span, "this number is too large", fix)
    }

    pub(super) fn not_yet_constant<T>(&mut self, name: Name<'a>) -> Option<T> {
        let message = format!("`{}` is not a constant declared above", name.text);
        let fix = "use only the constants that come before it";
        self.errors.report(Code::NotConstant, name.span, message, fix)
    }
}

/// Takes the place of an expression with an error in it.
pub fn stand_in(span: Span) -> Expr {
    constant(0, Scalar::Byte, span)
}

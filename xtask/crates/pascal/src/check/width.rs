//! Whether a statement's arithmetic wraps as bytes do, or is exact.
//!
//! One wide or signed value anywhere in a statement makes all of it exact. So a statement is first
//! checked as bytes, and is checked again if such a value turned up.

use super::Checker;
use crate::Span;
use crate::hir::{Expr, ExprKind, Scalar};

/// The numbers that a statement on bytes takes as bytes. `not $FF` is the lowest.
const BYTE_LIKE: std::ops::RangeInclusive<i32> = -256..=255;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Width {
    #[default]
    BetweenStatements,
    Bytes,
    Exact,
    /// In a declaration, which is exact too.
    Constant,
}

impl Checker<'_> {
    /// Checks the values of one statement. Those in its body belong to other statements.
    pub(super) fn as_one_statement<T>(&mut self, check: impl Fn(&mut Self) -> T) -> T {
        if self.width != Width::BetweenStatements {
            return check(self);
        }
        let before = self.findings();
        self.width = Width::Bytes;
        let mut checked = check(self);
        if self.width == Width::Exact {
            self.take_back(before);
            checked = check(self);
        }
        self.width = Width::BetweenStatements;
        checked
    }

    /// Checks what is worked out when compiling, which never wraps.
    pub(super) fn exactly<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.width, Width::Constant);
        let checked = check(self);
        self.width = outer;
        checked
    }

    /// Notes that the statement involves a wide or signed value.
    pub(super) fn widen(&mut self) {
        if self.width == Width::Bytes {
            self.width = Width::Exact;
        }
    }

    pub(super) fn involve(&mut self, ty: Scalar) {
        if ty.is_wide() {
            self.widen();
        }
    }

    /// The type of the statement's arithmetic.
    pub(super) fn arithmetic_type(&self) -> Scalar {
        if matches!(self.width, Width::Exact | Width::Constant) {
            Scalar::Exact
        } else {
            Scalar::Byte
        }
    }

    /// A number that has no type of its own.
    pub(super) fn untyped(&mut self, number: i32, span: Span) -> Expr {
        if !BYTE_LIKE.contains(&number) {
            self.widen();
        }
        constant(number, self.arithmetic_type(), span)
    }

    /// How many errors and warnings there are.
    pub(super) fn findings(&self) -> (usize, usize) {
        (self.errors.count(), self.warnings.count())
    }

    /// Forgets what was found since, so that checking the same text finds it afresh.
    pub(super) fn take_back(&mut self, (errors, warnings): (usize, usize)) {
        self.errors.truncate(errors);
        self.warnings.truncate(warnings);
        self.unknown.retain(|_, unknown| unknown.error < errors);
    }
}

/// `number`, converted to `ty`.
pub fn constant(number: i32, ty: Scalar, span: Span) -> Expr {
    Expr { kind: ExprKind::Constant(ty.wrap(number)), ty, span }
}

//! The operators' types, and folding them over constants.

use super::Checker;
use super::width::{Width, constant};
use crate::hir::BinaryOp::{self, Arithmetic};
use crate::hir::Operator::{
    Add, And, Divide, Multiply, Or, Remainder, ShiftLeft, ShiftRight, Subtract, Xor,
};
use crate::hir::{Expr, ExprKind, Operator, Scalar, Type};
use crate::syntax::ast::{self, Prefix};
use crate::{Code, Span};

type Operand<'a> = &'a ast::Expr<'a>;

impl<'a> Checker<'a> {
    pub(super) fn unary(
        &mut self,
        prefix: Prefix,
        syntax: Operand<'a>,
        span: Span,
    ) -> Option<Expr> {
        let operand = match prefix {
            Prefix::Not => self.logical_operand(syntax)?,
            Prefix::Plus | Prefix::Minus => self.integer(syntax, Code::Mismatch)?,
        };
        let ty = self.arithmetic_type();
        match (prefix, operand.ty, operand.constant()) {
            (Prefix::Plus, ..) => Some(operand),
            (Prefix::Minus, ..) => {
                fold(Arithmetic(Subtract), constant(0, ty, span), operand, ty, span)
                    .or_else(|| self.too_large(span))
            }
            (Prefix::Not, Scalar::Boolean, Some(truth)) => {
                Some(constant(truth ^ 1, Scalar::Boolean, span))
            }
            (Prefix::Not, Scalar::Boolean, None) => {
                Some(Expr { kind: ExprKind::Not(Box::new(operand)), ty: Scalar::Boolean, span })
            }
            (Prefix::Not, own, Some(number)) => Some(constant(!number, own, span)),
            (Prefix::Not, ..) => {
                let all_bits = own_type(&operand).wrap(-1);
                with_number(operand, Xor, all_bits, ty)
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOp,
        first: Operand<'a>,
        second: Operand<'a>,
        span: Span,
    ) -> Option<Expr> {
        let (mut left, mut right) = match operator {
            Arithmetic(And | Or | Xor) => self.logical_operands(first, second)?,
            Arithmetic(_) => {
                self.integer(first, Code::Mismatch).zip(self.integer(second, Code::Mismatch))?
            }
            _ => self.compared_operands(operator, first, second, span)?,
        };
        match (operator, left.constant(), right.constant()) {
            (Arithmetic(Divide | Remainder), _, Some(0)) => {
                let fix = "divide by another number";
                return self.errors.report(Code::ZeroDivisor, right.span, "this divisor is 0", fix);
            }
            (Arithmetic(ShiftLeft | ShiftRight), _, Some(..0)) => {
                let fix = "shift the other way";
                return self.errors.report(
                    Code::ByteRange,
                    right.span,
                    "this count is negative",
                    fix,
                );
            }
            (Arithmetic(Multiply), Some(left), Some(right)) => {
                self.point_out_wrapping(left, right, span)
            }
            (_, Some(_), Some(_)) => {}
            _ => {
                left = self.run_time_operand(operator, left, first)?;
                right = self.run_time_operand(operator, right, second)?;
                self.point_out_fixed_comparison(operator, [(&left, first), (&right, second)], span);
            }
        }
        if left.ty.is_integer() {
            self.point_out_grouping(operator, first, second, span);
        }
        let gives_boolean = operator.is_comparison() || left.ty == Scalar::Boolean;
        let ty = if gives_boolean { Scalar::Boolean } else { self.arithmetic_type() };
        fold(operator, left, right, ty, span).or_else(|| self.too_large(span))
    }

    /// In Free Pascal, `and` binds like `*`, and `or` and `xor` like `+`. Here they are looser, so
    /// a statement that is promised Free Pascal's result has to say what it means.
    fn point_out_grouping(
        &mut self,
        operator: BinaryOp,
        left: Operand,
        right: Operand,
        span: Span,
    ) {
        let bare = |operand: Operand| match operand.kind {
            ast::ExprKind::Binary(Arithmetic(inner), ..) if !operand.is_bracketed => Some(inner),
            _ => None,
        };
        let is_sum = |operand| matches!(bare(operand), Some(Add | Subtract));
        let differs = match operator {
            Arithmetic(And) => is_sum(left) || bare(right).is_some(),
            Arithmetic(Or | Xor) => is_sum(right),
            _ => false,
        };
        if differs {
            let message = "Free Pascal groups the operators round this one differently";
            let fix = "add parentheses; here, arithmetic binds tighter than `and`, `or` and `xor`";
            match self.width {
                Width::Exact => self.errors.add(Code::NeedsBrackets, span, message, fix),
                _ => self.warnings.add(Code::DoubtfulGrouping, span, message, fix),
            }
        }
    }

    /// A product of two small numbers is unlikely to be meant to wrap.
    fn point_out_wrapping(&mut self, left: i32, right: i32, span: Span) {
        if self.arithmetic_type() == Scalar::Byte && left.max(right) < 0xC0 && left * right > 0xFF {
            let product = left * right;
            let message = format!(
                "this is {product}, which wraps to {} in a statement on bytes",
                product as u8
            );
            let fix = "use a `word`, or write the number that you mean";
            self.warnings.add(Code::SurprisingConstant, span, message, fix);
        }
    }

    /// Arithmetic at run time has 16 bits, which is enough for a mask such as `not $8000`.
    fn run_time_operand(
        &mut self,
        operator: BinaryOp,
        value: Expr,
        syntax: Operand<'a>,
    ) -> Option<Expr> {
        match (operator, value.constant()) {
            (Arithmetic(And | Or | Xor), Some(mask @ -0x1_0000..-0x8000)) => {
                Some(constant(mask & 0xFFFF, Scalar::Exact, value.span))
            }
            _ if value.ty == Scalar::Exact => self.fit(value, Scalar::Exact, syntax),
            _ => Some(value),
        }
    }

    fn logical_operand(&mut self, syntax: Operand<'a>) -> Option<Expr> {
        let value = self.infer(syntax)?;
        if value.ty == Scalar::Boolean || value.ty.is_integer() {
            return Some(value);
        }
        let message = format!("expected `boolean` or a number, found {}", self.type_name(value.ty));
        self.errors.report(Code::Mismatch, syntax.span, message, "compare it with `=` or `<>`")
    }

    fn logical_operands(&mut self, left: Operand<'a>, right: Operand<'a>) -> Option<(Expr, Expr)> {
        self.context.conjunctions += 1;
        let operands = self.logical_operand(left).zip(self.logical_operand(right));
        self.context.conjunctions -= 1;
        let (left, right) = operands?;
        if left.ty.is_integer() == right.ty.is_integer() {
            return Some((left, right));
        }
        let number = if left.ty.is_integer() { left } else { right };
        let message = "this is a number, but the other operand is a `boolean`";
        let fix = "comparisons bind tighter than `and`, `or` and `xor`: write `(A and B) <> 0`";
        self.errors.report(Code::Mismatch, number.span, message, fix)
    }

    /// A number, or a name that might be a misspelt member, goes by the other side's type.
    fn compared_operands(
        &mut self,
        operator: BinaryOp,
        left: Operand<'a>,
        right: Operand<'a>,
        span: Span,
    ) -> Option<(Expr, Expr)> {
        let is_record = |syntax: Operand<'a>| {
            matches!(syntax.as_place().and_then(|place| self.type_at(place)), Some(Type::Record(_)))
        };
        if is_record(left) || is_record(right) {
            let message = "records cannot be compared";
            return self.errors.report(Code::WholeRecord, span, message, "compare their fields");
        }
        if self.is_string(left) || self.is_string(right) {
            let fix = "compare their `length` and their characters";
            return self.errors.report(Code::BadString, span, "strings cannot be compared", fix);
        }
        let follows = |syntax| self.number(syntax).is_some() || self.unknown_name(syntax).is_some();
        let is_reversed = follows(left) && !follows(right);
        let (leader, follower) = if is_reversed { (right, left) } else { (left, right) };
        let goes_by_leader = follows(follower);
        let leader = self.infer(leader).filter(|leader| {
            matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual)
                || self.require_steps(leader.ty, leader.span).is_some()
        });
        let follower = match goes_by_leader {
            true => self.operand_like(follower, leader.as_ref()?.ty),
            false => self.infer(follower),
        };
        let (left, right) = if is_reversed { follower.zip(leader) } else { leader.zip(follower) }?;
        if left.ty != right.ty && !(left.ty.is_integer() && right.ty.is_integer()) {
            let (left, right) = (self.type_name(left.ty), self.type_name(right.ty));
            let message = format!("a {left} cannot be compared with a {right}");
            let fix = "give both sides the same type";
            return self.errors.report(Code::Mismatch, span, message, fix);
        }
        Some((left, right))
    }
}

/// The node for `left operator right`. There is none for constants whose result is too large.
pub fn fold(operator: BinaryOp, left: Expr, right: Expr, ty: Scalar, span: Span) -> Option<Expr> {
    if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
        let value = match operator {
            Arithmetic(operator) if ty == Scalar::Exact => operator.exact(left, right)?,
            Arithmetic(operator) => operator.apply(left as u8, right as u8).into(),
            _ => operator.holds(left.cmp(&right)).into(),
        };
        return Some(constant(value, ty, span));
    }
    let (left, right) = (Box::new(left), Box::new(right));
    let kind = match (operator, ty) {
        (Arithmetic(And), Scalar::Boolean) => ExprKind::And(left, right),
        (Arithmetic(Or), Scalar::Boolean) => ExprKind::Or(left, right),
        _ => ExprKind::Binary(operator, left, right),
    };
    Some(Expr { kind, ty, span })
}

/// `value operator number`, in arithmetic of type `ty`.
pub fn with_number(value: Expr, operator: Operator, number: i32, ty: Scalar) -> Option<Expr> {
    let span = value.span;
    fold(Arithmetic(operator), value, constant(number, ty, span), ty, span)
}

/// The type that `not`, `lo` and `hi` go by. As in Free Pascal, a number has the first of
/// `shortint`, `byte`, `smallint` and `word` that holds it, and only bit operators keep a type.
pub fn own_type(value: &Expr) -> Scalar {
    match &value.kind {
        _ if value.ty != Scalar::Exact => value.ty,
        ExprKind::Constant(-128..=127) => Scalar::ShortInt,
        ExprKind::Constant(128..=255) => Scalar::Byte,
        ExprKind::Constant(0x8000..=0xFFFF) => Scalar::Word,
        ExprKind::Binary(Arithmetic(And | Or | Xor), left, right) => {
            match (own_type(left), own_type(right)) {
                (Scalar::Byte, Scalar::Byte) => Scalar::Byte,
                (Scalar::Byte | Scalar::Word, Scalar::Byte | Scalar::Word) => Scalar::Word,
                _ => Scalar::Exact,
            }
        }
        _ => Scalar::Exact,
    }
}

//! Points out a comparison whose outcome its operands' types have already decided.

use std::cmp::Ordering;

use super::Checker;
use crate::hir::BinaryOp::{self, Arithmetic};
use crate::hir::{Expr, ExprKind, Operator, Scalar};
use crate::syntax::ast::{self, Prefix};
use crate::{Code, Span};

/// The least and the greatest of some values.
type Limits = (i32, i32);

impl<'a> Checker<'a> {
    /// Says so if a negative number has become a large byte, where its order matters.
    pub(super) fn point_out_lost_sign(&mut self, value: &Expr, syntax: &ast::Expr<'a>) -> bool {
        let is_negative = matches!(syntax.kind, ast::ExprKind::Unary(Prefix::Minus, _))
            || self.number(syntax).is_some_and(i32::is_negative);
        let large = value
            .constant()
            .filter(|&number| is_negative && number > 0 && value.ty == Scalar::Byte);
        if let Some(number) = large {
            let message = format!("this is {number}, since a byte has no sign");
            let fix = "use a `shortint` or an `integer`";
            self.warnings.add(Code::SurprisingConstant, syntax.span, message, fix);
        }
        large.is_some()
    }

    /// One operand at most is constant.
    pub(super) fn point_out_fixed_comparison(
        &mut self,
        operator: BinaryOp,
        [(left, first), (right, second)]: [(&Expr, &ast::Expr<'a>); 2],
        span: Span,
    ) {
        if !operator.is_comparison() {
            return;
        }
        let is_order = !matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
        if is_order
            && (self.point_out_lost_sign(left, first) || self.point_out_lost_sign(right, second))
        {
            return;
        }
        let (a, b) = (limits(left), limits(right));
        let can_be_equal =
            a.0 <= b.1 && b.0 <= a.1 && !misses_mask(left, right) && !misses_mask(right, left);
        let orders = [
            (Ordering::Less, a.0 < b.1),
            (Ordering::Equal, can_be_equal),
            (Ordering::Greater, a.1 > b.0),
        ];
        let can_be =
            |outcome| orders.iter().any(|&(order, can)| can && operator.holds(order) == outcome);
        let ((value, (low, high)), (other, bound)) = match left.constant() {
            Some(_) => ((right, b), (first, a.0)),
            None => ((left, a), (second, b.0)),
        };
        // `X >= Left` is sound even while `Left` is 0, and so is `(X >= 0) and (X < 10)`.
        let is_at_edge = (low..=high).contains(&bound) && can_be_equal;
        let is_harmless = is_at_edge
            && (self.context.conjunctions > 0 || !matches!(other.kind, ast::ExprKind::Number(_)));
        let outcome = match (can_be(true), can_be(false)) {
            (false, _) => false,
            (_, false) if !is_harmless => true,
            _ => return,
        };
        let fix = if a.0 <= b.1 && b.0 <= a.1 && !can_be_equal {
            "the mask clears a bit that the other side has".to_owned()
        } else if value.ty == Scalar::Byte && bound <= 0 {
            format!(
                "the value is {low} to {high}, as bytes have no sign: use a `shortint` or an `integer`"
            )
        } else {
            format!("the value is {low} to {high}")
        };
        self.warnings.add(
            Code::FixedComparison,
            span,
            format!("this comparison is always {outcome}"),
            fix,
        );
    }
}

/// Whether `masked` is `X and Mask`, and `other` is a constant with a bit outside that mask.
fn misses_mask(masked: &Expr, other: &Expr) -> bool {
    let ExprKind::Binary(Arithmetic(Operator::And), left, right) = &masked.kind else {
        return false;
    };
    let mask = left.constant().or(right.constant());
    mask.zip(other.constant()).is_some_and(|(mask, number)| number & !mask != 0)
}

fn limits(value: &Expr) -> Limits {
    let capacity = value.ty.capacity();
    let found = match &value.kind {
        ExprKind::Constant(number) => return (*number, *number),
        ExprKind::Convert(operand) => Some(limits(operand)),
        ExprKind::Abs(_) => Some((0, *capacity.end())),
        ExprKind::Binary(Arithmetic(operator), left, right) => {
            outcomes(*operator, limits(left), limits(right))
        }
        _ => None,
    };
    match found {
        Some((low, high)) if capacity.contains(&low) && capacity.contains(&high) => (low, high),
        _ if value.ty == Scalar::Exact => (i32::MIN, i32::MAX),
        _ => capacity.into_inner(),
    }
}

/// The limits of the operator's true result, where they are easily known.
fn outcomes(operator: Operator, left: Limits, right: Limits) -> Option<Limits> {
    use Operator::*;
    let is_unsigned = left.0 >= 0 && right.0 >= 0;
    match operator {
        And if is_unsigned => Some((0, left.1.min(right.1))),
        And if right.0 >= 0 => Some((0, right.1)),
        Remainder if is_unsigned && right.0 > 0 => Some((0, right.1 - 1)),
        Divide | ShiftRight if right.0 <= 0 => None,
        Add | Subtract | Multiply | Divide | ShiftRight => {
            let corners =
                [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)];
            corners.into_iter().try_fold((i32::MAX, i32::MIN), |(low, high), (left, right)| {
                operator.exact(left, right).map(|value| (low.min(value), high.max(value)))
            })
        }
        _ => None,
    }
}

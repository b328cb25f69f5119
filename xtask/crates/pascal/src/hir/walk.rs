//! The parts of a statement or an expression, for a pass that treats most kinds alike.

use super::{Argument, Block, Expr, ExprKind, Place, StatementKind};

/// Writes each method twice: once to read the parts, and once to change them.
macro_rules! parts {
    ($values:ident, $blocks:ident, $iter:ident, $($mutable:tt)?) => {
        impl StatementKind {
            /// The outermost expressions outside its blocks, indexes included, as they are written.
            pub fn $values(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Self::Assign { place, value } => place.$values().chain([value]).collect(),
                    Self::Step { place, amount, .. } => place.$values().chain(amount).collect(),
                    Self::Copy { to, from } => to.$values().chain(from.$values()).collect(),
                    Self::Call(call) => call.arguments.$iter().flat_map(Argument::$values).collect(),
                    Self::Builtin(call) => {
                        call.arguments.$iter().flat_map(Argument::$values).collect()
                    }
                    Self::If { condition: value, .. }
                    | Self::Case { selector: value, .. }
                    | Self::While { condition: value, .. }
                    | Self::Repeat { until: value, .. } => vec![value],
                    Self::For { first, last, .. } => vec![first, last],
                    Self::Zero(_) | Self::Break | Self::Continue | Self::Exit => Vec::new(),
                }
            }

            /// Its branches, or its loop's body.
            pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Block> {
                match self {
                    Self::If { then, otherwise, .. } => vec![then, otherwise],
                    Self::Case { arms, otherwise, .. } => {
                        arms.$iter().map(|arm| &$($mutable)? arm.body).chain([otherwise]).collect()
                    }
                    Self::While { body, .. } | Self::Repeat { body, .. } | Self::For { body, .. } => {
                        vec![body]
                    }
                    _ => Vec::new(),
                }
            }
        }

        impl ExprKind {
            /// Its operands, indexes or arguments, as they are written.
            pub fn $values(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Self::Constant(_) => Vec::new(),
                    Self::Read(place) => place.$values().collect(),
                    Self::Not(operand) | Self::Abs(operand) | Self::Convert(operand) => {
                        vec![operand]
                    }
                    Self::Binary(_, left, right) | Self::And(left, right) | Self::Or(left, right) => {
                        vec![left, right]
                    }
                    Self::Call(call) => call.arguments.$iter().flat_map(Argument::$values).collect(),
                    Self::Builtin(call) => {
                        call.arguments.$iter().flat_map(Argument::$values).collect()
                    }
                }
            }
        }

        impl Argument {
            /// Its value, or its place's indexes.
            pub fn $values(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Self::Value(value) => vec![value],
                    Self::Place(place) => place.$values().collect(),
                }
            }
        }

        impl Place {
            /// Its indexes that are not constant.
            pub fn $values(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Expr> {
                self.indexes.$iter().map(|index| &$($mutable)? index.value)
            }
        }
    };
}

parts!(values, blocks, iter,);
parts!(values_mut, blocks_mut, iter_mut, mut);

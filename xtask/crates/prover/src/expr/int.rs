//! An integer of any size that costs no more than an `i64` while it fits in one.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{MAX_VALUE_BITS, Operator};

/// The value of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Int(Repr);

/// `Big` never holds what `Small` could, so that equality can be derived.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Repr {
    Small(i64),
    Big(Box<BigInt>),
}

impl Int {
    /// The value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(value) => Some(value),
            Repr::Big(_) => None,
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0))
    }

    /// Whether it is a number of at most this many bits.
    pub fn fits(&self, bits: usize, is_signed: bool) -> bool {
        let value = self.to_big() + (BigInt::from(u8::from(is_signed)) << bits.saturating_sub(1));
        !value.is_negative() && value.bits() <= bits as u64
    }

    pub(crate) fn to_big(&self) -> BigInt {
        match &self.0 {
            Repr::Small(value) => BigInt::from(*value),
            Repr::Big(value) => (**value).clone(),
        }
    }

    pub(crate) fn abs(&self) -> Self {
        self.to_i64()
            .and_then(i64::checked_abs)
            .map_or_else(|| self.to_big().abs().into(), Self::from)
    }

    pub(crate) fn complement(&self) -> Self {
        self.to_i64().map_or_else(|| (!self.to_big()).into(), |value| (!value).into())
    }

    /// Rust's `as`: the low `bits` bits, read as signed or unsigned.
    pub(crate) fn cast(&self, bits: u8, signed: bool) -> Self {
        let low = self.to_i64().unwrap_or_else(|| {
            (self.to_big() & BigInt::from(u64::MAX)).to_u64().unwrap_or_default().cast_signed()
        });
        let high = low << (64 - bits);
        if signed {
            (high >> (64 - bits)).into()
        } else {
            (high.cast_unsigned() >> (64 - bits)).into()
        }
    }

    /// The result of an operator, or why it has none.
    #[inline(always)]
    pub(crate) fn apply(&self, operator: Operator, right: &Self) -> Result<Self, String> {
        if let (Repr::Small(left), Repr::Small(right)) = (&self.0, &right.0)
            && let Some(value) = apply_small(operator, *left, *right)
        {
            return Ok(value.into());
        }
        apply_big(operator, self.to_big(), right.to_big())
    }
}

/// `None` leaves overflow and errors to `apply_big`.
#[inline]
fn apply_small(operator: Operator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        Operator::Add => left.checked_add(right)?,
        Operator::Subtract => left.checked_sub(right)?,
        Operator::Multiply => left.checked_mul(right)?,
        Operator::Divide => left.checked_div(right)?,
        Operator::Remainder => left.checked_rem(right)?,
        Operator::ShiftLeft if (0..63).contains(&right) => left.checked_mul(1 << right)?,
        Operator::ShiftRight if right >= 0 => left >> right.min(63),
        Operator::ShiftLeft | Operator::ShiftRight => return None,
        Operator::BitAnd => left & right,
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
        Operator::And => (left != 0 && right != 0).into(),
        Operator::Or => (left != 0 || right != 0).into(),
        comparison => compare(comparison, left.cmp(&right)).into(),
    })
}

#[cold]
fn apply_big(operator: Operator, left: BigInt, right: BigInt) -> Result<Int, String> {
    let zero = BigInt::ZERO;
    let too_wide = || format!("the value is wider than the limit of {MAX_VALUE_BITS} bits");
    let value = match operator {
        Operator::Divide | Operator::Remainder if right == zero => {
            return Err("division by zero".into());
        }
        Operator::ShiftLeft | Operator::ShiftRight if right < zero => {
            return Err(format!("cannot shift by {right}"));
        }
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::ShiftLeft => {
            left << right.to_u64().filter(|by| *by <= MAX_VALUE_BITS).ok_or_else(too_wide)?
        }
        Operator::ShiftRight => &left >> right.to_u64().unwrap_or(u64::MAX).min(left.bits()),
        Operator::BitAnd => left & right,
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
        Operator::And => (left != zero && right != zero).into(),
        Operator::Or => (left != zero || right != zero).into(),
        comparison => compare(comparison, left.cmp(&right)).into(),
    };
    if value.bits() > MAX_VALUE_BITS { Err(too_wide()) } else { Ok(value.into()) }
}

#[inline]
fn compare(comparison: Operator, order: Ordering) -> bool {
    match comparison {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}

macro_rules! from_small {
    ($($source:ty),*) => {$(
        impl From<$source> for Int {
            #[inline]
            fn from(value: $source) -> Self {
                Self(Repr::Small(value.into()))
            }
        }
    )*};
}
from_small!(bool, u8, u16, u32, i32, i64);

impl From<u64> for Int {
    #[inline]
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or_else(|_| BigInt::from(value).into(), Self::from)
    }
}

impl From<BigInt> for Int {
    fn from(value: BigInt) -> Self {
        Self(value.to_i64().map_or_else(|| Repr::Big(Box::new(value)), Repr::Small))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_big().fmt(f)
    }
}

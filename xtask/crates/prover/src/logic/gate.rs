//! Gates, and the bits that they give.

use std::ops::Not;

/// The output of a gate, possibly inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

/// Where a bit's node is, as its top two bits say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Gate,
    Row,
    PartlyKnown,
}

const ORIGIN_SHIFT: u32 = 30;

impl Bit {
    /// What it becomes when each gate is replaced by the bit with that gate's number.
    pub(super) fn renamed(self, bits: &[Self]) -> Self {
        bits[self.node()].inverted_if(self.is_inverted())
    }

    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn known(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }

    /// The bit that is true when this one has `value`.
    pub fn is(self, value: bool) -> Self {
        self.inverted_if(!value)
    }

    pub(super) fn of(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    pub(super) fn from_origin(origin: Origin, node: usize) -> Self {
        Self(Self::of(node).0 | (origin as u32) << ORIGIN_SHIFT)
    }

    pub(super) fn node(self) -> usize {
        ((self.0 % (1 << ORIGIN_SHIFT)) >> 1) as usize
    }

    pub(super) fn origin(self) -> Origin {
        match self.0 >> ORIGIN_SHIFT {
            0 => Origin::Gate,
            1 => Origin::Row,
            _ => Origin::PartlyKnown,
        }
    }

    /// Whether it has a value for each input of a batch, and is no gate of the graph.
    pub fn is_of_batch(self) -> bool {
        self.origin() != Origin::Gate
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn inverted_if(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }

    pub(super) fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Bit {
    type Output = Self;
    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

/// A gate's operands always come before it in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    False,
    Variable(u32),
    And(Bit, Bit),
    Xor(Bit, Bit),
    /// Selector, then, else.
    Mux(Bit, Bit, Bit),
}

impl Gate {
    /// Those that it lacks are false.
    #[inline]
    pub(super) fn operands(self) -> [Bit; 3] {
        match self {
            Self::False | Self::Variable(_) => [Bit::FALSE; 3],
            Self::And(a, b) | Self::Xor(a, b) => [a, b, Bit::FALSE],
            Self::Mux(a, b, c) => [a, b, c],
        }
    }

    pub(super) fn map(self, mut replace: impl FnMut(Bit) -> Bit) -> Self {
        match self {
            Self::False | Self::Variable(_) => self,
            Self::And(a, b) => Self::And(replace(a), replace(b)),
            Self::Xor(a, b) => Self::Xor(replace(a), replace(b)),
            Self::Mux(a, b, c) => Self::Mux(replace(a), replace(b), replace(c)),
        }
    }
}

/// A word of 64 lanes that all have `value`.
#[inline]
pub(super) fn every_lane(value: bool) -> u64 {
    u64::from(value).wrapping_neg()
}

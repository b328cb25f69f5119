//! The things that make a moment new.

use crate::Mark;

/// One value of one group.
pub(crate) type Feature = (Group, u32);

/// A family of features, which the search takes turns with so that no large one drowns the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Group {
    /// It was reached.
    Code(Mark),
    /// How often a branch went one way in one step. Only a higher count is new.
    Count(Mark),
    /// The addresses that the instruction here has looked up.
    Entry(u16),
    /// How near the comparison here has come to equality, for one entry. Only nearer is new.
    NearMiss(u16, u16),
    /// The values of the byte here.
    Value(u16),
    /// The values of several bytes together.
    Tuple(Tuple),
    /// What a frame has cost.
    Cost,
}

/// Two or three bytes, each as its address and how many of its low bits are left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tuple(pub [Option<(u16, u8)>; 3]);

/// The groups that share one part of the effort.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Code,
    /// A variable with few values.
    Flag,
    Count,
    NearMiss,
    Cost,
    /// Two variables that the player steers, roughly.
    Place,
    /// The same, together with a variable that seldom changes.
    PlaceInMode,
    /// A variable with many values.
    Value,
    /// One that pays little heed to the player.
    Clock,
    Entry,
    /// Two variables that the player steers, exactly.
    Detail,
}

impl Class {
    pub const ALL: [Self; 11] = [
        Self::Code,
        Self::Flag,
        Self::Count,
        Self::NearMiss,
        Self::Cost,
        Self::Place,
        Self::PlaceInMode,
        Self::Value,
        Self::Clock,
        Self::Entry,
        Self::Detail,
    ];

    /// Of the effort that is spent whatever comes of it.
    pub fn share(self) -> u64 {
        match self {
            Self::Code | Self::Flag | Self::Place | Self::PlaceInMode => 6,
            Self::Count | Self::NearMiss | Self::Entry | Self::Value => 4,
            Self::Cost => 3,
            Self::Detail => 2,
            Self::Clock => 1,
        }
    }

    /// Of all that is new in it.
    pub fn worth(self) -> f64 {
        match self {
            Self::Code => 8.0,
            Self::Flag | Self::Entry | Self::NearMiss => 4.0,
            Self::Count | Self::Place | Self::PlaceInMode => 2.0,
            Self::Cost | Self::Value => 1.0,
            Self::Detail => 0.5,
            Self::Clock => 0.1,
        }
    }

    /// Whether its values may be like places, each a move away from some others.
    pub fn is_mappable(self) -> bool {
        matches!(self, Self::Flag | Self::Value | Self::Entry | Self::Place | Self::PlaceInMode)
    }

    pub fn is_of_tuples(self) -> bool {
        matches!(self, Self::Place | Self::PlaceInMode | Self::Detail)
    }

    /// Whether a new one may be a door to more.
    pub fn is_a_milestone(self) -> bool {
        matches!(self, Self::Code | Self::Flag | Self::Count)
    }
}

impl Tuple {
    pub fn addresses(self) -> impl Iterator<Item = u16> {
        self.0.into_iter().flatten().map(|(address, _)| address)
    }

    pub fn value(self, peek: impl Fn(u16) -> u8) -> u32 {
        let bytes = self.0.into_iter().flatten().map(|(address, shift)| peek(address) >> shift);
        bytes.fold(0, |value, byte| value << 8 | u32::from(byte))
    }
}

/// Rounds down to the top `bits` bits, so that small numbers stay exact.
pub(crate) fn rounded(number: u64, bits: u32) -> u32 {
    let number = u32::try_from(number).unwrap_or(u32::MAX);
    let dropped = (u32::BITS - number.leading_zeros()).saturating_sub(bits);
    number >> dropped << dropped
}

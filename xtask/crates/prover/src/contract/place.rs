//! Registers, flags and bytes of memory.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::Cpu;
use crate::cpu::register::{A, ALTERNATE, B, C, COUNT, D, E, F, H, I, IFF, IX, IY, L, X, Y};
use crate::expr::Int;

/// One flag or one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Slot {
    /// By its bit in the flags register.
    Flag(u8),
    Register(u8),
    Memory(u16),
}

/// Slots that together hold one unsigned number, least significant first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place(pub(crate) Vec<Slot>);

type Names<T> = &'static [(&'static str, T)];

/// The first name of each register and flag is the one that messages use.
#[rustfmt::skip]
const Z80_REGISTERS: Names<&[usize]> = &[
    ("a", &[A]), ("f", &[F]), ("b", &[B]), ("c", &[C]), ("d", &[D]), ("e", &[E]), ("h", &[H]), ("l", &[L]),
    ("af", &[F, A]), ("bc", &[C, B]), ("de", &[E, D]), ("hl", &[L, H]),
    ("ix", &[IX + 1, IX]), ("ixh", &[IX]), ("ixl", &[IX + 1]),
    ("iy", &[IY + 1, IY]), ("iyh", &[IY]), ("iyl", &[IY + 1]), ("i", &[I]), ("iff", &[IFF]),
];
#[rustfmt::skip]
const Z80_FLAGS: Names<u8> = &[
    ("carry", 0), ("subtract", 1), ("parity", 2), ("overflow", 2), ("half_carry", 4), ("zero", 6),
    ("sign", 7), ("negative", 7), ("cf", 0), ("zf", 6), ("z", 6),
];
const MOS6502_REGISTERS: Names<&[usize]> = &[("a", &[A]), ("x", &[X]), ("y", &[Y]), ("p", &[F])];
#[rustfmt::skip]
const MOS6502_FLAGS: Names<u8> = &[
    ("carry", 0), ("zero", 1), ("interrupt", 2), ("decimal", 3), ("overflow", 6), ("negative", 7),
    ("sign", 7), ("c", 0), ("z", 1), ("i", 2), ("d", 3), ("v", 6), ("n", 7),
];

impl Cpu {
    /// The names of its registers and flags.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let (registers, flags) = self.tables();
        registers.iter().map(|(name, _)| *name).chain(flags.iter().map(|(name, _)| *name))
    }

    /// The register or flag with this name, in any case. `hl'` is an alternate register.
    pub fn place(self, name: &str) -> Option<Place> {
        let (registers, flags) = self.tables();
        let (plain, shift) = name.strip_suffix('\'').map_or((name, 0), |plain| (plain, ALTERNATE));
        if let Some((_, bit)) = flags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return Some(Place(vec![Slot::Flag(*bit)]));
        }
        let (_, parts) = registers.iter().find(|(known, _)| known.eq_ignore_ascii_case(plain))?;
        let exists = shift == 0 || (self == Self::Z80 && parts[0] < ALTERNATE);
        exists
            .then(|| Place(parts.iter().map(|part| Slot::Register((part + shift) as u8)).collect()))
    }

    /// The name of a register or a documented flag.
    pub fn name(self, slot: Slot) -> Option<String> {
        let mut names = self.names().flat_map(|name| [name.to_owned(), format!("{name}'")]);
        names.find(|name| self.place(name).is_some_and(|place| place.0 == [slot]))
    }

    fn tables(self) -> (Names<&'static [usize]>, Names<u8>) {
        match self {
            Self::Z80 => (Z80_REGISTERS, Z80_FLAGS),
            Self::Mos6502 => (MOS6502_REGISTERS, MOS6502_FLAGS),
        }
    }
}

impl Slot {
    pub(crate) fn bits(self) -> usize {
        if matches!(self, Self::Flag(_)) { 1 } else { 8 }
    }

    pub(crate) fn address(self) -> Option<u16> {
        if let Self::Memory(address) = self { Some(address) } else { None }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        match (self.min(other), self.max(other)) {
            (Self::Flag(_), Self::Register(register)) => usize::from(register) == F,
            (first, second) => first == second,
        }
    }
}

impl Place {
    /// Consecutive bytes, cut short at the end of memory.
    pub fn memory(address: u16, length: usize) -> Self {
        Self((address..=u16::MAX).take(length).map(Slot::Memory).collect())
    }

    /// Several places as one number, the least significant first.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// A byte that 6502 code cannot see, for a parameter that a compiler passes nowhere. Each
    /// `number` gives a different one, while they last.
    pub fn unused(number: usize) -> Option<Self> {
        (ALTERNATE..COUNT).nth(number).map(|register| Self(vec![Slot::Register(register as u8)]))
    }

    pub(crate) fn slots(&self) -> &[Slot] {
        &self.0
    }

    pub(crate) fn bits(&self) -> usize {
        self.0.iter().map(|slot| slot.bits()).sum()
    }

    pub(crate) fn addresses(&self) -> impl Iterator<Item = u16> {
        self.0.iter().filter_map(|slot| slot.address())
    }

    pub(crate) fn is_flag(&self) -> bool {
        matches!(self.0[..], [Slot::Flag(_)])
    }

    #[inline(always)]
    pub(crate) fn value(&self, read: impl Fn(Slot) -> u8) -> Int {
        let slots = self.0.iter().rev();
        match self.0[..] {
            [only] => read(only).into(),
            [low, high] => (u16::from(read(high)) << low.bits() | u16::from(read(low))).into(),
            _ if self.0.len() <= 8 => {
                slots.fold(0, |value, slot| value << slot.bits() | u64::from(read(*slot))).into()
            }
            _ => {
                slots.fold(BigInt::ZERO, |value, slot| (value << slot.bits()) + read(*slot)).into()
            }
        }
    }
}

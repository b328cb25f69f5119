//! Fixed-width values, least significant bit first, and the arithmetic that the CPUs do on them.

use std::array::from_fn;
use std::cmp::Reverse;

use super::{Bit, Graph, Rank};

pub type Byte = [Bit; 8];
pub type Word = [Bit; 16];

pub fn constant<const N: usize>(value: impl Into<u64>) -> [Bit; N] {
    let value = value.into();
    from_fn(|index| (value >> index & 1 == 1).into())
}

/// The value of at most 16 bits, if all are constant.
pub fn known(bits: &[Bit]) -> Option<u16> {
    bits.iter().rev().try_fold(0, |value, bit| Some(value << 1 | u16::from(bit.known()?)))
}

pub fn word(low: Byte, high: Byte) -> Word {
    from_fn(|index| if index < 8 { low[index] } else { high[index - 8] })
}

/// The low byte and the high byte.
pub fn split(word: Word) -> [Byte; 2] {
    from_fn(|half| from_fn(|index| word[half * 8 + index]))
}

/// A word whose high byte is `fill` throughout: false to zero-extend, bit 7 to sign-extend.
pub fn widen(low: Byte, fill: Bit) -> Word {
    word(low, [fill; 8])
}

impl Graph {
    /// An unknown number.
    pub fn operand<const N: usize>(&self) -> [Bit; N] {
        from_fn(|index| self.variable(Rank::Operand { group: 0, significance: Reverse(index) }))
    }

    /// The sum, and the carry out of each bit.
    pub fn add<const N: usize>(&self, a: [Bit; N], b: [Bit; N], mut carry: Bit) -> [[Bit; N]; 2] {
        let (mut sum, mut carries) = (a, a);
        for index in 0..N {
            let differ = self.xor(a[index], b[index]);
            sum[index] = self.xor(differ, carry);
            carry = self.mux(differ, carry, a[index]);
            carries[index] = carry;
        }
        [sum, carries]
    }

    /// The difference, and the borrow out of each bit.
    pub fn subtract<const N: usize>(&self, a: [Bit; N], b: [Bit; N], borrow: Bit) -> [[Bit; N]; 2] {
        let [difference, carries] = self.add(a, b.map(|bit| !bit), !borrow);
        [difference, carries.map(|carry| !carry)]
    }

    /// The wrapping sum.
    pub fn plus<const N: usize>(&self, a: [Bit; N], b: [Bit; N]) -> [Bit; N] {
        self.add(a, b, Bit::FALSE)[0]
    }

    /// The wrapping sum with a constant.
    pub fn offset<const N: usize>(&self, a: [Bit; N], by: i64) -> [Bit; N] {
        if by == 0 { a } else { self.plus(a, constant(by.cast_unsigned())) }
    }

    pub fn bitwise(&self, a: Byte, b: Byte, gate: fn(&Self, Bit, Bit) -> Bit) -> Byte {
        from_fn(|index| gate(self, a[index], b[index]))
    }

    pub fn select<const N: usize>(
        &self,
        when: Bit,
        then: [Bit; N],
        otherwise: [Bit; N],
    ) -> [Bit; N] {
        if then == otherwise {
            return then;
        }
        from_fn(|index| self.mux(when, then[index], otherwise[index]))
    }

    pub fn is_zero(&self, bits: &[Bit]) -> Bit {
        !self.any(bits.iter().copied())
    }

    pub fn equal(&self, a: &[Bit], b: &[Bit]) -> Bit {
        !self.any(a.iter().zip(b).rev().map(|(a, b)| self.xor(*a, *b)))
    }

    /// Starts from the top, so that neighbouring values share most of their gates.
    pub fn has_value(&self, bits: &[Bit], value: u16) -> Bit {
        self.all(bits.iter().enumerate().rev().map(|(index, bit)| bit.is(value >> index & 1 == 1)))
    }

    /// The byte at `index`, which must be one of the keys of `table`; those are sorted and distinct.
    pub fn look_up(&self, index: &[Bit], table: &[(u16, Byte)]) -> Byte {
        let (first, last) = (table[0], table[table.len() - 1]);
        let Some(bit) = (first.0 ^ last.0).checked_ilog2() else { return first.1 };
        let (clear, set) = table.split_at(table.partition_point(|(key, _)| key >> bit & 1 == 0));
        self.select(index[bit as usize], self.look_up(index, set), self.look_up(index, clear))
    }
}

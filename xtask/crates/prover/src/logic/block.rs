//! One bit in each of thousands of assignments, and gates that work on all of them at once.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::Bit;
use super::gate::every_lane;

/// The lanes of the widest vector that a CPU has. A narrower CPU takes one in several parts.
pub(super) const VECTOR_LANES: usize = 512;

/// The lanes of `N` vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Block<const N: usize>([[u64; 8]; N]);

impl<const N: usize> Block<N> {
    pub const LANES: usize = N * VECTOR_LANES;

    #[inline(always)]
    pub fn filled(value: bool) -> Self {
        Self([[every_lane(value); 8]; N])
    }

    /// Bit `position` of each lane's own number.
    pub fn counting(position: u32) -> Self {
        let mut block = Self::filled(false);
        block.count(0..Self::LANES, 0, position);
        block
    }

    /// Numbers `lanes` from `first` upwards, and sets those whose number has bit `position`.
    pub fn count(&mut self, lanes: Range<usize>, first: u64, position: u32) {
        let offset = first.wrapping_sub(lanes.start as u64);
        self.set(lanes, |word| {
            let start = offset.wrapping_add(word as u64 * 64);
            if position < 6 {
                // Dividing all ones by 3, 5, 17... gives runs of 1, 2, 4... ones.
                return (!(u64::MAX / ((1 << (1 << position)) + 1)))
                    .rotate_right(start as u32 % 64);
            }
            // Within one word, the bit can change only where the low six bits wrap round.
            let before_wrap = u64::MAX >> (start % 64);
            let [early, late] =
                [start, start.wrapping_add(63)].map(|it| every_lane(it >> position & 1 == 1));
            early & before_wrap | late & !before_wrap
        });
    }

    /// Sets those of `lanes` that `pattern` has in each word.
    pub fn set(&mut self, lanes: Range<usize>, pattern: impl Fn(usize) -> u64) {
        let words = self.0.as_flattened_mut().iter_mut().enumerate();
        for (index, word) in words.take(lanes.end.div_ceil(64)).skip(lanes.start / 64) {
            let skipped = lanes.start.saturating_sub(index * 64);
            let spare = (index * 64 + 64).saturating_sub(lanes.end);
            *word |= pattern(index) & u64::MAX << skipped & u64::MAX >> spare;
        }
    }

    /// In each lane, whether any is set that is a multiple of `period` away. That is a power of two.
    pub fn folded(mut self, period: usize) -> Self {
        let words = self.0.as_flattened_mut();
        let stride = period.div_ceil(64);
        for first in 0..stride {
            let mut any = words[first..].iter().step_by(stride).fold(0, |any, word| any | word);
            for by in (period.ilog2()..6).map(|power| 1 << power) {
                any |= any.rotate_left(by);
            }
            words[first..].iter_mut().step_by(stride).for_each(|word| *word = any);
        }
        self
    }

    pub fn count_ones(&self) -> u64 {
        self.0.as_flattened().iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn inverted_if(self, invert: bool) -> Self {
        Self(self.0.map(|vector| vector.map(|word| word ^ every_lane(invert))))
    }

    /// The value of every lane, if they agree.
    #[inline(always)]
    pub fn uniform(&self) -> Option<bool> {
        let value = self.0[0][0] & 1 == 1;
        self.0.iter().all(|vector| *vector == [every_lane(value); 8]).then_some(value)
    }

    #[inline(always)]
    pub(super) fn vector<S: Simd>(&self, simd: S, index: usize) -> u64x8<S> {
        u64x8::load_array_ref(simd, &self.0[index])
    }

    #[inline(always)]
    pub(super) fn set_vector<S: Simd>(&mut self, index: usize, vector: u64x8<S>) {
        vector.store_array(&mut self.0[index]);
    }
}

/// A vector of `bit`, whose node is a position in `blocks`.
#[inline(always)]
pub(super) fn vector<S: Simd, const N: usize>(
    simd: S,
    blocks: &[Block<N>],
    bit: Bit,
    index: usize,
) -> u64x8<S> {
    blocks[bit.node()].vector(simd, index) ^ every_lane(bit.is_inverted())
}

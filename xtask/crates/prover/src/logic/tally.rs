//! What trying every assignment adds up to.

use std::array::from_fn;
use std::cmp::Reverse;

use fearless_simd::prelude::*;
use fearless_simd::u64x8;
use serde::{Deserialize, Serialize};

use super::Bit;
use super::block::{Block, vector};
use super::gate::every_lane;

/// Of the assignments that are *given*: those that have a *fault*, and the values of a *number*.
/// An assignment is known by its position among all that are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub given: u64,
    pub faults: u64,
    pub first_fault: Option<u64>,
    /// The sum of the numbers.
    pub total: u128,
    /// The smallest and the largest number, each with the first assignment that has it.
    pub least: Option<(u64, u64)>,
    pub most: Option<(u64, u64)>,
}

impl Tally {
    /// The bits that `add` needs.
    pub(super) fn roots(given: Bit, fault: Bit, number: &[Bit]) -> Vec<Bit> {
        let digits = number.iter().rposition(|bit| *bit != Bit::FALSE).map_or(0, |top| top + 1);
        [&[given, fault], &number[..digits]].concat()
    }

    /// Takes in a block whose first assignment is `start`, and which comes after all so far.
    /// `roots` are positions in `blocks`: given, fault, and then the bits of the number.
    #[inline(always)]
    pub(super) fn add<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        blocks: &[Block<N>],
        roots: &[Bit],
        start: u64,
    ) {
        let (least, most) = (self.least.map_or(0, |it| it.0), self.most.map_or(0, |it| it.0));
        let zero = u64x8::splat(simd, 0);
        let (mut count, mut faults, mut total, mut beyond) = (zero, zero, zero, zero);
        for index in 0..N {
            let given = vector(simd, blocks, roots[0], index);
            count += given.count_ones();
            faults += (given & vector(simd, blocks, roots[1], index)).count_ones();
            let (mut below, mut above) = (zero, zero);
            for (position, bit) in roots[2..].iter().enumerate() {
                let digit = vector(simd, blocks, *bit, index);
                total += (digit & given).count_ones() << position as u32;
                let (low, high) = (least >> position & 1 == 1, most >> position & 1 == 1);
                below = below & !digit | (below | !digit) & every_lane(low);
                above = above & digit | (above | digit) & every_lane(!high);
            }
            beyond |= given & (below | above);
        }
        let (count, faults) = (count.reduce_sum(), faults.reduce_sum());
        (self.given, self.faults) = (self.given + count, self.faults + faults);
        self.total += u128::from(total.reduce_sum());
        let has_news = beyond.reduce_max() != 0 || self.least.is_none();
        if count > 0 && (has_news || faults > 0 && self.first_fault.is_none()) {
            let lanes = |bit: &Bit| from_fn(|index| vector(simd, blocks, *bit, index).to_array());
            self.locate::<N>(&roots.iter().map(lanes).collect::<Vec<_>>(), start);
        }
    }

    /// The tally of two sets of assignments together.
    pub fn with(self, other: Self) -> Self {
        let most = self.most.into_iter().chain(other.most);
        Self {
            given: self.given + other.given,
            faults: self.faults + other.faults,
            first_fault: self.first_fault.into_iter().chain(other.first_fault).min(),
            total: self.total + other.total,
            least: self.least.into_iter().chain(other.least).min(),
            most: most.min_by_key(|(number, at)| (Reverse(*number), *at)),
        }
    }

    /// Finds a block's first fault and its extremes.
    #[cold]
    fn locate<const N: usize>(&mut self, rows: &[[[u64; 8]; N]], start: u64) {
        let first = |lanes: &[u64]| {
            let word = lanes.iter().position(|word| *word != 0)?;
            Some(start + word as u64 * 64 + u64::from(lanes[word].trailing_zeros()))
        };
        let narrowed = |lanes: &[u64], row: &[[u64; 8]; N], value: bool| -> Vec<u64> {
            let words = lanes.iter().zip(row.as_flattened());
            words.map(|(lanes, row)| lanes & (row ^ every_lane(!value))).collect()
        };
        let given = rows[0].as_flattened();
        let [least, most] = [false, true].map(|wish| {
            let (mut lanes, mut number) = (given.to_vec(), 0);
            for row in rows[2..].iter().rev() {
                let granted = narrowed(&lanes, row, wish);
                let is_granted = first(&granted).is_some();
                number = number << 1 | u64::from(is_granted == wish);
                if is_granted {
                    lanes = granted;
                }
            }
            Some((number, first(&lanes)?))
        });
        let first_fault = first(&narrowed(given, &rows[1], true));
        *self = self.with(Self { first_fault, least, most, ..Self::default() });
    }
}

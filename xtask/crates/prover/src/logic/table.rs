//! Gates of three operands, and their evaluation on blocks.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::block::Block;
use super::gate::Gate;
use super::gate::every_lane;

/// Any gate of three operands, by its truth table. An operand that it lacks is node 0, which is false.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub operands: [u32; 3],
    pub rows: u8,
}

impl Table {
    /// The truth tables of the operands themselves.
    pub const OPERANDS: [u8; 3] = [0xAA, 0xCC, 0xF0];

    #[inline]
    pub fn of(gate: Gate) -> Self {
        let bits = gate.operands();
        let [a, b, c] =
            from_fn(|index| Self::OPERANDS[index] ^ every_lane(bits[index].is_inverted()) as u8);
        let rows = match gate {
            Gate::False | Gate::Variable(_) => 0,
            Gate::And(..) => a & b,
            Gate::Xor(..) => a ^ b,
            Gate::Mux(..) => a & b | !a & c,
        };
        Self { operands: bits.map(|bit| bit.node() as u32), rows }
    }

    /// The truth table that results when the operands have these.
    pub fn applied_to(self, operands: [u8; 3]) -> u8 {
        let row =
            |lane: u8| (0..3).fold(0, |row, index| row | (operands[index] >> lane & 1) << index);
        (0..8).fold(0, |rows, lane| rows | (self.rows >> row(lane) & 1) << lane)
    }

    #[inline]
    pub fn formula(self) -> Formula {
        let (terms, order) = FORMULAS[usize::from(self.rows)];
        Formula { operands: order.map(|place| self.operands[usize::from(place)]), terms }
    }
}

/// A gate as an exclusive or of products of its operands.
#[derive(Clone, Copy)]
pub(super) struct Formula {
    operands: [u32; 3],
    /// Bit `n` stands for the product of the operands whose bits `n` has. The empty product is 1.
    terms: u8,
}

impl Formula {
    #[inline(always)]
    pub fn evaluate<S: Simd, const N: usize>(self, simd: S, blocks: &mut [Block<N>], into: usize) {
        macro_rules! one_of {
            ($($terms:literal)*) => {
                match self.terms & !1 {
                    $($terms => self.evaluate_as::<S, N, $terms>(simd, blocks, into),)*
                    _ => unreachable!("some order of the operands gives one of those"),
                }
            };
        }
        one_of!(0 2 6 8 10 14 22 24 26 30 40 42 44 46 60 62 104 106 110 126 128 130 134 136 138 142 150 152 154 158 168 170 172 174 188 190 232 234 238 254)
    }

    /// With its terms known at compile time, a gate takes three or four operations and not 14.
    #[inline(always)]
    fn evaluate_as<S: Simd, const N: usize, const TERMS: u8>(
        self,
        simd: S,
        blocks: &mut [Block<N>],
        into: usize,
    ) {
        let invert = u64x8::splat(simd, every_lane(self.terms & 1 == 1));
        let has = |term: u8| every_lane(TERMS >> term & 1 == 1);
        let [first, second, third] = self.operands;
        for index in 0..N {
            let a = blocks[first as usize].vector(simd, index);
            let b = blocks[second as usize].vector(simd, index);
            let c = blocks[third as usize].vector(simd, index);
            let without_c = a & has(1) ^ b & (a & has(3) ^ has(2));
            let with_c = a & has(5) ^ has(4) ^ b & (a & has(7) ^ has(6));
            blocks[into].set_vector(index, without_c ^ c & with_c ^ invert);
        }
    }
}

/// For each truth table, the order of the operands that gives the lowest terms, and those terms.
static FORMULAS: [(u8, [u8; 3]); 256] = {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let mut formulas = [(u8::MAX, orders[0]); 256];
    let mut entry = 0;
    while entry < 256 * orders.len() {
        let (rows, [a, b, c]) = (entry / orders.len(), orders[entry % orders.len()]);
        let mut products = rows ^ (rows & 0x55) << 1;
        products ^= (products & 0x33) << 2;
        products ^= (products & 0x0F) << 4;
        let (mut terms, mut term) = (0, 0);
        while term < 8 {
            let moved = term >> a & 1 | (term >> b & 1) << 1 | (term >> c & 1) << 2;
            terms |= (products as u8 >> term & 1) << moved;
            term += 1;
        }
        if terms < formulas[rows].0 {
            formulas[rows] = (terms, [a, b, c]);
        }
        entry += 1;
    }
    formulas
};

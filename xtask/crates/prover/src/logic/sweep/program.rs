//! Gates laid out by the digit that changes them, each with a block to hold its value.

use std::cmp::Reverse;

use fearless_simd::Simd;

use super::order::{Order, Pace};
use super::packing::operands;
use super::{Block, LANE_VARIABLES};
use crate::logic::Bit;
use crate::logic::cone::Cone;
use crate::logic::gate::Gate;
use crate::logic::table::{Formula, Table};

pub(super) struct Program {
    /// One for each digit, and a last for the gates that depend on none.
    stages: Vec<Stage>,
    /// By their blocks.
    pub roots: Vec<Bit>,
    /// The gates whose values it reads from columns.
    pub columns: Vec<Bit>,
    /// Block 0 is false, and the next hold the variables, in their order.
    blocks: usize,
    variables: usize,
}

#[derive(Clone, Default)]
struct Stage {
    /// A column, and the block to copy it to.
    reads: Vec<(u32, u32)>,
    gates: Vec<(Formula, u32)>,
}

impl Program {
    pub fn new(
        cone: &Cone,
        tables: &[Table],
        paces: &[Pace],
        order: &Order,
        roots: &[Bit],
        reads_columns: bool,
    ) -> Self {
        let is_variable = |gate: usize| matches!(cone.gates[gate], Gate::Variable(_));
        let is_column = |gate: usize| reads_columns && paces[gate].suits_a_column;
        let reads = |gate: usize| {
            operands(&tables[gate]).map(|it| it as usize).filter(move |_| !is_column(gate))
        };
        let mut schedule = depth_first(roots, tables.len(), reads);
        schedule.retain(|gate| !is_variable(*gate));
        schedule.sort_by_key(|gate| Reverse(paces[*gate].digit));

        // A block is free after its last reader, unless a faster stage will come back for it.
        let mut last_reader = vec![0; tables.len()];
        for &gate in &schedule {
            for operand in reads(gate) {
                let is_passing = paces[operand].digit == paces[gate].digit && !is_variable(operand);
                last_reader[operand] = if is_passing { gate } else { 0 };
            }
        }
        roots.iter().for_each(|root| last_reader[root.node()] = 0);

        let (mut block_of, variables) = (vec![0; tables.len()], order.variables.len());
        let variable_gates: Vec<_> = (0..tables.len()).filter(|gate| is_variable(*gate)).collect();
        for (block, variable) in (1..).zip(&order.variables) {
            block_of[variable_gates[*variable]] = block;
        }
        let mut stages = vec![Stage::default(); order.digits + 1];
        let (mut columns, mut free, mut blocks) = (Vec::new(), Vec::new(), variables as u32 + 1);
        for &gate in &schedule {
            free.extend(reads(gate).filter(|it| last_reader[*it] == gate).map(|it| block_of[it]));
            // A stage reads its columns first, and a block that lasts must be no other stage's.
            let may_share = last_reader[gate] != 0 && !is_column(gate);
            block_of[gate] = free.pop_if(|_| may_share).unwrap_or_else(|| {
                blocks += 1;
                blocks - 1
            });
            let stage = &mut stages[paces[gate].digit];
            if is_column(gate) {
                stage.reads.push((columns.len() as u32, block_of[gate]));
                columns.push(Bit::of(gate));
            } else {
                let operands = tables[gate].operands.map(|operand| block_of[operand as usize]);
                stage.gates.push((Table { operands, ..tables[gate] }.formula(), block_of[gate]));
            }
        }
        let place =
            |bit: &Bit| Bit::of(block_of[bit.node()] as usize).inverted_if(bit.is_inverted());
        let roots = roots.iter().map(place).collect();
        Self { stages, roots, columns, blocks: blocks as usize, variables }
    }

    /// Evaluations of one gate on one block, while this many digits go round once.
    pub fn cost(&self, digits: usize) -> u64 {
        let each = self.stages.iter().enumerate().map(|(digit, stage)| {
            ((stage.reads.len() + stage.gates.len()) as u64) << digits.saturating_sub(digit)
        });
        each.sum()
    }

    /// Its working space, and one block to spare at the end.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::filled(false); self.blocks + 1];
        let lanes = &mut blocks[self.stages.len()..=self.variables];
        for (position, block) in (0..LANE_VARIABLES as u32).zip(lanes) {
            *block = Block::counting(position);
        }
        blocks
    }

    /// Brings `blocks` from the counter's previous value to `counter`, or from nothing if `is_first`.
    #[inline(always)]
    pub fn step<S: Simd>(
        &self,
        simd: S,
        blocks: &mut [Block],
        counter: u64,
        is_first: bool,
        columns: &[Block],
    ) {
        let digits = self.stages.len() - 1;
        let changed = if is_first { digits } else { digits.min(counter.trailing_zeros() as usize) };
        for (digit, stage) in self.stages[..=changed].iter().enumerate().rev() {
            if digit < digits {
                blocks[digit + 1] = Block::filled(counter >> digit & 1 == 1);
            }
            for (column, block) in &stage.reads {
                blocks[*block as usize] = columns[*column as usize];
            }
            for (formula, block) in &stage.gates {
                formula.evaluate(simd, blocks, *block as usize);
            }
        }
    }
}

/// The gates that `roots` need, each soon after its operands, so that few values wait at once.
fn depth_first<I: Iterator<Item = usize>>(
    roots: &[Bit],
    gates: usize,
    reads: impl Fn(usize) -> I,
) -> Vec<usize> {
    let (mut schedule, mut seen) = (Vec::new(), vec![false; gates]);
    let mut pending: Vec<_> = roots.iter().map(|root| (root.node(), false)).collect();
    while let Some((gate, is_ready)) = pending.pop() {
        if is_ready {
            schedule.push(gate);
        } else if gate != 0 && !std::mem::replace(&mut seen[gate], true) {
            pending.push((gate, true));
            pending.extend(reads(gate).map(|operand| (operand, false)));
        }
    }
    schedule
}

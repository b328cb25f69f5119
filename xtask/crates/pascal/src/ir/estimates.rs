//! Guesses at what code costs, for the passes that trade bytes for cycles.

use rustc_hash::FxHashMap;

use super::{Block, Callee, Exit, Expression, Function, Op, Operator, Program, Role};
use crate::symbols::SymbolId;

const CYCLES_PER_BYTE: f32 = 1.5;
/// Three quarters of the ROM.
const LARGE_BYTES: f32 = 24_576.0;
/// A runtime routine that loops.
const LONG_WORK_CYCLES: f32 = 150.0;
/// What a program's first byte costs, as against its next: every program has a runtime.
const RUNTIME_BYTES: f32 = 20.0;
/// The share of its size that a program may grow by, for each share of its time that it saves.
const GROWTH_FOR_TIME: f32 = 6.0;
/// The same in choosing instructions, and in inlining.
const SLIGHT_GROWTH_FOR_TIME: f32 = 3.6;
/// No byte is spent to save less than this in a frame, since frequencies are only guesses.
const FEWEST_CYCLES_FOR_A_BYTE: f32 = 5.0;

impl Program {
    /// How often each function is expected to be called in a frame. Thrift makes all look rarer.
    pub fn frequencies(&self) -> FxHashMap<SymbolId, f32> {
        let mut frequencies = FxHashMap::default();
        let each_frame = 0.1f32.powi(self.thrift.into());
        for function in self.functions.iter().rev() {
            let from_outside = if function.role == Role::Inner { 0.0 } else { each_frame };
            let from_inside: &mut f32 = frequencies.entry(function.label).or_default();
            *from_inside = (*from_inside + from_outside).min(Block::MOST_WEIGHT);
            let frequency = *from_inside;
            for block in &function.blocks {
                for callee in block.callees() {
                    *frequencies.entry(callee).or_default() += frequency * block.weight;
                }
            }
        }
        frequencies
    }

    /// Saves compiling twice a program that will plainly be short of ROM.
    pub fn be_thrifty_if_large(&mut self) {
        let bytes: f32 = self.functions.iter().map(Function::estimated_bytes).sum();
        self.thrift = self.thrift.max(u8::from(bytes > LARGE_BYTES));
    }

    /// The bytes that a cycle in each frame is worth.
    pub fn cycle_worth(&self, frequencies: &FxHashMap<SymbolId, f32>) -> f32 {
        (GROWTH_FOR_TIME * self.bytes_per_cycle(frequencies)).min(1.0 / FEWEST_CYCLES_FOR_A_BYTE)
    }

    /// The same in choosing instructions, where the saving is surer. A small program that works hard
    /// spends no bytes on code that is next to none of its time.
    pub fn cycle_scale(&self, frequencies: &FxHashMap<SymbolId, f32>) -> f32 {
        (SLIGHT_GROWTH_FOR_TIME * self.bytes_per_cycle(frequencies)).min(1.0)
    }

    /// The same in inlining, which may copy a body many times for a small share of its cycles.
    pub fn inlining_worth(&self, frequencies: &FxHashMap<SymbolId, f32>) -> f32 {
        self.cycle_scale(frequencies).min(1.0 / FEWEST_CYCLES_FOR_A_BYTE)
    }

    fn bytes_per_cycle(&self, frequencies: &FxHashMap<SymbolId, f32>) -> f32 {
        let (mut bytes, mut cycles) = (RUNTIME_BYTES, 1.0);
        for function in &self.functions {
            for block in &function.blocks {
                let is_long = |callee: &&Callee| matches!(callee, Callee::Arithmetic(_));
                let long = block.calls().map(|call| &call.callee).filter(is_long).count() as f32;
                let own = block.estimated_bytes();
                bytes += own;
                cycles += (own * CYCLES_PER_BYTE + long * LONG_WORK_CYCLES)
                    * (block.weight * frequencies[&function.label]).min(Block::MOST_WEIGHT);
            }
        }
        bytes / cycles
    }
}

impl Function {
    pub fn estimated_bytes(&self) -> f32 {
        self.blocks.iter().map(Block::estimated_bytes).sum()
    }
}

impl Block {
    pub fn estimated_bytes(&self) -> f32 {
        let instruction = |op: &Op| match op {
            Op::Assign(_, Expression::Copy(_)) => 4,
            Op::Assign(_, Expression::Test(_) | Expression::Carry(_)) => 2,
            Op::Assign(_, Expression::Binary(operator, _, right)) => {
                2 + operator.instructions(right.number()).min(8) as usize
            }
            Op::Assign(..) => 5,
            Op::Call(call) if matches!(call.callee, Callee::Function(_)) => {
                3 + 2 * call.arguments.len()
            }
            Op::Call(call) => 5 + 2 * call.arguments.len(),
        };
        let branch = if matches!(self.exit, Exit::Branch { .. }) { 4 } else { 0 };
        (self.ops().map(instruction).sum::<usize>() + branch) as f32
    }
}

impl Operator {
    /// About how many it takes to apply it to a byte in A, given any constant right operand.
    pub fn instructions(self, right: Option<u8>) -> u32 {
        match (self, right) {
            (Operator::Add | Operator::Subtract, _) => 2,
            (Operator::And | Operator::Or | Operator::Xor, _) => 1,
            (Operator::ShiftLeft | Operator::ShiftRight, Some(count)) => count.into(),
            (Operator::Multiply, Some(factor @ 1..)) => {
                let additions = (factor.count_ones() - 1).min(3);
                factor.ilog2() + 2 * additions + additions.min(1)
            }
            _ => 40,
        }
    }
}

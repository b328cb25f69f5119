//! Questions about whole functions, and the one way to rewrite them.

use rustc_hash::FxHashMap;

use super::{
    Block, BlockId, Builder, Call, Callee, Exit, Expression, Function, Instruction, Op, Place,
    Value,
};
use crate::dataflow::{LiveSet, Usage, live_out};
use crate::symbols::{Immediate, Pointer, SymbolId, Symbols};

/// How far back in a block a value's source is looked for.
const REACH: usize = 24;

impl Block {
    /// A frame has no time for more, and deep nesting cannot overflow.
    pub const MOST_WEIGHT: f32 = 2048.0;

    pub fn ops(&self) -> impl DoubleEndedIterator<Item = &Op> {
        self.instructions.iter().map(|instruction| &instruction.op)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.ops().filter_map(|op| match op {
            Op::Call(call) => Some(&**call),
            Op::Assign(..) => None,
        })
    }

    /// Every place that it reads or writes.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let operands = self.ops().flat_map(Op::operands).chain(self.exit.operands());
        operands.filter_map(Value::place).chain(self.ops().flat_map(Op::targets))
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let ops = self.instructions.iter_mut().flat_map(|instruction| instruction.op.places_mut());
        ops.chain(self.exit.operands_mut().filter_map(Value::place_mut))
    }

    /// Where the block gives a private variable the value that it ends with, and how, if working
    /// that out again at the block's end would give the same.
    pub fn source_of(&self, value: Value, symbols: &Symbols) -> Option<(usize, Expression)> {
        self.source_before(self.instructions.len(), value, symbols)
    }

    /// The same, as if the block ended before this position.
    pub fn source_before(
        &self,
        end: usize,
        value: Value,
        symbols: &Symbols,
    ) -> Option<(usize, Expression)> {
        let place = value.place().filter(|place| symbols.is_private(place.symbol))?;
        let mut near = (end.saturating_sub(REACH)..end).rev();
        let position = near.find(|&at| self.instructions[at].op.targets().any(|it| it == place))?;
        let Op::Assign(_, expression) = self.instructions[position].op else { return None };
        let spoils = |later: &Instruction| match later.op {
            Op::Assign(written, _) => expression.depends_on(written),
            Op::Call(_) => true,
        };
        let is_volatile =
            expression.operands().flat_map(Value::reads).any(|it| symbols[it].volatile);
        (!is_volatile && !self.instructions[position..end].iter().any(spoils))
            .then_some((position, expression))
    }

    /// The functions of the program that it calls.
    pub fn callees(&self) -> impl Iterator<Item = SymbolId> {
        self.calls().filter_map(|call| match call.callee {
            Callee::Function(label) => Some(label),
            _ => None,
        })
    }

    /// Puts other symbols in the place of those that it mentions.
    pub fn rename(&mut self, mut new_name: impl FnMut(SymbolId) -> SymbolId) {
        for instruction in &mut self.instructions {
            instruction.op.operands_mut().for_each(|value| value.rename(&mut new_name));
            match &mut instruction.op {
                Op::Assign(place, _) => place.rename(&mut new_name),
                Op::Call(call) => {
                    call.results.iter_mut().flatten().for_each(|result| *result = new_name(*result))
                }
            }
        }
        self.exit.operands_mut().for_each(|value| value.rename(&mut new_name));
    }
}

impl Value {
    fn rename(&mut self, new_name: &mut impl FnMut(SymbolId) -> SymbolId) {
        match self {
            Value::Place(place) => place.rename(new_name),
            Value::Immediate(Immediate::Low(symbol, _) | Immediate::High(symbol, _)) => {
                *symbol = new_name(*symbol);
            }
            Value::Immediate(Immediate::Number(_)) => {}
        }
    }
}

impl Place {
    fn rename(&mut self, new_name: &mut impl FnMut(SymbolId) -> SymbolId) {
        self.symbol = new_name(self.symbol);
        self.index = self.index.map(&mut *new_name);
        self.pointer = self.pointer.map(|pointer| Pointer::starting_at(new_name(pointer.low())));
    }
}

impl Function {
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.iter().flat_map(Block::ops)
    }

    /// How many times each symbol is read.
    pub fn read_counts(&self) -> FxHashMap<SymbolId, usize> {
        let exits = self.blocks.iter().flat_map(|block| block.exit.operands());
        let mut counts = FxHashMap::default();
        for read in self.ops().flat_map(Op::reads).chain(exits.flat_map(Value::reads)) {
            *counts.entry(read).or_default() += 1;
        }
        counts
    }

    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for successor in block.exit.successors() {
                predecessors[successor].push(id);
            }
        }
        predecessors
    }

    /// Whether each block is jumped back to. Every loop has such a block.
    pub fn loop_starts(&self) -> Vec<bool> {
        let mut starts = vec![false; self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.exit.successors().for_each(|target| starts[target] |= target <= id);
        }
        starts
    }

    /// Whether each block can go on to a return or a call. One that cannot is in a loop for ever,
    /// where a test may be watching the globals.
    pub fn blocks_that_settle(&self) -> Vec<bool> {
        let (predecessors, mut settles) = (self.predecessors(), vec![false; self.blocks.len()]);
        let is_end =
            |block: &Block| matches!(block.exit, Exit::Return(_)) || block.calls().next().is_some();
        let mut pending = Vec::from_iter((0..settles.len()).filter(|&id| is_end(&self.blocks[id])));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut settles[id], true) {
                pending.extend(&predecessors[id]);
            }
        }
        settles
    }

    /// Lays the blocks out in this order. No block that is kept may jump to one that is left out.
    pub fn reorder(&mut self, order: &[BlockId]) {
        let mut new_ids = vec![BlockId::MAX; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| new_ids[old] = new);
        let mut old: Vec<Option<Block>> = self.blocks.drain(..).map(Some).collect();
        self.blocks.extend(order.iter().filter_map(|&id| old[id].take()));
        for target in self.blocks.iter_mut().flat_map(|block| block.exit.successors_mut()) {
            *target = new_ids[*target];
        }
    }

    /// The private symbols that are alive just before each block's exit.
    pub fn live_at_exits(&self, symbols: &Symbols) -> Vec<LiveSet> {
        let add_exit_reads = |block: &Block, live: &mut LiveSet| {
            let reads = block.exit.operands().flat_map(Value::reads);
            reads.filter(|&symbol| symbols.is_private(symbol)).for_each(|read| live.insert(read));
        };
        let usage = self.blocks.iter().map(|block| {
            let mut exposed = LiveSet::default();
            add_exit_reads(block, &mut exposed);
            block.ops().rev().for_each(|op| op.step_back(&mut exposed, symbols));
            let written = block.ops().flat_map(Op::targets).map(|target| target.symbol).collect();
            let mut successors = block.exit.successors();
            Usage { exposed, written, successors: [successors.next(), successors.next()] }
        });
        let mut live = live_out(&Vec::from_iter(usage));
        self.blocks.iter().zip(&mut live).for_each(|(block, live)| add_exit_reads(block, live));
        live
    }

    /// The private symbols that are alive at the start of each block.
    pub fn live_on_entry(&self, symbols: &Symbols) -> Vec<LiveSet> {
        let mut live = self.live_at_exits(symbols);
        for (block, live) in self.blocks.iter().zip(&mut live) {
            block.ops().rev().for_each(|op| op.step_back(live, symbols));
        }
        live
    }

    /// Writes the function again, with whatever `replace` emits in the place of each instruction.
    pub fn rewrite(&mut self, symbols: &mut Symbols, replace: impl FnMut(&mut Builder, Op)) {
        self.rebuild(symbols, |_| {}, replace);
    }

    /// Starts the function with whatever `emit` emits.
    pub fn prepend(&mut self, symbols: &mut Symbols, emit: impl FnOnce(&mut Builder)) {
        self.rebuild(symbols, emit, |builder, op| builder.push(op));
    }

    fn rebuild(
        &mut self,
        symbols: &mut Symbols,
        begin: impl FnOnce(&mut Builder),
        replace: impl FnMut(&mut Builder, Op),
    ) {
        let blocks = std::mem::take(&mut self.blocks);
        let mut builder = Builder::new(symbols, blocks[0].exit_origin);
        builder.weight = blocks[0].weight;
        begin(&mut builder);
        builder.copy_blocks(blocks, replace, |builder, value| builder.close(Exit::Return(value)));
        self.blocks = builder.finish();
    }
}

impl Op {
    /// Turns the private symbols alive after the instruction into those alive before it.
    pub fn step_back(&self, live: &mut LiveSet, symbols: &Symbols) {
        self.targets().for_each(|target| live.remove(target.symbol));
        self.reads().filter(|&read| symbols.is_private(read)).for_each(|read| live.insert(read));
    }

    /// The places that it reads, and the one that it assigns to.
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let (target, expression, arguments) = match self {
            Op::Assign(target, expression) => (Some(target), Some(expression), &mut [][..]),
            Op::Call(call) => (None, None, &mut call.arguments[..]),
        };
        let operands = expression.into_iter().flat_map(Expression::operands_mut).chain(arguments);
        operands.filter_map(Value::place_mut).chain(target)
    }

    /// Every symbol that the instruction names.
    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> {
        let addresses = self.operands().filter_map(Value::address_of);
        self.reads().chain(self.targets().map(|place| place.symbol)).chain(addresses)
    }
}

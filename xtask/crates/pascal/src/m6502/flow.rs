//! The basic blocks of a compiled routine, and what is alive in them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Access, Interfaces, Item, Line, Mnemonic, Registers};
use crate::dataflow::{LiveSet, Usage, live_out};
use crate::symbols::{Pointer, SymbolId, Symbols};

/// What it takes to know the effect of any line of a routine.
pub struct Flow<'a> {
    pub symbols: &'a Symbols,
    pub interfaces: &'a Interfaces,
    /// What `rts` hands back.
    pub results: Registers,
}

pub struct Block {
    pub lines: Range<usize>,
    /// Where its last line jumps to, and the block that it runs on into.
    pub successors: [Option<usize>; 2],
    pub live_out: Live,
}

#[derive(Debug, Clone, Default)]
pub struct Live {
    pub registers: Registers,
    /// Private symbols.
    pub cells: LiveSet<SymbolId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource {
    Register(Registers),
    Cell(SymbolId),
}

impl Flow<'_> {
    pub fn blocks(&self, lines: &[Line]) -> Vec<Block> {
        let mut blocks = split(lines);
        let usage = blocks.iter().map(|block| self.usage(&lines[block.lines.clone()], block));
        for (live, block) in live_out(usage.collect()).into_iter().zip(&mut blocks) {
            for resource in live.iter() {
                match resource {
                    Resource::Register(one) => {
                        block.live_out.registers = block.live_out.registers | one
                    }
                    Resource::Cell(cell) => block.live_out.cells.insert(cell),
                }
            }
        }
        blocks
    }

    /// What the line does, its callee's part included.
    pub fn access(&self, line: &Line) -> Access {
        let Item::Instruction(mnemonic, operand) = line.item else {
            return Access::of(Mnemonic::Nop, super::Operand::None);
        };
        let access = Access::of(mnemonic, operand);
        match (mnemonic, operand.symbol()) {
            (Mnemonic::Jsr, Some(callee)) => {
                let callee = &self.interfaces[&callee];
                Access { reads: callee.inputs, writes: callee.changes, ..access }
            }
            (Mnemonic::Rts, _) => Access { reads: self.results, ..access },
            _ => access,
        }
    }

    /// The callee's own locals that a `jsr` passes arguments in.
    pub fn memory_arguments(&self, line: &Line) -> &[SymbolId] {
        match (line.mnemonic(), line.target()) {
            (Some(Mnemonic::Jsr), Some(callee)) => &self.interfaces[&callee].memory_inputs,
            _ => &[],
        }
    }

    /// Turns what is alive after the line into what is alive before it.
    pub fn step_back(&self, line: &Line, live: &mut Live) {
        let access = self.access(line);
        live.registers = live.registers.without(access.writes) | access.reads;
        if let Some(address) = access.stores {
            live.cells.remove(address.symbol);
        }
        let loaded = access.loads.map(|address| address.symbol);
        let pointer =
            loaded.and_then(|low| self.symbols[low].pointer.filter(|_| access.is_indirect));
        let loaded = loaded.into_iter().chain(pointer.map(Pointer::high));
        for cell in loaded.chain(self.memory_arguments(line).iter().copied()) {
            if self.symbols.is_private(cell) {
                live.cells.insert(cell);
            }
        }
    }

    fn usage(&self, lines: &[Line], block: &Block) -> Usage<Resource> {
        let (mut live, mut changed, mut written) = (Live::default(), Registers::NONE, Vec::new());
        for line in lines.iter().rev() {
            self.step_back(line, &mut live);
            let access = self.access(line);
            changed = changed | access.writes;
            written.extend(access.stores.map(|address| Resource::Cell(address.symbol)));
        }
        written.extend(changed.members().map(Resource::Register));
        let mut exposed = LiveSet::default();
        live.registers.members().for_each(|register| exposed.insert(Resource::Register(register)));
        live.cells.iter().for_each(|cell| exposed.insert(Resource::Cell(cell)));
        Usage { exposed, written, successors: block.successors }
    }
}

fn split(lines: &[Line]) -> Vec<Block> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut block_of = FxHashMap::default();
    for run in lines.chunk_by(|line, next| {
        line.label().is_some()
            || (line.target().is_none() || line.is_straight())
                && line.mnemonic() != Some(Mnemonic::Rts)
                && next.label().is_none()
    }) {
        block_of.extend(run.iter().filter_map(Line::label).map(|label| (label, ranges.len())));
        let start = ranges.last().map_or(0, |range| range.end);
        ranges.push(start..start + run.len());
    }
    let count = ranges.len();
    let blocks = ranges.into_iter().enumerate().map(|(id, range)| {
        let last = &lines[range.end - 1];
        let jumps_to = last.target().filter(|_| !last.is_straight()).map(|label| block_of[&label]);
        let runs_on = id + 1 < count && !last.mnemonic().is_some_and(Mnemonic::never_runs_on);
        Block {
            lines: range,
            successors: [jumps_to, runs_on.then_some(id + 1)],
            live_out: Live::default(),
        }
    });
    blocks.collect()
}

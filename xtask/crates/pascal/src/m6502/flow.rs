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
    pub cells: LiveSet,
}

impl Flow<'_> {
    pub fn blocks(&self, lines: &[Line]) -> Vec<Block> {
        let mut blocks = split(lines);
        let usage = blocks.iter().map(|block| self.usage(&lines[block.lines.clone()], block));
        let (cells, registers): (Vec<_>, Vec<_>) = usage.unzip();
        for (block, (cells, registers)) in
            blocks.iter_mut().zip(live_out(&cells).into_iter().zip(live_out(&registers)))
        {
            let registers =
                Registers::ALL.members().filter(|&it| registers.has(stand_in(it))).collect();
            block.live_out = Live { registers, cells };
        }
        blocks
    }

    /// The registers and flags that are alive just before each line.
    pub fn live_before(&self, lines: &[Line]) -> Vec<Registers> {
        let mut before = vec![Registers::NONE; lines.len()];
        for block in self.blocks(lines) {
            let mut live = block.live_out.registers;
            for position in block.lines.rev() {
                let access = self.access(&lines[position]);
                live = live.without(access.writes) | access.reads;
                before[position] = live;
            }
        }
        before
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

    /// That of the cells, and that of the registers.
    fn usage(&self, lines: &[Line], block: &Block) -> (Usage, Usage) {
        let (mut live, mut changed, mut written) =
            (Live::default(), Registers::NONE, LiveSet::default());
        for line in lines.iter().rev() {
            self.step_back(line, &mut live);
            let access = self.access(line);
            changed = changed | access.writes;
            access.stores.inspect(|address| written.insert(address.symbol));
        }
        let usage = |exposed, written| Usage { exposed, written, successors: block.successors };
        let set = |registers: Registers| registers.members().map(stand_in).collect();
        (usage(live.cells, written), usage(set(live.registers), set(changed)))
    }
}

/// What stands for one register or flag in a set that has nothing else.
fn stand_in(register: Registers) -> SymbolId {
    SymbolId::at(Registers::ALL.members().take_while(|&other| other != register).count())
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

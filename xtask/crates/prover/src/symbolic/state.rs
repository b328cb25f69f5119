//! The machine part-way through a routine, for the inputs that lead there.

use std::collections::BTreeMap;

use super::entry::{Cell, Entry};
use crate::contract::Callee;
use crate::cpu::Registers;
use crate::cpu::register::F;
use crate::logic::{Bit, Byte, Graph};
use crate::{Place, Slot};

#[derive(Clone)]
pub struct State {
    pub pc: u16,
    /// A routine may point the stack at its own data for a while.
    pub stack_pointer: Cell,
    /// The calls under way: each one's address, and the stack pointer just inside it.
    pub calls: Vec<(u16, Cell)>,
    pub registers: Registers,
    pub written: BTreeMap<Cell, Byte>,
    pub cycles: Counter,
    /// Each condition met on the way here, and its conjunction with all before it.
    path: Vec<(Bit, Bit)>,
    /// What to choose when the next instruction, which split the path, is run again.
    pub choices: Vec<u16>,
}

impl State {
    pub fn at_entry(entry: &mut Entry, callee: &Callee, requires: Bit) -> Self {
        let mut state = Self {
            pc: callee.entry,
            stack_pointer: Cell::Stack(0),
            calls: Vec::new(),
            registers: entry.registers,
            written: BTreeMap::new(),
            cycles: Counter::default(),
            path: vec![(requires, requires)],
            choices: Vec::new(),
        };
        for (to, from) in &callee.moves {
            let bits = match *to {
                Slot::Flag(bit) => &mut state.registers[F][usize::from(bit)..][..1],
                Slot::Register(register) => &mut state.registers[usize::from(register)],
                Slot::Memory(at) => {
                    state.written.entry(Cell::Memory(at)).or_insert([Bit::FALSE; 8])
                }
            };
            bits.copy_from_slice(&entry.bits(*from));
        }
        state
    }

    /// True for the inputs that lead here.
    pub fn condition(&self) -> Bit {
        self.path[self.path.len() - 1].1
    }

    pub fn assume(&mut self, graph: &Graph, condition: Bit) {
        let both = graph.and(self.condition(), condition);
        if graph.has_batch() {
            self.path = vec![(graph.surely(both), graph.surely(both))];
        } else {
            self.path.push((condition, both));
        }
    }

    /// Everything that it holds.
    pub fn all_bits(&self) -> impl Iterator<Item = Bit> {
        let bytes = self.registers.iter().chain(self.written.values()).flatten();
        bytes.chain(&self.cycles.extra).copied().chain([self.condition()])
    }

    /// Keeps a long path from building a long circuit on undeclared state, in a batch.
    pub fn blur(&mut self, graph: &Graph) {
        if graph.has_batch() {
            let bits = self.registers.iter_mut().chain(self.written.values_mut()).flatten();
            bits.for_each(|bit| *bit = graph.blurred(*bit));
        }
    }

    /// For when every input leads here.
    pub fn forget_path(&mut self) {
        self.path.truncate(1);
    }

    /// What it costs to copy or merge, in instructions.
    pub fn weight(&self) -> u64 {
        (self.written.len() / 4 + self.path.len() / 32) as u64
    }

    pub fn cell(&self, entry: &mut Entry, cell: Cell) -> Byte {
        self.written.get(&cell).copied().unwrap_or_else(|| entry.cell(cell))
    }

    pub fn place(&self, entry: &mut Entry, place: &Place) -> Vec<Bit> {
        place.slots().iter().flat_map(|slot| self.bits(entry, *slot)).collect()
    }

    fn bits(&self, entry: &mut Entry, slot: Slot) -> Vec<Bit> {
        match slot {
            Slot::Flag(bit) => vec![self.registers[F][usize::from(bit)]],
            Slot::Register(register) => self.registers[usize::from(register)].to_vec(),
            Slot::Memory(address) => self.cell(entry, Cell::Memory(address)).to_vec(),
        }
    }

    /// Takes in a state that other inputs have brought to the same place.
    pub fn merge(&mut self, other: Self, entry: &mut Entry) {
        let graph = entry.graph;
        let mine = self.join_paths(graph, &other);
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            *ours = graph.select(mine, *ours, theirs);
        }
        for cell in other.written.keys() {
            self.written.entry(*cell).or_insert_with(|| entry.cell(*cell));
        }
        for (cell, ours) in &mut self.written {
            *ours = graph.select(mine, *ours, other.cell(entry, *cell));
        }
        self.cycles = self.cycles.select(graph, mine, &other.cycles);
    }

    /// Makes its condition true for `other`'s inputs too. Gives a bit that tells its own from those.
    fn join_paths(&mut self, graph: &Graph, other: &Self) -> Bit {
        // In a batch a condition is one row, however it came about.
        if graph.has_batch() {
            let (mine, either) = (self.condition(), graph.or(self.condition(), other.condition()));
            self.path[0] = (either, either);
            return mine;
        }
        let shared =
            self.path.iter().zip(&other.path).take_while(|(ours, theirs)| ours == theirs).count();
        let [ours, theirs] = [&self.path, &other.path]
            .map(|path| graph.all(path[shared..].iter().map(|step| step.0)));
        // The branch at which they parted tells them apart with the fewest gates.
        let mine = match (self.path.get(shared), other.path.get(shared)) {
            (Some(first), Some(second)) if first.0 == !second.0 => first.0,
            _ => ours,
        };
        self.path.truncate(shared);
        if ours != !theirs {
            self.assume(graph, graph.or(ours, theirs));
        }
        mine
    }
}

/// Cycles so far: a constant, plus as few bits as will hold the part that varies.
#[derive(Clone)]
pub struct Counter {
    pub base: u64,
    pub extra: [Bit; Self::BITS],
    /// No input makes `extra` larger than this.
    pub most_extra: u64,
}

impl Default for Counter {
    fn default() -> Self {
        Self { base: 0, extra: [Bit::FALSE; Self::BITS], most_extra: 0 }
    }
}

impl Counter {
    /// Enough for more instructions than there is time to run.
    pub const BITS: usize = 40;

    pub fn add(&mut self, graph: &Graph, cycles: u32, one_more: Bit) {
        self.base += u64::from(cycles);
        match one_more.known() {
            Some(one_more) => self.base += u64::from(one_more),
            None => {
                self.extra = graph.add(self.extra, [Bit::FALSE; Self::BITS], one_more)[0];
                self.most_extra += 1;
                self.trim();
            }
        }
    }

    fn select(&self, graph: &Graph, mine: Bit, other: &Self) -> Self {
        let base = self.base.min(other.base);
        let [ours, theirs] =
            [self, other].map(|counter| graph.offset(counter.extra, (counter.base - base) as i64));
        let most_extra = (self.base + self.most_extra).max(other.base + other.most_extra) - base;
        let mut merged = Self { base, extra: graph.select(mine, ours, theirs), most_extra };
        merged.trim();
        merged
    }

    fn trim(&mut self) {
        self.extra[(u64::BITS - self.most_extra.leading_zeros()) as usize..].fill(Bit::FALSE);
    }
}

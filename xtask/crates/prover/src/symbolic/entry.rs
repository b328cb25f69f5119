//! The machine as the routine finds it: a variable for every bit that is not known.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::order::groups;
use crate::concrete::Call;
use crate::cpu::Registers;
use crate::cpu::register::F;
use crate::logic::{Bit, Byte, Graph, Model, Rank, Solver, Word, constant, split, word};
use crate::{Contract, Cpu, Slot};

/// An array of more bytes than this is a table, not a row of operands.
const MAX_OPERAND_BYTES: usize = 16;

pub struct Entry<'a> {
    pub graph: &'a Graph,
    pub contract: &'a Contract<'a>,
    pub registers: Registers,
    pub stack_pointer: Word,
    /// The word on top of the stack.
    pub return_link: Word,
    /// The unknown bytes that have been looked at.
    cells: BTreeMap<Cell, Byte>,
    /// Bytes of an image that does not tell code from data, known because they were executed.
    pub fetched: BTreeSet<u16>,
    /// The inputs that hold a function of the others, and not variables of their own.
    pub defined: BTreeSet<Slot>,
    /// Every address that has been looked at.
    pub consulted: FxHashSet<u16>,
}

impl<'a> Entry<'a> {
    pub fn new(graph: &'a Graph, contract: &'a Contract<'a>) -> Self {
        let cpu = contract.image.cpu();
        let stack_pointer = match cpu {
            Cpu::Z80 => graph.operand(),
            Cpu::Mos6502 => word(graph.operand(), constant(1_u8)),
        };
        let return_link = graph.operand();
        let cells = (cpu.stack_top()..).map(Cell::Stack).zip(split(return_link)).collect();
        let registers = from_fn(|_| graph.operand());
        let mut entry = Self {
            graph,
            contract,
            registers,
            stack_pointer,
            return_link,
            cells,
            fetched: BTreeSet::new(),
            defined: BTreeSet::new(),
            consulted: FxHashSet::default(),
        };
        let groups = groups(contract);
        for input in &contract.inputs {
            let mut significance = 0;
            for slot in input.place.slots() {
                let group = groups.get(slot).copied().unwrap_or(0);
                let rank = |bit| match input.is_array {
                    true if input.place.slots().len() > MAX_OPERAND_BYTES => Rank::Bulk,
                    true => Rank::Operand { group, significance: Reverse(bit) },
                    false => Rank::Operand { group, significance: Reverse(significance + bit) },
                };
                entry
                    .bits_mut(*slot)
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, bit)| *bit = graph.variable(rank(index)));
                significance += slot.bits();
            }
        }
        for (register, bits) in entry.registers.iter_mut().enumerate() {
            *bits = graph.bitwise(*bits, constant(cpu.mask(register)), Graph::and);
        }
        entry
    }

    pub fn cell(&mut self, cell: Cell) -> Byte {
        if let Cell::Memory(address) = cell {
            self.consulted.insert(address);
            if let Some(value) = self.known(address) {
                return constant(value);
            }
        }
        // An undeclared byte may be either, but so few are operands that it does no harm to guess.
        let is_operand = self.cells.len() < MAX_OPERAND_BYTES * 2;
        let unknown = || {
            if is_operand {
                self.graph.operand()
            } else {
                from_fn(|_| self.graph.variable(Rank::Bulk))
            }
        };
        *self.cells.entry(cell).or_insert_with(unknown)
    }

    pub fn known(&self, address: u16) -> Option<u8> {
        let fetched = self.fetched.contains(&address).then(|| self.contract.image.byte(address));
        self.contract.known(address).or(fetched)
    }

    pub fn bits(&mut self, slot: Slot) -> Vec<Bit> {
        match slot {
            Slot::Memory(address) => self.cell(Cell::Memory(address)).to_vec(),
            _ => self.bits_mut(slot).to_vec(),
        }
    }

    /// The inputs' variables, the most significant first.
    pub fn input_bits(&mut self) -> Vec<Bit> {
        let mut ranked = Vec::new();
        for input in &self.contract.inputs {
            let mut slots = input.place.slots().to_vec();
            slots.retain(|slot| !self.defined.contains(slot));
            let bits = slots.into_iter().flat_map(|slot| self.bits(slot)).enumerate();
            ranked.extend(
                bits.map(|(index, bit)| (if input.is_array { index % 8 } else { index }, bit)),
            );
        }
        ranked.sort_by_key(|(significance, _)| Reverse(*significance));
        ranked.into_iter().map(|(_, bit)| bit).filter(|bit| bit.known().is_none()).collect()
    }

    /// Makes constants of the input bits that can take only one value.
    pub fn pin(&mut self, values: &BTreeMap<Bit, bool>) {
        for bit in self
            .contract
            .input_slots()
            .flat_map(|slot| (0..slot.bits()).map(move |index| (slot, index)))
        {
            let bit = &mut self.bits_mut(bit.0)[bit.1];
            *bit = values.get(bit).map_or(*bit, |value| (*value).into());
        }
    }

    /// The flag, register or byte of memory that holds this variable.
    pub fn slot_of(&self, variable: Bit) -> Option<Slot> {
        let flag = self.registers[F].iter().position(|bit| *bit == variable);
        let register = self.registers.iter().position(|bits| bits.contains(&variable));
        let memory = self.cells.iter().find_map(|(cell, bits)| match cell {
            Cell::Memory(address) if bits.contains(&variable) => Some(Slot::Memory(*address)),
            _ => None,
        });
        flag.map(|it| Slot::Flag(it as u8))
            .or(register.map(|it| Slot::Register(it as u8)))
            .or(memory)
    }

    /// What makes a call plain, most important first: the usual stack, loaded data as it was
    /// assembled, small inputs, and zeros elsewhere.
    pub fn wishes(&mut self, usual: &Call) -> Vec<Bit> {
        let image = self.contract.image;
        let equal = |bits: &[Bit], value: u16| -> Vec<Bit> {
            bits.iter()
                .enumerate()
                .rev()
                .map(|(index, bit)| bit.is(value >> index & 1 == 1))
                .collect()
        };
        let mut wishes = [
            equal(&self.stack_pointer, usual.stack_pointer),
            equal(&self.return_link, usual.return_link),
        ]
        .concat();
        let inputs: BTreeSet<Slot> = self.contract.input_slots().collect();
        for (cell, bits) in self.cells.iter().rev() {
            if let Cell::Memory(address) = *cell
                && image.kind(address).is_loaded()
                && !inputs.contains(&Slot::Memory(address))
            {
                wishes.extend(equal(bits, image.byte(address).into()));
            }
        }
        wishes.extend(self.input_bits().into_iter().map(|bit| !bit));
        let mut wished: BTreeSet<Bit> = wishes.iter().flat_map(|bit| [*bit, !*bit]).collect();
        let rest = self.registers.iter().chain(self.cells.values()).flat_map(|bits| equal(bits, 0));
        wishes.extend(rest.filter(|wish| wished.insert(*wish)));
        wishes.retain(|wish| wish.known().is_none());
        wishes
    }

    /// The first byte of loaded data, neither an input nor written, that has one of `variables`.
    pub fn loaded_data_among(&self, variables: &BTreeSet<Bit>) -> Option<u16> {
        let contract = self.contract;
        self.cells.iter().find_map(|(cell, bits)| {
            let Cell::Memory(address) = *cell else { return None };
            let is_declared =
                contract.varying.contains(&address) || contract.writable.contains(&address);
            let is_read = bits.iter().any(|bit| variables.contains(bit));
            (is_read && !is_declared && contract.image.kind(address).is_loaded_data())
                .then_some(address)
        })
    }

    /// The call that `model` describes.
    pub fn call(&self, solver: &mut Solver, model: &Model) -> Call {
        let mut number = |bits: &[Bit]| solver.number(model, bits) as u16;
        let (stack_pointer, return_link) = (number(&self.stack_pointer), number(&self.return_link));
        let registers = self.registers.map(|bits| number(&bits) as u8);
        let mut call =
            Call { registers, stack_pointer, return_link, memory: BTreeMap::new(), device_seed: 0 };
        let cpu = self.contract.image.cpu();
        for (cell, bits) in &self.cells {
            let address = match *cell {
                Cell::Memory(address) => address,
                Cell::Stack(offset) if (0..2).contains(&(offset - cpu.stack_top())) => continue,
                Cell::Stack(offset) => cpu.stack_address(stack_pointer, offset),
            };
            call.memory.insert(address, number(bits) as u8);
        }
        call
    }

    /// Everything that it holds.
    pub fn all_bits(&self) -> impl Iterator<Item = Bit> {
        self.registers.iter().chain(self.cells.values()).flatten().copied()
    }

    pub fn bits_mut(&mut self, slot: Slot) -> &mut [Bit] {
        match slot {
            Slot::Flag(bit) => std::slice::from_mut(&mut self.registers[F][usize::from(bit)]),
            Slot::Register(register) => &mut self.registers[usize::from(register)],
            Slot::Memory(address) => {
                self.cells.entry(Cell::Memory(address)).or_insert([Bit::FALSE; 8])
            }
        }
    }
}

/// A byte of memory. The stack is apart from the rest, because a proof holds wherever it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Memory(u16),
    /// By its distance from the stack pointer at entry.
    Stack(i16),
}

//! Memory, the stack and branching, as one instruction on one path sees them.

use super::entry::Cell;
use super::explorer::Explorer;
use super::state::State;
use crate::cpu::Bus;
use crate::image::Kind;
use crate::logic::{Bit, Byte, Word, constant, known};
use crate::{Cpu, MAX_ADDRESSES, Obstacle};

/// The most instructions that one self-modified opcode may be.
const MAX_OPCODES: usize = 64;
const NOTHING: Byte = [Bit::FALSE; 8];

/// After an obstacle the instruction runs on to its end, and its result is thrown away.
pub(super) struct Step<'s, 'x, 'a> {
    explorer: &'s mut Explorer<'x, 'a>,
    state: &'s mut State,
    cpu: Cpu,
    next: u16,
    choices_made: usize,
    obstacle: Option<Obstacle>,
}

impl<'s, 'x, 'a> Step<'s, 'x, 'a> {
    pub fn new(explorer: &'s mut Explorer<'x, 'a>, state: &'s mut State) -> Self {
        let cpu = explorer.entry.contract.image.cpu();
        Self { explorer, next: state.pc, state, cpu, choices_made: 0, obstacle: None }
    }

    /// The address after the instruction, and what stopped it.
    pub fn finish(self) -> (u16, Option<Obstacle>) {
        self.state.choices.clear();
        (self.next, self.obstacle)
    }

    fn stop(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// Carries on with one of the values that `list` gives for `bits`, and forks for the others.
    fn choose(&mut self, bits: &[Bit], list: impl FnOnce(&mut Self) -> Vec<u16>) -> u16 {
        if let Some(value) = known(bits) {
            return value;
        }
        if self.choices_made == self.state.choices.len() {
            let values = if self.obstacle.is_none() { list(self) } else { Vec::new() };
            let graph = self.explorer.entry.graph;
            for &value in values.iter().skip(1) {
                let mut fork = self.state.clone();
                fork.assume(graph, graph.has_value(bits, value));
                fork.choices.push(value);
                self.explorer.charge(fork.weight());
                self.explorer.splitting.push(fork);
            }
            if values.len() > 1 {
                self.state.assume(graph, graph.has_value(bits, values[0]));
            }
            // No value at all means that no input comes this way, which a later question confirms.
            if values.is_empty() {
                let data = self.explorer.data_behind(bits);
                self.stop(Obstacle::UnknownOpcode { at: self.state.pc, data });
            }
            self.state.choices.push(values.first().copied().unwrap_or(0));
        }
        self.choices_made += 1;
        self.state.choices[self.choices_made - 1]
    }

    /// The cells that `address` can be, each under its value of the bits that are returned.
    fn cells(&mut self, address: Word, limit: usize) -> (Word, Vec<(u16, Cell)>) {
        let (at, entry) = (self.state.pc, &*self.explorer.entry);
        let (graph, image, stack_pointer) =
            (entry.graph, entry.contract.image, entry.stack_pointer);
        let on_stack = self.explorer.stack_is_exposed && known(&address).is_none() && {
            let support = self.explorer.support(&address);
            stack_pointer.iter().any(|bit| support.contains(bit))
        };
        let key =
            if on_stack { graph.subtract(address, stack_pointer, Bit::FALSE)[0] } else { address };
        if on_stack && self.cpu == Cpu::Mos6502 {
            // Indexing does not wrap in page 1 as the stack does, but what the caller pushed is inside it.
            let offsets = self.explorer.values(self.state, &key, MAX_ADDRESSES).unwrap_or_default();
            let above = offsets.into_iter().map(u16::cast_signed).filter(|offset| *offset > 0);
            let above = above.filter(|offset| self.cpu.stack_reach().contains(offset)).max();
            self.explorer.assume_stack_reaches(above.unwrap_or(0));
        }
        let cell = |value: u16| match on_stack {
            true => self
                .cpu
                .stack_reach()
                .contains(&value.cast_signed())
                .then_some(Cell::Stack(value.cast_signed())),
            false => Some(Cell::Memory(image.canonical(value))),
        };
        let values =
            self.explorer.values(self.state, &key, limit).filter(|values| !values.is_empty());
        let cells: Option<Vec<_>> = values.and_then(|values| {
            values.into_iter().map(|value| Some((value, cell(value)?))).collect()
        });
        if cells.is_none() {
            let obstacle = match limit {
                1 => Obstacle::Stack { at },
                _ => Obstacle::UnknownAddress { at, data: self.explorer.data_behind(&address) },
            };
            self.stop(obstacle);
        }
        let cells = cells.unwrap_or_default();
        self.explorer.charge(cells.len() as u64 / 8);
        (key, cells)
    }

    fn load(&mut self, cell: Cell) -> Byte {
        if let Cell::Memory(address) = cell {
            self.touch(address, false);
        }
        self.state.cell(self.explorer.entry, cell)
    }

    /// Writes `value` for the inputs that make `when` true.
    fn store(&mut self, cell: Cell, when: Bit, value: Byte) {
        let (graph, contract) = (self.explorer.entry.graph, self.explorer.entry.contract);
        let allowed = match cell {
            Cell::Memory(address) => {
                self.touch(address, true);
                let allowed = contract.may_write(self.explorer.callee, address)
                    && contract.image.is_ram(address);
                if allowed {
                    self.explorer.found.footprint.overwritten.insert(address);
                }
                allowed
            }
            // Below the stack pointer an interrupt may write; above the return address is the caller's.
            Cell::Stack(offset) => {
                let offset = offset - self.cpu.stack_top();
                let is_live = matches!(self.state.stack_pointer, Cell::Stack(top) if top <= offset);
                is_live && (offset < 2 || contract.is_costs_only())
            }
        };
        if self.obstacle.is_some() {
            return;
        }
        if !allowed {
            self.explorer.misbehave(graph.and(self.state.condition(), when));
        }
        let value = match when {
            Bit::TRUE => value,
            _ => graph.select(when, value, self.state.cell(self.explorer.entry, cell)),
        };
        self.state.written.insert(cell, value);
    }

    fn touch(&mut self, address: u16, writing: bool) {
        match self.explorer.entry.contract.image.kind(address) {
            Kind::Rom if !writing => {}
            Kind::Io | Kind::Rom => {
                self.stop(Obstacle::Io { at: self.state.pc, address: Some(address) })
            }
            _ => _ = self.explorer.found.footprint.touched.insert(address),
        }
    }

    /// The cell that is this far from the stack pointer.
    fn beside_stack_pointer(&self, by: i16) -> Cell {
        match self.state.stack_pointer {
            Cell::Stack(offset) => Cell::Stack(offset + by),
            Cell::Memory(address) => Cell::Memory(self.cpu.stack_address(address, by)),
        }
    }

    fn move_stack_pointer(&mut self, to: Cell) {
        self.state.stack_pointer = to;
        let Cell::Stack(offset) = to else { return };
        if !(-self.cpu.max_stack()..=*self.cpu.stack_reach().end()).contains(&offset) {
            self.stop(Obstacle::Stack { at: self.state.pc });
        } else if offset < 0 {
            let reached = self
                .explorer
                .found
                .depths
                .entry(offset.unsigned_abs().into())
                .or_insert(Bit::FALSE);
            *reached = self.explorer.entry.graph.or(*reached, self.state.condition());
        }
    }
}

impl Bus for Step<'_, '_, '_> {
    fn opcode(&mut self) -> u8 {
        let byte = self.operand();
        self.choose(&byte, |step| {
            step.explorer.values(step.state, &byte, MAX_OPCODES).unwrap_or_default()
        }) as u8
    }

    fn operand(&mut self) -> Byte {
        let contract = self.explorer.entry.contract;
        let address = contract.image.canonical(self.next);
        self.next = self.next.wrapping_add(1);
        match contract.image.kind(address) {
            Kind::Io => self.stop(Obstacle::Io { at: self.state.pc, address: Some(address) }),
            Kind::Unsorted if !contract.varying.contains(&address) => {
                self.explorer.entry.fetched.insert(address);
            }
            _ => {}
        }
        self.state.cell(self.explorer.entry, Cell::Memory(address))
    }

    fn pc(&self) -> u16 {
        self.next
    }

    fn decide(&mut self, condition: Bit) -> bool {
        self.choose(&[condition], |step| step.explorer.outcomes(step.state, condition)) == 1
    }

    fn read(&mut self, address: Word) -> Byte {
        let (key, cells) = self.cells(address, MAX_ADDRESSES);
        let table: Vec<_> =
            cells.into_iter().map(|(value, cell)| (value, self.load(cell))).collect();
        if table.is_empty() { NOTHING } else { self.explorer.entry.graph.look_up(&key, &table) }
    }

    fn write(&mut self, address: Word, value: Byte) {
        let (key, cells) = self.cells(address, MAX_ADDRESSES);
        let (graph, is_certain) = (self.explorer.entry.graph, cells.len() == 1);
        for (which, cell) in cells {
            self.store(
                cell,
                if is_certain { Bit::TRUE } else { graph.has_value(&key, which) },
                value,
            );
        }
    }

    fn push(&mut self, value: Byte) {
        self.move_stack_pointer(self.beside_stack_pointer(-1));
        self.store(self.beside_stack_pointer(self.cpu.stack_top()), Bit::TRUE, value);
    }

    fn pop(&mut self) -> Byte {
        let value = self.load(self.beside_stack_pointer(self.cpu.stack_top()));
        self.move_stack_pointer(self.beside_stack_pointer(1));
        value
    }

    fn stack_pointer(&mut self) -> Word {
        let (graph, at_entry) = (self.explorer.entry.graph, self.explorer.entry.stack_pointer);
        let offset = match self.state.stack_pointer {
            Cell::Memory(address) => return constant(address),
            Cell::Stack(offset) => offset,
        };
        self.explorer.stack_is_exposed = true;
        if self.cpu == Cpu::Mos6502 {
            self.explorer.assume_stack_reaches(offset.max(2));
        }
        graph.offset(at_entry, offset.into())
    }

    fn set_stack_pointer(&mut self, address: Word) {
        if let [(_, cell)] = self.cells(address, 1).1[..] {
            self.move_stack_pointer(cell);
        }
    }

    fn unknown(&mut self) -> Bit {
        self.explorer.entry.graph.unknown()
    }
}

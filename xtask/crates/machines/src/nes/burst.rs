//! Running instructions that only compute, while nothing else can happen.
//!
//! They are most of any program's work. No device is touched and no interrupt can come, so the
//! watchers need be told only of the memory and the stack that are used, and the jumps that are made.

use tetanes_core::cpu::{Cpu, instr::Instr};

use super::Nes;
use super::console::Step;
use super::instruction::{Instruction, Operand, return_link};
use crate::Location;

const ROM_START: u16 = 0x8000;

impl Nes {
    /// Stops before any other kind of instruction, and before any at one of `watched`.
    #[inline(always)]
    pub(super) fn burst(&mut self, watched: &[u16]) {
        let is_watched = self.cases.is_some()
            || self.meter.is_profiling()
            || self.unknowns.has_unknown_banks()
            || self.interrupts.is_following_registers();
        if let Some(end) = self.console.undisturbed_until().filter(|_| !is_watched) {
            match self.is_tracked() {
                true => self.compute_until::<true>(end, watched),
                false => self.compute_until::<false>(end, watched),
            }
        }
    }

    #[inline(never)]
    fn compute_until<const IS_TRACKED: bool>(&mut self, end: u64, watched: &[u16]) {
        while self.console.cycle() < end && self.compute::<IS_TRACKED>(watched).is_some() {}
    }

    /// Executes the next instruction, or gives `None` if it does not belong in a burst.
    #[inline(always)]
    fn compute<const IS_TRACKED: bool>(&mut self, watched: &[u16]) -> Option<()> {
        let instruction = self.console.next_instruction();
        let Location { address: pc, rom_offset } = instruction.location;
        let is_plain = instruction.only_computes
            && rom_offset.is_some()
            && (ROM_START..Cpu::NMI_VECTOR).contains(&pc);
        if !is_plain || !watched.is_empty() && watched.contains(&pc) {
            return None;
        }
        // Each arm gets a copy of the accounting, in which its kind of operand is settled.
        match instruction.operand {
            None if instruction.pushes == 0 => self.compute_alone::<IS_TRACKED>(instruction),
            None => self.compute_on_stack::<IS_TRACKED>(instruction),
            Some(it) if it.address | it.base < 0x2000 => {
                let operand = Operand { address: it.address & 0x1FFF, ..it };
                self.compute_with::<IS_TRACKED>(instruction, operand)
            }
            Some(it) if it.address & it.base >= ROM_START && !it.writes => {
                let operand = Operand { address: it.address | ROM_START, writes: false, ..it };
                self.compute_with::<IS_TRACKED>(instruction, operand)
            }
            Some(_) => None,
        }
    }

    /// `None` if the instruction may be part of an idle loop.
    #[inline(always)]
    fn begin<const IS_TRACKED: bool>(&mut self, instruction: &Instruction) -> Option<u32> {
        if !self.console.begin_work() {
            return None;
        }
        if IS_TRACKED {
            self.track_before(instruction);
        }
        Some(self.console.frame())
    }

    #[inline(always)]
    fn compute_alone<const IS_TRACKED: bool>(&mut self, instruction: Instruction) -> Option<()> {
        let instruction = Instruction { operand: None, pushes: 0, ..instruction };
        let frame = self.begin::<IS_TRACKED>(&instruction)?;
        self.console.compute(&instruction);
        let (here, next) = (instruction.location, self.console.bus().cpu.pc);
        if let Some(kind) = instruction.jump {
            if IS_TRACKED {
                self.track_jump(&instruction, next);
            }
            self.meter.note_jump(here.address, kind, next, self.console.cycle());
        }
        self.checks.after_computing(here, instruction.jump, self.console.bus(), frame);
        Some(())
    }

    #[inline(always)]
    fn compute_on_stack<const IS_TRACKED: bool>(&mut self, instruction: Instruction) -> Option<()> {
        let instruction =
            Instruction { operand: None, jump: None, after_oam_dma: false, ..instruction };
        // A return reads the address that it pulls, which may be a device's.
        let strays = instruction.kind == Instr::RTS && return_link(self.console.bus()) < ROM_START;
        if strays || self.checks.empties_the_stack(&instruction) {
            return None;
        }
        let (frame, start) = (self.begin::<IS_TRACKED>(&instruction)?, self.console.cycle());
        self.unknowns.ram.note(&instruction, self.console.bus(), frame);
        self.console.compute(&instruction);
        let step = Step::of_burst(start, &self.console);
        self.checks.after(&instruction, &step, self.console.bus(), frame);
        self.calls.after(&instruction, &step);
        Some(())
    }

    #[inline(always)]
    fn compute_with<const IS_TRACKED: bool>(
        &mut self,
        instruction: Instruction,
        operand: Operand,
    ) -> Option<()> {
        let instruction = Instruction { operand: Some(operand), pushes: 0, ..instruction };
        let (here, frame) = (instruction.location, self.begin::<IS_TRACKED>(&instruction)?);
        self.unknowns.ram.note_operand(&operand, self.console.bus(), frame);
        self.console.compute(&instruction);
        self.interrupts.note_operand(&operand);
        self.checks.guard_operand(here, &operand, self.console.bus().cpu.sp, frame);
        self.meter.note_memory(here.address, &operand, self.console.cycle());
        self.checks.after_computing(here, None, self.console.bus(), frame);
        Some(())
    }
}

//! Running instructions that only compute, while nothing else can happen.
//!
//! They are most of any program's work. No device is touched and no interrupt can come, so the
//! watchers need be told only of the memory that is used and the jumps that are made.

use tetanes_core::cpu::Cpu;

use super::Nes;
use super::instruction::{Instruction, Operand};
use crate::Location;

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
        let frame = self.console.frame();
        while self.console.cycle() < end {
            let instruction = self.console.next_instruction();
            let here @ Location { address: pc, rom_offset } = instruction.location;
            let is_plain =
                instruction.only_computes && rom_offset.is_some() && pc < Cpu::NMI_VECTOR;
            if !is_plain || watched.contains(&pc) {
                return;
            }
            match instruction.operand {
                None if self.console.begin_work() => {
                    self.track_in_burst::<IS_TRACKED>(&instruction);
                    let now = self.console.compute(false);
                    if IS_TRACKED {
                        self.track_jump(&instruction, self.console.bus().cpu.pc);
                    }
                    if let Some(kind) = instruction.jump {
                        self.meter.note_jump(pc, kind, self.console.bus().cpu.pc, now);
                    }
                }
                Some(it) if it.address | it.base < 0x2000 && self.console.begin_work() => {
                    self.track_in_burst::<IS_TRACKED>(&instruction);
                    self.compute_with(here, Operand { address: it.address & 0x7FF, ..it }, frame);
                }
                Some(it)
                    if it.address & it.base >= 0x8000
                        && !it.writes
                        && self.console.begin_work() =>
                {
                    self.track_in_burst::<IS_TRACKED>(&instruction);
                    let address = it.address | 0x8000;
                    self.compute_with(here, Operand { address, writes: false, ..it }, frame);
                }
                _ => return,
            }
            self.checks.after_computing(here, instruction.jump, self.console.bus(), frame);
        }
    }

    #[inline(always)]
    fn track_in_burst<const IS_TRACKED: bool>(&mut self, instruction: &Instruction) {
        if IS_TRACKED {
            self.track_before(instruction);
        }
    }

    #[inline(always)]
    fn compute_with(&mut self, here: Location, operand: Operand, frame: u32) {
        self.unknowns.ram.note_operand(&operand, self.console.bus(), frame);
        let now = self.console.compute(operand.writes);
        self.interrupts.note_operand(&operand);
        self.checks.guard_operand(here, &operand, self.console.bus().cpu.sp, frame);
        self.meter.note_memory(here.address, &operand, now);
    }
}

//! Showing the tracker and the twin what the 6502 does.

use tetanes_core::cpu::instr::{AddrMode, Instr};

use super::Nes;
use super::console::Step;
use super::instruction::{Instruction, PADS, peek, ram_address};
use crate::meter::Jump;
use crate::trail::Tracker;
use crate::{Device, Site, Stop};

const BRANCH_BYTES: u16 = 2;

impl Nes {
    #[inline(always)]
    pub(super) fn is_tracked(&self) -> bool {
        self.tracker.is_some() || !self.followers.is_empty()
    }

    /// `instruction` is about to run.
    #[inline(never)]
    pub(super) fn track_before_step(&mut self, instruction: Instruction) {
        self.track_before(&instruction);
    }

    /// The same, for a burst.
    #[inline(always)]
    pub(super) fn track_before(&mut self, instruction: &Instruction) {
        let Instruction { location, kind, mode, operand, .. } = *instruction;
        if let Some(operand) = operand.filter(|operand| operand.reads) {
            self.followers
                .iter_mut()
                .for_each(|it| it.before_read(mode, operand.address, &self.console));
        }
        let Some(tracker) = &mut self.tracker else { return };
        tracker.reach(Site::Code(location));
        let bus = self.console.bus();
        let compared = match kind {
            Instr::CMP | Instr::EOR => Some(bus.cpu.acc),
            Instr::CPX => Some(bus.cpu.x),
            Instr::CPY => Some(bus.cpu.y),
            _ => None,
        };
        let compare = |tracker: &mut Tracker, address| {
            if let Some(register) = compared {
                tracker.compare(location.address, register.abs_diff(peek(bus, address)));
            }
        };
        let Some(operand) = operand else {
            return compare(tracker, location.address.wrapping_add(1));
        };
        let in_main = self.meter.is_in_main();
        operand.pointer.into_iter().flatten().for_each(|address| tracker.read(address, in_main));
        if let Some(pad) = PADS.iter().position(|pad| *pad == operand.address && operand.reads) {
            return tracker.poll(Device::ALL[pad], u8::MAX.into(), in_main);
        }
        if operand.reads && !matches!(mode, AddrMode::ZP0 | AddrMode::ABS) {
            tracker.look_up(location.address, operand.address);
        }
        compare(tracker, operand.address);
        if let Some(address) = ram_address(operand.address) {
            if operand.reads {
                tracker.read(address, in_main);
            }
            if operand.writes {
                tracker.store(address, in_main);
            }
        }
    }

    /// A jump has led to `next`.
    #[inline(always)]
    pub(super) fn track_jump(&mut self, instruction: &Instruction, next: u16) {
        if let (Some(tracker), Some(Jump::Conditional)) = (&mut self.tracker, instruction.jump) {
            let is_taken = next != instruction.location.address.wrapping_add(BRANCH_BYTES);
            tracker.turn(Site::Code(instruction.location), is_taken, self.meter.is_in_main());
        }
    }

    /// The meter has not yet been told of this step.
    #[inline(never)]
    pub(super) fn track_after(&mut self, instruction: Instruction, step: Step) {
        self.track_jump(&instruction, step.next);
        for follower in &mut self.followers {
            let tracker = self.tracker.as_deref_mut();
            follower.after((&instruction, &step), &self.console, self.meter.is_in_main(), tracker);
        }
    }

    /// A run has stopped. The twins are level already if that was at the end of a picture.
    pub(super) fn hear_from_twins(&mut self, stop: &Stop) {
        for follower in &mut self.followers {
            if let Stop::Crashed(_) | Stop::Location(_) = stop {
                let is_over = matches!(stop, Stop::Crashed(_));
                follower.catch_up(is_over, &self.console, self.tracker.as_deref_mut());
            }
            follower.faults.iter().for_each(|fault| drop(self.checks.faults.add(fault.clone())));
        }
    }
}

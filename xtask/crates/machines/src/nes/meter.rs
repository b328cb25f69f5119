//! Showing the meter what the 6502 does, and where the PPU's frames begin.

use tetanes_core::{bus::Bus, cpu::instr::Instr};

use super::{
    console::{Console, INTERRUPT_CYCLES, Step},
    idle::Activity,
    instruction::{
        Instruction, OAM_DATA, OAM_DMA, Operand, PADS, PPU_DATA, PPU_STATUS, ram_address,
        value_read,
    },
};
use crate::meter::{Jump, Period, Profiler, WaitFinder, account};
use crate::{Location, Measurements, Model, Timeline};

/// The first frame holds the end of start-up.
const FIRST_MEASURED_FRAME: u32 = 2;
const SAMPLE_OUTPUT: u16 = 0x4011;
const DATA_PORTS: [u16; 4] = [OAM_DATA, PPU_DATA, OAM_DMA, SAMPLE_OUTPUT];
const PPU_STATUS_FLAGS: u8 = 0xE0;

#[derive(Clone)]
pub struct FrameMeter {
    finder: WaitFinder,
    periods: Vec<Period>,
    /// Those before it belong to start-up.
    first_measured: u32,
    /// Whether the last period's picture has ended.
    is_sampled: bool,
    /// The loop that changes nothing, while the CPU is in one.
    idle_site: u16,
    /// How often the buttons have changed. A pad's bits differ from read to read; this does not.
    pub pad_changes: u8,
    profiler: Option<Profiler>,
    /// The last instruction, and whether an interrupt followed it.
    previous: (Location, bool),
}

impl FrameMeter {
    pub fn new(model: Model, timeline: Option<Timeline>) -> Self {
        Self {
            finder: WaitFinder::new(model.cycles_per_frame()),
            periods: vec![Period { start: 0, frame: None, depth: 0 }],
            first_measured: FIRST_MEASURED_FRAME,
            is_sampled: false,
            idle_site: 0,
            pad_changes: 0,
            profiler: timeline.map(Profiler::new),
            previous: (0.into(), false),
        }
    }

    pub fn measurements(&self, console: &Console) -> Measurements {
        let mut periods = self.periods.clone();
        if let Some(last) = periods.last_mut().filter(|_| !self.is_sampled && console.is_drawing())
        {
            last.frame = Some(console.frame() + 1).filter(|it| *it >= self.first_measured);
        }
        let now = console.cycle();
        let (frames, timeline) = account(
            &periods,
            !self.is_sampled,
            &self.finder.waiting(now),
            self.finder.period(),
            now,
        );
        let profile = self.profiler.as_ref().map(Profiler::profile);
        Measurements { frames, timeline, profile, ..Measurements::default() }
    }

    /// Reset was pressed at the cycle `pressed`. What follows is start-up again.
    pub fn restart(&mut self, pressed: u64, console: &Console) {
        self.finder.restart(console.bus().cpu.pc, pressed..console.cycle());
        self.periods.push(Period { start: pressed, frame: None, depth: 0 });
        self.first_measured = console.frame() + FIRST_MEASURED_FRAME;
        (self.is_sampled, self.previous.1) = (false, false);
    }

    /// Accounts for the step that `console` has just taken.
    #[inline(always)]
    pub fn note(&mut self, instruction: &Instruction, step: &Step, console: &Console) {
        let end = step.start + u64::from(step.cycles);
        match step.activity {
            Activity::Working => self.note_work(instruction, step, console.bus(), end),
            _ => self.note_rest(*step, if step.interrupted { end } else { console.cycle() }),
        }
        let depth = self.finder.depth();
        if step.interrupted {
            self.finder.interrupt(
                step.next,
                step.stack_pointer.into(),
                registers(console.bus()),
                end,
            );
        }
        if self.is_profiling() {
            self.charge(*instruction, *step, end);
        }
        if let (Some(picture), Some(period)) = (step.picture_ended, self.periods.last_mut()) {
            period.frame =
                Some(console.frame()).filter(|it| picture.drawn && *it >= self.first_measured);
            self.is_sampled = true;
        }
        if let Some(start) = step.vblank_began {
            self.periods.push(Period { start, frame: None, depth });
            self.is_sampled = false;
        }
    }

    #[inline(always)]
    fn note_work(&mut self, instruction: &Instruction, step: &Step, bus: &Bus, now: u64) {
        let pc = instruction.location.address;
        if let Some(operand) = &instruction.operand
            && !self.note_memory(pc, operand, now)
        {
            self.note_device(*instruction, *operand, bus, now);
        }
        if let Some(kind) = instruction.jump {
            self.note_jump(pc, kind, step.next, now);
        } else if instruction.kind == Instr::RTI {
            self.finder.arrive(step.next, step.stack_pointer.into(), || registers(bus), now);
        }
    }

    /// Tells whether the operand was in memory, and not a device.
    #[inline(always)]
    pub fn note_memory(&mut self, pc: u16, operand: &Operand, now: u64) -> bool {
        match ram_address(operand.address) {
            Some(address) => {
                if operand.reads {
                    self.finder.read(pc, address, now);
                }
                if operand.writes {
                    self.finder.store(address, now);
                }
            }
            None if operand.address >= 0x8000 && !operand.writes => {
                self.finder.read_constant(operand.address);
            }
            None => return false,
        }
        true
    }

    #[inline(always)]
    pub fn note_jump(&mut self, pc: u16, kind: Jump, next: u16, now: u64) {
        self.finder.jump(pc, kind, next, now);
    }

    #[inline(always)]
    pub fn is_profiling(&self) -> bool {
        self.profiler.is_some()
    }

    /// Whether no interrupt handler is under way.
    #[inline(always)]
    pub fn is_in_main(&self) -> bool {
        self.finder.depth() == 0
    }

    pub fn bytes(&self) -> usize {
        self.finder.bytes()
    }

    fn note_device(&mut self, instruction: Instruction, operand: Operand, bus: &Bus, now: u64) {
        let register = operand.register();
        if DATA_PORTS.contains(&register) {
            return self.finder.move_data();
        }
        if operand.writes {
            return self.finder.store(register, now);
        }
        let value = value_read(instruction.kind, bus);
        let state = match register {
            _ if PADS.contains(&register) => self.pad_changes,
            PPU_STATUS => value & PPU_STATUS_FLAGS,
            _ => value,
        };
        self.finder.read_device(instruction.location.address, state, now);
    }

    /// The wait for the NMI is part of a frame's cost, so a rest ends where VBlank begins.
    fn note_rest(&mut self, step: Step, end: u64) {
        let mut start = step.start;
        if let Activity::FoundIdle { since, site } = step.activity {
            (start, self.idle_site) = (since, site);
        }
        self.finder.rest(self.idle_site, start..step.vblank_began.map_or(end, |at| at.min(end)));
    }

    fn charge(&mut self, instruction: Instruction, step: Step, end: u64) {
        let here = instruction.location;
        let (previous, is_entry) = std::mem::replace(&mut self.previous, (here, step.interrupted));
        let Some(profiler) = &mut self.profiler else { return };
        let mut start = step.start - if is_entry { INTERRUPT_CYCLES.into() } else { 0 };
        // DMA holds up the next instruction, but it is the store that asked for it.
        if instruction.after_oam_dma {
            let resumed = end - u64::from(instruction.base_cycles);
            profiler.charge(previous, start..resumed, 0);
            start = resumed;
        }
        profiler.charge(here, start..end, 1);
    }
}

fn registers(Bus { cpu, .. }: &Bus) -> u128 {
    u32::from_le_bytes([cpu.acc, cpu.x, cpu.y, 0]).into()
}

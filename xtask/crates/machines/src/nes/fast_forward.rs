//! Stepping over whole laps of an idle loop, up to the next thing that could end it.

use tetanes_core::{
    apu::Apu,
    bus::Bus,
    cpu::{IrqFlags, Status},
};

use super::{
    instruction::Instruction,
    lazy_ppu::{self, LONGEST_STEP, LazyPpu},
    mappers,
    raster::{CLOCKS_PER_CYCLE, DOTS_PER_CYCLE},
};

const PPU_STATUS: u16 = 0x2002;
const REGISTERS: std::ops::Range<u16> = 0x2000..0x6000;

/// What is known of the lap of an idle loop that is under way.
#[derive(Debug, Clone, Default)]
pub struct Lap {
    /// The cycle at which it began, if it can be the pattern for others.
    start: Option<u64>,
    /// `$2002` as it began, if the lap before read that.
    status_at_start: Option<u8>,
    reads_status: bool,
    allows_irq: bool,
}

impl Lap {
    #[inline(always)]
    pub fn spoil(&mut self) {
        self.start = None;
    }

    pub fn include(&mut self, instruction: &Instruction, bus: &Bus) {
        self.allows_irq |= !bus.cpu.status.contains(Status::I);
        match instruction.operand {
            Some(operand) if operand.address == PPU_STATUS && operand.base == PPU_STATUS => {
                self.reads_status = true;
            }
            Some(operand) if operand.may_touch(REGISTERS) => self.spoil(),
            _ => {}
        }
    }

    /// Ends the lap at the cycle `now`, steps over as many more as are sure to go the same way, and
    /// returns their cycles.
    pub fn finish(&mut self, bus: &mut Bus, ppu: &mut LazyPpu, now: u64, limit: u64) -> u64 {
        let lap = std::mem::take(self);
        if !bus_is_free(bus) || lap.allows_irq && irq_may_come(bus) {
            return 0;
        }
        let mut end = limit;
        if lap.reads_status {
            ppu.catch_up(bus);
            self.status_at_start = Some(bus.ppu.peek_status());
            let unchanged = self.status_at_start == lap.status_at_start;
            let dots = if unchanged { lazy_ppu::dots_of_steady_status(&bus.ppu) } else { 0 };
            end = end.min(now + u64::from(dots / DOTS_PER_CYCLE).saturating_sub(LONGEST_STEP));
        }
        let mut cycles = 0;
        if let Some(start) = lap.start
            && let Some(wake_at) = ppu.park(bus, now)
        {
            let available = end.min(wake_at).saturating_sub(now);
            cycles = available - available % (now - start);
            advance(bus, cycles as u32);
        }
        self.start = Some(now + cycles);
        cycles
    }
}

/// Keeps the four tone generators from stepping for longer than a picture lasts. The CPU cannot
/// read them, and nobody listens.
pub fn hold_tone_generators(apu: &mut Apu) {
    let Apu { pulse1, pulse2, triangle, noise, .. } = apu;
    for timer in [&mut pulse1.timer, &mut pulse2.timer, &mut triangle.timer, &mut noise.timer] {
        timer.counter = u16::MAX;
    }
}

/// Whether no interrupt is on its way in, and no sample will take cycles from the CPU.
fn bus_is_free(bus: &Bus) -> bool {
    let dmc = &bus.apu.dmc;
    bus.cpu.irq_flags.difference(IrqFlags::PREV_NMI_PENDING).is_empty()
        && dmc.bytes_remaining == 0
        && dmc.init == 0
        && !dmc.dma_pending
}

fn irq_may_come(bus: &Bus) -> bool {
    let counter = &bus.apu.frame_counter;
    let frame_irq = !counter.inhibit_irq && (counter.mode == 0 || counter.write_buffer.is_some());
    frame_irq || bus.apu.irq_pending() || mappers::may_interrupt(bus)
}

/// Lets time pass for everything but the parked PPU.
fn advance(bus: &mut Bus, cycles: u32) {
    bus.cpu.cycle = bus.cpu.cycle.wrapping_add(cycles);
    bus.cpu.master_clock += cycles * CLOCKS_PER_CYCLE;
    mappers::pass_cycles(bus, cycles);
    let mut left = cycles;
    while left > 0 {
        let counted = cycles_with_nothing_due(&bus.apu).min(left - 1);
        bus.apu.cpu_cycle = bus.apu.cpu_cycle.wrapping_add(counted);
        bus.apu.master_clock += counted;
        bus.apu.clock_lazy();
        left -= counted + 1;
    }
}

/// For how many cycles `Apu::clock_lazy` would do no more than count them.
fn cycles_with_nothing_due(apu: &Apu) -> u32 {
    let counter = &apu.frame_counter;
    let busy = apu.should_clock || apu.dmc.should_clock;
    if busy || counter.block_counter > 0 || counter.write_buffer.is_some() {
        return 0;
    }
    let counter_now = counter.cycle + (apu.master_clock - apu.clock);
    let to_next_step = counter.step_cycles[counter.step].saturating_sub(counter_now + 2);
    to_next_step.min(Apu::CYCLE_SIZE.saturating_sub(apu.master_clock + 2))
}

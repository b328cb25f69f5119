//! Stepping over whole laps of an idle loop, up to the next thing that could end it.

use tetanes_core::{
    apu::Apu,
    bus::Bus,
    cpu::{IrqFlags, Status},
};

use super::{
    instruction::{Instruction, PPU_STATUS},
    lazy_ppu::{self, LONGEST_STEP, LazyPpu},
    mappers,
    raster::Standard,
};

const REGISTERS: std::ops::Range<u16> = 0x2000..0x6000;

/// What is known of the lap of an idle loop that is under way.
#[derive(Debug, Clone, Default)]
pub struct Lap {
    /// The cycle at which it began, if it can be the pattern for others.
    start: Option<u64>,
    /// `$2002` as it began, if the lap before read that.
    status_at_start: Option<u8>,
    /// The cycle before which no sample fetch can have lengthened it, or will lengthen another.
    undisturbed_until: u64,
    reads_status: bool,
    allows_irq: bool,
}

impl Lap {
    #[inline(always)]
    pub fn spoil(&mut self) {
        self.start = None;
    }

    #[inline(never)]
    pub fn include(&mut self, instruction: Instruction, bus: &Bus) {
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
        let interrupt_or_dma = bus.cpu.irq_flags.difference(IrqFlags::PREV_NMI_PENDING);
        if !interrupt_or_dma.is_empty() || lap.allows_irq && irq_may_come(bus) {
            return 0;
        }
        self.undisturbed_until = now.saturating_add(cycles_without_sample_fetch(&bus.apu));
        let mut end = limit.min(lap.undisturbed_until);
        if lap.reads_status {
            ppu.catch_up(bus);
            self.status_at_start = Some(bus.ppu.peek_status());
            let unchanged = self.status_at_start == lap.status_at_start;
            let dots = if unchanged { lazy_ppu::dots_of_steady_status(&bus.ppu) } else { 0 };
            let steady = Standard::of(&bus.ppu).cycles_in_dots(dots);
            end = end.min(now + u64::from(steady).saturating_sub(LONGEST_STEP));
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

fn cycles_without_sample_fetch(apu: &Apu) -> u64 {
    let dmc = &apu.dmc;
    if dmc.init > 0 || dmc.dma_pending {
        return 0;
    }
    if dmc.bytes_remaining == 0 {
        return u64::MAX;
    }
    // The next byte is fetched when the last bit of this one has been played.
    let whole_bits = u64::from(dmc.bits_remaining.saturating_sub(1));
    let cycles = u64::from(dmc.timer.counter) + whole_bits * (u64::from(dmc.timer.period) + 1);
    cycles.saturating_sub(LONGEST_STEP)
}

pub fn irq_may_come(bus: &Bus) -> bool {
    let counter = &bus.apu.frame_counter;
    let frame_irq = !counter.inhibit_irq && (counter.mode == 0 || counter.write_buffer.is_some());
    frame_irq || bus.apu.irq_pending() || mappers::may_interrupt(bus)
}

/// Lets time pass for everything but the parked PPU.
fn advance(bus: &mut Bus, cycles: u32) {
    bus.cpu.cycle = bus.cpu.cycle.wrapping_add(cycles);
    bus.cpu.master_clock += cycles * Standard::of(&bus.ppu).clocks_per_cycle();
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

/// How many cycles `Apu::clock_lazy` can be left to make up for later.
fn cycles_with_nothing_due(apu: &Apu) -> u32 {
    let counter = &apu.frame_counter;
    if apu.should_clock || counter.block_counter > 0 || counter.write_buffer.is_some() {
        return 0;
    }
    let counter_now = counter.cycle + (apu.master_clock - apu.clock);
    let to_next_step = counter.step_cycles[counter.step].saturating_sub(counter_now + 2);
    to_next_step.min(Apu::CYCLE_SIZE.saturating_sub(apu.master_clock + 2))
}

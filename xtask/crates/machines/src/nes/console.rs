//! The console, one instruction at a time, with the short cuts that cannot change a result.

use std::sync::Arc;

use tetanes_core::cpu::instr::{AddrMode, Instr};
use tetanes_core::{
    apu::Apu,
    bus::Bus,
    cpu::{Cpu, IrqFlags, Status},
    input::JoypadBtnState,
};

use super::{
    cartridge,
    fast_forward::{self, Lap},
    idle::{Activity, IdleFinder},
    instruction::{Instruction, STACK_PAGE},
    lazy_ppu::LazyPpu,
    raster::{self, Standard},
    reset, variation,
};
use crate::{Boot, Buttons, Emulation, Unknown, Variation};

/// The cycles that the CPU takes to enter an interrupt handler.
pub const INTERRUPT_CYCLES: u32 = 7;

#[derive(Clone)]
pub struct Console {
    bus: Bus,
    prg_rom_bytes: usize,
    emulation: Emulation,
    /// Present if it changes what some instruction reads or writes.
    variation: Option<Arc<Variation>>,
    never_hides_vblank: bool,
    lazy_ppu: LazyPpu,
    idle: IdleFinder,
    lap: Lap,
    cycle: u64,
    frame: u32,
    /// Whether rendering has been on at any point of the picture under way.
    drawn: bool,
    /// Whether the picture has ended and VBlank has not begun.
    before_vblank: bool,
}

/// Something done to the console from outside.
#[derive(Debug, Clone, Copy)]
pub enum Change {
    Pad(usize, Buttons),
    Poke(u16, u8),
    Oam(u8, u8),
    Reset,
}

/// What happened during one instruction.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub start: u64,
    /// The instruction's cycles and those of any DMA, without an interrupt's entry.
    pub cycles: u32,
    pub activity: Activity,
    /// Where the program goes on, and its stack pointer, after the instruction and before any
    /// interrupt.
    pub next: u16,
    pub stack_pointer: u8,
    /// Whether the CPU went on into an interrupt handler.
    pub interrupted: bool,
    /// Whether rendering was on beforehand.
    pub rendering: bool,
    /// What the cartridge had beforehand at the address that was written to.
    pub byte_under_store: Option<u8>,
    pub picture_ended: Option<PictureEnd>,
    /// The cycle at which VBlank began, if it did.
    pub vblank_began: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct PictureEnd {
    /// Whether the picture was drawn, which makes it a frame.
    pub drawn: bool,
}

impl Step {
    /// An instruction of a burst, which began at `start`, has left the console like this.
    #[inline(always)]
    pub fn of_burst(start: u64, console: &Console) -> Self {
        Self {
            start,
            cycles: (console.cycle - start) as u32,
            activity: Activity::Working,
            next: console.bus.cpu.pc,
            stack_pointer: console.bus.cpu.sp,
            interrupted: false,
            rendering: console.bus.ppu.mask_rendering_enabled,
            byte_under_store: None,
            picture_ended: None,
            vblank_began: None,
        }
    }

    /// Whether it was part of a loop that changes nothing.
    pub fn is_idle(&self) -> bool {
        self.activity != Activity::Working
    }

    /// The scanline `cycles` before the end of the instruction, unless the PPU was at rest then.
    pub fn line_being_drawn(&self, bus: &Bus, cycles: u32) -> Option<u32> {
        let vblank = raster::PICTURE_END..Standard::of(&bus.ppu).vblank_end();
        self.line_rendered(bus, cycles)
            .filter(|line| !vblank.contains(&(line * raster::DOTS_PER_LINE)))
    }

    /// The same, for the lines of VBlank in which a PAL PPU uses OAM. NTSC's VBlank is over by then.
    pub fn line_refreshing_oam(&self, bus: &Bus, cycles: u32) -> Option<u32> {
        self.line_rendered(bus, cycles).filter(|line| *line >= raster::FIRST_REFRESH_LINE)
    }

    fn line_rendered(&self, bus: &Bus, cycles: u32) -> Option<u32> {
        let standard = Standard::of(&bus.ppu);
        let cycles = cycles + if self.interrupted { INTERRUPT_CYCLES } else { 0 };
        let dots = standard.dots_in_clocks(cycles * standard.clocks_per_cycle());
        let position = standard.distance(dots, raster::position(&bus.ppu));
        self.rendering.then_some(position / raster::DOTS_PER_LINE)
    }

    /// Whether the next instruction looks at the bits of what this one read.
    pub fn leads_to_a_test(&self, bus: &Bus) -> bool {
        let next = Cpu::INSTR_REF[usize::from(bus.peek(self.next))];
        matches!(next.addr_mode, AddrMode::REL | AddrMode::ACC)
            || matches!(next.instr, Instr::AND | Instr::CMP | Instr::CPX | Instr::CPY)
    }
}

impl Console {
    pub fn new(bus: Bus, Boot { emulation, variation, never_hides_vblank, .. }: &Boot<'_>) -> Self {
        Self {
            lazy_ppu: LazyPpu::new(&bus, *emulation),
            prg_rom_bytes: cartridge::prg_rom_bytes(&bus),
            bus,
            emulation: *emulation,
            variation: variation::concerns_the_bus(variation).then(|| variation.clone().into()),
            // A poll that hides the first real VBlank would make up for the stale one, by luck.
            never_hides_vblank: *never_hides_vblank || variation.get(Unknown::VblankFlag).is_some(),
            idle: IdleFinder::default(),
            lap: Lap::default(),
            cycle: 0,
            frame: 0,
            drawn: false,
            before_vblank: false,
        }
    }

    /// The PPU in it is only up to date after [`Self::settle`] or an instruction that touched it.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    pub fn apu_mut(&mut self) -> &mut Apu {
        &mut self.bus.apu
    }

    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// Whether the picture under way is going to be a frame, as things stand.
    pub fn is_drawing(&self) -> bool {
        self.drawn || self.bus.ppu.mask_rendering_enabled
    }

    /// The pictures that have ended, drawn or not.
    pub fn pictures(&self) -> u32 {
        self.bus.ppu.frame_number()
    }

    #[inline(always)]
    pub fn next_instruction(&self) -> Instruction {
        Instruction::decode(&self.bus, self.prg_rom_bytes)
    }

    /// Executes `instruction`. If that completes a lap of an idle loop, more laps may be stepped
    /// over, though never past the cycle `limit` or the end of a picture.
    #[inline(always)]
    pub fn step(&mut self, instruction: &Instruction, limit: u64) -> Step {
        let start = self.cycle;
        let activity = self.idle.before(&self.bus.cpu, start);
        let interrupt_due = self.bus.cpu.irq_flags.contains(IrqFlags::NMI);
        let ppu_runs = self.lazy_ppu.before(&mut self.bus, instruction, start);
        let rendering = self.bus.ppu.mask_rendering_enabled;
        self.drawn |= ppu_runs && rendering && self.bus.ppu.is_visible_scanline;
        if activity != Activity::Working {
            self.lap.include(*instruction, &self.bus);
        }

        let (cpu_cycle, pictures) = (self.bus.cpu.cycle, self.pictures());
        let byte_under_store = instruction
            .written()
            .filter(|at| *at >= cartridge::CARTRIDGE_RAM.start)
            .map(|at| self.bus.peek(at));
        match &self.variation {
            Some(variation) => variation::execute(&mut self.bus, *instruction, variation),
            None => execute(&mut self.bus),
        }
        let cycles = self.bus.cpu.cycle.wrapping_sub(cpu_cycle);
        self.cycle += u64::from(cycles);
        let interrupted = self.bus.interrupt_taken.take().is_some();

        let mut step = Step {
            start,
            cycles: cycles - if interrupted { INTERRUPT_CYCLES } else { 0 },
            activity,
            next: if interrupted { self.return_address() } else { self.bus.cpu.pc },
            stack_pointer: self.bus.cpu.sp.wrapping_add(if interrupted { 3 } else { 0 }),
            interrupted,
            rendering,
            byte_under_store,
            picture_ended: None,
            vblank_began: None,
        };
        if ppu_runs {
            (step.picture_ended, step.vblank_began) = self.raster_events(pictures);
        }
        if instruction.stores() || interrupted || interrupt_due || step.vblank_began.is_some() {
            self.idle.reset();
        }
        if activity == Activity::Working {
            self.lap.spoil();
        } else if self.emulation == Emulation::Fast && self.idle.lap_is_complete(&self.bus.cpu) {
            // Whoever asked for this step must see the console as the picture ended.
            let limit = if step.picture_ended.is_some() { self.cycle } else { limit };
            self.cycle += self.lap.finish(&mut self.bus, &mut self.lazy_ppu, self.cycle, limit);
        }
        step
    }

    /// The cycle before which only an instruction can bring on an interrupt or wake the PPU, if the
    /// CPU is working. Until then, instructions that only compute may go by [`Self::compute`].
    #[inline(always)]
    pub fn undisturbed_until(&self) -> Option<u64> {
        let (cpu, end) = (&self.bus.cpu, self.lazy_ppu.parked_until()?);
        let is_quiet = !self.idle.is_idle()
            && cpu.irq_flags.difference(IrqFlags::PREV_NMI_PENDING).is_empty()
            && cpu.dma_oam_addr.is_none()
            && (cpu.status.contains(Status::I)
                || !fast_forward::irq_may_come(&self.bus) && !self.bus.apu.dmc.irq_enabled);
        is_quiet.then_some(end)
    }

    /// Whether the next instruction is sure to be work. If so, [`Self::compute`] must follow.
    #[inline(always)]
    pub fn begin_work(&mut self) -> bool {
        self.idle.before_work(&self.bus.cpu, self.cycle)
    }

    /// Executes it.
    #[inline(always)]
    pub fn compute(&mut self, instruction: &Instruction) {
        let cpu_cycle = self.bus.cpu.cycle;
        execute(&mut self.bus);
        self.cycle += u64::from(self.bus.cpu.cycle.wrapping_sub(cpu_cycle));
        self.lap.spoil();
        if instruction.stores() {
            self.idle.reset();
        }
    }

    /// Keeps the lap under way from being taken as the pattern for laps to step over.
    pub fn execute_this_lap(&mut self) {
        self.lap.spoil();
    }

    /// Brings the PPU up to date.
    pub fn settle(&mut self) {
        self.lazy_ppu.catch_up(&mut self.bus);
    }

    /// Chooses whether every pixel is computed from now on.
    pub fn draw_every_line(&mut self, draw: bool) {
        self.settle();
        self.lazy_ppu.draw_every_line = draw;
    }

    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Pad(port, buttons) => {
                self.bus.input.joypads[port].buttons =
                    JoypadBtnState::from_bits_truncate(buttons.0.into());
            }
            Change::Oam(byte, value) => {
                self.settle();
                self.bus.ppu.oamdata[usize::from(byte)] = value;
            }
            Change::Reset => {
                self.settle();
                reset::press(&mut self.bus);
                self.cycle += u64::from(INTERRUPT_CYCLES);
                (self.drawn, self.before_vblank, self.lap) = (false, false, Lap::default());
                self.idle.reset();
            }
            Change::Poke(address, value) => {
                self.bus.poke(address, value);
                self.idle.reset();
            }
        }
        self.lap.spoil();
    }

    /// Of the interrupt that has just been entered.
    fn return_address(&self) -> u16 {
        let pushed =
            |depth| usize::from(STACK_PAGE) + usize::from(self.bus.cpu.sp.wrapping_add(depth));
        u16::from_le_bytes([2, 3].map(|depth| self.bus.wram()[pushed(depth)]))
    }

    /// Whether the picture has just ended, and the cycle at which VBlank has just begun.
    #[inline(never)]
    fn raster_events(&mut self, pictures_before: u32) -> (Option<PictureEnd>, Option<u64>) {
        let (mut picture_ended, mut vblank_began) = (None, None);
        let position = raster::position(&self.bus.ppu);
        let standard = Standard::of(&self.bus.ppu);
        let cycle_at = |dot| self.cycle - u64::from(standard.cycles_in_dots(position - dot));
        if self.pictures() != pictures_before {
            let drawn = std::mem::take(&mut self.drawn);
            self.frame += u32::from(drawn);
            self.before_vblank = true;
            picture_ended = Some(PictureEnd { drawn });

            // The library winds its 32-bit clocks back only at an NMI, which may never come.
            self.bus.cpu.master_clock -= std::mem::take(&mut self.bus.ppu.master_clock);
            if self.emulation == Emulation::Fast && self.bus.apu.skip_mixing {
                fast_forward::hold_tone_generators(&mut self.bus.apu);
            }
        }
        if self.before_vblank && position >= raster::VBLANK_START {
            self.before_vblank = false;
            // A poll that has cleared the flag in the usual way has it in N.
            let is_hidden =
                !self.bus.ppu.status_in_vblank && !self.bus.cpu.status.contains(Status::N);
            if self.never_hides_vblank && is_hidden {
                self.bus.ppu.status_in_vblank = true;
                self.bus.ppu.nmi_pending = self.bus.ppu.ctrl_nmi_enabled;
            }
            vblank_began = Some(cycle_at(raster::VBLANK_START));
        }
        (picture_ended, vblank_began)
    }
}

/// One copy of the library's CPU serves every way of stepping.
#[inline(never)]
fn execute(bus: &mut Bus) {
    bus.clock_instr();
}

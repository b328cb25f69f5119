//! Watching each instruction for the faults that emulators forgive.

use tetanes_core::{
    bus::Bus,
    cpu::{Cpu, instr::Instr},
};

use super::{
    cartridge,
    console::Step,
    instruction::{
        IGNORED_IN_WARM_UP, Instruction, OAM_DATA, OAM_DMA, Operand, PPU_DATA, STACK_PAGE,
        ram_address,
    },
    unknowns::WrittenRam,
};
use crate::fault::FaultLog;
use crate::meter::Jump;
use crate::stack::{Overrun, StackGuard};
use crate::{Boot, Fault, FaultKind, Location};

const STACK_BYTES: i32 = 256;

#[derive(Clone)]
pub struct Checks {
    pub faults: FaultLog,
    /// Whether the CPU may go anywhere. A jam still ends the run.
    forgives_crash: bool,
    /// The last instruction executed, and whether an interrupt followed it.
    previous: Option<(Location, bool)>,
    /// The bytes on the stack, which may wrap from `$0100` to `$01FF`.
    depth: i32,
    /// Whether nothing but `pha` has moved the stack pointer since it was set.
    only_pha: bool,
    guard: StackGuard,
    /// Where the program starts at power-on.
    entry: Location,
    /// Whether any button has been pressed.
    pub has_been_played: bool,
    /// The cycle of the last Reset.
    reset_at: Option<u64>,
}

/// How the CPU came to where the program starts.
#[derive(Clone, Copy)]
enum Route {
    Interrupt,
    Jump,
    /// A call, or a jump through the reset vector.
    Deliberate,
    Other,
}

impl Checks {
    pub fn new(bus: &Bus, Boot { variables, allowed, .. }: &Boot<'_>) -> Self {
        Self {
            faults: FaultLog::default(),
            forgives_crash: allowed.contains(&FaultKind::Crash),
            previous: None,
            depth: 0,
            only_pha: false,
            guard: StackGuard::new(variables, None, top(Cpu::POWER_ON_SP)),
            has_been_played: false,
            reset_at: None,
            entry: cartridge::locate(bus, bus.cpu.pc),
        }
    }

    /// Reset has been pressed, and the program starts again at the cycle `now`.
    pub fn restart(&mut self, bus: &Bus, now: u64) {
        (self.previous, self.depth, self.only_pha) = (None, 0, false);
        (self.has_been_played, self.reset_at) = (true, Some(now));
        self.guard.set_top(top(bus.cpu.sp));
    }

    /// The last instruction executed, if it was in ROM.
    pub fn last_in_rom(&self) -> Option<Location> {
        self.previous.map(|(at, _)| at).filter(|at| at.rom_offset.is_some())
    }

    /// Fails if executing `instruction` would be a crash.
    #[inline(always)]
    pub fn before(
        &mut self,
        instruction: &Instruction,
        bus: &Bus,
        ram: &WrittenRam,
        frame: u32,
    ) -> Result<(), Fault> {
        let suspect = instruction.location.rom_offset.is_none()
            || instruction.location.address >= Cpu::NMI_VECTOR
            || matches!(instruction.kind, Instr::HLT | Instr::BRK | Instr::ISB)
            || self.empties_the_stack(instruction);
        if suspect
            && (!self.forgives_crash || instruction.kind == Instr::HLT)
            && let Some((blamed, message)) = self.crash(*instruction, bus, ram)
        {
            return Err(self.report(FaultKind::Crash, blamed, frame, message));
        }
        Ok(())
    }

    /// Whether it pulls more than has been pushed.
    #[inline(always)]
    pub fn empties_the_stack(&self, instruction: &Instruction) -> bool {
        self.depth + i32::from(instruction.pushes) < 0
    }

    #[inline(always)]
    pub fn after(&mut self, instruction: &Instruction, step: &Step, bus: &Bus, frame: u32) {
        let dma_ran = instruction.after_oam_dma || instruction.starts_oam_dma() && step.interrupted;
        if dma_ran && step.rendering {
            self.check_oam_dma(*instruction, *step, bus, frame);
        }
        if let Some(operand) = &instruction.operand {
            self.guard_operand(instruction.location, operand, step.stack_pointer, frame);
        }
        if bus.cpu.pc == self.entry.address {
            let through = instruction.operand.and_then(|operand| operand.pointer);
            let route = match (instruction.jump, through) {
                _ if step.interrupted => Route::Interrupt,
                (Some(_), None) => Route::Jump,
                (Some(_), Some([Cpu::RESET_VECTOR, _])) => Route::Deliberate,
                (None, _) if instruction.kind == Instr::JSR => Route::Deliberate,
                _ => Route::Other,
            };
            self.check_reset(instruction.location, route, bus, frame);
        }
        if step.stack_pointer != instruction.stack_pointer
            || step.interrupted
            || instruction.kind == Instr::TXS
        {
            self.follow_stack(instruction, step, frame);
            self.guard_variables(instruction, step, frame);
        }
        self.previous = Some((instruction.location, step.interrupted));
    }

    /// What is left of [`Self::after`] for an instruction of a burst that leaves the stack alone, its
    /// operand aside.
    #[inline(always)]
    pub fn after_computing(&mut self, at: Location, jump: Option<Jump>, bus: &Bus, frame: u32) {
        if bus.cpu.pc == self.entry.address {
            self.check_reset(at, jump.map_or(Route::Other, |_| Route::Jump), bus, frame);
        }
        self.previous = Some((at, false));
    }

    #[inline(always)]
    pub fn guard_operand(
        &mut self,
        at: Location,
        operand: &Operand,
        stack_pointer: u8,
        frame: u32,
    ) {
        let Some(address) = ram_address(operand.address) else { return };
        // Code that only wants to pass time reads through whatever pointer there is.
        if operand.reads && operand.pointer.is_none() {
            let lost = self.guard.read(address, top(stack_pointer), at);
            self.report_overrun(lost, frame);
        }
        if operand.writes {
            self.guard.store(address);
        }
    }

    #[cold]
    fn crash(
        &self,
        instruction: Instruction,
        bus: &Bus,
        ram: &WrittenRam,
    ) -> Option<(Location, String)> {
        let here = instruction.location;
        let opcode = bus.peek(here.address);
        let is_code = |Location { address, rom_offset }| {
            // Banked RAM may have been filled through another window.
            let is_banked_ram = address >= 0x8000 && bus.memory.prg_writable(address);
            rom_offset.is_some() || ram.is_written(address) || is_banked_ram
        };
        let is_unset = |from_last| {
            let above = instruction.pushes.unsigned_abs() - from_last;
            let address = STACK_PAGE | u16::from(bus.cpu.sp.wrapping_add(above));
            !ram.is_written(address) || bus.peek(address) == 0
        };
        let is_padding = || (1..3).all(|next| bus.peek(here.address.wrapping_add(next)) == opcode);
        let strayed = |place: &str| {
            Some(match self.previous {
                None => (here, format!("the reset vector leads to {here}, {place}")),
                Some((from, true)) => {
                    (from, format!("an interrupt's vector leads to {here}, {place}"))
                }
                Some((from, false)) => {
                    (from, format!("the CPU went from {from} to {here}, {place}"))
                }
            })
        };
        if !is_code(here) {
            return strayed("where there is no code");
        }
        if here.address >= Cpu::NMI_VECTOR {
            return strayed("among the interrupt vectors");
        }
        match instruction.kind {
            Instr::BRK | Instr::ISB if matches!(opcode, 0x00 | 0xFF) && is_padding() => {
                strayed(&format!("which holds only ${opcode:02X} padding"))
            }
            Instr::HLT => Some((here, format!("opcode ${opcode:02X} at {here} jams the CPU"))),
            Instr::BRK => {
                let handler = bus.peek_word(Cpu::IRQ_VECTOR);
                let handled = is_code(cartridge::locate(bus, handler))
                    && !matches!(bus.peek(handler), Cpu::RTI | Cpu::BRK)
                    && handler != bus.peek_word(Cpu::RESET_VECTOR)
                    && handler != bus.peek_word(Cpu::NMI_VECTOR);
                (!handled)
                    .then(|| (here, format!("the CPU met BRK at {here}, and nothing handles it")))
            }
            Instr::RTS | Instr::RTI
                if self.empties_the_stack(&instruction) && (0..2).all(is_unset) =>
            {
                Some((here, format!("the return at {here} finds no address on the stack")))
            }
            _ => None,
        }
    }

    /// The instruction `at` has written to a device.
    pub fn check_write(&mut self, register: u16, at: Location, step: &Step, bus: &Bus, frame: u32) {
        match register {
            // Zero is what these hold already, so losing that write does no harm.
            _ if IGNORED_IN_WARM_UP.contains(&register)
                && bus.ppu.reset_signal
                && bus.ppu.open_bus != 0 =>
            {
                let message = format!(
                    "${:02X} is written to ${register:04X} {} cycles after {}, while the PPU \
                     is warming up and ignores it",
                    bus.ppu.open_bus,
                    step.start - self.reset_at.unwrap_or(0),
                    self.reset_at.map_or("power-on", |_| "Reset"),
                );
                self.report(FaultKind::PpuWarmUp, at, frame, message);
            }
            OAM_DATA | PPU_DATA => {
                self.check_not_drawing(register, at, (step, 0), bus, frame);
            }
            _ => {}
        }
    }

    fn check_oam_dma(&mut self, instruction: Instruction, step: Step, bus: &Bus, frame: u32) {
        let base_cycles = u32::from(instruction.base_cycles);
        let (at, ends) = match self.previous {
            Some((store, _)) if instruction.after_oam_dma => (store, [step.cycles, base_cycles]),
            _ => (instruction.location, [step.cycles - base_cycles, 0]),
        };
        // The copy is shorter than VBlank, so it is inside if both of its ends are.
        for cycles in ends {
            self.check_not_drawing(OAM_DMA, at, (&step, cycles), bus, frame);
        }
    }

    /// The register was written so many cycles before the end of the step.
    fn check_not_drawing(
        &mut self,
        register: u16,
        at: Location,
        (step, cycles): (&Step, u32),
        bus: &Bus,
        frame: u32,
    ) {
        let drawn =
            step.line_being_drawn(bus, cycles).map(|line| (line, "the picture is being drawn"));
        let refreshing = || {
            let line = step.line_refreshing_oam(bus, cycles).filter(|_| register != PPU_DATA)?;
            Some((line, "a PAL console is refreshing sprite memory"))
        };
        if let Some((line, why)) = drawn.or_else(refreshing) {
            let what = match register {
                OAM_DMA => "sprite DMA ($4014) runs",
                OAM_DATA => "sprite memory ($2004) is written",
                _ => "video memory ($2007) is written",
            };
            let message = format!("{what} on scanline {line}, while {why}");
            self.report(FaultKind::VideoWriteWhileDrawing, at, frame, message);
        }
    }

    #[inline(always)]
    fn follow_stack(&mut self, instruction: &Instruction, step: &Step, frame: u32) {
        if instruction.pushes == 0 && !step.interrupted || instruction.kind == Instr::TXS {
            (self.depth, self.only_pha) = (0, true);
        } else {
            self.only_pha &= instruction.kind == Instr::PHA;
        }
        self.depth =
            (self.depth + i32::from(instruction.pushes)).max(0) + 3 * i32::from(step.interrupted);

        if self.depth == STACK_BYTES && std::mem::take(&mut self.only_pha) {
            // Some programs clear the stack's page by pushing once all the way round it.
            self.depth = 0;
        } else if self.depth > STACK_BYTES {
            self.depth -= STACK_BYTES;
            let message = "the stack grows past 256 bytes and wraps round over itself".to_owned();
            self.report(FaultKind::StackOverflow, instruction.location, frame, message);
        }
    }

    #[inline(always)]
    fn guard_variables(&mut self, instruction: &Instruction, step: &Step, frame: u32) {
        if instruction.kind == Instr::TXS {
            self.guard.set_top(top(step.stack_pointer));
        }
        let by_instruction = (instruction.stack_pointer, instruction.pushes.max(0) as u32);
        let by_interrupt = (step.stack_pointer, 3 * u32::from(step.interrupted));
        for (pointer, bytes) in [by_instruction, by_interrupt].into_iter().filter(|it| it.1 > 0) {
            let pushed = (top(pointer) - bytes).max(STACK_PAGE.into())..top(pointer);
            let overrun = self.guard.push(pushed, bytes > 1, instruction.location);
            self.report_overrun(overrun, frame);
        }
    }

    #[inline(always)]
    fn report_overrun(&mut self, overrun: Option<Overrun>, frame: u32) {
        if let Some((at, message)) = overrun {
            self.report(FaultKind::StackOverflow, at, frame, message);
        }
    }

    /// Many games start afresh on purpose when the player has lost, by a jump to their reset handler
    /// or through its vector. And until a program draws, its first instruction may head a loop.
    #[cold]
    fn check_reset(&mut self, from: Location, route: Route, bus: &Bus, frame: u32) {
        let route = match route {
            Route::Jump | Route::Deliberate if self.has_been_played => return,
            Route::Jump if frame == 0 => return,
            Route::Interrupt => "an interrupt's vector leads",
            _ => "the program goes back",
        };
        if cartridge::locate(bus, bus.cpu.pc) == self.entry {
            let message = format!("{route} to {}, where it starts at power-on", self.entry);
            self.report(FaultKind::Reset, from, frame, message);
        }
    }

    #[cold]
    pub fn report(&mut self, kind: FaultKind, at: Location, frame: u32, message: String) -> Fault {
        self.faults.add(Fault::new(kind, Some(at), frame, message))
    }
}

/// The address just above the next byte to be pushed.
fn top(stack_pointer: u8) -> u32 {
    u32::from(STACK_PAGE) + u32::from(stack_pointer) + 1
}

//! Interrupt handlers that corrupt the code that they interrupt.

use tetanes_core::{
    bus::Bus,
    cpu::{Status, instr::Instr},
};

use super::cartridge::locate;
use super::console::Step;
use super::idle::RegisterWait;
use super::instruction::{
    Instruction, Operand, PPU_ADDRESS, PPU_CONTROL, PPU_DATA, PPU_REGISTERS, PPU_SCROLL,
    PPU_STATUS, ram_address,
};
use super::taint::{Sink, Taint};
use crate::interruption::{HandlerTraffic, OpenHandlers, ReturnPoint, Window};
use crate::{FaultKind, Location};

/// An interrupt this soon after it is enabled, or after `$2002` is polled, was brought on by that.
const IN_STEP_CYCLES: u64 = 16;

/// What went wrong, and the instruction that suffers.
pub type Corruption = (FaultKind, Location, String);

#[derive(Clone)]
pub struct Interrupts {
    open: OpenHandlers<Entry>,
    /// What the last handler to return left behind, for as long as that can do harm.
    damage: Option<Damage>,
    traffic: HandlerTraffic,
    in_step_until: u64,
    register_wait: RegisterWait,
}

#[derive(Clone)]
struct Entry {
    handler: Location,
    /// `None` if a change to them is a signal.
    registers: Option<[u8; 3]>,
    ppu: PpuAddress,
    /// Whether the handler has touched the PPU's write toggle, and its address.
    touched: PpuDamage,
    window: Window,
    earlier: Option<Damage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct PpuAddress {
    is_half_written: bool,
    being_written: u16,
    in_use: u16,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct PpuDamage {
    /// The second write to `$2006` goes wrong.
    splits: bool,
    /// The next access to `$2007` does.
    moves: bool,
}

#[derive(Clone, Copy)]
struct Damage {
    handler: Location,
    /// The registers that the handler changed, and what is wrong now as a result.
    changed: Taint,
    wrong: Taint,
    ppu: PpuDamage,
    /// The same, had it fallen anywhere in the window.
    could_be_wrong: Taint,
    could_harm_ppu: PpuDamage,
    window: Window,
}

impl Interrupts {
    pub fn new() -> Self {
        Self {
            open: OpenHandlers::default(),
            damage: None,
            traffic: HandlerTraffic::new(),
            in_step_until: 0,
            register_wait: RegisterWait::default(),
        }
    }

    /// Whether it matters now just what each instruction does with the registers.
    #[inline(always)]
    pub fn is_following_registers(&self) -> bool {
        self.damage.as_ref().is_some_and(Damage::concerns_registers)
    }

    #[inline(always)]
    pub fn note_operand(&mut self, operand: &Operand) {
        if let Some(address) = ram_address(operand.address).filter(|_| self.open.depth() > 0) {
            if operand.reads {
                self.traffic.read(address);
            }
            if operand.writes {
                self.traffic.write(address);
            }
        }
    }

    /// Accounts for the step that has just been taken.
    #[inline(always)]
    pub fn note(
        &mut self,
        instruction: &Instruction,
        step: &Step,
        bus: &Bus,
    ) -> Option<Corruption> {
        let touches_the_ppu =
            || instruction.operand.is_some_and(|it| PPU_REGISTERS.contains(&it.address));
        let matters = |damage: &Damage| damage.concerns_registers() || touches_the_ppu();
        let found = if self.damage.as_ref().is_some_and(matters) {
            self.follow_damage(*instruction, *step, bus)
        } else {
            None
        };
        if self.open.depth() > 0 {
            self.follow_handler(instruction, step, bus);
        }
        if matches!(instruction.kind, Instr::CLI | Instr::PLP) {
            self.in_step_until = step.start + IN_STEP_CYCLES;
        }
        self.register_wait.note(step.activity, instruction.operand.is_some(), step.start);
        if step.interrupted {
            self.enter(*step, bus);
        }
        found
    }

    /// Comes before [`Self::note`], for an instruction that has touched this register.
    pub fn note_device(&mut self, register: u16, step: &Step) {
        if matches!(register, PPU_CONTROL | PPU_STATUS) {
            self.in_step_until = step.start + IN_STEP_CYCLES;
        }
        for entry in self.open.iter_mut() {
            entry.touched.splits |= matches!(register, PPU_STATUS | PPU_SCROLL | PPU_ADDRESS);
            entry.touched.moves |= matches!(register, PPU_ADDRESS | PPU_DATA);
        }
    }

    #[cold]
    fn enter(&mut self, step: Step, bus: &Bus) {
        let entry = Entry {
            handler: locate(bus, bus.cpu.pc),
            registers: (!self.register_wait.holds_at(step.start)).then(|| registers(bus)),
            ppu: PpuAddress::of(bus),
            touched: PpuDamage::default(),
            window: self.traffic.open_window(step.start < self.in_step_until),
            earlier: self.damage.take(),
        };
        self.open.enter(return_point(&step), entry);
    }

    #[inline(always)]
    fn follow_handler(&mut self, instruction: &Instruction, step: &Step, bus: &Bus) {
        if let Some(operand) = &instruction.operand {
            self.note_operand(operand);
        } else if instruction.kind == Instr::RTI
            && let Some(entry) = self.open.leave(return_point(step))
        {
            self.damage = entry.damage(bus);
            self.in_step_until = 0;
        }
    }

    fn follow_damage(
        &mut self,
        instruction: Instruction,
        step: Step,
        bus: &Bus,
    ) -> Option<Corruption> {
        let damage = self.damage.as_mut()?;
        let found =
            damage.register_misused(&instruction).or_else(|| damage.ppu_misused(&instruction, bus));
        match instruction.operand.map(|it| (it, ram_address(it.address))) {
            Some((operand, Some(address))) => {
                let (read, written) =
                    (operand.reads.then_some(address), operand.writes.then_some(address));
                damage.window.advance(read, written, &self.traffic);
            }
            Some((operand, None)) if operand.register() == PPU_CONTROL => damage.window.close(),
            Some((operand, None))
                if operand.register() == PPU_STATUS && step.leads_to_a_test(bus) =>
            {
                damage.window.get_in_step();
            }
            _ if matches!(instruction.kind, Instr::SEI | Instr::PLP)
                && bus.cpu.status.contains(Status::I) =>
            {
                damage.window.close()
            }
            _ => damage.window.advance(None, None, &self.traffic),
        }
        let is_over = !damage.concerns_registers() && damage.ppu == PpuDamage::default();
        if is_over || found.is_some() {
            self.damage = None;
        }
        found
    }
}

impl Entry {
    fn damage(self, bus: &Bus) -> Option<Damage> {
        let changed =
            self.registers.map_or(Taint::NONE, |before| Taint::differences(before, registers(bus)));
        let (before, after) = (self.ppu, PpuAddress::of(bus));
        let halves = |it: PpuAddress| (it.is_half_written, it.being_written);
        let earlier =
            self.earlier.map_or((Taint::NONE, PpuDamage::default()), |it| (it.wrong, it.ppu));
        let ppu = PpuDamage {
            splits: earlier.1.splits || before.is_half_written && halves(before) != halves(after),
            moves: earlier.1.moves || self.touched.moves && before.in_use != after.in_use,
        };
        let (handler, window, wrong) = (self.handler, self.window, changed | earlier.0);
        let could_harm_ppu = self.touched;
        let is_harmless = wrong.is_empty() && [ppu, could_harm_ppu] == [PpuDamage::default(); 2];
        let could_be_wrong = Taint::NONE;
        (!is_harmless).then_some(Damage {
            handler,
            changed,
            wrong,
            ppu,
            could_be_wrong,
            could_harm_ppu,
            window,
        })
    }
}

impl Damage {
    #[inline(always)]
    fn concerns_registers(&self) -> bool {
        self.window.is_open() || !(self.wrong | self.could_be_wrong).is_empty()
    }

    fn register_misused(&mut self, instruction: &Instruction) -> Option<Corruption> {
        if self.window.is_open() {
            self.could_be_wrong = self.could_be_wrong | self.changed;
        }
        // After a wait, a store to RAM is more likely saving a register that nobody needs.
        let is_device = instruction.written().is_some_and(|at| ram_address(at).is_none());
        let matters = |sink: &Sink| *sink == Sink::Decides || is_device || !self.window.is_in_step;
        let actual = self.wrong.follow(instruction).filter(matters);
        let possible = self.could_be_wrong.follow(instruction).filter(matters);
        let relies = actual
            .map(|_| "relies on it")
            .or(possible.map(|_| "would be broken if it came a moment later"))?;
        let (at, changed) = (instruction.location, self.changed.registers());
        let message = format!(
            "the interrupt handler at {} returns with {changed} changed, and the code at {at} {relies}",
            self.handler
        );
        Some((FaultKind::InterruptRegister, self.handler, message))
    }

    fn ppu_misused(&mut self, instruction: &Instruction, bus: &Bus) -> Option<Corruption> {
        let register = instruction.operand?.register();
        let could = if self.window.is_open() { self.could_harm_ppu } else { PpuDamage::default() };
        let (actual, possible, what) = match register {
            PPU_ADDRESS => {
                let is_second = !bus.ppu.scroll.write_latch;
                (self.ppu.splits, could.splits && is_second, "between the two writes to $2006")
            }
            PPU_DATA => {
                (self.ppu.moves, could.moves, "between setting the address and using $2007")
            }
            PPU_STATUS | PPU_SCROLL => (false, false, ""),
            _ => return None,
        };
        self.ppu = PpuDamage { splits: false, moves: self.ppu.moves && register != PPU_ADDRESS };
        let falls = if actual { "falls" } else { possible.then_some("can fall")? };
        let message = format!(
            "an interrupt {falls} {what}, and its handler at {} disturbs the PPU's address",
            self.handler
        );
        Some((FaultKind::InterruptPpuAddress, instruction.location, message))
    }
}

impl PpuAddress {
    fn of(bus: &Bus) -> Self {
        let scroll = &bus.ppu.scroll;
        let in_use = if scroll.delay_v_cycles > 0 { scroll.delay_v } else { scroll.v };
        Self { is_half_written: scroll.write_latch, being_written: scroll.t, in_use }
    }
}

fn return_point(step: &Step) -> ReturnPoint {
    ReturnPoint { pc: step.next, stack_pointer: step.stack_pointer.into() }
}

fn registers(bus: &Bus) -> [u8; 3] {
    [bus.cpu.acc, bus.cpu.x, bus.cpu.y]
}

//! Interrupt handlers that corrupt the code that they interrupt, and code that corrupts the ROM's.
//!
//! After a handler has changed a register, each instruction is first tried twice in a sandbox: as
//! things are, and with the wrong bits flipped. Where the two go separate ways, the code relied on it.

use spectrusty::z80emu::{Cpu, InterruptMode, Prefix, StkReg16, Z80NMOS};

use super::board::Board;
use super::chipset::Chipset;
use super::rom::{RAM_START, routine, system};
use super::sandbox::Sandbox;
use super::screen::SCREEN;
use super::step::{Action, Step};
use crate::FaultKind;
use crate::interruption::{HandlerTraffic, OpenHandlers, ReturnPoint, Window};

/// A register that goes unused for this many instructions is taken not to be needed.
const MAX_FOLLOWED_STEPS: u32 = 2000;
/// Two laps of a wait for a register.
const MAX_SPIN_STEPS: usize = 16;
/// The ROM's handler writes this far past IY, and no further.
const IY_REACH: u16 = 0x40;
const DJNZ: u8 = 0x10;
/// Sign, zero and parity are set together, so if one follows from a wrong value they all do.
const RESULT_FLAGS: u16 = 0xC4;
const PAIRS: [StkReg16; 4] = [StkReg16::AF, StkReg16::BC, StkReg16::DE, StkReg16::HL];
const NAMES: [&str; 10] = ["AF", "BC", "DE", "HL", "AF'", "BC'", "DE'", "HL'", "IX", "IY"];

/// The register pairs in the order of [`NAMES`], or a mask of their bits.
type Registers = [u16; 10];
const NONE: Registers = [0; 10];

/// What went wrong, and the instruction to blame.
pub(super) type Corruption = (FaultKind, u16, String);

#[derive(Clone)]
pub(super) struct Interrupts {
    open: OpenHandlers<Entry>,
    /// What the last handler to return left behind, for as long as that can do harm.
    damage: Option<Damage>,
    traffic: HandlerTraffic,
    /// IY, and the instruction that last changed it.
    iy: (u16, u16),
}

#[derive(Clone)]
struct Entry {
    handler: u16,
    registers: Registers,
    window: Window,
    wrong_before: Registers,
}

#[derive(Clone)]
struct Damage {
    handler: u16,
    /// The bits that the handler changed, and those that are wrong now as a result.
    changed: Registers,
    wrong: Registers,
    /// The same, had it fallen anywhere in the window.
    could_be_wrong: Registers,
    /// For each of those two, the wrong bits of the stack, by address.
    pushed: [Vec<(u16, u8)>; 2],
    window: Window,
    steps_left: u32,
}

impl Interrupts {
    pub fn new(board: &Board<impl Chipset>) -> Self {
        let iy = (board.cpu.get_index16(Prefix::Yfd), 0);
        Self { open: OpenHandlers::default(), damage: None, traffic: HandlerTraffic::new(), iy }
    }

    /// Whether [`Self::before`] can find anything.
    #[inline(always)]
    pub fn is_wary(&self) -> bool {
        self.damage.is_some() || self.iy.0 != system::ERR_NR
    }

    #[inline(always)]
    pub fn is_following_damage(&self) -> bool {
        self.damage.is_some()
    }

    /// IY as it was last seen, and where the handler that is under way returns to.
    pub fn awaited(&self) -> (u16, Option<u16>) {
        (self.iy.0, self.open.return_address())
    }

    /// The record of what handlers read and write, if one is under way.
    #[inline(always)]
    pub fn handler_traffic(&mut self) -> Option<&mut HandlerTraffic> {
        (self.open.depth() > 0).then_some(&mut self.traffic)
    }

    /// An instruction or a prefix is about to run.
    #[inline(always)]
    pub fn before(&mut self, board: &Board<impl Chipset>) -> Option<Corruption> {
        let is_rom_handler = board.cpu.get_pc() == routine::MASK_INT;
        let could_be_next = || {
            self.damage.as_ref().is_some_and(|damage| damage.window.is_open())
                && board.cpu.get_iffs().0
                && board.cpu.get_im() != InterruptMode::Mode2
        };
        if self.iy.0 != system::ERR_NR && (is_rom_handler || could_be_next()) {
            return self.iy_misplaced(is_rom_handler);
        }
        let found = self.damage.as_mut()?.try_next(board);
        self.damage.take_if(|_| found.is_some());
        found
    }

    #[inline(always)]
    pub fn after(&mut self, step: &Step, board: &Board<impl Chipset>) {
        let iy = board.cpu.get_index16(Prefix::Yfd);
        if iy != self.iy.0 {
            // The prefix was a step of its own.
            self.iy = (iy, step.pc.wrapping_sub(1));
        }
        if step.action == Action::Interrupt {
            return self.enter(step, board);
        }
        if let Some(damage) = &mut self.damage {
            damage.advance(step, board, &self.traffic);
            self.damage.take_if(|damage| damage.is_over());
        }
        if let Some(entry) =
            self.open.leave(ReturnPoint { pc: step.next, stack_pointer: step.sp.1 })
        {
            self.damage = Some(entry.damage(board));
        }
    }

    #[inline(always)]
    fn enter(&mut self, step: &Step, board: &Board<impl Chipset>) {
        let was_halted = step.resumes_at != step.pc;
        let entry = Entry {
            handler: step.next,
            registers: registers(&board.cpu),
            window: self.traffic.open_window(was_halted),
            wrong_before: self.damage.take().map_or(NONE, |damage| damage.wrong),
        };
        self.open.enter(ReturnPoint { pc: step.resumes_at, stack_pointer: step.sp.0 }, entry);
    }

    #[cold]
    fn iy_misplaced(&mut self, is_running: bool) -> Option<Corruption> {
        let (iy, moved_by) = self.iy;
        let when = if is_running { "runs" } else { "can run" };
        let message = format!(
            "the ROM's interrupt handler {when} with IY at ${iy:04X}, and writes through it as if \
             it were ${:04X}",
            system::ERR_NR
        );
        (iy >= RAM_START - IY_REACH).then_some((FaultKind::IyWithInterrupts, moved_by, message))
    }
}

impl Entry {
    fn damage(self, board: &Board<impl Chipset>) -> Damage {
        let now = registers(&board.cpu);
        let is_signal = now != self.registers && spins(self.registers, board) && !spins(now, board);
        let changed =
            if is_signal { NONE } else { combine(self.registers, now, |old, new| old ^ new) };
        Damage {
            handler: self.handler,
            changed,
            wrong: combine(changed, self.wrong_before, |now, before| now | before),
            could_be_wrong: NONE,
            pushed: Default::default(),
            window: self.window,
            steps_left: MAX_FOLLOWED_STEPS,
        }
    }
}

impl Damage {
    #[inline(never)]
    fn try_next(&mut self, board: &Board<impl Chipset>) -> Option<Corruption> {
        if self.window.is_open() && board.cpu.get_iffs().0 {
            // From other values, the handler would change other bits of the same registers.
            let whole = |bits: u16| {
                u16::from_le_bytes(bits.to_le_bytes().map(|it| if it == 0 { 0 } else { 0xFF }))
            };
            self.could_be_wrong =
                combine(self.could_be_wrong, self.changed.map(whole), |old, new| old | new);
        }
        // After a wait, a store is more likely saving a register that nobody needs.
        let stores_count = !self.window.is_in_step;
        let relies = if goes_astray(&mut self.wrong, &mut self.pushed[0], stores_count, board) {
            "relies on it"
        } else {
            goes_astray(&mut self.could_be_wrong, &mut self.pushed[1], stores_count, board)
                .then_some("would be broken if it came a moment later")?
        };
        let names = NAMES.into_iter().zip(self.changed).filter(|(_, bits)| *bits != 0);
        let names: Vec<_> = names.map(|(name, _)| name).collect();
        let message = format!(
            "the interrupt handler at ${:04X} returns with {} changed, and the code at ${:04X} {relies}",
            self.handler,
            if names.is_empty() { "a register".to_owned() } else { names.join(" and ") },
            board.cpu.get_pc(),
        );
        Some((FaultKind::InterruptRegister, self.handler, message))
    }

    #[inline(always)]
    fn advance(&mut self, step: &Step, board: &Board<impl Chipset>, handlers: &HandlerTraffic) {
        self.steps_left = self.steps_left.saturating_sub(1);
        match step.action {
            Action::Halt => self.window.get_in_step(),
            _ if !board.cpu.get_iffs().0 => self.window.close(),
            Action::Jump(_) if step.next == step.pc && !self.window.is_open() => {
                self.steps_left = 0
            }
            Action::Other => {
                self.window.advance(step.traffic.read.get(), step.traffic.written[0], handlers);
            }
            _ => self.window.advance(None, None, handlers),
        }
    }

    fn is_over(&self) -> bool {
        self.steps_left == 0
            || !self.window.is_open()
                && [self.wrong, self.could_be_wrong] == [NONE; 2]
                && self.pushed.iter().all(Vec::is_empty)
    }
}

/// Whether the next step does something else with the `wrong` bits flipped. If not, they become
/// the bits that are wrong after it.
fn goes_astray(
    wrong: &mut Registers,
    pushed: &mut Vec<(u16, u8)>,
    stores_count: bool,
    board: &Board<impl Chipset>,
) -> bool {
    pushed.retain(|(address, _)| *address >= board.cpu.get_sp());
    if *wrong == NONE && pushed.is_empty() || board.cpu.is_halt() {
        return false;
    }
    let [(right, right_bus), (other, other_bus)] =
        [(NONE, &[][..]), (*wrong, pushed)].map(|(flipped, stack)| {
            let (mut cpu, mut bus) = (board.cpu.clone(), Sandbox::new(board.pages()));
            set_registers(
                &mut cpu,
                combine(registers(&board.cpu), flipped, |value, bits| value ^ bits),
            );
            bus.stores.extend(stack.iter().map(|(at, bits)| (*at, (board.peek(*at) ^ bits, 0))));
            bus.step(&mut cpu);
            bus.stores.retain(|at, _| pushed.iter().all(|(wrong, _)| wrong != at));
            (cpu, bus)
        });
    // A wrong count goes the same way as the right one until its last lap.
    let counter = match board.peek_word(board.cpu.get_pc()).to_le_bytes() {
        [DJNZ, _] => 0xFF00,
        [0xED, 0xB0 | 0xB1 | 0xB8 | 0xB9] => 0xFFFF,
        _ => 0,
    };
    let miscounts = wrong[1] & counter != 0;
    *wrong = combine(registers(&right), registers(&other), |right, other| right ^ other);
    if wrong[0] & RESULT_FLAGS != 0 {
        wrong[0] |= RESULT_FLAGS;
    }
    // Code pushes registers that it does not need.
    let is_push = right.get_sp() != board.cpu.get_sp();
    let stored = right_bus.stores.iter().zip(other_bus.stores.values());
    let stored = stored.map(|((at, right), other)| (*at, right.0 ^ other.0));
    let mut stored_wrong = stored.filter(|(_, bits)| *bits != 0);
    if is_push {
        pushed.extend(&mut stored_wrong);
    }
    miscounts
        || (right.get_pc(), right.get_sp()) != (other.get_pc(), other.get_sp())
        || !right_bus.stores.keys().eq(other_bus.stores.keys())
        || stored_wrong.any(|(at, _)| stores_count || SCREEN.contains(&at.into()))
        || right_bus.output != other_bus.output
}

/// Whether the CPU, given these registers, would go round a short loop that changes nothing.
fn spins(values: Registers, board: &Board<impl Chipset>) -> bool {
    let (mut cpu, mut bus) = (board.cpu.clone(), Sandbox::new(board.pages()));
    set_registers(&mut cpu, values);
    let mut states = Vec::new();
    while states.len() < MAX_SPIN_STEPS && bus.stores.is_empty() && !cpu.is_halt() {
        let state = (cpu.get_pc(), registers(&cpu));
        if states.contains(&state) {
            return true;
        }
        states.push(state);
        bus.step(&mut cpu);
    }
    false
}

fn combine(first: Registers, second: Registers, how: fn(u16, u16) -> u16) -> Registers {
    std::array::from_fn(|index| how(first[index], second[index]))
}

fn registers(cpu: &Z80NMOS) -> Registers {
    std::array::from_fn(|index| match index {
        0..4 => cpu.get_reg16(PAIRS[index]),
        4..8 => cpu.get_alt_reg16(PAIRS[index - 4]),
        8 => cpu.get_index16(Prefix::Xdd),
        _ => cpu.get_index16(Prefix::Yfd),
    })
}

fn set_registers(cpu: &mut Z80NMOS, values: Registers) {
    for set in values.chunks_exact(4) {
        PAIRS.into_iter().zip(set).for_each(|(pair, value)| cpu.set_reg16(pair, *value));
        cpu.ex_af_af();
        cpu.exx();
    }
    cpu.set_index16(Prefix::Xdd, values[8]);
    cpu.set_index16(Prefix::Yfd, values[9]);
}

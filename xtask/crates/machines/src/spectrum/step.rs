//! Taking one step of the Z80, and saying what it did.

use std::ops::Range;

use spectrusty::z80emu::Cpu;

use super::board::{Board, Traffic};
use super::chipset::Chipset;
use crate::meter::Jump;

const HALT: u8 = 0x76;

pub(super) struct Step {
    pub pc: u16,
    /// Where the CPU goes on.
    pub next: u16,
    /// Where an interrupt at this step would return to.
    pub resumes_at: u16,
    pub t_states: Range<u64>,
    /// The stack pointer before and after.
    pub sp: (u16, u16),
    pub action: Action,
    pub traffic: Traffic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Interrupt,
    /// `halt` itself, or one of the idle steps after it.
    Halt,
    Jump(Jump),
    Call,
    Push,
    /// Also a return, and a step of the stack pointer by one.
    Pop,
    LoadStackPointer,
    Other,
}

struct Start {
    pc: u16,
    sp: u16,
    started: u64,
}

/// By opcode, what an instruction does unless it turns out to move the stack pointer.
static ACTIONS: [Action; 256] = {
    let mut actions = [Action::Other; 256];
    let mut opcode = 0;
    while opcode < actions.len() {
        actions[opcode] = match opcode as u8 {
            HALT => Action::Halt,
            0x18 | 0xC3 | 0xE9 => Action::Jump(Jump::Always),
            0x10 | 0x20 | 0x28 | 0x30 | 0x38 => Action::Jump(Jump::Conditional),
            _ if opcode & 0xC7 == 0xC2 => Action::Jump(Jump::Conditional),
            _ if opcode & 0xCF == 0xC5 => Action::Push,
            _ => Action::Other,
        };
        opcode += 1;
    }
    actions
};

impl Step {
    /// Executes one instruction or index prefix, or takes an interrupt.
    #[inline(always)]
    pub fn take(board: &mut Board<impl Chipset>, is_interrupt: bool) -> Self {
        let (start, is_halted) = (Self::begin(board), board.cpu.is_halt());
        let opcode = if is_halted { HALT } else { board.peek(start.pc) };
        board.step();
        let step = Self::end(start, opcode, board);
        let action = if is_interrupt { Action::Interrupt } else { step.action };
        Self { action, resumes_at: step.pc.wrapping_add(is_halted.into()), ..step }
    }

    /// The same for a CPU that is neither halted nor about to be interrupted.
    #[inline(always)]
    pub fn take_calmly(board: &mut Board<impl Chipset>) -> Self {
        let start = Self::begin(board);
        let opcode = board.execute();
        Self::end(start, opcode, board)
    }

    #[inline(always)]
    fn begin(board: &mut Board<impl Chipset>) -> Start {
        board.bus.traffic = Traffic::default();
        Start { pc: board.cpu.get_pc(), sp: board.cpu.get_sp(), started: board.now() }
    }

    #[inline(always)]
    fn end(Start { pc, sp, started }: Start, opcode: u8, board: &Board<impl Chipset>) -> Self {
        let traffic = board.bus.traffic.clone();
        let moved = board.cpu.get_sp().wrapping_sub(sp).cast_signed();
        let action = match (ACTIONS[usize::from(opcode)], moved) {
            (action @ (Action::Halt | Action::Jump(_) | Action::Push), _) | (action, 0) => action,
            _ if traffic.written[0].is_some() => Action::Call,
            (_, -1..=2) => Action::Pop,
            _ => Action::LoadStackPointer,
        };
        let (next, sp) = (board.cpu.get_pc(), (sp, board.cpu.get_sp()));
        Self { pc, next, resumes_at: pc, t_states: started..board.now(), sp, action, traffic }
    }

    /// The same step, which used no port, in a form in which the compiler knows that and its action.
    #[inline(always)]
    pub fn settled(&self, action: Action) -> Self {
        let (read, [latest, earlier]) = (self.traffic.read.get(), self.traffic.written);
        let traffic =
            Traffic { read: read.into(), written: [latest, earlier], ..Traffic::default() };
        Self { action, traffic, t_states: self.t_states.clone(), ..*self }
    }
}

//! Timing calls of chosen routines, from entry to return.

use spectrusty::z80emu::Cpu;

use super::board::Board;
use super::chipset::Chipset;
use crate::{CallCycles, Location};

#[derive(Clone)]
pub(super) struct CallTimer {
    routines: Vec<(Location, CallCycles)>,
    /// The timed calls and the interrupts that have not returned, outermost first.
    open: Vec<Call>,
}

#[derive(Clone, Copy)]
struct Call {
    /// An index into `routines`; `None` for an interrupt.
    routine: Option<usize>,
    sp: u16,
    return_address: u16,
    started: u64,
}

impl CallTimer {
    pub fn new(entries: &[Location]) -> Self {
        let routines = entries.iter().map(|at| (*at, CallCycles::default())).collect();
        Self { routines, open: Vec::new() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Location> {
        self.routines.iter().map(|(entry, _)| entry)
    }

    /// Of the innermost call that is under way.
    pub fn return_address(&self) -> Option<u16> {
        self.open.last().map(|call| call.return_address)
    }

    pub fn finished(&self) -> Vec<CallCycles> {
        self.routines.iter().map(|&(_, cycles)| cycles).collect()
    }

    /// The instruction at `pc` is about to begin.
    #[inline(always)]
    pub fn before(&mut self, pc: u16, board: &Board<impl Chipset>) {
        for routine in 0..self.routines.len() {
            if self.routines[routine].0.matches(board.locate(pc)) {
                self.open_call(Some(routine), board, board.now());
            }
        }
    }

    /// The CPU has entered a handler, having begun to at `started`.
    pub fn interrupted(&mut self, board: &Board<impl Chipset>, started: u64) {
        if !self.open.is_empty() {
            self.open_call(None, board, started);
        }
    }

    #[inline(always)]
    pub fn after(&mut self, board: &Board<impl Chipset>) {
        let (pc, popped_from) = (board.cpu.get_pc(), board.cpu.get_sp().wrapping_sub(2));
        while let Some(call) =
            self.open.pop_if(|call| call.sp == popped_from && call.return_address == pc)
        {
            let cycles = board.now() - call.started;
            match call.routine {
                Some(routine) => self.routines[routine].1.record(cycles),
                None => self.open.iter_mut().for_each(|outer| outer.started += cycles),
            }
        }
    }

    fn open_call(&mut self, routine: Option<usize>, board: &Board<impl Chipset>, started: u64) {
        let sp = board.cpu.get_sp();
        let return_address = board.peek_word(sp);
        // A call whose return address has been dropped or replaced will never return.
        self.open.retain(|call| call.sp > sp || call.return_address == return_address);
        // A jump back to a routine's first instruction is not another call.
        if !self.open.iter().any(|call| call.routine == routine && call.sp == sp) {
            self.open.push(Call { routine, sp, return_address, started });
        }
    }
}

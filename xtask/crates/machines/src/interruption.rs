//! Which interrupt handlers are under way, and where else an interrupt could have fallen.
//!
//! Work that an interrupt breaks into is not in step with it, so on another day it falls a few
//! instructions later. That stops being so as soon as the code takes notice of the handler, tells
//! the handler something, or waits for a device.

use crate::table::AddressTable;

/// How many instructions "a few" are.
const LENGTH: u8 = 48;

/// The handlers that have not returned, outermost first, each with what its watcher has noted.
#[derive(Clone)]
pub(crate) struct OpenHandlers<T>(Vec<(ReturnPoint, T)>);

/// Where interrupted code goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ReturnPoint {
    pub pc: u16,
    pub stack_pointer: u16,
}

/// Which addresses interrupt handlers have read and written, and in which interrupt they last did.
#[derive(Clone)]
pub(crate) struct HandlerTraffic {
    interrupts: u32,
    read_in: AddressTable<u32>,
    written_in: AddressTable<u32>,
}

/// The instructions after an interrupt's return at which it could have fallen instead.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    interrupt: u32,
    left: u8,
    /// Whether the code turned out to have been waiting for the interrupt.
    pub is_in_step: bool,
}

impl<T> Default for OpenHandlers<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> OpenHandlers<T> {
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Of the innermost.
    pub fn return_address(&self) -> Option<u16> {
        self.0.last().map(|(to, _)| to.pc)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, noted)| noted)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, noted)| noted)
    }

    /// A handler begins. Gives those that will never return, innermost first: the ones that were
    /// entered with no less on the stack than now.
    pub fn enter(&mut self, returns_to: ReturnPoint, noted: T) -> Vec<T> {
        let is_over = |(to, _): &mut (ReturnPoint, T)| to.stack_pointer <= returns_to.stack_pointer;
        let abandoned = std::iter::from_fn(|| Some(self.0.pop_if(is_over)?.1)).collect();
        self.0.push((returns_to, noted));
        abandoned
    }

    /// The CPU is `here`. Gives the innermost handler if it has thereby returned.
    #[inline(always)]
    pub fn leave(&mut self, here: ReturnPoint) -> Option<T> {
        Some(self.0.pop_if(|(to, _)| *to == here)?.1)
    }
}

impl HandlerTraffic {
    pub fn new() -> Self {
        Self {
            interrupts: 0,
            read_in: AddressTable::default(),
            written_in: AddressTable::default(),
        }
    }

    /// An interrupt begins. If the code `is_in_step` with it, it can fall nowhere else.
    pub fn open_window(&mut self, is_in_step: bool) -> Window {
        self.interrupts += 1;
        Window { interrupt: self.interrupts, left: if is_in_step { 0 } else { LENGTH }, is_in_step }
    }

    #[inline(always)]
    pub fn read(&mut self, address: u16) {
        self.read_in[usize::from(address)] = self.interrupts;
    }

    #[inline(always)]
    pub fn write(&mut self, address: u16) {
        self.written_in[usize::from(address)] = self.interrupts;
    }
}

impl Window {
    pub fn is_open(&self) -> bool {
        self.left > 0
    }

    /// An instruction of the interrupted code has run, with these accesses to RAM.
    pub fn advance(&mut self, read: Option<u16>, written: Option<u16>, handlers: &HandlerTraffic) {
        let is_recent =
            |stamps: &AddressTable<u32>, at: u16| stamps[usize::from(at)] >= self.interrupt;
        if read.is_some_and(|at| is_recent(&handlers.written_in, at)) {
            self.get_in_step();
        } else if written.is_some_and(|at| is_recent(&handlers.read_in, at)) {
            self.close();
        }
        self.left = self.left.saturating_sub(1);
    }

    pub fn get_in_step(&mut self) {
        self.is_in_step |= self.is_open();
        self.close();
    }

    pub fn close(&mut self) {
        self.left = 0;
    }
}

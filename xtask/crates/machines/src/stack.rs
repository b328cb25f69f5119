//! Noticing a stack that runs into what is below it.
//!
//! Programs also point the stack at a buffer and fill that with pushes. So only what is pushed
//! while a call or an interrupt is under way counts as the stack.

use std::collections::HashMap;
use std::ops::Range;

use crate::Location;
use crate::table::AddressTable;

/// Memory that is set aside for something other than the stack.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reserved {
    /// What a message calls it, such as "`buffer`".
    pub name: String,
    pub addresses: Range<u32>,
}

/// The instruction to blame, and what happened.
pub(crate) type Overrun = (Location, String);

#[derive(Clone)]
pub(crate) struct StackGuard {
    variables: Vec<Reserved>,
    /// Not even pushes that fill a buffer may enter this from above.
    screen: Option<Reserved>,
    /// The variable that lies next below the place where the stack pointer was set.
    variable_below: Option<Reserved>,
    is_above_screen: bool,
    /// No push at or above this address reaches either of those.
    floor: u32,
    /// Where the oldest return address is that may still be on the stack.
    outermost_call: Option<u32>,
    bytes: AddressTable<Byte>,
    overwritten_by: HashMap<u16, Location>,
}

/// The build does not declare every variable, so this follows what the program does with a byte.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Unused,
    Data,
    OverwrittenByStack,
}

impl StackGuard {
    /// `top` is the address just above the next byte to be pushed, as it is throughout.
    pub fn new(variables: &[Reserved], screen: Option<Reserved>, top: u32) -> Self {
        let mut guard = Self {
            variables: variables.to_vec(),
            screen,
            variable_below: None,
            is_above_screen: false,
            floor: 0,
            outermost_call: None,
            bytes: AddressTable::filled(Byte::Unused),
            overwritten_by: HashMap::new(),
        };
        guard.variables.sort_by_key(|variable| variable.addresses.end);
        guard.set_top(top);
        guard
    }

    /// The program has loaded the stack pointer. Whatever that points into is meant for the stack.
    pub fn set_top(&mut self, top: u32) {
        let below = self.variables.partition_point(|variable| variable.addresses.end < top);
        let below = self.variables[..below].last();
        if self.variable_below.as_ref() != below {
            self.variable_below = below.cloned();
        }
        self.is_above_screen = self.screen.as_ref().is_some_and(|it| it.addresses.end < top);
        let guarded =
            self.variable_below.iter().chain(self.screen.iter().filter(|_| self.is_above_screen));
        self.floor = guarded.map(|it| it.addresses.end).max().unwrap_or(0);
        self.outermost_call = None;
    }

    /// The instruction `at` pushed these bytes: a return address if `is_call`.
    #[inline(always)]
    pub fn push(&mut self, pushed: Range<u32>, is_call: bool, at: Location) -> Option<Overrun> {
        let is_nested = self.outermost_call.is_some_and(|call| pushed.end <= call);
        if !is_nested {
            self.outermost_call = is_call.then_some(pushed.start);
        }
        let is_stack = is_nested || is_call;
        for address in pushed.clone() {
            let byte = &mut self.bytes[address as usize & 0xFFFF];
            if !is_stack {
                *byte = Byte::Unused;
            } else if *byte == Byte::Data {
                *byte = Byte::OverwrittenByStack;
                self.overwritten_by.insert(address as u16, at);
            }
        }
        if pushed.start >= self.floor {
            return None;
        }
        self.reach(pushed.start, is_stack, at)
    }

    #[cold]
    fn reach(&mut self, lowest: u32, is_stack: bool, at: Location) -> Option<Overrun> {
        let is_reached = |it: &Reserved| lowest < it.addresses.end;
        let reached = if self.is_above_screen && self.screen.as_ref().is_some_and(is_reached) {
            self.is_above_screen = false;
            self.screen.clone()
        } else {
            self.variable_below.take_if(|it| is_stack && is_reached(it))
        };
        let Reserved { name, addresses: Range { start, end } } = reached?;
        Some((at, format!("the stack grows down into {name}, at ${start:04X}-${:04X}", end - 1)))
    }

    /// The program loaded this byte, or stored to it other than by pushing.
    #[inline(always)]
    pub fn store(&mut self, address: u16) {
        self.bytes[usize::from(address)] = Byte::Data;
    }

    /// The instruction `at` read this byte other than by pulling it.
    #[inline(always)]
    pub fn read(&mut self, address: u16, top: u32, at: Location) -> Option<Overrun> {
        // A routine may look at its arguments, or at the return address that it has just used.
        let is_lost = !self.overwritten_by.is_empty()
            && self.bytes[usize::from(address)] == Byte::OverwrittenByStack
            && u32::from(address) + 2 < top;
        is_lost.then(|| self.lost(address, at))
    }

    #[cold]
    fn lost(&mut self, address: u16, reader: Location) -> Overrun {
        self.bytes[usize::from(address)] = Byte::Unused;
        let message =
            format!("the stack grows over ${address:04X}, which the code at {reader} then reads");
        (self.overwritten_by[&address], message)
    }
}

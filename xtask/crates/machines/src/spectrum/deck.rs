//! The tape recorder: plays each block as pulses, and waits between blocks until the program
//! listens again, as a person with a finger on the pause button would.

use std::sync::Arc;

use super::tape::Tape;

/// A loader is listening once it has read the port this many times in a row, each read within
/// `LISTENING_GAP` T-states of the last. Scanning the keyboard takes only eight.
const LISTENING_READS: u32 = 200;
const LISTENING_GAP: u64 = 1000;
/// The last level is held for a millisecond, so that the loader sees the edge that led to it.
const TAIL: u64 = 3500;

/// Times are T-states since power-on.
#[derive(Clone, Default)]
pub(super) struct Deck {
    /// For each block, the length of every pulse.
    blocks: Arc<[Vec<u16>]>,
    started: usize,
    motor: Motor,
    has_new_start: bool,
}

#[derive(Clone, Copy)]
enum Motor {
    Paused { reads: u32, last_read: u64 },
    Playing { pulse: usize, next_edge: u64, last_edge: u64 },
}

impl Default for Motor {
    fn default() -> Self {
        Motor::Paused { reads: 0, last_read: 0 }
    }
}

/// The level at the EAR socket, and the time of its next change.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub high: bool,
    pub until: u64,
}

impl Deck {
    pub fn holding(tape: &Tape) -> Deck {
        Deck { blocks: tape.pulses(), ..Deck::default() }
    }

    /// The program reads the port: gives the tape's level, if it is playing.
    pub fn read(&mut self, now: u64) -> Option<bool> {
        if let Motor::Paused { reads, last_read } = &mut self.motor {
            *reads = if now - *last_read <= LISTENING_GAP { reads.saturating_add(1) } else { 1 };
            *last_read = now;
            if *reads >= LISTENING_READS {
                self.start_next_block(now);
            }
        }
        self.signal(now).map(|signal| signal.high)
    }

    /// Winds on to `now`, which never goes backwards.
    #[inline]
    pub fn signal(&mut self, now: u64) -> Option<Signal> {
        let Motor::Playing { pulse, next_edge, .. } = &mut self.motor else { return None };
        while *next_edge <= now {
            let pulses = &self.blocks[self.started - 1];
            if *pulse == pulses.len() {
                self.motor = Motor::default();
                return None;
            }
            *pulse += 1;
            *next_edge += pulses.get(*pulse).map_or(TAIL, |&length| length.into());
        }
        Some(Signal { high: *pulse % 2 == 1, until: *next_edge })
    }

    /// When the block that is playing ends, if that is still to come.
    pub fn end_of_block(&self, now: u64) -> Option<u64> {
        match self.motor {
            Motor::Playing { last_edge, .. } if last_edge > now => Some(last_edge),
            _ => None,
        }
    }

    pub fn blocks_left(&self) -> usize {
        self.blocks.len() - self.started
    }

    /// Whether the port is being read for a block that the tape does not have.
    pub fn has_run_out(&self) -> bool {
        self.blocks_left() == 0
            && matches!(self.motor, Motor::Paused { reads, .. } if reads >= LISTENING_READS)
    }

    /// Whether a block has started since the last call.
    pub fn take_start(&mut self) -> bool {
        std::mem::take(&mut self.has_new_start)
    }

    /// Goes back to the start of the latest block, and waits there.
    pub fn rewind_block(&mut self) {
        self.started -= 1;
        self.motor = Motor::default();
    }

    fn start_next_block(&mut self, now: u64) {
        let Some(pulses) = self.blocks.get(self.started) else { return };
        self.started += 1;
        self.has_new_start = true;
        let length: u64 = pulses.iter().map(|&length| u64::from(length)).sum();
        let next_edge = now + u64::from(pulses[0]);
        self.motor = Motor::Playing { pulse: 0, next_edge, last_edge: now + length };
    }
}

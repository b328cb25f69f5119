//! Telling a loader from a tight loop that waits for a key. Both read the same port, and either
//! starts the tape, but a block that plays to the second would be lost.

use spectrusty::z80emu::Cpu;

use crate::spectrum::board::{Board, EAR};
use crate::spectrum::chipset::Chipset;
use crate::spectrum::deck::Deck;

/// Time for several pulses of a lead-in tone, even if each step is the shortest.
const MAX_STEPS: u32 = 4000;
const EDGES_TO_IGNORE: u32 = 4;

/// A frame is about to begin: winds back a block that has just started, if nothing is loading it.
pub(super) fn rewind_if_unheard(board: &mut Board<impl Chipset>) {
    if board.bus.deck.take_start() && ignores_tape(board) {
        board.bus.deck.rewind_block();
    }
}

/// Whether the program reads the tape's edges, and yet goes the same way as it would in silence.
fn ignores_tape(board: &Board<impl Chipset>) -> bool {
    let (mut playing, mut silent) = (board.clone(), board.clone());
    silent.bus.deck = Deck::default();
    playing.bus.traffic.port_read = None;
    let (mut level, mut edges) = (None, 0);
    for _ in 0..MAX_STEPS {
        for board in [&mut playing, &mut silent] {
            board.begin_frame_if_due();
            board.step();
        }
        if playing.cpu.get_pc() != silent.cpu.get_pc() {
            return false;
        }
        if let Some((_, data)) = playing.bus.traffic.port_read.take().filter(|it| it.0 & 1 == 0) {
            edges += u32::from(level.replace(data & EAR).is_some_and(|last| last != data & EAR));
        }
    }
    edges >= EDGES_TO_IGNORE
}

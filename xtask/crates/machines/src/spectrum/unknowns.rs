//! Noting each use of something that differs between real Spectrums.

use spectrusty::chip::ReadEarMode;
use spectrusty::z80emu::{Cpu, InterruptMode};

use super::board::Board;
use super::chipset::Chipset;
use super::rom::{RAM_START, routine};
use super::step::{Action, Step};
use crate::{Unknown, Use, Variation};

/// The ULA fetches only in these, give or take a line between models.
const PICTURE_LINES: std::ops::Range<i16> = 64..255;

/// Gives a machine that has loaded its tape other values for its unknowns.
pub(super) fn vary(board: &mut Board<impl Chipset>, variation: &Variation) {
    board.bus.at_interrupt = variation.get(Unknown::InterruptBus).unwrap_or(u8::MAX);
    if variation.get(Unknown::Issue2).is_some() {
        board.bus.ula.set_read_ear_mode(ReadEarMode::Issue2);
    }
}

#[derive(Clone, Default)]
pub(super) struct Unknowns {
    pub uses: Vec<Use>,
    /// The I register, and the instruction that last changed it.
    i: (u8, u16),
    /// The scan line from which it has had that value, in this frame.
    i_since: i16,
    /// The same pair, if it has made this frame snow.
    pub snow: Option<(u8, u16)>,
}

impl Unknowns {
    /// The I register, as it was last seen.
    pub fn i(&self) -> u8 {
        self.i.0
    }

    #[inline(always)]
    pub fn note<C: Chipset>(&mut self, step: &Step, board: &Board<C>, frame: u32) {
        if board.cpu.get_i() != self.i.0 {
            self.check_snow(board);
            self.i = (board.cpu.get_i(), step.pc);
        }
        if step.action == Action::Interrupt && board.cpu.get_im() == InterruptMode::Mode2 {
            self.check_table(board, frame);
        }
        // The ROM masks what it reads, except for BASIC's `IN`.
        if let Some((port, _)) = step.traffic.port_read
            && !C::IS_128K
            && port & 1 == 0
            && board.bus.has_only_mic
            && board.bus.deck.end_of_block(board.now()).is_none()
            && (step.pc >= RAM_START || step.pc == routine::IN_FUNCTION)
        {
            self.add(Use::new(Unknown::Issue2, port, Some(step.pc.into()), frame));
        }
    }

    /// I is about to change, or the frame has ended.
    pub fn check_snow(&mut self, board: &Board<impl Chipset>) {
        let line = board.beam.vc;
        let since =
            std::mem::replace(&mut self.i_since, if board.beam.is_eof() { 0 } else { line });
        if since.max(PICTURE_LINES.start) < line.min(PICTURE_LINES.end)
            && board.beam.is_contended_address(u16::from(self.i.0) << 8)
        {
            self.snow = Some(self.i);
        }
    }

    /// A bare machine's bus holds `$FF` during an interrupt, but an add-on can put anything there.
    fn check_table(&mut self, board: &Board<impl Chipset>, frame: u32) {
        let table = u16::from(self.i.0) << 8;
        let vector = |bus: u8| board.peek_word(table | u16::from(bus));
        // A vector that is only a little out may slide into the handler.
        let error = |bus: &u8| vector(*bus).abs_diff(vector(0xFF));
        let other = (0..=u8::MAX).max_by_key(error).filter(|bus| error(bus) > 0);
        if other.is_some() {
            let used = Use::new(Unknown::InterruptBus, table, Some(self.i.1.into()), frame);
            self.add(Use { sought: other, ..used });
        }
    }

    fn add(&mut self, new: Use) {
        if self.uses.iter().all(|old| old.unknown != new.unknown) {
            self.uses.push(new);
        }
    }
}

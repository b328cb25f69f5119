//! Running a loaded program while nothing but the program itself can act.
//!
//! No interrupt is due and no watcher is waiting for the next instruction, so the questions that a
//! step begins with are asked once for many steps.

use spectrusty::z80emu::Cpu;

use super::Spectrum;
use crate::spectrum::chipset::Chipset;

impl<C: Chipset> Spectrum<C> {
    /// Stops at the scan line `limit`, before a marked address, and after anything unusual. Gives
    /// the address of the last instruction that ran, if any did.
    #[inline(always)]
    pub(super) fn burst(&mut self, limit: i16) -> Option<u16> {
        let watch = self.watch.as_ref().filter(|watch| watch.is_calm())?;
        let board = &self.board;
        // The interrupt comes only on line 0.
        if board.beam.vc == 0 || board.cpu.is_halt() || board.bus.missing_banks.is_some() {
            return None;
        }
        match watch.is_tracked() {
            true => self.run_calmly::<true>(limit),
            false => self.run_calmly::<false>(limit),
        }
    }

    #[inline(never)]
    fn run_calmly<const IS_TRACKED: bool>(&mut self, limit: i16) -> Option<u16> {
        let Self { board, watch: Some(watch), marks, code, last_in_code, frame, .. } = self else {
            return None;
        };
        let (calm, mut last) = (watch.calm(), None);
        loop {
            let pc = board.cpu.get_pc();
            if marks[usize::from(pc)] || board.beam.vc >= limit {
                return last;
            }
            last = Some(pc);
            if code.contains(&pc.into()) {
                *last_in_code = Some(board.locate(pc));
            }
            if !watch.step_calmly::<IS_TRACKED>(board, &calm, *frame) {
                return last;
            }
        }
    }
}

//! Programs that come to a stop as soon as they have loaded, and why.
//!
//! One that finds itself on the wrong model may say so in any way, but then it can only reset, hang
//! or return to BASIC. Playing the same tape on a 128K shows whether the model was the reason.

use spectrusty::z80emu::{Cpu, InterruptMode, Prefix};

use super::Spectrum;
use crate::spectrum::chipset::{BANK_BYTES, Chips128, Chipset};
use crate::spectrum::missing_banks::{MAX_LOST_BYTES, refusal};
use crate::spectrum::rom::{RAM_START, editor_rom, routine, system};
use crate::spectrum::sandbox::Sandbox;
use crate::spectrum::screen::SCREEN;
use crate::spectrum::tape::{Load, LoadKind};
use crate::{BasicReport, Boot, FaultKind, Location, Machine, Stop, Until};

/// Time to show a message, and one key to dismiss it. A program that does more has been played.
const MAX_FRAMES_TO_GIVE_UP: u32 = 500;
const MAX_KEY_CHANGES: u8 = 2;
/// How much longer the 128K has to keep going.
const FRAMES_TO_OUTLAST: u32 = 100;
/// The banks that neither the 48K has nor the 128K's editor uses.
const SPARE_BANKS: [usize; 4] = [1, 3, 4, 6];
/// What the 48K makes of the 128K's keywords.
const NONSENSE_IN_BASIC: char = 'C';

/// A loader has nothing left to do after its last block.
const MAX_FRAMES_TO_STALL: u32 = 5;
/// Some laps of the ROM's wait for a key.
const STEPS_TO_SEE_A_WAIT: usize = 128;
const USER_GRAPHICS: u16 = 0xFF58;
const FONT_BYTES: usize = 768;
const PEEK: u8 = 0xBE;
const USR: u8 = 0xC0;
/// Five bytes follow it, which may look like keywords.
const NUMBER: u8 = 0x0E;

pub(super) enum DeadEnd {
    Reset,
    /// An instruction that the CPU will never get past.
    Hang(u16),
    Report(BasicReport),
}

/// BASIC has stopped without starting the program that it loaded.
#[derive(Clone)]
pub(super) struct Stall {
    basic_lines_begun: u32,
}

pub(super) fn may_be_code(load: &Load<'_>) -> bool {
    let end = u32::from(load.address) + load.bytes.len() as u32;
    load.kind == LoadKind::Code
        && end > SCREEN.end
        && load.address < USER_GRAPHICS
        && load.bytes.len() != FONT_BYTES
}

impl<C: Chipset> Spectrum<C> {
    /// A frame has ended.
    pub(super) fn look_for_dead_end(&mut self) {
        // The keys may have been a command that starts the program.
        let lines = self.basic_lines_begun();
        if self.stall.take_if(|stall| Some(stall.basic_lines_begun) != lines).is_some() {
            self.faults.0.retain(|fault| fault.kind != FaultKind::NeverStarted);
        }
        let (cpu, pc) = (&self.board.cpu, self.board.cpu.get_pc());
        let takes_interrupts = cpu.get_iffs().0;
        let hangs = match [0, 1, 2].map(|offset| self.board.peek(pc.wrapping_add(offset))) {
            _ if takes_interrupts && cpu.get_im() == InterruptMode::Mode2 => false,
            // `jr $`, `halt` and a `jr` back to it, and `jp $`.
            [0x18, 0xFE, _] | [0x76, 0x18, 0xFD] => true,
            [0xC3, low, high] => u16::from_le_bytes([low, high]) == pc,
            _ => cpu.is_halt() && !takes_interrupts,
        };
        if hangs {
            self.try_the_128k(DeadEnd::Hang(pc));
        }
        // After a key, the program may be asking for a saved game or for the other side.
        if self.board.bus.deck.has_run_out()
            && routine::LOADER.contains(&self.board.as_48k(pc))
            && self.watch.as_ref().is_some_and(|watch| watch.meter.key_changes == 0)
        {
            let message = "the loader waits for another block, but the tape has ended";
            self.fault(FaultKind::NeverStarted, None, None, message.to_owned());
        }
    }

    /// Reports `needs-128k` if the same tape gets further on that model.
    pub(super) fn try_the_128k(&mut self, end: DeadEnd) {
        let Some(key_changes) = self.watch.as_ref().map(|it| it.meter.key_changes) else { return };
        let blocks_left = self.board.bus.deck.blocks_left();
        let is_nonsense = key_changes == 0
            && matches!(&end, DeadEnd::Report(report) if report.code == NONSENSE_IN_BASIC);
        let may_be_why = (blocks_left > 0 || self.board.bus.missing_banks.is_some() || is_nonsense)
            && self.elapsed <= MAX_FRAMES_TO_GIVE_UP
            && key_changes <= MAX_KEY_CHANGES
            && self.faults.0.iter().all(|fault| fault.kind != FaultKind::Needs128K);
        let Some(tape) = self.untried_tape.take_if(|_| may_be_why) else { return };
        let Ok(mut other) = Spectrum::<Chips128>::boot(&Boot::new(&tape)) else { return };

        let hang: Option<Location> =
            if let DeadEnd::Hang(pc) = end { Some(pc.into()) } else { None };
        let deadline = self.elapsed + FRAMES_TO_OUTLAST;
        let until =
            Until { locations: hang.as_slice(), basic_stop: true, ..Until::deadline(deadline) };
        let goes_on = match other.run(&until) {
            Stop::Basic(report) => is_nonsense && !report.is_error(),
            stop => stop == Stop::OutOfTime,
        };
        let spare = SPARE_BANKS
            .iter()
            .flat_map(|bank| &other.board.ram()[bank * BANK_BYTES..][..BANK_BYTES]);
        let what = if other.board.bus.deck.blocks_left() < blocks_left {
            "stops here, and goes on loading on a 128K"
        } else if spare.filter(|byte| **byte != 0).count() > MAX_LOST_BYTES {
            "stops here, and goes on to fill the banks of a 128K"
        } else if is_nonsense {
            "has BASIC that only a 128K understands"
        } else {
            return;
        };
        if goes_on {
            let at = self.blame(self.board.cpu.get_pc());
            self.fault(FaultKind::Needs128K, at, None, refusal(what));
        }
    }

    /// BASIC has printed this report.
    pub(super) fn note_stall(&mut self, report: &BasicReport) {
        let is_prompt = self.elapsed <= MAX_FRAMES_TO_STALL && !report.is_error();
        let Some(basic_lines_begun) = self.basic_lines_begun().filter(|_| is_prompt) else {
            return;
        };
        let message = if report.line == 0 {
            "the tape's BASIC program was saved with no line to start from, so nothing runs"
        } else if self.may_have_code && !self.basic_can_reach_memory() {
            "the tape's loader loads the code and stops, without calling it"
        } else {
            return;
        };
        self.stall = Some(Stall { basic_lines_begun });
        self.fault(FaultKind::NeverStarted, None, None, message.to_owned());
    }

    /// Whether the CPU goes round the ROM's wait for a key, and interrupts go to the ROM too. The
    /// wait calls through a channel, which a program can point at its own code.
    pub(super) fn waits_for_a_key(&self) -> bool {
        let (mut cpu, mut bus) = (self.board.cpu.clone(), Sandbox::new(self.board.pages()));
        let poll =
            if self.board.has_basic_rom() { routine::KEY_INPUT } else { editor_rom::WAIT_KEY };
        let mut polls = 0;
        let stays_in_rom = (0..STEPS_TO_SEE_A_WAIT).all(|_| {
            bus.step(&mut cpu);
            polls += usize::from(cpu.get_pc() == poll);
            cpu.get_pc() < RAM_START
        });
        stays_in_rom
            && polls > 2
            && cpu.get_im() == InterruptMode::Mode1
            && cpu.get_index16(Prefix::Yfd) == system::ERR_NR
    }

    fn basic_lines_begun(&self) -> Option<u32> {
        self.watch.as_ref()?.meter.basic_lines_begun()
    }

    fn basic_can_reach_memory(&self) -> bool {
        let [start, end] = [system::PROG, system::VARS].map(|it| self.board.peek_word(it));
        let mut bytes = (start..end).map(|address| self.board.peek(address));
        // Each line opens with its number and its length.
        while bytes.nth(3).is_some() {
            while let Some(byte) = bytes.next().filter(|byte| *byte != b'\r') {
                match byte {
                    PEEK | USR => return true,
                    NUMBER => _ = bytes.nth(4),
                    _ => {}
                }
            }
        }
        false
    }
}

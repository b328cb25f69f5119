//! Drawing a picture after the event, by replaying it from a recent copy of the console.

use std::collections::VecDeque;

use tetanes_core::ppu::{Ppu, size};

use super::console::{Change, Console};
use crate::{Picture, observe::Digests};

/// A copy costs about as much as a quiet frame, and a replay as much as the frames since the copy.
const PICTURES_BETWEEN_COPIES: u32 = 16;

static PALETTE: [[u8; 3]; 64] = {
    let mut palette = [[0; 3]; 64];
    let mut colour = 0;
    while colour < palette.len() {
        let (red, green, blue) = Ppu::SYSTEM_PALETTE[colour];
        palette[colour] = [red, green, blue];
        colour += 1;
    }
    palette
};

pub struct Pictures {
    /// A copy that has drawn the last picture to end, or has yet to start it.
    older: Console,
    newer: Option<Console>,
    /// What was done from outside since `older`, with the cycle.
    changes: VecDeque<(u64, Change)>,
    pub digests: Digests,
}

impl Pictures {
    pub fn new(console: &Console, frames_to_digest: &[u32]) -> Self {
        Self {
            older: console.clone(),
            newer: None,
            changes: VecDeque::new(),
            digests: Digests::of(frames_to_digest),
        }
    }

    pub fn changed(&mut self, cycle: u64, change: Change) {
        self.changes.push_back((cycle, change));
    }

    pub fn picture_ended(&mut self, console: &Console, frame: Option<u32>) {
        if let Some(newer) = self.newer.take() {
            self.older = newer;
            self.changes.retain(|&(cycle, _)| cycle >= self.older.cycle());
        } else if console.pictures() >= self.older.pictures() + PICTURES_BETWEEN_COPIES {
            // It is of no use until another picture has ended.
            self.newer = Some(console.clone());
        }
        if frame.is_some_and(|frame| self.digests.wants(frame)) {
            self.draw(console.pictures());
            // These pixels have their emphasis bits.
            self.digests.take(self.older.bus().ppu.frame_buffer());
        }
    }

    /// Draws the last picture to end, which is the `number`-th.
    pub fn draw(&mut self, number: u32) -> Picture {
        let console = &mut self.older;
        console.apu_mut().skip_mixing = true;
        while console.pictures() < number {
            let pictures = console.pictures();
            console.draw_every_line(pictures + 1 == number);
            while console.pictures() == pictures {
                while let Some((_, change)) =
                    self.changes.pop_front_if(|(cycle, _)| *cycle <= console.cycle())
                {
                    console.apply(change);
                }
                let next_change = self.changes.front().map_or(u64::MAX, |&(cycle, _)| cycle);
                console.step(&console.next_instruction(), next_change);
            }
        }
        last_drawn(console)
    }
}

/// Whatever pixels the console last computed.
pub fn last_drawn(console: &Console) -> Picture {
    let pixels = console.bus().ppu.frame_buffer().iter().map(|&pixel| pixel as u8 & 0x3F);
    Picture {
        width: size::WIDTH.into(),
        height: size::HEIGHT.into(),
        pixels: pixels.collect(),
        palette: &PALETTE,
    }
}

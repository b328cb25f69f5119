//! The files beside a program, and the player's buttons.

use super::{FRAMES, Generator};
use crate::random::tree::{Pace, Pose};
use crate::runtime::console::Frame;

impl Generator {
    pub fn add_assets(&mut self) {
        if self.program.pace == Pace::Rounds {
            return;
        }
        let (random, program) = (&mut self.random, &mut self.program);
        program.pads = (0..FRAMES).map(|_| [random.u8(..), random.u8(..)]).collect();
        program.solid = (0..960).map(|_| random.bool()).collect();
        program.chr = (0..8192).map(|_| random.u8(..)).collect();
        program.vertical_mirroring = random.bool();
        let (longest_run, highest_tile) = (1 << random.u8(..10), 0xFF >> random.u8(..8));
        while program.nametable.len() < 1024 {
            let tile = random.u8(..=highest_tile);
            program.nametable.extend(std::iter::repeat_n(tile, random.usize(1..=longest_run)));
        }
        program.nametable.truncate(1024);

        for _ in 0..if self.uses("metasprite") { self.random.usize(1..=3) } else { 0 } {
            let (most, reach) =
                (self.one_of(&[1, 2, 4, 6, 12]), self.one_of(&[8, 16, 16, 60, 120]));
            let first = self.frame(most, reach);
            let animations = (0..self.random.usize(1..=3)).map(|_| {
                let frames = (0..self.random.usize(1..=3)).map(|_| match self.chance(50) {
                    true => self.retiled(&first),
                    false => self.frame(most, reach),
                });
                let frames = frames.collect();
                (self.random.bool(), frames)
            });
            let animations = animations.collect();
            self.program.assets.push(animations);
        }
    }

    fn frame(&mut self, most_components: usize, reach: i32) -> Frame {
        let count =
            if self.chance(70) { most_components } else { self.random.usize(..=most_components) };
        let random = &mut self.random;
        let component = |_| {
            let [x, y] = [0; 2].map(|_| random.i32(-reach..=reach - 8));
            (x, y, random.u8(..), random.u8(..))
        };
        let components = (0..count).map(component).collect();
        let bounds = [-40..40, -40..40, 1..60, 1..60].map(|range| random.i32(range));
        Frame { duration: random.u8(1..=3), components, bounds: random.bool().then_some(bounds) }
    }

    /// Real animations mostly keep their shape.
    fn retiled(&mut self, frame: &Frame) -> Frame {
        let mut frame = frame.clone();
        frame.components.iter_mut().for_each(|component| component.2 = self.random.u8(..));
        frame
    }

    pub fn pose(&mut self) -> Pose {
        let assets = &self.program.assets;
        let asset = self.random.usize(..assets.len());
        let animation = self.random.usize(..assets[asset].len());
        Pose { asset, animation, frame: self.random.usize(..assets[asset][animation].1.len()) }
    }
}

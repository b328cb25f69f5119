//! A picture in the NES's own colours.

use crate::color::{Color, TRANSPARENT};
use crate::refusal::{Refusal, Result, Rule};
use crate::tiles::Pixels;

/// A picture whose colours have been matched to the console's.
#[derive(Clone, Debug)]
pub struct Picture {
    pub(crate) name: String,
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Row by row.
    pub(crate) pixels: Vec<Color>,
}

impl Picture {
    /// The 8×8 pixels from this corner. What lies outside the picture is transparent.
    pub(crate) fn tile(&self, (left, top): (usize, usize)) -> Pixels {
        std::array::from_fn(|at| match (left + at % 8, top + at / 8) {
            (x, y) if x < self.width && y < self.height => self.pixels[y * self.width + x],
            _ => TRANSPARENT,
        })
    }

    /// The corners of its cells, in reading order.
    pub(crate) fn corners(&self, side: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        corners((self.width, self.height), (side, side))
    }

    pub(crate) fn recolored(&self, from: Color, to: Color) -> Picture {
        let pixels = self.pixels.iter().map(|&color| if color == from { to } else { color });
        Picture { name: self.name.clone(), pixels: pixels.collect(), ..*self }
    }

    /// Refuses it unless it `fits`. `rule` says what size it should be.
    pub(crate) fn require_size(&self, fits: bool, rule: &str) -> Result<()> {
        if fits { Ok(()) } else { Err(wrong_size(&self.name, (self.width, self.height), rule)) }
    }
}

pub fn wrong_size(file: &str, (width, height): (usize, usize), rule: &str) -> Refusal {
    let problem = format!("it is {width}×{height} pixels, and {rule}");
    Rule::Size.broken_by(file, problem, "change the size of its canvas, and export it unscaled")
}

/// The corners of the cells that cover an area, in reading order.
pub fn corners(area: (usize, usize), cell: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    (0..area.1).step_by(cell.1).flat_map(move |y| (0..area.0).step_by(cell.0).map(move |x| (x, y)))
}

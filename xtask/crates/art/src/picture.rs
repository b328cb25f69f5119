//! A picture in the NES's own colours.

use crate::color::{self, Color, Rgb, TRANSPARENT, hex};
use crate::png_file::Png;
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
    /// Matches the colours. Two that would become one are refused, since detail would be lost.
    pub fn new(png: &Png) -> Result<Picture> {
        let place = |at: usize| (at % png.width, at / png.width);
        // No two entries have the same NES colour, so this stays short.
        let mut matched: Vec<(Rgb, Color)> = Vec::new();
        let mut pixels = Vec::with_capacity(png.pixels.len());
        for run in png.pixels.chunk_by(|a, b| a == b) {
            let color = match run[0].map(|rgb| (rgb, matched.iter().find(|it| it.0 == rgb))) {
                None => TRANSPARENT,
                Some((_, Some(&(_, color)))) => color,
                Some((rgb, None)) => {
                    let color = color::nearest(rgb);
                    if let Some(&(other, _)) = matched.iter().find(|it| it.1 == color) {
                        return Err(merger(png, [rgb, other], color, place));
                    }
                    matched.push((rgb, color));
                    color
                }
            };
            pixels.resize(pixels.len() + run.len(), color);
        }
        Ok(Picture { name: png.name.clone(), width: png.width, height: png.height, pixels })
    }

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

/// Blames the rarer of two colours, which is the likelier slip.
fn merger(
    png: &Png,
    mut pair: [Rgb; 2],
    color: Color,
    place: impl Fn(usize) -> (usize, usize),
) -> Refusal {
    pair.sort_by_key(|&rgb| png.pixels.iter().filter(|&&it| it == Some(rgb)).count());
    let first = |rgb| place(png.pixels.iter().position(|&it| it == Some(rgb)).unwrap_or(0));
    let ([rare, common], (x, y)) = (pair.map(hex), first(pair[1]));
    let problem = format!(
        "its colour {rare} and {common}, at ({x}, {y}), both become the NES's ${color:02X}"
    );
    let fix = "use one of the two throughout, or draw with an NES palette";
    Rule::Colors.broken_by(&png.name, problem, fix).at(first(pair[0]))
}

//! Seeded random pictures, drawn again from what they were converted to.

mod backgrounds;
mod colors;
mod files;
mod reading;
mod sprites;

use fastrand::Rng;

use crate::color::{Color, TRANSPARENT};
use crate::tiles::{Pattern, Pixels};
use crate::{Palettes, PatternTable, Picture};

/// `count` of the colours that a picture can have, all different.
fn colors(rng: &mut Rng, count: usize) -> Vec<Color> {
    let mut all = Vec::from_iter((0..64).filter(|it| it % 16 < 13 && *it != 0x20).chain([0x0F]));
    rng.shuffle(&mut all);
    all[..count].to_vec()
}

/// Four palettes that take their colours from a pool, so that they overlap.
fn palettes(rng: &mut Rng) -> Palettes {
    let count = rng.usize(5..=13);
    let mut pool = colors(rng, count);
    let backdrop = pool.remove(0);
    let colors = [(); 4].map(|()| {
        rng.shuffle(&mut pool);
        [pool[0], pool[1], pool[2]]
    });
    Palettes { backdrop, colors }
}

/// A tile of colour indices, which uses one to four of them.
fn drawing(rng: &mut Rng) -> Pixels {
    let mut indices = [0, 1, 2, 3];
    rng.shuffle(&mut indices);
    let count = rng.usize(1..=4);
    std::array::from_fn(|_| indices[rng.usize(..count)])
}

fn picture(width: usize, height: usize, color: impl Fn(usize, usize) -> Color) -> Picture {
    let pixels = (0..width * height).map(|at| color(at % width, at / width)).collect();
    Picture { name: "test.png".into(), width, height, pixels }
}

/// Each 16×16 area has a random palette, and four of the drawings.
fn areas(rng: &mut Rng, size: (usize, usize), drawings: &[Pixels], palettes: Palettes) -> Picture {
    let across = size.0 / 8;
    let mut random = |limit| Vec::from_iter((0..size.0 * size.1 / 64).map(|_| rng.usize(..limit)));
    let (tiles, choices) = (random(drawings.len()), random(4));
    picture(size.0, size.1, |x, y| {
        let index = drawings[tiles[y / 8 * across + x / 8]][y % 8 * 8 + x % 8];
        palettes.bytes()[choices[y / 16 * across + x / 16] * 4 + usize::from(index)]
    })
}

fn decode(pattern: &Pattern) -> Pixels {
    let bit = |row: usize, x: usize| pattern[row] >> (7 - x) & 1;
    std::array::from_fn(|at| bit(at / 8, at % 8) | bit(at / 8 + 8, at % 8) << 1)
}

/// The colour index of the pixel of `tile` that falls at this place of a grid of tiles.
fn index_at(table: &PatternTable, tile: u8, x: usize, y: usize) -> usize {
    decode(&table.pattern(tile))[y % 8 * 8 + x % 8].into()
}

/// The same pixels, where the transparent ones of `source` show the backdrop.
#[track_caller]
fn assert_shows(shown: &Picture, source: &Picture, backdrop: Color, seed: u64) {
    assert!(shown.pixels == source.recolored(TRANSPARENT, backdrop).pixels, "seed {seed}");
}

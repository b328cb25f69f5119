//! Seeded random pictures that the console can show, to hold what it does show against.

use std::sync::LazyLock;

use fastrand::Rng;
use retro_pascal::AssetFile;

use super::console::{Console, program};

pub const BACKDROP: u8 = 0x0F;
const PALETTES: [[u8; 3]; 4] =
    [[0x01, 0x12, 0x23], [0x04, 0x15, 0x26], [0x07, 0x18, 0x29], [0x0A, 0x1B, 0x2C]];

/// The console's colour numbers, row by row.
#[derive(Clone)]
pub struct Painting {
    pub width: usize,
    pub pixels: Vec<u8>,
}

impl Painting {
    pub fn new(width: usize, height: usize, color: impl Fn(usize, usize) -> u8) -> Painting {
        let pixels = (0..width * height).map(|at| color(at % width, at / width)).collect();
        Painting { width, pixels }
    }

    /// A row of `count` blocks of noise, with the palettes in turn.
    pub fn blocks(rng: &mut Rng, count: usize) -> Painting {
        let noise = Vec::from_iter((0..count * 256).map(|_| rng.usize(..4)));
        Painting::new(count * 16, 16, |x, y| match noise[x * 16 + y] {
            0 => BACKDROP,
            index => PALETTES[x / 16 % 4][index - 1],
        })
    }

    /// These blocks of this row of them, column by column.
    pub fn arranged(&self, columns: &[Vec<u8>]) -> Painting {
        Painting::new(columns.len() * 16, columns[0].len() * 16, |x, y| {
            self.at(usize::from(columns[x / 16][y / 16]) * 16 + x % 16, y % 16)
        })
    }

    pub fn at(&self, x: usize, y: usize) -> u8 {
        self.pixels[y * self.width + x]
    }

    pub fn file(&self, name: &str) -> AssetFile {
        static COLORS: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let blank = program("program T; begin nes.set_background_color(0); nes.run end.");
            Console::start(&blank).machine.picture().palette.concat()
        });
        let mut bytes = Vec::new();
        let height = self.pixels.len() / self.width;
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(&COLORS[..]);
        encoder.write_header().unwrap().write_image_data(&self.pixels).unwrap();
        AssetFile::new(format!("{name}.png"), Ok(bytes))
    }
}

/// Random numbers of blocks, below `blocks`.
pub fn map(rng: &mut Rng, columns: usize, rows: usize, blocks: u8) -> Vec<Vec<u8>> {
    (0..columns).map(|_| (0..rows).map(|_| rng.u8(..blocks)).collect()).collect()
}

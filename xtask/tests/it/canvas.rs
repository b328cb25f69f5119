//! Pictures for the tests to draw, in the colours of the tool's own screenshots.

use fastrand::Rng;

/// Red, green, blue and alpha.
pub type Color = [u8; 4];

pub const CLEAR: Color = [0; 4];
/// `$21`.
pub const SKY: Color = rgb(0x4C9AEC);
/// `$0F $16 $30`, `$0F $1A $28`, `$01 $14 $34` and `$07 $27 $30`.
pub const PALETTES: [[Color; 3]; 4] = [
    [rgb(0x000000), rgb(0x982220), rgb(0xECEEEC)],
    [rgb(0x000000), rgb(0x087C00), rgb(0xA0AA00)],
    [rgb(0x001E74), rgb(0x8814B0), rgb(0xECAEEC)],
    [rgb(0x3C1800), rgb(0xD48820), rgb(0xECEEEC)],
];

pub const fn rgb(color: u32) -> Color {
    (color << 8 | 0xFF).to_be_bytes()
}

#[derive(Clone)]
pub struct Canvas {
    width: usize,
    pixels: Vec<Color>,
}

impl Canvas {
    pub fn new(width: usize, height: usize, color: impl Fn(usize, usize) -> Color) -> Self {
        Self {
            width,
            pixels: (0..width * height).map(|at| color(at % width, at / width)).collect(),
        }
    }

    /// Each 16×16 area has a random palette on `backdrop`, and four of 24 random tiles.
    pub fn random(seed: u64, width: usize, height: usize, backdrop: Color) -> Self {
        let choose = |what: [usize; 3], limit| {
            let key = what.iter().fold(seed, |key, &part| key * 4099 + part as u64);
            Rng::with_seed(key).usize(..limit)
        };
        Self::new(width, height, |x, y| {
            let tile = choose([0, x / 8, y / 8], 24);
            match choose([1, tile, y % 8 * 8 + x % 8], 4) {
                3 => backdrop,
                index => PALETTES[choose([2, x / 16, y / 16], 4)][index],
            }
        })
    }

    pub fn at(&self, x: usize, y: usize) -> Color {
        self.pixels[y * self.width + x]
    }

    pub fn with(mut self, x: usize, y: usize, color: Color) -> Self {
        self.pixels[y * self.width + x] = color;
        self
    }

    pub fn png(&self) -> Vec<u8> {
        let (mut bytes, height) = (Vec::new(), self.pixels.len() / self.width);
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(self.pixels.as_flattened()).unwrap();
        bytes
    }
}

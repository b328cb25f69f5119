//! The NES's colours, and which of them a colour in a file stands for.

use std::{fmt, ops};

use crate::renderings::{HUES, MESEN, RENDERINGS, Rendering};

pub type Rgb = [u8; 3];
/// One of the console's colours, `$00` to `$3F`, or [`TRANSPARENT`].
pub type Color = u8;

pub const BLACK: Color = 0x0F;
pub const WHITE: Color = 0x30;
/// `$0D` is blacker than black and upsets televisions. Nothing is matched to it, so its number is
/// free to mean "no colour".
pub const TRANSPARENT: Color = 0x0D;

/// The background's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Palettes {
    /// Colour 0 of every palette.
    pub backdrop: u8,
    /// Colours 1 to 3 of each palette.
    pub colors: [[u8; 3]; 4],
}

impl Palettes {
    /// As they lie at `$3F00`.
    pub fn bytes(&self) -> [u8; 16] {
        std::array::from_fn(|at| match at % 4 {
            0 => self.backdrop,
            index => self.colors[at / 4][index - 1],
        })
    }
}

/// Each colour of a rendering, and the console's colour that it stands for.
pub fn swatches(rendering: &Rendering) -> impl Iterator<Item = (Rgb, Color)> + Clone {
    rendering.iter().enumerate().map(|(place, &rgb)| {
        // The console has several blacks and two whites. One of each leaves more room in palettes.
        let color = match (place / HUES * 16 + place % HUES) as Color {
            0x0D | 0x1D => BLACK,
            0x20 => WHITE,
            color => color,
        };
        (unpack(rgb), color)
    })
}

/// How bright a colour looks, from 0 to 255.
pub fn brightness(color: Color) -> u8 {
    let (row, hue) = (usize::from(color / 16), usize::from(color % 16));
    if hue < HUES { luma(unpack(RENDERINGS[MESEN][row * HUES + hue])) } else { 0 }
}

pub fn luma(rgb: Rgb) -> u8 {
    let [red, green, blue] = rgb.map(u32::from);
    ((299 * red + 587 * green + 114 * blue) / 1000) as u8
}

/// As editors write it: `#ff8000`.
pub fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn unpack(rgb: u32) -> Rgb {
    let [_, red, green, blue] = rgb.to_be_bytes();
    [red, green, blue]
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColorSet(u64);

impl ColorSet {
    pub fn of(colors: &[Color]) -> ColorSet {
        ColorSet(colors.iter().fold(0, |bits, color| bits | 1 << color))
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, color: Color) -> bool {
        self.0 >> color & 1 != 0
    }

    pub fn covers(self, other: ColorSet) -> bool {
        (other - self).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = Color> {
        (0..64).filter(move |&color| self.has(color))
    }
}

impl ops::BitOr for ColorSet {
    type Output = ColorSet;

    fn bitor(self, other: ColorSet) -> ColorSet {
        ColorSet(self.0 | other.0)
    }
}

impl ops::Sub for ColorSet {
    type Output = ColorSet;

    fn sub(self, other: ColorSet) -> ColorSet {
        ColorSet(self.0 & !other.0)
    }
}

impl fmt::Display for ColorSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let opaque = self.iter().filter(|&color| color != TRANSPARENT);
        f.write_str(&Vec::from_iter(opaque.map(|color| format!("${color:02X}"))).join(" "))
    }
}

/// Every colour of `pixels`, the commonest first.
pub fn by_frequency(pixels: &[Color]) -> Vec<Color> {
    let mut counts = [0_usize; 64];
    pixels.iter().for_each(|&color| counts[usize::from(color)] += 1);
    let mut colors = Vec::from_iter((0..64).filter(|&color| counts[usize::from(color)] > 0));
    colors.sort_by_key(|&color| std::cmp::Reverse(counts[usize::from(color)]));
    colors
}

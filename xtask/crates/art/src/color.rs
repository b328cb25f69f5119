//! The NES's colours, and which of them a colour in a file stands for.

use std::{fmt, ops};

pub type Rgb = [u8; 3];
/// One of the console's colours, `$00` to `$3F`, or [`TRANSPARENT`].
pub type Color = u8;

pub const BLACK: Color = 0x0F;
pub const WHITE: Color = 0x30;
/// `$0D` is blacker than black and upsets televisions. Nothing is matched to it, so its number is
/// free to mean "no colour".
pub const TRANSPARENT: Color = 0x0D;

const HUES: usize = 14;
/// The first renderings are those of emulators, which say best what a colour looks like.
const EMULATORS: usize = 3;
const MESEN: usize = 1;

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

/// The colour that some well-known program shows as `rgb`, or else the nearest.
pub fn nearest(rgb: Rgb) -> Color {
    let shown = |renderings: usize| {
        RENDERINGS[..renderings].iter().flat_map(|it| it.iter().map(|&it| unpack(it)).enumerate())
    };
    let exact = shown(RENDERINGS.len()).find(|&(_, it)| it == rgb);
    let found = exact.or_else(|| shown(EMULATORS).min_by_key(|&(_, it)| distance(it, rgb)));
    // The console has several blacks and two whites. One of each leaves more room in the palettes.
    match found.map_or(BLACK, |(place, _)| (place / HUES * 16 + place % HUES) as Color) {
        0x0D | 0x1D => BLACK,
        0x20 => WHITE,
        color => color,
    }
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

/// The square of a distance in which green counts most, as it does to the eye.
fn distance(a: Rgb, b: Rgb) -> u32 {
    let square = |channel: usize| u32::from(a[channel].abs_diff(b[channel])).pow(2);
    3 * square(0) + 4 * square(1) + 2 * square(2)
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

/// How well-known programs show the colours `$x0` to `$xD`, row by row.
#[rustfmt::skip]
const RENDERINGS: [[u32; 4 * HUES]; 6] = [
    // Our own screenshots.
    [
        0x545454, 0x001E74, 0x081090, 0x300088, 0x440064, 0x5C0030, 0x540400,
        0x3C1800, 0x202A00, 0x083A00, 0x004000, 0x003C00, 0x00323C, 0x000000,
        0x989698, 0x084CC4, 0x3032EC, 0x5C1EE4, 0x8814B0, 0xA01464, 0x982220,
        0x783C00, 0x545A00, 0x287200, 0x087C00, 0x007628, 0x006678, 0x000000,
        0xECEEEC, 0x4C9AEC, 0x787CEC, 0xB062EC, 0xE454EC, 0xEC58B4, 0xEC6A64,
        0xD48820, 0xA0AA00, 0x74C400, 0x4CD020, 0x38CC6C, 0x38B4CC, 0x3C3C3C,
        0xECEEEC, 0xA8CCEC, 0xBCBCEC, 0xD4B2EC, 0xECAEEC, 0xECAED4, 0xECB4B0,
        0xE4C490, 0xCCD278, 0xB4DE78, 0xA8E290, 0x98E2B4, 0xA0D6E4, 0xA0A2A0,
    ],
    // Mesen.
    [
        0x666666, 0x002A88, 0x1412A7, 0x3B00A4, 0x5C007E, 0x6E0040, 0x6C0600,
        0x561D00, 0x333500, 0x0B4800, 0x005200, 0x004F08, 0x00404D, 0x000000,
        0xADADAD, 0x155FD9, 0x4240FF, 0x7527FE, 0xA01ACC, 0xB71E7B, 0xB53120,
        0x994E00, 0x6B6D00, 0x388700, 0x0C9300, 0x008F32, 0x007C8D, 0x000000,
        0xFFFEFF, 0x64B0FF, 0x9290FF, 0xC676FF, 0xF36AFF, 0xFE6ECC, 0xFE8170,
        0xEA9E22, 0xBCBE00, 0x88D800, 0x5CE430, 0x45E082, 0x48CDDE, 0x4F4F4F,
        0xFFFEFF, 0xC0DFFF, 0xD3D2FF, 0xE8C8FF, 0xFBC2FF, 0xFEC4EA, 0xFECCC5,
        0xF7D8A5, 0xE4E594, 0xCFEF96, 0xBDF4AB, 0xB3F3CC, 0xB5EBF2, 0xB8B8B8,
    ],
    // FCEUX.
    [
        0x747474, 0x24188C, 0x0000A8, 0x44009C, 0x8C0074, 0xA80010, 0xA40000,
        0x7C0800, 0x402C00, 0x004400, 0x005000, 0x003C14, 0x183C5C, 0x000000,
        0xBCBCBC, 0x0070EC, 0x2038EC, 0x8000F0, 0xBC00BC, 0xE40058, 0xD82800,
        0xC84C0C, 0x887000, 0x009400, 0x00A800, 0x009038, 0x008088, 0x000000,
        0xFCFCFC, 0x3CBCFC, 0x5C94FC, 0xCC88FC, 0xF478FC, 0xFC74B4, 0xFC7460,
        0xFC9838, 0xF0BC3C, 0x80D010, 0x4CDC48, 0x58F898, 0x00E8D8, 0x787878,
        0xFCFCFC, 0xA8E4FC, 0xC4D4FC, 0xD4C8FC, 0xFCC4FC, 0xFCC4D8, 0xFCBCB0,
        0xFCD8A8, 0xFCE4A0, 0xE0FCA0, 0xA8F0BC, 0xB0FCCC, 0x9CFCF0, 0xC4C4C4,
    ],
    // Aseprite's "NES".
    [
        0x797979, 0x2000B2, 0x2800BA, 0x6110A2, 0x9A2079, 0xB21030, 0xA23000,
        0x794100, 0x495900, 0x386900, 0x386D00, 0x306141, 0x305182, 0x000000,
        0xB2B2B2, 0x4161FB, 0x4141FF, 0x9241F3, 0xDB41C3, 0xDB4161, 0xE35100,
        0xC37100, 0x8A8A00, 0x51A200, 0x49AA10, 0x49A269, 0x4192C3, 0x000000,
        0xEBEBEB, 0x61A2FF, 0x5182FF, 0xA271FF, 0xF361FF, 0xFF61B2, 0xFF7930,
        0xFFA200, 0xEBD320, 0x9AEB00, 0x71F341, 0x71E392, 0x61D3E3, 0x797979,
        0xFFFFFF, 0x92D3FF, 0xA2BAFF, 0xC3B2FF, 0xE3B2FF, 0xFFBAEB, 0xFFCBBA,
        0xFFDBA2, 0xFFF392, 0xCBF382, 0xA2F3A2, 0xA2FFCB, 0xA2FFF3, 0xA2A2A2,
    ],
    // Aseprite's "NES NTSC".
    [
        0x525252, 0x011A51, 0x0F0F65, 0x230663, 0x36034B, 0x400426, 0x3F0904,
        0x321300, 0x1F2000, 0x0B2A00, 0x002F00, 0x002E0A, 0x00262D, 0x000000,
        0xA0A0A0, 0x1E4A9D, 0x3837BC, 0x5828B8, 0x752194, 0x84235C, 0x822E24,
        0x6F3F00, 0x515200, 0x316300, 0x1A6B05, 0x0E692E, 0x105C68, 0x000000,
        0xFEFFFF, 0x699EFC, 0x8987FF, 0xAE76FF, 0xCE6DF1, 0xE070B2, 0xDE7C70,
        0xC8913E, 0xA6A725, 0x81BA28, 0x63C446, 0x54C17D, 0x56B3C0, 0x3C3C3C,
        0xFEFFFF, 0xBED6FD, 0xCCCCFF, 0xDDC4FF, 0xEAC0F9, 0xF2C1DF, 0xF1C7C2,
        0xE8D0AA, 0xD9DA9D, 0xC9E29E, 0xBCE6AE, 0xB4E5C7, 0xB5DFE4, 0xA9A9A9,
    ],
    // savtool.
    [
        0x656565, 0x002D69, 0x131F7F, 0x3C137C, 0x600B62, 0x730A37, 0x710F07,
        0x5A1A00, 0x342800, 0x0B3400, 0x003C00, 0x003D10, 0x003840, 0x000000,
        0xAEAEAE, 0x0F63B3, 0x4051D0, 0x7841CC, 0xA736A9, 0xC03470, 0xBD3C30,
        0x9F4A00, 0x6D5C00, 0x366D00, 0x077704, 0x00793D, 0x00727D, 0x000000,
        0xFEFEFF, 0x5DB3FF, 0x8FA1FF, 0xC890FF, 0xF785FA, 0xFF83C0, 0xFF8B7F,
        0xEF9A49, 0xBDAC2C, 0x85BC2F, 0x55C753, 0x3CC98C, 0x3EC2CD, 0x4E4E4E,
        0xFEFEFF, 0xBCDFFF, 0xD1D8FF, 0xE8D1FF, 0xFBCDFD, 0xFFCCE5, 0xFFCFCA,
        0xF8D5B4, 0xE4DCA8, 0xCCE3A9, 0xB9E8B8, 0xAEE8D0, 0xAFE5EA, 0xB6B6B6,
    ],
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_known_rendering_is_matched_exactly() {
        for rendering in RENDERINGS {
            for (place, rgb) in rendering.into_iter().enumerate() {
                let color = (place / HUES * 16 + place % HUES) as Color;
                let found = nearest(unpack(rgb));
                let shows_alike =
                    rendering[usize::from(found / 16) * HUES + usize::from(found % 16).min(13)];
                // savtool's $0A is our own $0B.
                let is_taken = color == 0x20 || (color, rgb) == (0x0A, 0x003C00);
                assert!(found == color || shows_alike == rgb || is_taken, "{rgb:06X}");
                assert_ne!(found, 0x0D);
            }
        }
    }

    #[test]
    fn other_colours_go_to_the_nearest() {
        let plain = [0x010101, 0xF4F4F4, 0xFF0000, 0x00FF00, 0x0000FF, 0x5080FF];
        assert_eq!(plain.map(|rgb| nearest(unpack(rgb))), [0x0F, 0x30, 0x16, 0x2A, 0x12, 0x22]);
    }
}

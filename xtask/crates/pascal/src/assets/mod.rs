//! The files that go into a ROM beside the code, validated.

mod art;
mod collision_map;
mod files;
mod json;
mod load;
mod metasprite;
mod splits;

use std::ops::Range;

use crate::Mirroring;

pub(crate) use load::Usage;
pub use retro_art::{Block, Bounds, Component, Font, Layer, Level, Palettes, Screen, StatusBar};
pub use splits::Split;

/// The bytes in a CHR file.
pub const CHR_SIZE: usize = 8192;
/// The bytes in a nametable: 960 tiles, then 64 attribute bytes.
pub const NAMETABLE_SIZE: usize = 1024;
/// The bytes in a packed collision map.
pub const COLLISION_MAP_SIZE: usize = 120;

/// Everything that the options gave.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    /// [`CHR_SIZE`] bytes, if `--chr` was given or there is any art or text.
    pub chr: Option<Vec<u8>>,
    /// [`NAMETABLE_SIZE`] bytes, exactly when the program has `load_background`.
    pub nametable: Option<Vec<u8>>,
    /// Present exactly when the program has `background_collision`. Four bytes a row: the cell in
    /// column `c` of row `r` is bit `0x80 >> (c % 8)` of byte `4 * r + c / 8`.
    pub collision_map: Option<[u8; COLLISION_MAP_SIZE]>,
    /// The nametable mirroring.
    pub mirroring: Mirroring,
    /// The metasprite assets, in the order of the options.
    pub metasprites: Vec<Metasprite>,
    /// The frames of all of them, at most 256. A frame symbol is an index into this.
    pub frames: Vec<Frame>,
    /// The animations of all of them, at most 256. An animation symbol is an index into this.
    pub animations: Vec<Animation>,
    /// The screens, in the order of the options.
    pub screens: Vec<Screen>,
    /// The levels, in the order of the options.
    pub levels: Vec<Level>,
    /// Whether the levels have a status bar.
    pub has_status_bar: bool,
    /// If so, where it ends in each.
    pub splits: Vec<Split>,
    /// The tile of the sprite that finds that place.
    pub split_sprite_tile: u8,
    /// Present exactly when the program prints.
    pub font: Option<Font>,
    /// A tile that is all backdrop, if there is a level or a font.
    pub blank_tile: u8,
    /// Colours 1 to 3 of the sprite palettes that the sprite sheets use, from palette 0.
    pub sprite_palettes: Vec<[u8; 3]>,
    /// Whether sprites take their tiles from the second pattern table.
    pub sprites_have_own_tiles: bool,
    art: art::Art,
}

/// One metasprite asset.
#[derive(Clone, Debug)]
pub struct Metasprite {
    /// As in its file.
    pub name: String,
    /// Its part of [`Assets::frames`].
    pub frames: Range<usize>,
    /// Its part of [`Assets::animations`].
    pub animations: Range<usize>,
    /// The largest component count of any of its frames: the OAM slots that an instance takes.
    pub slot_count: usize,
    /// Whether the program has to import it, as it does a metasprite file but not a sprite sheet.
    pub needs_import: bool,
}

/// A run of frames.
#[derive(Clone, Debug)]
pub struct Animation {
    /// As in its file.
    pub name: String,
    /// An index into [`Assets::metasprites`].
    pub asset: usize,
    /// Its part of [`Assets::frames`]: 1 to 255 of them, shared with no other animation.
    pub frames: Range<usize>,
    /// Whether it returns to its first frame, rather than finishing.
    pub looping: bool,
}

/// One picture of a metasprite.
#[derive(Clone, Debug)]
pub struct Frame {
    /// An index into [`Assets::metasprites`].
    pub asset: usize,
    /// How many steps it is shown for: 1 to 255.
    pub duration: u8,
    /// 0 to 64 hardware sprites, in slot order.
    pub components: Vec<Component>,
    /// Its `collision_box`, or else the rectangle around its components, if it has any.
    pub bounds: Option<Bounds>,
}

/// Whether an asset or an animation may be called this.
fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
}

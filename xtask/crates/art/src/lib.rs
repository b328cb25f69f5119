//! NES art from PNG files: bytes go in, and tiles, palettes and maps come out. It does no I/O.
//!
//! A [`Png`] is decoded, and a [`Matcher`] makes a [`Picture`] of it. Pictures then go to
//! [`Backgrounds::convert`] or [`Sprites::convert`], which share the tiles out in a
//! [`PatternTable`]. Whatever the NES cannot show is a [`Refusal`].

mod backgrounds;
mod chr;
mod color;
mod font;
mod level;
mod matching;
mod ordering;
mod palette_search;
mod picture;
mod png_file;
mod reading;
mod refusal;
mod renderings;
mod scene;
mod screen;
mod sprites;
#[cfg(test)]
mod tests;
mod tiles;

pub use backgrounds::{BackgroundPictures, Backgrounds};
pub use chr::chr_from_png;
pub use color::{Palettes, brightness};
pub use font::{Font, Typeface};
pub use level::{Block, Level, StatusBar};
pub use matching::Matcher;
pub use picture::Picture;
pub use png_file::{MAX_PIXELS, Png};
pub use reading::Lettering;
pub use refusal::{Refusal, Rule};
pub use screen::Screen;
pub use sprites::{
    Animation, AnimationLayout, Bounds, Component, Frame, MAX_FRAMES, SheetLayout, Sprites,
};
pub use tiles::{Layer, Pattern, PatternTable, TABLE_SIZE};

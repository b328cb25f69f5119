//! The two pixels by which the console tells where a status bar ends: one in the bar's last tile,
//! and one of sprite 0 behind it. `framework/nes/runtime/camera.s` waits for them to meet.

use retro_art::{Layer, Level, Pattern, brightness};

use super::Assets;
use super::files::Result;
use crate::{AssetKind, Code, Diagnostic};

/// The last line but one of a tile, in each of its two planes.
const LINE: [usize; 2] = [6, 14];
const LAST_TILE_X: u8 = 248;

/// Where the two pixels meet in one level.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The x of both.
    pub x: u8,
    /// The bar's last tile.
    pub tile: u8,
}

impl Assets {
    pub(super) fn place_splits(&mut self) -> Result<()> {
        if !self.has_status_bar || self.levels.is_empty() {
            return Ok(());
        }
        let mut dot = Pattern::default();
        dot[7] = 0x80;
        let sprite_tile = self.add_tile(Layer::Sprites, dot);
        let splits: Option<_> = (0..self.levels.len()).map(|level| self.split(level)).collect();
        (self.split_sprite_tile, self.splits) = sprite_tile.zip(splits).ok_or_else(|| {
            let message = "there is no room for the tiles that mark where the status bar ends";
            let fix = "leave one tile free for the sprites, and one for the background";
            Diagnostic::unplaced(Code::TooManyTiles, message, fix)
                .of_asset((AssetKind::StatusBar, 0))
        })?;
        Ok(())
    }

    /// Uses a pixel that is drawn already, or else adds the faintest that there can be.
    fn split(&mut self, level: usize) -> Option<Split> {
        let level = &self.levels[level];
        let tile = *level.status_bar.tiles.last()?;
        let mut pattern = self.background_pattern(tile);
        // The console misses a meeting in the last column of the screen.
        let drawn = (pattern[LINE[0]] | pattern[LINE[1]]) & !1;
        if drawn != 0 {
            return Some(Split { x: LAST_TILE_X + drawn.leading_zeros() as u8, tile });
        }
        let color = faintest_color(level);
        (0..2).for_each(|plane| pattern[LINE[plane]] |= (color >> plane & 1) << 7);
        Some(Split { x: LAST_TILE_X, tile: self.add_tile(Layer::Background, pattern)? })
    }
}

/// The index, 1 to 3, of the colour that is most like the backdrop at the end of the bar.
fn faintest_color(level: &Level) -> u8 {
    let palette = level.status_bar.palettes.last().copied().unwrap_or(0);
    let colors = (1..).zip(level.palettes.colors[usize::from(palette)]);
    let contrast = |color| brightness(color).abs_diff(brightness(level.palettes.backdrop));
    colors.min_by_key(|&(_, color)| contrast(color)).map_or(1, |(index, _)| index)
}

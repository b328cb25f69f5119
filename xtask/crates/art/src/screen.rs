//! A picture that fills the screen.

use crate::color::Palettes;
use crate::ordering::{Goal, Ink};
use crate::picture::{Picture, corners};
use crate::refusal::Result;
use crate::scene::{Area, Scene, ShownArea, backdrops};
use crate::tiles::{Layer, PatternTable};

pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 240;
/// Most emulators save screenshots without the top and bottom rows of tiles.
const CROPPED_HEIGHT: usize = 224;
/// The side of an area, in pixels.
pub const AREA: usize = 16;
const AREAS_ACROSS: usize = WIDTH / AREA;

/// A whole background.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    /// 30 rows of 32 tile numbers.
    pub tiles: Vec<u8>,
    /// As they follow the tiles in a nametable.
    pub attributes: [u8; 64],
    /// Its colours.
    pub palettes: Palettes,
}

impl Screen {
    pub(crate) fn convert(
        picture: &Picture,
        table: &mut PatternTable,
        ink: Option<Ink>,
        goal: Goal,
    ) -> Result<Screen> {
        let fits = picture.width == WIDTH && [HEIGHT, CROPPED_HEIGHT].contains(&picture.height);
        picture.require_size(fits, "a screen is 256×240, or 256×224 as a television crops it")?;
        let margin = (HEIGHT - picture.height) / 2;
        let areas = corners((WIDTH, HEIGHT), (AREA, AREA));
        let areas = Vec::from_iter(areas.map(|at| Area::block_under(margin, picture, at)));
        let backdrops = backdrops(picture, &areas, None);
        let shown = Scene { layer: Layer::Background, areas, backdrops }.show(table, ink, goal)?;
        let mut attributes = [0; 64];
        for (at, area) in shown.areas.iter().enumerate() {
            let (x, y) = (at % AREAS_ACROSS, at / AREAS_ACROSS);
            attributes[y / 2 * 8 + x / 2] |= area.palette << (y % 2 * 4 + x % 2 * 2);
        }
        Ok(Screen { tiles: rows_of_tiles(&shown.areas), attributes, palettes: shown.palettes })
    }
}

/// The tile numbers of areas that span the screen, as a nametable holds them.
pub fn rows_of_tiles(areas: &[ShownArea]) -> Vec<u8> {
    let mut tiles = Vec::new();
    for row in areas.chunks(AREAS_ACROSS) {
        for half in [0..2, 2..4] {
            tiles.extend(row.iter().flat_map(|area| &area.tiles[half.clone()]).map(|it| it.0));
        }
    }
    tiles
}

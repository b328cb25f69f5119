//! A scene is the areas that are on show together, and so share four palettes.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::color::{BLACK, Color, ColorSet, Palettes, TRANSPARENT, by_frequency};
use crate::ordering::{Arrangement, Goal, Ink};
use crate::palette_search::{Fit, PALETTE_COLORS, fits, with_copies};
use crate::picture::Picture;
use crate::refusal::{Refusal, Result, Rule};
use crate::tiles::{Layer, PatternTable, Pixels, TABLE_TILES};

/// How many fits are compared for each backdrop when tiles are short.
const FITS_COMPARED: usize = 12;

/// Pixels that have one palette: 16×16 of the background, or a sprite.
#[derive(Clone, Debug)]
pub struct Area<'a> {
    pub file: &'a str,
    pub corner: (usize, usize),
    /// How far down the screen its file starts. `corner` counts from the top of the screen.
    margin: usize,
    /// In reading order.
    pub tiles: Vec<Pixels>,
    pub colors: ColorSet,
}

pub struct Scene<'a> {
    pub layer: Layer,
    pub areas: Vec<Area<'a>>,
    /// The choices of what colour 0 stands for, the best first. Each is a colour, transparency, or both.
    pub backdrops: Vec<ColorSet>,
}

/// A scene as the console holds it.
#[derive(Clone)]
pub struct Shown {
    pub palettes: Palettes,
    /// How many of the palettes hold a colour of the scene.
    pub palettes_used: usize,
    pub areas: Vec<ShownArea>,
}

#[derive(Clone)]
pub struct ShownArea {
    pub palette: u8,
    /// Each tile's number, and the attribute bits that flip it.
    pub tiles: Vec<(u8, u8)>,
}

impl<'a> Area<'a> {
    pub fn new(file: &'a str, corner: (usize, usize), tiles: Vec<Pixels>) -> Self {
        Area { file, corner, margin: 0, colors: ColorSet::of(tiles.as_flattened()), tiles }
    }

    /// The 16×16 pixels from this corner.
    pub fn block(picture: &'a Picture, corner: (usize, usize)) -> Self {
        Area::block_under(0, picture, corner)
    }

    /// A block of a picture that has `margin` transparent rows above it: a multiple of 8.
    pub fn block_under(margin: usize, picture: &'a Picture, (x, y): (usize, usize)) -> Self {
        let tiles = [(x, y), (x + 8, y), (x, y + 8), (x + 8, y + 8)].map(|(x, y)| {
            y.checked_sub(margin).map_or([TRANSPARENT; 64], |y| picture.tile((x, y)))
        });
        Area { margin, ..Area::new(&picture.name, (x, y), tiles.into()) }
    }

    /// Where in its file a pixel is, counting through the tiles in turn.
    pub fn place(&self, pixel: usize) -> (usize, usize) {
        let (tile, within) = (pixel / 64, pixel % 64);
        let y = self.corner.1 + tile / 2 * 8 + within / 8;
        (self.corner.0 + tile % 2 * 8 + within % 8, y.saturating_sub(self.margin))
    }

    fn noun(&self) -> &'static str {
        if self.tiles.len() == 1 { "8×8 tile" } else { "16×16 area" }
    }

    /// Refuses the first pixel that has one of these colours, trying them in turn.
    fn refusal(&self, suspects: &[Color], rule: Rule, problem: String, fix: &str) -> Refusal {
        let pixels = self.tiles.as_flattened();
        let first = suspects.iter().find_map(|color| pixels.iter().position(|it| it == color));
        rule.broken_by(self.file, problem, fix).at(self.place(first.unwrap_or(0)))
    }
}

/// The choices of backdrop for a background whose main picture is `main`.
pub fn backdrops(main: &Picture, areas: &[Area], preferred: Option<Color>) -> Vec<ColorSet> {
    let commonest = by_frequency(&main.pixels);
    if commonest.contains(&TRANSPARENT) {
        // Black that is drawn stays black if it can, whatever a program makes of the backdrop.
        return vec![ColorSet::of(&[TRANSPARENT]), ColorSet::of(&[TRANSPARENT, BLACK])];
    }
    let others = areas.iter().fold(ColorSet::default(), |all, area| all | area.colors);
    let mut seen = ColorSet::of(&[TRANSPARENT]);
    let mut choices = Vec::new();
    for color in preferred.into_iter().chain(commonest).chain(others.iter()) {
        if !seen.has(color) {
            choices.push(ColorSet::of(&[TRANSPARENT, color]));
            seen = seen | ColorSet::of(&[color]);
        }
    }
    choices
}

impl Scene<'_> {
    /// Chooses the palettes, and adds the tiles to `table`. With `ink`, text can be printed on it.
    pub fn show(&self, table: &mut PatternTable, ink: Option<Ink>, goal: Goal) -> Result<Shown> {
        let (backdrops, fits_each) = match goal {
            Goal::Looks => (1, 1),
            Goal::FewestTiles => (usize::MAX, FITS_COMPARED),
        };
        self.check_areas()?;
        let fitting = self.backdrops.iter().map(|&it| (it, self.fits_over(it, ink, fits_each)));
        let fitting = fitting.filter(|(_, fits)| !fits.is_empty()).take(backdrops);
        let variants = |fit| if goal == Goal::Looks { vec![fit] } else { with_copies(fit) };
        let choices = fitting
            .flat_map(|(it, fits)| fits.into_iter().flat_map(variants).map(move |fit| (it, fit)));
        let areas = Vec::from_iter(self.areas.iter().map(|area| (area.colors, &area.tiles[..])));
        let best = choices
            .map(|(over, fit)| Arrangement::best(&areas, self.layer, over, fit, table, ink, goal))
            .min_by_key(|arrangement| arrangement.new_tiles)
            .ok_or_else(|| self.no_fit())?;

        let needed = table.patterns().len() + best.new_tiles;
        let mut shown = Vec::new();
        for (area, &palette) in self.areas.iter().zip(&best.area_palettes) {
            let tiles = area.tiles.iter().enumerate().map(|(tile, pixels)| {
                table
                    .add_to(self.layer, best.pattern(palette, pixels))
                    .ok_or_else(|| self.too_many_tiles(area, needed).at(area.place(tile * 64)))
            });
            shown.push(ShownArea { palette, tiles: tiles.collect::<Result<_>>()? });
        }
        Ok(Shown { palettes: best.palettes, palettes_used: best.palettes_used, areas: shown })
    }

    /// The first backdrop and palettes that suit it.
    pub fn fit(&self) -> Result<(ColorSet, Fit)> {
        self.check_areas()?;
        let fit = |&backdrop| Some((backdrop, self.fits_over(backdrop, None, 1).pop()?));
        self.backdrops.iter().find_map(fit).ok_or_else(|| self.no_fit())
    }

    /// Whether areas with these colours could be on show together.
    pub fn admits(&self, sets: &[ColorSet]) -> bool {
        self.backdrops.iter().any(|&over| !fits(sets.iter().map(|&set| set - over), 1).is_empty())
    }

    /// Refuses an area that has too many colours by itself.
    pub fn check_areas(&self) -> Result<()> {
        let is_crowded = |area: &&Area| {
            self.backdrops.iter().all(|&over| (area.colors - over).len() > PALETTE_COLORS)
        };
        let Some(area) = self.areas.iter().find(is_crowded) else { return Ok(()) };
        let count = (area.colors - ColorSet::of(&[TRANSPARENT])).len();
        let (x, y) = area.place(0);
        let what = area.noun();
        let (limit, fix) = match self.layer {
            Layer::Background if area.margin > 0 => (
                "it can have three and the backdrop",
                "recolour this pixel; a 256×224 screen is shown 8 pixels down, so if it was drawn \
                 on a grid from its corner, make it 256×240",
            ),
            Layer::Background => (
                "it can have three and the backdrop",
                "recolour this pixel, or move the drawing so that it lines up with the grid",
            ),
            Layer::Sprites => (
                "a sprite can have three",
                "recolour this pixel, or draw the fourth colour as a second sprite on top",
            ),
        };
        let problem =
            format!("the {what} at ({x}, {y}) has {count} colours ({}), and {limit}", area.colors);
        let suspects = rarest_first(area.tiles.as_flattened());
        Err(area.refusal(&suspects, Rule::AreaColors, problem, fix))
    }

    /// Where text is printed, one palette has room for the ink if any can.
    fn fits_over(&self, backdrop: ColorSet, ink: Option<Ink>, wanted: usize) -> Vec<Fit> {
        let sets = || self.areas.iter().map(|area| area.colors - backdrop);
        let ink = ink.map(|ink| ColorSet::of(&[ink.on(backdrop)]));
        let with_ink = ink.map(|ink| fits(sets().chain([ink]), wanted));
        with_ink.filter(|found| !found.is_empty()).unwrap_or_else(|| fits(sets(), wanted))
    }

    /// Blames a rare mix of colours rather than a common one, since that is the likelier slip.
    fn no_fit(&self) -> Refusal {
        let mut counts = FxHashMap::<ColorSet, usize>::default();
        self.areas.iter().for_each(|area| *counts.entry(area.colors).or_default() += 1);
        let mut areas = Vec::from_iter(&self.areas);
        areas.sort_by_key(|area| Reverse(counts[&area.colors]));
        let sets = Vec::from_iter(areas.iter().map(|area| area.colors));
        let lengths = Vec::from_iter(1..sets.len());
        let area = areas[lengths.partition_point(|&length| self.admits(&sets[..length]))];

        let pixels = Vec::from_iter(self.areas.iter().flat_map(|it| it.tiles.concat()));
        let what = area.noun();
        let sharing = match self.layer {
            Layer::Background => "they all share one backdrop and",
            Layer::Sprites => "all sprites share",
        };
        let problem = format!(
            "no four palettes fit both the colours of this {what} ({}) and the rest: \
             {sharing} four palettes of three colours",
            area.colors
        );
        let fix = "draw it in a set of three colours that is used elsewhere";
        area.refusal(&rarest_first(&pixels), Rule::Palettes, problem, fix)
    }

    fn too_many_tiles(&self, area: &Area, needed: usize) -> Refusal {
        let users = match self.layer {
            Layer::Background => "the screens, levels and text",
            Layer::Sprites => "the sprites",
        };
        let problem = format!(
            "there is no room for this tile: {users} come to {needed} different 8×8 tiles so far, \
             and can have {TABLE_TILES}"
        );
        Rule::Tiles.broken_by(area.file, problem, "repeat more tiles, lined up with the 8×8 grid")
    }
}

fn rarest_first(pixels: &[Color]) -> Vec<Color> {
    by_frequency(pixels).into_iter().rev().filter(|&color| color != TRANSPARENT).collect()
}

//! A long picture made of 16×16 blocks, with a status bar above it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::color::{Color, ColorSet, Palettes, TRANSPARENT, by_frequency};
use crate::ordering::{Goal, Ink};
use crate::picture::Picture;
use crate::refusal::{Refusal, Result, Rule};
use crate::scene::{Area, Scene, Shown, backdrops};
use crate::screen::{AREA, HEIGHT, WIDTH, rows_of_tiles};
use crate::tiles::{Layer, PatternTable, Pixels};

const MAX_WIDTH: usize = 64 * WIDTH;
/// The CPU waits while a status bar is drawn, and needs the rest of the picture for its work.
const MAX_BAR_HEIGHT: usize = 128;
const MAX_BLOCKS: usize = 256;

/// A background that scrolls sideways.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    /// 16 to 1,024 columns from left to right. Each has the same number of blocks, from the top.
    pub columns: Vec<Vec<u8>>,
    /// By number. A block of the sheet whose colours do not fit beside this level's is blank.
    pub blocks: Vec<Block>,
    /// It and the columns together are at most 240 pixels tall.
    pub status_bar: StatusBar,
    /// The colours of the blocks and of the status bar.
    pub palettes: Palettes,
}

impl Level {
    /// How many rows of blocks the screen has above it. A level stands on the bottom edge.
    pub fn top_row(&self) -> usize {
        HEIGHT / AREA - self.columns[0].len()
    }
}

/// 16×16 pixels of a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Top left, top right, bottom left, bottom right.
    pub tiles: [u8; 4],
    /// 0 to 3.
    pub palette: u8,
}

/// The rows above a level that do not scroll. There may be none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusBar {
    /// An even number of rows of 32 tile numbers.
    pub tiles: Vec<u8>,
    /// Rows of 16: the palette of each 16×16 area.
    pub palettes: Vec<u8>,
}

/// Converts the levels of one program.
pub struct Converter<'a> {
    pub sheet: Option<&'a Picture>,
    pub status_bar: Option<&'a Picture>,
    pub blank_tile: u8,
    pub ink: Option<Ink>,
    pub goal: Goal,
    /// The scenes so far. Levels with the same blocks get the same tables, to be stored once.
    pub shown: FxHashMap<Vec<Pixels>, Shown>,
}

impl Converter<'_> {
    pub fn convert(&mut self, picture: &Picture, table: &mut PatternTable) -> Result<Level> {
        self.check_sizes(picture)?;
        let rows = picture.height / AREA;
        let corner = |at: usize| (at / rows * AREA, at % rows * AREA);
        let cells = (0..picture.width / AREA * rows).map(|at| Area::block(picture, corner(at)));
        let cells = Vec::from_iter(cells);

        let sky = self.sheet.and_then(|sheet| sky(sheet, picture, &cells));
        let sheet = self.sheet.map(|it| it.recolored(TRANSPARENT, sky.unwrap_or(TRANSPARENT)));
        let blocks = match &sheet {
            Some(sheet) => blocks_of_sheet(sheet)?,
            None => distinct(&cells)?,
        };
        let numbers = numbers(&blocks);
        let number = |cell: &Area| {
            numbers.get(&cell.tiles[..]).copied().ok_or_else(|| not_in_sheet(cell, &blocks))
        };
        let map = cells.iter().map(number).collect::<Result<Vec<u8>>>()?;

        let bar = self.status_bar.iter();
        let bar = Vec::from_iter(bar.flat_map(|it| it.corners(AREA).map(|at| Area::block(it, at))));
        let areas = [&blocks[..], &bar].concat();
        // Letters show the backdrop behind them, and most are printed on the status bar.
        let paper = self.ink.and(self.status_bar).map(|bar| by_frequency(&bar.pixels)[0]);
        let backdrops = backdrops(picture, &areas, paper.filter(|&it| it != TRANSPARENT).or(sky));
        let mut scene = Scene { layer: Layer::Background, areas, backdrops };
        scene.check_areas()?;
        let is_kept = blocks_that_fit(&scene, blocks.len(), &map);
        let mut kept = is_kept.iter();
        scene.areas.retain(|_| kept.next().is_none_or(|&it| it));

        let key = Vec::from_iter(scene.areas.iter().flat_map(|area| &area.tiles).copied());
        let shown = match self.shown.get(&key) {
            Some(shown) => shown.clone(),
            None => scene.show(table, self.ink, self.goal)?,
        };
        let mut areas = shown.areas.iter();
        let block = |&is_kept: &bool| match is_kept.then(|| areas.next()).flatten() {
            Some(it) => Block { tiles: [0, 1, 2, 3].map(|at| it.tiles[at].0), palette: it.palette },
            None => Block { tiles: [self.blank_tile; 4], palette: 0 },
        };
        let blocks = is_kept.iter().map(block).collect();
        let status_bar = StatusBar {
            tiles: rows_of_tiles(areas.as_slice()),
            palettes: areas.map(|area| area.palette).collect(),
        };
        let columns = map.chunks(rows).map(Vec::from).collect();
        let level = Level { columns, blocks, status_bar, palettes: shown.palettes };
        self.shown.insert(key, shown);
        Ok(level)
    }

    fn check_sizes(&self, level: &Picture) -> Result<()> {
        let is_whole =
            |it: &Picture| it.width.is_multiple_of(AREA) && it.height.is_multiple_of(AREA);
        if let Some(sheet) = self.sheet {
            sheet
                .require_size(is_whole(sheet), "the sides of a blocks sheet are multiples of 16")?;
        }
        if let Some(bar) = self.status_bar {
            let fits =
                bar.width == WIDTH && bar.height.is_multiple_of(8) && bar.height <= MAX_BAR_HEIGHT;
            bar.require_size(fits, "a status bar is 256 wide, and a multiple of 8 up to 128 tall")?;
        }
        level.require_size(is_whole(level), "the sides of a level are multiples of 16")?;
        let fits = (WIDTH..=MAX_WIDTH).contains(&level.width);
        level.require_size(fits, &format!("a level is {WIDTH} to {MAX_WIDTH} wide"))?;
        let room = HEIGHT - self.status_bar.map_or(0, |bar| bar.height.next_multiple_of(AREA));
        let under = if self.status_bar.is_some() { " under this status bar" } else { "" };
        level.require_size(level.height <= room, &format!("a level{under} is at most {room} tall"))
    }
}

/// The colour that shows through a sheet's transparent pixels in a level that has none.
fn sky(sheet: &Picture, level: &Picture, cells: &[Area]) -> Option<Color> {
    if !sheet.pixels.contains(&TRANSPARENT) || level.pixels.contains(&TRANSPARENT) {
        return None;
    }
    let blocks = sheet.corners(AREA).take(MAX_BLOCKS).map(|at| Area::block(sheet, at));
    let (blocks, cells) = (Vec::from_iter(blocks), numbers(cells));
    let matched = |&sky: &Color| {
        let fill = |tile: &Pixels| tile.map(|color| if color == TRANSPARENT { sky } else { color });
        let filled = blocks.iter().map(|block| Vec::from_iter(block.tiles.iter().map(fill)));
        let found = filled.filter(|tiles| cells.contains_key(&tiles[..]));
        found.collect::<FxHashSet<_>>().len()
    };
    by_frequency(&level.pixels).into_iter().rev().max_by_key(matched)
}

/// The cells of a sheet, without the empty ones that fill up its end.
fn blocks_of_sheet(sheet: &Picture) -> Result<Vec<Area<'_>>> {
    let mut blocks = Vec::from_iter(sheet.corners(AREA).map(|at| Area::block(sheet, at)));
    while let [earlier @ .., last] = &blocks[..]
        && last.colors.len() == 1
        && earlier.iter().rev().any(|block| block.colors == last.colors)
    {
        blocks.pop();
    }
    at_most_256(blocks)
}

fn distinct<'a>(cells: &[Area<'a>]) -> Result<Vec<Area<'a>>> {
    let mut seen = FxHashSet::default();
    at_most_256(cells.iter().filter(|cell| seen.insert(&cell.tiles)).cloned().collect())
}

fn at_most_256(blocks: Vec<Area>) -> Result<Vec<Area>> {
    let Some(extra) = blocks.get(MAX_BLOCKS) else { return Ok(blocks) };
    let count = blocks.len();
    let problem = format!("it has {count} blocks of 16×16, and there can be {MAX_BLOCKS}");
    let fix = "repeat more blocks, lined up with the 16×16 grid";
    Err(Rule::Blocks.broken_by(extra.file, problem, fix).at(extra.corner))
}

/// Where two blocks look alike, the first has the number.
fn numbers<'a>(blocks: &'a [Area]) -> FxHashMap<&'a [Pixels], u8> {
    blocks.iter().enumerate().rev().map(|(number, it)| (&it.tiles[..], number as u8)).collect()
}

/// Points at where a cell differs from the block that is most like it.
fn not_in_sheet(cell: &Area, blocks: &[Area]) -> Refusal {
    let differences = |block: &Area| {
        let pairs = cell.tiles.as_flattened().iter().zip(block.tiles.as_flattened());
        Vec::from_iter(pairs.enumerate().filter(|(_, (a, b))| a != b).map(|(pixel, _)| pixel))
    };
    let nearest = blocks.iter().map(differences).enumerate().min_by_key(|(_, it)| it.len());
    let (number, pixels) = nearest.expect("a sheet has a block");
    let ((x, y), sheet) = (cell.corner, blocks[number].file);
    let problem = format!(
        "the block at ({x}, {y}) is not in `{sheet}`; the nearest is block {number}, \
         which differs in {} of its pixels",
        pixels.len()
    );
    let fix = "add it to the sheet, or copy a block from there onto the 16×16 grid";
    Rule::Blocks.broken_by(cell.file, problem, fix).at(cell.place(pixels[0]))
}

/// Which of the scene's first `count` areas to keep: those in `map`, and as many others as fit,
/// since a program may put them into the level.
fn blocks_that_fit(scene: &Scene, count: usize, map: &[u8]) -> Vec<bool> {
    let colors = Vec::from_iter(scene.areas.iter().map(|area| area.colors));
    if scene.admits(&colors) {
        return vec![true; count];
    }
    let mut is_kept = vec![false; count];
    map.iter().for_each(|&block| is_kept[usize::from(block)] = true);
    let needed = (0..colors.len()).filter(|&area| is_kept.get(area).is_none_or(|&it| it));
    let mut sets: Vec<ColorSet> = needed.map(|area| colors[area]).collect();
    for (is_kept, &block) in is_kept.iter_mut().zip(&colors).filter(|(is_kept, _)| !**is_kept) {
        sets.push(block);
        *is_kept = scene.admits(&sets);
        sets.truncate(sets.len() - usize::from(!*is_kept));
    }
    is_kept
}

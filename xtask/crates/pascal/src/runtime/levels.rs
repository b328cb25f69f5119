//! The tables of the levels. Their form is described in `framework/nes/runtime/level.s`.

use rustc_hash::FxHashMap;

use super::Imports;
use super::packing::share;
use crate::assets::{Assets, Level};
use crate::symbols::{Immediate, Symbols};

const BLOCK_PIXELS: usize = 16;
/// How many columns the ring may hold when another joins them: one less than `CAMERA_MARGIN`.
const COLUMNS_WAITING: usize = 4;
/// The bytes of the ring that a column takes, beyond four for each of its blocks.
const COLUMN_HEADERS: usize = 8;

pub fn plan(assets: &Assets, symbols: &mut Symbols, imports: &mut Imports) {
    let levels = &assets.levels;
    columns(levels, symbols, imports);
    blocks(levels, symbols, imports);

    let mut table = |name, of: &dyn Fn(&Level) -> usize| {
        imports.bytes(name, levels.iter().map(|level| of(level) as u8));
    };
    table("level_width_low", &|level| level.columns.len() * BLOCK_PIXELS);
    table("level_width_high", &|level| (level.columns.len() * BLOCK_PIXELS) >> 8);
    table("level_tops", &|level| level.top_row() * BLOCK_PIXELS);
    table("level_last_block", &|level| level.blocks.len() - 1);
    table("level_room", &|level| {
        255usize.saturating_sub(COLUMNS_WAITING * (COLUMN_HEADERS + 4 * level.columns[0].len()))
    });

    imports.bytes("split_x", assets.splits.iter().map(|split| split.x));
    imports.bytes("split_tile", assets.splits.iter().map(|split| split.tile));
    imports.number("SPLIT_SPRITE_TILE", assets.split_sprite_tile.into());
    let bar_rows = levels.first().map_or(0, |level| level.status_bar.tiles.len() / 32);
    imports.number("BAR_ROWS", bar_rows);
    imports.flag("OPEN_TOPS", levels.iter().any(|level| level.top_row() * 2 > bar_rows));
    imports.flag("ODD_BARS", bar_rows % 4 == 2);
    let longest = levels.iter().map(|level| level.columns.len()).max().unwrap_or(1);
    imports.number("CHANGE_LISTS", 16 * longest.div_ceil(256));
}

fn columns(levels: &[Level], symbols: &mut Symbols, imports: &mut Imports) {
    let pool_label = symbols.label("level_column_pool");
    let (mut pool, mut known) = (Vec::new(), FxHashMap::default());
    let (mut pointers, mut starts) = (Vec::new(), Vec::new());
    for level in levels {
        starts.push(pointers.len() as i16);
        for column in &level.columns {
            let start = *known.entry(column).or_insert_with(|| share(&mut pool, column.clone()));
            let set_back = start.wrapping_sub(level.top_row() as i16);
            pointers.extend([Immediate::Low, Immediate::High].map(|of| of(pool_label, set_back)));
        }
    }
    let names = ["level_columns_low", "level_columns_high"];
    imports.pointers(names, 0, symbols.label("level_column_lists"), &starts);
    imports.table("level_column_lists", 0, pointers);
    imports.bytes("level_column_pool", pool);
}

fn blocks(levels: &[Level], symbols: &mut Symbols, imports: &mut Imports) {
    const EVERY_CORNER: u8 = 0b0101_0101;
    let lists = |level: &Level| {
        let corner = |corner: usize| level.blocks.iter().map(move |block| block.tiles[corner]);
        let palettes = level.blocks.iter().map(|block| block.palette * EVERY_CORNER);
        palettes.chain([0, 2, 1, 3].into_iter().flat_map(corner)).collect()
    };
    let mut pool = Vec::new();
    let starts: Vec<_> = levels.iter().map(|level| share(&mut pool, lists(level))).collect();
    let names = ["level_blocks_low", "level_blocks_high"];
    imports.pointers(names, 0, symbols.label("level_block_lists"), &starts);
    imports.bytes("level_block_lists", pool);
}

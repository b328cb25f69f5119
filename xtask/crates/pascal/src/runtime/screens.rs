//! The data of the screens that are loaded while the program runs, and of the font. The form of a
//! screen is described in `framework/nes/runtime/screens.s`.

use super::palette::BLACK;
use super::{BuiltinUse, Imports, Parts, packing};
use crate::assets::{Assets, Level, Palettes};
use crate::builtins::{Effect, Parameter, Part};
use crate::symbols::{Immediate, Storage, Symbol, SymbolId, Symbols};

/// Where the sign is among the values that `nes.print_number` is given.
pub const SIGN_POSITION: usize = 4;

const NO_COLORS: u8 = 0xFF;
const SCREEN_TILES: usize = 960;

/// The labels of the screens' data.
#[derive(Default)]
pub struct Screens {
    /// Only for those that are loaded.
    own: Vec<Option<SymbolId>>,
    blank: Option<SymbolId>,
    pub negative_numbers: bool,
}

impl Screens {
    pub(super) fn plan(
        assets: &Assets,
        uses: &[BuiltinUse],
        parts: Parts,
        symbols: &mut Symbols,
        imports: &mut Imports,
    ) -> Screens {
        imports.number("BLANK_TILE", assets.blank_tile.into());
        if parts.has(Part::Runs) {
            font(assets, imports);
        }
        let negative_numbers = (uses.iter())
            .filter(|call| call.id.entry().parameters.contains(&Parameter::Number))
            .any(|call| call.arguments[SIGN_POSITION] != 0.into());
        imports.flag("NEGATIVE_NUMBERS", negative_numbers);
        if !parts.has(Part::Screens) {
            return Screens { negative_numbers, ..Screens::default() };
        }
        let mut add = |name: &str, data: Vec<u8>| {
            let label = symbols.add(Symbol::new(format!("screen_of_{name}"), Storage::Rom, 0));
            imports.data(label, data);
            label
        };
        let mut own = vec![None; assets.screens.len()];
        for call in uses.iter().filter(|call| call.id.entry().parameters == [Parameter::Screen]) {
            let index = usize::from(call.fixed(0));
            let (name, screen) = (&assets.screen_names()[index], &assets.screens[index]);
            own[index].get_or_insert_with(|| {
                add(name, data(&screen.tiles, &screen.attributes, Some(&screen.palettes)))
            });
        }
        // A picture's colours may not suit text, so they go with it.
        let loads_colors = uses.iter().any(|call| call.id.does(Effect::LoadsPicture));
        let plain = (assets.font.as_ref().filter(|_| loads_colors))
            .map(|font| Palettes { backdrop: BLACK, colors: [font.colors_on(BLACK); 4] });
        let blank = data(&[assets.blank_tile; SCREEN_TILES], &[0; 64], plain.as_ref());
        let blank = Some(add("nothing", blank));
        let levels = assets.level_names().iter().zip(&assets.levels);
        let tops = Vec::from_iter(levels.map(|(name, level)| add(name, above(assets, level))));
        imports.table("level_screen_low", 0, tops.iter().map(|&it| Immediate::Low(it, 0)));
        imports.table("level_screen_high", 0, tops.iter().map(|&it| Immediate::High(it, 0)));
        Screens { own, blank, negative_numbers }
    }

    pub fn own(&self, index: u8) -> SymbolId {
        self.own[usize::from(index)].expect("a screen that is loaded was planned")
    }

    pub fn blank(&self) -> SymbolId {
        self.blank.expect("it is planned with any screen")
    }
}

/// The tile of each character, from the first that has one to the last.
fn font(assets: &Assets, imports: &mut Imports) {
    let tile = |code: u8| assets.font.as_ref()?.tile(code.into());
    let drawn = (1..=u8::MAX).filter(|&code| tile(code).is_some_and(|it| it != assets.blank_tile));
    let span = drawn.clone().min().unwrap_or(1)..=drawn.max().unwrap_or(1);
    imports.number("FIRST_CHARACTER", (*span.start()).into());
    imports.number("CHARACTERS", span.len());
    imports.bytes("font_tiles", span.map(|code| tile(code).unwrap_or(assets.blank_tile)));
}

/// All that is above a level: its status bar, or blank rows.
fn above(assets: &Assets, level: &Level) -> Vec<u8> {
    let mut tiles = level.status_bar.tiles.clone();
    tiles.resize(level.top_row() * 64, assets.blank_tile);
    let mut attributes = [0; 64];
    for (area, palette) in level.status_bar.palettes.iter().enumerate() {
        let (row, column) = (area / 16, area % 16);
        attributes[row / 2 * 8 + column / 2] |= palette << (row % 2 * 4 + column % 2 * 2);
    }
    data(&tiles, &attributes, Some(&level.palettes))
}

fn data(tiles: &[u8], attributes: &[u8], palettes: Option<&Palettes>) -> Vec<u8> {
    let packed = packing::cheapest(&[tiles, attributes], |packed| packed.bytes.len());
    let mut data = palettes.map_or(vec![NO_COLORS], |palettes| palettes.bytes().into());
    data.extend([packed.tokens.count as u8, packed.tokens.first]);
    data.extend(packed.bytes);
    data
}

//! Which palette entries are set before the screen turns on, and which change afterwards.

use std::ops::Range;

use super::flow::Flow;
use super::{BuiltinUse, Imports, Name, Runtime};
use crate::builtins::{Effect, Parameter};
use crate::hir;
use crate::ir::{Builder, Place, Value};

pub const BACKDROP: usize = 0;
/// The first entry of the sprite palettes, which is the backdrop again.
const SPRITE_PALETTES: usize = 16;
pub const BLACK: u8 = 0x0F;
const SPRITE_ZERO_COLORS: [u8; 3] = [0x16, 0x27, 0x30];
/// No colour has this number, so the first service cannot take the backdrop for unchanged.
const NO_COLOR: u8 = 0xFF;

/// The entries, counted from `$3F00`, that a call sets. None, unless it is a palette setter.
pub fn palette_writes(call: &BuiltinUse) -> Vec<(usize, Value)> {
    let first_palette = match call.id.entry().effect {
        Effect::SetsBackdrop => return vec![(BACKDROP, call.arguments[0])],
        Effect::SetsBackgroundColors => 0,
        Effect::SetsSpriteColors => SPRITE_PALETTES,
        _ => return Vec::new(),
    };
    let (first, colors) = match call.id.entry().parameters[1] {
        Parameter::PaletteIndex(_) => (call.fixed(1), &call.arguments[2..]),
        _ => (0, &call.arguments[1..]),
    };
    let palette = first_palette + 4 * usize::from(call.fixed(0));
    let entry = |index| if index == 0 { BACKDROP } else { palette + usize::from(index) };
    (first..).map(entry).zip(colors.iter().copied()).collect()
}

pub struct Palette {
    /// The entries that `nes.run` uploads.
    first: Range<usize>,
    /// They cannot be worked out in advance, so the calls store them in RAM.
    first_in_ram: bool,
    /// The entries that a service uploads if any but the backdrop has changed.
    changing: Range<usize>,
    backdrop_changes: bool,
    /// The colours that are there before any call.
    defaults: Vec<(usize, u8)>,
}

impl Palette {
    pub fn plan(
        program: &hir::Program,
        flow: &Flow,
        uses: &[BuiltinUse],
        imports: &mut Imports,
    ) -> Palette {
        let has_defaults =
            program.mentions(Effect::SetsSpriteZero) && !flow.sets_sprite_palette_first;
        let placeholder = [SPRITE_ZERO_COLORS];
        let palettes = match &program.assets.sprite_palettes[..] {
            [] if has_defaults => &placeholder,
            of_sheets => of_sheets,
        };
        let entries = (SPRITE_PALETTES..).filter(|entry| entry % 4 != 0);
        let mut defaults: Vec<_> = entries.zip(palettes.concat()).collect();
        if program.mentions(Effect::LoadsPicture) {
            defaults.push((BACKDROP, BLACK));
        }
        if let Some(font) = &program.assets.font {
            let mut set_first = uses.iter().filter(|call| call.before_run).flat_map(palette_writes);
            let backdrop = set_first.rfind(|&(entry, _)| entry == BACKDROP);
            let backdrop = backdrop.and_then(|(_, color)| color.number()).unwrap_or(BLACK);
            defaults.extend((1..).zip(font.colors_on(backdrop)));
        }

        let (mut first, mut later) = ([None; 32], Vec::new());
        let mut first_in_ram = false;
        for &(entry, color) in &defaults {
            first[entry] = Some(color);
        }
        for call in uses {
            for (entry, color) in palette_writes(call) {
                if call.before_run {
                    first_in_ram |= !call.once || color.number().is_none();
                    first[entry] = Some(color.number().unwrap_or(0));
                } else {
                    later.push(entry);
                }
            }
        }

        let loads_colors = uses.iter().any(|call| call.id.does(Effect::LoadsPicture));
        later.extend((BACKDROP..SPRITE_PALETTES).filter(|_| loads_colors));
        imports.flag("SCREEN_COLORS", loads_colors);

        let colors = span((1..32).filter(|&entry| first[entry].is_some()));
        let start = if colors.start > SPRITE_PALETTES { SPRITE_PALETTES } else { 0 };
        first[SPRITE_PALETTES] = first[BACKDROP];
        let palette = Palette {
            first: start..colors.end.max(1),
            first_in_ram,
            changing: span(later.iter().copied().filter(|&entry| entry != BACKDROP)),
            backdrop_changes: later.contains(&BACKDROP),
            defaults,
        };
        imports.number("PALETTE_START", start);
        imports.number("PALETTE_SIZE", palette.first.len());
        imports.flag("PALETTE_IN_RAM", first_in_ram);
        imports.flag("BACKDROP_CHANGES", palette.backdrop_changes);
        imports.number("COLORS_START", palette.changing.start);
        imports.number("COLORS_SIZE", palette.changing.len());
        if !first_in_ram {
            let colors = first[palette.first.clone()].iter().rev();
            imports.bytes("palette_first", colors.map(|color| color.unwrap_or(0)));
        }
        palette
    }

    pub fn prologue(&self, runtime: &Runtime, builder: &mut Builder) {
        if self.backdrop_changes {
            builder.store(runtime.place(Name::PaletteBackdropShown), NO_COLOR);
        }
        for &(entry, color) in &self.defaults {
            for place in self.places(runtime, entry, true) {
                builder.store(place, color);
            }
        }
    }

    /// Where the colour of an entry has to be stored.
    pub fn places(&self, runtime: &Runtime, entry: usize, before_run: bool) -> Vec<Place> {
        let listed = |name, entries: &Range<usize>, entry| {
            let index = || (entries.end - 1 - entry) as i16;
            entries.contains(&entry).then(|| runtime.element(name, index()))
        };
        let mirror = if entry == BACKDROP { Some(SPRITE_PALETTES) } else { None };
        let mut places = Vec::new();
        if before_run && self.first_in_ram {
            let entries = [Some(entry), mirror].into_iter().flatten();
            places
                .extend(entries.filter_map(|entry| listed(Name::PaletteFirst, &self.first, entry)));
        }
        if entry != BACKDROP {
            places.extend(listed(Name::PaletteColors, &self.changing, entry));
        } else if self.backdrop_changes || self.changing.contains(&SPRITE_PALETTES) {
            places.push(runtime.place(Name::PaletteBackdrop));
        }
        places
    }
}

/// The smallest range that holds them all.
fn span(entries: impl Iterator<Item = usize> + Clone) -> Range<usize> {
    entries.clone().min().unwrap_or(0)..entries.max().map_or(0, |last| last + 1)
}

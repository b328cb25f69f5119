use std::collections::BTreeSet;

use super::*;
use crate::color::{BLACK, ColorSet, WHITE, brightness};
use crate::palette_search::fits;
use crate::refusal::Result;
use crate::{BackgroundPictures, Backgrounds, Level, Rule, Screen, Typeface};

fn convert(pictures: BackgroundPictures) -> Result<(Backgrounds, PatternTable)> {
    let mut table = PatternTable::default();
    Ok((Backgrounds::convert(pictures, &mut table)?, table))
}

fn of_screens(screens: &[Picture]) -> BackgroundPictures<'_> {
    BackgroundPictures { screens, ..Default::default() }
}

fn draw_screen(screen: &Screen, table: &PatternTable) -> Picture {
    picture(256, 240, |x, y| {
        let palette = screen.attributes[y / 32 * 8 + x / 32] >> (y / 16 % 2 * 4 + x / 16 % 2 * 2);
        let index = index_at(table, screen.tiles[y / 8 * 32 + x / 8], x, y);
        screen.palettes.bytes()[usize::from(palette & 3) * 4 + index]
    })
}

fn draw_level(level: &Level, table: &PatternTable) -> Picture {
    picture(level.columns.len() * 16, level.columns[0].len() * 16, |x, y| {
        let block = level.blocks[usize::from(level.columns[x / 16][y / 16])];
        let index = index_at(table, block.tiles[y / 8 % 2 * 2 + x / 8 % 2], x, y);
        level.palettes.bytes()[usize::from(block.palette) * 4 + index]
    })
}

fn level_of(sheet: &Picture, map: &[Vec<u8>]) -> Picture {
    picture(map.len() * 16, map[0].len() * 16, |x, y| {
        let block = usize::from(map[x / 16][y / 16]);
        sheet.pixels[y % 16 * sheet.width + block * 16 + x % 16]
    })
}

/// Each drawing appears in several palettes, so they fit only if that is seen through.
#[test]
fn screens_with_nearly_256_drawings_between_them_are_shown_exactly() {
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let drawings = Vec::from_iter((0..rng.usize(200..=256)).map(|_| drawing(rng)));
        let pictures = [(); 3].map(|()| {
            let palettes = palettes(rng);
            areas(rng, (256, 240), &drawings, palettes)
        });
        let (converted, table) = convert(of_screens(&pictures)).unwrap();
        for (screen, picture) in converted.screens.iter().zip(&pictures) {
            assert_shows(&draw_screen(screen, &table), picture, BLACK, seed);
        }
    }
}

#[test]
fn the_search_finds_palettes_exactly_when_trying_every_assignment_does() {
    let mut outcomes = [0; 2];
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let pool = colors(rng, 8);
        let sets = [(); 7]
            .map(|()| ColorSet::of(&[(); 3].map(|()| pool[rng.usize(..8)])[seed as usize % 2..]));
        let possible = (0..1 << 14).any(|homes: usize| {
            let mut palettes = [ColorSet::default(); 4];
            for (at, &set) in sets.iter().enumerate() {
                let palette = &mut palettes[homes >> (2 * at) & 3];
                *palette = *palette | set;
            }
            palettes.iter().all(|palette| palette.len() <= 3)
        });
        let found = fits(sets, 1);
        assert_eq!(found.len(), usize::from(possible), "seed {seed}");
        for fit in found {
            assert!(sets.iter().all(|&set| fit.iter().any(|it| it.len() <= 3 && it.covers(set))));
        }
        outcomes[usize::from(possible)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn a_stray_pixel_is_the_one_refused() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let all = colors(rng, 14);
        // Every fifth area is bare, and the others fill the four palettes.
        let mut screen = picture(256, 240, |x, y| match ((x / 16 + y / 16) % 5, x % 4) {
            (4, _) | (_, 0) => all[0],
            (palette, index) => all[palette * 3 + index],
        });
        let (x, y) = (rng.usize(..256), rng.usize(..240));
        screen.pixels[y * 256 + x] = all[13];
        let refusal = convert(of_screens(&[screen])).unwrap_err();
        let rule = if (x / 16 + y / 16) % 5 == 4 { Rule::Palettes } else { Rule::AreaColors };
        assert_eq!((refusal.rule, refusal.pixel), (rule, Some((x, y))), "seed {seed}");
    }
}

#[test]
fn a_screen_may_have_256_tiles_but_not_257() {
    // The first row of a tile spells its number, and a corner keeps its colours from being swapped.
    let numbered = |count: usize| {
        [picture(256, 240, |x, y| {
            let number = (y / 8 * 32 + x / 8).min(count - 1) | 1 << 63;
            if number >> (y % 8 * 8 + x % 8) & 1 == 1 { WHITE } else { BLACK }
        })]
    };
    let (converted, table) = convert(of_screens(&numbered(256))).unwrap();
    assert_shows(&draw_screen(&converted.screens[0], &table), &numbered(256)[0], BLACK, 0);
    let refusal = convert(of_screens(&numbered(257))).unwrap_err();
    assert_eq!((refusal.rule, refusal.pixel), (Rule::Tiles, Some((0, 64))));
}

#[test]
fn levels_are_shown_exactly_with_the_numbers_of_their_sheet() {
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let (drawings, palettes) = (Vec::from_iter((0..90).map(|_| drawing(rng))), palettes(rng));
        let sheet = areas(rng, (40 * 16, 16), &drawings, palettes);
        let bar = areas(rng, (256, 32), &drawings, palettes);
        let maps = [(); 2].map(|()| {
            let (columns, rows) = (rng.usize(16..80), rng.usize(1..=13));
            Vec::from_iter((0..columns).map(|_| Vec::from_iter((0..rows).map(|_| rng.u8(..40)))))
        });
        let levels = &maps.each_ref().map(|map| level_of(&sheet, map));
        let see_through = sheet.recolored(palettes.backdrop, TRANSPARENT);
        for blocks in [Some(&sheet), Some(&see_through), None] {
            let pictures =
                BackgroundPictures { levels, blocks, status_bar: Some(&bar), ..Default::default() };
            let (converted, table) = convert(pictures).unwrap();
            for ((level, source), map) in converted.levels.iter().zip(levels).zip(&maps) {
                assert_shows(&draw_level(level, &table), source, BLACK, seed);
                let shown = picture(256, 32, |x, y| {
                    let index = index_at(&table, level.status_bar.tiles[y / 8 * 32 + x / 8], x, y);
                    let palette = level.status_bar.palettes[y / 16 * 16 + x / 16];
                    level.palettes.bytes()[usize::from(palette) * 4 + index]
                });
                assert_shows(&shown, &bar, BLACK, seed);
                if blocks.is_some() {
                    assert_eq!((&level.columns, &level.blocks), (map, &converted.levels[0].blocks));
                }
            }
        }
    }
}

#[test]
fn levels_may_use_parts_of_a_sheet_that_has_too_many_colours_for_one() {
    let all = colors(&mut Rng::with_seed(1), 25);
    let sheet =
        picture(8 * 16, 16, |x, _| if x % 4 == 0 { all[0] } else { all[x / 16 * 3 + x % 4] });
    let maps = [vec![vec![0, 1, 2]; 16], vec![vec![4, 5, 6, 7]; 16]];
    let levels = &maps.each_ref().map(|map| level_of(&sheet, map));
    let pictures = BackgroundPictures { levels, blocks: Some(&sheet), ..Default::default() };
    let (Backgrounds { levels: converted, blank_tile, .. }, table) = convert(pictures).unwrap();
    for (level, source) in converted.iter().zip(levels) {
        assert_shows(&draw_level(level, &table), source, BLACK, 0);
    }
    let is_blank = converted[0].blocks.iter().map(|block| block.tiles == [blank_tile; 4]);
    assert_eq!(Vec::from_iter(is_blank), [false, false, false, false, true, true, true, true]);
}

#[test]
fn text_is_as_clear_as_each_palette_allows_and_reads_back() {
    let (typeface, printed) = (Typeface::built_in(), BTreeSet::from_iter("SCORE 0, Oo!".chars()));
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (drawings, palettes) = (Vec::from_iter((0..50).map(|_| drawing(rng))), palettes(rng));
        let screens = [areas(rng, (256, 240), &drawings, palettes)];
        let pictures =
            BackgroundPictures { text: Some((&typeface, &printed)), ..of_screens(&screens) };
        let (converted, table) = convert(pictures).unwrap();
        let (screen, font) = (&converted.screens[0], converted.font.unwrap());
        assert_shows(&draw_screen(screen, &table), &screens[0], BLACK, seed);
        let contrast = |color| brightness(color).abs_diff(brightness(screen.palettes.backdrop));
        for [first, second, ink] in screen.palettes.colors.map(|it| it.map(contrast)) {
            assert!(ink >= first.max(second).min(80), "seed {seed}");
        }
        for &character in &printed {
            assert_eq!(font.character(font.tile(character).unwrap()), Some(character));
        }
        assert_eq!(font.tile('9').unwrap() - font.tile('0').unwrap(), 9);
        assert_eq!(font.tile('X'), None);
    }
}

#[test]
fn a_font_takes_its_own_colour_and_shares_its_tiles_with_a_screen() {
    // `A` and `B` are a bar at the top and a bar at the left, in yellow on blue.
    let is_stroke = |x: usize, y: usize| y < 8 && (x < 8 && y == 0 || x == 8);
    let color = |x, y| if is_stroke(x, y) { 0x28 } else { 0x01 };
    let typeface = Typeface::new(&picture(16, 8, color), Some("AB")).unwrap();
    let (screens, printed) = ([picture(256, 240, color)], BTreeSet::from(['a']));
    let pictures = BackgroundPictures { text: Some((&typeface, &printed)), ..of_screens(&screens) };
    let (converted, table) = convert(pictures).unwrap();
    let (screen, font) = (&converted.screens[0], converted.font.unwrap());
    assert_eq!((table.patterns().len(), font.tile('a')), (3, Some(screen.tiles[0])));
    assert_eq!(screen.palettes.colors.map(|palette| palette[2]), [0x28; 4]);
    assert_eq!([0x0F, 0x38].map(|backdrop| font.colors_on(backdrop)[2]), [0x28, BLACK]);
}

#[test]
fn the_built_in_font_has_a_different_glyph_for_each_printable_character() {
    let (printed, mut table) = (BTreeSet::from_iter(' '..='~'), PatternTable::default());
    Typeface::built_in().place(&printed, &mut table).unwrap();
    assert_eq!(BTreeSet::from_iter(table.patterns()).len(), printed.len());
}

#[test]
fn a_cropped_screen_goes_in_the_middle_and_is_refused_at_its_own_pixels() {
    let rng = &mut Rng::with_seed(5);
    let (drawings, palettes) = (Vec::from_iter((0..50).map(|_| drawing(rng))), palettes(rng));
    let whole = areas(rng, (256, 240), &drawings, palettes);
    let mut cropped = [picture(256, 224, |x, y| whole.pixels[(y + 8) * 256 + x])];
    let (converted, table) = convert(of_screens(&cropped)).unwrap();
    let (screen, margin) = (&converted.screens[0], 8 * 256);
    let shown = draw_screen(screen, &table).pixels;
    assert!(shown[margin..][..224 * 256] == cropped[0].pixels);
    assert_eq!(ColorSet::of(&shown[..margin]), ColorSet::of(&[screen.palettes.backdrop]));

    cropped[0] = picture(256, 224, |x, y| if (x, y) == (40, 3) { 0x16 } else { x as u8 % 4 });
    assert_eq!(convert(of_screens(&cropped)).unwrap_err().pixel, Some((40, 3)));
}

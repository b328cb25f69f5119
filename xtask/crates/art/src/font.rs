//! Letters: their drawings, and the tiles that they are given.

use std::collections::{BTreeMap, BTreeSet};

use crate::color::{BLACK, Color, ColorSet, TRANSPARENT, WHITE, brightness, by_frequency};
use crate::ordering::{Ink, pattern};
use crate::picture::Picture;
use crate::refusal::{Result, Rule};
use crate::tiles::{BLANK, Pattern, PatternTable, Pixels};

const BUILT_IN: &str = "nes/font.txt";
const PRINTABLE: std::ops::RangeInclusive<char> = ' '..='~';

/// The drawings of some characters. Their strokes are colour 3, and their paper is colour 0.
#[derive(Clone, Debug)]
pub struct Typeface {
    file: String,
    glyphs: BTreeMap<char, Pattern>,
    pub(crate) ink: Ink,
}

/// The tiles of the characters that a program prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Font {
    tiles: BTreeMap<char, u8>,
    characters: BTreeMap<u8, char>,
    /// The font's own colours 1 to 3.
    pub colors: [u8; 3],
}

impl Typeface {
    /// White letters for all of printable ASCII.
    pub fn built_in() -> Typeface {
        let text = retro_framework::file(BUILT_IN).expect("the framework has a font");
        let rows = Vec::from_iter(text.lines().filter(|line| line.starts_with(['.', '#'])));
        let dots = rows.iter().flat_map(|row| row.bytes()).filter(|&dot| dot != b' ');
        let pixels = Vec::from_iter(dots.map(|dot| if dot == b'#' { WHITE } else { TRANSPARENT }));
        let (width, height) = (pixels.len() / rows.len(), rows.len());
        let picture = Picture { name: format!("framework/{BUILT_IN}"), width, height, pixels };
        Typeface::new(&picture, None).expect("the built-in font keeps the rules")
    }

    /// `characters` names the picture's 8×8 cells in reading order. Without it they are ASCII,
    /// from the space, or from code 0 if there are 128 or more and the 33rd is empty.
    pub fn new(picture: &Picture, characters: Option<&str>) -> Result<Typeface> {
        let fits = picture.width.is_multiple_of(8) && picture.height.is_multiple_of(8);
        picture.require_size(fits, "the sides of a font are multiples of 8")?;
        let cells = Vec::from_iter(picture.corners(8).map(|corner| picture.tile(corner)));
        let is_empty = |cell: &Pixels| cell.iter().all(|&color| color == cell[0]);
        let refusal = |problem: String| {
            let fix = "list the characters of its cells, in reading order, as `characters`";
            Rule::Layout.broken_by(&picture.name, problem, fix)
        };
        let named: Vec<(char, &Pixels)> = match characters {
            Some(characters) if characters.chars().count() > cells.len() => {
                let (named, cells) = (characters.chars().count(), cells.len());
                return Err(refusal(format!("{named} characters are named for {cells} cells")));
            }
            Some(characters) => characters.chars().zip(&cells).collect(),
            None if cells.len() >= 128 && is_empty(&cells[32]) => {
                PRINTABLE.zip(&cells[32..]).collect()
            }
            None if is_empty(&cells[0]) => PRINTABLE.zip(&cells).collect(),
            None => {
                let problem = "a font in ASCII order starts with the space, which is empty";
                return Err(refusal(problem.into()).at((0, 0)));
            }
        };

        let pixels = Vec::from_iter(named.iter().flat_map(|&(_, cell)| *cell));
        let mut colors = by_frequency(&pixels);
        let space = named.iter().find(|it| it.0 == ' ').map(|(_, cell)| cell[0]);
        let transparent = colors.contains(&TRANSPARENT).then_some(TRANSPARENT);
        let paper = transparent.or(space).or(colors.first().copied());
        colors.retain(|&color| Some(color) != paper);
        if let [_, _, _, .., rarest] = colors[..] {
            let at = picture.pixels.iter().position(|&color| color == rarest).unwrap_or(0);
            let problem = format!("its letters have {} colours, and can have three", colors.len());
            let refusal = Rule::AreaColors.broken_by(&picture.name, problem, "recolour this pixel");
            return Err(refusal.at((at % picture.width, at / picture.width)));
        }
        // The strokes are the colour that stands out most from the paper; others are shading.
        colors.sort_by_key(|&color| brightness(color).abs_diff(brightness(paper.unwrap_or(BLACK))));
        let order: [Option<Color>; 3] =
            [3, 2, 1].map(|back| colors.iter().nth_back(back - 1).copied());
        let glyphs =
            named.iter().rev().map(|&(character, cell)| (character, pattern(&order, cell)));
        Ok(Typeface {
            file: picture.name.clone(),
            glyphs: glyphs.filter(|it| it.1 != BLANK).chain([(' ', BLANK)]).collect(),
            ink: Ink(order.map(|color| color.unwrap_or(BLACK))),
        })
    }

    /// Each character that it has, with its drawing.
    pub fn glyphs(&self) -> Vec<(char, Pattern)> {
        self.glyphs.iter().map(|(&character, &glyph)| (character, glyph)).collect()
    }

    /// Whether it can show a character.
    pub fn has(&self, character: char) -> bool {
        self.stand_in(character).is_some()
    }

    /// The character itself, or the same letter in the case that the font has.
    fn stand_in(&self, character: char) -> Option<char> {
        let cases = character.to_uppercase().take(1).chain(character.to_lowercase().take(1));
        [character].into_iter().chain(cases).find(|it| self.glyphs.contains_key(it))
    }

    /// Gives tiles to those of `printed` that it has. Two characters that look alike get a tile
    /// each, so that text can be read back.
    pub(crate) fn place(&self, printed: &BTreeSet<char>, table: &mut PatternTable) -> Result<Font> {
        let full = || {
            let problem =
                "the background's 256 tiles have no room for the letters that are printed";
            Rule::Tiles.broken_by(&self.file, problem, "leave more blank tiles at the end of `chr`")
        };
        let mut font =
            Font { tiles: BTreeMap::new(), characters: BTreeMap::new(), colors: self.ink.0 };
        font.assign(' ', table.add(BLANK).ok_or_else(full)?);
        if printed.iter().any(char::is_ascii_digit) {
            let digits = ('0'..='9').map(|digit| self.glyphs.get(&digit).copied().unwrap_or(BLANK));
            let first = table.add_run(&Vec::from_iter(digits)).ok_or_else(full)?;
            let drawn = ('0'..='9').zip(first..=u8::MAX).filter(|it| self.has(it.0));
            drawn.for_each(|(digit, tile)| font.assign(digit, tile));
        }
        for &character in printed {
            let Some(drawn) = self.stand_in(character) else { continue };
            if !font.tiles.contains_key(&drawn) {
                let glyph = self.glyphs[&drawn];
                let shared = table.add(glyph).filter(|tile| !font.characters.contains_key(tile));
                font.assign(drawn, shared.or_else(|| table.append(&[glyph])).ok_or_else(full)?);
            }
            font.tiles.insert(character, font.tiles[&drawn]);
        }
        Ok(font)
    }
}

impl Font {
    /// The tile of the space, or of a character that is printed and has a glyph. If any digit is
    /// printed, all ten have consecutive tiles.
    pub fn tile(&self, character: char) -> Option<u8> {
        self.tiles.get(&character).copied()
    }

    /// The printed character that has this tile.
    pub fn character(&self, tile: u8) -> Option<char> {
        self.characters.get(&tile).copied()
    }

    /// Colours 1 to 3 of a palette in which it can be read on this backdrop.
    pub fn colors_on(&self, backdrop: u8) -> [u8; 3] {
        Ink(self.colors).palette_on(ColorSet::of(&[backdrop % 64]))
    }

    fn assign(&mut self, character: char, tile: u8) {
        self.tiles.insert(character, tile);
        self.characters.insert(tile, character);
    }
}

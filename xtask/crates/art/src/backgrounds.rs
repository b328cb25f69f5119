//! All the screens, levels and text of a program, which share one pattern table.

use std::collections::BTreeSet;

use crate::font::{Font, Typeface};
use crate::level::{Converter, Level};
use crate::ordering::Goal;
use crate::picture::Picture;
use crate::refusal::{Result, Rule};
use crate::screen::Screen;
use crate::tiles::{BLANK, PatternTable};

const SCREENS_TRIED_FIRST: usize = 4;

/// What a program's background is made from.
#[derive(Clone, Copy, Debug, Default)]
pub struct BackgroundPictures<'a> {
    /// Each is 256×240.
    pub screens: &'a [Picture],
    /// Each is made of 16×16 blocks.
    pub levels: &'a [Picture],
    /// The sheet that numbers the blocks. Without one, each level numbers its own as they appear.
    pub blocks: Option<&'a Picture>,
    /// What is above each level.
    pub status_bar: Option<&'a Picture>,
    /// The letters, and the characters that the program prints.
    pub text: Option<(&'a Typeface, &'a BTreeSet<char>)>,
}

/// The converted backgrounds, in the order of their pictures.
#[derive(Clone, Debug)]
pub struct Backgrounds {
    /// The screens.
    pub screens: Vec<Screen>,
    /// The levels.
    pub levels: Vec<Level>,
    /// Present if there is text. Colour 3 of every palette then stands out from its backdrop.
    pub font: Option<Font>,
    /// A tile that is all backdrop. There is surely one if there is a level or text.
    pub blank_tile: u8,
}

impl Backgrounds {
    /// Adds the tiles to `table`, which a refusal leaves as it was.
    pub fn convert(pictures: BackgroundPictures, table: &mut PatternTable) -> Result<Backgrounds> {
        // The first screen settles the numbering of the colours in the tiles that others share.
        // The given order is tried last, so that a refusal falls on the picture that overflows.
        let firsts = (0..pictures.screens.len().clamp(1, SCREENS_TRIED_FIRST)).rev();
        let thrifty = firsts.map(|it| (Goal::FewestTiles, it));
        let attempts = [(Goal::Looks, 0)].into_iter().chain(thrifty);
        table.fill(attempts, |table, (goal, first)| {
            Backgrounds::attempt(pictures, table, goal, first)
        })
    }

    fn attempt(
        pictures: BackgroundPictures,
        table: &mut PatternTable,
        goal: Goal,
        first_screen: usize,
    ) -> Result<Backgrounds> {
        // A blank tile 0 keeps a nametable that has not been written empty.
        let starts_blank = goal == Goal::Looks || !pictures.levels.is_empty();
        let blank = starts_blank.then(|| table.add(BLANK)).flatten();
        if let (None, Some(level)) = (blank, pictures.levels.first()) {
            let problem = "`chr` takes all of the background's 256 tiles";
            return Err(Rule::Tiles.broken_by(
                &level.name,
                problem,
                "leave blank tiles at its end",
            ));
        }
        let font = pictures.text.map(|(typeface, printed)| typeface.place(printed, table));
        let font = font.transpose()?;
        let blank_tile = font.as_ref().and_then(|font| font.tile(' ')).or(blank).unwrap_or(0);
        let ink = pictures.text.map(|(typeface, _)| typeface.ink);

        let BackgroundPictures { blocks: sheet, status_bar, .. } = pictures;
        let mut converter =
            Converter { sheet, status_bar, blank_tile, ink, goal, shown: Default::default() };
        let levels = pictures.levels.iter().map(|picture| converter.convert(picture, table));
        let levels = levels.collect::<Result<_>>()?;
        let (earlier, later) = pictures.screens.split_at(first_screen);
        let screens = later.iter().chain(earlier).map(|it| Screen::convert(it, table, ink, goal));
        let mut screens = screens.collect::<Result<Vec<_>>>()?;
        screens.rotate_right(first_screen);
        Ok(Backgrounds { screens, levels, font, blank_tile })
    }
}

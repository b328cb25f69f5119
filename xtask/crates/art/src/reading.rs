//! Reading the letters of a font in a picture of the console's screen.

use crate::tiles::{Pattern, cut};

/// What tells the characters of a font apart on the screen.
pub struct Lettering(Vec<(char, Shape)>);

/// A bit for each pixel of a cell. Shading is in neither set, since a palette may show it in any
/// colour, even that of the strokes or of the paper.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    strokes: u64,
    paper: u64,
}

impl Lettering {
    /// `glyphs` are those of a [`Typeface`](crate::Typeface).
    pub fn new(glyphs: &[(char, Pattern)]) -> Lettering {
        let shape = |pattern: &Pattern| {
            let [low, high] = [0, 1].map(|plane| u64::from_be_bytes(pattern.as_chunks().0[plane]));
            // A glyph with no strokes is all of one shade.
            let strokes = if low & high == 0 { low | high } else { low & high };
            Shape { strokes, paper: !(low | high) }
        };
        Lettering(glyphs.iter().map(|(character, pattern)| (*character, shape(pattern))).collect())
    }

    /// A line for each row of cells, with a space for whatever is no character. The screen may be
    /// scrolled: up as a whole, and each row sideways by itself, as it is under a status bar.
    pub fn read<T: Copy + Eq>(&self, pixels: &[T], width: usize) -> String {
        let row = |top: usize| {
            let from = |left: usize| {
                let cells = (left..width - 7).step_by(8).map(|x| cut(pixels, width, (x, top)));
                cells.map(|cell| self.character(&cell)).chain(['\n']).collect()
            };
            most_legible(from)
        };
        most_legible(|top| (top..pixels.len() / width - 7).step_by(8).map(row).collect())
    }

    /// How text reads once it is shown. Where the font draws `O` as it does `0`, they are one.
    pub fn as_read(&self, text: &str) -> String {
        let read = |character: char| {
            let (_, shape) = self.0.iter().find(|it| it.0 == character)?;
            self.0.iter().find(|it| it.1 == *shape).map(|it| it.0)
        };
        text.chars().map(|character| read(character).unwrap_or(character)).collect()
    }

    fn character<T: Copy + Eq>(&self, cell: &[T; 64]) -> char {
        if cell.iter().all(|&color| color == cell[0]) {
            return ' ';
        }
        let like = |color: T| cell.iter().fold(0, |bits, &it| bits << 1 | u64::from(it == color));
        let (mut areas, mut rest) = (Vec::new(), u64::MAX);
        while rest != 0 {
            areas.push(like(cell[rest.leading_zeros() as usize]));
            rest &= !areas[areas.len() - 1];
        }
        let home = |part: u64| areas.iter().position(|area| part & !area == 0);
        let fits = |shape: &Shape| match (home(shape.strokes), home(shape.paper)) {
            (Some(strokes), Some(paper)) => {
                shape.strokes != 0 && (strokes != paper || shape.paper == 0)
            }
            _ => false,
        };
        let fitting = self.0.iter().filter(|(_, shape)| fits(shape));
        fitting.min_by_key(|(_, it)| (it.strokes | it.paper).count_zeros()).map_or(' ', |it| it.0)
    }
}

/// The reading with the most letters and digits, and then with the least offset. Scenery that is
/// cut in the wrong place is often punctuation.
fn most_legible(from_offset: impl Fn(usize) -> String) -> String {
    let letters = |text: &String| text.chars().filter(|it| it.is_alphanumeric()).count();
    (0..8).rev().map(from_offset).max_by_key(letters).unwrap_or_default()
}

//! Tiles, and the tables in which they are shared.

use crate::refusal::{Result, Rule};

/// The bytes in one pattern table.
pub const TABLE_SIZE: usize = 4096;
pub const TABLE_TILES: usize = 256;

/// A tile as the console stores it: eight rows of low bits, then eight of high bits.
pub type Pattern = [u8; 16];
/// 8×8 pixels, row by row.
pub type Pixels = [u8; 64];

pub const BLANK: Pattern = [0; 16];

/// The bits of a sprite's attributes that flip it.
const FLIP_HORIZONTAL: u8 = 0x40;
const FLIP_VERTICAL: u8 = 0x80;

/// What a tile is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Screens, levels and text.
    Background,
    /// Sprites, which the console can flip.
    Sprites,
}

impl Layer {
    /// The patterns that can show `pattern`, each with the attribute bits that it needs.
    pub(crate) fn forms(self, pattern: Pattern) -> impl Iterator<Item = (Pattern, u8)> {
        let flips: &[u8] = match self {
            Layer::Background => &[0],
            Layer::Sprites => &[0, FLIP_HORIZONTAL, FLIP_VERTICAL, FLIP_HORIZONTAL | FLIP_VERTICAL],
        };
        flips.iter().map(move |&flip| {
            let row = |at: usize| pattern[if flip & FLIP_VERTICAL != 0 { at ^ 7 } else { at }];
            let mirror =
                |row: u8| if flip & FLIP_HORIZONTAL != 0 { row.reverse_bits() } else { row };
            (std::array::from_fn(|at| mirror(row(at))), flip)
        })
    }
}

/// Up to 256 tiles. A tile that is added twice is held once.
#[derive(Clone, Debug, Default)]
pub struct PatternTable(Vec<Pattern>);

impl PatternTable {
    /// A table that starts with these tiles. The blank ones at their end are free for others.
    pub fn starting_with(bytes: &[u8]) -> PatternTable {
        let tiles: &[Pattern] = bytes.as_chunks().0;
        let used = tiles.iter().rposition(|&tile| tile != BLANK).map_or(0, |last| last + 1);
        PatternTable(tiles[..used.min(TABLE_TILES)].to_vec())
    }

    /// The number of a tile with this pattern, unless there is none and the table is full.
    pub fn add(&mut self, pattern: Pattern) -> Option<u8> {
        self.add_run(&[pattern])
    }

    /// The pattern with this number.
    pub fn pattern(&self, tile: u8) -> Pattern {
        self.0.get(usize::from(tile)).copied().unwrap_or(BLANK)
    }

    /// Its [`TABLE_SIZE`] bytes.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).flat_map(|tile| self.pattern(tile))
    }

    /// Makes each attempt in turn, until one does not run out of tiles. Only a success is kept.
    /// If they all do, the refusal is that of the last.
    pub(crate) fn fill<A, T>(
        &mut self,
        attempts: impl IntoIterator<Item = A>,
        add: impl Fn(&mut PatternTable, A) -> Result<T>,
    ) -> Result<T> {
        let mut last_refusal = None;
        for attempt in attempts {
            let mut trial = self.clone();
            match add(&mut trial, attempt) {
                Err(refusal) if refusal.rule == Rule::Tiles => last_refusal.insert(refusal),
                outcome => return outcome.inspect(|_| *self = trial),
            };
        }
        Err(last_refusal.expect("there is an attempt"))
    }

    pub(crate) fn patterns(&self) -> &[Pattern] {
        &self.0
    }

    /// The first of consecutive tiles with these patterns.
    pub(crate) fn add_run(&mut self, run: &[Pattern]) -> Option<u8> {
        let found = self.0.windows(run.len()).position(|tiles| tiles == run);
        found.map(|first| first as u8).or_else(|| self.append(run))
    }

    /// Gives the patterns tiles of their own, whatever the table holds.
    pub(crate) fn append(&mut self, run: &[Pattern]) -> Option<u8> {
        let first = self.0.len();
        (first + run.len() <= TABLE_TILES).then(|| {
            self.0.extend(run);
            first as u8
        })
    }

    /// A tile that shows `pattern`, and the attribute bits that flip it to do so.
    pub(crate) fn add_to(&mut self, layer: Layer, pattern: Pattern) -> Option<(u8, u8)> {
        let held = layer.forms(pattern).find(|(form, _)| self.0.contains(form));
        let (form, flip) = held.unwrap_or((pattern, 0));
        Some((self.add(form)?, flip))
    }
}

/// `index` gives each pixel its colour's place in a palette, 0 to 3.
pub fn encode<T: Copy>(pixels: &[T; 64], index: impl Fn(T) -> u8) -> Pattern {
    let mut pattern = BLANK;
    for (at, &pixel) in pixels.iter().enumerate() {
        let index = index(pixel);
        pattern[at / 8] |= (index & 1) << (7 - at % 8);
        pattern[at / 8 + 8] |= (index >> 1) << (7 - at % 8);
    }
    pattern
}

/// The 8×8 values from this corner of a picture that is `width` wide.
pub fn cut<T: Copy>(values: &[T], width: usize, (left, top): (usize, usize)) -> [T; 64] {
    std::array::from_fn(|at| values[(top + at / 8) * width + left + at % 8])
}

//! Why a file cannot become NES art.

use std::fmt;

/// A file that breaks a rule. It displays as the file, the pixel if there is one, and the problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The rule that is broken.
    pub rule: Rule,
    /// The name that the file was decoded under.
    pub file: String,
    /// Where it is broken: x and y from the top left corner, which is (0, 0).
    pub pixel: Option<(usize, usize)>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub fix: String,
}

/// What a picture has to keep to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It is a whole PNG file.
    Format,
    /// Its size suits its use.
    Size,
    /// Each pixel is opaque or transparent, and each colour is a different one on the NES.
    Colors,
    /// An area has three colours and the backdrop.
    AreaColors,
    /// Four palettes cover all the areas.
    Palettes,
    /// The tiles fit their pattern table.
    Tiles,
    /// A level is made of the blocks of its sheet, of which there are at most 256.
    Blocks,
    /// What is said about a sprite sheet or a font suits its picture.
    Layout,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Rule {
    pub(crate) fn broken_by(
        self,
        file: &str,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Refusal {
        let (problem, fix) = (problem.into(), fix.into());
        Refusal { rule: self, file: file.into(), pixel: None, problem, fix }
    }
}

impl Refusal {
    pub(crate) fn at(self, pixel: (usize, usize)) -> Refusal {
        Refusal { pixel: Some(pixel), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pixel {
            Some((x, y)) => write!(f, "`{}`, pixel ({x}, {y}): {}", self.file, self.problem),
            None => write!(f, "`{}`: {}", self.file, self.problem),
        }
    }
}

impl std::error::Error for Refusal {}

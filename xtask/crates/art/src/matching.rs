//! Which of the NES's colours each colour of a file stands for.

use crate::color::{Color, ColorSet, Rgb, TRANSPARENT, hex, swatches};
use crate::picture::Picture;
use crate::png_file::Png;
use crate::refusal::{Refusal, Result, Rule};
use crate::renderings::{EMULATORS, RENDERINGS, Rendering};

/// More colours than the console has. Two of them are sure to clash, so the rest need no look.
const TOO_MANY: usize = 65;
/// Programs widen six bits a channel to eight in different ways. Even FCEUX's screenshots are up to
/// this far from its palette file.
const ROUNDING: u8 = 3;
/// Colours this close were meant as one. It is 8 levels in each channel.
const TWINS: u32 = 9 * 8 * 8;
/// How far a colour may go for a match when its nearest is taken: 56 levels in each channel.
const REACH: u32 = 9 * 56 * 56;
/// The channels of a grey are within this of each other.
const GREY_SPREAD: u8 = 8;

type Matching = Vec<(Rgb, Color)>;

/// Matches the colours of pictures that go together, so that a colour means the same in them all.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    earlier: Vec<Matching>,
}

impl Matcher {
    /// A picture drawn in a well-known palette gets the colours that it stands for. In any other,
    /// different colours stay different, or it is refused, since detail would be lost.
    pub fn picture(&mut self, png: &Png) -> Result<Picture> {
        let runs = || png.pixels.chunk_by(|a, b| a == b);
        let mut colors = Vec::new();
        for rgb in runs().filter_map(|run| run[0]) {
            if colors.len() < TOO_MANY && !colors.contains(&rgb) {
                colors.push(rgb);
            }
        }
        let matching = self.matching(&colors).map_err(|clash| clash.refusal(png))?;
        let mut pixels = Vec::with_capacity(png.pixels.len());
        for run in runs() {
            let color = run[0].and_then(|rgb| look_up(&matching, rgb));
            pixels.resize(pixels.len() + run.len(), color.unwrap_or(TRANSPARENT));
        }
        self.earlier.push(matching);
        Ok(Picture { name: png.name.clone(), width: png.width, height: png.height, pixels })
    }

    fn matching(&self, colors: &[Rgb]) -> std::result::Result<Matching, Clash> {
        let as_in =
            |earlier| colors.iter().map(|&rgb| Some((rgb, look_up(earlier, rgb)?))).collect();
        if let Some(matching) = self.earlier.iter().find_map(as_in) {
            return Ok(matching);
        }
        let known = RENDERINGS.iter().rev().map(|rendering| found_in(rendering, colors));
        let known = known.max_by_key(Vec::len).unwrap_or_default();
        match known.len() == colors.len() && colors.len() < TOO_MANY {
            true => Ok(known),
            false => self.nearest_free(colors, &known),
        }
    }

    /// The surest matches are made first, and each takes its colour from those that follow.
    fn nearest_free(
        &self,
        colors: &[Rgb],
        known: &Matching,
    ) -> std::result::Result<Matching, Clash> {
        let mut wishes = Vec::from_iter(colors.iter().map(|&rgb| (self.choices(rgb, known), rgb)));
        wishes.sort();
        let (mut matching, mut taken) = (Matching::new(), ColorSet::default());
        for (choices, rgb) in wishes {
            let mut color = choices[0].1;
            if let Some(&(rival, _)) = matching.iter().find(|it| it.1 == color) {
                let free = choices.iter().find(|it| !taken.has(it.1));
                color = match free {
                    Some(&(Fit::Near(..=REACH), free)) if distance(rgb, rival) > TWINS => free,
                    _ => return Err(Clash { pair: [rgb, rival], color }),
                };
            }
            matching.push((rgb, color));
            taken = taken | ColorSet::of(&[color]);
        }
        Ok(matching)
    }

    /// What a colour could stand for, the best first.
    fn choices(&self, rgb: Rgb, known: &Matching) -> Vec<(Fit, Color)> {
        let earlier = self.earlier.iter().find_map(|it| look_up(it, rgb));
        let sure =
            earlier.map(|it| (Fit::Earlier, it)).or(look_up(known, rgb).map(|it| (Fit::Known, it)));
        // A dark grey is nearest to a dark olive, which nobody who drew it meant.
        let shown = RENDERINGS[..EMULATORS].iter().flat_map(swatches);
        let shown = shown.filter(|it| is_grey(it.0) || !is_grey(rgb));
        let near = shown.map(|(it, color)| (Fit::Near(distance(it, rgb)), color));
        let mut choices = Vec::from_iter(near.chain(sure));
        choices.sort();
        choices
    }
}

/// How well a colour of the console suits one of a file, from the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Earlier,
    Known,
    Near(u32),
}

/// Two colours that have only one match between them.
struct Clash {
    pair: [Rgb; 2],
    color: Color,
}

impl Clash {
    /// Blames the rarer of the two, which is the likelier slip.
    fn refusal(self, png: &Png) -> Refusal {
        let Clash { mut pair, color } = self;
        pair.sort_by_key(|&rgb| png.pixels.iter().filter(|&&it| it == Some(rgb)).count());
        let first = |rgb| {
            let at = png.pixels.iter().position(|&it| it == Some(rgb)).unwrap_or(0);
            (at % png.width, at / png.width)
        };
        let ([rare, common], (x, y)) = (pair.map(hex), first(pair[1]));
        let problem = format!(
            "its colour {rare} and the {common} at ({x}, {y}) both become the NES's ${color:02X}"
        );
        let fix = "use one of the two throughout, or draw with an NES palette";
        Rule::Colors.broken_by(&png.name, problem, fix).at(first(pair[0]))
    }
}

/// Those of `colors` that a rendering has.
fn found_in(rendering: &Rendering, colors: &[Rgb]) -> Matching {
    let found = |&rgb: &Rgb| {
        let (shown, color) = swatches(rendering).min_by_key(|it| distance(it.0, rgb))?;
        (0..3).all(|it| shown[it].abs_diff(rgb[it]) <= ROUNDING).then_some((rgb, color))
    };
    colors.iter().filter_map(found).collect()
}

fn look_up(matching: &Matching, rgb: Rgb) -> Option<Color> {
    matching.iter().find(|it| it.0 == rgb).map(|it| it.1)
}

fn is_grey([red, green, blue]: Rgb) -> bool {
    red.max(green).max(blue) - red.min(green).min(blue) <= GREY_SPREAD
}

/// The square of a distance in which green counts most, as it does to the eye.
fn distance(a: Rgb, b: Rgb) -> u32 {
    let square = |channel: usize| u32::from(a[channel].abs_diff(b[channel])).pow(2);
    3 * square(0) + 4 * square(1) + 2 * square(2)
}

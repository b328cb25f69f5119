//! Finding four palettes of three colours such that each of some sets of colours lies within one.
//!
//! The search is exhaustive. Each step puts a colour into a palette, so it is at most 12 deep.

use crate::color::ColorSet;

pub const PALETTE_COLORS: usize = 3;

/// The colours of four palettes, in no order and without the backdrop.
pub type Fit = [ColorSet; 4];

/// Up to `wanted` different fits, and none only if there is none. Those that spread the colours
/// over all four palettes come first, since spare places leave more freedom.
pub fn fits(sets: impl IntoIterator<Item = ColorSet>, wanted: usize) -> Vec<Fit> {
    let mut sets = Vec::from_iter(sets);
    sets.sort_by_key(|&set| (std::cmp::Reverse(set.len()), set));
    sets.dedup();
    let mut found = Vec::new();
    if sets.iter().fold(ColorSet::default(), |all, &set| all | set).len() <= 4 * PALETTE_COLORS {
        extend(Fit::default(), &sets, wanted, &mut found);
    }
    found
}

/// The fit, and each way to fill its empty palettes with copies of the others. A copy in another
/// order shows the same tiles with their colours swapped.
pub fn with_copies(fit: Fit) -> Vec<Fit> {
    let mut found = vec![fit];
    let used = fit.iter().filter(|palette| !palette.is_empty()).count();
    for spare in used..4 {
        let copies = |&fit: &Fit| {
            (0..used)
                .map(move |from| std::array::from_fn(|at| fit[if at == spare { from } else { at }]))
        };
        let filled = found.iter().filter(|fit| fit[..spare].iter().all(|it| !it.is_empty()));
        found.extend(Vec::from_iter(filled.flat_map(copies)));
    }
    found
}

fn extend(mut fit: Fit, sets: &[ColorSet], wanted: usize, found: &mut Vec<Fit>) {
    let has_room = |palette: ColorSet, set: ColorSet| (palette | set).len() <= PALETTE_COLORS;
    let uncovered = sets.iter().filter(|&&set| !fit.iter().any(|palette| palette.covers(set)));
    // The set with the fewest homes shows a dead end soonest.
    let homes = |&&set: &&ColorSet| fit.iter().filter(|&&palette| has_room(palette, set)).count();
    let Some(&set) = uncovered.min_by_key(homes) else {
        fit.sort_by_key(|&palette| (palette.is_empty(), palette));
        if !found.contains(&fit) {
            found.push(fit);
        }
        return;
    };
    let empty = fit.iter().position(|palette| palette.is_empty());
    for home in empty.into_iter().chain((0..4).filter(|&home| !fit[home].is_empty())) {
        if found.len() < wanted && has_room(fit[home], set) {
            let mut next = fit;
            next[home] = next[home] | set;
            extend(next, sets, wanted, found);
        }
    }
}

//! Ordering the colours within each palette, and giving each area a palette.
//!
//! The same drawing in two palettes is one tile only if its colours have the same places in both.
//! So all the orders are tried, at most 6⁴ of them, for the one that adds the fewest tiles.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::color::{BLACK, Color, ColorSet, Palettes, TRANSPARENT, WHITE, brightness};
use crate::palette_search::Fit;
use crate::tiles::{Layer, Pattern, PatternTable, Pixels, encode};

/// Text can be read when its brightness differs by this much from the backdrop's.
const LEGIBLE: u8 = 80;

const PERMUTATIONS: [[usize; 3]; 6] =
    [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 0, 1], [1, 2, 0], [2, 1, 0]];

/// Colours 1 to 3 of a palette, where it has them.
type Order = [Option<Color>; 3];

/// What comes first, where there is a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// The natural backdrop, and the clearest text.
    Looks,
    /// Any backdrop, and any text that can be read.
    FewestTiles,
}

/// A font's own colours 1 to 3. The strokes of its letters are colour 3.
#[derive(Clone, Copy, Debug)]
pub struct Ink(pub [Color; 3]);

impl Ink {
    /// The colour that strokes should have on this backdrop.
    pub fn on(self, backdrop: ColorSet) -> Color {
        let stands_out = |&color: &Color| contrast(color, backdrop) >= LEGIBLE;
        [self.0[2], WHITE].into_iter().find(stands_out).unwrap_or(BLACK)
    }

    pub fn palette_on(self, backdrop: ColorSet) -> [Color; 3] {
        [self.0[0], self.0[1], self.on(backdrop)]
    }

    /// How well text shows in a palette: its contrast, or most of all if it is the ink itself.
    fn clarity(self, order: &Order, backdrop: ColorSet) -> u8 {
        let other = order[2].filter(|&color| color != self.on(backdrop));
        other.map_or(u8::MAX, |color| contrast(color, backdrop))
    }
}

fn backdrop_color(backdrop: ColorSet) -> Color {
    backdrop.iter().find(|&color| color != TRANSPARENT).unwrap_or(BLACK)
}

fn contrast(color: Color, backdrop: ColorSet) -> u8 {
    brightness(color).abs_diff(brightness(backdrop_color(backdrop)))
}

/// The colours of a palette from dark to light, with its spare places last.
pub fn dark_to_light(palette: ColorSet) -> Order {
    let mut colors = Vec::from_iter(palette.iter());
    colors.sort_by_key(|&color| brightness(color));
    std::array::from_fn(|place| colors.get(place).copied())
}

/// A colour that is not in the palette is the backdrop.
pub fn pattern(order: &Order, pixels: &Pixels) -> Pattern {
    let index = |color| order.iter().position(|&it| it == Some(color)).map_or(0, |at| at + 1);
    encode(pixels, |color| index(color) as u8)
}

pub struct Arrangement {
    pub palettes: Palettes,
    pub palettes_used: usize,
    pub area_palettes: Vec<u8>,
    pub new_tiles: usize,
    orders: [Order; 4],
}

/// One way to show an area: a palette, and for each of its orders the numbers of the patterns.
struct Way {
    palette: usize,
    patterns: Vec<Vec<usize>>,
}

impl Arrangement {
    /// `areas` has the colours and the tiles of each. `fit` must suit them all.
    pub fn best(
        areas: &[(ColorSet, &[Pixels])],
        layer: Layer,
        backdrop: ColorSet,
        fit: Fit,
        table: &PatternTable,
        ink: Option<Ink>,
        goal: Goal,
    ) -> Arrangement {
        let clarity = |order: &Order| ink.map_or(0, |ink| ink.clarity(order, backdrop));
        let orders = fit.map(|palette| allowed_orders(palette, clarity, goal));

        let mut numbers = FxHashMap::<Pattern, usize>::default();
        let mut number = |pattern: Pattern| {
            let (next, form) = (numbers.len(), layer.forms(pattern).map(|it| it.0).min());
            *numbers.entry(form.unwrap_or(pattern)).or_insert(next)
        };
        let held = table.patterns().iter().map(|&pattern| number(pattern) + 1).max().unwrap_or(0);
        let mut ways: Vec<(usize, Vec<Way>)> = Vec::new();
        for (area, &(colors, tiles)) in areas.iter().enumerate() {
            let homes = (0..4).filter(|&palette| fit[palette].covers(colors - backdrop));
            let way = |palette: usize| {
                let patterns = |order| tiles.iter().map(|it| number(pattern(order, it))).collect();
                Way { palette, patterns: orders[palette].iter().map(patterns).collect() }
            };
            ways.push((area, homes.map(way).collect()));
        }
        // An area with a choice goes last, when it can see which tiles there are anyway.
        ways.sort_by_key(|(_, ways)| ways.len());

        // The round in which each pattern was last needed saves clearing a set for each round.
        let mut needed_in = vec![0; numbers.len()];
        let mut best = (usize::MAX, [0; 4], Vec::new());
        let mut area_palettes = vec![0; areas.len()];
        for (round, picks) in (1..).zip(combinations(orders.each_ref().map(Vec::len))) {
            let clarities: [u8; 4] = std::array::from_fn(|it| clarity(&orders[it][picks[it]]));
            let mut new_tiles = 0;
            for (area, ways) in &ways {
                let cost = |way: &&Way| {
                    let is_new = |&&it: &&usize| it >= held && needed_in[it] != round;
                    let new = way.patterns[picks[way.palette]].iter().filter(is_new).count();
                    let clarity = clarities[way.palette];
                    let enough = if goal == Goal::Looks { clarity } else { clarity.min(LEGIBLE) };
                    (Reverse(enough), new, Reverse(clarity))
                };
                let way = ways.iter().min_by_key(cost).expect("the fit suits every area");
                area_palettes[*area] = way.palette as u8;
                for &it in &way.patterns[picks[way.palette]] {
                    new_tiles += usize::from(it >= held && needed_in[it] != round);
                    needed_in[it] = round;
                }
                if new_tiles >= best.0 {
                    break;
                }
            }
            if new_tiles < best.0 {
                best = (new_tiles, picks, area_palettes.clone());
            }
        }

        let (new_tiles, picks, area_palettes) = best;
        let orders: [Order; 4] = std::array::from_fn(|palette| orders[palette][picks[palette]]);
        let spare = ink.map_or([BLACK; 3], |ink| ink.palette_on(backdrop));
        let colors = orders.map(|order| std::array::from_fn(|it| order[it].unwrap_or(spare[it])));
        Arrangement {
            palettes: Palettes { backdrop: backdrop_color(backdrop), colors },
            palettes_used: fit.iter().filter(|palette| !palette.is_empty()).count(),
            area_palettes,
            new_tiles,
            orders,
        }
    }

    pub fn pattern(&self, palette: u8, pixels: &Pixels) -> Pattern {
        pattern(&self.orders[usize::from(palette)], pixels)
    }
}

/// The different orders of a palette in which text is clear enough, the clearest first.
fn allowed_orders(palette: ColorSet, clarity: impl Fn(&Order) -> u8, goal: Goal) -> Vec<Order> {
    let colors = dark_to_light(palette);
    let mut orders = Vec::new();
    for order in PERMUTATIONS.map(|places| places.map(|place| colors[place])) {
        if !orders.contains(&order) {
            orders.push(order);
        }
    }
    orders.sort_by_key(|order| Reverse(clarity(order)));
    let clearest = clarity(&orders[0]);
    let enough = if goal == Goal::Looks { clearest } else { clearest.min(LEGIBLE) };
    orders.retain(|order| clarity(order) >= enough);
    orders
}

/// Every way to pick one from each of four lists with these lengths.
fn combinations(lengths: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    (0..lengths.iter().product()).map(move |mut rest: usize| {
        lengths.map(|length| {
            let pick = rest % length;
            rest /= length;
            pick
        })
    })
}

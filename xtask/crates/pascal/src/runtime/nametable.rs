//! Packs the nametable in whichever way is smallest, its decoder counted. The format is
//! described in `framework/nes/runtime/nametable.s`.

use super::Imports;

/// How far back a repeat can start.
const WINDOW: usize = 256;
/// The tokens 0 and 1 are the end and the escape, and a repeat of 2 would save nothing.
const SHORTEST_REPEAT: usize = 3;
/// What is tried for the number of codes that are taken from the tiles, if few are unused.
const TOKEN_COUNTS: [usize; 3] = [16, 48, 128];

/// What the decoder grows by, in bytes: to unpack at all, to read more than a page, to escape.
const UNPACKING_SIZE: usize = 28;
const POINTER_SIZE: usize = 12;
const ESCAPE_SIZE: usize = 5;

pub fn plan(nametable: &[u8], imports: &mut Imports) {
    let repeats = longest_repeats(nametable);
    let packed = token_ranges(nametable).map(|tokens| pack(nametable, &repeats, tokens));
    let best = packed.min_by_key(Packed::total_size).expect("there are ranges to try");
    let is_smaller = best.total_size() < nametable.len() + POINTER_SIZE;
    imports.flag("PACKED", is_smaller);
    imports.number("PACKED_TILES", best.tokens.count);
    imports.number("PACKED_BIAS", best.tokens.first.into());
    imports.flag("PACKED_ESCAPES", best.escapes);
    let data = if is_smaller { best.bytes } else { nametable.to_vec() };
    imports.number("NAMETABLE_DATA_SIZE", data.len());
    imports.bytes("nametable_data", data);
}

/// The codes that stand for tokens rather than tiles. They may wrap round from 255 to 0.
#[derive(Clone, Copy)]
struct Tokens {
    first: u8,
    count: usize,
}

struct Packed {
    tokens: Tokens,
    escapes: bool,
    bytes: Vec<u8>,
}

impl Packed {
    fn total_size(&self) -> usize {
        let pointer = usize::from(self.bytes.len() > 256) * POINTER_SIZE;
        self.bytes.len() + UNPACKING_SIZE + pointer + usize::from(self.escapes) * ESCAPE_SIZE
    }
}

/// The longest range of unused codes, and the least used range of each larger size.
fn token_ranges(nametable: &[u8]) -> impl Iterator<Item = Tokens> {
    let mut used = [0; 256];
    nametable.iter().for_each(|&tile| used[usize::from(tile)] += 1);
    let from = move |first: u8| (0..255).map(move |n| used[usize::from(first.wrapping_add(n))]);
    let unused = (0..=255)
        .map(|first| Tokens { first, count: from(first).take_while(|&uses| uses == 0).count() })
        .max_by_key(|tokens| tokens.count)
        .filter(|tokens| tokens.count > SHORTEST_REPEAT);
    let larger = TOKEN_COUNTS.into_iter().filter(move |&n| unused.is_none_or(|u| n > u.count));
    let least_used = larger.filter_map(move |count| {
        let first = (0..=255).min_by_key(|&first| from(first).take(count).sum::<u32>())?;
        Some(Tokens { first, count })
    });
    unused.into_iter().chain(least_used)
}

/// For each position, the length and distance of the longest repeat that starts there.
fn longest_repeats(bytes: &[u8]) -> Vec<(usize, usize)> {
    let mut longest = vec![(0, 0); bytes.len()];
    for distance in 1..=WINDOW {
        let mut length = 0;
        for at in (distance..bytes.len()).rev() {
            length = if bytes[at] == bytes[at - distance] { length + 1 } else { 0 };
            if length > longest[at].0 {
                longest[at] = (length, distance);
            }
        }
    }
    longest
}

/// Finds the shortest list of tokens, working from the end.
fn pack(nametable: &[u8], repeats: &[(usize, usize)], tokens: Tokens) -> Packed {
    let code = |at: usize| nametable[at].wrapping_sub(tokens.first);
    let needs_escape = |at: usize| usize::from(code(at)) < tokens.count;
    // For each position: the size of all the rest, and how many tiles its first token covers.
    let mut best = vec![(0, 0); nametable.len() + 1];
    for at in (0..nametable.len()).rev() {
        let tile = (best[at + 1].0 + 1 + usize::from(needs_escape(at)), 1);
        let lengths = SHORTEST_REPEAT..=repeats[at].0.min(tokens.count - 1);
        best[at] = lengths.map(|length| (best[at + length].0 + 2, length)).fold(tile, Ord::min);
    }

    let mut packed = Packed { tokens, escapes: false, bytes: Vec::new() };
    let mut at = 0;
    while at < nametable.len() {
        match best[at].1 {
            1 if needs_escape(at) => {
                packed.escapes = true;
                packed.bytes.extend([1, code(at)]);
            }
            1 => packed.bytes.push(code(at)),
            length => packed.bytes.extend([length as u8, (WINDOW - repeats[at].1) as u8]),
        }
        at += best[at].1;
    }
    packed.bytes.push(0);
    packed
}

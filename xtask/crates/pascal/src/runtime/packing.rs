//! Makes data smaller. A packed nametable is described in `framework/nes/runtime/nametable.s`.

/// More than this cannot be in a ROM, so it is not worth searching.
const LARGEST_POOL: usize = 0x8000;

/// How far back a repeat can start.
const WINDOW: usize = 256;
/// The tokens 0 and 1 are the end and the escape, and a repeat of 2 would save nothing.
const SHORTEST_REPEAT: usize = 3;
/// What is tried for the number of codes that are taken from the tiles, if few are unused.
const TOKEN_COUNTS: [usize; 3] = [16, 48, 128];

/// The codes that stand for tokens rather than tiles. They may wrap round from 255 to 0.
#[derive(Clone, Copy)]
pub struct Tokens {
    pub first: u8,
    pub count: usize,
}

pub struct Packed {
    pub tokens: Tokens,
    pub escapes: bool,
    pub bytes: Vec<u8>,
}

/// Gives where `run` starts in `pool`, adding to the end only what is not there already.
pub fn share<T: PartialEq + Copy>(pool: &mut Vec<T>, run: Vec<T>) -> i16 {
    let fits = |&start: &usize| pool[start..].iter().zip(&run).all(|(held, new)| held == new);
    let searched = if pool.len() > LARGEST_POOL { 0 } else { pool.len() };
    let start = (0..searched).find(fits).unwrap_or(pool.len());
    pool.extend(run.iter().skip(pool.len() - start));
    start as i16
}

/// Packs the parts one after another, each with its own end, and gives the cheapest way found.
pub fn cheapest(parts: &[&[u8]], cost: impl Fn(&Packed) -> usize) -> Packed {
    let repeats: Vec<_> = parts.iter().map(|part| longest_repeats(part)).collect();
    let ways = token_ranges(&parts.concat()).map(|tokens| {
        let mut packed = Packed { tokens, escapes: false, bytes: Vec::new() };
        parts.iter().zip(&repeats).for_each(|(part, repeats)| packed.append(part, repeats));
        packed
    });
    ways.min_by_key(cost).expect("there are ranges to try")
}

/// The longest range of unused codes, and the least used range of each larger size.
fn token_ranges(nametable: &[u8]) -> impl Iterator<Item = Tokens> + use<> {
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

impl Packed {
    /// Finds the shortest list of tokens, working from the end.
    fn append(&mut self, nametable: &[u8], repeats: &[(usize, usize)]) {
        let tokens = self.tokens;
        let code = |at: usize| nametable[at].wrapping_sub(tokens.first);
        let needs_escape = |at: usize| usize::from(code(at)) < tokens.count;
        // For each position: the size of all the rest, and how many tiles its first token covers.
        let mut best = vec![(0, 0); nametable.len() + 1];
        for at in (0..nametable.len()).rev() {
            let tile = (best[at + 1].0 + 1 + usize::from(needs_escape(at)), 1);
            let lengths = SHORTEST_REPEAT..=repeats[at].0.min(tokens.count - 1);
            best[at] = lengths.map(|length| (best[at + length].0 + 2, length)).fold(tile, Ord::min);
        }

        let mut at = 0;
        while at < nametable.len() {
            match best[at].1 {
                1 if needs_escape(at) => {
                    self.escapes = true;
                    self.bytes.extend([1, code(at)]);
                }
                1 => self.bytes.push(code(at)),
                length => self.bytes.extend([length as u8, (WINDOW - repeats[at].1) as u8]),
            }
            at += best[at].1;
        }
        self.bytes.push(0);
    }
}

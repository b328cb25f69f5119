//! Keeps busy loops and arrays off page boundaries, where a branch or a load takes a cycle more.
//! It only chooses which piece comes first, so it costs no byte.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Allocation, PAGE};
use crate::m6502::{Access, Item, Line, Operand, SizeOf, Table};
use crate::symbols::{SymbolId, Symbols};

/// How many starts are tried, so that the work grows no faster than the program.
const MOST_STARTS: usize = 32;

/// Something that can go anywhere in a row of its kind.
#[derive(Default)]
struct Piece {
    size: usize,
    /// Stretches of it, and the cycles that each loses in a frame if it lies in two pages.
    stretches: Vec<(Range<usize>, f32)>,
}

/// How often each symbol is read with an index.
pub struct Loads(FxHashMap<SymbolId, f32>);

impl Loads {
    pub fn of<'a>(code: impl Iterator<Item = &'a Line>) -> Loads {
        let mut loads = FxHashMap::default();
        for line in code {
            if let Item::Instruction(mnemonic, operand @ Operand::Memory(address)) = line.item
                && address.index.is_some()
                && Access::of(mnemonic, operand).stores.is_none()
            {
                *loads.entry(address.symbol).or_default() += line.weight;
            }
        }
        Loads(loads)
    }

    /// About half of the loads would be past the boundary.
    fn stretch(&self, symbol: SymbolId, bytes: Range<usize>) -> Option<(Range<usize>, f32)> {
        let weight = self.0.get(&symbol).filter(|_| (1..=PAGE).contains(&bytes.len()))?;
        Some((bytes.start..bytes.end - 1, weight / 2.0))
    }

    pub fn order_tables(&self, tables: &mut [Table], start: usize) {
        let pieces = tables.iter().map(|Table { label, bytes }| Piece {
            size: bytes.len(),
            stretches: Vec::from_iter(self.stretch(*label, 0..bytes.len())),
        });
        tables.rotate_left(best_first(&Vec::from_iter(pieces), start));
    }

    pub fn order_variables(&self, allocations: &mut [Allocation], start: usize, symbols: &Symbols) {
        let pieces = allocations.iter().map(|each| {
            let members = each.members.iter().filter_map(|&(member, offset)| {
                self.stretch(member, offset..offset + usize::from(symbols[member].size))
            });
            Piece { size: each.size, stretches: members.collect() }
        });
        allocations.rotate_left(best_first(&Vec::from_iter(pieces), start));
    }
}

/// The code is cut only where nothing runs on, and where no branch reaches over. Gives its size.
pub fn order_code(code: &mut [Line], start: usize, size_of: SizeOf) -> usize {
    let (mut end, mut labels) = (0, FxHashMap::default());
    let ends = Vec::from_iter(code.iter().enumerate().map(|(position, line)| {
        labels.extend(line.label().map(|label| (label, position)));
        end += size_of(line.item);
        end
    }));
    let branch_to = |line: &Line| {
        line.mnemonic()
            .filter(|it| it.is_branch())
            .and_then(|_| labels.get(&line.target()?).copied())
    };
    // For each line, the furthest that a branch joins it to.
    let mut joined: Vec<usize> = (0..code.len()).collect();
    for (from, line) in code.iter().enumerate() {
        branch_to(line)
            .inspect(|&to| joined[from.min(to)] = joined[from.min(to)].max(from.max(to)));
    }
    let (mut pieces, mut firsts, mut piece) = (Vec::new(), vec![0], Piece::default());
    let (mut reach, mut base) = (0, 0);
    for (position, line) in code.iter().enumerate() {
        reach = reach.max(joined[position]);
        if let Some(to) = branch_to(line) {
            let (one, other) = (ends[position] - base, ends[to] - base);
            let taken = if to < position { line.weight } else { line.weight / 2.0 };
            piece.stretches.push((one.min(other)..one.max(other), taken));
        }
        if reach == position && line.mnemonic().is_some_and(|it| it.never_runs_on()) {
            pieces.push(Piece { size: ends[position] - base, ..std::mem::take(&mut piece) });
            firsts.push(position + 1);
            base = ends[position];
        }
    }
    code.rotate_left(firsts[best_first(&pieces, start)]);
    end
}

/// The piece to start the row with, the others following in their order and then from the first.
fn best_first(pieces: &[Piece], start: usize) -> usize {
    let lost = |&first: &usize| {
        let (mut address, mut lost) = (start, 0.0);
        for piece in pieces[first..].iter().chain(&pieces[..first]) {
            let is_split =
                |it: &Range<usize>| (address + it.start) / PAGE != (address + it.end) / PAGE;
            lost += piece.stretches.iter().filter(|it| is_split(&it.0)).map(|it| it.1).sum::<f32>();
            address += piece.size;
        }
        lost
    };
    let firsts = (0..pieces.len()).step_by(pieces.len().div_ceil(MOST_STARTS).max(1));
    let losses = firsts.map(|first| (lost(&first), first));
    losses.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, first)| first)
}

#[cfg(test)]
mod tests {
    use super::{Piece, best_first};

    #[test]
    fn the_busier_stretch_is_kept_in_one_page() {
        let piece = |size: usize, weight| Piece { size, stretches: vec![(0..size - 1, weight)] };
        assert_eq!(best_first(&[piece(200, 1.0), piece(100, 9.0)], 0x8000), 1);
        assert_eq!(best_first(&[piece(200, 9.0), piece(100, 1.0)], 0x8000), 0);
        assert_eq!(best_first(&[piece(100, 1.0), piece(100, 9.0)], 0x8000), 0);
    }
}

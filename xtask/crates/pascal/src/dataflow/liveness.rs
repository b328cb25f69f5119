//! Which values may still be read.

use std::collections::BinaryHeap;

use crate::symbols::SymbolId;

/// The symbols with the same number but for its last six bits: that number, and a bit for each.
type Group = (usize, u64);

/// A set of symbols. It is small if few are in it, and quick even if hundreds are.
#[derive(Debug, Clone, Default)]
pub struct LiveSet(Vec<Group>);

impl LiveSet {
    pub fn has(&self, symbol: SymbolId) -> bool {
        let (group, bit) = group_of(symbol);
        self.bits(group) & bit != 0
    }

    pub fn insert(&mut self, symbol: SymbolId) {
        self.add(group_of(symbol));
    }

    pub fn remove(&mut self, symbol: SymbolId) {
        let (group, bit) = group_of(symbol);
        if let Ok(position) = self.position(group) {
            self.0[position].1 &= !bit;
            if self.0[position].1 == 0 {
                self.0.remove(position);
            }
        }
    }

    pub fn add_all(&mut self, other: &LiveSet) {
        other.0.iter().for_each(|&group| self.add(group));
    }

    pub fn count_in(&self, other: &LiveSet) -> usize {
        self.0.iter().map(|&(group, bits)| (bits & other.bits(group)).count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = SymbolId> {
        self.0.iter().flat_map(|&(group, bits)| {
            let left = std::iter::successors(Some(bits), |bits| {
                Some(bits & (bits - 1)).filter(|&it| it != 0)
            });
            left.map(move |bits| SymbolId::at(group * 64 + bits.trailing_zeros() as usize))
        })
    }

    fn position(&self, group: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&group, |it| it.0)
    }

    fn bits(&self, group: usize) -> u64 {
        self.position(group).map_or(0, |position| self.0[position].1)
    }

    fn add(&mut self, (group, bits): Group) {
        match self.position(group) {
            Ok(position) => self.0[position].1 |= bits,
            Err(position) => self.0.insert(position, (group, bits)),
        }
    }
}

impl FromIterator<SymbolId> for LiveSet {
    fn from_iter<I: IntoIterator<Item = SymbolId>>(symbols: I) -> LiveSet {
        let mut set = LiveSet::default();
        symbols.into_iter().for_each(|symbol| set.insert(symbol));
        set
    }
}

fn group_of(symbol: SymbolId) -> Group {
    (symbol.index() / 64, 1 << (symbol.index() % 64))
}

/// What one block does to the values.
pub struct Usage {
    /// Read before they are written.
    pub exposed: LiveSet,
    pub written: LiveSet,
    pub successors: [Option<usize>; 2],
}

/// What is alive at the end of each block. Each group of values is followed back from its reads, so
/// the work is the total length of the groups' live ranges.
pub fn live_out(blocks: &[Usage]) -> Vec<LiveSet> {
    let (mut reads, predecessors) = (Vec::new(), predecessors(blocks));
    for (block, usage) in blocks.iter().enumerate() {
        reads.extend(usage.exposed.0.iter().map(|&(group, bits)| (group, block, bits)));
    }
    reads.sort_unstable();
    let mut live = vec![LiveSet::default(); blocks.len()];
    let (mut pending, mut news) = (BinaryHeap::new(), vec![0; blocks.len()]);
    for reads in reads.chunk_by(|one, other| one.0 == other.0) {
        let group = reads[0].0;
        for &(_, block, bits) in reads {
            news[block] = bits;
            pending.push(block);
        }
        // Later blocks go first, so that a group's values travel together.
        while let Some(block) = pending.pop() {
            let bits = std::mem::take(&mut news[block]);
            for &predecessor in &predecessors[block] {
                let new = bits & !live[predecessor].bits(group);
                if new != 0 {
                    live[predecessor].add((group, new));
                    let onward = new & !blocks[predecessor].written.bits(group);
                    pending.extend((news[predecessor] == 0 && onward != 0).then_some(predecessor));
                    news[predecessor] |= onward;
                }
            }
        }
    }
    live
}

fn predecessors(blocks: &[Usage]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (block, usage) in blocks.iter().enumerate() {
        usage.successors.into_iter().flatten().for_each(|next| predecessors[next].push(block));
    }
    predecessors
}

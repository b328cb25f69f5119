//! Which values may still be read.

/// A small set; few values are alive at once in 8-bit code.
#[derive(Debug, Clone)]
pub struct LiveSet<K>(Vec<K>);

impl<K> Default for LiveSet<K> {
    fn default() -> Self {
        LiveSet(Vec::new())
    }
}

impl<K: Copy + PartialEq> LiveSet<K> {
    pub fn has(&self, key: K) -> bool {
        self.0.contains(&key)
    }

    pub fn insert(&mut self, key: K) {
        if !self.has(key) {
            self.0.push(key);
        }
    }

    pub fn remove(&mut self, key: K) {
        if let Some(position) = self.0.iter().position(|&other| other == key) {
            self.0.swap_remove(position);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = K> {
        self.0.iter().copied()
    }
}

/// What one block does to the values.
pub struct Usage<K> {
    /// Read before they are written.
    pub exposed: LiveSet<K>,
    pub written: Vec<K>,
    pub successors: [Option<usize>; 2],
}

/// What is alive at the end of each block. Each value is followed back from its reads, so the work
/// is the total length of the live ranges.
pub fn live_out<K: Copy + Ord>(mut blocks: Vec<Usage<K>>) -> Vec<LiveSet<K>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut reads = Vec::new();
    for (block, usage) in blocks.iter_mut().enumerate() {
        usage.written.sort_unstable();
        reads.extend(usage.exposed.iter().map(|key| (key, block)));
        for successor in usage.successors.into_iter().flatten() {
            predecessors[successor].push(block);
        }
    }
    reads.sort_unstable();
    let mut live = vec![LiveSet::default(); blocks.len()];
    let mut pending = Vec::new();
    for (key, block) in reads {
        pending.push(block);
        while let Some(block) = pending.pop() {
            for &predecessor in &predecessors[block] {
                // Values are taken one at a time, so one that is in a set is its last.
                if live[predecessor].0.last() != Some(&key) {
                    live[predecessor].0.push(key);
                    if blocks[predecessor].written.binary_search(&key).is_err() {
                        pending.push(predecessor);
                    }
                }
            }
        }
    }
    live
}

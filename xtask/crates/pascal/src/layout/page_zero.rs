//! Chooses what goes in page zero: the set that gains most, of those that leave the rest room.

use super::Allocation;

/// A byte that gains nothing still goes there if it can, since reset may then clear a page less.
const WORTH_OF_A_BYTE: f64 = 0.001;

/// Whether each allocation is chosen. `worth` is what each would gain, and `room` is the other RAM.
pub fn choose(
    allocations: &[Allocation],
    worth: &[f32],
    capacity: usize,
    room: usize,
) -> Option<Vec<bool>> {
    let mut chosen: Vec<bool> = allocations.iter().map(|each| each.needs_page_zero).collect();
    let size = |needs: bool| -> usize {
        allocations.iter().filter(|each| each.needs_page_zero == needs).map(|each| each.size).sum()
    };
    let (capacity, rest) = (capacity.checked_sub(size(true))?, size(false));
    if rest <= capacity {
        return Some(vec![true; allocations.len()]);
    }
    // For each number of bytes, the most that a set of just that size gains.
    let mut best = vec![f64::NEG_INFINITY; capacity + 1];
    best[0] = 0.0;
    let mut improved = vec![Vec::new(); allocations.len()];
    for (position, each) in allocations.iter().enumerate().filter(|it| !it.1.needs_page_zero) {
        let gain = f64::from(worth[position]) + WORTH_OF_A_BYTE * each.size as f64;
        for bytes in (each.size..=capacity).rev() {
            if best[bytes - each.size] + gain > best[bytes] {
                best[bytes] = best[bytes - each.size] + gain;
                improved[position].push(bytes);
            }
        }
    }
    let enough = (rest.saturating_sub(room)..=capacity).filter(|&bytes| best[bytes].is_finite());
    let mut bytes = enough.max_by(|&one, &other| best[one].total_cmp(&best[other]))?;
    for position in (0..allocations.len()).rev() {
        if improved[position].contains(&bytes) {
            chosen[position] = true;
            bytes -= allocations[position].size;
        }
    }
    Some(chosen)
}

//! Moves what a loop does only as it ends, such as the statements before a `break`, to after the
//! loop. Each pass then runs straight on, and the branch back has less far to reach.

use crate::ir::{Function, Graph};

pub fn run(function: &mut Function) {
    let graph = Graph::of(function);
    // Each block is laid out after the one that is named here, or else where it was.
    let mut after = Vec::from_iter(0..function.blocks.len());
    for each in graph.loops.iter().filter(|each| !each.has_side_door) {
        let span = each.blocks.iter().map(|&id| after[id]);
        let (first, last) =
            span.fold((usize::MAX, 0), |(first, last), at| (first.min(at), last.max(at)));
        for id in (first..last).filter(|&id| !graph.contains(each, id)) {
            // What leads into the loop is better left before it.
            if graph.ranks[id] > graph.ranks[each.header] {
                after[id] = after[id].max(last);
            }
        }
    }
    let mut order = Vec::from_iter(0..after.len());
    order.sort_by_key(|&id| (after[id], after[id] != id));
    function.reorder(&order);
}

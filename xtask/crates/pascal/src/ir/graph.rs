//! The shape of a function: the order of its blocks, which of them dominate which, and its loops.

use super::{BlockId, Function};

/// Every block must be reachable.
pub struct Graph {
    /// Each with how often it is expected to be taken, for a call of the function.
    pub successors: Vec<Vec<(BlockId, f32)>>,
    pub predecessors: Vec<Vec<BlockId>>,
    pub weights: Vec<f32>,
    /// A block comes after all that lead to it, other than by going round a loop.
    pub order: Vec<BlockId>,
    /// Each block's position in that order.
    pub ranks: Vec<usize>,
    /// Inner loops come before the loops around them.
    pub loops: Vec<Loop>,
    in_loop: Vec<bool>,
}

pub struct Loop {
    pub header: BlockId,
    /// In the graph's order.
    pub blocks: Vec<BlockId>,
    /// It can be entered other than at its header. Its blocks are then only a guess.
    pub has_side_door: bool,
}

/// Says whether every way to one block goes through another.
pub struct Dominators {
    /// The numbers that a walk of the dominator tree gives to each block's part of it.
    spans: Vec<std::ops::Range<usize>>,
}

impl Graph {
    pub fn of(function: &Function) -> Graph {
        let (blocks, predecessors) = (&function.blocks, function.predecessors());
        let (mut order, mut seen) = (Vec::new(), vec![false; blocks.len()]);
        let mut pending = vec![(0, false)];
        while let Some((id, is_finished)) = pending.pop() {
            if is_finished {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                // The later successor is finished first, so the order follows the layout.
                let mut successors: Vec<_> = blocks[id].exit.successors().collect();
                successors.sort_unstable();
                pending.push((id, true));
                pending.extend(successors.into_iter().map(|next| (next, false)));
            }
        }
        order.reverse();
        let mut ranks = vec![usize::MAX; blocks.len()];
        order.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);

        let (mut loops, mut found_for) = (Vec::new(), vec![None; blocks.len()]);
        for &header in order.iter().rev() {
            let latches = predecessors[header].iter().filter(|&&from| ranks[from] >= ranks[header]);
            let mut pending: Vec<BlockId> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let (mut members, mut has_side_door) = (vec![header], false);
            found_for[header] = Some(header);
            while let Some(id) = pending.pop() {
                if ranks[id] < ranks[header] {
                    has_side_door = true;
                } else if found_for[id].replace(header) != Some(header) {
                    members.push(id);
                    pending.extend(&predecessors[id]);
                }
            }
            members.sort_unstable_by_key(|&id| ranks[id]);
            loops.push(Loop { header, blocks: members, has_side_door });
        }

        let weights: Vec<f32> = blocks.iter().map(|block| block.weight).collect();
        let successors = blocks.iter().zip(&weights).map(|(block, &own)| {
            let mut edges =
                Vec::from_iter(block.exit.successors().map(|to| (to, own.min(weights[to]))));
            if let [one, other] = &mut edges[..] {
                // A block that has other ways in gets what the branch's other side leaves.
                for _ in 0..2 {
                    if predecessors[one.0].len() > 1 && predecessors[other.0].len() == 1 {
                        one.1 = one.1.min((own - other.1).max(own / 8.0));
                    }
                    std::mem::swap(one, other);
                }
            }
            edges
        });
        let (successors, in_loop) =
            (successors.collect(), found_for.iter().map(Option::is_some).collect());
        Graph { successors, predecessors, weights, order, ranks, loops, in_loop }
    }

    pub fn is_in_loop(&self, id: BlockId) -> bool {
        self.in_loop[id]
    }

    pub fn contains(&self, each: &Loop, id: BlockId) -> bool {
        each.blocks.binary_search_by_key(&self.ranks[id], |&member| self.ranks[member]).is_ok()
    }

    /// The one block that leads into the loop, if there is just one and it leads to the header.
    pub fn way_in(&self, each: &Loop) -> Option<BlockId> {
        let mut outside =
            self.predecessors[each.header].iter().filter(|&&it| !self.contains(each, it));
        outside.next().copied().filter(|_| outside.next().is_none() && !each.has_side_door)
    }

    pub fn dominators(&self) -> Dominators {
        let mut parents: Vec<Option<BlockId>> = vec![None; self.ranks.len()];
        parents[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in &self.order[1..] {
                let known =
                    self.predecessors[id].iter().copied().filter(|&it| parents[it].is_some());
                let common = known.reduce(|mut one, mut other| {
                    while one != other {
                        let later =
                            if self.ranks[one] > self.ranks[other] { &mut one } else { &mut other };
                        *later = parents[*later].unwrap_or(0);
                    }
                    one
                });
                changed |= std::mem::replace(&mut parents[id], common) != common;
            }
        }
        let mut sizes = vec![1; parents.len()];
        self.order[1..].iter().rev().for_each(|&id| sizes[parents[id].unwrap_or(0)] += sizes[id]);
        let (mut spans, mut free) = (vec![0..sizes[0]; sizes.len()], vec![1; sizes.len()]);
        for &id in &self.order[1..] {
            let start = free[parents[id].unwrap_or(0)];
            free[parents[id].unwrap_or(0)] += sizes[id];
            (spans[id], free[id]) = (start..start + sizes[id], start + 1);
        }
        Dominators { spans }
    }
}

impl Dominators {
    /// A block dominates itself.
    pub fn holds(&self, earlier: BlockId, later: BlockId) -> bool {
        self.spans[earlier].contains(&self.spans[later].start)
    }
}

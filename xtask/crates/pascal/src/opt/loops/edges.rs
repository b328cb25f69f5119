//! Puts new blocks on the way from one block to another.

use crate::ir::{Block, BlockId, Exit, Function, Graph, Instruction, Op};

type Edge = (BlockId, BlockId);

/// Makes sure that a loop with one way in is reached by a plain jump, after which nothing else runs.
pub fn add_preheaders(function: &mut Function) {
    let graph = Graph::of(function);
    let edges = graph.loops.iter().filter_map(|each| Some((graph.way_in(each)?, each.header)));
    let edges = edges.filter(|&(from, _)| graph.successors[from].len() > 1);
    insert_on_edges(function, edges.map(|edge| (edge, None)).collect());
}

/// Each edge gets a block, laid out just before the edge's target, with any instructions for it.
pub fn insert_on_edges(function: &mut Function, ops: Vec<(Edge, Option<Op>)>) {
    let count = function.blocks.len();
    let mut before: Vec<Vec<(BlockId, BlockId)>> = vec![Vec::new(); count];
    for ((from, to), op) in ops {
        let blocks = &mut function.blocks;
        let (origin, weight) =
            (blocks[from].exit_origin, blocks[from].weight.min(blocks[to].weight));
        let known = before[to].iter().find(|(source, _)| *source == from).map(|&(_, added)| added);
        let added = known.unwrap_or_else(|| {
            let (added, exit) = (blocks.len(), Exit::Jump(to));
            blocks[from].exit.successors_mut().filter(|it| **it == to).for_each(|it| *it = added);
            blocks.push(Block { instructions: Vec::new(), exit, exit_origin: origin, weight });
            before[to].push_mut((from, added)).1
        });
        blocks[added].instructions.extend(op.map(|op| Instruction::new(op, origin)));
    }
    let order = before.into_iter().enumerate().flat_map(|(old, mut added)| {
        // The nearest block above keeps running straight on.
        added.sort_by_key(|(from, _)| old.wrapping_sub(from + 1));
        added.into_iter().map(|(_, block)| block).chain([old])
    });
    function.reorder(&Vec::from_iter(order));
}

//! Puts new blocks on the way from one block to another.

use crate::ir::{Block, BlockId, Exit, Function, Graph, Instruction, Op};

type Edge = (BlockId, BlockId);

/// Makes sure that a loop with one header is reached by one plain jump, after which nothing else runs.
pub fn add_preheaders(function: &mut Function) {
    let (graph, count) = (Graph::of(function), function.blocks.len());
    let mut order = Vec::from_iter((0..count).map(|id| vec![id]));
    for each in graph.loops.iter().filter(|each| !each.has_side_door) {
        let ways_in = graph.predecessors[each.header].iter().copied();
        let ways_in = Vec::from_iter(ways_in.filter(|&from| !graph.contains(each, from)));
        if matches!(ways_in[..], [only] if graph.successors[only].len() == 1) {
            continue;
        }
        let (blocks, mut weight) = (&mut function.blocks, 0.0);
        let added = blocks.len();
        for &from in &ways_in {
            blocks[from]
                .exit
                .successors_mut()
                .filter(|it| **it == each.header)
                .for_each(|it| *it = added);
            weight = graph.weights[from].min(graph.weights[each.header]).max(weight);
        }
        let (exit, exit_origin) = (Exit::Jump(each.header), blocks[ways_in[0]].exit_origin);
        blocks.push(Block { instructions: Vec::new(), exit, exit_origin, weight });
        order[each.blocks.iter().copied().fold(each.header, usize::min)].insert(0, added);
    }
    function.reorder(&order.concat());
}

/// Each edge gets a block, laid out just before the edge's target, with the instructions for it.
pub fn insert_on_edges(function: &mut Function, ops: Vec<(Edge, Op)>) {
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
        blocks[added].instructions.push(Instruction::new(op, origin));
    }
    let order = before.into_iter().enumerate().flat_map(|(old, mut added)| {
        // The nearest block above keeps running straight on.
        added.sort_by_key(|(from, _)| old.wrapping_sub(from + 1));
        added.into_iter().map(|(_, block)| block).chain([old])
    });
    function.reorder(&Vec::from_iter(order));
}

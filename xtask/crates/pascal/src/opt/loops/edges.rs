//! Puts instructions on the way from one block to another.

use crate::ir::{Block, BlockId, Exit, Function, Instruction, Op};

type Edge = (BlockId, BlockId);

/// Each edge with instructions gets a block, laid out just before the edge's target.
pub fn insert_on_edges(function: &mut Function, ops: Vec<(Edge, Op)>) {
    let mut before: Vec<Vec<(BlockId, Block)>> = vec![Vec::new(); function.blocks.len()];
    for ((from, to), op) in ops {
        let origin = function.blocks[from].exit_origin;
        let weight = function.blocks[from].weight.min(function.blocks[to].weight);
        let instruction = Instruction { op, origin };
        match before[to].iter_mut().find(|(source, _)| *source == from) {
            Some((_, block)) => block.instructions.push(instruction),
            None => {
                let (instructions, exit) = (vec![instruction], Exit::Jump(to));
                before[to].push((from, Block { instructions, exit, exit_origin: origin, weight }));
            }
        }
    }
    let mut new_ids = Vec::new();
    for (old, added) in before.iter_mut().enumerate() {
        // The nearest block above keeps running straight on.
        added.sort_by_key(|(from, _)| old.wrapping_sub(from + 1));
        new_ids.push(new_ids.last().map_or(0, |last| last + 1) + added.len());
    }
    for (from, block) in function.blocks.iter_mut().enumerate() {
        for target in block.exit.successors_mut() {
            let added = &before[*target];
            let detour = added.iter().position(|(source, _)| *source == from);
            *target = new_ids[*target] - detour.map_or(0, |position| added.len() - position);
        }
    }
    let old_blocks = std::mem::take(&mut function.blocks);
    for ((block, added), id) in old_blocks.into_iter().zip(before).zip(new_ids) {
        let added = added.into_iter().map(|(_, block)| Block { exit: Exit::Jump(id), ..block });
        function.blocks.extend(added.chain([block]));
    }
}

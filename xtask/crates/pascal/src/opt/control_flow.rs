//! Tidies the blocks: jumps skip empty ones, straight runs are joined, unreachable ones go.

use crate::ir::{Block, Exit, Function};

/// Returns whether anything changed. The entry stays first, and nothing ever jumps to it.
pub fn run(function: &mut Function) -> bool {
    let before = function.blocks.len();
    skip_empty_blocks(&mut function.blocks);
    drop_unreachable(function);
    join_straight_runs(function);
    drop_unreachable(function);
    function.blocks.len() != before
}

/// Goes backwards, so a chain of forward jumps is resolved in one sweep and a cycle ends.
fn skip_empty_blocks(blocks: &mut [Block]) {
    for id in (0..blocks.len()).rev() {
        let mut exit = blocks[id].exit;
        for target in exit.successors_mut() {
            if let (Exit::Jump(onward), []) = (blocks[*target].exit, &*blocks[*target].instructions)
            {
                *target = onward;
            }
        }
        blocks[id].exit = match exit {
            Exit::Branch { then, otherwise, .. } if then == otherwise => Exit::Jump(then),
            exit => exit,
        };
    }
}

fn join_straight_runs(function: &mut Function) {
    let predecessors = function.predecessors();
    let blocks = &mut function.blocks;
    for id in 0..blocks.len() {
        while let Exit::Jump(next) = blocks[id].exit
            && next > id
            && predecessors[next].len() == 1
        {
            let instructions = std::mem::take(&mut blocks[next].instructions);
            blocks[id].instructions.extend(instructions);
            blocks[id].exit = std::mem::replace(&mut blocks[next].exit, Exit::RETURN);
            blocks[id].exit_origin = blocks[next].exit_origin;
        }
    }
}

fn drop_unreachable(function: &mut Function) {
    let blocks = &function.blocks;
    let mut reached = vec![false; blocks.len()];
    let mut pending = vec![0];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id], true) {
            pending.extend(blocks[id].exit.successors());
        }
    }
    if reached.contains(&false) {
        function.reorder(&Vec::from_iter((0..reached.len()).filter(|&id| reached[id])));
    }
}

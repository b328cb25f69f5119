//! Repeats the body of a short loop, so that fewer passes pay for a test.

use super::CountingLoop;
use crate::ir::{BlockId, Exit, Function};

/// The step and the branch of a counter that only counts; a comparison and a branch otherwise.
const PASS_CYCLES: f32 = 5.0;
/// Starting, stepping and testing the counter.
const LOOP_BYTES: f32 = 6.0;
/// What a constant index or operand saves in each pass of a loop that is unrolled whole.
const CONSTANT_CYCLES: f32 = 3.0;
const MOST_TIMES: usize = 8;

/// A loop that has been rotated, and what is to become of it.
pub struct Body {
    pub counting: CountingLoop,
    pub times: usize,
    /// No loop is left.
    pub is_whole: bool,
    /// The block and the position of the step, if only one copy needs it.
    pub step_at: Option<(BlockId, usize)>,
}

/// How many copies of the body gain most. `worth` is that of a cycle in each call, in bytes.
pub fn best_count(
    function: &Function,
    counting: &CountingLoop,
    passes: usize,
    is_unused: bool,
    worth: f32,
) -> usize {
    let body = &function.blocks[counting.top..counting.latch];
    if counting.has_inner_loop(function) {
        return 1;
    }
    let bytes = body.iter().map(|block| block.estimated_bytes()).sum::<f32>() - LOOP_BYTES / 2.0;
    let cycle = worth * function.blocks[counting.test].weight;
    let gain = |&times: &usize| {
        let copies = (times - 1) as f32;
        match times == passes {
            true => {
                let saved = PASS_CYCLES + if is_unused { 0.0 } else { CONSTANT_CYCLES };
                saved * cycle - copies * bytes + LOOP_BYTES
            }
            false => {
                let step = if is_unused { 0.0 } else { 1.0 };
                PASS_CYCLES * cycle * copies / times as f32 - copies * (bytes + step)
            }
        }
    };
    let counts = (1..=MOST_TIMES).rev().filter(|&times| passes.is_multiple_of(times));
    counts.max_by(|one, other| gain(one).total_cmp(&gain(other))).unwrap_or(1)
}

/// No body may be inside another. The original is the last of its copies, and keeps the test.
pub fn repeat_bodies(function: &mut Function, bodies: Vec<Body>) {
    let mut order: Vec<Vec<BlockId>> = (0..function.blocks.len()).map(|id| vec![id]).collect();
    for Body { counting, times, is_whole, step_at } in bodies {
        let (CountingLoop { top, test, done, entry, .. }, blocks) =
            (&counting, &mut function.blocks);
        blocks[counting.blocks()].iter_mut().for_each(|block| block.weight /= times as f32);
        let (original, start) = (blocks[counting.blocks()].to_vec(), blocks.len());
        for copy in 1..times {
            let offset = blocks.len() - top;
            blocks.extend_from_slice(&original);
            let targets = blocks[top + offset..].iter_mut().flat_map(|it| it.exit.successors_mut());
            targets.filter(|it| counting.blocks().contains(it)).for_each(|it| *it += offset);
            blocks[test + offset].exit =
                Exit::Jump(if copy + 1 == times { *top } else { blocks.len() });
            step_at.inspect(|&(block, position)| {
                drop(blocks[block + offset].instructions.remove(position))
            });
        }
        order[*top].splice(..0, start..blocks.len());
        blocks[*entry].exit = Exit::Jump(start);
        match &mut blocks[*test].exit {
            Exit::Branch { then, .. } if !is_whole => *then = start,
            exit => *exit = Exit::Jump(*done),
        }
    }
    function.reorder(&order.concat());
}

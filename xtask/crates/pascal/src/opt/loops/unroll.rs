//! Repeats the body of a short loop, so that fewer passes pay for a test and a step.

use super::CountingLoop;
use crate::ir::{BlockId, Exit, Function};

/// The step and the branch of a counter that only counts; a comparison and a branch otherwise.
const PASS_CYCLES: f32 = 5.0;
/// Starting, stepping and testing the counter.
const LOOP_BYTES: f32 = 6.0;
/// What a constant index or operand saves in each pass of a loop that is unrolled whole.
const CONSTANT_CYCLES: f32 = 3.0;
/// Into the middle of the first pass.
const JUMP_BYTES: f32 = 2.0;
/// The share of a cycle's worth that it has here, since copies also put branches out of reach.
const CAUTION: f32 = 0.5;
const MOST_TIMES: usize = 8;
/// A longer step is a sum.
const MOST_SINGLE_STEPS: usize = 4;

/// How the copies of a body get at their elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Stepping {
    /// The counter only counts, so one step does for all.
    Unused,
    Each,
    /// The counter is only an index, so each copy has its addresses moved on by one element.
    Neighbours,
    /// The order does not matter either, so each copy takes its own part of the arrays.
    Parts,
}

/// A loop that has been rotated, and what is to become of it.
pub struct Body {
    pub counting: CountingLoop,
    pub times: usize,
    pub passes: usize,
    /// The position of the step in the test's block, if only the last copy needs it.
    pub step_at: Option<usize>,
    /// How far each copy's addresses are from those of the copy before.
    pub apart: i16,
}

/// How many copies of the body gain most, and how they step. `best` is the best way that the loop
/// allows. `worth` is that of a cycle in each call, in bytes.
pub fn plan(
    function: &Function,
    counting: &CountingLoop,
    passes: usize,
    best: Stepping,
    worth: f32,
) -> (usize, Stepping) {
    let body = &function.blocks[counting.top..counting.latch];
    if counting.has_inner_loop(function) {
        return (1, best);
    }
    let bytes = body.iter().map(|block| block.estimated_bytes()).sum::<f32>() - LOOP_BYTES / 2.0;
    let cycle = CAUTION * worth * function.blocks[counting.test].weight;
    let stride = usize::from(counting.step.cast_signed().unsigned_abs());
    // A step's bytes, each of which takes two cycles.
    let step = |times: usize| (stride * times).min(MOST_SINGLE_STEPS) as f32;
    let stepping = |times: usize| match best {
        Stepping::Unused => best,
        _ if !passes.is_multiple_of(times) || times == passes && counting.first.is_some() => {
            Stepping::Each
        }
        Stepping::Neighbours
            if times < passes && stride * times <= MOST_SINGLE_STEPS || stride * times >= 0x80 =>
        {
            Stepping::Each
        }
        _ => best,
    };
    let gain = |&times: &usize| {
        let (copies, gone) = ((times - 1) as f32, (times - 1) as f32 / times as f32);
        let (cycles, more_bytes) = match (stepping(times), times == passes) {
            (Stepping::Unused, true) => (PASS_CYCLES, -LOOP_BYTES),
            (Stepping::Each, true) if counting.first.is_none() => {
                (PASS_CYCLES, copies * step(1) - LOOP_BYTES)
            }
            (_, true) => (PASS_CYCLES + CONSTANT_CYCLES, -LOOP_BYTES),
            (Stepping::Unused, _) => (PASS_CYCLES * gone, 0.0),
            (Stepping::Each, _) => (PASS_CYCLES * gone, copies * step(1)),
            (Stepping::Neighbours, _) => (
                PASS_CYCLES * gone + 2.0 * (step(1) - step(times) / times as f32),
                step(times) - step(1),
            ),
            (Stepping::Parts, _) => ((PASS_CYCLES + 2.0 * step(1)) * gone, 0.0),
        };
        let jump = if passes.is_multiple_of(times) { 0.0 } else { JUMP_BYTES };
        cycles * cycle - copies * bytes - more_bytes - jump
    };
    let counts = (1..=MOST_TIMES.min(passes))
        .rev()
        .filter(|&times| passes.is_multiple_of(times) || 4 * times < passes);
    let times = counts.max_by(|one, other| gain(one).total_cmp(&gain(other))).unwrap_or(1);
    (times, stepping(times))
}

/// No body may be inside another. The original is the last of its copies, and keeps the test.
pub fn repeat_bodies(function: &mut Function, bodies: Vec<Body>) {
    let mut order: Vec<Vec<BlockId>> = (0..function.blocks.len()).map(|id| vec![id]).collect();
    for Body { counting, times, passes, step_at, apart } in bodies {
        let (CountingLoop { top, test, done, entry, .. }, blocks) =
            (&counting, &mut function.blocks);
        blocks[counting.blocks()].iter_mut().for_each(|block| block.weight /= times as f32);
        let mut tops = Vec::new();
        for copy in 1..times {
            let offset = *tops.push_mut(blocks.len()) - top;
            blocks.extend_from_within(counting.blocks());
            let targets = blocks[top + offset..].iter_mut().flat_map(|it| it.exit.successors_mut());
            targets.filter(|it| counting.blocks().contains(it)).for_each(|it| *it += offset);
            blocks[test + offset].exit =
                Exit::Jump(if copy + 1 == times { *top } else { blocks.len() });
            step_at.inspect(|&position| drop(blocks[test + offset].instructions.remove(position)));
            counting.move_addresses(blocks, apart);
        }
        order[*top].splice(..0, tops[0]..blocks.len());
        // The passes that are left over come first, from part of the way through.
        let skipped = passes.next_multiple_of(times) - passes;
        blocks[*entry].exit = Exit::Jump(tops.get(skipped).copied().unwrap_or(*top));
        match &mut blocks[*test].exit {
            Exit::Branch { then, .. } if times < passes => *then = tops[0],
            exit => *exit = Exit::Jump(*done),
        }
    }
    function.reorder(&order.concat());
}

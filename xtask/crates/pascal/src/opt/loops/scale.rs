//! Steps a multiple of a loop's counter, or its sum with a base, so that no pass has to work that
//! out. If the counter has no other use, it goes.

use super::{CountingLoop, Derived, counting_loops};
use crate::ir::{Comparison, Condition, Effects, Exit, Expression, Function, Instruction, Op};
use crate::ir::{Operator, Place, Value};
use crate::symbols::Symbols;

/// The instructions that it takes to step a second variable.
const STEP_WORK: f32 = 3.5;
/// Those that it takes to add a base to a counter, and to put the sum in X or Y.
const SUM_WORK: u32 = 3;

/// Returns whether there was such a loop.
pub fn scale_counters(function: &mut Function, symbols: &mut Symbols, effects: &Effects) -> bool {
    let (live, mut changed) = (function.live_on_entry(symbols), false);
    for counting in counting_loops(function, symbols, effects) {
        let uses = counting.uses(function, &live, symbols, effects);
        let work = |derived: Derived| -> f32 {
            let each = match derived {
                Derived::Times(factor) => Operator::Multiply.instructions(Some(factor)),
                Derived::Plus(_) => SUM_WORK,
            };
            uses.derived.iter().filter(|it| it.0 == derived).map(|it| it.1 * each as f32).sum()
        };
        let all = uses.derived.iter().map(|&(derived, _)| derived);
        let Some(derived) = all.clone().max_by(|&one, &other| work(one).total_cmp(&work(other)))
        else {
            continue;
        };
        let factor = if let Derived::Times(factor) = derived { factor } else { 1 };
        let can_count = stays_distinct(function, &counting, factor);
        let is_only_scaled = can_count
            && uses.is_hidden()
            && uses.indexed.is_empty()
            && uses.others == 0
            && all.into_iter().all(|other| other == derived);
        let is_worth_a_second = work(derived) > STEP_WORK * function.blocks[counting.top].weight;
        if uses.is_unsteady || !(is_only_scaled || is_worth_a_second) {
            continue;
        }
        let times = |value: Value| derived.applied_to(value);
        let scaled = symbols.temporary();
        for instruction in
            function.blocks[counting.blocks()].iter_mut().flat_map(|it| &mut it.instructions)
        {
            match &mut instruction.op {
                Op::Assign(_, product)
                    if Derived::of(*product, counting.counter) == Some(derived) =>
                {
                    *product = Expression::Copy(scaled.into());
                }
                _ => {}
            }
        }
        counting.prepare(function, scaled, times(counting.start()));
        let (counter, stride) = (counting.counter, counting.step.wrapping_mul(factor));
        let step =
            |place: Place, by: u8| Expression::Binary(Operator::Add, place.into(), by.into());
        // The one that the loop does not test is stepped at the top, and starts a step early.
        let (follower, by) =
            if can_count { (counter, counting.step) } else { (scaled.into(), stride) };
        if can_count {
            let limit = symbols.temporary();
            counting.prepare(function, limit, times(counting.limit));
            let condition = Condition::new(scaled, Comparison::Equal, limit);
            function.blocks[counting.test].exit =
                Exit::Branch { condition, then: counting.done, otherwise: counting.latch };
            function.blocks[counting.latch].instructions[0].op =
                Op::Assign(scaled.into(), step(scaled.into(), stride));
        }
        if !is_only_scaled {
            counting.prepare(function, follower, step(follower, by.wrapping_neg()));
            let top = &mut function.blocks[counting.top];
            let origin = top.instructions.first().map_or(top.exit_origin, |first| first.origin);
            top.instructions
                .insert(0, Instruction::new(Op::Assign(follower, step(follower, by)), origin));
        }
        changed = true;
    }
    changed
}

/// Whether no other value of the counter has the same multiple as the limit.
fn stays_distinct(function: &Function, counting: &CountingLoop, factor: u8) -> bool {
    let limit = counting.limit.number();
    let is_guarded = || {
        let skips =
            Condition::new(counting.counter, Comparison::Below, limit.unwrap_or(0).wrapping_add(1));
        let guard = &function.blocks[counting.entry.saturating_sub(1)];
        let enters = match guard.exit {
            Exit::Branch { condition, then, .. } if then == counting.entry => condition,
            Exit::Branch { condition, otherwise, .. } if otherwise == counting.entry => {
                condition.negated()
            }
            _ => return false,
        };
        // The test may read what the counter has just been copied from.
        let source = match guard.ops().next_back() {
            Some(&Op::Assign(place, Expression::Copy(source))) if place == counting.counter => {
                source
            }
            _ => skips.left,
        };
        function.blocks[counting.entry]
            .ops()
            .all(|op| op.targets().all(|it| it != counting.counter))
            && function.predecessors()[counting.entry].len() == 1
            && [skips, Condition { left: source, ..skips }].contains(&enters)
    };
    let furthest = match counting.passes() {
        Some(_) => limit.max(counting.first),
        None => limit.filter(|_| counting.step == 1 && is_guarded()),
    };
    factor % 2 == 1 || furthest.is_some_and(|furthest| furthest.checked_mul(factor).is_some())
}

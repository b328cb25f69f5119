//! Has a counting loop end each pass with one branch, and with no comparison if its counter can be
//! made to finish at zero.

use super::unroll::{self, Body};
use super::{CountingLoop, Uses, counting_loops};
use crate::dataflow::LiveSet;
use crate::ir::{Block, Comparison, Condition, Effects, Exit, Expression, Function, Op, Operator};
use crate::ir::{Place, Value};
use crate::symbols::{SymbolId, Symbols};

/// Each load that crosses a page takes a cycle more, so with more of them a comparison is quicker.
const MOST_MOVED_LOADS: usize = 2;

/// `worth` is what a cycle saved in each call of the function is worth, in bytes.
pub fn shape(function: &mut Function, symbols: &Symbols, effects: &Effects, worth: f32) {
    let (live, mut bodies) = (function.live_on_entry(symbols), Vec::new());
    let loops = counting_loops(function, symbols, effects);
    let uses = Vec::from_iter(loops.iter().map(|it| it.uses(function, &live, symbols, effects)));
    for (mut counting, uses) in loops.into_iter().zip(uses) {
        let passes = counting.passes().filter(|_| !uses.is_unsteady);
        let is_unused = uses.is_hidden() && uses.is_unused();
        let times =
            passes.map_or(1, |it| unroll::best_count(function, &counting, it, is_unused, worth));
        if is_unused {
            count_down(function, &mut counting, passes.map(|passes| passes / times));
        } else if uses.is_hidden() && Some(times) != passes {
            if is_in_any_order(function, &counting, &live, symbols) {
                reverse(function, &mut counting);
            }
            finish_at_zero(function, &mut counting, &uses, symbols);
        }
        let step_at = rotate(function, &counting, uses.is_hidden());
        if let Some(passes) = passes.filter(|_| times > 1) {
            let step_at = is_unused.then_some(step_at);
            bodies.push(Body { counting, times, is_whole: times == passes, step_at });
        }
    }
    unroll::repeat_bodies(function, bodies);
}

/// For a counter that only counts.
fn count_down(function: &mut Function, counting: &mut CountingLoop, passes: Option<usize>) {
    let passes = match (passes, counting.step, counting.first) {
        (Some(passes), ..) => Expression::Copy((passes as u8).into()),
        (None, 1, Some(first)) => {
            Expression::Binary(Operator::Add, counting.limit, 1u8.wrapping_sub(first).into())
        }
        _ => return,
    };
    counting.prepare(function, counting.counter, passes);
    (counting.first, counting.step, counting.limit) = (None, 0xFF, 1.into());
}

/// Whether no pass can tell what another has done.
fn is_in_any_order(
    function: &Function,
    counting: &CountingLoop,
    live: &[LiveSet<SymbolId>],
    symbols: &Symbols,
) -> bool {
    let body = &function.blocks[counting.top..counting.latch];
    let index = Some(counting.counter.symbol);
    let stride = i16::from(counting.step.min(counting.step.wrapping_neg()));
    let is_own = |written: Place| match symbols.is_private(written.symbol) {
        true => ![counting.top, counting.done].iter().any(|&id| live[id].has(written.symbol)),
        false => {
            let mut others =
                body.iter().flat_map(Block::places).filter(|it| it.symbol == written.symbol);
            let is_in_element = |it: Place| (it.offset - written.offset).abs() < stride;
            others.all(|it| it.index == index && it.pointer.is_none() && is_in_element(it))
        }
    };
    let stays = |(id, block): (usize, &Block)| {
        let mut successors = block.exit.successors();
        id == counting.test
            || successors.next().is_some()
                && block.exit.successors().all(|it| counting.blocks().contains(&it))
    };
    (counting.top..).zip(body).all(stays)
        && body.iter().all(|block| block.calls().next().is_none())
        && body.iter().flat_map(Block::places).all(|place| !symbols[place.symbol].volatile)
        && body.iter().flat_map(Block::ops).flat_map(Op::targets).all(is_own)
}

/// Going down to zero is the one direction that needs no comparison.
fn reverse(function: &mut Function, counting: &mut CountingLoop) {
    if counting.first == Some(0) && counting.step == 1 {
        counting.prepare(function, counting.counter, Expression::Copy(counting.limit));
        (counting.first, counting.step, counting.limit) = (counting.limit.number(), 0xFF, 0.into());
    }
}

/// A counter that is only an index can be anything, if the arrays' addresses move to suit.
fn finish_at_zero(
    function: &mut Function,
    counting: &mut CountingLoop,
    uses: &Uses,
    symbols: &Symbols,
) {
    let (Some(first), Some(limit)) = (counting.first, counting.limit.number()) else { return };
    let end = i16::from(limit) + i16::from(counting.step.cast_signed());
    let added = if counting.step < 0x80 { 0x100 - end } else { -end };
    let can_move =
        |&(it, _): &(Place, bool)| it.pointer.is_none() && !symbols.is_hardware(it.symbol);
    if counting.passes().is_none()
        || ends_by_sign(counting)
        || uses.others > 0
        || !uses.derived.is_empty()
        || !uses.indexed.iter().all(can_move)
        || uses.indexed.iter().filter(|(_, is_written)| !is_written).count() > MOST_MOVED_LOADS
        || !matches!(counting.step, 1 | 2 | 0xFE | 0xFF)
    {
        return;
    }
    let [Ok(first), Ok(limit)] = [first, limit].map(|it| u8::try_from(i16::from(it) + added))
    else {
        return;
    };
    let index = Some(counting.counter.symbol);
    for block in &mut function.blocks[counting.blocks()] {
        block
            .places_mut()
            .filter(|place| place.index == index)
            .for_each(|place| place.offset -= added);
    }
    counting.prepare(function, counting.counter, Expression::Copy(first.into()));
    (counting.first, counting.limit) = (Some(first), limit.into());
}

/// Whether the counter goes down, and is first negative when it has gone past the limit.
fn ends_by_sign(counting: &CountingLoop) -> bool {
    let passes_zero = |limit: u8| limit < counting.step.wrapping_neg();
    counting.step >= 0x80
        && counting.passes().is_some()
        && counting.first.is_some_and(|first| first <= 0x80)
        && counting.limit.number().is_some_and(passes_zero)
}

/// Takes the step out of the latch. It goes before the test if nothing can see the counter go past
/// its limit, and otherwise to the top, with the counter starting one step early. Gives its place.
fn rotate(function: &mut Function, counting: &CountingLoop, is_hidden: bool) -> (usize, usize) {
    let CountingLoop { counter, step, top, test, done, .. } = *counting;
    let add = |value: Value, amount: u8| match value.number() {
        Some(number) => Expression::Copy(number.wrapping_add(amount).into()),
        None => Expression::Binary(Operator::Add, value, amount.into()),
    };
    let mut stepping = function.blocks[counting.latch].instructions.remove(0);
    stepping.op = Op::Assign(counter, add(counter.into(), step));
    let (comparison, bound, steps_last) = match counting.limit.number().filter(|_| is_hidden) {
        Some(_) if ends_by_sign(counting) => (Comparison::Below, 0x80.into(), true),
        // This leaves the carry clear, which a sum in the next pass can use.
        Some(limit)
            if step < 0x80 && counting.passes().is_some() && limit.checked_add(step).is_some() =>
        {
            (Comparison::Below, (limit + step).into(), true)
        }
        Some(limit @ 1..) => (Comparison::NotEqual, limit.wrapping_add(step).into(), true),
        _ => (Comparison::NotEqual, counting.limit, false),
    };
    let condition = Condition::new(counter, comparison, bound);
    function.blocks[test].exit = Exit::Branch { condition, then: top, otherwise: done };
    if !steps_last {
        counting.prepare(function, counter, add(counting.start(), step.wrapping_neg()));
    }
    let place =
        if steps_last { (test, function.blocks[test].instructions.len()) } else { (top, 0) };
    function.blocks[place.0].instructions.insert(place.1, stepping);
    place
}

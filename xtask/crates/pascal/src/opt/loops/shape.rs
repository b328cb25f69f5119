//! Has a counting loop end each pass with one branch, and with no comparison if its counter can be
//! made to finish at zero.

use super::unroll::{self, Body, Stepping};
use super::{CountingLoop, Uses, as_sum, counting_loops};
use crate::dataflow::LiveSet;
use crate::ir::{Block, Comparison, Condition, Effects, Exit, Expression, Function, Op, Operator};
use crate::ir::{Place, Value};
use crate::symbols::Symbols;

/// Each load that crosses a page takes a cycle more, so with more of them a comparison is quicker.
const MOST_MOVED_LOADS: usize = 2;

/// `worth` is what a cycle saved in each call of the function is worth, in bytes.
pub fn shape(function: &mut Function, symbols: &mut Symbols, effects: &Effects, worth: f32) {
    let (live, mut bodies) = (function.live_on_entry(symbols), Vec::new());
    let loops = counting_loops(function, symbols, effects);
    let uses = Vec::from_iter(loops.iter().map(|it| it.uses(function, &live, symbols, effects)));
    for (mut counting, uses) in loops.into_iter().zip(uses) {
        let passes = counting.passes().filter(|_| !uses.is_unsteady);
        let is_free = uses.is_hidden() && is_in_any_order(function, &counting, &live, symbols);
        let best = match uses.is_only_index(symbols) {
            true if uses.indexed.is_empty() => Stepping::Unused,
            true if counting.first.is_some() && is_free => Stepping::Parts,
            true if counting.first.is_some() || cannot_wrap(function, &counting, symbols) => {
                Stepping::Neighbours
            }
            _ => Stepping::Each,
        };
        let (times, stepping) =
            passes.map_or((1, best), |it| unroll::plan(function, &counting, it, best, worth));
        let apart =
            passes.map_or(0, |it| share_out(function, &mut counting, it, times, stepping, symbols));
        if stepping == Stepping::Unused {
            count_down(function, &mut counting, passes.map(|passes| passes.div_ceil(times)));
        } else if uses.is_hidden() && Some(times) != passes {
            if is_free {
                reverse(function, &mut counting);
            }
            finish_at_zero(function, &mut counting, &uses, symbols);
        }
        let steps_once = times > 1 && stepping != Stepping::Each;
        rotate(function, &counting, uses.is_hidden(), steps_once, symbols);
        if let Some(passes) = passes.filter(|_| times > 1) {
            let step_at = steps_once.then(|| function.blocks[counting.test].instructions.len() - 1);
            bodies.push(Body { counting, times, passes, step_at, apart });
        }
    }
    unroll::repeat_bodies(function, bodies);
}

/// Whether every pass uses the counter to index an array that is too short for it to be 255.
fn cannot_wrap(function: &Function, counting: &CountingLoop, symbols: &Symbols) -> bool {
    let is_short = |place: Place| {
        let size = i32::from(symbols[place.symbol].size);
        // A size of 0 is one that is not known.
        place.index == Some(counting.counter.symbol)
            && size > 0
            && size - i32::from(place.offset) < 0x100
    };
    counting.step == 1 && function.blocks[counting.top].places().any(is_short)
}

/// Leaves the counter only the values of the first of so many copies. Gives how far apart they are.
fn share_out(
    function: &mut Function,
    counting: &mut CountingLoop,
    passes: usize,
    times: usize,
    stepping: Stepping,
    symbols: &mut Symbols,
) -> i16 {
    let (step, times) = (i16::from(counting.step.cast_signed()), times as i16);
    let apart = match stepping {
        Stepping::Neighbours if times > 1 => step,
        Stepping::Parts if times > 1 => step * (passes as i16 / times),
        _ => return 0,
    };
    if stepping == Stepping::Neighbours {
        counting.step = (step * times) as u8;
    }
    let back = (apart * (1 - times)) as u8;
    counting.span = counting.span.map(|span| span.wrapping_add(back));
    counting.limit = match counting.limit.number() {
        Some(limit) => limit.wrapping_add(back).into(),
        None => {
            let limit = symbols.temporary();
            counting.prepare(
                function,
                limit,
                Expression::Binary(Operator::Add, counting.limit, back.into()),
            );
            limit.into()
        }
    };
    apart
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
    counting.span = None;
}

/// Whether no pass can tell what another has done.
fn is_in_any_order(
    function: &Function,
    counting: &CountingLoop,
    live: &[LiveSet],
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
    let is_short =
        counting.passes().is_some() && counting.limit.number().is_some_and(|it| it <= 0x80);
    let can_end = |&first: &u8| {
        first <= counting.step && (counting.step == 1 || counting.step < 0x80 && is_short)
    };
    if let Some(first) = counting.first.filter(can_end) {
        counting.prepare(function, counting.counter, Expression::Copy(counting.limit));
        (counting.first, counting.step, counting.limit) =
            (counting.limit.number(), counting.step.wrapping_neg(), first.into());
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
    if counting.passes().is_none()
        || ends_by_sign(counting)
        || !uses.is_only_index(symbols)
        || uses.indexed.iter().filter(|(_, is_written)| !is_written).count() > MOST_MOVED_LOADS
        || !matches!(counting.step, 1 | 2 | 0xFE | 0xFF)
    {
        return;
    }
    let [Ok(first), Ok(limit)] = [first, limit].map(|it| u8::try_from(i16::from(it) + added))
    else {
        return;
    };
    counting.move_addresses(&mut function.blocks, -added);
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
/// its limit, and otherwise to the top, with the counter starting one step early.
fn rotate(
    function: &mut Function,
    counting: &CountingLoop,
    is_hidden: bool,
    must_be_last: bool,
    symbols: &mut Symbols,
) {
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
        Some(limit) if limit > 0 || must_be_last => {
            (Comparison::NotEqual, limit.wrapping_add(step).into(), true)
        }
        // A limit that is a sum costs no more for being one step further.
        None if must_be_last
            || is_hidden
                && as_sum(&function.blocks[counting.entry], counting.limit, symbols).1 != 0 =>
        {
            let bound = symbols.temporary();
            counting.prepare(function, bound, add(counting.limit, step));
            (Comparison::NotEqual, bound.into(), true)
        }
        _ => (Comparison::NotEqual, counting.limit, false),
    };
    let condition = Condition::new(counter, comparison, bound);
    function.blocks[test].exit = Exit::Branch { condition, then: top, otherwise: done };
    if !steps_last {
        counting.prepare(function, counter, add(counting.start(), step.wrapping_neg()));
    }
    match steps_last {
        true => function.blocks[test].instructions.push(stepping),
        false => function.blocks[top].instructions.insert(0, stepping),
    }
}

//! Loops, each with a guess at how often its body runs.

use std::ops::RangeInclusive;

use super::homes::Home;
use super::numbers::{Number, width};
use super::places::Reach;
use super::survey::{Node, visit};
use super::{Body, guesses};
use crate::builtins::Effect;
use crate::hir::{self, Base, BinaryOp, Direction, Expr, Scalar, VariableId, VariableKind};
use crate::ir::{BlockId, Callee, Comparison, Condition, Exit, Expression, Op, Operator, Place};
use crate::symbols::SymbolId;

/// Where `continue` and `break` go.
#[derive(Clone, Copy)]
pub struct Jumps {
    pub next: BlockId,
    pub done: BlockId,
    /// How often the loop starts.
    pub weight: f32,
}

/// The passes of a long loop in which its counter has one high byte.
#[derive(Clone, Copy)]
struct Page {
    low: Place,
    high: Place,
    /// The low byte's last value.
    end: SymbolId,
    is_last: Condition,
    top: BlockId,
    weight: f32,
}

impl Body<'_, '_> {
    /// The test comes after the body even for `while`, so that a pass takes one branch, not two.
    pub(super) fn conditional_loop(&mut self, body: &hir::Block, condition: &Expr, is_while: bool) {
        let [top, test, done] = self.new_blocks();
        let weight = self.builder.weight;
        self.builder.close(Exit::Jump(if is_while { test } else { top }));
        self.builder.start(top, weight * guesses::passes(body, None));
        self.loop_body(body, Jumps { next: test, done, weight });
        self.builder.origin.line = self.whole.source.line(condition.span);
        if is_while {
            self.branch(condition, top, done);
        } else {
            self.branch(condition, done, top);
        }
        self.builder.start(done, weight);
    }

    pub(super) fn counting_loop(
        &mut self,
        variable: VariableId,
        bounds: RangeInclusive<&Expr>,
        direction: Direction,
        body: &hir::Block,
    ) {
        let mut ty = self.program[variable].ty.scalar().expect("a counter is a scalar");
        let (counter, symbol) = match self.home(Base::Variable(variable)) {
            Home::Bytes(bytes) => (Reach::Bytes(bytes.clone()), bytes[0]),
            Home::Block(symbol) => (Reach::Direct { first: symbol.into(), step: 1 }, symbol),
            _ => unreachable!("a counter is a whole variable"),
        };
        let (origin, weight) = (self.builder.origin, self.builder.weight);
        let first = self.number(bounds.start());
        let first = self.convert(first, ty);
        self.put(&counter, ty, &first);
        let limit = self.kept_number(bounds.end());
        let mut limit = self.convert(limit, ty);
        let is_steady = self.plain_height(bounds.end()).is_some()
            && !self.builder.symbols[symbol].volatile
            && (self.program[variable].kind != VariableKind::Global || self.keeps_to_itself(body));
        let (range, past) = match direction {
            Direction::Up => (first.low..=limit.high, BinaryOp::Greater),
            Direction::Down => (limit.low..=first.high, BinaryOp::Less),
        };
        let passes = match (first.as_constant(), limit.as_constant()) {
            (Some(first), Some(limit)) => first.abs_diff(limit) as f32 + 1.0,
            _ => guesses::passes(body, Some(variable)),
        };
        let [top, next, step, done] = self.new_blocks();
        let start = self.fetch(&counter, ty);
        let start = if is_steady { start.within(first.low..=first.high) } else { start };
        self.branch_on_comparison((start, past, limit.clone()), done, top);
        let is_long = is_steady
            && direction == Direction::Up
            && first.low >= 0
            && limit.low - first.high > 0xFF
            && limit.as_constant().is_some()
            && first.as_constant().is_some();
        let pages = is_long.then(|| self.start_page(&counter, limit.low, top, passes));
        self.builder.start(pages.map_or(top, |it| it.top), weight * passes);
        let mark = self.builder.mark();
        if is_steady && !range.is_empty() {
            // The high byte of a counter that stays below 256 is 0 throughout.
            if *range.start() >= 0 && *range.end() <= 0xFF {
                (ty, limit) = (Scalar::Byte, limit.within(range.clone()));
            } else if ty.size() == 2 && width(*range.start(), *range.end()) == 1 {
                // That of one that stays near 0 is its sign, which is seldom read.
                let (now, high) =
                    (self.fetch(&counter, Scalar::ShortInt), self.open(&counter, 2)[1]);
                let sign = self.sign(&now);
                self.builder.store(high, sign);
                (ty, limit) = (Scalar::ShortInt, limit.within(range.clone()));
            }
            self.counters.insert(variable, range);
        }
        self.loop_body(body, Jumps { next, done, weight });
        self.counters.remove(&variable);
        let can_pass_limit = !is_steady && self.may_have_changed(symbol, mark);

        self.builder.origin = origin;
        if let Some(page) = pages {
            self.end_page(page, top, done);
            return self.builder.start(done, weight);
        }
        let (now, weight_inside) = (self.fetch(&counter, ty), self.builder.weight);
        self.branch_on_comparison((now, BinaryOp::Equal, limit.clone()), done, step);
        self.builder.start(step, weight_inside);
        self.step(&counter, ty, direction, &Number::constant(1));
        if can_pass_limit {
            let now = self.fetch(&counter, ty);
            self.branch_on_comparison((now, past, limit), done, top);
        } else {
            self.builder.close(Exit::Jump(top));
        }
        self.builder.start(done, weight);
    }

    /// A long loop is one over its counter's high byte, round one over the low byte. What depends on
    /// the high byte alone, such as the pointer into a large array, can then be hoisted.
    fn start_page(&mut self, counter: &Reach, limit: i64, start: BlockId, passes: f32) -> Page {
        let (bytes, weight) =
            (self.open(counter, 2), self.builder.weight * (passes / 256.0).ceil());
        self.builder.start(start, weight);
        let is_last = Condition::new(bytes[1], Comparison::Equal, (limit >> 8) as u8);
        let end = self.builder.compute(Expression::Copy(0xFF.into()));
        self.builder.when(is_last, |builder| builder.store(end, limit as u8));
        Page { low: bytes[0], high: bytes[1], end, is_last, top: self.builder.new_block(), weight }
    }

    fn end_page(&mut self, page: Page, start: BlockId, done: BlockId) {
        let ([step, full, turn], weight_inside) = (self.new_blocks(), self.builder.weight);
        self.branch_on(Condition::new(page.low, Comparison::Equal, page.end), full, step);
        self.builder.start(step, weight_inside);
        self.builder.update(page.low, Operator::Add, 1);
        self.builder.close(Exit::Jump(page.top));
        self.builder.start(full, page.weight);
        self.branch_on(page.is_last, done, turn);
        self.builder.start(turn, page.weight);
        self.builder.store(page.low, 0);
        self.builder.update(page.high, Operator::Add, 1);
        self.builder.close(Exit::Jump(start));
    }

    /// Whether the block changes no global but those that it names.
    fn keeps_to_itself(&self, block: &hir::Block) -> bool {
        let is_reference =
            |id: VariableId| matches!(self.program[id].kind, VariableKind::Reference(_));
        let mut keeps = true;
        visit(block, &mut |node| {
            keeps &= match node {
                Node::Call(_) | Node::Passed(_) => false,
                Node::Builtin(call) => !call.builtin.does(Effect::WaitsForFrame),
                Node::Written(place) => !place.variable().is_some_and(is_reference),
                Node::Read(_) | Node::Other => true,
            }
        });
        keeps
    }

    /// Whether the code since the mark, or anything else meanwhile, may have written the symbol.
    fn may_have_changed(&self, symbol: SymbolId, mark: usize) -> bool {
        self.builder.symbols[symbol].volatile
            || self.builder.since(mark).any(|op| match op {
                Op::Assign(place, _) => place.symbol == symbol,
                Op::Call(call) => match call.callee {
                    Callee::Function(callee) => self.whole.effects.function_writes(callee, symbol),
                    _ => call.passed_by_address().any(|passed| passed == symbol),
                },
            })
    }

    /// Ends with `jumps.next` open.
    fn loop_body(&mut self, body: &hir::Block, jumps: Jumps) {
        let weight = self.builder.weight;
        self.loops.push(jumps);
        self.block(body);
        self.loops.pop();
        self.builder.start(jumps.next, weight);
    }
}

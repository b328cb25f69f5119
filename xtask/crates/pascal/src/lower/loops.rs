//! Loops, each with a guess at how often its body runs.

use std::ops::RangeInclusive;

use super::Body;
use super::homes::Home;
use super::numbers::Number;
use super::places::Reach;
use super::survey::{Node, visit};
use crate::builtins::Effect;
use crate::hir::{self, Base, BinaryOp, Direction, Expr, Scalar, VariableId, VariableKind};
use crate::ir::{BlockId, Callee, Exit, Op};
use crate::symbols::SymbolId;

/// The passes that a loop is taken to make when its bounds are not known.
pub const USUAL_PASSES: f32 = 4.0;

impl Body<'_, '_> {
    /// The test comes after the body even for `while`, so that a pass takes one branch, not two.
    pub(super) fn conditional_loop(&mut self, body: &hir::Block, condition: &Expr, is_while: bool) {
        let [top, test, done] = self.new_blocks();
        let weight = self.builder.weight;
        self.builder.close(Exit::Jump(if is_while { test } else { top }));
        self.builder.start(top, weight * USUAL_PASSES);
        self.loop_body(body, test, done);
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
            _ => USUAL_PASSES,
        };
        let [top, next, step, done] = self.new_blocks();
        let start = self.fetch(&counter, ty);
        let start = if is_steady { start.within(first.low..=first.high) } else { start };
        self.branch_on_comparison((start, past, limit.clone()), done, top);
        self.builder.start(top, weight * passes);
        let mark = self.builder.mark();
        if is_steady && !range.is_empty() {
            // The high byte of a counter that stays below 256 is 0 throughout.
            if *range.start() >= 0 && *range.end() <= 0xFF {
                (ty, limit) = (Scalar::Byte, limit.within(range.clone()));
            }
            self.counters.insert(variable, range);
        }
        self.loop_body(body, next, done);
        self.counters.remove(&variable);
        let can_pass_limit = !is_steady && self.may_have_changed(symbol, mark);

        self.builder.origin = origin;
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

    /// Ends with `next` open.
    fn loop_body(&mut self, body: &hir::Block, next: BlockId, done: BlockId) {
        let weight = self.builder.weight;
        self.loops.push((next, done));
        self.block(body);
        self.loops.pop();
        self.builder.start(next, weight);
    }
}

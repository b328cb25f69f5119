//! Statements become blocks, each with a guess at how often it runs.

use std::ops::RangeInclusive;

use super::Body;
use crate::builtins::Effect;
use crate::hir::{self, CaseArm, Direction, Expr, Statement, StatementKind, VariableId};
use crate::ir::{BlockId, Comparison, Condition, Exit, Operator, Place, Value};

/// The passes that a loop is taken to make when its bounds are not known.
const USUAL_PASSES: f32 = 4.0;

/// Up to this size, a store for each byte is no longer than a loop.
const SMALLEST_CLEARING_LOOP: u16 = 5;

impl Body<'_> {
    pub(super) fn block(&mut self, block: &hir::Block) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.builder.origin.line = statement.line;
        match &statement.kind {
            StatementKind::Assign { place, value } => {
                let place = self.place(place);
                let value = self.value(value);
                self.builder.store(place, value);
            }
            StatementKind::Step { place, direction, amount } => {
                let place = self.place(place);
                let amount = amount.as_ref().map_or(1.into(), |amount| self.value(amount));
                self.builder.update(place, step(*direction), amount);
            }
            StatementKind::Copy { .. } => unimplemented!("a whole copy"),
            StatementKind::Zero(variable) => self.zero(*variable),
            StatementKind::Call(call) => drop(self.call(call)),
            StatementKind::Builtin(call) => {
                self.builtin(call);
                if call.builtin.does(Effect::StartsFrames) {
                    let running = self.builder.new_block();
                    self.builder.start(running, 1.0 / USUAL_PASSES);
                }
            }
            StatementKind::If { condition, then, otherwise } => {
                let [yes, no, after] = self.new_blocks();
                let weight = self.builder.weight;
                self.branch(condition, yes, no);
                self.arm(yes, weight / 2.0, then, after);
                self.arm(no, weight / 2.0, otherwise, after);
                self.builder.start(after, weight);
            }
            StatementKind::Case { selector, arms, otherwise } => {
                self.case(selector, arms, otherwise);
            }
            StatementKind::While { condition, body } => {
                self.conditional_loop(body, condition, true)
            }
            StatementKind::Repeat { body, until } => self.conditional_loop(body, until, false),
            StatementKind::For { variable, first, last, direction, body } => {
                self.counting_loop(*variable, first..=last, *direction, body);
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::Exit => {
                let target = match (&statement.kind, self.loops.last()) {
                    (StatementKind::Continue, Some(&(next, _))) => next,
                    (StatementKind::Break, Some(&(_, done))) => done,
                    _ => self.end,
                };
                self.builder.close(Exit::Jump(target));
                let unreachable = self.builder.new_block();
                self.builder.start(unreachable, self.builder.weight);
            }
        }
    }

    pub(super) fn new_blocks<const N: usize>(&mut self) -> [BlockId; N] {
        std::array::from_fn(|_| self.builder.new_block())
    }

    fn arm(&mut self, start: BlockId, weight: f32, body: &hir::Block, after: BlockId) {
        self.builder.start(start, weight);
        self.block(body);
        self.builder.close(Exit::Jump(after));
    }

    /// Leaves for `target` if the condition holds, and otherwise carries on.
    fn jump_if(&mut self, condition: Condition, target: BlockId) {
        let otherwise = self.builder.new_block();
        self.builder.close(Exit::Branch { condition, then: target, otherwise });
        self.builder.start(otherwise, self.builder.weight);
    }

    fn case(&mut self, selector: &Expr, arms: &[CaseArm], otherwise: &hir::Block) {
        let (origin, weight) = (self.builder.origin, self.builder.weight);
        let arm_weight = weight / (arms.len() + 1) as f32;
        let selector = self.kept_value(selector);
        let after = self.builder.new_block();
        for arm in arms {
            let [chosen, next_arm] = self.new_blocks();
            self.builder.origin = origin;
            for range in &arm.ranges {
                let (low, high) = (*range.start() as u8, *range.end() as u8);
                if low == high {
                    self.jump_if(Condition::new(selector, Comparison::Equal, low), chosen);
                } else {
                    let above_low = self.builder.binary(selector, Operator::Subtract, low);
                    self.jump_if(
                        Condition::new(high - low, Comparison::AtLeast, above_low),
                        chosen,
                    );
                }
            }
            self.builder.close(Exit::Jump(next_arm));
            self.arm(chosen, arm_weight, &arm.body, after);
            self.builder.start(next_arm, weight / 2.0);
        }
        self.builder.weight = arm_weight;
        self.block(otherwise);
        self.builder.start(after, weight);
    }

    /// The test comes after the body even for `while`, so that a pass takes one branch, not two.
    fn conditional_loop(&mut self, body: &hir::Block, condition: &Expr, is_while: bool) {
        let [top, test, done] = self.new_blocks();
        let weight = self.builder.weight;
        self.builder.close(Exit::Jump(if is_while { test } else { top }));
        self.builder.start(top, weight * USUAL_PASSES);
        self.loop_body(body, test, done);
        self.builder.origin.line = self.source.line(condition.span);
        if is_while {
            self.branch(condition, top, done);
        } else {
            self.branch(condition, done, top);
        }
        self.builder.start(done, weight);
    }

    fn counting_loop(
        &mut self,
        variable: VariableId,
        bounds: RangeInclusive<&Expr>,
        direction: Direction,
        body: &hir::Block,
    ) {
        let counter = self.names.variables[variable.0];
        let (origin, weight) = (self.builder.origin, self.builder.weight);
        let first = self.value(bounds.start());
        self.builder.store(counter, first);
        let limit = self.kept_value(bounds.end());
        let passes = match (first.number(), limit.number()) {
            (Some(first), Some(limit)) => f32::from(first.abs_diff(limit)) + 1.0,
            _ => USUAL_PASSES,
        };
        let past_limit = match direction {
            Direction::Up => Condition::new(limit, Comparison::Below, counter),
            Direction::Down => Condition::new(counter, Comparison::Below, limit),
        };
        let [top, next, done] = self.new_blocks();
        self.jump_if(past_limit, done);
        self.builder.start(top, weight * passes);
        let calls_before = self.called.len();
        self.loop_body(body, next, done);
        self.builder.origin = origin;
        self.jump_if(Condition::new(counter, Comparison::Equal, limit), done);
        self.builder.update(counter, step(direction), 1);
        // Only a counter that something else changes can jump over the limit.
        let callees = &self.called[calls_before..];
        if self.builder.symbols[counter].volatile
            || callees.iter().any(|&callee| self.effects.function_writes(callee, counter))
        {
            self.jump_if(past_limit, done);
        }
        self.builder.close(Exit::Jump(top));
        self.builder.start(done, weight);
    }

    /// Ends with `next` open.
    fn loop_body(&mut self, body: &hir::Block, next: BlockId, done: BlockId) {
        let weight = self.builder.weight;
        self.loops.push((next, done));
        self.block(body);
        self.loops.pop();
        self.builder.start(next, weight);
    }

    fn zero(&mut self, variable: VariableId) {
        let symbol = self.names.variables[variable.0];
        let (size, weight) = (self.builder.symbols[symbol].size, self.builder.weight);
        for start in (0..size).step_by(256) {
            let length = (size - start).min(256);
            if length < SMALLEST_CLEARING_LOOP {
                (start..start + length)
                    .for_each(|at| self.builder.store(Place::at(symbol, at as i16), 0));
                continue;
            }
            let [top, done] = self.new_blocks();
            let left = self.builder.symbols.temporary();
            self.builder.store(left, length as u8);
            self.builder.start(top, weight * f32::from(length));
            self.builder.update(left, Operator::Subtract, 1);
            self.builder.store(Place { symbol, offset: start as i16, index: Some(left) }, 0);
            let condition = Condition::is_true(Value::from(left));
            self.builder.close(Exit::Branch { condition, then: top, otherwise: done });
            self.builder.start(done, weight);
        }
    }
}

fn step(direction: Direction) -> Operator {
    match direction {
        Direction::Up => Operator::Add,
        Direction::Down => Operator::Subtract,
    }
}

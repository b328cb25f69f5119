//! Statements become blocks, each with a guess at how often it runs.

use super::Body;
use super::fills::is_filled_first;
use super::guesses::USUAL_PASSES;
use super::numbers::{Number, capacity};
use super::places::Reach;
use crate::builtins::Effect;
use crate::hir::{self, BinaryOp, CaseArm, Direction, Expr, Scalar, Statement, StatementKind};
use crate::ir::{BlockId, Comparison, Condition, Exit, Operator};

impl Body<'_, '_> {
    pub(super) fn block(&mut self, block: &hir::Block) {
        for statement in block {
            match statement.kind {
                StatementKind::Zero(array) if is_filled_first(array, block, self.program) => {}
                _ => self.statement(statement),
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.builder.origin.line = statement.line;
        match &statement.kind {
            StatementKind::Assign { place, value } => {
                let reach = self.reach(place);
                let value = self.low_bits(value, 8 * scalar(place).size() as u32);
                self.put(&reach, scalar(place), &value);
            }
            StatementKind::Step { place, direction, amount } => {
                let reach = self.reach(place);
                let amount = amount.as_ref().map_or(Number::constant(1), |it| self.number(it));
                self.step(&reach, scalar(place), *direction, &amount);
            }
            StatementKind::Copy { to, from } => {
                let (target, source) = (self.reach(to), self.reach_as(from, true));
                self.copy(&target, &source, self.program.size_of(to.ty));
            }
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
                    (StatementKind::Continue, Some(jumps)) => jumps.next,
                    (StatementKind::Break, Some(jumps)) => jumps.done,
                    _ => self.end,
                };
                self.builder.close(Exit::Jump(target));
                let unreachable = self.builder.new_block();
                self.builder.start(unreachable, self.builder.weight);
            }
        }
    }

    pub(super) fn step(&mut self, reach: &Reach, ty: Scalar, direction: Direction, by: &Number) {
        let operator = match direction {
            Direction::Up => Operator::Add,
            Direction::Down => Operator::Subtract,
        };
        match &self.open(reach, ty.size())[..] {
            // No one instruction can step a byte through a pointer: it is a load and a store.
            &[byte] if byte.pointer.is_some() => self.undisturbed(&[byte; 2], |body| {
                body.builder.update(byte, operator, by.bytes[0]);
            }),
            [byte] => self.builder.update(*byte, operator, by.bytes[0]),
            places => self.undisturbed(places, |body| {
                let before = body.read(places, ty);
                let after = body.arithmetic(before, operator, by.clone());
                body.write(places, ty, &after);
            }),
        }
    }

    fn arm(&mut self, start: BlockId, weight: f32, body: &hir::Block, after: BlockId) {
        // What leaves a loop runs at most once for each time that the loop starts.
        let left = match body.last().map(|last| &last.kind) {
            Some(StatementKind::Break) => self.loops.last(),
            Some(StatementKind::Exit) => self.loops.first(),
            _ => None,
        };
        self.builder.start(start, left.map_or(weight, |left| weight.min(left.weight / 2.0)));
        self.block(body);
        self.builder.close(Exit::Jump(after));
    }

    fn case(&mut self, selector: &Expr, arms: &[CaseArm], otherwise: &hir::Block) {
        let (origin, weight) = (self.builder.origin, self.builder.weight);
        let arm_weight = weight / (arms.len() + 1) as f32;
        let selector = self.kept_number(selector).within(capacity(selector.ty));
        let after = self.builder.new_block();
        for arm in arms {
            let [chosen, next_arm] = self.new_blocks();
            self.builder.origin = origin;
            for range in &arm.ranges {
                let next_range = self.builder.new_block();
                let (low, high) = (i64::from(*range.start()), i64::from(*range.end()));
                self.branch_on_range(&selector, low, high, [chosen, next_range]);
                self.builder.start(next_range, self.builder.weight);
            }
            self.builder.close(Exit::Jump(next_arm));
            self.arm(chosen, arm_weight, &arm.body, after);
            self.builder.start(next_arm, weight / 2.0);
        }
        self.builder.weight = arm_weight;
        self.block(otherwise);
        self.builder.start(after, weight);
    }

    fn branch_on_range(&mut self, value: &Number, low: i64, high: i64, [yes, no]: [BlockId; 2]) {
        let (low, high) = (low.max(value.low), high.min(value.high));
        let compared = |op, bound| (value.clone(), op, Number::constant(bound));
        match value.bytes[..] {
            _ if low > high => self.builder.close(Exit::Jump(no)),
            _ if low == high => self.branch_on_comparison(compared(BinaryOp::Equal, low), yes, no),
            [byte] => {
                let above_low = self.builder.binary(byte, Operator::Subtract, low as u8);
                let is_inside = Condition::new((high - low) as u8, Comparison::AtLeast, above_low);
                self.branch_on(is_inside, yes, no);
            }
            _ => {
                let (not_below, weight) = (self.builder.new_block(), self.builder.weight);
                self.branch_on_comparison(compared(BinaryOp::Less, low), no, not_below);
                self.builder.start(not_below, weight);
                self.branch_on_comparison(compared(BinaryOp::Greater, high), no, yes);
            }
        }
    }
}

fn scalar(place: &hir::Place) -> Scalar {
    place.ty.scalar().expect("only a scalar is assigned or stepped")
}

//! Statements other than loops.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{Generator, Jumps, LAST_CURSOR};
use crate::random::tree::*;

/// Makes statements of one kind with blocks nested so deep, if they are allowed here.
pub type Form = fn(&mut Generator, usize) -> Option<Vec<Statement>>;

pub fn mix(random: &mut Rng) -> Vec<Form> {
    let most_weights: [(Form, usize); 28] = [
        (Generator::assignment, 7),
        (Generator::step, 4),
        (Generator::copy, 2),
        (Generator::shuffle, 2),
        (Generator::cursor_move, 2),
        (|it, _| Some(vec![Statement::Do(it.call(None, it.depth - 1)?)]), 8),
        (Generator::builtin_statement, 16),
        (Generator::conditional, 5),
        (Generator::with, 2),
        (Generator::case, 2),
        (Generator::jump, 3),
        (Generator::for_loop, 5),
        (Generator::sweep, 5),
        (Generator::running_index, 1),
        (Generator::open_loop, 2),
        (Generator::digit_loop, 1),
        (Generator::lookup, 1),
        (Generator::guard, 2),
        (Generator::clamp, 1),
        (Generator::quotient_and_remainder, 1),
        (Generator::shift_out, 1),
        (Generator::carry, 1),
        (Generator::plain_sweep, 4),
        (Generator::window, 2),
        (Generator::halfway, 2),
        (Generator::long_case, 1),
        (Generator::tile_offset, 2),
        (Generator::common_start, 1),
    ];
    let mut forms: Vec<Form> =
        vec![Generator::assignment, Generator::step, Generator::builtin_statement];
    for (form, most) in most_weights {
        forms.extend(std::iter::repeat_n(form, random.usize(..=most)));
    }
    forms
}

impl Generator {
    /// It may come out short, as a function that changes nothing has few statements to choose from.
    pub fn block(&mut self, lengths: RangeInclusive<usize>, nesting: usize) -> Vec<Statement> {
        let length = self.random.usize(lengths);
        let statement = |_| {
            self.count(1);
            (0..20).find_map(|_| {
                self.scope.is_narrow = self.chance(25);
                self.statements[self.random.usize(..self.statements.len())](self, nesting)
            })
        };
        (0..length).filter_map(statement).flatten().collect()
    }

    /// Now and then one is too long for a branch to cross.
    pub fn inner_block(&mut self, nesting: usize) -> Vec<Statement> {
        match self.random.u8(..30) {
            0 if self.scope.repeats < 30 => self.block(8..=16, 0),
            1 => Vec::new(),
            2..12 => self.block(1..=3, nesting),
            _ => self.block(1..=2, nesting / 2),
        }
    }

    fn assignment(&mut self, _: usize) -> Option<Vec<Statement>> {
        let handle = self.random.choice(self.handle_types());
        let ty = match self.random.u8(..30) {
            0..3 => handle?,
            3 => Type::Color,
            4..16 => self.operand_type(),
            _ => self.plain_type(),
        };
        let place = self.place(&ty.into(), self.depth, true)?;
        Some(vec![self.assign(place)])
    }

    pub fn assign(&mut self, place: Place) -> Statement {
        let ty = self.program.type_of(&place);
        let mut value = self.expression(ty, self.depth);
        if ty.is_integer() && !self.scope.is_vblank_safe && self.chance(30) {
            value = Expr::Read(place.clone()).with(self.one_of(&["+", "-", "xor"]), value);
        }
        Statement::Assign(place, value)
    }

    pub fn integer_place(&mut self, depth: usize) -> Option<Place> {
        let ty = self.operand_type();
        self.place(&ty.into(), depth, true)
    }

    fn step(&mut self, _: usize) -> Option<Vec<Statement>> {
        let place = self.integer_place(self.depth)?;
        let has_amount = !self.scope.is_vblank_safe && self.chance(50);
        let ty = self.program.type_of(&place);
        let amount = has_amount.then(|| self.expression(ty, self.depth - 1));
        Some(vec![Statement::Step(self.one_of(&["inc", "dec"]), place, amount)])
    }

    fn any_compound(&mut self) -> Option<Shape> {
        let is_allowed = !self.is_flat && !self.scope.is_vblank_safe;
        self.random.choice(&self.program.shapes).cloned().filter(|_| is_allowed)
    }

    fn copy(&mut self, _: usize) -> Option<Vec<Statement>> {
        let shape = self.any_compound().filter(|it| it.size() <= 10 * self.most_passes())?;
        self.count(shape.size());
        let to = self.place(&shape, self.depth, true)?;
        Some(vec![Statement::Copy(to, self.place(&shape, self.depth, false)?)])
    }

    fn with(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)?;
        let shape = self.any_compound().filter(|it| matches!(it, Shape::Record(..)))?;
        // It would hide the fields of the outer one.
        if !self.visible(|it| it.kind == Kind::Opened && it.shape == shape).is_empty() {
            return None;
        }
        let record = self.place(&shape, self.depth, true)?;
        let opened = self.declare(Kind::Opened, shape);
        self.scope.assigned.push(opened);
        self.recent.push(opened);
        let body = self.block(1..=4, nesting);
        self.scope.assigned.pop();
        Some(vec![Statement::With(opened, record, body)])
    }

    pub fn cursor_move(&mut self, _: usize) -> Option<Vec<Statement>> {
        let cursor = *self.random.choice(&self.cursors).filter(|_| !self.scope.is_pure)?;
        let value = match self.random.u8(..3) {
            0 => Expr::number(self.random.i32(0..=LAST_CURSOR)),
            1 => Expr::variable(*self.random.choice(&self.cursors)?),
            _ => self.varying(self.depth - 1)?.with("and", Expr::number(LAST_CURSOR)),
        };
        Some(vec![Statement::set(cursor, value)])
    }

    fn builtin_statement(&mut self, _: usize) -> Option<Vec<Statement>> {
        let call = self.builtin(None, self.depth - 1)?;
        // The starting colour is the only one at the top level before `nes.run`.
        let is_color = matches!(call, Expr::Builtin("set_background_color", _));
        let statements = vec![Statement::Do(call)];
        Some(match is_color && self.scope.is_start_up {
            true => vec![Statement::when(self.expression(Type::Boolean, 1), statements)],
            false => statements,
        })
    }

    fn conditional(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)?;
        let (condition, then) =
            (self.expression(Type::Boolean, self.depth), self.inner_block(nesting));
        let otherwise = if self.chance(45) { self.inner_block(nesting) } else { Vec::new() };
        Some(vec![Statement::If(condition, then, otherwise)])
    }

    /// A selector, and rising labels that it is likely to meet. Half are dense.
    pub fn selection(&mut self) -> Option<(Type, Expr, Labels)> {
        let ty = self.plain_type();
        let (least, most) = ty.values().into_inner();
        let mut count = self.random.usize(1..=8);
        let (selector, mut next, widest) = if matches!(ty, Type::Boolean | Type::Phase) {
            (self.expression(ty, self.depth - 1), self.random.i32(0..2), self.random.i32(0..2))
        } else if self.chance(40) {
            (self.typed(ty, self.depth - 1)?, self.any_value(ty), self.one_of(&[0, 3, most / 4]))
        } else {
            let mask = self.one_of(&[7, 7, 15, 31]);
            let base =
                if self.scope.is_vblank_safe || self.chance(60) { 0 } else { self.any_value(ty) };
            let base = base.clamp(least, most - mask);
            count = self.random.usize(count..=mask as usize + 1);
            let dense = self.varying(self.depth - 1)?.with("and", Expr::number(mask)).plus(base);
            let is_bare = ty == Type::Byte && base == 0;
            let selector = if is_bare { dense } else { dense.cast(ty) };
            (selector, base + self.random.i32(0..3), self.one_of(&[0, 0, 1]))
        };
        let mut labels = Vec::new();
        while labels.len() < count && next <= most {
            let end = (next + self.random.i32(0..=widest)).min(most);
            labels.push((next, end));
            next = end + self.one_of(&[1, 1, 1, 1, 2]);
        }
        Some((ty, selector, labels))
    }

    fn case(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)? / 2;
        let (ty, selector, mut labels) = self.selection()?;
        self.random.shuffle(&mut labels);
        let (arms, nodes) = (labels.chunks(self.one_of(&[1, 1, 2, 3])), self.scope.nodes);
        let mut arm = |labels: &[_]| match labels.len() * arms.len() {
            0..8 => (labels.to_vec(), self.inner_block(nesting)),
            _ => (labels.to_vec(), self.block(1..=1, 0)),
        };
        let arms = Vec::from_iter(arms.clone().map(&mut arm));
        // Only one arm runs.
        self.scope.nodes = nodes + (self.scope.nodes - nodes) / arms.len().div_ceil(2);
        Some(vec![Statement::Case(ty, selector, arms, self.block(0..=1, nesting))])
    }

    /// So many arms that a table of jumps may be the better way to choose, with some gaps.
    fn long_case(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        if nesting == 0
            || self.scope.is_vblank_safe
            || self.program.pace != Pace::Rounds
            || self.chance(70)
        {
            return None;
        }
        let (mask, base) = (self.one_of(&[31, 63, 63, 127]), self.one_of(&[0, 0, 1, 100, 128]));
        let selector = self
            .varying(self.depth - 1)?
            .with("and", Expr::number(mask))
            .plus(base)
            .cast(Type::Byte);
        let labels = Vec::from_iter((base..=base + mask).filter(|_| self.chance(95)));
        let (depth, nodes) = (std::mem::replace(&mut self.depth, 1), self.scope.nodes);
        let arms =
            Vec::from_iter(labels.into_iter().map(|it| (vec![(it, it)], self.block(1..=1, 0))));
        (self.depth, self.scope.nodes) = (depth, nodes + (self.scope.nodes - nodes) / 8);
        Some(vec![Statement::Case(Type::Byte, selector, arms, self.block(0..=1, 0))])
    }

    fn jump(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (result, jumps) = (self.scope.result, self.scope.jumps);
        let jump = match result {
            _ if self.scope.may_wait && self.chance(40) => Statement::WaitFrame,
            _ if jumps == Jumps::BreakAndContinue && self.chance(40) => Statement::Continue,
            _ if jumps != Jumps::None && self.chance(70) => Statement::Break,
            _ if !self.scope.is_routine || self.chance(40) => return None,
            Some(result) if !self.scope.assigned.contains(&result) || self.chance(50) => {
                let ty = self.program.variables[result].shape.scalar()?;
                Statement::Exit(Some((result, self.expression(ty, self.depth))))
            }
            _ => Statement::Exit(None),
        };
        let then = [self.block(0..=1, 0), vec![jump]].concat();
        Some(vec![Statement::when(self.expression(Type::Boolean, self.depth), then)])
    }
}

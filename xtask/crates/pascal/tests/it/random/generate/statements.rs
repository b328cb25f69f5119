//! Statements. Most loops end by construction, and the interpreter gives up on the others.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{Generator, LAST_CURSOR};
use crate::random::print::literal;
use crate::random::tree::*;

/// The passes of a loop, times those of the loops around it.
const MOST_PASSES: usize = 24;

/// Makes statements of one kind with blocks nested so deep, if they are allowed here.
pub type Form = fn(&mut Generator, usize) -> Option<Vec<Statement>>;

pub fn mix(random: &mut Rng) -> Vec<Form> {
    let most_weights: [(Form, usize); 14] = [
        (Generator::assignment, 6),
        (Generator::step, 4),
        (Generator::shuffle, 2),
        (Generator::cursor_move, 3),
        (Generator::sweep, 2),
        (|it, _| Some(vec![Statement::Do(it.call(None, it.depth - 1)?)]), 6),
        (Generator::builtin_statement, 12),
        (Generator::conditional, 5),
        (Generator::guard, 1),
        (Generator::case, 2),
        (Generator::lookup, 1),
        (Generator::for_loop, 5),
        (Generator::open_loop, 1),
        (Generator::jump, 2),
    ];
    let mut forms: Vec<Form> =
        vec![Generator::assignment, Generator::step, Generator::builtin_statement];
    for (form, most) in most_weights {
        forms.extend(std::iter::repeat_n(form, random.usize(..=most)));
    }
    forms
}

impl Generator {
    pub fn block(&mut self, lengths: RangeInclusive<usize>, nesting: usize) -> Vec<Statement> {
        let length = self.random.usize(lengths);
        let statement = |_| loop {
            let form = self.statements[self.random.usize(..self.statements.len())];
            self.count(1);
            if let Some(statements) = form(self, nesting) {
                break statements;
            }
        };
        (0..length).flat_map(statement).collect()
    }

    /// Now and then one is too long for a branch to cross.
    fn inner_block(&mut self, nesting: usize) -> Vec<Statement> {
        match self.random.u8(..30) {
            0 => self.block(8..=16, 0),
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
            _ => self.plain_type(),
        };
        let place = self.place(ty, self.depth, true)?;
        let mut value = self.expression(ty, self.depth);
        if ty == Type::Byte && !self.scope.is_vblank_safe && self.chance(30) {
            value = Expr::Read(place.clone()).with(self.one_of(&["+", "-", "xor"]), value);
        }
        Some(vec![Statement::Assign(place, value)])
    }

    fn step(&mut self, _: usize) -> Option<Vec<Statement>> {
        let place = self.place(Type::Byte, self.depth, true)?;
        let has_amount = !self.scope.is_vblank_safe && self.chance(50);
        let amount = has_amount.then(|| self.expression(Type::Byte, self.depth - 1));
        Some(vec![Statement::Step(self.one_of(&["inc", "dec"]), place, amount)])
    }

    fn cursor_move(&mut self, _: usize) -> Option<Vec<Statement>> {
        let cursor = *self.random.choice(&self.cursors)?;
        let value = match self.random.u8(..3) {
            0 => Expr::number(self.random.u8(..=LAST_CURSOR)),
            1 => Expr::variable(*self.random.choice(&self.cursors)?),
            _ => self.varying(self.depth - 1).with("and", Expr::number(LAST_CURSOR)),
        };
        Some(vec![Statement::Assign(Place::whole(cursor), value)])
    }

    /// Bare copies within one array, between moves of its indexes, so that places overlap.
    fn shuffle(&mut self, _: usize) -> Option<Vec<Statement>> {
        let is_row = |it: &Variable| {
            it.element == Element::Scalar(Type::Byte)
                && it.kind == Kind::Global
                && it.length > Some(LAST_CURSOR.into())
        };
        let variable =
            self.random.choice(self.visible(is_row)).filter(|_| !self.cursors.is_empty())?;
        let scalar = self.free_byte()?;
        let place = |it: &mut Self| {
            let index = match it.random.u8(..5) {
                0 => return Place::whole(scalar),
                1 => Expr::number(it.random.u8(..=LAST_CURSOR)),
                _ => Expr::variable(it.cursors[it.random.usize(..it.cursors.len())]),
            };
            Place { variable, index: Some(index.into()), field: None }
        };
        let mut statements = Vec::new();
        for _ in 0..self.random.usize(3..8) {
            self.count(4);
            match self.random.u8(..8) {
                0..2 => statements.extend(self.cursor_move(0)?),
                2 => statements.push(Statement::Step("inc", place(self), None)),
                3 => statements.push(Statement::Assign(place(self), self.literal(Type::Byte))),
                _ => statements.push(Statement::Assign(place(self), Expr::Read(place(self)))),
            }
        }
        Some(statements)
    }

    fn builtin_statement(&mut self, _: usize) -> Option<Vec<Statement>> {
        let call = self.builtin(None, self.depth - 1)?;
        // The starting colour is the only one at the top level before `nes.run`.
        let is_color = matches!(call, Expr::Builtin("set_background_color", _));
        let statements = vec![Statement::Do(call)];
        Some(match is_color && self.scope.is_start_up {
            true => vec![Statement::If(self.expression(Type::Boolean, 1), statements, Vec::new())],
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

    fn free_byte(&mut self) -> Option<usize> {
        let free = Vec::from_iter(self.bytes().into_iter().filter(|&id| !self.is_frozen(id)));
        self.random.choice(free).filter(|_| !self.scope.is_vblank_safe)
    }

    /// A test that makes a variable fit to be an index.
    fn guard(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, variable) = (nesting.checked_sub(1)?, self.free_byte()?);
        let high = self.one_of(&[0, 3, 7, 99]);
        self.scope.frozen.push((variable, 0, high));
        let then = self.inner_block(nesting);
        self.scope.frozen.pop();
        let condition = Expr::variable(variable).with("<=", Expr::number(high));
        Some(vec![Statement::If(condition, then, Vec::new())])
    }

    /// A selector, and rising labels that it is likely to meet.
    fn selection(&mut self) -> (Type, Expr, Vec<(u8, u8)>) {
        let ty = self.plain_type();
        let mut selector = self.expression(ty, self.depth - 1);
        let (mut next, last, widest) = match ty {
            Type::Boolean => (self.random.u8(..2), 1, 0),
            Type::Phase => (self.random.u8(..2), PHASES - 1, self.random.u8(..2)),
            _ if self.chance(50) => (self.any_value(ty), 255, self.one_of(&[0, 3, 60])),
            _ => {
                selector = selector.with("and", Expr::number(7));
                (self.random.u8(..3), 9, self.random.u8(..2))
            }
        };
        let mut labels = Vec::new();
        for _ in 0..self.random.usize(1..=8) {
            let end = next.saturating_add(self.random.u8(..=widest)).min(last);
            labels.push((next, end));
            match end.checked_add(self.one_of(&[1, 1, 1, 2])) {
                Some(following) if following <= last => next = following,
                _ => break,
            }
        }
        (ty, selector, labels)
    }

    fn case(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)? / 2;
        let (ty, selector, mut labels) = self.selection();
        self.random.shuffle(&mut labels);
        let arms = labels.chunks(self.random.usize(1..=3));
        let arms = arms.map(|labels| (labels.to_vec(), self.inner_block(nesting))).collect();
        Some(vec![Statement::Case(ty, selector, arms, self.block(0..=1, nesting))])
    }

    /// A `case` or a chain of `if`s that assigns constants, which may become a table.
    fn lookup(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (ty, selector, labels) = self.selection();
        let targets = (0..self.random.usize(1..=2)).map(|_| self.place(Type::Byte, 0, true));
        let targets: Vec<Place> = targets.collect::<Option<_>>()?;
        let assign = |it: &mut Self| {
            let assign = |place: &Place| Statement::Assign(place.clone(), it.literal(Type::Byte));
            Vec::from_iter(targets.iter().map(assign))
        };
        let otherwise = if self.chance(60) { assign(self) } else { Vec::new() };
        if self.scope.is_vblank_safe || self.chance(40) {
            let arms = labels.iter().map(|&label| (vec![label], assign(self))).collect();
            return Some(vec![Statement::Case(ty, selector, arms, otherwise)]);
        }
        let is_nested = self.chance(50);
        Some(labels.iter().rev().fold(otherwise, |rest, &(value, _)| {
            let label = Expr::Constant(literal(ty, value), value);
            let condition = Expr::Binary("=", ty, selector.clone().into(), label.into());
            match is_nested {
                true => vec![Statement::If(condition, assign(self), rest)],
                false => [rest, vec![Statement::If(condition, assign(self), Vec::new())]].concat(),
            }
        }))
    }

    fn most_passes(&self) -> Option<u8> {
        Some((MOST_PASSES / (self.scope.repeats + 1)).min(8) as u8).filter(|&passes| passes > 1)
    }

    fn loop_body(&mut self, frozen: (usize, u8, u8), nesting: usize) -> Vec<Statement> {
        let outer = (self.scope.repeats, self.scope.in_loop);
        self.scope.repeats = (outer.0 + 1) * (usize::from(frozen.2 - frozen.1) + 1) - 1;
        self.scope.in_loop = true;
        self.scope.frozen.push(frozen);
        let body = self.inner_block(nesting);
        self.scope.frozen.pop();
        (self.scope.repeats, self.scope.in_loop) = outer;
        body
    }

    fn for_loop(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, counter, most) =
            (nesting.checked_sub(1)?, self.free_byte()?, self.most_passes()?);
        let lengths =
            self.visible(|_| true).into_iter().filter_map(|id| self.program.variables[id].length);
        let whole_array =
            self.random.choice(Vec::from_iter(lengths)).map(|length| (length - 1) as u8);
        let is_start_up = self.scope.is_start_up && !self.scope.in_loop;
        let span = match whole_array {
            Some(last) if (last < 2 * most || is_start_up) && self.chance(30) => last,
            _ => self.random.u8(..most),
        };
        let anywhere = self.random.u8(..=255 - span);
        let low = self.one_of(&[0, 0, 0, 0, 1, 1, 126, 255, anywhere]).min(255 - span);
        let mut ends = [low, low + span].map(Expr::number);
        for end in &mut ends {
            if self.chance(20) {
                let part = self.varying(self.depth - 1).with("and", Expr::number(span));
                *end = if low == 0 { part } else { part.with("+", Expr::number(low)) };
            }
        }
        let is_up = self.chance(65);
        if is_up == self.chance(4) {
            ends.reverse();
        }
        let ([first, last], body) = (ends, self.loop_body((counter, low, low + span), nesting));
        Some(vec![Statement::For { counter, first, last, is_up, body }])
    }

    /// A loop over an array of records that calls no routine, and only indexes with its counter.
    fn sweep(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, counter, most) =
            (nesting.checked_sub(1)?, self.free_byte()?, self.most_passes()?);
        let array = self.random.choice(
            self.visible(|it| matches!(it.element, Element::Record(_)) && it.length.is_some()),
        )?;
        let high = (self.program.variables[array].length? - 1) as u8;
        let low = high.saturating_sub(self.random.u8(1..most));
        let outer = self.scope.assigned.clone();
        self.scope.assigned.retain(|&id| {
            id != counter && (id == array || self.program.variables[id].length.is_none())
        });
        let callable = std::mem::replace(
            &mut self.callable,
            vec![(usize::MAX, false); self.program.routines.len()],
        );
        let body = self.loop_body((counter, low, high), nesting / 2);
        (self.scope.assigned, self.callable) = (outer, callable);
        let (is_up, first, last) = self.one_of(&[(true, low, high), (false, high, low)]);
        let [first, last] = [first, last].map(Expr::number);
        Some(vec![Statement::For { counter, first, last, is_up, body }])
    }

    /// A `while` or `repeat` that counts its own passes.
    fn open_loop(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, counter, most) =
            (nesting.checked_sub(1)?, self.free_byte()?, self.most_passes()?);
        let passes = self.random.u8(1..=most);
        let (word, first, last) = self.one_of(&[("inc", 0, passes), ("dec", passes, 0)]);
        let mut body = self.loop_body((counter, 0, passes), nesting);
        let position = if self.chance(60) { 0 } else { body.len() };
        body.insert(position, Statement::Step(word, Place::whole(counter), None));
        let is_while = self.chance(50);
        let (comparison, joint) = if is_while { ("<>", "and") } else { ("=", "or") };
        let mut condition = Expr::variable(counter).with(comparison, Expr::number(last));
        if self.chance(40) {
            let other = self.expression(Type::Boolean, self.depth);
            condition = Expr::Binary(joint, Type::Boolean, condition.into(), other.into());
        }
        Some(vec![
            Statement::Assign(Place::whole(counter), Expr::number(first)),
            if is_while {
                Statement::While(condition, body)
            } else {
                Statement::Repeat(body, condition)
            },
        ])
    }

    fn jump(&mut self, _: usize) -> Option<Vec<Statement>> {
        let result = self.scope.result;
        let jump = match result {
            _ if self.scope.may_wait && self.chance(40) => Statement::WaitFrame,
            _ if self.scope.in_loop && self.chance(80) => {
                self.one_of(&[Statement::Break, Statement::Continue])
            }
            _ if !self.scope.is_routine || self.chance(40) => return None,
            Some(result) if !self.scope.assigned.contains(&result) || self.chance(50) => {
                let Element::Scalar(ty) = self.program.variables[result].element else {
                    return None;
                };
                Statement::Exit(Some((result, self.expression(ty, self.depth))))
            }
            _ => Statement::Exit(None),
        };
        let then = [self.block(0..=1, 0), vec![jump]].concat();
        Some(vec![Statement::If(self.expression(Type::Boolean, self.depth), then, Vec::new())])
    }
}

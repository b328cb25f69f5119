//! Loops. Most end by construction, and the interpreter gives up on the others.

use std::rc::Rc;

use super::expressions::COMPARISONS;
use super::{Generator, Jumps};
use crate::random::tree::*;

/// The passes of a loop, times those of the loops around it, where a frame must not lag.
const FRAME_PASSES: usize = 24;
const ROUND_PASSES: usize = 600;
/// A routine with more nodes than this gets no more long loops.
const LONG_NODES: usize = 8_000;

impl Generator {
    /// How many passes a loop here may make.
    pub fn most_passes(&self) -> usize {
        let is_long = self.program.pace == Pace::Rounds && self.scope.nodes < LONG_NODES;
        (if is_long { ROUND_PASSES } else { FRAME_PASSES }) / (self.scope.repeats + 1)
    }

    /// Most loops are short, as those are unrolled.
    fn some_passes(&mut self, ty: Type) -> Option<i32> {
        let limit = self.one_of(&[3, 4, 8, 8, 8, 20, 70, 300]).min(ty.values().count());
        let most = Some(self.most_passes().min(limit) as i32).filter(|&most| most > 1)?;
        Some(if self.chance(30) { most } else { self.random.i32(1..=most) })
    }

    fn loop_body(
        &mut self,
        passes: i32,
        frozen: &[(usize, i32, i32)],
        body: impl FnOnce(&mut Self) -> Vec<Statement>,
    ) -> Vec<Statement> {
        let outer = (self.scope.repeats, self.scope.jumps, self.scope.frozen.len());
        self.scope.repeats = (outer.0 + 1) * passes as usize - 1;
        self.scope.jumps = Jumps::BreakAndContinue;
        self.scope.frozen.extend(frozen);
        let body = body(self);
        self.scope.frozen.truncate(outer.2);
        (self.scope.repeats, self.scope.jumps) = (outer.0, outer.1);
        // So that it is often used after the loop.
        self.recent.extend(frozen.first().map(|counter| counter.0));
        body
    }

    /// Where a range of `span + 1` values starts: often at 0, and else at an edge.
    fn low_end(&mut self, ty: Type, span: i32) -> i32 {
        let (least, most) = ty.values().into_inner();
        let anywhere = self.any_value(ty);
        let across = self.one_of(&[0, 128, 256, 32768]) - span / 2 - 1;
        self.one_of(&[0, 0, 0, 0, 1, 1, across, least, most, anywhere]).clamp(least, most - span)
    }

    pub fn for_loop(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)?;
        let is_any = !self.is_flat && self.chance(20);
        let (counter, ty) = self.free_variable(|ty| {
            ty.is_integer() || is_any && matches!(ty, Type::Phase | Type::Char)
        })?;
        let span = self.some_passes(ty)? - 1;
        let low = self.low_end(ty, span);
        self.count_through((counter, low, low + span), |it| it.inner_block(nesting))
    }

    fn count_through(
        &mut self,
        range @ (counter, low, high): (usize, i32, i32),
        body: impl FnOnce(&mut Self) -> Vec<Statement>,
    ) -> Option<Vec<Statement>> {
        let ty = self.program.variables[counter].shape.scalar()?;
        let mut ends = [low, high].map(|end| Expr::literal(ty, end));
        for end in ends.iter_mut().filter(|_| ty.is_integer()) {
            let is_within = |it: &&(usize, i32, i32)| {
                let is_integer = self.program.variables[it.0].shape.scalar().map(Type::is_integer);
                is_integer == Some(true) && low <= it.1 && it.2 <= high
            };
            let outer = self.scope.frozen.iter().rfind(is_within).map(|it| Expr::variable(it.0));
            match (self.random.u8(..10), outer) {
                (0 | 1, _) => {
                    // Nor may the limit pass the counter as a `var` argument.
                    self.scope.frozen.push((counter, *ty.values().start(), *ty.values().end()));
                    let part = self.varying(self.depth - 1);
                    self.scope.frozen.pop();
                    *end = part?.with("and", Expr::number(high - low)).plus(low);
                }
                (2..5, Some(outer)) => *end = outer,
                _ => {}
            }
        }
        let is_up = self.chance(65);
        if is_up == self.chance(4) {
            ends.reverse();
        }
        let ([first, last], body) = (ends, self.loop_body(high - low + 1, &[range], body));
        Some(vec![Statement::For { counter, first, last, is_up, body }])
    }

    /// A loop over an array, or nested loops over its dimensions. Half of them call no routine
    /// and index nothing else.
    pub fn sweep(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1)?;
        let id = self.random.choice(self.visible(|it| matches!(it.shape, Shape::Array(..))))?;
        let Shape::Array(_, array) = self.program.variables[id].shape.clone() else { return None };
        let outer = (self.scope.assigned.clone(), self.callable.clone());
        if self.chance(50) {
            let variables = &self.program.variables;
            self.scope.assigned.retain(|&it| it == id || variables[it].shape.scalar().is_some());
            self.callable.fill((usize::MAX, false));
        }
        let statements = self.sweep_through(id, array, nesting);
        (self.scope.assigned, self.callable) = outer;
        statements
    }

    fn sweep_through(
        &mut self,
        id: usize,
        array: Rc<Array>,
        nesting: usize,
    ) -> Option<Vec<Statement>> {
        let (counter, _) = self.free_variable(|ty| {
            (ty == array.index || ty.is_integer() && array.index.is_integer())
                && ty != Type::Boolean
                && [array.first, array.last].iter().all(|end| ty.values().contains(end))
        })?;
        let most = Some(self.most_passes() as i32).filter(|&most| most > 1)?;
        let low = array.first.max(array.last + 1 - most) + i32::from(self.chance(15));
        self.count_through((counter, low.min(array.last), array.last), |it| {
            let rows = match &array.element {
                Shape::Array(_, row) => it.sweep_through(id, row.clone(), nesting),
                _ => None,
            };
            rows.unwrap_or_else(|| [it.touch(id), it.inner_block(nesting / 2)].concat())
        })
    }

    /// Loops that fill, move, search or add up an array, and do little else with their counters.
    pub fn plain_sweep(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let variable =
            self.random.choice(self.visible(|it| matches!(it.shape, Shape::Array(..))))?;
        self.plain_part(Place::whole(variable)).filter(|_| nesting > 0)
    }

    fn plain_part(&mut self, mut place: Place) -> Option<Vec<Statement>> {
        let array = match self.program.shape_of(&place).clone() {
            Shape::Scalar(ty) => {
                return self.plain_use(place, Some(ty).filter(|it| it.is_integer())?);
            }
            Shape::Record(_, fields) => {
                place.path.push(Part::Field(self.random.usize(..fields.len())));
                return self.plain_part(place);
            }
            Shape::Array(_, array) => Some(array).filter(|it| it.index.is_integer())?,
        };
        let (counter, ty) = self.free_variable(|ty| {
            ty.is_integer() && [array.first, array.last].iter().all(|end| ty.values().contains(end))
        })?;
        let most = Some(self.most_passes() as i32).filter(|&most| most > 1)?;
        let high = array.last - i32::from(self.chance(10) && array.first < array.last);
        let low = (array.first.max(high + 1 - most) + i32::from(self.chance(10))).min(high);
        place.path.push(Part::Element(Expr::variable(counter)));
        let mut is_made = false;
        let body = self.loop_body(high - low + 1, &[(counter, low, high)], |it| {
            let inner = it.plain_part(place).inspect(|_| is_made = true);
            [inner.unwrap_or_default(), if it.chance(15) { it.block(1..=1, 0) } else { Vec::new() }]
                .concat()
        });
        let is_up = self.chance(80);
        let [first, last] =
            if is_up { [low, high] } else { [high, low] }.map(|end| Expr::literal(ty, end));
        is_made.then(|| vec![Statement::For { counter, first, last, is_up, body }])
    }

    fn plain_use(&mut self, place: Place, ty: Type) -> Option<Vec<Statement>> {
        self.count(6);
        let (element, total) = (Expr::Read(place.clone()), self.integer_place(0));
        let mut neighbour = place.clone();
        for part in &mut neighbour.path {
            if let Part::Element(index) = part {
                *index = index.clone().plus(self.random.i32(-1..=1)).or_else(index.clone());
            }
        }
        Some(vec![match self.random.u8(..if self.is_writable(place.variable) { 6 } else { 2 }) {
            0 => Statement::Step("inc", total?, Some(element)),
            1 => {
                let found = [Statement::Step("inc", total?, None), Statement::Break];
                let condition = element.with(self.one_of(&COMPARISONS), self.literal(ty));
                Statement::when(condition, found[..self.random.usize(1..=2)].to_vec())
            }
            2 => Statement::Assign(place, Expr::Read(neighbour)),
            3 => Statement::Step("dec", place, None),
            _ => Statement::Assign(place, self.expression(ty, 0)),
        }])
    }

    /// Adds up the characters of a string parameter, which has no bounds to index by.
    pub fn spell_out(&mut self, text: usize) -> Option<Statement> {
        let (counter, _) = self.free_variable(|ty| ty.is_integer() && ty != Type::Shortint)?;
        self.scope.frozen.push((counter, 1, 255));
        let total = self.integer_place(0);
        self.scope.frozen.pop();
        self.count(100);
        let letter = Place { variable: text, path: vec![Part::Element(Expr::variable(counter))] };
        let code = Expr::Standard("ord", Expr::Read(letter).into());
        let body = vec![Statement::Step("inc", total?, Some(code))];
        let last = Expr::Standard("length", Expr::Place(Place::whole(text)).into());
        Some(Statement::For { counter, first: Expr::number(1), last, is_up: true, body })
    }

    /// Changes an integer in the variable, or adds one to a total.
    fn touch(&mut self, id: usize) -> Vec<Statement> {
        let ty = Shape::from(self.integer_type());
        if !self.program.variables[id].shape.contains(&ty) {
            return Vec::new();
        }
        let part = self.part_of(id, &ty, 0);
        if self.is_writable(id) && self.chance(60) {
            return vec![self.assign(part)];
        }
        let total = Shape::from(self.integer_type());
        let total = self.place(&total, 0, true);
        Vec::from_iter(total.map(|total| Statement::Step("inc", total, Some(Expr::Read(part)))))
    }

    /// A `for` loop in which a second variable keeps step, to be an index.
    pub fn running_index(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, (counter, ty)) =
            (nesting.checked_sub(1)?, self.free_variable(Type::is_integer)?);
        let (runner, _) = self.free_variable(Type::is_integer).filter(|it| it.0 != counter)?;
        let (passes, start) = (self.some_passes(ty)?.min(127), self.random.i32(0..4));
        let stride = self.one_of(&[1, 1, 1, 2, 3]);
        let frozen = [(counter, 1, passes), (runner, start, start + stride * (passes - 1))];
        let mut body = self.loop_body(passes, &frozen, |it| it.inner_block(nesting));
        body.push(self.advance(runner, stride));
        let [first, last] = [1, passes].map(Expr::number);
        let is_up = true;
        let start = Statement::set(runner, Expr::number(start));
        Some(vec![start, Statement::For { counter, first, last, is_up, body }])
    }

    fn advance(&mut self, variable: usize, by: i32) -> Statement {
        let (word, amount) = (if by < 0 { "dec" } else { "inc" }, Expr::number(by.abs()));
        match self.chance(70) {
            true => Statement::Step(word, Place::whole(variable), (by.abs() > 1).then_some(amount)),
            false => Statement::set(variable, Expr::variable(variable).plus(by)),
        }
    }

    /// A `while` or `repeat` that counts its own passes.
    pub fn open_loop(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, (counter, ty)) =
            (nesting.checked_sub(1)?, self.free_variable(Type::is_integer)?);
        let stride = self.one_of(&[1, 1, 1, 2, 5]);
        let passes = self.some_passes(ty)?.min(255 / stride);
        let low = self.low_end(ty, passes * stride);
        let high = low + passes * stride;
        let (first, last, by, more, done) =
            self.one_of(&[(low, high, stride, "<", ">="), (high, low, -stride, ">", "<=")]);
        let (more, done) = self.one_of(&[(more, done), ("<>", "=")]);
        let is_step_first = self.chance(50);
        let ends = if is_step_first { [first + by, last] } else { [first, last - by] };
        let frozen = [(counter, ends[0].min(ends[1]), ends[0].max(ends[1]))];
        let mut body = self.loop_body(passes, &frozen, |it| {
            if !is_step_first {
                it.scope.jumps = Jumps::Break;
            }
            it.inner_block(nesting)
        });
        body.insert(if is_step_first { 0 } else { body.len() }, self.advance(counter, by));
        let is_while = self.chance(50);
        let (comparison, joint) = if is_while { (more, "and") } else { (done, "or") };
        let mut condition = Expr::variable(counter).with(comparison, Expr::number(last));
        if self.chance(40) {
            let other = self.expression(Type::Boolean, self.depth);
            condition = Expr::Binary(joint, Type::Boolean, condition.into(), other.into());
        }
        let repeated = match is_while {
            true => Statement::While(condition, body),
            false => Statement::Repeat(body, condition),
        };
        Some(vec![Statement::set(counter, Expr::number(first)), repeated])
    }

    /// A loop that takes a number apart, by bits or by digits.
    pub fn digit_loop(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let nesting = nesting.checked_sub(1).filter(|_| self.most_passes() >= 16)?;
        let (rest, ty) = self.free_variable(Type::is_integer)?;
        let start = Statement::set(rest, self.varying(self.depth - 1)?);
        let (least, most) = ty.values().into_inner();
        let mut body = self.loop_body(8, &[(rest, least, most)], |it| {
            it.scope.jumps = Jumps::Break;
            it.inner_block(nesting / 2)
        });
        let (operator, by) = self.one_of(&[("shl", 1), ("shr", 1), ("shr", 2), ("div", 10)]);
        body.push(Statement::set(rest, Expr::variable(rest).with(operator, Expr::number(by))));
        let comparison = if operator == "shr" { ">" } else { "<>" };
        let condition = Expr::variable(rest).with(comparison, Expr::number(0));
        Some(vec![start, Statement::While(condition, body)])
    }
}

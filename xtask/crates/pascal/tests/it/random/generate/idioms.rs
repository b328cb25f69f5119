//! Patterns that games are full of and optimisers look for, which chance alone would seldom make.
//! Each comes with near misses, where the pattern seems to hold and does not.

use super::expressions::COMPARISONS;
use super::{Generator, LAST_CURSOR};
use crate::random::tree::*;

impl Generator {
    /// Now and then, a statement that may spoil what the two around it have in common.
    fn spoiler(&mut self) -> Vec<Statement> {
        if self.chance(30) { self.block(1..=1, 0) } else { Vec::new() }
    }

    fn working_place(&mut self) -> Option<(Place, Type)> {
        let place = self.integer_place(0).filter(|_| !self.scope.is_vblank_safe)?;
        let ty = self.program.type_of(&place);
        self.count(8);
        Some((place, ty))
    }

    /// Bare copies within one array, between moves of its indexes, so that places overlap.
    pub fn shuffle(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (scalar, ty) = self.free_variable(Type::is_integer)?;
        let is_row = |it: &Variable| {
            matches!(&it.shape, Shape::Array(_, row) if row.element == ty.into()
                && row.index == Type::Byte && row.first <= 0 && row.last >= LAST_CURSOR)
        };
        let variable = self.random.choice(self.visible(is_row));
        let variable = variable.filter(|&id| self.is_writable(id) && !self.cursors.is_empty())?;
        let place = |it: &mut Self| {
            let index = match it.random.u8(..5) {
                0 => return Place::whole(scalar),
                1 => Expr::number(it.random.i32(0..=LAST_CURSOR)),
                _ => Expr::variable(it.cursors[it.random.usize(..it.cursors.len())]),
            };
            Place { variable, path: vec![Part::Element(index)] }
        };
        let mut statements = Vec::new();
        for _ in 0..self.random.usize(3..8) {
            self.count(4);
            match self.random.u8(..8) {
                0..2 => statements.extend(self.cursor_move(0)?),
                2 => statements.push(Statement::Step("inc", place(self), None)),
                3 => statements.push(Statement::Assign(place(self), self.literal(ty))),
                _ => statements.push(Statement::Assign(place(self), Expr::Read(place(self)))),
            }
        }
        Some(statements)
    }

    /// A `case` or a chain of `if`s that assigns constants, which may become a table.
    pub fn lookup(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (ty, selector, labels) = self.selection()?;
        let targets = (0..self.random.usize(1..=2)).map(|_| self.integer_place(0));
        let targets: Vec<Place> = targets.collect::<Option<_>>()?;
        let assign = |it: &mut Self| {
            let assign = |place: &Place| {
                Statement::Assign(place.clone(), it.literal(it.program.type_of(place)))
            };
            Vec::from_iter(targets.iter().map(assign))
        };
        let otherwise = if self.chance(60) { assign(self) } else { Vec::new() };
        if self.scope.is_vblank_safe || labels.len() > 8 || self.chance(40) {
            let arms = labels.iter().map(|&label| (vec![label], assign(self))).collect();
            return Some(vec![Statement::Case(ty, selector, arms, otherwise)]);
        }
        let is_nested = self.chance(50);
        let compared = if ty.is_integer() { Type::Byte } else { ty };
        Some(labels.iter().rev().fold(otherwise, |rest, &(value, _)| {
            let label = Expr::literal(ty, value);
            let condition = Expr::Binary("=", compared, selector.clone().into(), label.into());
            match is_nested {
                true => vec![Statement::If(condition, assign(self), rest)],
                false => [rest, vec![Statement::when(condition, assign(self))]].concat(),
            }
        }))
    }

    /// A test that bounds a variable, so that it is fit to be an index, or narrow, in one branch.
    pub fn guard(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (nesting, (id, ty)) = (nesting.checked_sub(1)?, self.free_variable(Type::is_integer)?);
        let (least, most) = ty.values().into_inner();
        let high = self.one_of(&[0, 3, 7, 99, 127, 128, 254, 255, 256]).min(most - 1);
        let low = self.one_of(&[0, 0, 0, 1, -1, -128]).clamp(least, high);
        // Few random values lie within the bounds.
        let around = Expr::variable(id).with("mod", Expr::number((2 * high + 2).min(most)));
        let narrowed = self.chance(50).then_some(Statement::set(id, around));
        let compared = |(operator, bound)| Expr::variable(id).with(operator, Expr::number(bound));
        let mut condition = compared(self.one_of(&[("<=", high), ("<", high + 1)]));
        if low > least {
            let above = compared(self.one_of(&[(">=", low), (">", low - 1)]));
            condition = Expr::Binary("and", Type::Boolean, above.into(), condition.into());
        }
        self.scope.frozen.push((id, low, high));
        self.recent.push(id);
        let then = self.inner_block(nesting);
        self.scope.frozen.pop();
        self.recent.push(id);
        let otherwise = self.block(0..=1, 0);
        Some(narrowed.into_iter().chain([Statement::If(condition, then, otherwise)]).collect())
    }

    /// `if X > Limit then X := Limit`, or a wrap such as `X := X - Limit`, and then a use of `X`.
    pub fn clamp(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place()?;
        let (value, limit) = (Expr::Read(place.clone()), self.literal(ty));
        let new = match self.random.u8(..4) {
            0 => value.clone().with("-", limit.clone()),
            1 => Expr::Negate(value.clone().into()),
            _ => limit.clone(),
        };
        let condition = value.with(self.one_of(&COMPARISONS), limit);
        let clamped = Statement::when(condition, vec![Statement::Assign(place, new)]);
        Some([vec![clamped], self.block(1..=1, 0)].concat())
    }

    /// Tests of one value against constants that lie near each other, and near the value.
    pub fn window(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place().filter(|_| nesting > 0)?;
        let (value, (least, most)) = (Expr::Read(place.clone()), ty.values().into_inner());
        let centre = if self.chance(50) { 0 } else { self.any_value(ty) };
        let reach = self.one_of(&[3, 127, 511, 1023]);
        let near =
            self.varying(self.depth - 1)?.with("and", Expr::number(reach)).cast(Type::Smallint);
        let near = near.plus((centre - reach / 2).clamp(least, most)).cast(ty);
        let start = (self.has_wide() && self.chance(70)).then_some(Statement::Assign(place, near));
        let [one, other] = [0; 2].map(|_| {
            let bound =
                Expr::number((centre + self.random.i32(-reach / 2..=reach / 2)).clamp(least, most));
            let operator = self.one_of(&COMPARISONS);
            if self.chance(80) {
                value.clone().with(operator, bound)
            } else {
                bound.with(operator, value.clone())
            }
        });
        let [then, otherwise] = [0; 2].map(|_| self.block(1..=1, 0));
        let test = match self.one_of(&["and", "or", "else"]) {
            "else" => Statement::If(one, then, vec![Statement::when(other, otherwise)]),
            joint => Statement::If(
                Expr::Binary(joint, Type::Boolean, one.into(), other.into()),
                then,
                otherwise,
            ),
        };
        Some(start.into_iter().chain([test]).collect())
    }

    /// The size, the sign or a part of a sum or a difference, which may not fit its operands' type.
    pub fn halfway(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place().filter(|_| self.has_wide())?;
        let other = if self.chance(80) { self.typed(ty, 0)? } else { self.literal(ty) };
        let sum = Expr::Read(place.clone()).with(self.one_of(&["+", "-", "-"]), other);
        let sum = self.exact(sum);
        let count = self.random.i32(1..8);
        let part = match self.random.u8(..5) {
            0 => Expr::Standard("abs", sum.into()),
            1 => sum.with("shr", Expr::number(count)),
            2 => sum
                .with("shr", Expr::number(count))
                .with("and", Expr::number(self.one_of(&[3, 31, 32, 255]))),
            3 => sum.with("div", Expr::number(1 << count)),
            _ => {
                return Some(vec![Statement::when(
                    sum.with(self.one_of(&["<", ">="]), Expr::number(0)),
                    self.block(1..=1, 0),
                )]);
            }
        };
        Some(vec![Statement::Assign(
            if self.chance(50) { place } else { self.integer_place(0)? },
            part,
        )])
    }

    /// From a pixel to the offset of its tile, often after a test that it is on the screen.
    pub fn tile_offset(&mut self, _: usize) -> Option<Vec<Statement>> {
        let ((pixel, ty), (target, _)) = (self.working_place()?, self.working_place()?);
        let pixel = Expr::Read(pixel);
        let tile = pixel.clone().with("shr", Expr::number(self.random.i32(1..8)));
        let factor = Expr::number(self.one_of(&[1, 2, 3, 4, 8, 12, 16, 32]));
        let store = vec![Statement::Assign(target, tile.with("*", factor))];
        let [least, limit] = [self.one_of(&[0, 0, 0, 1]), self.one_of(&[1, 32, 127])];
        let tests = [(">=", least), ("<", limit)]
            .map(|(operator, bound)| pixel.clone().with(operator, Expr::number(bound)).into());
        let [above, below] = tests;
        let is_inside = Expr::Binary("and", Type::Boolean, above, below);
        let is_tested = *ty.values().start() < 0 || self.chance(30);
        Some(if is_tested { vec![Statement::when(is_inside, store)] } else { store })
    }

    /// Two sides of a branch that start alike.
    pub fn common_start(&mut self, nesting: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place().filter(|_| nesting > 0)?;
        let condition = match self.random.bool() {
            true => Expr::Read(place.clone()).with(self.one_of(&COMPARISONS), self.literal(ty)),
            false => self.expression(Type::Boolean, 1),
        };
        let start = vec![Statement::Assign(place, self.expression(ty, 0))];
        let [then, otherwise] = [0; 2].map(|_| [start.clone(), self.block(1..=1, 0)].concat());
        Some(vec![Statement::If(condition, then, otherwise)])
    }

    pub fn quotient_and_remainder(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (dividend, _) = self.working_place()?;
        let divisor = self.divisor(0);
        let mut operators = ["div", "mod"];
        self.random.shuffle(&mut operators);
        let [first, second] = operators.map(|operator| {
            let result = if self.chance(25) { dividend.clone() } else { self.integer_place(0)? };
            let value = Expr::Read(dividend.clone()).with(operator, divisor.clone());
            Some(vec![Statement::Assign(result, value)])
        });
        self.count(30);
        Some([first?, self.spoiler(), second?].concat())
    }

    /// A test of the bit that a shift drops, as in a checksum or a multiplication.
    pub fn shift_out(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place()?;
        let (value, top) = (Expr::Read(place.clone()), 1 << (8 * ty.size() - 1));
        let (shift, bit) =
            self.one_of(&[("shl", top), ("shl", top), ("shr", 1), ("shr", top), ("shl", top / 2)]);
        let condition = match self.random.u8(..4) {
            0 if ty.values().contains(&top) => value.clone().with(">=", Expr::number(top)),
            0 => value.clone().with("<", Expr::number(0)),
            _ => {
                let masked = value.clone().with("and", Expr::number(bit));
                masked.with(self.one_of(&["<>", "<>", "="]), Expr::number(0))
            }
        };
        let shifted = value.with(shift, Expr::number(self.one_of(&[1, 1, 1, 1, 2])));
        let mixed = shifted.clone().with(self.one_of(&["xor", "or", "+"]), self.literal(ty));
        let [plain, mixed] = [shifted, mixed].map(|it| vec![Statement::Assign(place.clone(), it)]);
        Some(match self.chance(50) {
            true => vec![Statement::If(condition, [self.spoiler(), mixed].concat(), plain)],
            false => [vec![Statement::when(condition, self.block(1..=1, 0))], plain].concat(),
        })
    }

    /// A sum or a difference, and a test of whether it wrapped.
    pub fn carry(&mut self, _: usize) -> Option<Vec<Statement>> {
        let (place, ty) = self.working_place()?;
        let (value, amount) = (Expr::Read(place.clone()), self.expression(ty, 0));
        let operator = self.one_of(&["+", "-"]);
        let changed = vec![Statement::Assign(place, value.clone().with(operator, amount.clone()))];
        let condition = value.with(self.one_of(&COMPARISONS), amount);
        let then = self.block(1..=1, 0);
        Some(match self.chance(50) {
            true => [changed, self.spoiler(), vec![Statement::when(condition, then)]].concat(),
            false => vec![Statement::If(condition, [self.spoiler(), changed].concat(), then)],
        })
    }
}

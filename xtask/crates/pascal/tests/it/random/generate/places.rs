//! Variables and their parts, with indexes that stay in range.

use super::{Generator, LAST_CURSOR};
use crate::random::tree::*;

impl Generator {
    pub fn visible(&self, fits: impl Fn(&Variable) -> bool) -> Vec<usize> {
        let assigned = self.scope.assigned.iter().copied();
        assigned.filter(|&id| fits(&self.program.variables[id])).collect()
    }

    pub fn is_writable(&self, variable: usize) -> bool {
        let is_allowed = match self.program.variables[variable].kind {
            Kind::Table | Kind::Text | Kind::Borrowed => false,
            Kind::Local => true,
            _ => !self.scope.is_pure,
        };
        is_allowed && self.scope.frozen.iter().all(|frozen| frozen.0 != variable)
    }

    /// A plain variable that could count a loop. Locals are liked best, as no call changes them.
    pub fn free_variable(&mut self, fits: impl Fn(Type) -> bool) -> Option<(usize, Type)> {
        let is_own = |it: &Variable| !matches!(it.kind, Kind::Reference | Kind::Overlay(_));
        let mut free = self.visible(|it| is_own(it) && it.shape.scalar().is_some_and(&fits));
        free.retain(|&id| self.is_writable(id) && Some(id) != self.scope.result);
        // Free Pascal does not count in a variable that is declared with a value.
        free.retain(|&id| {
            !self.program.is_portable || self.program.variables[id].initial.is_empty()
        });
        let is_local = |id: &&usize| self.program.variables[**id].kind == Kind::Local;
        let local = self.random.choice(Vec::from_iter(free.iter().filter(is_local))).copied();
        let id = local.filter(|_| self.chance(80)).or_else(|| self.random.choice(free))?;
        self.program.variables[id]
            .shape
            .scalar()
            .map(|ty| (id, ty))
            .filter(|_| !self.scope.is_vblank_safe)
    }

    pub fn place(&mut self, wanted: &Shape, depth: usize, is_written: bool) -> Option<Place> {
        let mut choices = self.visible(|it| {
            it.shape.contains(wanted) && (it.kind != Kind::Opened || it.shape != *wanted)
        });
        choices.retain(|&id| !is_written || self.is_writable(id));
        // Locals come last, and loops are there to walk arrays.
        let is_compound = |id: usize| self.program.variables[id].shape.scalar().is_none();
        let favoured = match self.scope.frozen.is_empty() || self.random.bool() {
            true => Vec::from_iter(choices.iter().copied().rev().take(3)),
            false => Vec::from_iter(choices.iter().copied().filter(|&id| is_compound(id))),
        };
        let favourite = self.random.choice(favoured).filter(|_| self.chance(55));
        let recent = self.recent.iter().rev().take(3).copied().filter(|id| choices.contains(id));
        let recent =
            self.random.choice(Vec::from_iter(recent)).filter(|_| self.chance(self.recent_percent));
        let variable = recent.or(favourite).or_else(|| self.random.choice(choices))?;
        Some(self.part_of(variable, wanted, depth))
    }

    pub fn part_of(&mut self, variable: usize, wanted: &Shape, depth: usize) -> Place {
        self.recent.push(variable);
        let (mut shape, mut path) = (self.program.variables[variable].shape.clone(), Vec::new());
        while shape != *wanted {
            let part = match &shape {
                Shape::Record(_, fields) => {
                    let fitting = (0..fields.len()).filter(|&n| fields[n].contains(wanted));
                    Part::Field(self.one_of(&Vec::from_iter(fitting)))
                }
                Shape::Array(_, array) => Part::Element(self.index(array, depth)),
                Shape::Scalar(_) => unreachable!("the variable contains what is wanted"),
            };
            shape = Part::of(&shape, &part).clone();
            path.push(part);
        }
        Place { variable, path }
    }

    fn index(&mut self, array: &Array, depth: usize) -> Expr {
        let &Array { index: ty, first, last, .. } = array;
        self.count(2);
        let fixed = first + (self.random.i32(0..=last - first) >> self.one_of(&[0, 0, 6]));
        let fixed = Expr::literal(ty, fixed);
        if let Some(counted) = self.counted_index(array).filter(|_| self.chance(80)) {
            return counted.or_else(fixed);
        }
        let is_simple = first == 0 && ty == Type::Byte;
        if self.chance(if depth == 0 { 70 } else { 25 }) || self.scope.is_vblank_safe && !is_simple
        {
            return fixed;
        }
        if matches!(ty, Type::Phase | Type::Boolean) {
            return self.expression(ty, depth.saturating_sub(1));
        }
        let Some(value) = self.varying(depth.saturating_sub(1)) else { return fixed };
        let mask = (1 << (last - first + 1).ilog2()) - 1;
        let placed = |offset: Expr| match ty {
            Type::Char => offset.plus(first).cast(ty),
            _ if first < 0 || last > 255 && first > 0 => offset.cast(Type::Smallint).plus(first),
            _ => offset.plus(first),
        };
        let masked = placed(value.clone().with("and", Expr::number(mask)));
        let bold = match self.random.u8(..8) {
            // The interpreter does not see every call of a racing callback.
            _ if self.scope.is_vblank_safe && self.program.pace == Pace::Interrupted => {
                return masked;
            }
            _ if self.scope.is_vblank_safe => value,
            0 | 1 if ty == Type::Byte => value,
            2 => placed(self.exact(value).with("shr", Expr::number(self.random.u8(1..9)))),
            3 => placed(self.exact(value).with("mod", Expr::number(last - first + 1))),
            _ => return masked,
        };
        bold.or_else(masked)
    }

    /// An index made from a variable whose range is known, such as the counter of a loop.
    fn counted_index(&mut self, array: &Array) -> Option<Expr> {
        let cursor = self.random.choice(&self.cursors).map(|&cursor| (cursor, 0, LAST_CURSOR));
        let known = self.scope.frozen.iter().copied().chain(cursor).filter(|&(id, low, high)| {
            let ty = self.program.variables[id].shape.scalar();
            ty.is_some_and(|ty| if ty.is_integer() { Type::Byte } else { ty } == array.index)
                && high - low <= array.last - array.first
        });
        let known = Vec::from_iter(known);
        let &(id, low, high) = self.random.choice(&known)?;
        let (counter, spare) = (Expr::variable(id), array.last - array.first - (high - low));
        let start = array.first + self.random.i32(0..=spare);
        let factor = self.random.i32(2..=9);
        Some(match self.random.u8(..8) {
            _ if self.scope.is_vblank_safe || array.index != Type::Byte => counter,
            3.. if array.first <= low && high <= array.last && self.chance(80) => counter,
            0 => Expr::number((high + start).clamp(-32768, 65535)).with("-", counter),
            1 | 2 if high * factor <= array.last => {
                let column = Expr::variable(self.one_of(&known).0);
                let row = counter.with("*", Expr::number(factor));
                if self.chance(60) { row.with("+", column) } else { row.plus(array.first) }
            }
            _ => counter.plus((start - low).clamp(-65535, 65535)),
        })
    }
}

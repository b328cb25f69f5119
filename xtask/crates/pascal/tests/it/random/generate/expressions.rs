//! Expressions, and places whose indexes stay in range.

use fastrand::Rng;

use super::{Generator, LAST_CURSOR};
use crate::random::print::literal;
use crate::random::tree::*;

const EDGES: [u8; 14] = [0, 0, 1, 1, 2, 3, 7, 8, 16, 127, 128, 248, 254, 255];
const COMPARISONS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];
const VBLANK_OPERATORS: [&str; 5] = ["and", "or", "xor", "shl", "shr"];
/// What one call may cost, over all the passes of the loops around it.
const MOST_CALLED_NODES: usize = 500;

pub fn mix(random: &mut Rng) -> Vec<&'static str> {
    let others = ["*", "div", "mod"].into_iter().chain(VBLANK_OPERATORS);
    others.filter(|_| random.bool()).chain(["+", "+", "-", "-"]).collect()
}

impl Generator {
    pub fn count(&mut self, nodes: usize) {
        self.scope.nodes += nodes * (self.scope.repeats + 1);
    }

    pub fn any_value(&mut self, ty: Type) -> u8 {
        match ty {
            Type::Boolean => self.random.u8(..2),
            Type::Phase => self.random.u8(..PHASES),
            Type::Color => self.random.u8(..64),
            Type::Sprite => self.one_of(&self.program.claimed.clone()),
            _ if self.chance(50) => self.one_of(&EDGES),
            _ => self.random.u8(..) >> self.one_of(&[0, 0, 2, 4]),
        }
    }

    pub fn literal(&mut self, ty: Type) -> Expr {
        let value = self.any_value(ty);
        Expr::Constant(literal(ty, value), value)
    }

    pub fn expression(&mut self, ty: Type, depth: usize) -> Expr {
        self.count(1);
        let Some(inner) = depth.checked_sub(1).filter(|_| self.chance(80)) else {
            let is_read = ty == Type::Metasprite || self.chance(70);
            let place = if is_read { self.place(ty, depth, false) } else { None };
            return place.map_or_else(|| self.literal(ty), Expr::Read);
        };
        let special = if self.chance(self.call_percent) {
            self.call(Some(ty), inner)
        } else if self.chance(if ty == Type::Boolean { 35 } else { 10 }) {
            self.builtin(Some(ty), inner)
        } else if self.chance(20) {
            self.place(ty, depth, false).map(Expr::Read)
        } else {
            None
        };
        special.unwrap_or_else(|| match ty {
            Type::Byte => self.arithmetic(inner),
            Type::Boolean => self.test(inner),
            _ => self.expression(ty, 0),
        })
    }

    fn arithmetic(&mut self, depth: usize) -> Expr {
        let left = self.expression(Type::Byte, depth);
        let operator = match self.scope.is_vblank_safe {
            true => self.one_of(&VBLANK_OPERATORS),
            false => self.one_of(&self.operators.clone()),
        };
        let right = match operator {
            _ if self.chance(4) => return Expr::Negate(left.into()),
            _ if self.chance(4) => return Expr::Not(Type::Byte, left.into()),
            "div" | "mod" if self.chance(60) => Expr::number(self.any_value(Type::Byte).max(1)),
            "div" | "mod" => self.varying(depth),
            "shl" | "shr" if self.chance(70) => Expr::number(self.random.u8(..10)),
            _ if self.chance(5) => left.clone(),
            _ => self.expression(Type::Byte, depth),
        };
        left.with(operator, right)
    }

    fn test(&mut self, depth: usize) -> Expr {
        let (operator, ty) = match self.random.u8(..10) {
            0 => return Expr::Not(Type::Boolean, self.expression(Type::Boolean, depth).into()),
            n if n < 4 || self.scope.is_vblank_safe => {
                (self.one_of(&["and", "and", "or", "or", "xor"]), Type::Boolean)
            }
            4 => (self.one_of(&["=", "<>"]), self.one_of(&[Type::Boolean, Type::Phase])),
            _ => (self.one_of(&COMPARISONS), Type::Byte),
        };
        let [left, right] = [0; 2].map(|_| self.expression(ty, depth).into());
        Expr::Binary(operator, ty, left, right)
    }

    /// A byte that the checker cannot take for a constant.
    pub fn varying(&mut self, depth: usize) -> Expr {
        let value = self.expression(Type::Byte, depth);
        match self.random.choice(self.bytes()) {
            _ if self.varies(&value) => value,
            Some(variable) => Expr::variable(variable),
            None => Expr::number(1),
        }
    }

    fn varies(&self, value: &Expr) -> bool {
        match value {
            Expr::Read(place) => {
                !matches!(self.program.variables[place.variable].kind, Kind::Table(_))
            }
            Expr::Binary(_, _, left, right) => self.varies(left) || self.varies(right),
            Expr::Call(..) | Expr::Builtin(..) => true,
            _ => false,
        }
    }

    pub fn call(&mut self, result: Option<Type>, depth: usize) -> Option<Expr> {
        let Program { routines, variables, .. } = &self.program;
        let fits = |&routine: &usize| {
            let (nodes, is_safe) = self.callable[routine];
            routines[routine].result.map(|id| variables[id].element) == result.map(Element::Scalar)
                && nodes <= MOST_CALLED_NODES / (self.scope.repeats + 1)
                && (is_safe || !self.scope.is_vblank_safe)
                && self.scope.may_call
        };
        let routine = self.random.choice(Vec::from_iter((0..routines.len()).filter(fits)))?;
        self.count(self.callable[routine].0);
        let argument = |parameter: usize| match self.program.variables[parameter].element {
            Element::Scalar(ty) => ty,
            Element::Record(_) => unreachable!("a record is not a value"),
        };
        let types =
            Vec::from_iter(self.program.routines[routine].parameters.iter().copied().map(argument));
        Some(Expr::Call(routine, types.into_iter().map(|ty| self.expression(ty, depth)).collect()))
    }

    pub fn visible(&self, fits: impl Fn(&Variable) -> bool) -> Vec<usize> {
        self.scope
            .assigned
            .iter()
            .copied()
            .filter(|&id| fits(&self.program.variables[id]))
            .collect()
    }

    /// The plain `byte` variables.
    pub fn bytes(&self) -> Vec<usize> {
        self.visible(|it| it.element == Element::Scalar(Type::Byte) && it.length.is_none())
    }

    pub fn is_frozen(&self, variable: usize) -> bool {
        self.scope.frozen.iter().any(|frozen| frozen.0 == variable)
    }

    pub fn place(&mut self, ty: Type, depth: usize, is_written: bool) -> Option<Place> {
        let mut choices = self.visible(|variable| match variable.element {
            _ if is_written && matches!(variable.kind, Kind::Table(_)) => false,
            Element::Scalar(own) => own == ty,
            Element::Record(record) => self.program.records[record].contains(&ty),
        });
        choices.retain(|&id| !is_written || !self.is_frozen(id));
        // Locals come last, and loops are there to walk arrays.
        let is_array = |id: usize| self.program.variables[id].length.is_some();
        let favoured = match self.scope.frozen.is_empty() {
            true => Vec::from_iter(choices.iter().copied().rev().take(3)),
            false => Vec::from_iter(choices.iter().copied().filter(|&id| is_array(id))),
        };
        let favourite = self.random.choice(favoured).filter(|_| self.chance(45));
        let recent = self.recent.iter().rev().take(3).copied().filter(|id| choices.contains(id));
        let recent =
            self.random.choice(Vec::from_iter(recent)).filter(|_| self.chance(self.recent_percent));
        let variable = recent.or(favourite).or_else(|| self.random.choice(choices))?;
        self.recent.push(variable);
        let Variable { element, length, .. } = self.program.variables[variable];
        let field = match element {
            Element::Scalar(_) => None,
            Element::Record(record) => {
                let fields = &self.program.records[record];
                self.random.choice(Vec::from_iter((0..fields.len()).filter(|&n| fields[n] == ty)))
            }
        };
        let index = length.map(|length| self.index((length - 1) as u8, depth).into());
        Some(Place { variable, index, field })
    }

    fn index(&mut self, last: u8, depth: usize) -> Expr {
        let cursor = self.random.choice(&self.cursors).map(|&cursor| (cursor, 0, LAST_CURSOR));
        let fitting = self.scope.frozen.iter().copied().chain(cursor);
        let fitting = Vec::from_iter(fitting.filter(|(_, low, high)| high - low <= last));
        if let Some((counter, low, high)) = self.random.choice(fitting).filter(|_| self.chance(75))
        {
            let (counter, start) =
                (Expr::variable(counter), self.random.u8(..=last - (high - low)));
            return match self.random.u8(..6) {
                _ if self.scope.is_vblank_safe => counter,
                1.. if high <= last && self.chance(75) => counter,
                0 => Expr::number(high.wrapping_add(start)).with("-", counter),
                1 | 2 => counter.with("+", Expr::number(start.wrapping_sub(low))),
                _ => counter.with("-", Expr::number(low.wrapping_sub(start))),
            };
        }
        if self.chance(if depth == 0 { 70 } else { 25 }) {
            return Expr::number(self.random.u8(..=last) >> self.one_of(&[0, 0, 6]));
        }
        let value = self.varying(depth.saturating_sub(1));
        match last {
            255 => value,
            _ if !self.scope.is_vblank_safe && self.chance(20) => {
                value.with("mod", Expr::number(last + 1))
            }
            _ => value.with("and", Expr::number((1 << (last + 1).ilog2()) - 1)),
        }
    }
}

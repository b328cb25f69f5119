//! Expressions.

use fastrand::Rng;

use super::Generator;
use crate::random::tree::*;

pub const COMPARISONS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];
const VBLANK_OPERATORS: [&str; 5] = ["and", "or", "xor", "shl", "shr"];
/// Those that a compiler has special code for, and their neighbours.
const FACTORS: [i32; 18] = [1, 2, 2, 3, 4, 5, 6, 7, 8, 10, 10, 16, 32, 60, 64, 100, 128, 255];
const WIDE_FACTORS: [i32; 8] = [256, 257, 1000, 1024, 10000, -1, -2, -10];

pub fn mix(random: &mut Rng) -> Vec<&'static str> {
    let others = ["*", "div", "mod"].into_iter().chain(VBLANK_OPERATORS);
    others.filter(|_| random.bool()).chain(["+", "+", "-", "-"]).collect()
}

impl Generator {
    pub fn count(&mut self, nodes: usize) {
        self.scope.nodes += nodes * (self.scope.repeats + 1);
    }

    pub fn literal(&mut self, ty: Type) -> Expr {
        let is_named = ty.is_integer() && !self.is_flat && self.chance(8);
        let named = if is_named { self.named_number() } else { None };
        match named.filter(|(_, value)| *value >= 0 && ty.values().contains(value)) {
            Some((text, value)) => Expr::Constant(text, value),
            None => Expr::literal(ty, self.any_value(ty)),
        }
    }

    /// A named constant, or a measure of an array.
    fn named_number(&mut self) -> Option<(String, i32)> {
        let product = self.random.choice(self.program.products.iter().enumerate());
        if let Some((number, [a, b])) = product.filter(|_| self.random.bool()) {
            return Some((format!("K{number}"), a * b));
        }
        let id = self.random.choice(self.visible(|it| it.kind == Kind::Global))?;
        let Variable { name, shape, .. } = &self.program.variables[id];
        let (function, value) = match (shape, self.random.u8(..4)) {
            (Shape::Array(_, array), 0) if array.index == Type::Byte => ("low", array.first),
            (Shape::Array(_, array), 1) if array.index == Type::Byte => ("high", array.last),
            (Shape::Array(_, array), 2) => ("length", array.length() as i32),
            _ => ("sizeof", shape.size() as i32),
        };
        Some((format!("{function}({name})"), value))
    }

    /// The type of an operand in this statement.
    pub fn operand_type(&mut self) -> Type {
        if self.scope.is_narrow { Type::Byte } else { self.integer_type() }
    }

    /// A value that may be assigned to a `ty`. Integers of every type mix.
    pub fn expression(&mut self, ty: Type, depth: usize) -> Expr {
        self.count(1);
        let Some(inner) = depth.checked_sub(1).filter(|_| self.chance(80)) else {
            let is_read = ty == Type::Metasprite || self.chance(70);
            let place = if is_read { self.place(&ty.into(), depth, false) } else { None };
            return place.map_or_else(|| self.literal(ty), Expr::Read);
        };
        let special = if self.chance(self.call_percent) {
            self.call(Some(ty), inner)
        } else if self.chance(if ty == Type::Boolean { 35 } else { 10 }) {
            self.builtin(Some(ty), inner)
        } else if self.chance(20) {
            self.place(&ty.into(), depth, false).map(Expr::Read)
        } else if self.chance(12) {
            self.conversion(ty, inner)
        } else {
            None
        };
        let made = special.or_else(|| match ty {
            Type::Boolean => Some(self.test(inner)),
            _ if ty.is_integer() => self.arithmetic(inner),
            _ => None,
        });
        made.unwrap_or_else(|| self.expression(ty, 0))
    }

    pub fn integer(&mut self, depth: usize) -> Expr {
        let ty = self.operand_type();
        self.expression(ty, depth)
    }

    /// A value of just this type, which the checker cannot take for a constant.
    pub fn typed(&mut self, ty: Type, depth: usize) -> Option<Expr> {
        let place = self.place(&ty.into(), depth, false).map(Expr::Read);
        let place = place.filter(|it| self.varies(it) && (depth == 0 || self.random.bool()));
        place.or_else(|| Some(self.varying(depth)?.cast(ty)))
    }

    fn conversion(&mut self, ty: Type, depth: usize) -> Option<Expr> {
        let standard = |name, operand: Expr| Expr::Standard(name, operand.into());
        let is_wide = self.has_wide() && !self.scope.is_narrow;
        Some(match self.random.u8(..10) {
            0..2 if ty == Type::Char => standard("chr", self.typed(Type::Byte, depth)?),
            _ if ty == Type::Boolean && !self.is_flat => standard("odd", self.varying(depth)?),
            _ if ty == Type::Char => self.varying(depth)?.cast(ty),
            _ if ty == Type::Phase => self.varying(depth)?.with("and", Expr::number(3)).cast(ty),
            _ if !ty.is_integer() => return None,
            0 | 1 if !self.is_flat => {
                // A constant character's code may be too large for a `shortint`.
                let kinds = if ty == Type::Shortint { 2 } else { 3 };
                let ordinal = self.one_of(&[Type::Boolean, Type::Phase, Type::Char][..kinds]);
                standard("ord", self.expression(ordinal, depth))
            }
            2..4 if self.has_wide() => {
                let whole = self.one_of(&[Type::Word, Type::Word, Type::Smallint, Type::Byte]);
                standard(self.one_of(&["lo", "hi"]), self.typed(whole, depth)?)
            }
            4 if is_wide && !self.scope.is_vblank_safe => {
                let operand = self.varying(depth)?;
                standard("abs", self.exact(operand))
            }
            5 if !self.is_flat => {
                let stepped = self.operand_type();
                standard(self.one_of(&["succ", "pred"]), self.typed(stepped, depth)?)
            }
            _ if is_wide => self.varying(depth)?.cast(self.integer_type()),
            _ => return None,
        })
    }

    /// The value, or a cast of it if that is needed to keep it within 16 bits.
    pub fn exact(&mut self, value: Expr) -> Expr {
        let may_overflow = matches!(value, Expr::Binary(..) | Expr::Negate(_) | Expr::Not(..));
        if !may_overflow || !self.varies(&value) {
            return value;
        }
        value.clone().or_else(value.cast(self.one_of(&[Type::Word, Type::Smallint])))
    }

    pub fn factor(&mut self) -> Expr {
        let ty = self.operand_type();
        Expr::number(match self.random.u8(..10) {
            0 | 1 if ty.is_wide() => self.one_of(&WIDE_FACTORS),
            2 | 3 => Some(self.any_value(ty)).filter(|&value| value != 0).unwrap_or(3),
            _ => self.one_of(&FACTORS),
        })
    }

    pub fn divisor(&mut self, depth: usize) -> Expr {
        match self.varying(depth).filter(|_| self.chance(40)) {
            Some(value) => {
                let odd = value.clone().with("or", Expr::number(1));
                value.or_else(self.exact(odd))
            }
            None => self.factor(),
        }
    }

    fn arithmetic(&mut self, depth: usize) -> Option<Expr> {
        // Among wide values, a constant expression is refused if it does not fit where it is used.
        let is_free = !self.has_wide() && self.is_flat && !self.program.is_portable;
        let left = if is_free { self.integer(depth) } else { self.varying(depth)? };
        let operator = match self.scope.is_vblank_safe {
            true => self.one_of(&VBLANK_OPERATORS),
            false => self.one_of(&self.operators.clone()),
        };
        let right = match operator {
            _ if self.chance(4) => return Some(Expr::Negate(left.into())),
            _ if self.chance(4) => return Some(Expr::Not(Type::Byte, left.into())),
            "div" | "mod" => self.divisor(depth),
            "shl" | "shr" => self.shift_count(depth),
            "*" if self.chance(40) => self.factor(),
            _ if self.chance(5) => left.clone(),
            _ => self.integer(depth),
        };
        Some(match operator {
            "div" | "mod" | "shr" => self.exact(left).with(operator, right),
            "shl" => left.with(operator, right),
            _ if self.chance(25) => right.with(operator, left),
            _ => left.with(operator, right),
        })
    }

    fn shift_count(&mut self, depth: usize) -> Expr {
        let most = if self.operand_type().is_wide() { 17 } else { 9 };
        match self.varying(depth).filter(|_| self.chance(30)) {
            Some(count) => {
                let small = count.clone().with("and", Expr::number(self.one_of(&[3, 7, 15])));
                if self.chance(60) { small } else { count.or_else(small) }
            }
            None => Expr::number(self.random.u8(..=most)),
        }
    }

    fn test(&mut self, depth: usize) -> Expr {
        let (operator, ty) = match self.random.u8(..10) {
            0 => return Expr::Not(Type::Boolean, self.expression(Type::Boolean, depth).into()),
            n if n < 3 || self.scope.is_vblank_safe => {
                (self.one_of(&["and", "and", "or", "or", "xor"]), Type::Boolean)
            }
            3 if self.is_flat || self.chance(50) => {
                (self.one_of(&["=", "<>"]), self.one_of(&[Type::Boolean, Type::Phase]))
            }
            3 => (self.one_of(&COMPARISONS), self.one_of(&[Type::Char, Type::Phase])),
            _ => {
                let [left, right] = [0; 2].map(|_| self.integer(depth));
                return self.exact(left).with(self.one_of(&COMPARISONS), self.exact(right));
            }
        };
        let [left, right] = [0; 2].map(|_| self.expression(ty, depth).into());
        Expr::Binary(operator, ty, left, right)
    }

    /// An integer that the checker cannot take for a constant, unless nothing is assigned yet.
    pub fn varying(&mut self, depth: usize) -> Option<Expr> {
        let value = self.integer(depth);
        if self.varies(&value) {
            return Some(value);
        }
        let ty = self.operand_type();
        self.random.choice(self.visible(|it| it.shape == ty.into())).map(Expr::variable)
    }

    fn varies(&self, value: &Expr) -> bool {
        match value {
            Expr::Read(place) => {
                let is_varied = |part: &Part| matches!(part, Part::Element(it) if self.varies(it));
                !matches!(self.program.variables[place.variable].kind, Kind::Table | Kind::Text)
                    || place.path.iter().any(is_varied)
            }
            Expr::Binary(_, Type::Boolean, left, right) => self.varies(left) && self.varies(right),
            Expr::Binary(_, _, left, right) => self.varies(left) || self.varies(right),
            Expr::Negate(it) | Expr::Not(_, it) | Expr::Cast(_, it) | Expr::Standard(_, it) => {
                self.varies(it)
            }
            Expr::Either(_, pair) => pair.iter().all(|it| self.varies(it)),
            Expr::Call(..) | Expr::Builtin(..) => true,
            _ => false,
        }
    }

    pub fn call(&mut self, result: Option<Type>, depth: usize) -> Option<Expr> {
        let most_nodes = 20 * self.most_passes();
        let fits = |&routine: &usize| {
            let ((nodes, is_safe), given) =
                (self.callable[routine], self.program.result_of(routine));
            (given == result || [given, result].iter().all(|it| it.is_some_and(Type::is_integer)))
                && nodes <= most_nodes
                && (is_safe || !self.scope.is_vblank_safe)
                && (result.is_some() || !self.scope.is_pure)
                && self.scope.may_call
        };
        let routine = self.random.choice(Vec::from_iter((0..self.callable.len()).filter(fits)))?;
        self.call_of(routine, depth)
    }

    pub fn call_of(&mut self, routine: usize, depth: usize) -> Option<Expr> {
        self.count(self.callable[routine].0);
        self.called.push(routine);
        let parameters = self.program.routines[routine].parameters.clone();
        let argument = |parameter: usize| {
            let Variable { shape, kind, .. } = self.program.variables[parameter].clone();
            match (kind, &shape) {
                (Kind::Local, &Shape::Scalar(ty)) => Some(self.expression(ty, depth)),
                (_, Shape::Array(STRING, _)) => {
                    let text = self.random.choice(self.visible(|it| it.kind == Kind::Text))?;
                    Some(Expr::Place(Place::whole(text)))
                }
                _ => self.place(&shape, depth, kind == Kind::Reference).map(Expr::Place),
            }
        };
        Some(Expr::Call(routine, parameters.into_iter().map(argument).collect::<Option<_>>()?))
    }
}

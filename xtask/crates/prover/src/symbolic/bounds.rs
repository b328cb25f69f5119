//! Bounds on an expression's value, when only some bits of its names are known.

use num_traits::ToPrimitive;

use crate::expr::{Int, Node, Operator};

/// The least and the most that a value can be. Where nothing is known, there is `None` for these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds(pub i128, pub i128);

impl Bounds {
    /// Whether the value is not zero, if that is certain.
    pub fn truth(self) -> Option<bool> {
        (self == Self(0, 0) || self.0 > 0 || self.1 < 0).then_some(self != Self(0, 0))
    }

    /// Whether it is among `others`, if that is certain.
    pub fn is_within(self, others: Self) -> Option<bool> {
        let is_inside = others.0 <= self.0 && self.1 <= others.1;
        (is_inside || self.1 < others.0 || others.1 < self.0).then_some(is_inside)
    }

    fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self(0, 1), |truth| Self(truth.into(), truth.into()))
    }

    fn of_int(value: &Int) -> Option<Self> {
        let value = value.to_i64().map(i128::from).or_else(|| value.to_big().to_i128())?;
        Some(Self(value, value))
    }

    fn only(self) -> Option<Int> {
        let small = i64::try_from(self.0).ok().filter(|_| self.0 == self.1);
        small.map(Int::from)
    }

    fn is_below(self, other: Self) -> Option<bool> {
        (self.1 < other.0 || self.0 >= other.1).then_some(self.1 < other.0)
    }

    fn equals(self, other: Self) -> Option<bool> {
        self.is_within(other).filter(|is_inside| !is_inside || other.0 == other.1)
    }

    /// For an operation that only rises or only falls with each operand.
    fn at_corners(self, other: Self, apply: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let [a, b] = [apply(self.0, other.0)?, apply(self.0, other.1)?];
        let [c, d] = [apply(self.1, other.0)?, apply(self.1, other.1)?];
        Some(Self(a.min(b).min(c).min(d), a.max(b).max(c).max(d)))
    }

    /// What is left above a multiple of `period`, counted from `least`.
    pub fn wrapped(self, least: i128, period: i128) -> Option<Self> {
        let low = self.0.checked_sub(least)?.rem_euclid(period);
        let high = low.checked_add(self.1.checked_sub(self.0)?)?;
        let (low, high) = if high < period { (low, high) } else { (0, period - 1) };
        Some(Self(least + low, least + high))
    }
}

/// Holds for every value of the names, within their bounds, for which the expression has a value.
pub(super) fn bounds(node: &Node, names: &[Option<Bounds>], flags: &[bool]) -> Option<Bounds> {
    let of = |node| bounds(node, names, flags);
    let truth = |node| of(node).and_then(Bounds::truth);
    Some(match node {
        Node::Number(value) => Bounds::of_int(value)?,
        Node::Name(id) => names[*id]?,
        Node::Complement(operand) if !matches!(**operand, Node::Name(id) if flags[id]) => {
            of(operand).map(|Bounds(least, most)| Bounds(!most, !least))?
        }
        Node::IsZero(operand) | Node::Complement(operand) => {
            Bounds::of_truth(truth(operand).map(|it| !it))
        }
        Node::Abs(operand) => {
            let Bounds(least, most) = of(operand)?;
            Bounds(least.max(most.checked_neg()?).max(0), most.max(least.checked_neg()?))
        }
        Node::Cast { operand, bits, signed } => {
            of(operand)?.wrapped(if *signed { -1 << (bits - 1) } else { 0 }, 1 << bits)?
        }
        Node::If(parts) => match truth(&parts[0]) {
            Some(holds) => of(&parts[if holds { 1 } else { 2 }])?,
            None => {
                let (then, otherwise) = (of(&parts[1])?, of(&parts[2])?);
                Bounds(then.0.min(otherwise.0), then.1.max(otherwise.1))
            }
        },
        Node::Binary(operator @ (Operator::And | Operator::Or), parts, _) => {
            let (decisive, left) = (Some(*operator == Operator::Or), truth(&parts[0]));
            let right = if left == decisive { decisive } else { truth(&parts[1]) };
            Bounds::of_truth(if right == decisive { decisive } else { left.and(right) })
        }
        Node::Binary(operator, parts, _) => binary(*operator, of(&parts[0])?, of(&parts[1])?)?,
    })
}

fn binary(operator: Operator, a: Bounds, b: Bounds) -> Option<Bounds> {
    let inverse = |truth: Option<bool>| Bounds::of_truth(truth.map(|it| !it));
    let are_natural = a.0 >= 0 && b.0 >= 0;
    Some(match operator {
        Operator::Add => Bounds(a.0.checked_add(b.0)?, a.1.checked_add(b.1)?),
        Operator::Subtract => Bounds(a.0.checked_sub(b.1)?, a.1.checked_sub(b.0)?),
        Operator::Multiply if are_natural => Bounds(a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?),
        Operator::Multiply => a.at_corners(b, i128::checked_mul)?,
        Operator::Min => Bounds(a.0.min(b.0), a.1.min(b.1)),
        Operator::Max => Bounds(a.0.max(b.0), a.1.max(b.1)),
        Operator::Equal => Bounds::of_truth(a.equals(b)),
        Operator::NotEqual => inverse(a.equals(b)),
        Operator::Less => Bounds::of_truth(a.is_below(b)),
        Operator::Greater => Bounds::of_truth(b.is_below(a)),
        Operator::LessOrEqual => inverse(b.is_below(a)),
        Operator::GreaterOrEqual => inverse(a.is_below(b)),
        _ if let (Some(a), Some(b)) = (a.only(), b.only()) => {
            Bounds::of_int(&a.apply(operator, &b).ok()?)?
        }
        Operator::Divide if b.truth() == Some(true) => a.at_corners(b, i128::checked_div)?,
        Operator::Remainder if are_natural && b.0 == b.1 && b.0 > 0 => a.wrapped(0, b.0)?,
        Operator::Remainder if are_natural => Bounds(0, a.1.min(b.1)),
        Operator::ShiftLeft if b.0 >= 0 && b.1 < 64 => {
            a.at_corners(b, |a, by| a.checked_mul(1 << by))?
        }
        Operator::ShiftRight if b.0 >= 0 => a.at_corners(b, |a, by| Some(a >> by.min(127)))?,
        Operator::BitAnd if are_natural => Bounds(0, a.1.min(b.1)),
        Operator::BitOr if are_natural => Bounds(a.0.max(b.0), a.1.checked_add(b.1)?),
        Operator::BitXor if are_natural => Bounds(0, a.1.checked_add(b.1)?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::{Expr, Path};

    fn expression(rng: &mut fastrand::Rng, depth: u32) -> String {
        const OPERATORS: &str = "+ - * / % << >> & | ^ == != < <= > >= && ||";
        if depth == 0 {
            return rng.choice(["x", "y", "x", "y", "0", "1", "3", "8", "200"]).unwrap().into();
        }
        let [a, b, c] = [(); 3].map(|()| {
            let depth = rng.u32(..depth);
            expression(rng, depth)
        });
        match rng.u8(..24) {
            0 => format!("abs({a})"),
            1 => format!("(!{a})"),
            2 => format!("({a} as {})", rng.choice(["u8", "i8"]).unwrap()),
            3 => format!("{}({a}, {b})", rng.choice(["min", "max"]).unwrap()),
            4 => format!("(if {a} {{ {b} }} else {{ {c} }})"),
            _ => format!("({a} {} {b})", rng.choice(Vec::from_iter(OPERATORS.split(' '))).unwrap()),
        }
    }

    /// An input that is wrongly ruled out would be left out of a proof.
    #[test]
    fn every_value_is_within_the_bounds() {
        let (mut rng, mut checked) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..20_000 {
            let text = expression(&mut rng, 3);
            let Ok(expr) = Expr::parse(&text) else { continue };
            let [x, y] = [(); 2].map(|()| {
                let least = rng.choice([0, 1, 120, 250, -4, -130]).unwrap() + rng.i32(0..4);
                least..=least + rng.choice([0, 0, 1, 9]).unwrap()
            });
            let of = |name: &str| if name == "x" { &x } else { &y };
            let names = expr.references().iter().map(|it| of(&it.name));
            let names = names.map(|it| Some(Bounds((*it.start()).into(), (*it.end()).into())));
            let names: Vec<_> = names.collect();
            let Some(found) = bounds(&expr.root, &names, &vec![false; names.len()]) else {
                continue;
            };
            for (x, y) in x.clone().flat_map(|x| y.clone().map(move |y| (x, y))) {
                let mut value = |path: Path| Ok(Int::from(if path.name == "x" { x } else { y }));
                let Ok(value) = expr.eval(&mut value) else { continue };
                let is_within = Bounds::of_int(&value).and_then(|it| it.is_within(found));
                assert_eq!(is_within, Some(true), "{text} is {value} for {x}, {y}: {found:?}");
                checked += 1;
            }
        }
        assert!(checked > 100_000, "{checked}");
    }
}

//! Which statements involve a wide or signed value, by the manual. The others work on bytes.

use super::tree::*;

impl Program {
    /// It is the statement's own expressions that count, and not those of the statements in it.
    pub fn is_wide(&self, statement: &Statement) -> bool {
        let (value, place) = (|it| self.is_wide_value(it), |it| self.is_wide_place(it));
        match statement {
            Statement::Assign(to, new) => place(to) || value(new),
            Statement::Copy(to, from) => place(to) || place(from),
            Statement::Step(_, to, amount) => place(to) || amount.iter().any(value),
            Statement::With(_, record, _) => place(record),
            Statement::Do(it)
            | Statement::If(it, ..)
            | Statement::Case(_, it, ..)
            | Statement::While(it, _)
            | Statement::Repeat(_, it) => value(it),
            Statement::For { counter, first, last, .. } => {
                self.is_wide_variable(*counter) || value(first) || value(last)
            }
            Statement::Exit(Some((result, it))) => self.is_wide_variable(*result) || value(it),
            _ => false,
        }
    }

    fn is_wide_variable(&self, variable: usize) -> bool {
        self.variables[variable].shape.scalar().is_some_and(Type::is_wide)
    }

    fn is_wide_place(&self, place: &Place) -> bool {
        let mut shape = &self.variables[place.variable].shape;
        for part in &place.path {
            if let (Shape::Array(_, array), Part::Element(index)) = (shape, part)
                && (array.first < 0 || array.last > 255 || self.is_wide_value(index))
            {
                return true;
            }
            shape = Part::of(shape, part);
        }
        shape.scalar().is_some_and(Type::is_wide)
    }

    fn is_wide_value(&self, value: &Expr) -> bool {
        let is_wide = |it| self.is_wide_value(it);
        match value.chosen() {
            Expr::Constant(_, number) => *number > 255,
            Expr::Read(place) | Expr::Place(place) => self.is_wide_place(place),
            Expr::Standard("abs", _) => true,
            Expr::Negate(it) | Expr::Not(_, it) | Expr::Standard(_, it) => is_wide(it),
            Expr::Binary(_, _, left, right) => is_wide(left) || is_wide(right),
            Expr::Cast(ty, it) => ty.is_wide() || is_wide(it),
            Expr::Call(routine, arguments) => {
                let Routine { parameters, result, .. } = &self.routines[*routine];
                parameters.iter().chain(result).any(|&it| self.is_wide_variable(it))
                    || arguments.iter().any(is_wide)
            }
            Expr::Builtin(_, arguments) => arguments.iter().any(is_wide),
            _ => false,
        }
    }

    /// The type whose bits `not` flips in a wide statement. Without one, it flips the sign too.
    pub fn own_type(&self, value: &Expr) -> Option<Type> {
        use Type::*;
        match value.chosen() {
            Expr::Constant(_, 128..=255) => Some(Byte),
            Expr::Constant(_, 32768..) => Some(Word),
            Expr::Read(place) => Some(self.type_of(place)),
            Expr::Cast(ty, _) => Some(*ty),
            Expr::Call(routine, _) => self.result_of(*routine),
            Expr::Standard("lo" | "hi" | "ord" | "length", _) | Expr::Builtin(..) => Some(Byte),
            Expr::Not(_, operand) | Expr::Standard("succ" | "pred", operand) => {
                self.own_type(operand)
            }
            Expr::Binary("and" | "or" | "xor", _, left, right) => {
                match (self.own_type(left)?, self.own_type(right)?) {
                    (Byte, Byte) => Some(Byte),
                    (Byte | Word, Byte | Word) => Some(Word),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
